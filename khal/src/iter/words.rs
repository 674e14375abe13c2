//! Values of any type as 32-bit words, which lanes can shuffle and share.
//!
//! A lane that has faulted leaves its words unwritten, and those need not be a valid value. So a value is
//! rebuilt only from words that are known to be whole.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};

use khal_std::SubgroupOps;
use khal_std::prelude::*;

/// A `T` that is padded and aligned to words.
#[repr(C)]
struct Padded<T>(ManuallyDrop<T>, [u32; 0]);

pub const fn words<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// Gives the word of `value` at each index below `words::<T>()`.
#[inline]
fn split<T>(value: &T) -> impl Fn(usize) -> u32 + use<T> {
    let mut padded = MaybeUninit::<Padded<T>>::zeroed();
    // SAFETY: there is room for a `T`, and the copy is never used as one.
    unsafe { padded.as_mut_ptr().cast::<T>().copy_from_nonoverlapping(value, 1) };
    // Rust cannot freeze padding, so this hides where it is. The kernel compiler removes the call.
    std::hint::black_box(&mut padded);
    // SAFETY: the word lies within it.
    move |index| unsafe { padded.as_ptr().cast::<u32>().add(index).read() }
}

#[inline]
fn join<T>(mut word: impl FnMut(usize) -> u32) -> MaybeUninit<T> {
    let mut padded = MaybeUninit::<Padded<T>>::zeroed();
    for index in 0..words::<T>() {
        // SAFETY: the word lies within it.
        unsafe { padded.as_mut_ptr().cast::<u32>().add(index).write(word(index)) };
    }
    // SAFETY: it starts with room for a `T`.
    unsafe { padded.as_ptr().cast::<MaybeUninit<T>>().read() }
}

/// Writes the bytes of `value`. LLVM keeps a struct in local memory if it is only ever copied whole.
///
/// # Safety
/// `place` is valid for a write.
#[inline]
pub unsafe fn write_by_words<T>(place: *mut T, value: &T) {
    /// # Safety
    /// As above, and `T` is up to 16 aligned `W`s.
    #[inline]
    unsafe fn copy<T, W>(place: *mut T, value: *const T) {
        let (to, from) = (place.cast::<MaybeUninit<W>>(), value.cast::<MaybeUninit<W>>());
        // The compiler looks for addresses before it unrolls loops, and would lose them in one.
        macro_rules! words {
            ($($at:literal)*) => {$(
                if const { $at < size_of::<T>() / size_of::<W>() } {
                    // SAFETY: the word lies within each.
                    unsafe { to.add($at).write(from.add($at).read()) };
                }
            )*};
        }
        words!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    // SAFETY: the caller's promise. An address stays in one word, where the compiler can refuse it.
    unsafe {
        match const { (size_of::<T>(), align_of::<T>()) } {
            (..=128, 8..) => copy::<T, u64>(place, value),
            (..=64, 4) => copy::<T, u32>(place, value),
            _ => place.copy_from_nonoverlapping(value, 1),
        }
    }
}

/// The `value` of the lane `delta` further on, or else this lane's, unless a lane of the subgroup has
/// faulted. Every lane of the subgroup calls it.
#[inline]
pub fn shuffle_down<B: Backend, T>(subgroup: SubgroupOps<B>, value: &T, delta: usize) -> Option<T> {
    let (word, source) = (split(value), (subgroup.lane() + delta).min(subgroup.width() - 1));
    let other = join(|index| subgroup.shuffle(word(index), source));
    let is_whole = subgroup.ballot(true).count_ones() as usize == subgroup.width();
    // SAFETY: every lane is here, so these are the words of one lane's value.
    if is_whole { Some(unsafe { other.assume_init() }) } else { None }
}

/// Places for an `Option<T>` in words that lanes share. Each has a flag, and then the value.
pub struct Slots<'a, B, T>(SliceMut<'a, B, u32>, PhantomData<T>);

impl<'a, B: Backend, T> Slots<'a, B, T> {
    #[inline]
    pub fn new(words: SliceMut<'a, B, u32>) -> Self {
        Self(words, PhantomData)
    }

    #[inline]
    pub fn clear(&self, slot: usize) {
        self.0.write(slot * slot_words::<T>(), 0);
    }

    #[inline]
    pub fn put(&self, slot: usize, value: &T) {
        let (place, word) = (self.0.slice(slot * slot_words::<T>()..), split(value));
        (0..words::<T>()).for_each(|index| place.write(1 + index, word(index)));
        place.write(0, 1);
    }

    /// # Safety
    /// The slot was cleared, and any `put` comes before this.
    #[inline]
    pub unsafe fn get(&self, slot: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { from_slot(|index| self.0.read(slot * slot_words::<T>() + index)) }
    }
}

pub const fn slot_words<T>() -> usize {
    1 + words::<T>()
}

/// # Safety
/// `word` gives the words of a slot that was cleared, and then perhaps filled.
#[inline]
pub unsafe fn from_slot<T>(word: impl Fn(usize) -> u32) -> Option<T> {
    // SAFETY: the flag is written last.
    if word(0) == 0 { None } else { Some(unsafe { join(|index| word(1 + index)).assume_init() }) }
}
