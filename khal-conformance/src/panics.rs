//! A panic in one lane is an error that names its line, and hangs nothing.
//!
//! Each line that is to panic ends in a comment, by which the case finds its number.

use khal_runtime::{Buffer, Error, Grid, Launcher, Result};
use khal_std::index::MaybeIndexUnchecked;
use khal_std::prelude::*;

use crate::case::{case, ensure};
use crate::log::same;
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![
        case!("panics::of_the_language", check_kinds, 0..5),
        case!("panics::bounds_policy", check_bounds_policy),
        case!("panics::in_a_counted_loop", check_counted),
        case!("panics::before_setting_a_flag", check_flagged),
        case!("panics::between_arrive_and_wait", check_split),
        case!("panics::before_a_device_barrier", check_grid_wide).cooperative(),
    ]
}

const SIZE: usize = 77;

/// The `culprit`, or index of the lane that panics, for a launch in which none does.
const NOBODY: u32 = u32::MAX;

/// Runs a kernel with each of a few lanes as the one that panics at the line with `marker`. Then
/// runs it with none, when every lane must set its element of the buffer to one.
async fn check<L: Launcher>(
    device: &L,
    marker: &str,
    groups: usize,
    launch: impl Fn(Grid, u32, &mut Buffer<u32>) -> Result<()>,
) -> Outcome {
    let ending = format!("// {marker}");
    let line = include_str!("panics.rs").lines().position(|line| line.ends_with(&ending));
    let place = (file!(), line.expect("a line has the marker") as u32 + 1);
    let (grid, lanes) = (Grid::workgroups(groups), groups * SIZE);
    for culprit in [0, lanes / 2, lanes - 1] {
        launch(grid, culprit as u32, &mut device.context().zeros(lanes)?)?;
        let fault = match device.context().synchronize_async().await {
            Err(Error::Fault(fault)) => fault,
            other => return Err(format!("{marker}: lane {culprit} panicked: {other:?}").into()),
        };
        let right_file = fault.file.ends_with(place.0) || place.0.ends_with(&fault.file);
        ensure!(right_file && fault.line == place.1, "{marker}: expected {place:?}: {fault}");
        let lane = ([(culprit / SIZE) as u32, 0, 0], (culprit % SIZE) as u32);
        ensure!((fault.workgroup, fault.lane) == lane, "{marker}: expected {lane:?}: {fault}");
        ensure!(fault.kernel.starts_with(module_path!()), "{marker}: another kernel: {fault}");
        ensure!(fault.later.is_empty(), "{marker}: one launch gave several faults: {fault}");
        if marker == "assert" {
            ensure!(fault.message == "the culprit is here", "another message: {fault}");
        }
    }
    let mut done = device.context().zeros(lanes)?;
    launch(grid, NOBODY, &mut done)?;
    same(
        &format!("{marker}: a launch after the panics"),
        &done.to_vec_async().await?,
        &vec![1; lanes],
    )
}

const KINDS: [&str; 10] =
    ["assert", "slice", "unwrap", "divide", "array", "read", "write", "atomic", "shared", "at"];

/// `ones` is `[1]`.
#[kernel(workgroup_size = SIZE)]
fn kinds<B: Backend>(
    lane: Lane<B>,
    kind: u32,
    culprit: u32,
    ones: &[u32],
    done: SliceMut<B, u32>,
    shared: WorkgroupArray<B, u32, SIZE>,
) {
    let (me, local) = (lane.global_index(), lane.local_index());
    let bad = usize::from(me == culprit as usize);
    let (own, mut result) = (done.slice(me..me + 1), 1);
    match kind {
        0 => assert!(bad == 0, "the culprit is here"), // assert
        1 => result = ones[bad],                       // slice
        2 => result = ones[0].checked_sub(2 * bad as u32).unwrap(), // unwrap
        3 => result /= ones[0] - bad as u32,           // divide
        4 => result = [7, ones[0]][1 + bad],           // array
        5 => result += own.read(bad),                  // read
        6 => own.write(bad, 5),                        // write
        7 => own.atomic(bad).store(5, Ordering::Relaxed), // atomic
        8 => shared.write(local + bad * SIZE, 5),      // shared
        _ => result = *ones.at(bad),                   // at
    }
    own.write(0, result);
}

