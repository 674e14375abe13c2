//! Litmus tests of the memory model, for each scope and order.
//!
//! Nothing promises that another lane makes progress, so no lane waits for one without bound.

use khal_core::feature::CROSS_DEVICE_SCOPE;
use khal_runtime::{Error, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::case::{case, ensure};
use crate::log::{Log, Rows};
use crate::number::noise;
use crate::{Case, Outcome};

use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    const SUBGROUP: u32 = Scope::Subgroup as u32;
    const WORKGROUP: u32 = Scope::Workgroup as u32;
    let cases = [
        case!("litmus::subgroup", check::<L, SUBGROUP>, &[1, 3]),
        case!("litmus::workgroup", check::<L, WORKGROUP>, &[1, SIZE / 2]),
        case!("litmus::device", check::<L, { Scope::Device as u32 }>, FAR),
        case!("litmus::queue_family", check::<L, { Scope::QueueFamily as u32 }>, FAR),
    ];
    let or_refusal = case!("litmus::cross_device_or_refusal", check_cross_device);
    cases.map(Case::orders_memory).into_iter().chain([or_refusal]).collect()
}

const SIZE: usize = 128;
const LANES: usize = 8 * SIZE;
/// Partners in the next workgroup, and across the grid.
const FAR: &[usize] = &[SIZE, LANES / 2];

/// The message-passing tests. In all but the last, whichever lane updates the shared flag second must
/// see the other's message, so the test cannot pass vacuously.
const MESSAGES: [&str; 6] = [
    "acquire-release updates",
    "sequentially consistent updates",
    "release and acquire fences",
    "acquire-release fences",
    "sequentially consistent fences",
    "a release store and acquire loads",
];

/// The store-buffering tests: two lanes each store, and then load what the other stored.
const STORES: [&str; 2] = ["sequentially consistent atomics", "sequentially consistent fences"];

/// Words of memory for each lane: a message and a flag for each test.
const WORDS: usize = 2 * MESSAGES.len() + STORES.len();

/// What a lane logs when it has not seen the flag. No message is even.
const UNSEEN: u32 = 2;

fn message(test: usize, lane: usize) -> u32 {
    noise(lane * 8 + test) | 1
}

/// Runs every test between this lane and its partner, on zeroed `memory` with rows of `lanes`.
fn pair<B: Backend>(
    memory: SliceMut<B, u32>,
    [me, partner, lanes]: [usize; 3],
    scope: Scope,
    log: &mut Log<B>,
) {
    let flag = |row: usize, lane: usize| memory.atomic(row * lanes + lane).scope(scope);
    let shared_flag = |test: usize| flag(2 * test + 1, me.min(partner));
    let send = |test: usize| memory.write(2 * test * lanes + me, message(test, me));
    let mut receive = |test: usize, seen: bool| {
        log.put(if seen { memory.read(2 * test * lanes + partner) } else { UNSEEN });
    };

    send(0);
    receive(0, shared_flag(0).fetch_add(1, AcqRel) == 1);
    send(1);
    receive(1, shared_flag(1).compare_exchange(0, 1, SeqCst).is_err());
    let mut fenced = |test: usize, before: Semantics, after: Semantics| {
        send(test);
        B::fence(scope, before);
        let seen = shared_flag(test).swap(1, Relaxed) == 1;
        B::fence(scope, after);
        receive(test, seen);
    };
    fenced(2, Semantics::RELEASE, Semantics::ACQUIRE);
    fenced(3, Semantics::ACQUIRE_RELEASE, Semantics::ACQUIRE_RELEASE);
    fenced(4, Semantics::SEQUENTIALLY_CONSISTENT, Semantics::SEQUENTIALLY_CONSISTENT);
    send(5);
    flag(11, me).store(1, Release);
    receive(5, (0..8).any(|_| flag(11, partner).load(Acquire) == 1));

    flag(12, me).store(1, SeqCst);
    log.put(flag(12, partner).load(SeqCst));
    flag(13, me).store(1, Relaxed);
    B::fence(scope, Semantics::SEQUENTIALLY_CONSISTENT);
    log.put(flag(13, partner).load(Relaxed));
}

