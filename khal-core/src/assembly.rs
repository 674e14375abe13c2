//! Inline assembly for a target that has it, and the types of its operands.

use core::mem::MaybeUninit;

use crate::compiled;

/// The most operands of one statement, outputs included.
pub const MAX_OPERANDS: usize = 511;

/// Runs `text`, in which `%0`, `%1` and so on are the outputs and then the inputs.
///
/// # Safety
/// The kernel is compiled for CUDA, and `text` is a constant: PTX that leaves by its end, writes no
/// input, and does nothing to memory that Rust code could not.
#[inline]
#[track_caller]
pub unsafe fn run<O: Operands, I: Operands>(text: &'static str, inputs: I) -> O {
    let kinds = &const { O::KINDS.then(Kinds::one(b':')).then(I::KINDS) };
    let mut words = MaybeUninit::<[u64; MAX_OPERANDS]>::uninit();
    let words = words.as_mut_ptr().cast::<u64>();
    // SAFETY: there is a word for each operand, and the statement writes those of its outputs.
    unsafe {
        inputs.write(words.add(const { O::KINDS.len }));
        let (letters, len) = (kinds.letters.as_ptr(), kinds.len);
        compiled::assembly(text.as_ptr(), text.len(), letters, len, words);
        O::read(words)
    }
}

/// A constant that goes into the text as a number. It must be known when the kernel is compiled.
#[derive(Clone, Copy, Debug)]
pub struct Immediate(pub u32);

/// Operands of inline assembly: `bool`, integers of 16 to 64 bits, floats, pointers and
/// [`Immediate`], or tuples and arrays of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand of inline assembly",
    note = "operands are `bool`, integers of 16 to 64 bits, `f32`, `f64`, raw pointers and \
            `Immediate`, in tuples and arrays"
)]
pub trait Operands: Copy + sealed::Words {}

impl<T: Copy + sealed::Words> Operands for T {}

use sealed::{Kinds, Words};

mod sealed {
    /// The constraint letter of each operand.
    pub struct Kinds {
        pub(super) letters: [u8; super::MAX_OPERANDS + 1],
        pub(super) len: usize,
    }

    /// Each operand is the low bits of one word.
    pub trait Words {
        const KINDS: Kinds;
        unsafe fn write(self, words: *mut u64);
        unsafe fn read(words: *const u64) -> Self;
    }
}

impl Kinds {
    const NONE: Self = Self { letters: [0; _], len: 0 };

    const fn one(letter: u8) -> Self {
        Self { letters: [letter; _], len: 1 }
    }

    const fn then(mut self, more: Self) -> Self {
        assert!(self.len + more.len <= MAX_OPERANDS + 1, "a statement has at most 511 operands");
        let mut at = 0;
        while at < more.len {
            self.letters[self.len + at] = more.letters[at];
            at += 1;
        }
        Self { len: self.len + more.len, ..self }
    }
}

macro_rules! scalars {
    ($($(<$generic:ident>)? $letter:literal $type:ty, $write:expr, $read:expr;)*) => {$(
        impl$(<$generic>)? Words for $type {
            const KINDS: Kinds = Kinds::one($letter);

            #[inline]
            unsafe fn write(self, words: *mut u64) {
                // SAFETY: the caller has a word for each operand.
                unsafe { words.write(($write)(self) as u64) }
            }

            #[inline]
            unsafe fn read(words: *const u64) -> Self {
                // SAFETY: likewise.
                ($read)(unsafe { words.read() })
            }
        }
    )*};
}

scalars! {
    b'b' bool, |it| it, |word| word & 1 != 0;
    b'h' u16, |it| it, |word| word as u16;
    b'h' i16, |it| it, |word| word as i16;
    b'r' u32, |it| it, |word| word as u32;
    b'r' i32, |it| it, |word| word as i32;
    b'l' u64, |it| it, |word| word;
    b'l' i64, |it| it, |word| word as i64;
    b'l' usize, |it| it, |word| word as usize;
    b'f' f32, f32::to_bits, |word| f32::from_bits(word as u32);
    b'd' f64, f64::to_bits, f64::from_bits;
    b'n' Immediate, |Immediate(it)| it, |word| Immediate(word as u32);
    <T> b'l' *const T, <*const T>::expose_provenance, |word| word as *const T;
    <T> b'l' *mut T, <*mut T>::expose_provenance, |word| word as *mut T;
}

impl<T: Operands, const N: usize> Words for [T; N] {
    const KINDS: Kinds = {
        let (mut kinds, mut count) = (Kinds::NONE, 0);
        while count < N {
            (kinds, count) = (kinds.then(T::KINDS), count + 1);
        }
        kinds
    };

    #[inline]
    unsafe fn write(self, words: *mut u64) {
        // SAFETY: the caller has a word for each operand.
        unrolled(N, |at| unsafe { self[at].write(words.add(at * const { T::KINDS.len })) });
    }

    #[inline]
    unsafe fn read(words: *const u64) -> Self {
        let mut all = MaybeUninit::<Self>::uninit();
        let first = all.as_mut_ptr().cast::<T>();
        // SAFETY: likewise, and each element is written.
        unsafe {
            unrolled(N, |at| first.add(at).write(T::read(words.add(at * const { T::KINDS.len }))));
            all.assume_init()
        }
    }
}

#[inline]
fn unrolled(count: usize, mut body: impl FnMut(usize)) {
    let mut at = 0;
    while at < count {
        // A loop of one round is gone before the hint is read, which would then be its parent's.
        if count > 1 {
            compiled::unroll(0);
        }
        body(at);
        at = at.wrapping_add(1);
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $head:ident $($name:ident $value:ident)*) => {
        impl<$first: Operands, $($name: Operands),*> Words for ($first, $($name,)*) {
            const KINDS: Kinds = $first::KINDS.then(<($($name,)*)>::KINDS);

            #[inline]
            unsafe fn write(self, words: *mut u64) {
                let ($head, $($value,)*) = self;
                // SAFETY: the caller has a word for each operand.
                unsafe {
                    $head.write(words);
                    ($($value,)*).write(words.add(const { $first::KINDS.len }));
                }
            }

            #[inline]
            unsafe fn read(words: *const u64) -> Self {
                // SAFETY: likewise.
                unsafe {
                    let ($($value,)*) = Words::read(words.add(const { $first::KINDS.len }));
                    ($first::read(words), $($value,)*)
                }
            }
        }

        tuples!($($name $value)*);
    };
}

tuples!(A a B b C c D d E e F f G g H h);

impl Words for () {
    const KINDS: Kinds = Kinds::NONE;

    #[inline]
    unsafe fn write(self, _: *mut u64) {}

    #[inline]
    unsafe fn read(_: *const u64) {}
}
