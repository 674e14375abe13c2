//! The types of a tensor's elements.

use std::fmt;

use khal_std::Pod;

/// The type of a tensor's elements, as DLPack's `DLDataType`. It prints as NumPy's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Dtype {
    code: u8,
    bits: u8,
    lanes: u16,
}

const INT: u8 = 0;
const UINT: u8 = 1;
const FLOAT: u8 = 2;
const BFLOAT: u8 = 4;
const COMPLEX: u8 = 5;
const BOOL: u8 = 6;

impl Dtype {
    pub(crate) fn bytes(self) -> usize {
        (usize::from(self.bits) * usize::from(self.lanes)).div_ceil(8)
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match (self.code, self.lanes) {
            (INT, 1) => "int",
            (UINT, 1) => "uint",
            (FLOAT, 1) => "float",
            (BFLOAT, 1) => "bfloat",
            (COMPLEX, 1) => "complex",
            (BOOL, 1) => return f.write_str("bool"),
            _ => return fmt::Debug::fmt(self, f),
        };
        write!(f, "{kind}{}", self.bits)
    }
}

/// A type that a [`Tensor`](crate::Tensor) can hold: an integer of up to 64 bits, or a float.
pub trait Element: Pod + Send + Sync + Sealed {
    /// Its dtype.
    const DTYPE: Dtype;
}

pub trait Sealed {}

macro_rules! elements {
    ($code:ident: $($type:ty),*) => {$(
        impl Sealed for $type {}

        impl Element for $type {
            const DTYPE: Dtype = Dtype { code: $code, bits: 8 * size_of::<Self>() as u8, lanes: 1 };
        }
    )*};
}

elements!(INT: i8, i16, i32, i64);
elements!(UINT: u8, u16, u32, u64);
elements!(FLOAT: f32, f64);
#[cfg(feature = "half")]
elements!(FLOAT: half::f16);
#[cfg(feature = "half")]
elements!(BFLOAT: half::bf16);
