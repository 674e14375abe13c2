//! The operations that the compiler replaces with the device's own instruction.
//!
//! Callers rely on an estimate to within 4 ULP, and only where it and its argument are normal numbers.

/// `1 / x`, within 4 ULP.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.recip_estimate"))]
pub fn recip(x: f32) -> f32 {
    let estimate = 1.0 / x;
    #[cfg(test)]
    if has_close_estimates() {
        return crate::tests::within(1.0, 1.0 / f64::from(x));
    }
    #[cfg(test)]
    let estimate = crate::tests::perturb(estimate);
    estimate
}

/// `1 / sqrt(x)`, within 4 ULP.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.rsqrt_estimate"))]
pub fn rsqrt(x: f32) -> f32 {
    let estimate = 1.0 / single::sqrt(x);
    #[cfg(test)]
    let estimate = crate::tests::perturb(estimate);
    estimate
}

/// `2^x`, within 2 ULP if the device [has close estimates](has_close_estimates). No other calls it.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.exp2_estimate"))]
pub(crate) fn exp2(x: f32) -> f32 {
    cfg_select! {
        test => { crate::tests::within(2.0, f64::from(x).exp2()) }
        _ => { x }
    }
}

/// `log2(x)`, within `2^-21` or 3 ULP on such a device.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.log2_estimate"))]
pub(crate) fn log2(x: f32) -> f32 {
    cfg_select! {
        test => { crate::tests::within(3.0, f64::from(x).log2() + 4e-7) }
        _ => { x }
    }
}

/// Whether the device has [`exp2`] and [`log2`], and a [`recip`] within 1 ULP. It [is fused](is_fused) too.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.has_close_estimates"))]
pub(crate) fn has_close_estimates() -> bool {
    cfg_select! {
        test => { crate::tests::IS_CLOSE.get() }
        _ => { false }
    }
}

/// Whether `fma` is certain to round only once.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.is_fused"))]
pub(crate) fn is_fused() -> bool {
    cfg_select! {
        test => { crate::tests::IS_FUSED.get() }
        _ => { false }
    }
}

/// Whether `f32` instructions are certain not to take a denormal for zero.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.keeps_denormals"))]
pub(crate) fn keeps_denormals() -> bool {
    cfg_select! {
        test => { !crate::tests::FLUSHES.get() }
        _ => { false }
    }
}

/// Whether the device has [`unpack_half`] and [`pack_half`], and they give the host's results.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.converts_halves"))]
pub(crate) fn converts_halves() -> bool {
    false
}

/// The `f16` in the low bits.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.unpack_half"))]
pub(crate) fn unpack_half(bits: u32) -> f32 {
    f32::from_bits(bits)
}

/// The reverse.
#[inline(never)]
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.pack_half"))]
pub(crate) fn pack_half(x: f32) -> u32 {
    x.to_bits()
}

macro_rules! instructions {
    ($format:ident, $float:ident: $mad:literal, $fma:literal, $sqrt:literal, $portable_sqrt:path) => {
        pub(crate) mod $format {
            /// `a * b + c`, fused or not, whichever the device does faster.
            #[inline(never)]
            #[cfg_attr(khal_device, unsafe(export_name = $mad))]
            pub fn mad(a: $float, b: $float, c: $float) -> $float {
                #[cfg(test)]
                if crate::tests::FUSES.get() {
                    return a.mul_add(b, c);
                }
                a * b + c
            }

            /// `a * b + c`, rounded once if the device [is fused](super::is_fused). Unlike `mad`, it is
            /// never split by the optimiser.
            #[inline(never)]
            #[cfg_attr(khal_device, unsafe(export_name = $fma))]
            pub fn fma(a: $float, b: $float, c: $float) -> $float {
                #[cfg(test)]
                if crate::tests::FLUSHES.get() && size_of::<$float>() == 4 {
                    let flush = |x: $float| if x.is_subnormal() { 0.0 * x } else { x };
                    return flush(mad(flush(a), flush(b), flush(c)));
                }
                mad(a, b, c)
            }

            /// The square root, correctly rounded.
            #[inline(never)]
            #[cfg_attr(khal_device, unsafe(export_name = $sqrt))]
            pub fn sqrt(x: $float) -> $float {
                $portable_sqrt(x)
            }
        }
    };
}

instructions!(single, f32: "khal.math.madf", "khal.math.native_fmaf", "khal.math.native_sqrtf", libm::sqrtf);
instructions!(double, f64: "khal.math.mad", "khal.math.native_fma", "khal.math.native_sqrt", libm::sqrt);
