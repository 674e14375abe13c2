//! What barriers order, and how they are misused.

use khal_backend_check::{Problem, Report};
use khal_runtime::Grid;
use khal_std::prelude::*;
use khal_std::sync;

use crate::{assert_clean, only, report};

use Scope::{Device, Invocation, Subgroup, Workgroup};

const BOTH: Semantics = Semantics::ACQUIRE_RELEASE;

/// Each lane writes, passes a barrier, and reads what the lane at `distance` wrote.
#[kernel(workgroup_size = 64)]
fn exchange<B: Backend>(
    lane: Lane<B>,
    barrier: [u32; 3],
    distance: u32,
    in_buffer: u32,
    data: SliceMut<B, u32>,
    tile: WorkgroupArray<B, u32, 64>,
) {
    let (slots, me) = match in_buffer {
        0 => (*tile, lane.local_index()),
        _ => (data, lane.global_index()),
    };
    let scope = |at: usize| Scope::from_u32(barrier[at]).unwrap();
    slots.write(me, 1);
    B::control_barrier(scope(0), scope(1), Semantics::from_bits(barrier[2]).unwrap());
    slots.read(me ^ distance as usize);
}

fn across(
    scopes: [Scope; 2],
    semantics: Semantics,
    distance: u32,
    in_buffer: bool,
) -> Option<Report> {
    let barrier = [scopes[0] as u32, scopes[1] as u32, semantics.bits()];
    report(|device, data| {
        exchange::launch(device, Grid::workgroups(2), barrier, distance, in_buffer.into(), data)
    })
}

#[test]
fn a_barrier_orders_the_lanes_that_both_its_scopes_hold() {
    let scopes = [Invocation, Subgroup, Workgroup, Device].into_iter().enumerate();
    for (execution, memory) in scopes.clone().flat_map(|a| scopes.clone().map(move |b| (a, b))) {
        for (needed, distance, in_buffer) in
            [(1, 1, false), (2, 32, false), (2, 32, true), (3, 64, true)]
        {
            let report = across([execution.1, memory.1], BOTH, distance, in_buffer);
            match execution.0.min(memory.0) >= needed {
                true => assert_clean(report),
                false => drop(only(report, Problem::DataRace, "data race")),
            }
        }
    }
}

#[test]
fn a_barrier_orders_the_memory_that_it_names() {
    let (tile, buffers) = (BOTH | Semantics::WORKGROUP_MEMORY, BOTH | Semantics::UNIFORM_MEMORY);
    assert_clean(across([Workgroup; 2], tile, 1, false));
    assert_clean(across([Workgroup; 2], buffers, 1, true));
    only(across([Workgroup; 2], tile, 1, true), Problem::DataRace, "leave out buffers");
    only(
        across([Workgroup; 2], buffers, 1, false),
        Problem::DataRace,
        "leave out workgroup memory",
    );
    only(across([Workgroup, Subgroup], BOTH, 32, true), Problem::DataRace, "`Scope::Subgroup`");
    only(across([Workgroup; 2], BOTH, 64, true), Problem::DataRace, "different workgroups");
}

#[test]
fn a_barrier_must_release_and_acquire() {
    for semantics in [Semantics::NONE, Semantics::RELEASE, Semantics::ACQUIRE] {
        only(across([Workgroup; 2], semantics, 1, true), Problem::DataRace, "its order is only");
    }
    assert_clean(across([Workgroup; 2], Semantics::SEQUENTIALLY_CONSISTENT, 1, true));
}

#[kernel(workgroup_size = 64)]
fn fenced<B: Backend>(lane: Lane<B>, semantics: [u32; 3], data: SliceMut<B, u32>) {
    let [before, barrier, after] = semantics.map(|bits| Semantics::from_bits(bits).unwrap());
    data.write(lane.local_index(), 1);
    B::fence(Workgroup, before);
    B::workgroup_barrier(Workgroup, barrier);
    B::fence(Workgroup, after);
    data.read(63 - lane.local_index());
}

#[test]
fn a_barrier_pairs_the_fences_around_it() {
    let choices = [Semantics::NONE, Semantics::RELEASE, Semantics::ACQUIRE, BOTH];
    for index in 0..64 {
        let [before, barrier, after] = [index / 16, index / 4 % 4, index % 4].map(|at| choices[at]);
        let bits = [before, barrier, after].map(Semantics::bits);
        let found = report(|device, data| fenced::launch(device, Grid::workgroups(1), bits, data));
        let ordered = (before | barrier).releases() && (barrier | after).acquires();
        assert_eq!(found.is_none(), ordered, "{bits:?}");
    }
}

#[kernel(workgroup_size = 64)]
fn free_barrier<B: Backend>(
    lane: Lane<B>,
    data: SliceMut<B, u32>,
    tile: WorkgroupArray<B, u32, 64>,
) {
    let me = lane.local_index();
    tile.write(me, 1);
    data.write(me, 1);
    sync::workgroup_memory_barrier_with_group_sync();
    tile.read(63 - me);
    data.read(63 - me);
}

