//! Flash attention: `softmax(scale * q * kᵀ) * v`, a block of keys at a time, with no matrix of scores in
//! memory. Each row keeps the greatest score so far, and rescales its sums when that grows.

use std::f32::consts::LOG2_E;

use khal_runtime::{BufferView, BufferViewMut, Error, Grid, Launcher, Result};
use khal_std::prelude::*;
use khal_std::ptx::{Architecture, Ptx};
use khal_std::tile::{Element, RegisterTile, RowValues, Shape, Stages};
use khal_std::{Half, View, ViewMut};

use crate::Algorithms;
use crate::limits::check_len;

/// The most tokens or keys, so that the distance between two is an `i32`.
const MAX_TOKENS: usize = 1 << 30;

/// The options of [`attention`](Algorithms::attention). By default each token sees every key.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attention {
    is_causal: bool,
    scale: Option<f32>,
}

impl Attention {
    /// Each token sees the keys up to its own. The tokens are the last of the keys, so earlier keys can
    /// come from a cache.
    pub fn causal() -> Self {
        Self { is_causal: true, scale: None }
    }

    /// Multiplies the scores by `scale`, which is positive, and not by one over the root of a head's length.
    pub fn with_scale(self, scale: f32) -> Self {
        Self { scale: Some(scale), ..self }
    }
}

impl<L: Launcher> Algorithms<L> {
    /// Sets `output` to the attention of `queries` over `keys` and `values`.
    ///
    /// The axes of each are batch, head, token, and a head's 64 or 128 elements; use `permuted` for
    /// another order in memory. With fewer heads of keys, each serves a run of the queries' heads. A token
    /// that sees no key gets zeros.
    pub fn attention<T: Half + Element<Sum = f32>>(
        &mut self,
        queries: BufferView<'_, T, 4>,
        keys: BufferView<'_, T, 4>,
        values: BufferView<'_, T, 4>,
        output: BufferViewMut<'_, T, 4>,
        options: Attention,
    ) -> Result<()> {
        let (device, [batch, heads, tokens, len]) = (&self.device, queries.shape());
        let scale = options.scale.unwrap_or((len as f32).sqrt().recip());
        check([queries.shape(), keys.shape(), values.shape(), output.shape()], scale)?;
        let (count, scale) = (keys.shape()[2], scale * LOG2_E);
        check_len(device.context(), "a sequence of `attention`", tokens.max(count), MAX_TOKENS)?;
        // The last key that token 0 sees.
        let reach = count as i32 - if options.is_causal { tokens as i32 } else { 1 };
        macro_rules! launch {
            ($kernel:ident, $len:literal, $rows:literal) => {{
                let grid = Grid::workgroups(batch * heads * tokens.div_ceil($rows));
                $kernel::<T, $len>::launch(
                    device, grid, queries, keys, values, output, scale, reach,
                )
            }};
        }
        match (crate::is_hopper(device.context().info()) && tokens > 64, len) {
            (true, 64) => launch!(on_hopper, 64, 128),
            (true, _) => launch!(on_hopper, 128, 128),
            (false, 64) => launch!(anywhere, 64, 64),
            _ if crate::needs_small_tiles(device.context().info()) => launch!(in_16_kib, 128, 64),
            (false, _) => launch!(anywhere, 128, 64),
        }
    }
}

fn check([queries, keys, values, output]: [[usize; 4]; 4], scale: f32) -> Result<()> {
    let cause = if ![64, 128].contains(&queries[3]) {
        "a head must have 64 or 128 elements".to_owned()
    } else if output != queries {
        format!("the output is {output:?}, and must have the shape of the queries")
    } else if values != keys {
        format!("the values are {values:?}, and must have the shape of the keys")
    } else if [keys[0], keys[3]] != [queries[0], queries[3]] {
        "the two must have batches and heads of the same lengths".to_owned()
    } else if !queries[1].is_multiple_of(keys[1]) {
        "the queries' heads must be a multiple of the keys'".to_owned()
    } else if !(1e-37..=1e37).contains(&scale) {
        format!("the scale is {scale:e}, and must be from 1e-37 to 1e37")
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!(
        "`attention` cannot take queries {queries:?} and keys {keys:?}: {cause}"
    )))
}

#[kernel(workgroup_size = 256, targets(cuda), fast_math)]
fn on_hopper<B: Backend, T: Half + Element<Sum = f32>, const D: usize>(
    lane: Lane<B>,
    queries: View<T, 4>,
    keys: View<T, 4>,
    values: View<T, 4>,
    output: ViewMut<B, T, 4>,
    scale: f32,
    reach: i32,
    stages: Stages<B, (Shape<T, 128, D>, Shape<T, 128, D>), 4>,
) {
    // No other GPU gets this launch, so there is nothing to compile for one.
    assert!(Ptx::of(Architecture::Sm90a).is_some(), "these tiles are for Hopper");
    attend::<B, T, 128, 128, D>(lane, [queries, keys, values], output, scale, reach, stages);
}

