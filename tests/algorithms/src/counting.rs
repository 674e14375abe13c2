//! Compaction and histograms.

use bytemuck::{Pod, Zeroable};
use khal::{Launcher, Result};
use khal_algorithms::{Algorithms, ByValue, Even, Predicate};

use crate::inputs::{assert_same, random, ranges};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Below(pub u64);

impl Predicate<u32> for Below {
    fn keep(&self, element: u32) -> bool {
        u64::from(element) < self.0
    }
}

pub async fn compaction(device: &impl Launcher) -> Result<()> {
    let (mut algorithms, context) = (Algorithms::new(device), device.context());
    let limits = [1 << 32, 1 << 32, 1 << 31, 0, 1 << 32, 1 << 30].map(Below);
    for ((start, len), below) in ranges(8192).into_iter().zip(limits) {
        let data = random::<u32>(start + len, 5);
        let (input, mut output) = (context.upload(&data)?, context.upload(&vec![7; len])?);
        let count = algorithms.compact_async(input.slice(start..)?, &mut output, below).await?;
        let mut expected = data[start..].to_vec();
        expected.retain(|&element| below.keep(element));
        assert_eq!(count, expected.len());
        expected.resize(len, 7);
        assert_same(&output.to_vec_async().await?, &expected);
    }
    Ok(())
}

fn count(bins: usize, elements: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    elements.filter(|&bin| bin < bins).for_each(|bin| counts[bin] += 1);
    counts
}

pub async fn histogram_of_bytes(device: &impl Launcher) -> Result<()> {
    let (mut algorithms, context) = (Algorithms::new(device), device.context());
    for ((start, len), bins) in ranges(8192).into_iter().zip([3, 256, 0, 1, 100, 256]) {
        let data = random::<u8>(start + len, 6);
        let (input, mut counts) = (context.upload(&data)?, context.upload(&vec![7; bins])?);
        algorithms.histogram(input.slice(start..)?, &mut counts, ByValue)?;
        assert_same(
            &counts.to_vec_async().await?,
            &count(bins, data[start..].iter().map(|&byte| byte.into())),
        );
    }
    Ok(())
}

/// The numbers of bins lie on both sides of what workgroup memory holds.
pub async fn histogram_of_floats(device: &impl Launcher) -> Result<()> {
    let (mut algorithms, context) = (Algorithms::new(device), device.context());
    let mut data: Vec<f32> = random::<i16>(20_001, 7).into_iter().map(f32::from).collect();
    data.extend([f32::NAN, f32::INFINITY, -1000.0, -1000.5]);
    let input = context.upload(&data)?;
    for bins in [777, 4096, 4097] {
        let range = -1000.0..-1000.0 + 4.0 * bins as f32;
        let mut counts = context.upload(&vec![7; bins])?;
        algorithms.histogram(&input, &mut counts, Even::new(range.clone(), bins as u32)?)?;
        let inside = data.iter().filter(|value| range.contains(value));
        assert_same(
            &counts.to_vec_async().await?,
            &count(bins, inside.map(|value| (value + 1000.0) as usize / 4)),
        );
    }
    Ok(())
}
