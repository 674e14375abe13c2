//! Subgroup, workgroup and split barriers, wherever Rust can put them.

use khal_runtime::{Grid, Launcher};
use khal_std::prelude::*;

use crate::case::{case, for_each_size};
use crate::log::{Log, NOTHING, Rows};
use crate::number::noise;
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    let mut cases = for_each_size!("barriers::size", check_sized);
    cases.extend([
        case!("barriers::scopes_and_semantics", check_scopes),
        case!("barriers::subgroup", check_subgroup),
        case!("barriers::in_closures", check_closures),
        case!("barriers::between_branches", check_branches),
        case!("barriers::workgroups_that_finish_early", check_leavers, false),
        case!("barriers::lanes_that_finish_early", check_leavers, true),
    ]);
    cases
}

const GROUPS: usize = 3;

fn grid() -> Grid {
    Grid::workgroups(GROUPS)
}

/// Hands `value` to the lane before this one, and returns that of the lane after it.
fn rotate<B: Backend>(lane: Lane<B>, slots: SliceMut<B, u32>, value: u32, meet: impl Fn()) -> u32 {
    slots.write(lane.local_index(), value);
    meet();
    let next = slots.read((lane.local_index() + 1) % lane.workgroup().len());
    meet();
    next
}

/// What `lane` holds after `turns` rotations of `noise` in workgroups of `size`.
fn rotated(lane: usize, turns: usize, size: usize) -> u32 {
    noise(lane / size * size + (lane + turns) % size)
}

/// This workgroup's part of a buffer with an element for each lane.
fn own_part<'a, B: Backend>(lane: Lane<B>, all: SliceMut<'a, B, u32>) -> SliceMut<'a, B, u32> {
    all.slice(lane.global_index() - lane.local_index()..)
}

#[kernel(workgroup_size = N)]
fn sized<B: Backend, const N: usize>(
    lane: Lane<B>,
    rounds: u32,
    buffer: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, N>,
) {
    let (mut log, group, me) = (Log::new(lane, log), lane.workgroup(), lane.local_index());
    let mut value = noise(lane.global_index());
    for slots in [*shared, own_part(lane, buffer)] {
        for _ in 0..rounds {
            value = rotate(lane, slots, value, || group.barrier());
        }
        log.put(value);

        // An optimiser that forwards this store across the barrier would give the wrong value.
        slots.write(me, 1);
        let first = slots.read(me);
        group.barrier();
        slots.write((me + 1) % N, me as u32 + 2);
        group.barrier();
        log.put([first, slots.read(me)]);
        group.barrier();

        let mut between = 0;
        for round in 0..rounds {
            slots.write(me, value);
            let arrival = group.arrive(Scope::Workgroup, Semantics::RELEASE);
            between ^= noise(me + round as usize);
            arrival.wait(Scope::Workgroup, Semantics::ACQUIRE);
            value = slots.read((me + 1) % N);
            let both = Semantics::ACQUIRE_RELEASE;
            group.arrive(Scope::Workgroup, both).wait(Scope::Workgroup, both);
        }
        log.put([value, between]);
    }
}

async fn check_sized<L: Launcher, const N: usize>(device: &L) -> Outcome {
    let mut buffer = device.context().zeros(GROUPS * N)?;
    let launch = |log: &mut _| sized::<N>::launch(device, grid(), 3, &mut buffer, log);
    let mut rows = Rows::record(device, GROUPS * N, 6, launch).await?;
    for (memory, turns) in [("workgroup memory", 3), ("a buffer", 9)] {
        rows.expect(&format!("a loop over {memory}"), |lane| rotated(lane, turns, N))?;
        rows.expect(&format!("{memory} that a neighbour overwrote"), |lane| {
            [1, ((lane + N - 1) % N) as u32 + 2]
        })?;
        rows.expect(&format!("a split barrier over {memory}"), |lane| {
            let between = (0..3).fold(0, |all, round| all ^ noise(lane % N + round));
            [rotated(lane, turns + 3, N), between]
        })?;
    }
    Ok(())
}

const SIZE: usize = 100;

