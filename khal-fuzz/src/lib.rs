//! A seeded generator of random safe Rust cases for `difftest`.
//!
//! A case is a `pub fn case_random_SEED(x: u32, data: &[u32]) -> u32` of 20 to 50 lines, where `data`
//! has 64 words. It never panics, ends quickly, and mixes what it computes into its result. That
//! result is the same on every correct device: it never depends on a denormal, on the bits of a NaN,
//! or on which zero `min` and `max` return.

mod case;
mod expression;
mod indices;
mod kernel;
mod random;
mod statement;
mod tables;
mod types;
mod value;

/// The text of a Rust file with `count` cases, whose seeds count up from `seed`.
///
/// A case depends on its own seed alone, so `cases(17, 1)` makes `case_random_17` again. The file
/// has no inner attributes, so it can be used with `include!`.
pub fn cases(seed: u64, count: usize) -> String {
    generate(seed, count, true)
}

/// The same with no `f64`, which WebGPU lacks. A case that has none anyway is as in [`cases`].
pub fn cases_without_f64(seed: u64, count: usize) -> String {
    generate(seed, count, false)
}

fn generate(seed: u64, count: usize, may_have_f64: bool) -> String {
    let case = |i| case::generate(seed.wrapping_add(i), may_have_f64);
    Vec::from_iter((0..count as u64).map(case)).join("\n")
}

/// The words that a kernel reads.
pub const KERNEL_INPUT: usize = 1 << 16;
/// The words that each lane of a kernel may write.
pub const LANE_OUTPUT: usize = 200;

/// The text of `count` kernels with barriers, subgroup operations and divergent loops, whose seeds
/// count up from `seed`. It needs `khal_std::prelude::*` in scope.
///
/// `kernel_random_SEED` takes a `u32`, [`KERNEL_INPUT`] words to read, and words to write: four, and
/// [`LANE_OUTPUT`] for each lane. It has at most 128 lanes in a workgroup, no race and no panic, so what it writes depends only
/// on its arguments and on the device's subgroup width.
pub fn kernels(seed: u64, count: usize) -> String {
    let texts: Vec<_> = (0..count as u64).map(|i| kernel::generate(seed.wrapping_add(i))).collect();
    texts.join("\n")
}

/// The text of `count` calls of a macro `indices!`, whose seeds count up from `seed`.
///
/// Each has a name, a workgroup size, and a closure's syntax around statements that index `data` and mix
/// what they find into `sum`. They may panic, and they end quickly if `n` and `m` are at most 12.
pub fn indices(seed: u64, count: usize) -> String {
    (0..count as u64).map(|i| indices::generate(seed.wrapping_add(i))).collect()
}
