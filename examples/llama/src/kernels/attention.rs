//! The attention of one token over the cache, with a workgroup for each head.
//!
//! The lanes take `LANES` keys at a time. First each scores one key, and leaves its weight in workgroup
//! memory. Then each weighs eight elements of a few values. Weights are relative to the greatest score
//! so far, and the sums fade when that grows.

use half::bf16;
use khal_std::prelude::*;

use super::{Eight, dot, widen};

const LANES: usize = 768;

/// `LEN` is the eights in a head. The cache has that many for each of `capacity` positions, for each head
/// of the keys and then of the values.
#[kernel(workgroup_size = LANES, fast_math)]
pub fn attend<B: Backend, const LEN: usize>(
    lane: Lane<B>,
    queries: &[[Eight; LEN]],
    cache: &[[Eight; LEN]],
    capacity: u32,
    position: &[u32],
    output: SliceMut<B, bf16>,
    weights: WorkgroupArray<B, f32, LANES>,
    parts: WorkgroupArray<B, f32, { 8 * LANES }>,
) {
    let (head, own, group) = (lane.workgroup_index(), lane.local_index(), lane.workgroup());
    let (capacity, last) = (capacity as usize, position[0] as usize);
    let key_heads = cache.len() / capacity / 2;
    let shared = head / (queries.len() / key_heads);
    let [keys, values] = [shared, key_heads + shared].map(|it| &cache[it * capacity..][..=last]);

    let (mut greatest, mut total, mut sums) = (f32::MIN, 0.0, [0.0; 8]);
    for start in (0..=last).step_by(LANES) {
        let key = &keys[(start + own).min(last)];
        let score: f32 = (0..LEN).map(|at| dot(widen(queries[head][at]), widen(key[at]))).sum();
        let score =
            if start + own <= last { score / (8.0 * LEN as f32).sqrt() } else { f32::NEG_INFINITY };
        let new = greatest.max(group.max(score));
        let (fade, weight) = ((greatest - new).exp(), (score - new).exp());
        (greatest, total, sums) = (new, total * fade + weight, sums.map(|sum| sum * fade));
        weights.write(own, weight);
        group.barrier();
        for round in 0..LEN {
            khal_std::hint::unroll();
            let key = round * (LANES / LEN) + own / LEN;
            let (weight, value) =
                (weights.read(key), widen(values[(start + key).min(last)][own % LEN]));
            sums = std::array::from_fn(|at| sums[at] + weight * value[at]);
        }
    }

    (0..8).for_each(|at| parts.write(8 * own + at, sums[at]));
    group.barrier();
    let total = group.sum(total);
    // Four neighbours add up each element.
    let (element, len) = (own / 4 % (8 * LEN), 8 * LEN);
    let mut sum: f32 =
        (0..LANES / LEN / 4).map(|at| parts.read((4 * at + own % 4) * len + element)).sum();
    for bit in [1, 2] {
        sum += lane.subgroup().shuffle_xor(sum, bit);
    }
    if own < 4 * len && own % 4 == 0 {
        output.write(head * len + element, bf16::from_f32(sum / total));
    }
}
