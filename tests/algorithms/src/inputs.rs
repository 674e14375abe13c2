//! Seeded inputs, and the comparison of long results.

use std::fmt::Debug;

use bytemuck::Pod;
use khal::Device;

/// `len` elements of random bytes.
pub fn random<T: Pod>(len: usize, seed: u64) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(seed << 32 | len as u64).fill(bytemuck::cast_slice_mut(&mut elements));
    elements
}

/// Lengths around the edges of a `tile`, and a random one of several tiles. Each comes with where
/// it starts in its buffer, so that some are not aligned.
pub fn ranges(tile: usize) -> [(usize, usize); 6] {
    let several = fastrand::Rng::with_seed(tile as u64).usize(2 * tile..3 * tile);
    [(0, 0), (0, 1), (1, 777.min(tile - 1)), (0, tile), (1, tile + 1), (0, several)]
}

/// A length for tests of many workgroups, which the CPU takes long over without optimisation.
pub fn long(device: &Device, on_cpu: usize) -> usize {
    match device.info().kind {
        khal::DeviceKind::DiscreteGpu | khal::DeviceKind::IntegratedGpu => {
            // `webgpu-baseline` binds half of its largest buffer.
            (device.info().limits.allocation / 40).min(20_000_003) as usize
        }
        _ => on_cpu,
    }
}

#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, wanted)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual, wanted, "at {index} of {}", expected.len());
    }
}
