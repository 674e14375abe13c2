//! What atomics and fences order, and when atomics race.

use khal_backend_check::{Problem, Report};
use khal_runtime::Grid;
use khal_std::prelude::*;

use crate::{assert_clean, only, report};

use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use Scope::{Device, Subgroup, Workgroup};

const ORDERS: [Ordering; 5] = [Relaxed, Acquire, Release, AcqRel, SeqCst];

/// How one side uses the flag: the scope and order of its atomic, then those of its fence.
type Side = [u32; 4];

fn atomic(scope: Scope, order: Ordering) -> Side {
    [scope as u32, ORDERS.iter().position(|&known| known == order).unwrap() as u32, 1, 0]
}

fn fence(scope: Scope, semantics: Semantics) -> Side {
    [Device as u32, 0, scope as u32, semantics.bits()]
}

/// Lane 0 sends `data[1]` to `receiver`. Lane 1 comes between, and does `meddling` to the flag.
#[kernel(workgroup_size = 64)]
fn message<B: Backend>(
    lane: Lane<B>,
    sides: [[u32; 4]; 2],
    receiver: u32,
    meddling: u32,
    data: SliceMut<B, u32>,
) {
    let me = lane.global_index();
    let [scope, order, fence_scope, semantics] = sides[me.min(1)];
    let (flag, order) =
        (data.atomic(0).scope(Scope::from_u32(scope).unwrap()), ORDERS[order as usize]);
    let fence = || {
        B::fence(Scope::from_u32(fence_scope).unwrap(), Semantics::from_bits(semantics).unwrap())
    };
    match (me, meddling) {
        (0, _) => {
            data.write(1, 7);
            fence();
            if meddling == 3 {
                data.write(1, 8);
            }
            flag.store(1, order);
        }
        (1, 1) => _ = flag.fetch_add(1, Relaxed),
        (1, 2) => flag.store(1, Relaxed),
        _ if me == receiver as usize => {
            while flag.load(order) == 0 {}
            fence();
            data.read(1);
        }
        _ => {}
    }
}

fn send(sides: [Side; 2], receiver: u32, meddling: u32) -> Option<Report> {
    report(|device, data| {
        message::launch(device, Grid::workgroups(2), sides, receiver, meddling, data)
    })
}

/// The elements of `data` that have a race.
fn races(report: Option<Report>) -> Vec<usize> {
    let findings = report.map_or(Vec::new(), |report| report.findings);
    assert!(findings.iter().all(|finding| finding.problem == Problem::DataRace));
    findings.iter().map(|finding| finding.element.unwrap().index).collect()
}

#[test]
fn a_message_needs_a_release_and_an_acquire() {
    for store in ORDERS {
        for load in ORDERS {
            let ordered = !matches!(store, Relaxed | Acquire) && !matches!(load, Relaxed | Release);
            let found = races(send([atomic(Device, store), atomic(Device, load)], 70, 0));
            assert_eq!(found, if ordered { vec![] } else { vec![1] }, "{store:?} and {load:?}");
        }
    }
}

#[test]
fn each_scope_must_hold_the_other_lane() {
    let scopes = [Subgroup, Workgroup, Device];
    for (needed, receiver) in [2, 40, 70].into_iter().enumerate() {
        for (a, b) in (0..9).map(|pair| (pair / 3, pair % 3)) {
            let reaches = a.min(b) >= needed;
            let atomics = [atomic(scopes[a], Release), atomic(scopes[b], Acquire)];
            assert_eq!(
                races(send(atomics, receiver, 0)),
                if reaches { vec![] } else { vec![0, 1] }
            );
            let fences =
                [fence(scopes[a], Semantics::RELEASE), fence(scopes[b], Semantics::ACQUIRE)];
            assert_eq!(races(send(fences, receiver, 0)), if reaches { vec![] } else { vec![1] });
        }
    }
}

#[test]
fn fences_pair_with_atomics_for_the_memory_that_they_name() {
    let (release, acquire) = (fence(Device, Semantics::RELEASE), fence(Device, Semantics::ACQUIRE));
    assert_clean(send([release, atomic(Device, Acquire)], 70, 0));
    assert_clean(send([atomic(Device, Release), acquire], 70, 0));
    let elsewhere = fence(Device, Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY);
    for sides in
        [[elsewhere, acquire], [release, elsewhere], [acquire, acquire], [release, release]]
    {
        assert_eq!(races(send(sides, 70, 0)), [1]);
    }
    assert_eq!(races(send([release, acquire], 70, 3)), [1], "a write after the fence");
}

