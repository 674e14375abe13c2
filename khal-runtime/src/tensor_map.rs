//! The matrices that a shader copies in bulk, which its driver describes to the device at each launch.

#[cfg(not(khal_device))]
use serde::{Deserialize, Serialize};

/// Matrices of one shape that lie anywhere in a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub struct TensorMap {
    /// The buffer's number among the shader's parameters.
    pub buffer: usize,
    /// The number of lines, and of elements in each.
    pub shape: [Formula; 2],
    /// The elements of memory between two lines, and between two elements of one.
    pub strides: [Formula; 2],
    /// The bytes of an element.
    pub element_size: u32,
    /// The shape of what one copy takes.
    pub tile: [u32; 2],
}

/// A number that a launch's arguments decide.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Formula {
    /// The same for every launch.
    Constant(u64),
    /// An unsigned integer in the block of arguments: its offset, and its size of 1 to 8 bytes.
    Argument(u32, u8),
    /// An operation with its operands.
    Apply(Arithmetic, Box<[Formula; 2]>),
}

/// An operation on `u64`, which wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are the usual arithmetic")]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Min,
}

impl Formula {
    /// Its value for this block of `arguments`, unless it divides by zero or shifts too far.
    pub fn value(&self, arguments: &[u8]) -> Option<u64> {
        let (operation, [a, b]) = match *self {
            Self::Constant(value) => return Some(value),
            Self::Argument(offset, size) => {
                let bytes = arguments.get(offset as usize..)?.get(..size.into())?;
                return Some(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
            }
            Self::Apply(operation, ref operands) => (operation, &**operands),
        };
        let (a, b) = (a.value(arguments)?, b.value(arguments)?);
        Some(match operation {
            Arithmetic::Add => a.wrapping_add(b),
            Arithmetic::Subtract => a.wrapping_sub(b),
            Arithmetic::Multiply => a.wrapping_mul(b),
            Arithmetic::Divide => a.checked_div(b)?,
            Arithmetic::ShiftLeft => a.checked_shl(b.try_into().ok()?)?,
            Arithmetic::ShiftRight => a.checked_shr(b.try_into().ok()?)?,
            Arithmetic::And => a & b,
            Arithmetic::Or => a | b,
            Arithmetic::Xor => a ^ b,
            Arithmetic::Min => a.min(b),
        })
    }
}

#[test]
fn a_formula_reads_unsigned_arguments_and_has_no_value_where_the_kernel_panics() {
    let apply = |operation, b| {
        Formula::Apply(operation, Box::new([Formula::Argument(1, 2), Formula::Constant(b)]))
    };
    let arguments = [9, 0x34, 0xf2, 9];
    assert_eq!(apply(Arithmetic::ShiftRight, 4).value(&arguments), Some(0xf23));
    assert_eq!(apply(Arithmetic::Subtract, 0xf235).value(&arguments), Some(u64::MAX));
    assert_eq!(apply(Arithmetic::Divide, 0).value(&arguments), None);
    assert_eq!(apply(Arithmetic::ShiftLeft, 64).value(&arguments), None);
    assert_eq!(Formula::Argument(3, 2).value(&arguments), None);
}
