//! Reads and waits as futures.

use std::pin::pin;
use std::task::{Context, Waker};

use khal::prelude::*;
use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use pollster::block_on;

#[kernel(workgroup_size = 4)]
fn number<B: Backend>(lane: Lane<B>, first: u32, output: SliceMut<B, u32>) {
    output.write(lane.global_index(), first + lane.global_index() as u32);
}

/// An executor with several threads needs this.
fn sendable<F: Future + Send>(future: F) -> F {
    future
}

pub fn a_read_sees_the_work_of_every_queue(device: &Device) -> Result<()> {
    let mut output = device.zeros(8)?;
    number::launch(&device.queue(1)?, Grid::covering(8), 10, &mut output)?;
    assert_eq!(block_on(sendable(output.slice(5..)?.to_vec_async()))?, [15, 16, 17]);
    assert!(block_on(output.slice(8..)?.to_vec_async())?.is_empty());
    Ok(())
}

pub fn a_fault_is_reported_once_and_never_lost(device: &Device) -> Result<()> {
    let mut output = device.zeros(3)?;
    number::launch(device, Grid::covering(4), 0, &mut output)?;
    crate::refused(block_on(output.to_vec_async()), &["number", "index out of bounds"]);
    block_on(sendable(device.synchronize_async()))?;

    number::launch(device, Grid::covering(4), 0, &mut output)?;
    let once = pin!(device.synchronize_async()).poll(&mut Context::from_waker(Waker::noop()));
    let reported = match once {
        std::task::Poll::Ready(reported) => reported,
        std::task::Poll::Pending => block_on(device.synchronize_async()),
    };
    crate::refused(reported, &["number", "index out of bounds"]);
    Ok(())
}

pub fn a_recording_refuses_them(device: &Device) -> Result<()> {
    let buffer = device.zeros::<u32>(1)?;
    let read = device.record(|| block_on(buffer.to_vec_async()).map(drop));
    crate::refused(read, &["read a buffer", "recording"]);
    crate::refused(device.record(|| block_on(device.synchronize_async())), &["wait", "recording"]);
    Ok(())
}

pub fn iterators_give_their_results(device: &Device) -> Result<()> {
    block_on(sendable(async {
        let values = device.upload(&Vec::from_iter(0..1000u32))?;
        let odd = values.par_iter().copied().filter(|it| it % 2 == 1).collect_async().await?;
        assert_eq!(odd.par_iter().copied().sum_async::<u32>().await?, 250_000);
        Ok(())
    }))
}
