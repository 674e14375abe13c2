//! A range of a buffer, cut into a run for each lane.

use crate::{Arguments, BufferSliceMut, Data, Error, Result};

/// Runs of a [`Buffer`](crate::Buffer)'s elements, from `chunks_mut`. A kernel takes them as an
/// `Own<[T]>`.
pub struct BufferChunksMut<'a, T> {
    elements: BufferSliceMut<'a, T>,
    len: usize,
}

impl<'a, T: Data> BufferChunksMut<'a, T> {
    pub(crate) fn new(elements: BufferSliceMut<'a, T>, len: usize) -> Result<Self> {
        if len == 0 {
            return Err(Error::Invalid("a chunk must have at least one element".to_owned()));
        }
        Ok(Self { elements, len })
    }

    /// The number of chunks, and so of the lanes that get one.
    pub fn len(&self) -> usize {
        self.elements.len().div_ceil(self.len)
    }

    /// Whether there are no chunks.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// Adds the buffer, and then the length of a chunk and the number of them.
    #[doc(hidden)]
    pub fn push(self, name: &str, arguments: &mut Arguments<'a>) -> Result<()> {
        let numbers = [self.len.min(self.elements.len()), self.len()].map(|it| it as u64);
        arguments.output(name, self.elements).map(|()| arguments.value(numbers))
    }
}
