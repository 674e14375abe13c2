//! Models with random weights, for timing on a machine that has none.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use anyhow::Result;
use half::bf16;
use khal::{BufferSliceMut, Device, Grid};
use khal_std::prelude::*;

use crate::model::{Model, Shape, Tensors};
use crate::sequence::Sequence;

/// That of SmolLM2-135M.
pub const SMALL: Shape = Shape {
    layers: 30,
    hidden: 576,
    intermediate: 1536,
    heads: 9,
    key_heads: 3,
    head_len: 64,
    vocabulary: 49_152,
    context: 8192,
    is_tied: true,
    epsilon: 1e-5,
    rope_theta: 1e5,
    rope_scaling: None,
};

/// That of Llama 3.2 1B.
pub const LARGE: Shape = Shape {
    layers: 16,
    hidden: 2048,
    intermediate: 8192,
    heads: 32,
    key_heads: 8,
    vocabulary: 128_256,
    rope_theta: 5e5,
    ..SMALL
};

/// Weights that depend on their tensor's name, within `spread` of zero, or of one for a norm's.
pub struct Random<'a> {
    pub device: &'a Device,
    pub spread: f32,
}

#[kernel(workgroup_size = 256)]
fn draw<B: Backend>(lane: Lane<B>, seed: u32, mean: f32, spread: f32, weights: SliceMut<B, bf16>) {
    if lane.global_index() < weights.len() {
        let mix = |word: u32, _| (word ^ word >> 16).wrapping_mul(0x045d_9f3b);
        let noise = (0..3).fold(seed.wrapping_add(lane.global_index() as u32), mix);
        weights.write(
            lane.global_index(),
            bf16::from_f32(mean + spread * noise as i32 as f32 * 0.5f32.powi(31)),
        );
    }
}

impl Tensors for Random<'_> {
    fn check(&self, _: &str, _: &[usize]) -> Result<()> {
        Ok(())
    }

    fn write(&self, name: &str, to: BufferSliceMut<bf16>) -> Result<()> {
        let seed = BuildHasherDefault::<DefaultHasher>::new().hash_one(name) as u32;
        let mean = if name.contains("norm") { 1.0 } else { 0.0 };
        Ok(draw::launch(self.device, Grid::covering(to.len()), seed, mean, self.spread, to)?)
    }
}

/// The time to read a prompt of `prompt` tokens, and then to make `more`. Each is the median of the
/// runs after the first, which loads the kernels. There are five, or as many as start in two seconds.
pub fn measure(device: &Device, shape: Shape, prompt: usize, more: usize) -> Result<[Duration; 2]> {
    let model = Model::load(device, shape, &Random { device, spread: 0.03 })?;
    let prompt = Vec::from_iter((0..prompt).map(|at| (at * 7919 % shape.vocabulary) as u32));
    let mut sequence = Sequence::new(&model, prompt.len(), more)?;
    let mut run = || -> Result<[Duration; 2]> {
        let start = Instant::now();
        sequence.read(&prompt)?;
        let (reading, start) = (start.elapsed(), Instant::now());
        while !sequence.extend()?.is_empty() {}
        Ok([reading, start.elapsed()])
    };
    run()?;
    let (start, mut times) = (Instant::now(), vec![run()?]);
    while times.len() < 5 && start.elapsed() < Duration::from_secs(2) {
        times.push(run()?);
    }
    Ok([0, 1].map(|part| {
        times.sort_by_key(|it| it[part]);
        times[times.len() / 2][part]
    }))
}
