//! Which bytes conflict, which are unwritten, and what they are called.

use khal_backend_check::Problem;
use khal_runtime::Grid;
use khal_std::prelude::*;

use crate::{assert_clean, only, report};

/// Lane 0 writes word 300, lane 1 writes `byte`, and lane 2 reads the three bytes at `3 * triple`.
#[kernel(workgroup_size = 3)]
fn casts<B: Backend>(lane: Lane<B>, byte: u16, data: SliceMut<B, u32>, triple: u32) {
    match lane.local_index() {
        0 => data.write(300, 1),
        1 => data.cast::<u8>().write(byte.into(), 1),
        _ => _ = data.cast::<[u8; 3]>().read(triple as usize),
    }
}

#[test]
fn races_are_exact_to_the_byte() {
    for byte in 1196..1208 {
        for triple in 398..404 {
            let read = 3 * triple..3 * triple + 3;
            let word = 1200..1204;
            let racy = word.contains(&byte)
                || read.contains(&byte)
                || read.clone().any(|at| word.contains(&at));
            let found = report(|device, data| {
                casts::launch(device, Grid::workgroups(1), byte as u16, data, triple)
            });
            assert_eq!(found.is_some(), racy, "byte {byte} and triple {triple}");
        }
    }
}

#[kernel(workgroup_size = 64)]
fn one_writer<B: Backend>(lane: Lane<B>, unordered: u32, data: SliceMut<B, u32>) {
    let (me, count) = (lane.global_index(), data.atomic(1));
    data.read(0);
    count.fetch_add(1, if me == unordered as usize { Ordering::Relaxed } else { Ordering::AcqRel });
    if me + 1 == lane.global_len() {
        data.write(0, 1);
    }
}

#[test]
fn one_unordered_read_among_many_is_remembered() {
    let run =
        |lane| report(|device, data| one_writer::launch(device, Grid::workgroups(3), lane, data));
    assert_clean(run(999));
    for lane in [0, 17, 100, 190] {
        assert_eq!(only(run(lane), Problem::DataRace, "`data[0]`").events[0].lane, lane % 64);
    }
}

struct Scratch;

/// Only workgroup 0 writes all of the memory.
#[kernel(workgroup_size = 8)]
fn partly_written<B: Backend>(
    lane: Lane<B>,
    which: u32,
    _before: WorkgroupSlice<B, u8>,
    sized: WorkgroupSlice<B, u32>,
    fixed: WorkgroupArray<B, u32, 8>,
) {
    let memory = [*fixed, *sized, lane.workgroup().memory::<Scratch, u32>(8)][which as usize % 3];
    let me = lane.local_index();
    match me == 5 && lane.workgroup_index() > 0 {
        true => memory.cast::<u16>().write(2 * me, 0),
        false => memory.write(me, 0),
    }
    lane.workgroup().barrier();
    if which < 3 {
        memory.read(7 - me)
    } else {
        memory.atomic(me).fetch_add(1, Ordering::Relaxed)
    };
}

#[test]
fn unwritten_workgroup_memory_is_named() {
    for (which, name) in (0..).zip(["fixed", "sized", "Scratch", "fixed"]) {
        let run = |groups: usize| {
            report(|device, _| {
                partly_written::launch(device, Grid::workgroups(groups), which, 3, 8)
            })
        };
        assert_clean(run(1));
        only(run(2), Problem::UnwrittenRead, &format!("`{name}[5]` in workgroup memory"));
    }
}

#[kernel(workgroup_size = 8)]
fn unchecked<B: Backend>(lane: Lane<B>, data: SliceMut<B, u32>) {
    // SAFETY: not kept, on purpose. The address is within the allocation, and the checker stops it.
    unsafe { data.write_unchecked(lane.local_index(), 1) };
}

#[test]
fn an_unchecked_access_out_of_bounds_is_stopped() {
    let found =
        report(|device, data| unchecked::launch(device, Grid::workgroups(1), data.slice_mut(..6)?));
    assert_eq!(only(found, Problem::OutOfBounds, "lane 6 writes it").count, 2);
}

#[test]
fn launches_are_in_order() {
    assert_clean(report(|device, data| {
        unchecked::launch(device, Grid::workgroups(1), data.slice_mut(1..)?)?;
        unchecked::launch(device, Grid::workgroups(1), data)
    }));
}
