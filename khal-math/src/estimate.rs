//! Approximations that seed the exact division and square root.
//!
//! The compiler replaces these bodies with the device's own instruction. Callers pass only normal
//! numbers, and rely on no more than 4 ULP.

/// `1 / x`, within 4 ULP.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.recip_estimate"))]
pub fn recip(x: f32) -> f32 {
    let estimate = 1.0 / x;
    #[cfg(test)]
    let estimate = crate::tests::perturb(estimate);
    estimate
}

/// `1 / sqrt(x)`, within 4 ULP.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.rsqrt_estimate"))]
pub fn rsqrt(x: f32) -> f32 {
    let estimate = 1.0 / libm::sqrtf(x);
    #[cfg(test)]
    let estimate = crate::tests::perturb(estimate);
    estimate
}
