//! The products of one token. A workgroup multiplies two rows of weights by the token's state.
//!
//! The token's position is on the device, so that one recording serves every token.

use half::bf16;
use khal_algorithms::Operator;
use khal_std::prelude::*;
use khal_std::{View, ViewMut};

use super::{Eight, Rotation, dot, rotate, silu, widen};

const LANES: usize = 64;

/// A token, and the score of its coming next.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Candidate {
    pub logit: f32,
    pub token: u32,
}

/// Keeps the first of the likeliest candidates.
pub struct Likeliest;

impl Operator<Candidate> for Likeliest {
    fn identity() -> Candidate {
        Candidate { logit: f32::NEG_INFINITY, token: 0 }
    }

    fn combine(earlier: Candidate, later: Candidate) -> Candidate {
        if later.logit > earlier.logit { later } else { earlier }
    }
}

#[inline]
fn row(matrix: &[Eight], number: usize, len: usize) -> &[Eight] {
    &matrix[number * len..][..len]
}

/// The product of each row with `input`. With a `norm`, the input is first divided by its root mean
/// square and multiplied by those weights. The division can wait for the sums, so no load does.
#[inline]
fn products<B: Backend>(
    lane: Lane<B>,
    rows: [&[Eight]; 2],
    input: &[Eight],
    norm: Option<(&[Eight], f32)>,
) -> [f32; 2] {
    let (mut sums, mut squares) = ([0.0; 2], 0.0);
    for at in (lane.local_index()..input.len()).step_by(LANES) {
        khal_std::hint::unroll_by::<4>();
        let mut own = widen(input[at]);
        if let Some((weights, _)) = norm {
            let weights = widen(weights[at]);
            squares += dot(own, own);
            own = std::array::from_fn(|at| own[at] * weights[at]);
        }
        sums = [0, 1].map(|row| sums[row] + dot(widen(rows[row][at]), own));
    }
    let mean = || lane.workgroup().sum(squares) / (8 * input.len()) as f32;
    let scale = norm.map_or(1.0, |(_, epsilon)| (mean() + epsilon).sqrt().recip());
    sums.map(|sum| lane.workgroup().sum(sum) * scale)
}

/// Makes the token's queries, and adds its keys and values to the cache. The grid is pairs by heads.
#[kernel(workgroup_size = LANES, fast_math)]
#[allow(clippy::too_many_arguments)]
pub fn project<B: Backend>(
    lane: Lane<B>,
    state: &[Eight],
    norm: &[Eight],
    epsilon: f32,
    qkv: &[Eight],
    position: &[u32],
    rotations: View<Rotation, 2>,
    queries: ViewMut<B, bf16, 2>,
    cache: ViewMut<B, bf16, 3>,
) {
    let ([pair, head, _], [heads, len], position) =
        (lane.workgroup_id(), queries.shape(), position[0] as usize);
    let (places, rotation) = ([pair, pair + len / 2], rotations.get([position, pair]).copied());
    let rows = places.map(|at| row(qkv, head * len + at, state.len()));
    let sums = products(lane, rows, state, Some((norm, epsilon)));
    let rotation = rotation.filter(|_| head < heads + cache.shape()[0] / 2).unwrap_or([1.0, 0.0]);
    if lane.is_leader() {
        for (at, value) in places.into_iter().zip(rotate(sums, rotation).map(bf16::from_f32)) {
            match head.checked_sub(heads) {
                None => queries.write([head, at], value),
                Some(head) => cache.write([head, position, at], value),
            }
        }
    }
}

/// `state += matrix * input`
#[kernel(workgroup_size = LANES, fast_math)]
pub fn add_product<B: Backend>(
    lane: Lane<B>,
    matrix: &[Eight],
    input: &[Eight],
    state: SliceMut<B, [bf16; 2]>,
) {
    let pair = lane.workgroup_index();
    let old = state.read(pair);
    let sums =
        products(lane, [0, 1].map(|at| row(matrix, 2 * pair + at, input.len())), input, None);
    if lane.is_leader() {
        state.write(pair, [0, 1].map(|at| bf16::from_f32(old[at].to_f32() + sums[at])));
    }
}

/// The first half of a feed-forward block.
#[kernel(workgroup_size = LANES, fast_math)]
pub fn gate<B: Backend>(
    lane: Lane<B>,
    state: &[Eight],
    norm: &[Eight],
    epsilon: f32,
    gate: &[Eight],
    up: &[Eight],
    output: SliceMut<B, bf16>,
) {
    let at = lane.workgroup_index();
    let [gate, up] =
        products(lane, [gate, up].map(|it| row(it, at, state.len())), state, Some((norm, epsilon)));
    if lane.is_leader() {
        output.write(at, bf16::from_f32(silu(gate) * up));
    }
}

#[kernel(workgroup_size = LANES, fast_math)]
pub fn score<B: Backend>(
    lane: Lane<B>,
    state: &[Eight],
    norm: &[Eight],
    epsilon: f32,
    head: &[Eight],
    candidates: SliceMut<B, Candidate>,
) {
    // In an odd vocabulary, the last token is both of its pair.
    let tokens = [0, 1].map(|at| (2 * lane.workgroup_index() + at).min(candidates.len() - 1));
    let logits =
        products(lane, tokens.map(|it| row(head, it, state.len())), state, Some((norm, epsilon)));
    if lane.is_leader() {
        for (token, logit) in tokens.into_iter().zip(logits) {
            candidates.write(token, Candidate { logit, token: token as u32 });
        }
    }
}

/// Makes the chosen token the next, and its embedding the state. It is one workgroup.
#[kernel(workgroup_size = 256)]
pub fn advance<B: Backend>(
    lane: Lane<B>,
    chosen: &[Candidate],
    table: &[Eight],
    position: SliceMut<B, u32>,
    tokens: SliceMut<B, u32>,
    state: SliceMut<B, Eight>,
) {
    let token = chosen[0].token;
    for at in (lane.local_index()..state.len()).step_by(256) {
        state.write(at, row(table, token as usize, state.len())[at]);
    }
    if lane.is_leader() {
        position.update(0, |last| last + 1);
        tokens.write(position.read(0) as usize, token);
    }
}
