//! Where a memory access goes.

use rspirv::spirv::{StorageClass, Word};

use crate::codegen::assembler::{Id, Scalar};

/// A local, a constant, a piece of workgroup memory, or the push constants.
#[derive(Clone, Copy)]
pub struct Object {
    /// Its variable, or its address if it is in a buffer.
    pub variable: Word,
    pub class: StorageClass,
    /// The type of its elements: `U32`, or `U64` if it is the target of 64-bit atomics.
    pub unit: Scalar,
    /// Whether those come in vectors of four.
    pub is_wide: bool,
    pub is_constant: bool,
    /// The address of a copy in the buffer of tables, and whether there is that buffer.
    pub table: Option<(Id, Id)>,
}

impl Object {
    /// Whether other lanes reach it too.
    pub fn is_shared(self) -> bool {
        self.class == StorageClass::Workgroup
    }

    pub fn unit_bytes(self) -> u32 {
        if self.unit == Scalar::U64 { 8 } else { 4 }
    }

    pub fn of_words(variable: Word, class: StorageClass) -> Self {
        let unit = Scalar::U32;
        let is_constant = class == StorageClass::Private;
        Self { variable, class, unit, is_wide: false, is_constant, table: None }
    }

    /// A constant at an address in the buffer of tables.
    pub fn table(address: Id) -> Self {
        let class = StorageClass::PhysicalStorageBuffer;
        Self { is_constant: true, ..Self::of_words(address.word, class) }
    }
}

/// The made-up address of an object's start, for a pointer that can also point elsewhere. No device
/// has memory there. The high half identifies the object, and the low half leaves room for a
/// pointer that has stepped before the start.
pub fn address_of(object: usize) -> u64 {
    (0x7e00_0000 + object as u64) << 32 | 0x4000_0000
}

/// The part of an [`Address`] that is known only at run time.
#[derive(Clone, Copy)]
pub enum Place {
    /// A device address, and whether the buffer is read-only.
    Buffer(Id, bool),
    /// An offset, unless it is zero.
    Object(Object, Option<Id>),
}

/// A place plus a constant number of `bytes`, kept apart so that a driver can fold them into the
/// access.
#[derive(Clone, Copy)]
pub struct Address {
    pub place: Place,
    pub bytes: i64,
    pub is_volatile: bool,
}

impl Place {
    pub fn plus(self, bytes: u64) -> Address {
        Address { place: self, bytes: bytes as i64, is_volatile: false }
    }
}

impl Address {
    pub fn plus(self, bytes: u64) -> Self {
        Self { bytes: self.bytes.wrapping_add(bytes as i64), ..self }
    }
}
