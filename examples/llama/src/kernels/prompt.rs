//! What a prompt needs beside `gemm` and `attention`. Each kernel has a workgroup for each token.

use half::bf16;
use khal_algorithms::Epilogue;
use khal_std::prelude::*;
use khal_std::{View, ViewMut};

use super::{Eight, Rotation, dot, rotate, silu, widen};

const LANES: usize = 256;

/// How a product joins what its output already has. It is one type for all three ways, since each
/// epilogue compiles `gemm` again.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Join(u32);

impl Join {
    pub const REPLACE: Self = Self(0);
    pub const ADD: Self = Self(1);
    /// Multiplies by the activation of the old value.
    pub const GATE: Self = Self(2);
}

impl Epilogue<f32, bf16> for Join {
    type Data = bf16;
    const FAST_MATH: bool = true;

    #[inline]
    fn apply(self, sum: f32, _: [usize; 3], _: &[bf16], old: impl FnOnce() -> bf16) -> bf16 {
        let old = old().to_f32();
        let (gate, addend) = (silu(old), if self == Self::ADD { old } else { 0.0 });
        bf16::from_f32(sum * if self == Self::GATE { gate } else { 1.0 } + addend)
    }
}

#[kernel(workgroup_size = LANES)]
pub fn embed<B: Backend>(
    lane: Lane<B>,
    tokens: &[u32],
    table: View<Eight, 2>,
    states: ViewMut<B, Eight, 2>,
) {
    let token = lane.workgroup_index();
    for at in (lane.local_index()..table.shape()[1]).step_by(LANES) {
        states.write([token, at], table[[tokens[token] as usize, at]]);
    }
}

/// Divides each state by its root mean square, and multiplies it by `weights`.
#[kernel(workgroup_size = LANES, fast_math)]
pub fn normalize<B: Backend>(
    lane: Lane<B>,
    states: View<Eight, 2>,
    weights: &[Eight],
    epsilon: f32,
    output: ViewMut<B, Eight, 2>,
) {
    let (token, own) = (lane.workgroup_index(), (lane.local_index()..weights.len()).step_by(LANES));
    let squares =
        own.clone().map(|at| widen(states[[token, at]])).map(|it| dot(it, it)).sum::<f32>();
    let scale =
        (lane.workgroup().sum(squares) / (8 * weights.len()) as f32 + epsilon).sqrt().recip();
    for at in own {
        let (state, weights) = (widen(states[[token, at]]), widen(weights[at]));
        output.write(
            [token, at],
            Packed(std::array::from_fn(|at| bf16::from_f32(state[at] * scale * weights[at]))),
        );
    }
}

/// Rotates the queries in place, and moves the rotated keys and the values to the cache, whose axes are
/// head, position and element. Its heads are the keys' and then the values'.
#[kernel(workgroup_size = LANES, fast_math)]
pub fn rotate_and_cache<B: Backend>(
    lane: Lane<B>,
    qkv: ViewMut<B, Eight, 3>,
    rotations: View<Rotation, 2>,
    cache: ViewMut<B, Eight, 3>,
) {
    let (token, [_, heads, len]) = (lane.workgroup_index(), qkv.shape());
    let (queries, values) = (heads - cache.shape()[0], heads - cache.shape()[0] / 2);
    for index in (lane.local_index()..heads * len / 2).step_by(LANES) {
        let (head, first) = (index / (len / 2), index % (len / 2));
        let places = [first, first + len / 2];
        let [x, y] = places.map(|at| widen(qkv.read([token, head, at])));
        let pairs: [_; 8] = std::array::from_fn(|at| {
            let rotation = rotations[[token, 8 * first + at]];
            rotate([x[at], y[at]], if head < values { rotation } else { [1.0, 0.0] })
        });
        for half in 0..2 {
            let eight = Packed(pairs.map(|pair| bf16::from_f32(pair[half])));
            match head.checked_sub(queries) {
                None => qkv.write([token, head, places[half]], eight),
                Some(head) => cache.write([head, token, places[half]], eight),
            }
        }
    }
}
