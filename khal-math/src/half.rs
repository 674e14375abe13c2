//! Conversions between `f32` and the bits of an `f16` or a `bf16`. They have no branch on the value, and
//! compute with no `f32` denormal.

use crate::estimate::{converts_halves, pack_half, unpack_half};

/// The difference between the two formats' exponent biases, in the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;
/// The bits of fraction that an `f32` has beyond those of an `f16`.
const EXTRA: u32 = 13;
const SIGN: u32 = 0x8000;
const INFINITY: u32 = 0x7c00;
const LEAST_NORMAL: u32 = 0x0400;

/// `f16::from_bits(bits).to_f32()`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.f16_to_f32"))]
pub fn f16_to_f32(bits: u16) -> f32 {
    if converts_halves() {
        return unpack_half(bits.into());
    }
    let (sign, magnitude) = (u32::from(bits) & SIGN, u32::from(bits) & !SIGN);
    let normal = (magnitude << EXTRA) + if magnitude < INFINITY { REBIAS } else { 2 * REBIAS };
    let denormal = (magnitude as f32 * (1.0 / (1 << 24) as f32)).to_bits();
    f32::from_bits(sign << 16 | if magnitude < LEAST_NORMAL { denormal } else { normal })
}

/// `f16::from_f32(x).to_bits()`: the nearest, with ties to even.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.f32_to_f16"))]
pub fn f32_to_f16(x: f32) -> u16 {
    if converts_halves() {
        return pack_half(x) as u16;
    }
    let (sign, magnitude) = (x.to_bits() >> 16 & SIGN, x.abs().to_bits());
    let rounded = magnitude + (1 << (EXTRA - 1)) - 1 + (magnitude >> EXTRA & 1);
    let normal = (rounded.wrapping_sub(REBIAS) >> EXTRA).min(INFINITY);
    // The last place of 0.5 is the least `f16`, so this sum rounds as the conversion does.
    let denormal = (x.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let finite = if magnitude < (LEAST_NORMAL << EXTRA) + REBIAS { denormal } else { normal };
    (sign | if magnitude > f32::INFINITY.to_bits() { INFINITY | 0x0200 } else { finite }) as u16
}

/// `bf16::from_bits(bits).to_f32()`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.bf16_to_f32"))]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// `bf16::from_f32(x).to_bits()`: the nearest, with ties to even.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.f32_to_bf16"))]
pub fn f32_to_bf16(x: f32) -> u16 {
    const QUIET: u32 = 1 << 22;
    let bits = x.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    (if x.is_nan() { bits | QUIET } else { rounded } >> 16) as u16
}
