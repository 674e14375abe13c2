//! Device memory that is kept from call to call.

use khal_runtime::{Buffer, BufferSliceMut, Context, Result};

#[derive(Default)]
pub struct Scratch(Option<Buffer<u32>>);

impl Scratch {
    /// `len` words with unspecified values, aligned for any type.
    pub fn words(&mut self, context: &Context, len: usize) -> Result<BufferSliceMut<'_, u32>> {
        // A buffer that is too small is freed before the next is allocated.
        let buffer = self.0.take().filter(|buffer| buffer.len() >= len);
        self.0.insert(buffer.map_or_else(|| context.zeros(len), Ok)?).slice_mut(..len)
    }

    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.len() * size_of::<u32>())
    }
}
