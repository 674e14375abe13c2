//! Work that is recorded once and replayed.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::arguments::unpack;
use crate::buffers::{add, still_works};
use crate::grids::visit;
use crate::indirect::{grow, pass_round, weight};
use crate::queues::add_slowly;
use crate::refused;

const LEN: usize = 256;

pub fn each_replay_does_the_work_again(device: &Device) -> Result<()> {
    let (grid, mut a, mut b) = (Grid::covering(LEN), device.zeros(LEN)?, device.zeros(LEN)?);
    let (mut copy, mut triples) = (device.zeros(LEN)?, device.zeros::<[u8; 3]>(30_000)?);
    let recording = device.record(|| {
        add::<u32>::launch(device, grid, &a, 1, &mut b)?;
        copy.copy_from(&b)?;
        add::<u32>::launch(device, grid, &b, 2, &mut a)?;
        b.fill(9)?;
        b.slice_mut(..2)?.write(&[7, 8])?;
        triples.fill([1, 2, 3])
    })?;
    assert_eq!([a.to_vec()?, b.to_vec()?], [[0; LEN]; 2], "nothing has run yet");
    (0..100).try_for_each(|_| recording.replay())?;
    assert_eq!([a.to_vec()?, copy.to_vec()?], [[300; LEN], [298; LEN]]);

    a.fill(1000)?;
    triples.fill([0; 3])?;
    recording.replay()?;
    assert_eq!((a.to_vec()?, b.slice(..3)?.to_vec()?), (vec![1003; LEN], vec![7, 8, 9]));
    assert!(triples.to_vec()? == [[1, 2, 3]; 30_000]);
    device.record(|| Ok(()))?.replay()
}

pub fn large_arguments_and_grids_are_kept(device: &Device) -> Result<()> {
    let (mut outputs, mut visits) = (device.zeros(3 * 64)?, device.zeros(140_001)?);
    let mut work = || {
        for (at, factor) in [(0, 3), (64, 5), (128, 7)] {
            let values = std::array::from_fn(|at| at as u32 * factor);
            unpack::<996>::launch(
                device,
                Grid::workgroups(1),
                outputs.slice_mut(at..at + 64)?,
                values,
            )?;
        }
        visit::launch(device, Grid::workgroups(140_001), &mut visits)
    };
    let recording = device.record(&mut work)?;
    work()?;
    let expected = outputs.to_vec()?;
    outputs.fill(0)?;
    recording.replay()?;
    assert_eq!(outputs.to_vec()?, expected);
    assert!(visits.to_vec()? == vec![2 * weight([140_001, 1, 1]); 140_001]);
    Ok(())
}

pub fn buffers_live_as_long_as_the_recording(device: &Device) -> Result<()> {
    let (queue, mut output) = (device.queue(1)?, device.zeros(LEN)?);
    queue.synchronize()?;
    device.synchronize()?;
    let before = device.allocated_bytes();
    let input = device.upload(&[5; LEN])?;
    let recording = queue.record(|| {
        let (mut own, mut middle) = (queue.upload(&[100; LEN])?, queue.zeros(LEN)?);
        add::<u32>::launch(&queue, Grid::covering(LEN), &own, 1, &mut middle)?;
        add::<u32>::launch(
            &queue,
            Grid::covering(1),
            middle.slice(..1)?,
            1,
            output.slice_mut(..1)?,
        )?;
        own.fill(0)?;
        add_slowly(&queue, &input, 1, &mut middle)?;
        output.slice_mut(1..)?.copy_from(middle.slice(1..)?)
    })?;
    drop(input);
    let fresh = [device.upload(&[77u32; LEN])?, queue.upload(&[77; LEN])?];
    recording.replay()?;
    recording.replay()?;
    drop(recording);
    assert_eq!(output.to_vec()?, [&[102], &[6; LEN - 1][..]].concat());
    assert_eq!([fresh[0].to_vec()?, fresh[1].to_vec()?], [[77; LEN]; 2]);
    drop(fresh);
    queue.synchronize()?;
    device.synchronize()?;
    assert_eq!(device.allocated_bytes(), before);
    Ok(())
}

#[kernel(workgroup_size = 32)]
fn insist<B: Backend>(_: Lane<B>, flag: &[u32]) {
    assert!(flag[0] == 0, "the flag is set");
}

