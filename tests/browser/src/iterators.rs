//! The consumers of parallel iterators, as futures.

use khal::prelude::*;
use khal::{Device, Result};

use crate::common::noise;

pub async fn totals(device: &Device) -> Result<()> {
    let values = Vec::from_iter(noise(20_011).into_iter().map(|word| word >> 16));
    let buffer = device.upload(&values)?;
    let (items, expected) = (|| buffer.par_iter().copied(), || values.iter().copied());
    assert_eq!(items().count_async().await?, values.len());
    assert_eq!(items().min_async().await?, expected().min());
    assert_eq!(items().max_async().await?, expected().max());
    assert!(items().any_async(|it| it > 60_000).await?);
    assert!(!items().all_async(|it| it > 60_000).await?);
    let last = items().reduce_async(|| 0, |a, b| if b == 0 { a } else { b }).await?;
    assert_eq!(Some(last), expected().rfind(|&it| it != 0));
    Ok(())
}

pub async fn collections(device: &Device) -> Result<()> {
    let squares = device.par_iter(0..5000u32).map(|it| it * it).collect_async().await?;
    let odd = squares.par_iter().copied().filter(|it| it % 2 == 1).collect_async().await?;
    assert_eq!(odd.to_vec_async().await?, Vec::from_iter((1..5000).step_by(2).map(|it| it * it)));
    Ok(())
}
