//! Device memory that is kept from call to call.

use khal_runtime::{Buffer, BufferSliceMut, Context, Result};

/// A call's parts are separate buffers, since WebGPU copies an input that shares one with an output.
#[derive(Default)]
pub struct Scratch([Option<Buffer<u32>>; 3]);

/// The memory of one call.
pub enum Loan<'a> {
    Kept(&'a mut Scratch),
    /// The program's graph allocates and frees this, since it can replay the call when the kept memory is gone.
    Captured(Scratch),
}

impl Scratch {
    /// For a call that only queues work.
    pub fn lend(&mut self, context: &Context) -> Loan<'_> {
        if context.is_captured() { Loan::Captured(Self::default()) } else { Loan::Kept(self) }
    }

    /// `len` words for a call that reads its result from them.
    pub fn for_result(&mut self, context: &Context, len: usize) -> Result<BufferSliceMut<'_, u32>> {
        // This refuses, as the read would, before the graph has allocated anything.
        if context.is_captured() {
            context.synchronize()?;
        }
        grow(&mut self.0[0], context, len)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().flatten().map(|buffer| buffer.len() * size_of::<u32>()).sum()
    }
}

impl Loan<'_> {
    /// For each of `lens`, that many words with unspecified values, aligned for any type.
    pub fn words<const N: usize>(
        &mut self,
        context: &Context,
        lens: [usize; N],
    ) -> Result<[BufferSliceMut<'_, u32>; N]> {
        let scratch = match self {
            Self::Kept(scratch) => scratch,
            Self::Captured(scratch) => scratch,
        };
        let parts = scratch.0.iter_mut().zip(lens).map(|(buffer, len)| grow(buffer, context, len));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        Ok(parts.try_into().expect("no call has more parts than there are buffers"))
    }
}

fn grow<'a>(
    buffer: &'a mut Option<Buffer<u32>>,
    context: &Context,
    len: usize,
) -> Result<BufferSliceMut<'a, u32>> {
    // One that is too small is freed before the next is allocated.
    let kept = buffer.take().filter(|buffer| buffer.len() >= len);
    buffer.insert(kept.map_or_else(|| context.zeros(len), Ok)?).slice_mut(..len)
}
