//! The functions of the C library that `core` calls on bytes.

/// Compares `len` bytes, as C's `memcmp` does.
///
/// # Safety
/// Both pointers can be read for `len` bytes.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.memcmp"))]
pub unsafe fn memcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
    // SAFETY: the caller's promise.
    let difference = |at| unsafe { i32::from(*a.add(at)) - i32::from(*b.add(at)) };
    (0..len).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

/// Zero if `len` bytes are equal.
///
/// # Safety
/// As for [`memcmp`].
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.bcmp"))]
pub unsafe fn bcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { memcmp(a, b, len) }
}

/// The number of bytes before the first zero.
///
/// # Safety
/// `text` can be read up to a zero.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.strlen"))]
pub unsafe fn strlen(text: *const u8) -> usize {
    // SAFETY: the caller's promise.
    (0..).take_while(|&at| unsafe { *text.add(at) } != 0).count()
}
