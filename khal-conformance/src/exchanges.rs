//! Subgroup shuffles and votes, and subgroup operations that follow divergent code.

use khal_runtime::{Grid, Launcher};
use khal_std::prelude::*;

use crate::case::vulkan::F64;
use crate::case::{case, for_each_size};
use crate::folds::{leavers, subgroup_of};
use crate::log::{Log, NOTHING, Rows};
use crate::number::{noise, wide_noise};
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    let mut cases = for_each_size!("subgroup::exchanges_size", check_exchanges);
    cases.push(case!("subgroup::broadcast_f64", check_doubles).needs(&[F64]));
    cases.push(case!("subgroup::after_divergence", check_divergence));
    cases
}

/// Shuffle distances: some fit in every subgroup, some only in wide ones, and the last in none.
const STEPS: [u32; 5] = [0, 1, 3, 21, 128];

fn votes_for(lane: usize) -> bool {
    noise(lane) & 4 != 0
}

#[kernel(workgroup_size = N)]
fn exchanges<B: Backend, const N: usize>(
    lane: Lane<B>,
    leaves: &[u32],
    steps: &[u32],
    log: SliceMut<B, u64>,
) {
    let (mut log, subgroup, me) = (Log::new(lane, log), lane.subgroup(), lane.global_index());
    if leaves[me] != 0 {
        return;
    }
    for &step in steps {
        log.put(subgroup.shuffle_xor(noise(me), step as usize));
        log.put(subgroup.shuffle_up(noise(me) as i32, step as usize));
        log.put(subgroup.shuffle_down(me as f32, step as usize));
    }
    log.put(subgroup.shuffle(wide_noise(me), noise(me) as usize));
    log.put(subgroup.broadcast(wide_noise(me), 2));
    let [a, b, c] = subgroup.shuffle_xor([me as u16, 7, !me as u16], 1);
    log.put([u32::from(a), u32::from(b) << 16 | u32::from(c)]);

    let ballot = subgroup.ballot(votes_for(me));
    log.put(ballot as u64);
    log.put((ballot >> 64) as u64);
    log.put(subgroup.elect());
    log.put(subgroup.any(me % 37 == 5));
    log.put(subgroup.all(me % 37 != 5));
}

async fn check_exchanges<L: Launcher, const N: usize>(device: &L) -> Outcome {
    let (context, leaves) = (device.context(), leavers(N));
    let (width, lanes) = (context.info().subgroup_size as usize, leaves.len());
    let (flags, steps) = (context.upload(&leaves)?, context.upload(&STEPS)?);
    let mut rows = Rows::record(device, lanes, 3 * STEPS.len() + 8, |log| {
        exchanges::<N>::launch(device, Grid::covering(lanes), &flags, &steps, log)
    })
    .await?;
    let is_live = |lane: &usize| leaves[*lane] == 0;
    let live = |lane| is_live(&lane).then(|| subgroup_of(lane, N, width).filter(is_live));
    // The lane that `pick` chooses by number within the subgroup, if both are live.
    let source = |lane: usize, pick: &dyn Fn(usize) -> usize| {
        let subgroup = subgroup_of(lane, N, width);
        let source = subgroup.start + pick(lane - subgroup.start);
        (is_live(&lane) && subgroup.contains(&source) && is_live(&source)).then_some(source)
    };
    for step in STEPS.map(|step| step as usize) {
        rows.expect_some(&format!("shuffle_xor by {step}"), |lane| {
            source(lane, &|at| (at ^ step) % width).map(noise)
        })?;
        rows.expect_some(&format!("shuffle_up by {step}"), |lane| {
            source(lane, &|at| at.checked_sub(step).unwrap_or(at)).map(|from| noise(from) as i32)
        })?;
        rows.expect_some(&format!("shuffle_down by {step}"), |lane| {
            source(lane, &|at| if at + step < width { at + step } else { at })
                .map(|from| from as f32)
        })?;
    }
    rows.expect_some("shuffle", |lane| {
        source(lane, &|_| noise(lane) as usize % width).map(wide_noise)
    })?;
    rows.expect_some("broadcast", |lane| source(lane, &|_| 2).map(wide_noise))?;
    rows.expect_some("a shuffle of six bytes", |lane| {
        source(lane, &|at| at ^ 1).map(|from| [from as u32, 7 << 16 | u32::from(!from as u16)])
    })?;
    let ballot = |lane| {
        let voters = live(lane)?.filter(|&other| votes_for(other));
        Some(voters.map(|other| 1u128 << (other % N % width)).sum::<u128>())
    };
    rows.expect_some("the low half of ballot", |lane| Some(ballot(lane)? as u64))?;
    rows.expect_some("the high half of ballot", |lane| Some((ballot(lane)? >> 64) as u64))?;
    rows.expect_some("elect", |lane| Some(live(lane)?.next() == Some(lane)))?;
    rows.expect_some("any", |lane| Some(live(lane)?.any(|other| other % 37 == 5)))?;
    rows.expect_some("all", |lane| Some(live(lane)?.all(|other| other % 37 != 5)))
}