#[test]
fn an_update_carries_a_release_on_and_a_store_does_not() {
    let sides = [atomic(Device, Release), atomic(Device, Acquire)];
    assert_clean(send(sides, 70, 1));
    assert_eq!(races(send(sides, 70, 2)), [1]);
}

/// The last workgroup to finish reads what every lane of the launch wrote.
#[kernel(workgroup_size = 64)]
fn last_one_out<B: Backend>(lane: Lane<B>, barrier: u32, data: SliceMut<B, u32>) {
    data.write(1 + lane.global_index(), 1);
    if barrier == 1 {
        lane.workgroup().barrier();
    }
    let ticket = if lane.is_leader() { data.atomic(0).fetch_add(1, AcqRel) } else { 0 };
    let ticket = lane.workgroup().broadcast(ticket, 0);
    lane.workgroup().barrier();
    if ticket as usize + 1 == lane.workgroup_count()[0] {
        (lane.local_index()..lane.global_len()).step_by(64).for_each(|at| _ = data.read(1 + at));
    }
}

#[test]
fn order_passes_through_barriers_and_atomics_in_turn() {
    let run = |barrier| {
        report(|device, data| last_one_out::launch(device, Grid::workgroups(40), barrier, data))
    };
    assert_clean(run(1));
    only(run(0), Problem::DataRace, "`data[2]`");
}

#[kernel(workgroup_size = 64)]
fn locked<B: Backend>(lane: Lane<B>, order: u32, data: SliceMut<B, u32>) {
    if lane.subgroup().lane() == 0 {
        let lock = data.atomic(0);
        while lock.compare_exchange(0, 1, Acquire).is_err() {}
        data.update(1, |count| count + 1);
        // Enough atomics that other lanes get a turn while the lock is held.
        (0..200).for_each(|_| _ = lock.load(Relaxed));
        lock.store(0, ORDERS[order as usize]);
    }
}

#[test]
fn a_lock_orders_what_it_guards() {
    let run =
        |order| report(|device, data| locked::launch(device, Grid::workgroups(3), order, data));
    assert_clean(run(2));
    assert_eq!(races(run(0)), [1]);
}

#[kernel(workgroup_size = 64)]
fn counting<B: Backend>(lane: Lane<B>, scope: u32, last: u32, data: SliceMut<B, u32>) {
    data.atomic(0).scope(Scope::from_u32(scope).unwrap()).fetch_add(1, Relaxed);
    match last {
        _ if lane.global_index() + 1 < lane.global_len() => {}
        1 => _ = data.read(0),
        2 => _ = data.cast::<u64>().atomic(0).load(Relaxed),
        _ => {}
    }
}

#[test]
fn atomics_race_with_what_they_are_not_atomic_towards() {
    let run = |groups: usize, scope: Scope, last| {
        report(|device, data| {
            counting::launch(device, Grid::workgroups(groups), scope as u32, last, data)
        })
    };
    assert_clean(run(1024, Device, 0));
    assert_clean(run(1, Workgroup, 0));
    only(run(2, Workgroup, 0), Problem::DataRace, "give both `Scope::Device`");
    only(run(1, Subgroup, 0), Problem::DataRace, "give both `Scope::Workgroup`");
    only(run(2, Device, 1), Problem::DataRace, "one access is atomic and the other is not");
    only(run(2, Device, 2), Problem::DataRace, "atomics of 4 and 8 bytes");
}

/// Lane 0 loads `data[0]`, and so do most lanes of the next workgroup, which are ordered after it.
/// The last lane is not, and stores.
#[kernel(workgroup_size = 64)]
fn loads_in_two_workgroups<B: Backend>(lane: Lane<B>, data: SliceMut<B, u32>) {
    let (cell, flag) = (data.atomic(0).scope(Workgroup), data.atomic(1));
    match lane.global_index() {
        0 => flag.store(cell.load(Relaxed), Release),
        64..127 => _ = (flag.load(Acquire), cell.load(Relaxed)),
        127 => cell.store(1, Relaxed),
        _ => {}
    }
}

#[test]
fn a_later_atomic_does_not_stand_for_one_of_another_scope() {
    let found =
        report(|device, data| loads_in_two_workgroups::launch(device, Grid::workgroups(2), data));
    assert_eq!(only(found, Problem::DataRace, "`data[0]`").events[0].workgroup, [0; 3]);
}
