//! The result of a reduction that has been queued, and the two ways to wait for it.

use khal_runtime::{Result, ScratchWords};

use super::lost_to_a_fault;
use super::words::from_slot;

pub enum Total<T> {
    /// A CPU has finished its work by the time that it is queued.
    Known(T),
    /// In the slot from word `start` on, which was cleared and then perhaps filled.
    InSlot { words: ScratchWords, start: usize },
}

impl<T> Total<T> {
    pub fn wait(self) -> Result<T> {
        match self {
            Self::Known(total) => Ok(total),
            Self::InSlot { mut words, start } => Self::read(words.get()?.slice(start..)?.to_vec()?),
        }
    }

    pub async fn wait_async(self) -> Result<T> {
        match self {
            Self::Known(total) => Ok(total),
            Self::InSlot { mut words, start } => {
                Self::read(words.get()?.slice(start..)?.to_vec_async().await?)
            }
        }
    }

    fn read(slot: Vec<u32>) -> Result<T> {
        // SAFETY: this slot was cleared, and then perhaps filled with a `T`.
        unsafe { from_slot(|index| slot[index]) }.ok_or_else(lost_to_a_fault)
    }
}
