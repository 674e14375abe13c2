//! Kernels that know nothing of this backend reach it, through `B::` and through `sync::`.

use khal::{Grid, HostDevice};
use khal_std::prelude::*;
use khal_std::sync;
use traffic::{Counting, Traffic, measure};

#[kernel(workgroup_size = 64)]
fn both_ways<B: Backend>(lane: Lane<B>, out: SliceMut<B, f32>, tile: WorkgroupArray<B, u16, 64>) {
    tile.write(lane.local_index(), 1);
    B::workgroup_barrier(Scope::Workgroup, Semantics::ACQUIRE_RELEASE);
    let value = tile.read(63 - lane.local_index());
    sync::workgroup_memory_barrier_with_group_sync();
    let sum = sync::subgroup_f_add(value.into());
    out.write(lane.global_index(), sum);
}

#[test]
fn each_line_has_its_own_counts() -> khal::Result<()> {
    let device = HostDevice::<Counting>::new()?;
    let mut out = device.zeros(128)?;
    let profile = measure(|| both_ways::launch(&device, Grid::covering(128), &mut out))?;
    assert_eq!(out.to_vec()?, [32.0; 128]);
    let none = Traffic::default();
    let expected = [
        Traffic { bytes_written: 2 * 128, ..none },
        Traffic { barriers: 128, ..none },
        Traffic { bytes_read: 2 * 128, ..none },
        Traffic { barriers: 128, ..none },
        // The default reduction over 32 lanes is five steps of two shuffles, and a broadcast.
        Traffic { shuffles: 11 * 128, ..none },
        Traffic { bytes_written: 4 * 128, ..none },
    ];
    assert_eq!(profile.0, (10..).map(|line| (file!(), line)).zip(expected).collect());
    Ok(())
}

/// The suite's kernel for the free functions has 135 lanes, which wait only through `sync::`.
#[test]
fn the_free_functions_of_another_crate_are_counted() -> khal_conformance::Outcome {
    let device = HostDevice::<Counting>::new()?;
    let cases = khal_conformance::cases();
    let case = cases.iter().find(|case| case.name() == "paths::sync").expect("the suite has it");
    let profile = measure(|| case.run(&device))?;
    let total = |field: fn(&Traffic) -> usize| profile.0.values().map(field).sum::<usize>();
    assert_eq!(total(|line| line.barriers), 3 * 135);
    assert_eq!(total(|line| line.shuffles), 2 * 11 * 135);
    assert_eq!(total(|line| line.bytes_read), 3 * 4 * 135);
    Ok(())
}

/// Each element goes into workgroup memory, out of it, and into the output.
#[test]
fn an_algorithm_from_a_library_is_counted() -> khal::Result<()> {
    let device = HostDevice::<Counting>::new()?;
    let (input, mut output) =
        (device.upload(&Vec::from_iter(0..128 * 128u32))?, device.zeros(128 * 128)?);
    let mut algorithms = khal_algorithms::Algorithms::new(&device);
    let profile = measure(|| algorithms.transpose(&input, &mut output, [128, 128]))?;
    assert_eq!(
        output.to_vec()?,
        Vec::from_iter((0..128 * 128).map(|at| at % 128 * 128 + at / 128))
    );
    let total = |field: fn(&Traffic) -> usize| profile.0.values().map(field).sum::<usize>();
    let bytes = 4 * input.len();
    assert_eq!(
        [total(|line| line.bytes_read), total(|line| line.bytes_written)],
        [bytes, 2 * bytes]
    );
    Ok(())
}
