//! WGSL's subgroup functions where the device has them, and otherwise [`emulated`] ones.

use khal_core::float_keys::{from_key, to_key};
use khal_core::{Operation, Scalar, ScalarKind, Subgroup, compiled, portable};

use super::emulated::{self, Lanes};
use super::{WebGpu, built_in};
use crate::abi::EMULATED_SUBGROUP_SIZE;
use crate::abi::feature::{SUBGROUP_SIZE_32, SUBGROUPS};

#[inline]
fn is_native() -> bool {
    compiled::has(SUBGROUPS)
}

/// The size, if it is known when the kernel is compiled.
#[inline]
fn fixed_size() -> Option<u32> {
    match is_native() {
        true => compiled::has(SUBGROUP_SIZE_32).then_some(32),
        false => Some(EMULATED_SUBGROUP_SIZE),
    }
}

/// Applies a function of `f32` to the bits of one.
#[inline]
fn on_bits(function: impl FnOnce(f32) -> f32, bits: u32) -> u32 {
    function(f32::from_bits(bits)).to_bits()
}

/// The reduction, if WGSL has one for this type and operation.
#[inline]
fn reduce<T: Scalar>(operation: Operation, value: T) -> Option<T> {
    use ScalarKind::{F32, I32, U32};
    let word = value.to_word() as u32;
    let result = match (operation, T::KIND) {
        (Operation::Add, U32 | I32) => built_in::subgroup_i_add(word),
        (Operation::Add, F32) => on_bits(built_in::subgroup_f_add, word),
        (Operation::Min, U32) => built_in::subgroup_u_min(word),
        (Operation::Min, I32) => built_in::subgroup_s_min(word),
        (Operation::Max, U32) => built_in::subgroup_u_max(word),
        (Operation::Max, I32) => built_in::subgroup_s_max(word),
        (Operation::Min | Operation::Max, F32) => {
            let greatest = built_in::subgroup_u_max(to_key(operation, value) as u32);
            from_key::<T>(operation, greatest.into()) as u32
        }
        (Operation::And, U32 | I32 | F32) => built_in::subgroup_and(word),
        (Operation::Or, U32 | I32 | F32) => built_in::subgroup_or(word),
        (Operation::Xor, U32 | I32 | F32) => built_in::subgroup_xor(word),
        _ => return None,
    };
    Some(T::from_word(result.into()))
}

/// The same for a scan.
#[inline]
fn scan<T: Scalar>(is_inclusive: bool, operation: Operation, value: T) -> Option<T> {
    use ScalarKind::{F32, I32, U32};
    let word = value.to_word() as u32;
    let result = match (operation, T::KIND, is_inclusive) {
        (Operation::Add, U32 | I32, true) => built_in::subgroup_inclusive_i_add(word),
        (Operation::Add, U32 | I32, false) => built_in::subgroup_exclusive_i_add(word),
        (Operation::Add, F32, true) => on_bits(built_in::subgroup_inclusive_f_add, word),
        (Operation::Add, F32, false) => on_bits(built_in::subgroup_exclusive_f_add, word),
        _ => return None,
    };
    Some(T::from_word(result.into()))
}

impl Subgroup for WebGpu {
    /// An overridable constant, unless it is 32.
    #[inline]
    fn subgroup_size() -> u32 {
        fixed_size().unwrap_or_else(built_in::subgroup_size)
    }

    #[inline]
    fn min_subgroup_size() -> u32 {
        fixed_size().unwrap_or(4)
    }

    #[inline]
    fn subgroup_ballot(predicate: bool) -> u128 {
        if !is_native() {
            return emulated::ballot(predicate).into();
        }
        let mut mask = 0;
        built_in::subgroup_ballot(&raw mut mask, predicate);
        if compiled::has(SUBGROUP_SIZE_32) { mask & u128::from(u32::MAX) } else { mask }
    }

    #[inline]
    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        match is_native() {
            true => built_in::subgroup_shuffle(value, source),
            false => emulated::shuffle(value, source),
        }
    }

    #[inline]
    fn subgroup_any(predicate: bool) -> bool {
        if is_native() {
            built_in::subgroup_any(predicate)
        } else {
            emulated::ballot(predicate) != 0
        }
    }

    #[inline]
    fn subgroup_all(predicate: bool) -> bool {
        if is_native() {
            built_in::subgroup_all(predicate)
        } else {
            emulated::ballot(!predicate) == 0
        }
    }

    #[inline]
    fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
        if !is_native() {
            return emulated::fold(Lanes::All, operation, value);
        }
        let by_shuffles = || portable::reduce::<Self, T>(value, |a, b| a.combine(operation, b));
        reduce(operation, value).unwrap_or_else(by_shuffles)
    }

    #[inline]
    fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        if !is_native() {
            return emulated::fold(Lanes::UpToOwn, operation, value);
        }
        let by_shuffles =
            || portable::inclusive_scan::<Self, T>(value, |a, b| a.combine(operation, b));
        scan(true, operation, value).unwrap_or_else(by_shuffles)
    }

    #[inline]
    fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        if !is_native() {
            return emulated::fold(Lanes::BeforeOwn, operation, value);
        }
        scan(false, operation, value).unwrap_or_else(|| {
            let inclusive = Self::subgroup_inclusive_scan(operation, value);
            portable::previous::<Self, T>(inclusive).unwrap_or(T::identity(operation))
        })
    }
}