/// A lane's partner is the lane whose index is its own XOR `distance`.
#[kernel(workgroup_size = SIZE)]
fn litmus<B: Backend, const SCOPE: u32>(
    lane: Lane<B>,
    distance: u32,
    buffer: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, { WORDS * SIZE }>,
) {
    let scope = const { Scope::from_u32(SCOPE).unwrap() };
    let (mut log, me, distance) = (Log::new(lane, log), lane.global_index(), distance as usize);
    pair(buffer, [me, me ^ distance, lane.global_len()], scope, &mut log);
    if !scope.exceeds_workgroup() {
        let me = lane.local_index();
        (0..WORDS).for_each(|row| shared.write(row * SIZE + me, 0));
        lane.workgroup().barrier();
        pair(*shared, [me, me ^ distance, SIZE], scope, &mut log);
    }
}

async fn launch<L: Launcher, const SCOPE: u32>(device: &L, distance: usize) -> Result<Rows> {
    let mut buffer = device.context().zeros(WORDS * LANES)?;
    Rows::record(device, LANES, 2 * (MESSAGES.len() + STORES.len()), |log| {
        litmus::<SCOPE>::launch(device, Grid::covering(LANES), distance as u32, &mut buffer, log)
    })
    .await
}

/// Checks the rows of one call of [`pair`], whose memory has rows of `lanes`.
fn check_pairs(rows: &mut Rows, memory: &str, distance: usize, lanes: usize) -> Outcome {
    for (test, name) in MESSAGES.into_iter().enumerate() {
        let row = rows.take();
        for (lane, &found) in row.iter().enumerate() {
            let (partner, seen) = (lane ^ distance, found != u64::from(UNSEEN));
            ensure!(
                !seen || found == u64::from(message(test, partner % lanes)),
                "{name} in {memory}: lane {lane} saw the flag of lane {partner}, then {found:#x}"
            );
            ensure!(
                test + 1 == MESSAGES.len() || seen == (row[partner] == u64::from(UNSEEN)),
                "{name} in {memory}: of lanes {lane} and {partner}, both or neither came second"
            );
        }
    }
    for name in STORES {
        let row = rows.take();
        for (lane, &found) in row.iter().enumerate() {
            let both = [found, row[lane ^ distance]];
            ensure!(
                matches!(both, [0, 1] | [1, 0] | [1, 1]),
                "{name} in {memory}: lane {lane} and its partner stored 1, and loaded {both:?}"
            );
        }
    }
    Ok(())
}

async fn check<L: Launcher, const SCOPE: u32>(device: &L, distances: &[usize]) -> Outcome {
    for &distance in distances {
        let mut rows = launch::<L, SCOPE>(device, distance).await?;
        check_pairs(&mut rows, "a buffer", distance, LANES)?;
        if distance < SIZE {
            check_pairs(&mut rows, "workgroup memory", distance, SIZE)?;
        }
    }
    Ok(())
}

async fn check_cross_device<L: Launcher>(device: &L) -> Outcome {
    const SCOPE: u32 = Scope::CrossDevice as u32;
    if device.context().info().features.iter().any(|feature| feature == CROSS_DEVICE_SCOPE) {
        return check::<L, SCOPE>(device, FAR).await;
    }
    match launch::<L, SCOPE>(device, SIZE).await {
        Err(Error::MissingFeature { feature, .. }) if feature == CROSS_DEVICE_SCOPE => Ok(()),
        Err(other) => Err(format!("expected `{CROSS_DEVICE_SCOPE}` to be missing: {other}").into()),
        Ok(_) => Err(format!("the device lacks `{CROSS_DEVICE_SCOPE}`, and ran the kernel").into()),
    }
}