async fn check_kinds<L: Launcher>(device: &L, range: std::ops::Range<usize>) -> Outcome {
    let ones = device.context().upload(&[1])?;
    for kind in range {
        let launch = |grid, culprit, done: &mut _| {
            kinds::launch(device, grid, kind as u32, culprit, &ones, done)
        };
        check(device, KINDS[kind], 2, launch).await?;
    }
    Ok(())
}

async fn check_bounds_policy<L: Launcher>(device: &L) -> Outcome {
    if !cfg!(feature = "unsafe_remove_boundchecks") {
        return check_kinds(device, 5..KINDS.len()).await;
    }
    // The last lane reads past its view, which is still within the buffer.
    let ones = device.context().upload(&[1])?;
    let mut done = device.context().upload(&[[0; SIZE].as_slice(), &[41]].concat())?;
    kinds::launch(device, Grid::workgroups(1), 5, SIZE as u32 - 1, &ones, &mut done)?;
    same("an unchecked read", &done.to_vec_async().await?[SIZE - 2..], &[1, 42, 41])
}

#[kernel(workgroup_size = SIZE)]
fn counted<B: Backend>(lane: Lane<B>, culprit: u32, rounds: u32, done: SliceMut<B, u32>) {
    let mut total = 0u32;
    for round in 0..rounds {
        assert!(lane.global_index() != culprit as usize || round != 1); // counted
        lane.workgroup().barrier();
        total = total.wrapping_add(lane.workgroup().sum(1));
    }
    done.write(lane.global_index(), u32::from(total == rounds * SIZE as u32));
}

async fn check_counted<L: Launcher>(device: &L) -> Outcome {
    let launch = |grid, culprit, done: &mut _| counted::launch(device, grid, culprit, 4, done);
    check(device, "counted", 3, launch).await
}

/// The loop ends only when one lane says so, and that is the lane that panics.
#[kernel(workgroup_size = SIZE)]
fn flagged<B: Backend>(
    lane: Lane<B>,
    culprit: u32,
    done: SliceMut<B, u32>,
    flag: WorkgroupArray<B, u32, 1>,
) {
    let (mut finished, mut round) = (false, 0u32);
    while !finished {
        if lane.local_index() == culprit as usize % SIZE {
            assert!(lane.global_index() != culprit as usize || round != 2); // flag
            flag.write(0, u32::from(round == 2));
        }
        lane.workgroup().barrier();
        finished = flag.read(0) == 1;
        lane.workgroup().barrier();
        round = round.wrapping_add(1);
    }
    done.write(lane.global_index(), u32::from(round == 3));
}

async fn check_flagged<L: Launcher>(device: &L) -> Outcome {
    let launch = |grid, culprit, done: &mut _| flagged::launch(device, grid, culprit, done);
    check(device, "flag", 3, launch).await
}

#[kernel(workgroup_size = SIZE)]
fn split<B: Backend>(lane: Lane<B>, culprit: u32, rounds: u32, done: SliceMut<B, u32>) {
    for round in 0..rounds {
        let arrival = lane.workgroup().arrive(Scope::Workgroup, Semantics::RELEASE);
        assert!(lane.global_index() != culprit as usize || round != 1); // split
        arrival.wait(Scope::Workgroup, Semantics::ACQUIRE);
    }
    done.write(lane.global_index(), 1);
}

async fn check_split<L: Launcher>(device: &L) -> Outcome {
    let launch = |grid, culprit, done: &mut _| split::launch(device, grid, culprit, 4, done);
    check(device, "split", 3, launch).await
}

#[kernel(workgroup_size = SIZE)]
fn grid_wide<B: Backend>(lane: Lane<B>, culprit: u32, rounds: u32, done: SliceMut<B, u32>) {
    for round in 0..rounds {
        assert!(lane.global_index() != culprit as usize || round != 1); // device
        lane.device_barrier();
    }
    done.write(lane.global_index(), 1);
}

async fn check_grid_wide<L: Launcher>(device: &L) -> Outcome {
    let launch = |grid, culprit, done: &mut _| grid_wide::launch(device, grid, culprit, 4, done);
    check(device, "device", grid_wide::resident_workgroups(device)?.min(3), launch).await
}
