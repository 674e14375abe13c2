//! Fences, atomics and workgroup memory.

use crate::{Half, Hardware, Operation, Ordering, Pod, Scalar, Scope, Semantics, portable};

backend_trait!(
    #[queries = forward_memory_queries]
    /// Memory that lanes share, and the order in which they see it.
    ///
    /// The model is Rust's, with scopes: two operations synchronise, and two atomics are atomic
    /// towards each other, only if the scope of each holds the other's lane. A backend may use a wider
    /// scope or a stronger order than it is asked for, and never a narrower or weaker one.
    ///
    /// An atomic takes any [`Ordering`] and uses the part that applies: a load only acquires, and a
    /// store only releases. Its order covers buffers and workgroup memory alike.
    ///
    /// # Safety
    /// Safe views rely on the pointers to workgroup memory: they are aligned, have the size that was asked
    /// for, and stay valid while the workgroup runs.
    pub unsafe trait Memory {
        /// Whether several workgroups with 32 KiB each can run side by side on one compute unit. It
        /// sets the budget in the default [`hardware`](Self::hardware). Kernels should ask that,
        /// since the backend that a compiled kernel sees cannot forward a constant, and has this one false.
        const HAS_AMPLE_WORKGROUP_MEMORY: bool = false;

        /// What the hardware is good at. No result may depend on it.
        #[inline]
        fn hardware() -> Hardware {
            match Self::HAS_AMPLE_WORKGROUP_MEMORY {
                true => Hardware { workgroup_memory_budget: 32 << 10, ..Hardware::default() },
                false => Hardware::default(),
            }
        }

        /// Orders this lane's accesses, as lanes in `scope` see them.
        #[track_caller]
        fn fence(scope: Scope, semantics: Semantics);

        /// The workgroup's own `len` elements that go by the types `Key` and `T`.
        ///
        /// Every call with these types gives the same memory, and must give the same `len`, which is
        /// known at compile time. Its values are unspecified until they are written.
        #[track_caller]
        fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T;

        /// The start of the workgroup memory that was sized at launch, aligned to 16 bytes.
        fn launch_sized_memory() -> *mut u8;

        /// Reads `target` atomically. A lane that waits in a loop of such reads for another lane of a
        /// running workgroup must let that lane run, unless both are in one subgroup.
        ///
        /// # Safety
        /// `target` is aligned and lies in a writable buffer or in workgroup memory of this launch.
        #[track_caller]
        unsafe fn atomic_load<T: Scalar>(target: *mut T, order: Ordering, scope: Scope) -> T;

        /// Writes `new` if `target` has the bits of `current`, and returns what was there.
        /// It never fails spuriously. A failure has the order of a load.
        ///
        /// # Safety
        /// As for [`atomic_load`](Self::atomic_load).
        #[track_caller]
        unsafe fn atomic_compare_exchange<T: Scalar>(
            target: *mut T,
            current: T,
            new: T,
            order: Ordering,
            scope: Scope,
        ) -> T;

        /// Writes `value` atomically.
        ///
        /// # Safety
        /// As for [`atomic_load`](Self::atomic_load).
        #[inline]
        #[track_caller]
        unsafe fn atomic_store<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) {
            // SAFETY: the caller's promise.
            unsafe { Self::atomic_swap(target, value, order, scope) };
        }

        /// Writes `value` atomically, and returns what was there.
        ///
        /// # Safety
        /// As for [`atomic_load`](Self::atomic_load).
        #[inline]
        #[track_caller]
        unsafe fn atomic_swap<T: Scalar>(
            target: *mut T,
            value: T,
            order: Ordering,
            scope: Scope,
        ) -> T {
            // SAFETY: the caller's promise.
            unsafe { portable::atomic_modify::<Self, T>(target, order, scope, |_| value) }
        }

        /// Combines `value` into `target` atomically, and returns what was there.
        ///
        /// # Safety
        /// As for [`atomic_load`](Self::atomic_load).
        #[inline]
        #[track_caller]
        unsafe fn atomic_update<T: Scalar>(
            target: *mut T,
            operation: Operation,
            value: T,
            order: Ordering,
            scope: Scope,
        ) -> T {
            let combine = |old: T| old.combine(operation, value);
            // SAFETY: the caller's promise.
            unsafe { portable::atomic_modify::<Self, T>(target, order, scope, combine) }
        }

        /// Adds `value` to a 16-bit float atomically, and returns what was there. The default
        /// exchanges the aligned 32-bit word around it, and writes the other half back as it was. A
        /// backend whose memory does not consist of whole words must override it.
        ///
        /// # Safety
        /// As for [`atomic_load`](Self::atomic_load).
        #[inline]
        #[track_caller]
        unsafe fn atomic_add_half<T: Half>(
            target: *mut T,
            value: T,
            order: Ordering,
            scope: Scope,
        ) -> T {
            // SAFETY: the caller's promise.
            unsafe { portable::atomic_add_half::<Self, T>(target, value, order, scope) }
        }
    }
);