#[kernel(workgroup_size = 128, fast_math)]
fn anywhere<B: Backend, T: Half + Element<Sum = f32>, const D: usize>(
    lane: Lane<B>,
    queries: View<T, 4>,
    keys: View<T, 4>,
    values: View<T, 4>,
    output: ViewMut<B, T, 4>,
    scale: f32,
    reach: i32,
    stages: Stages<B, (Shape<T, 32, D>, Shape<T, 32, D>), 4>,
) {
    attend::<B, T, 64, 32, D>(lane, [queries, keys, values], output, scale, reach, stages);
}

#[kernel(workgroup_size = 128, targets(webgpu), fast_math)]
fn in_16_kib<B: Backend, T: Half + Element<Sum = f32>, const D: usize>(
    lane: Lane<B>,
    queries: View<T, 4>,
    keys: View<T, 4>,
    values: View<T, 4>,
    output: ViewMut<B, T, 4>,
    scale: f32,
    reach: i32,
    stages: Stages<B, (Shape<T, 16, D>, Shape<T, 16, D>), 4>,
) {
    attend::<B, T, 64, 16, D>(lane, [queries, keys, values], output, scale, reach, stages);
}

/// The workgroup's `M` tokens of one head, `N` keys at a time. `scale` is in units of `ln 2`.
#[inline]
fn attend<
    B: Backend,
    T: Half + Element<Sum = f32>,
    const M: usize,
    const N: usize,
    const D: usize,
>(
    lane: Lane<B>,
    [queries, keys, values]: [View<T, 4>; 3],
    output: ViewMut<B, T, 4>,
    scale: f32,
    reach: i32,
    mut stages: Stages<B, (Shape<T, N, D>, Shape<T, N, D>), 4>,
) {
    let ([_, heads, tokens, _], [_, shared, count, _]) =
        (queries.shape().map(|it| it as u32), keys.shape().map(|it| it as u32));
    // Later tokens see more keys, so their blocks start first.
    let (index, blocks) = (lane.workgroup_id()[0] as u32, tokens.div_ceil(M as u32));
    let (block, head) = ((blocks - 1 - index % blocks) as usize, index / blocks % heads);
    let (batch, group) = ((index / blocks / heads) as usize, (head / (heads / shared)) as usize);
    let [keys, values] = [keys, values].map(|it| it.at(0, batch).at(0, group));
    let queries = RegisterTile::<B, T, M, D>::load(
        lane,
        queries.at(0, batch).at(0, head as usize),
        [block, 0],
    );

    let last_seen =
        |row: usize| ((block * M + row) as i32).saturating_add(reach).min(count as i32 - 1);
    let steps = ((last_seen(M - 1) + 1).max(0) as usize).div_ceil(N);
    let mut sums = RegisterTile::<B, f32, M, D>::zeros(lane);
    let mut maxima = RowValues::<B, f32, M>::filled(lane, f32::MIN);
    let mut totals = RowValues::<B, f32, M>::filled(lane, 0.0);
    let sources = (keys.tiles(|step| [step, 0]), values.tiles(|step| [step, 0]));
    stages.stream(0..steps, sources, |step, (keys, values)| {
        let mut scores = RegisterTile::<B, f32, M, N>::zeros(lane);
        scores.add_product(&queries, keys.transposed());
        let first = (step as i32).wrapping_mul(N as i32);
        if last_seen(0).wrapping_sub(first) < N as i32 - 1 {
            let ends =
                RowValues::<B, i32, M>::from_fn(lane, |at| last_seen(at.row).wrapping_sub(first));
            scores.update(
                |at, score| if at.column as i32 <= ends[at] { score } else { f32::NEG_INFINITY },
            );
        }
        // The difference comes first: a fused product would leave its rounding in the greatest weight.
        let greatest = scores.row_maxima().map(|row, score| score.max(maxima[row]));
        let fades = maxima.map(|row, old| ((old - greatest[row]) * scale).exp2());
        maxima = greatest;
        scores.update(|at, score| ((score - greatest[at]) * scale).exp2());
        totals = scores.row_sums().map(|row, more| totals[row] * fades[row] + more);
        sums.update(|at, sum| sum * fades[at]);
        sums.add_product(&scores.map(|_, weight| T::narrow(weight)), values);
    });
    let shares = totals.map(|_, total| if total == 0.0 { 0.0 } else { total.recip() });
    let output = output.at(0, batch).at(0, head as usize);
    sums.map(|at, sum| T::narrow(sum * shares[at])).store(output, [block, 0]);
}