pub fn each_replay_reports_its_faults(device: &Device) -> Result<()> {
    let mut flag = device.zeros(1)?;
    let recording = device.record(|| insist::launch(device, Grid::workgroups(2), &flag))?;
    recording.replay()?;
    device.synchronize()?;
    flag.fill(1)?;
    for replays in [1, 3] {
        (0..replays).try_for_each(|_| recording.replay())?;
        let error = refused(device.synchronize(), &["insist", "recordings.rs", "the flag is set"]);
        assert!(matches!(&error, Error::Fault(it) if it.later.len() == replays - 1), "{error}");
    }
    flag.fill(0)?;
    recording.replay()?;
    device.synchronize()
}

pub fn an_indirect_grid_is_read_each_time(device: &Device) -> Result<()> {
    let (mut count, mut visits) = (device.upload(&[0, 1, 1])?, device.zeros(4)?);
    let mut copy = device.zeros(4)?;
    let recording = device.record(|| {
        grow::launch(device, Grid::workgroups(1), [1, 0, 0], &mut count)?;
        visit::launch(device, Grid::indirect(&count), &mut visits)?;
        copy.copy_from(&visits)
    })?;
    (0..3).try_for_each(|_| recording.replay())?;
    let [one, two, three] = [1, 2, 3].map(|x| weight([x, 1, 1]));
    assert_eq!(copy.to_vec()?, [one + two + three, two + three, three, 0]);
    count.write(&[0, u32::MAX, 1])?;
    refused(recording.replay().and_then(|()| device.synchronize()), &["visit", "along y"]);
    Ok(())
}

pub fn the_device_barrier_replays(device: &Device) -> Result<()> {
    device.opt_in("device-barrier");
    if device.info().backend == "webgpu" {
        refused(pass_round::resident_workgroups(device), &["needs `device-barrier`"]);
        return Ok(());
    }
    let groups = pass_round::resident_workgroups(device)?.min(8);
    let mut slots = device.zeros(32 * groups)?;
    let recording =
        device.record(|| pass_round::launch(device, Grid::workgroups(groups), &mut slots))?;
    (0..5).try_for_each(|_| recording.replay())?;
    assert!(slots.to_vec()? == vec![5; 32 * groups]);
    Ok(())
}

/// A replay has no borrow of its buffers, so nothing but the runtime keeps a reader out of it.
pub fn other_threads_never_see_half_a_replay(device: &Device) -> Result<()> {
    let (queue, mut buffer) = (device.queue(1)?, device.upload(&[2u32; 1 << 14])?);
    let recording = queue.record(|| buffer.fill(1).and_then(|()| buffer.fill(2)))?;
    thread::scope(|scope| {
        let reader = scope.spawn(|| {
            (0..100).try_for_each(|_| buffer.to_vec().map(|seen| assert!(seen == [2; 1 << 14])))
        });
        while !reader.is_finished() {
            recording.replay()?;
            thread::yield_now();
        }
        reader.join().unwrap()
    })
}

pub fn only_this_thread_and_device_are_recorded(device: &Device) -> Result<()> {
    let other = Device::cpu()?;
    let (mut near, mut far) = (device.zeros::<u32>(1)?, other.zeros::<u32>(1)?);
    let recording = device.record(|| {
        thread::scope(|scope| scope.spawn(|| near.fill(1)).join().unwrap())?;
        far.fill(2)
    })?;
    assert_eq!([near.to_vec()?, far.to_vec()?], [[1], [2]]);
    near.fill(0)?;
    recording.replay()?;
    assert_eq!(near.to_vec()?, [0]);
    Ok(())
}

pub fn what_cannot_be_recorded_is_refused(device: &Device) -> Result<()> {
    let (flag, queue, event) = (device.zeros::<u32>(1)?, device.queue(1)?, device.event()?);
    let empty = device.record(|| Ok(()))?;
    let attempts: [(&dyn Fn() -> Result<()>, &str); 8] = [
        (&|| flag.to_vec().map(drop), "read a buffer"),
        (&|| device.synchronize(), "wait for the device"),
        (&|| device.event().map(drop), "make an event"),
        (&|| device.wait_for(&event), "wait for an event"),
        (&|| device.start_timer().map(drop), "start a timer"),
        (&|| empty.replay(), "replay"),
        (&|| device.record(|| Ok(())).map(drop), "another recording"),
        (
            &|| insist::launch(&queue, Grid::workgroups(1), &flag),
            "`launch::recordings::insist` on queue 1",
        ),
    ];
    for (attempt, words) in attempts {
        refused(device.record(attempt), &[words, "while recording"]);
    }
    let unwinds = AssertUnwindSafe(|| device.record(|| resume_unwind(Box::new(()))));
    assert!(catch_unwind(unwinds).is_err());
    still_works(device)
}
