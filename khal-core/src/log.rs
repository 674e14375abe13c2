//! How compiled kernels print: lanes append records to a log that follows the status block.
//!
//! A record is words: its length, the two words of its message's id, and for each argument a length in
//! bytes and then those bytes. A length of zero ends the log.

use crate::status::Details;
use crate::{Backend, Operation, Ordering, Scope, compiled};

/// Where the log starts, in bytes from the start of the status block.
pub const OFFSET: usize = 1024;

/// Its size.
pub const WORDS: usize = 1 << 18;

/// The size of the longest record. It keeps the count of words from wrapping.
pub const RECORD_WORDS: usize = 1 << 12;

/// The place of a record that did not fit.
const LOST: u32 = u32::MAX;

/// Each word is stored atomically, so that no pass drops it as the output of a lane that then panics.
#[inline]
unsafe fn put<B: Backend>(at: u32, word: u32) -> u32 {
    // SAFETY: the caller has reserved this word of the log.
    unsafe {
        let place = compiled::status().byte_add(OFFSET).cast::<u32>().add(at as usize);
        B::atomic_store(place, word, Ordering::Relaxed, Scope::Device);
    }
    at.wrapping_add(1)
}

/// Starts a record whose arguments take `words`, with their lengths, and gives the place of the first.
///
/// # Safety
/// Only compiled kernels that require [`PRINT_LOG`](crate::feature::PRINT_LOG) may call this.
#[inline]
pub unsafe fn begin<B: Backend>(id: u64, words: usize) -> u32 {
    let (details, order, scope) =
        (compiled::status().cast::<Details>(), Ordering::Relaxed, Scope::Device);
    // SAFETY: the driver passes the details and the log, and the counter gives each word to one lane.
    unsafe {
        let (used, len) = (&raw mut (*details).log_words, (words as u32).wrapping_add(3));
        if words <= RECORD_WORDS - 3 && B::atomic_load(used, order, scope) < WORDS as u32 {
            let at = B::atomic_update(used, Operation::Add, len, order, scope);
            if at <= (WORDS as u32).wrapping_sub(len) {
                return put::<B>(put::<B>(put::<B>(at, len), id as u32), (id >> 32) as u32);
            } else if at < WORDS as u32 {
                put::<B>(at, 0);
            }
        }
        B::atomic_update(&raw mut (*details).lost_messages, Operation::Add, 1, order, scope);
    }
    LOST
}

/// Writes an argument at its place in a record, and gives the place of the next.
///
/// # Safety
/// As for [`begin`], which counted these `len` bytes.
#[inline]
pub unsafe fn append<B: Backend>(mut at: u32, bytes: *const u8, len: usize) -> u32 {
    if at == LOST {
        return at;
    }
    let (len, mut done, mut word) = (len as u32, 0, 0);
    // SAFETY: the caller's promise.
    unsafe {
        at = put::<B>(at, len);
        while done < len {
            word |= u32::from(bytes.add(done as usize).read()).wrapping_shl(done.wrapping_mul(8));
            done = done.wrapping_add(1);
            if done % 4 == 0 || done == len {
                (at, word) = (put::<B>(at, word), 0);
            }
        }
    }
    at
}