const SIZE: usize = 77;

#[kernel(workgroup_size = SIZE)]
fn doubles<B: Backend>(lane: Lane<B>, log: SliceMut<B, u64>) {
    Log::new(lane, log).put(lane.subgroup().broadcast(lane.global_index() as f64 + 0.1, 2));
}

async fn check_doubles<L: Launcher>(device: &L) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    let launch = |log: &mut _| doubles::launch(device, Grid::covering(SIZE), log);
    Rows::record(device, SIZE, 1, launch).await?.expect_some("broadcast", |lane| {
        subgroup_of(lane, SIZE, width).nth(2).map(|from| from as f64 + 0.1)
    })
}

/// A loop whose length differs from lane to lane.
fn walk(lane: usize) -> u32 {
    let (mut value, mut steps) = (noise(lane) % 27 + 1, 0);
    while value != 1 {
        value = if value.is_multiple_of(2) { value / 2 } else { 3 * value + 1 };
        steps += 1;
    }
    steps
}

fn last_round(lane: usize) -> u32 {
    noise(lane + 9) % 4
}

#[kernel(workgroup_size = SIZE)]
fn divergence<B: Backend>(lane: Lane<B>, marks: SliceMut<B, u32>, log: SliceMut<B, u64>) {
    let (mut log, subgroup, me) = (Log::new(lane, log), lane.subgroup(), lane.global_index());

    // The stores keep these as branches, which jump threading would like to join into one.
    let (chosen, mut value) = (votes_for(me), 1);
    if chosen {
        marks.write(me, 1);
        value = 100;
    }
    let sum = subgroup.sum(value);
    if chosen {
        marks.write(me, sum);
    }
    log.put(sum);

    log.put(subgroup.max(walk(me)));
    let found = (0..9).find(|&step| noise(me + step).is_multiple_of(5));
    log.put(subgroup.sum(found.map_or(50, |step| step as u32)));

    // A condition that is the same in the whole subgroup, and differs between subgroups.
    let odd = subgroup.index() % 2 == 1;
    log.put(if odd { subgroup.min(noise(me)) } else { subgroup.max(noise(me)) });

    let (mut left, mut rounds) = (walk(me), 0u32);
    while subgroup.any(left > 0) {
        left = left.saturating_sub(16);
        rounds += 1;
    }
    log.put(rounds);

    // Each lane's last sum counts the lanes still in the loop, not just those that exit with it.
    for round in 0.. {
        let remaining = subgroup.sum(1u32);
        if round == last_round(me) {
            log.put(remaining);
            return;
        }
    }
}

async fn check_divergence<L: Launcher>(device: &L) -> Outcome {
    let (width, lanes) = (device.context().info().subgroup_size as usize, 2 * SIZE);
    let mut marks = device.context().zeros(lanes)?;
    let launch = |log: &mut _| divergence::launch(device, Grid::covering(lanes), &mut marks, log);
    let mut rows = Rows::record(device, lanes, 7, launch).await?;
    let mates = |lane| subgroup_of(lane, SIZE, width);
    let longest = |lane| mates(lane).map(walk).max();
    rows.expect("after a branch", |lane| {
        mates(lane).map(|other| if votes_for(other) { 100 } else { 1 }).sum::<u32>()
    })?;
    rows.expect_some("after a loop", longest)?;
    rows.expect("after a loop with a break", |lane| {
        let found = |other| (0..9).find(|&step| noise(other + step).is_multiple_of(5));
        mates(lane).map(|other| found(other).unwrap_or(50)).sum::<usize>()
    })?;
    rows.expect_some("under a uniform condition", |lane| match lane % SIZE / width % 2 {
        1 => mates(lane).map(noise).min(),
        _ => mates(lane).map(noise).max(),
    })?;
    rows.expect_some("as the condition of a loop", |lane| Some(longest(lane)?.div_ceil(16)))?;
    rows.expect("just before a return", |lane| {
        mates(lane).filter(|&other| last_round(other) >= last_round(lane)).count()
    })?;
    rows.expect("after a return", |_| NOTHING)
}
