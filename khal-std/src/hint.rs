//! Requests to the kernel compiler. None changes what a kernel computes.

/// Asks for the loop whose body this is in to be unrolled wholly, if its count is a constant.
///
/// Short loops are unrolled without it. An array stays in registers only if every index into it is a
/// constant once the loops are unrolled.
#[inline]
pub fn unroll() {
    unroll_by::<0>();
}

/// Asks for the loop whose body this is in to do `TIMES` rounds at a time. One keeps it rolled.
#[inline]
pub fn unroll_by<const TIMES: u32>() {
    if cfg!(khal_device) {
        khal_core::compiled::unroll(TIMES);
    }
}
