//! A little device memory that each queue keeps from call to call.
//!
//! To allocate, clear and free a buffer takes longer than a reduction of a million elements.

use std::sync::Arc;

use crate::allocation::Allocation;
use crate::fork::ShortMutex;
use crate::{Buffer, BufferSliceMut, Context, Driver, Result};

/// The least that is allocated, and the most that is kept, in words.
const WORDS: [usize; 2] = [1 << 14, 1 << 20];

/// An address and a number of words, unless a call has them. A buffer would keep its own queue alive.
#[derive(Default)]
pub struct Scratch(ShortMutex<Option<(u64, usize)>>);

impl Scratch {
    /// Frees the memory, which is `driver`'s.
    pub fn release(&self, driver: &dyn Driver) {
        let kept = self.0.lock().take();
        if let Some((address, words)) = kept {
            // SAFETY: no call has it, and only this queue has used it.
            unsafe { driver.free(address, 4 * words as u64) };
        }
    }
}

/// A queue's scratch memory, which goes back to it when this is dropped.
pub struct ScratchWords {
    /// It is there until the drop.
    buffer: Option<Buffer<u32>>,
    len: usize,
}

impl ScratchWords {
    /// The words.
    pub fn get(&mut self) -> Result<BufferSliceMut<'_, u32>> {
        self.buffer.as_mut().expect("it has not been dropped").slice_mut(..self.len)
    }
}

impl Drop for ScratchWords {
    fn drop(&mut self) {
        let Some(buffer) = self.buffer.take().filter(|it| it.len() <= WORDS[1]) else { return };
        let (allocation, words) = (buffer.whole().allocation.clone(), buffer.len());
        drop(buffer);
        if let Some(allocation) = Arc::into_inner(allocation) {
            let home = allocation.home.clone();
            // Another thread may have put its own there.
            let other =
                home.own_queue().scratch.0.lock().replace((allocation.into_address(), words));
            drop(other.map(|other| own(&home, other)));
        }
    }
}

fn own(context: &Context, (address, words): (u64, usize)) -> Buffer<u32> {
    Buffer::over(Allocation::at(context, address, 4 * words as u64, None), words)
}

impl Context {
    /// Lends `len` words, which are zeros or what an earlier borrower left.
    ///
    /// # Safety
    /// No other queue uses them.
    #[doc(hidden)]
    pub unsafe fn scratch(&self, len: usize) -> Result<ScratchWords> {
        crate::recording::refuse(self, "read a buffer")?;
        let kept = self.own_queue().scratch.0.lock().take();
        let buffer = match kept.map(|kept| own(self, kept)).filter(|it| it.len() >= len) {
            Some(buffer) => buffer,
            None => self.zeros::<u32>(len.max(WORDS[0]))?,
        };
        Ok(ScratchWords { buffer: Some(buffer), len })
    }
}
