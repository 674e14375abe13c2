//! Where a memory access goes.

use crate::codegen::wgsl::Id;

/// One of the shader's arrays. It holds a buffer, or one or more locals, constants or pieces of workgroup memory.
#[derive(Clone, Copy)]
pub struct Memory {
    pub array: Id,
    pub sharing: Sharing,
    pub element: Element,
    /// WGSL refuses a constant index that is not below this.
    pub len: u32,
    /// What tells its addresses from those of other arrays: in a 64-bit program their high word, and in a
    /// 32-bit one the first of them. Each array's is greater than that of the one before.
    pub base: Id,
}

/// Who can write an array while a lane uses it.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    ReadOnly,
    Lane,
    Workgroup,
    Device,
}

impl Sharing {
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Workgroup | Self::Device)
    }
}

/// The type of an array's elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    /// A word, or a vector of two or four.
    Words(u32),
    Atomic,
}

impl Element {
    pub fn bytes(self) -> u32 {
        if let Self::Words(count) = self { 4 * count } else { 4 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Words(1) => "u32",
            Self::Words(2) => "vec2u",
            Self::Words(_) => "vec4u",
            Self::Atomic => "atomic<u32>",
        }
    }
}

/// The low word of the address of an array's start, in a 64-bit program. It leaves room for a pointer that has
/// stepped before the start.
pub const FIRST_OFFSET: u32 = 1 << 30;

/// A signed `offset` in an array, plus a constant number of `bytes`. They are kept apart so that a driver can
/// fold those into the access.
#[derive(Clone, Copy)]
pub struct Address {
    pub memory: Memory,
    pub offset: Id,
    pub bytes: i32,
}

impl Memory {
    pub fn at(self, offset: Id) -> Address {
        Address { memory: self, offset, bytes: 0 }
    }
}

impl Address {
    pub fn plus(self, bytes: u32) -> Self {
        Self { bytes: self.bytes.wrapping_add_unsigned(bytes), ..self }
    }
}

/// The alignment of what is `offset` bytes past something aligned to `align`.
pub fn aligned(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}