#[kernel(workgroup_size = SIZE)]
fn scopes<B: Backend>(
    lane: Lane<B>,
    buffer: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, SIZE>,
) {
    use Scope::{Device, Invocation, QueueFamily, Workgroup};
    let (mut log, buffer) = (Log::new(lane, log), own_part(lane, buffer));
    let mut value = noise(lane.global_index());
    let mut turn = |slots, memory, semantics| {
        value = rotate(lane, slots, value, || B::control_barrier(Workgroup, memory, semantics));
        log.put(value);
    };
    let both = Semantics::ACQUIRE_RELEASE;
    turn(*shared, Workgroup, both | Semantics::WORKGROUP_MEMORY);
    turn(*shared, Workgroup, Semantics::ACQUIRE | Semantics::RELEASE);
    turn(*shared, Device, Semantics::SEQUENTIALLY_CONSISTENT);
    turn(buffer, Workgroup, both | Semantics::UNIFORM_MEMORY);
    turn(buffer, Workgroup, Semantics::SEQUENTIALLY_CONSISTENT | Semantics::CROSS_WORKGROUP_MEMORY);
    turn(buffer, QueueFamily, both | Semantics::MAKE_AVAILABLE | Semantics::MAKE_VISIBLE);
    // A barrier that orders nothing still waits, so fences around it do the rest.
    log.put(rotate(lane, buffer, value, || {
        B::fence(Invocation, Semantics::SEQUENTIALLY_CONSISTENT);
        B::fence(Workgroup, Semantics::RELEASE);
        B::workgroup_barrier(Invocation, Semantics::NONE);
        B::control_barrier(Invocation, Workgroup, Semantics::ACQUIRE);
        B::fence(Device, Semantics::NONE);
    }));
}

async fn check_scopes<L: Launcher>(device: &L) -> Outcome {
    let mut buffer = device.context().zeros(GROUPS * SIZE)?;
    let launch = |log: &mut _| scopes::launch(device, grid(), &mut buffer, log);
    let mut rows = Rows::record(device, GROUPS * SIZE, 7, launch).await?;
    (1..=7).try_for_each(|n| rows.expect(&format!("barrier {n}"), |lane| rotated(lane, n, SIZE)))
}

/// Each subgroup loops a different number of times, so a barrier for the whole workgroup would hang.
#[kernel(workgroup_size = 45)]
fn within_subgroups<B: Backend>(
    lane: Lane<B>,
    buffer: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, 45>,
) {
    let (mut log, subgroup, me) = (Log::new(lane, log), lane.subgroup(), lane.local_index());
    let first = me - subgroup.lane();
    let next = first + (subgroup.lane() + 1) % subgroup.width().min(45 - first);
    for slots in [*shared, own_part(lane, buffer)] {
        let mut value = noise(lane.global_index());
        for _ in 0..=subgroup.index() % 3 {
            slots.write(me, value);
            subgroup.barrier();
            value = slots.read(next);
            B::control_barrier(Scope::Subgroup, Scope::Workgroup, Semantics::ACQUIRE_RELEASE);
        }
        log.put(value);
    }
}

async fn check_subgroup<L: Launcher>(device: &L) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    let mut buffer = device.context().zeros(GROUPS * 45)?;
    let launch = |log: &mut _| within_subgroups::launch(device, grid(), &mut buffer, log);
    let mut rows = Rows::record(device, GROUPS * 45, 2, launch).await?;
    let expected = |lane: usize| {
        let (index, within) = (lane % 45 / width, lane % 45 % width);
        noise(lane - within + (within + index % 3 + 1) % width.min(45 - index * width))
    };
    rows.expect("workgroup memory", expected)?;
    rows.expect("a buffer", expected)
}

/// The iterators of `core` come already optimised, and might have copied the call of a closure.
#[kernel(workgroup_size = SIZE)]
fn closures<B: Backend>(
    lane: Lane<B>,
    steps: &[u32],
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, SIZE>,
) {
    let mut log = Log::new(lane, log);
    let turn = |value| rotate(lane, *shared, value, || lane.workgroup().barrier());
    let mut value = steps.iter().fold(noise(lane.global_index()), |value, _| turn(value));
    log.put(value);
    (1..=steps.len()).for_each(|_| value = turn(value));
    log.put(value);
    let stopped = steps.iter().try_fold(value, |value, &step| match (turn(value), step) {
        (value, 0) => Err(value),
        (value, _) => Ok(value),
    });
    let (Ok(value) | Err(value)) = stopped;
    log.put(value);
    let twice = steps.iter().chain(steps).filter(|&&step| step != 0);
    log.put(twice.fold(value, |value, _| turn(value)));
}

