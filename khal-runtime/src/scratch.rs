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

impl Context {
    /// Lends `work` a slice of `len` words, which are zeros or what an earlier call left.
    ///
    /// # Safety
    /// No other queue uses them.
    #[doc(hidden)]
    pub unsafe fn with_scratch<T>(
        &self,
        len: usize,
        work: impl FnOnce(BufferSliceMut<'_, u32>) -> Result<T>,
    ) -> Result<T> {
        crate::recording::refuse(self, "read a buffer")?;
        let (Scratch(place), [least, most]) = (&self.own_queue().scratch, WORDS);
        let own = |(address, words): (u64, usize)| {
            Buffer::over(Allocation::at(self, address, 4 * words as u64, None), words)
        };
        let kept = place.lock().take();
        let mut buffer = match kept.map(own).filter(|it| it.len() >= len) {
            Some(buffer) => buffer,
            None => self.zeros::<u32>(len.max(least))?,
        };
        let (outcome, words) = (work(buffer.slice_mut(..len)?), buffer.len());
        let allocation = buffer.whole().allocation.clone();
        drop(buffer);
        if let Some(allocation) = Arc::into_inner(allocation).filter(|_| words <= most) {
            // Another thread may have put its own there.
            let other = place.lock().replace((allocation.into_address(), words));
            drop(other.map(own));
        }
        outcome
    }
}
