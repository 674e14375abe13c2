//! What the algorithms refuse.

use khal_runtime::{Context, Error, Result};

/// The most elements that [`compact`](crate::Algorithms::compact) and
/// [`histogram`](crate::Algorithms::histogram) take, since they count in 32 bits. It is also the
/// longest row for [`matmul`](crate::Algorithms::matmul).
pub const MAX_LEN: usize = u32::MAX as usize;

/// The most keys that a sort takes.
pub const MAX_SORT_LEN: usize = 1 << 30;

/// The size of the largest element. A larger one, or one with no size, does not compile.
pub const MAX_ELEMENT_BYTES: usize = 256;

pub const fn check_element<T>() {
    assert!(
        0 < size_of::<T>() && size_of::<T>() <= MAX_ELEMENT_BYTES,
        "an element has 1 to 256 bytes"
    );
}

pub fn check_len(context: &Context, what: &str, len: usize, limit: usize) -> Result<()> {
    if len <= limit {
        return Ok(());
    }
    Err(Error::Limit {
        what: format!("the length of {what}"),
        requested: len as u128,
        limit: limit as u64,
        device: context.info().to_string(),
    })
}

/// Refuses a buffer that is not a matrix of this shape.
pub fn check_shape(what: &str, len: usize, [rows, columns]: [usize; 2]) -> Result<()> {
    match rows.checked_mul(columns) {
        Some(needed) if needed == len => Ok(()),
        _ => Err(Error::Invalid(format!("{what} has {len} elements, and not {rows} by {columns}"))),
    }
}

/// Refuses a buffer that does not have `needed` elements.
pub fn check_equal(what: &str, len: usize, needed: usize) -> Result<()> {
    if len == needed {
        return Ok(());
    }
    Err(Error::Invalid(format!("{what} must have length {needed}, and not {len}")))
}

#[test]
fn a_length_over_the_limit_is_named() -> Result<()> {
    let device = khal::Device::cpu()?;
    check_len(&device, "the keys", MAX_SORT_LEN, MAX_SORT_LEN)?;
    let message =
        check_len(&device, "the keys", MAX_SORT_LEN + 1, MAX_SORT_LEN).unwrap_err().to_string();
    assert!(message.contains("the keys is 1073741825, over the limit of 1073741824"), "{message}");
    Ok(())
}
