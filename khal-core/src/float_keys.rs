//! Integer keys that are ordered as floats are. Shading languages do not define a subgroup's minimum or
//! maximum for NaN, so their backends take the greatest key.

use crate::{Operation, Scalar, ScalarKind};

/// The sign bit of the float `T`, and the bits to flip so that `operation` looks for the greatest.
#[inline]
fn sign_and_flip<T: Scalar>(operation: Operation) -> (u64, u64) {
    let sign = if T::KIND == ScalarKind::F32 { 1 << 31 } else { 1 << 63 };
    (sign, if operation == Operation::Min { sign } else { 0 })
}

/// The key of `value`, for the minimum or the maximum. That of NaN is zero, which loses to every other.
#[inline]
pub fn to_key<T: Scalar>(operation: Operation, value: T) -> u64 {
    let (sign, flip) = sign_and_flip::<T>(operation);
    let (bits, infinity) = (value.to_word() ^ flip, T::identity(Operation::Min).to_word());
    match bits & !sign > infinity {
        true => 0,
        false if bits & sign == 0 => bits | sign,
        false => !bits,
    }
}

/// The bits of the float that has `key`.
#[inline]
pub fn from_key<T: Scalar>(operation: Operation, key: u64) -> u64 {
    let (sign, flip) = sign_and_flip::<T>(operation);
    flip ^ if key & sign == 0 { !key } else { key ^ sign }
}
