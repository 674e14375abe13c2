//! Atomics on 16-bit floats, for fibers and for split code.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::SeqCst;

use khal_core::Half;

/// # Safety
/// `target` is aligned and writable.
#[inline]
pub unsafe fn atomic_add<T: Half>(target: *mut T, value: T) -> T {
    // SAFETY: the caller's promise, and a `Half` has 16 bits.
    let cell = unsafe { AtomicU16::from_ptr(target.cast()) };
    let mut old = cell.load(SeqCst);
    loop {
        let sum = T::narrow(bytemuck::cast::<u16, T>(old).widen() + value.widen());
        match cell.compare_exchange(old, bytemuck::cast(sum), SeqCst, SeqCst) {
            Ok(_) => return bytemuck::cast(old),
            Err(seen) => old = seen,
        }
    }
}