async fn check_closures<L: Launcher>(device: &L) -> Outcome {
    let steps = device.context().upload(&[1, 1, 0, 1, 1])?;
    let launch = |log: &mut _| closures::launch(device, grid(), &steps, log);
    let mut rows = Rows::record(device, GROUPS * SIZE, 4, launch).await?;
    [("fold", 5), ("for_each", 10), ("try_fold", 13), ("chain and filter", 21)]
        .into_iter()
        .try_for_each(|(name, turns)| rows.expect(name, |lane| rotated(lane, turns, SIZE)))
}

/// Jump threading would give each side of the condition its own copy of the barriers.
#[kernel(workgroup_size = SIZE)]
fn branches<B: Backend>(
    lane: Lane<B>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, SIZE>,
) {
    let (mut log, me) = (Log::new(lane, log), lane.local_index());
    let (chosen, mut value) = (me.is_multiple_of(3), noise(lane.global_index()));
    if chosen {
        shared.write(me, value);
    }
    lane.workgroup().barrier();
    if chosen {
        value = shared.read(SIZE - 1 - me);
    }
    lane.workgroup().barrier();
    log.put(value);

    // A tree, in which fewer lanes work in each round.
    shared.write(me, noise(lane.global_index()));
    let mut stride = 64;
    while stride > 0 {
        lane.workgroup().barrier();
        if me < stride && me + stride < SIZE {
            shared.update(me, |sum| sum.wrapping_add(shared.read(me + stride)));
        }
        stride /= 2;
    }
    lane.workgroup().barrier();
    log.put(shared.read(0));
}

async fn check_branches<L: Launcher>(device: &L) -> Outcome {
    let mut rows =
        Rows::record(device, GROUPS * SIZE, 2, |log| branches::launch(device, grid(), log)).await?;
    let first = |lane| lane / SIZE * SIZE;
    rows.expect("one condition on both sides", |lane| match lane % SIZE % 3 {
        0 => noise(first(lane) + SIZE - 1 - lane % SIZE),
        _ => noise(lane),
    })?;
    let sum = |lane| (first(lane)..first(lane) + SIZE).map(noise).fold(0, u32::wrapping_add);
    rows.expect("a tree of sums", sum)
}

/// In round `r` the first `staying[r]` lanes of the workgroup mirror their values.
#[kernel(workgroup_size = SIZE)]
fn leavers<B: Backend>(
    lane: Lane<B>,
    staying: &[[u32; 3]],
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, SIZE>,
) {
    let (mut log, me) = (Log::new(lane, log), lane.local_index());
    for (round, count) in staying[lane.workgroup_index()].into_iter().enumerate() {
        if me >= count as usize {
            return;
        }
        shared.write(me, noise(lane.global_index() + round));
        lane.workgroup().barrier();
        log.put(shared.read(count as usize - 1 - me));
        lane.workgroup().barrier();
    }
}

async fn check_leavers<L: Launcher>(device: &L, single_lanes: bool) -> Outcome {
    let staying: [[u32; 3]; GROUPS] = match single_lanes {
        true => [[99, 64, 1], [100, 37, 32], [70, 70, 5]],
        false => [[100, 100, 0], [0, 0, 0], [100, 100, 100]],
    };
    let counts = device.context().upload(&staying)?;
    let launch = |log: &mut _| leavers::launch(device, grid(), &counts, log);
    let mut rows = Rows::record(device, GROUPS * SIZE, 3, launch).await?;
    (0..3).try_for_each(|round| {
        rows.expect(&format!("round {round}"), |lane| {
            let (me, count) = (lane % SIZE, staying[lane / SIZE][round] as usize);
            if me < count { noise(lane - me + count - 1 - me + round).into() } else { NOTHING }
        })
    })
}
