//! Division of 128-bit integers.
//!
//! Rust tests for a zero divisor and for `i128::MIN / -1` before it divides. Here they give an
//! unspecified value.

/// `a / b`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.udiv128"))]
pub fn udiv128(a: u128, b: u128) -> u128 {
    divide(a, b).0
}

/// `a % b`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.urem128"))]
pub fn urem128(a: u128, b: u128) -> u128 {
    divide(a, b).1
}

/// `a / b`, rounded towards zero.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.sdiv128"))]
pub fn sdiv128(a: i128, b: i128) -> i128 {
    let quotient = divide(a.unsigned_abs(), b.unsigned_abs()).0 as i128;
    if (a ^ b) < 0 { quotient.wrapping_neg() } else { quotient }
}

/// `a % b`, with the sign of `a`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.srem128"))]
pub fn srem128(a: i128, b: i128) -> i128 {
    let rest = divide(a.unsigned_abs(), b.unsigned_abs()).1 as i128;
    if a < 0 { rest.wrapping_neg() } else { rest }
}

/// The quotient and the remainder.
#[inline]
fn divide(a: u128, b: u128) -> (u128, u128) {
    if a < b {
        return (0, a);
    }
    if a >> 64 == 0 {
        let (a, b) = (a as u64, (b as u64).max(1));
        return (u128::from(a / b), u128::from(a % b));
    }
    let mut places = b.leading_zeros().wrapping_sub(a.leading_zeros());
    let (mut quotient, mut rest, mut divisor) = (0, a, b.wrapping_shl(places));
    loop {
        let fits = rest >= divisor;
        rest = if fits { rest - divisor } else { rest };
        quotient = quotient << 1 | u128::from(fits);
        if places == 0 {
            return (quotient, rest);
        }
        places -= 1;
        divisor >>= 1;
    }
}
