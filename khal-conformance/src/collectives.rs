//! Workgroup reductions, scans and broadcasts.

use khal_runtime::{Grid, Launcher};
use khal_std::prelude::*;

use crate::case::for_each_size;
use crate::case::vulkan::WIDE_SUBGROUP_OPERANDS;
use crate::log::{Log, Rows};
use crate::number::{noise, wide_noise};
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    let cases = for_each_size!("workgroup::collectives_size", check);
    cases.into_iter().map(|case| case.needs(&[WIDE_SUBGROUP_OPERANDS])).collect()
}

/// The map `x -> scale * x + offset`. Composing these is associative, and not commutative.
type Affine = [u32; 2];

fn affine(lane: usize) -> Affine {
    [noise(lane) | 1, noise(lane + 1)]
}

fn compose([a, b]: Affine, [c, d]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// A float, or NaN in some lanes that are not the first of a subgroup.
fn float(lane: usize, local: usize) -> f32 {
    if local % 4 == 3 { f32::NAN } else { (noise(lane) % 9999) as f32 - 20_000.0 }
}

#[kernel(workgroup_size = N)]
fn collectives<B: Backend, const N: usize>(lane: Lane<B>, rounds: u32, log: SliceMut<B, u64>) {
    let (mut log, group, me) = (Log::new(lane, log), lane.workgroup(), lane.global_index());
    // A second round reuses the scratch memory of the first.
    for round in 0..rounds as usize {
        log.put(group.sum(noise(me + round)));
        log.put(group.broadcast(wide_noise(me), (N - 1) / (round + 1)));
    }
    log.put(group.min(wide_noise(me) as i64));
    log.put(group.max(float(me, lane.local_index())));
    log.put(group.reduce(affine(me), compose));
    log.put(group.inclusive_scan(affine(me), compose));
    let (before, total) = group.exclusive_scan(affine(me), [1, 0], compose);
    log.put(before);
    log.put(total);
}

async fn check<L: Launcher, const N: usize>(device: &L) -> Outcome {
    let groups = if N > 256 { 1 } else { 3 };
    let launch = |log: &mut _| collectives::<N>::launch(device, Grid::workgroups(groups), 2, log);
    let mut rows = Rows::record(device, groups * N, 10, launch).await?;
    let each_group = || (0..groups).map(|group| group * N..(group + 1) * N);
    for round in 0..2 {
        let values = each_group().map(|lanes| lanes.map(|lane| noise(lane + round)));
        let sums: Vec<_> = values.map(|values| values.fold(0, u32::wrapping_add)).collect();
        rows.expect("sum", |lane| sums[lane / N])?;
        rows.expect("broadcast", |lane| wide_noise(lane / N * N + (N - 1) / (round + 1)))?;
    }
    let (mut least, mut greatest, mut scan) = (Vec::new(), Vec::new(), Vec::new());
    for lanes in each_group() {
        least.push(lanes.clone().map(|lane| wide_noise(lane) as i64).fold(i64::MAX, i64::min));
        greatest.push(lanes.clone().map(|lane| float(lane, lane % N)).fold(f32::MIN, f32::max));
        let mut total = [1, 0];
        for lane in lanes {
            total = compose(total, affine(lane));
            scan.push(total);
        }
    }
    let total = |lane| scan[lane / N * N + N - 1];
    rows.expect("min", |lane| least[lane / N])?;
    rows.expect("max", |lane| greatest[lane / N])?;
    rows.expect("reduce", total)?;
    rows.expect("inclusive_scan", |lane| scan[lane])?;
    rows.expect("exclusive_scan", |lane| if lane % N == 0 { [1, 0] } else { scan[lane - 1] })?;
    rows.expect("the total of exclusive_scan", total)
}
