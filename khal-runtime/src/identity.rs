//! What tells a kernel from others of its name. Only khal's own crates use this.
//!
//! A name is not enough: `type_name` is the same for items in sibling blocks, and for the closures
//! of one function. So an instance also has a *site*, which is a hash of the kernel's definition and
//! is the same in every build, and a `TypeId`, which is exact between builds of the same `cfg`s.

use std::any::TypeId;

/// The hash that `id` consists of.
#[inline]
pub fn words(id: TypeId) -> [u64; 2] {
    // SAFETY: a `TypeId` is a hash with no padding, and `transmute` checks its size.
    unsafe { std::mem::transmute(id) }
}

/// The site of a definition at `line`, which `parts` describe. Sites sort by line, and none is zero.
pub const fn site(line: u32, mut parts: &[&str]) -> u64 {
    // FNV-1a.
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while let [part, others @ ..] = parts {
        let mut bytes = part.as_bytes();
        while let [byte, rest @ ..] = bytes {
            (hash, bytes) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), rest);
        }
        parts = others;
    }
    (line as u64) << 44 | (hash ^ hash >> 44) & ((1 << 44) - 1) | 1
}
