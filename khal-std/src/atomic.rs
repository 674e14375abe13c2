//! Atomic access to one element.

use std::marker::PhantomData;

use khal_core::{Backend, Integer, Number, Operation, Ordering, Scalar, Scope};

/// One element of a view, from [`SliceMut::atomic`](crate::SliceMut::atomic). Its methods are those
/// of `std`'s atomics, but any order goes with any of them: a load only acquires, and a store only
/// releases. A 16-bit float has only [`fetch_add`](Self::fetch_add).
#[derive(Clone, Copy)]
pub struct Atomic<'a, B, T> {
    target: *mut T,
    scope: Scope,
    launch: PhantomData<&'a B>,
}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident: $operation:ident,)*) => {$(
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name(self, value: T, order: Ordering) -> T {
            // SAFETY: `new` was promised a valid element.
            unsafe { B::atomic_update(self.target, Operation::$operation, value, order, self.scope) }
        }
    )*};
}

impl<B: Backend, T: Number> Atomic<'_, B, T> {
    /// # Safety
    /// `target` is an element of a view that lives as long as this.
    #[inline]
    pub(crate) unsafe fn new(target: *mut T) -> Self {
        Self { target, scope: Scope::Device, launch: PhantomData }
    }

    /// The same element, atomic among the lanes of `scope` and not of the whole device.
    #[inline]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Adds `value`, and returns what was there. Integers wrap. A GPU may flush a subnormal
    /// `f32` to zero here.
    #[inline]
    #[track_caller]
    pub fn fetch_add(self, value: T, order: Ordering) -> T {
        // SAFETY: `new` was promised a valid element.
        unsafe { T::atomic_add::<B>(self.target, value, order, self.scope) }
    }
}

impl<B: Backend, T: Scalar> Atomic<'_, B, T> {
    /// Reads the element.
    #[inline]
    #[track_caller]
    pub fn load(self, order: Ordering) -> T {
        // SAFETY: `new` was promised a valid element.
        unsafe { B::atomic_load(self.target, order, self.scope) }
    }

    /// Writes the element.
    #[inline]
    #[track_caller]
    pub fn store(self, value: T, order: Ordering) {
        // SAFETY: `new` was promised a valid element.
        unsafe { B::atomic_store(self.target, value, order, self.scope) }
    }

    /// Writes the element, and returns what was there.
    #[inline]
    #[track_caller]
    pub fn swap(self, value: T, order: Ordering) -> T {
        // SAFETY: `new` was promised a valid element.
        unsafe { B::atomic_swap(self.target, value, order, self.scope) }
    }

    /// Writes `new` if the element has the bits of `current`. Returns what was there, as `Ok` if it
    /// wrote. A failure has the order of a load.
    #[inline]
    #[track_caller]
    pub fn compare_exchange(self, current: T, new: T, order: Ordering) -> Result<T, T> {
        // SAFETY: `new` was promised a valid element.
        let seen =
            unsafe { B::atomic_compare_exchange(self.target, current, new, order, self.scope) };
        if seen.to_word() == current.to_word() { Ok(seen) } else { Err(seen) }
    }

    updates! {
        /// Keeps the lesser of the element and `value`, ignoring a NaN, and returns what was there.
        fetch_min: Min,
        /// Keeps the greater of the element and `value`, ignoring a NaN, and returns what was there.
        fetch_max: Max,
    }
}

impl<B: Backend, T: Integer> Atomic<'_, B, T> {
    /// Subtracts `value`, wrapping, and returns what was there.
    #[inline]
    #[track_caller]
    pub fn fetch_sub(self, value: T, order: Ordering) -> T {
        self.fetch_add(T::from_word(value.to_word().wrapping_neg()), order)
    }

    updates! {
        /// Applies `& value`, and returns what was there.
        fetch_and: And,
        /// Applies `| value`, and returns what was there.
        fetch_or: Or,
        /// Applies `^ value`, and returns what was there.
        fetch_xor: Xor,
    }
}
