//! Which buffer each of a launch's arguments is, for a device that has no addresses.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::allocation::{Access, Allocation};

/// A range of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// What [`Driver::allocate`](crate::Driver::allocate) returned for the buffer, or the address
    /// that it was adopted at. An empty buffer has no memory, and so none.
    pub buffer: Option<u64>,
    /// Where the range starts in the buffer, in bytes.
    pub offset: u64,
    /// The size of the range, which may be zero.
    pub bytes: u64,
    /// Whether the command may write it.
    pub writable: bool,
}

impl Binding {
    /// The `bytes` at `address`, which lie in the allocation of `access`.
    #[inline]
    pub(crate) fn new(access: Access<'_>, address: u64, bytes: u64) -> Self {
        let Access { allocation, writes } = access;
        let buffer = (allocation.bytes > 0).then_some(allocation.address);
        Self { buffer, offset: address - allocation.address, bytes, writable: writes }
    }
}

/// An argument that is a buffer. A launch has room for hundreds of these on its caller's stack, so
/// this holds only what the block of arguments lacks.
#[derive(Clone, Copy)]
pub struct BufferArgument<'a> {
    /// An optional buffer that is absent has none.
    pub allocation: Option<&'a Arc<Allocation>>,
    pub bytes: u64,
    /// Where its address is in the block.
    pub position: u16,
    pub writes: bool,
}

/// A driver can read only the allocation's address and size through it, and those never change.
impl RefUnwindSafe for BufferArgument<'_> {}

impl<'a> BufferArgument<'a> {
    #[inline]
    pub fn access(&self) -> Option<Access<'a>> {
        Some(self.allocation?.access(self.writes))
    }

    #[inline]
    pub fn address(&self, block: &[u8]) -> u64 {
        u64::from_ne_bytes(*block[self.position.into()..].first_chunk().expect("an address"))
    }
}

/// The bindings of a launch. Most drivers never ask for them, so they are worked out on demand.
#[derive(Clone, Copy)]
pub enum Bindings<'a> {
    /// The buffers among the arguments, and the block of those.
    Direct(&'a [BufferArgument<'a>], &'a [u8]),
    Recorded(&'a [Binding]),
}

impl Bindings<'_> {
    pub fn get(self, index: usize) -> Option<Binding> {
        match self {
            Self::Direct(buffers, block) => {
                buffers.get(index).map(|buffer| match buffer.access() {
                    Some(access) => Binding::new(access, buffer.address(block), buffer.bytes),
                    None => Binding { buffer: None, offset: 0, bytes: 0, writable: buffer.writes },
                })
            }
            Self::Recorded(bindings) => bindings.get(index).copied(),
        }
    }
}
