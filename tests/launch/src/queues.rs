//! Several queues, and the events between them.

use std::thread;

use khal::{Buffer, BufferSlice, BufferSliceMut, Context, Cpu, Device, DeviceKind, Error, Event};
use khal::{Grid, HostDevice, MAX_QUEUES, Recording, Result};
use khal_std::prelude::*;

use crate::buffers::still_works;
use crate::refused;

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Device, Context, HostDevice<Cpu>, Event, Recording, Error)>();
    crosses_threads::<(Buffer<u32>, BufferSlice<u32>, BufferSliceMut<u32>)>();
};

const LEN: usize = 256;

/// Adds `amount`, after `delay` rounds of work that the load depends on.
#[kernel(workgroup_size = 64)]
fn slow_add<B: Backend>(
    lane: Lane<B>,
    input: &[u32],
    amount: u32,
    delay: u32,
    output: SliceMut<B, u32>,
) {
    // The square of an odd number is odd, so the offset is zero.
    let odd = (0..delay).fold(amount | 1, |odd, _| odd.wrapping_mul(odd).wrapping_add(delay << 1));
    let at = lane.global_index();
    output.write(at, input[at + (!odd & 1) as usize] + amount);
}

/// On a GPU it takes milliseconds, in which work that did not wait for it would overtake it.
pub fn add_slowly(
    device: &Device,
    input: &Buffer<u32>,
    amount: u32,
    output: &mut Buffer<u32>,
) -> Result<()> {
    let delay = if device.info().kind == DeviceKind::DiscreteGpu { 2_000_000 } else { 10 };
    slow_add::launch(device, Grid::covering(LEN), input, amount, delay, output)
}

fn add(device: &Device, input: &Buffer<u32>, amount: u32, output: &mut Buffer<u32>) -> Result<()> {
    slow_add::launch(device, Grid::covering(LEN), input, amount, 0, output)
}

/// Queues 1 and 2. Loading a kernel can wait for the device, so each has loaded this one.
fn two_queues(device: &Device) -> Result<(Device, Device)> {
    let queues = (device.queue(1)?, device.queue(2)?);
    for queue in [&queues.0, &queues.1] {
        add(queue, &queue.zeros(LEN)?, 0, &mut queue.zeros(LEN)?)?;
        queue.synchronize()?;
    }
    Ok(queues)
}

pub fn an_event_orders_two_queues(device: &Device) -> Result<()> {
    let (first, second) = two_queues(device)?;
    let (input, mut middle) = (first.upload(&[1; LEN])?, first.zeros(LEN)?);
    let mut output = second.zeros(LEN)?;
    add_slowly(&first, &input, 10, &mut middle)?;
    let event = first.event()?;
    second.wait_for(&event)?;
    add(&second, &middle, 100, &mut output)?;
    second.event()?.wait()?;
    event.wait()?;
    first.wait_for(&event)?;
    assert_eq!(output.to_vec()?, [111; LEN]);
    Ok(())
}

pub fn uses_of_one_buffer_keep_their_order(device: &Device) -> Result<()> {
    let (first, second) = two_queues(device)?;
    let ones = device.upload(&[1; LEN])?;
    let [mut a, mut b, mut c] = [device.zeros(LEN)?, device.zeros(LEN)?, device.zeros(LEN)?];
    add_slowly(&first, &ones, 10, &mut a)?;
    add(&second, &a, 100, &mut b)?;
    assert_eq!(b.to_vec()?, [111; LEN], "a read after a write");
    add_slowly(&first, &a, 1, &mut c)?;
    add(&second, &ones, 0, &mut a)?;
    assert_eq!(c.to_vec()?, [12; LEN], "a write after a read");
    add_slowly(&first, &ones, 1, &mut b)?;
    add(&second, &ones, 2, &mut b)?;
    assert_eq!(b.to_vec()?, [3; LEN], "a write after a write");
    add_slowly(&first, &a, 5, &mut b)?;
    a.fill(50)?;
    c.copy_from(&b)?;
    assert_eq!(c.to_vec()?, [6; LEN], "transfers");
    Ok(())
}

pub fn a_buffer_in_use_elsewhere_can_be_dropped(device: &Device) -> Result<()> {
    let (first, second) = two_queues(device)?;
    for round in 0..4 {
        let (input, mut unread) = (first.upload(&[round; LEN])?, first.zeros(LEN)?);
        let mut output = second.zeros(LEN)?;
        add_slowly(&second, &input, 10, &mut output)?;
        add_slowly(&second, &input, 20, &mut unread)?;
        drop((input, unread));
        // These are likely to get the memory that was just freed.
        let fresh = [first.upload(&[77u32; LEN])?, first.upload(&[77; LEN])?];
        first.synchronize()?;
        assert_eq!(output.to_vec()?, [round + 10; LEN]);
        assert_eq!([fresh[0].to_vec()?, fresh[1].to_vec()?], [[77; LEN]; 2]);
    }
    Ok(())
}

pub fn a_fault_follows_its_results(device: &Device) -> Result<()> {
    let (first, second) = two_queues(device)?;
    let (empty, mut spoilt) = (first.zeros(0)?, first.zeros(LEN)?);
    let (mut derived, apart) = (device.zeros(LEN)?, second.upload(&[4u32])?);
    device.synchronize()?;
    add(&first, &empty, 1, &mut spoilt)?;
    assert_eq!(apart.to_vec()?, [4], "another queue is not told");
    first.event()?.wait()?;
    add(&second, &spoilt, 1, &mut derived)?;
    refused(derived.to_vec(), &["slow_add", "panicked"]);
    first.synchronize()?;

    // This wait for `second` covers work that came after the event, and so its sources too.
    device.wait_for(&second.event()?)?;
    add(&first, &empty, 1, &mut spoilt)?;
    add(&second, &spoilt, 1, &mut second.zeros(LEN)?)?;
    refused(device.synchronize(), &["slow_add", "panicked"]);

    add(&first, &empty, 1, &mut spoilt)?;
    add(&second, &empty, 1, &mut second.zeros(LEN)?)?;
    second.wait_for(&first.event()?)?;
    let error = refused(second.synchronize(), &["slow_add"]);
    assert!(matches!(&error, Error::Fault(fault) if fault.later.len() == 1), "{error}");
    first.synchronize()
}

pub fn threads_share_buffers(device: &Device) -> Result<()> {
    let ones = device.upload(&[1; LEN])?;
    let mut whole = device.zeros(MAX_QUEUES * LEN)?;
    let work = |number: usize, mut part: BufferSliceMut<u32>| {
        let (queue, grid) = (device.queue(number)?, Grid::covering(LEN));
        (0..20).try_for_each(|round| {
            slow_add::launch(&queue, grid, &ones, round + number as u32, 0, &mut part)
        })
    };
    let (mut low, high) = whole.split_at_mut(2 * LEN)?;
    let (a, b) = low.split_at_mut(LEN)?;
    thread::scope(|scope| {
        let threads = [(0, a), (3, b), (MAX_QUEUES - 1, high)]
            .map(|(number, part)| scope.spawn(move || work(number, part)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(whole.slice(..3 * LEN)?.to_vec()?, [[20; LEN], [23; LEN], [35; LEN]].concat());
    Ok(())
}

pub fn bad_queues_and_events_are_refused(device: &Device) -> Result<()> {
    refused(device.queue(MAX_QUEUES), &["number of a queue is 16", "limit of 15"]);
    refused(device.wait_for(&Device::cpu()?.event()?), &["another device", "cpu:0"]);
    still_works(device)
}
