//! Bad input.

use std::fmt::Debug;

use khal::{Device, Result};
use khal_algorithms::{Algorithms, Even, Sum};

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, message: &str) {
    assert_eq!(result.expect_err(message).to_string(), message);
}

pub async fn wrong_lengths(device: &Device) -> Result<()> {
    let mut algorithms = Algorithms::new(device);
    let (mut six, mut five) = (device.zeros::<u32>(6)?, device.zeros::<u32>(5)?);
    assert_refused(
        algorithms.scan(&six, &mut five, Sum),
        "the output of a scan must have length 6, and not 5",
    );
    assert_refused(
        algorithms.reduce_into(&six, &mut five, Sum),
        "the output of `reduce_into` must have length 1, and not 5",
    );
    assert_refused(
        algorithms.sort_pairs(&mut six, &mut five),
        "the values of `sort_pairs` must have length 6, and not 5",
    );
    assert_refused(
        algorithms.transpose(six.cast::<u8>()?, five.cast_mut()?, [8, 3]),
        "the output of `transpose` has 20 elements, and not 3 by 8",
    );
    let huge = 1 << (usize::BITS - 1);
    assert_refused(
        algorithms.matmul(six.cast()?, six.cast()?, five.cast_mut()?, [huge + 3, 2, 3]),
        &format!("the left factor of `matmul` has 6 elements, and not {} by 2", huge + 3),
    );
    Ok(())
}

pub async fn bins_with_no_width(_: &Device) -> Result<()> {
    assert_refused(Even::new(0.0..1.0, 0), "cannot cut the range 0.0..1.0 into 0 bins");
    assert_refused(Even::new(1.0..1.0, 2), "cannot cut the range 1.0..1.0 into 2 bins");
    assert_refused(Even::new(0.0..f32::NAN, 2), "cannot cut the range 0.0..NaN into 2 bins");
    Ok(())
}