#[test]
fn the_free_functions_are_seen() {
    let report = report(|device, data| free_barrier::launch(device, Grid::workgroups(1), data));
    let finding = only(report, Problem::DataRace, &format!("the barrier at {}:", file!()));
    assert_eq!(finding.element.unwrap().name, "data");
}

#[kernel(workgroup_size = 64)]
fn in_a_loop<B: Backend>(lane: Lane<B>, second: u32, tile: WorkgroupArray<B, u32, 64>) {
    for round in 0..3 {
        tile.write(lane.local_index(), round);
        lane.workgroup().barrier();
        tile.read(0);
        // Subgroup operations make lanes wait, and order nothing.
        lane.subgroup().sum(1u32);
        if second == 1 {
            lane.workgroup().barrier();
        }
    }
}

#[test]
fn a_write_must_wait_for_earlier_reads() {
    assert_clean(report(|device, _| in_a_loop::launch(device, Grid::workgroups(2), 1)));
    let report = report(|device, _| in_a_loop::launch(device, Grid::workgroups(2), 0));
    only(report, Problem::DataRace, "`tile[0]`");
}

#[kernel(workgroup_size = 64)]
fn split<B: Backend>(lane: Lane<B>, mistake: u32, data: SliceMut<B, u32>) {
    let me = lane.local_index();
    for round in 0..3 {
        let slots = data.slice(64 * round..);
        slots.write(me, 1);
        let semantics = if mistake == 1 { Semantics::NONE } else { Semantics::RELEASE };
        let arrival = lane.workgroup().arrive(Workgroup, semantics);
        match mistake {
            2 => slots.write(me, 2),
            3 => return,
            4 if me == 5 => lane.workgroup().arrive(Workgroup, semantics).wait(Workgroup, BOTH),
            _ => {}
        }
        if mistake == 4 && me == 5 {
            return;
        }
        arrival.wait(Workgroup, Semantics::ACQUIRE);
        slots.read(63 - me);
    }
}

#[test]
fn a_split_barrier_orders_what_came_before_arrive() {
    let run =
        |mistake| report(|device, data| split::launch(device, Grid::workgroups(1), mistake, data));
    assert_clean(run(0));
    only(run(1), Problem::DataRace, "only what `arrive` released");
    only(run(2), Problem::DataRace, "only what `arrive` released");
    only(run(3), Problem::ArriveWithoutWait, "then returns");
    assert!(run(4).unwrap().findings[0].to_string().contains("lane 5 arrives again"));
}

#[kernel(workgroup_size = 64)]
fn leaving<B: Backend>(lane: Lane<B>, from: u32, execution: u32, data: SliceMut<B, u32>) {
    data.write(lane.global_index(), 1);
    if lane.global_index() < from as usize {
        B::control_barrier(Scope::from_u32(execution).unwrap(), Device, BOTH);
    }
}

#[test]
fn lanes_that_miss_a_barrier_are_reported() {
    let run = |from, scope: Scope| {
        report(|device, data| {
            leaving::launch(device, Grid::workgroups(2), from, scope as u32, data)
        })
    };
    let finding = only(run(100, Workgroup), Problem::MissedBarrier, "only 36 of 64 lanes");
    assert_eq!((finding.events[0].workgroup, finding.events[0].lane), ([1, 0, 0], 36));
    only(run(64, Device), Problem::MissedBarrier, "only 64 of 128 lanes");
    assert_clean(run(64, Workgroup));
    assert_clean(run(100, Subgroup));
}

/// Lanes before `from` wait by `calls[0]`, and the rest by `calls[1]` in another place.
#[kernel(workgroup_size = 64)]
fn apart<B: Backend>(lane: Lane<B>, from: u32, calls: [u32; 2]) {
    #[track_caller]
    fn wait<B: Backend>(lane: Lane<B>, call: u32) {
        match call {
            0 => _ = sync::subgroup_f_add(1.0),
            1 => lane.workgroup().barrier(),
            _ => lane.device_barrier(),
        }
    }
    if lane.global_index() < from as usize {
        wait(lane, calls[0]);
    } else {
        wait(lane, calls[1]);
    }
}

#[test]
fn lanes_at_different_barriers_are_reported() {
    let run =
        |from, calls| report(|device, _| apart::launch(device, Grid::workgroups(2), from, calls));
    for (from, calls, lanes) in [
        (7, [0, 0], "subgroup"),
        (7, [1, 0], "subgroup"),
        (7, [1, 1], "workgroup"),
        (32, [1, 1], "workgroup"),
        (32, [1, 2], "workgroup"),
        (64, [2, 2], "launch"),
    ] {
        let finding =
            only(run(from, calls), Problem::DifferentBarriers, &format!("of one {lanes}"));
        let lines =
            Vec::from_iter(finding.events.iter().map(|event| event.location.unwrap().line()));
        assert_eq!((lines[0] + 2, finding.events[1].lane), (lines[1], from % 64));
    }
    assert_clean(run(32, [0, 0]));
    assert_clean(run(64, [1, 1]));
}
