//! khal in a program whose own CUDA goes through `cudarc`, as candle's does.

use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaGraph, CudaSlice, CudaStream, DevicePtr};
use khal::{Buffer, Device, Grid, Result};
use khal_algorithms::{Algorithms, Sum};
use khal_std::prelude::*;
use khal_test::{Suite, tests};

use crate::kernels::{add, bump, churn, round_trip};
use crate::{across, refused};

pub fn add_to(suite: Suite) -> Suite {
    suite.on(
        &["cuda"],
        tests![
            launches_are_in_the_streams_order,
            the_programs_graph_captures_launches,
            a_replay_is_not_cut_short_by_an_earlier_panic,
            a_graph_has_scratch_memory_of_its_own,
            a_library_can_use_khals_buffers,
            another_context_is_another_device,
        ],
    )
}

fn context(like: &Device) -> Arc<CudaContext> {
    let context = CudaContext::new(like.info().index).unwrap();
    // SAFETY: each allocation is used on one stream.
    unsafe { context.disable_event_tracking() };
    context
}

fn device_on(stream: &CudaStream) -> Result<Device> {
    // SAFETY: each test drops the device first.
    unsafe { Device::from_cuda_stream(stream.cu_stream().cast()) }
}

fn borrow(device: &Device, memory: &CudaSlice<u32>) -> Result<Buffer<u32>> {
    // SAFETY: each test keeps the memory, and uses it on the device's stream.
    unsafe { device.borrow_memory(memory.device_ptr(memory.stream()).0, memory.len(), ()) }
}

fn launches_are_in_the_streams_order(opened: &Device) -> Result<()> {
    let (context, one) = (context(opened), Grid::workgroups(1));
    let mut expected = opened.upload(&[5])?;
    churn::launch(opened, one, &mut expected, 3_000_000)?;
    for stream in
        [context.default_stream(), context.per_thread_stream(), context.new_stream().unwrap()]
    {
        let (device, memory) = (device_on(&stream)?, stream.clone_htod(&[5u32]).unwrap());
        churn::launch(&device, one, &mut borrow(&device, &memory)?, 3_000_000)?;
        assert_eq!(stream.clone_dtoh(&memory).unwrap(), expected.to_vec()?);

        // It is the GPU that khal opened for itself.
        let mut own = opened.upload(&[0])?;
        own.copy_from(&borrow(&device, &memory)?)?;
        bump(&device, &mut own)?;
        assert_eq!(own.to_vec()?, [expected.to_vec()?[0] + 1]);
    }
    // A panic outlives the device and the stream on which it happened.
    let (stream, mut own) = (context.new_stream().unwrap(), opened.upload(&[0])?);
    add::launch(&device_on(&stream)?, one, own.slice_mut(..0)?, 1)?;
    drop(stream);
    refused(own.to_vec(), &["panicked"]);

    // SAFETY: a default stream lasts as long as its context.
    let by_number = unsafe { Device::from_cuda_gpu(opened.info().index, ptr::null_mut()) }?;
    round_trip(&by_number)?;
    // A new thread has no current context.
    // SAFETY: likewise.
    let on_a_new_thread = || round_trip(&unsafe { Device::from_cuda_stream(ptr::null_mut()) }?);
    std::thread::spawn(on_a_new_thread).join().unwrap()
}

/// Everything that khal does for the first launch happens within the capture.
fn the_programs_graph_captures_launches(opened: &Device) -> Result<()> {
    let stream = context(opened).new_stream().unwrap();
    let memory = stream.clone_htod(&[0u32]).unwrap();
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    let device = device_on(&stream)?;
    let mut data = borrow(&device, &memory)?;
    bump(&device, &mut data)?;
    add::launch(&device, Grid::workgroups(1), data.slice_mut(..0)?, 1)?;
    refused(data.to_vec(), &["read a buffer", "captured"]);
    refused(data.write(&[1]), &["write", "captured"]);
    refused(device.synchronize(), &["wait", "captured"]);
    drop(data);
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags).unwrap().unwrap();

    device.synchronize()?;
    for count in 1..=3 {
        graph.launch().unwrap();
        assert_eq!(stream.clone_dtoh(&memory).unwrap(), [count]);
        refused(device.synchronize(), &["panicked", "kernels.rs"]);
    }
    Ok(())
}

fn capture(stream: &Arc<CudaStream>, work: impl FnOnce() -> Result<()>) -> Result<CudaGraph> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    let outcome = work();
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    let graph = stream.end_capture(flags).unwrap().unwrap();
    outcome.map(|()| graph)
}

/// Its loop looks like a spin loop, and so ends once the launch has faulted.
#[kernel(workgroup_size = 1)]
fn count_up<B: Backend>(_: Lane<B>, index: &[u32], counters: SliceMut<B, u32>) {
    let counter = counters.atomic(index[0] as usize);
    while counter.fetch_add(1, Ordering::Relaxed) < 999 {}
}

fn a_replay_is_not_cut_short_by_an_earlier_panic(opened: &Device) -> Result<()> {
    let stream = context(opened).new_stream().unwrap();
    let [mut index, counter] = [1, 0].map(|value| stream.clone_htod(&[value]).unwrap());
    let device = device_on(&stream)?;
    let graph = capture(&stream, || {
        let (index, mut counter) = (borrow(&device, &index)?, borrow(&device, &counter)?);
        count_up::launch(&device, Grid::workgroups(1), &index, &mut counter)
    })?;
    graph.launch().unwrap();
    stream.memset_zeros(&mut index).unwrap();
    graph.launch().unwrap();
    assert_eq!(stream.clone_dtoh(&counter).unwrap(), [1000]);
    refused(device.synchronize(), &["panicked"]);
    Ok(())
}

fn a_graph_has_scratch_memory_of_its_own(opened: &Device) -> Result<()> {
    let stream = context(opened).new_stream().unwrap();
    let (device, len) = (device_on(&stream)?, 100_000);
    let (ones, mut sums) = (device.upload(&vec![1u32; len])?, device.zeros(len)?);
    let mut algorithms = Algorithms::new(&device);
    algorithms.scan(&ones, &mut sums, Sum)?;
    let words = algorithms.scratch_bytes() / 4;
    let graph = capture(&stream, || {
        refused(algorithms.reduce(&ones, Sum), &["captured"]);
        algorithms.scan(&ones, &mut sums, Sum)
    })?;
    drop(algorithms);
    let next = device.upload(&vec![7u32; words])?;
    for _ in 0..2 {
        sums.fill(0)?;
        graph.launch().unwrap();
        assert_eq!(sums.to_vec()?, Vec::from_iter(1..=len as u32));
    }
    assert_eq!(next.to_vec()?, vec![7; words]);
    Ok(())
}

fn a_library_can_use_khals_buffers(opened: &Device) -> Result<()> {
    let (_context, queue) = (context(opened), opened.queue(1)?);
    let (mut source, mut target) = (opened.upload(&[5])?, opened.zeros::<u32>(1)?);
    churn::launch(opened, Grid::workgroups(1), &mut source, 3_000_000)?;
    let (from, to) = (source.address(), target.address());
    queue.enqueue(&[source.cast()?], &mut [target.cast_mut()?], || {
        let stream = khal::cuda::stream(&queue)?.cast();
        // SAFETY: both have four bytes.
        unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, 4, stream) }.result().unwrap();
        Ok(())
    })?;
    assert_eq!(target.to_vec()?, source.to_vec()?);
    refused(khal::cuda::stream(&*Device::cpu()?), &["cpu:0", "not a CUDA device"]);
    Ok(())
}

/// Copies between the two are direct, as those between two GPUs are.
fn another_context_is_another_device(opened: &Device) -> Result<()> {
    let (primary, mut raw) = (context(opened), ptr::null_mut());
    // SAFETY: the context is destroyed after the device.
    unsafe {
        sys::cuCtxCreate_v2(&mut raw, 0, primary.cu_device()).result().unwrap();
        let (other, own) =
            (Device::from_cuda_context(raw.cast(), ptr::null_mut())?, opened.queue(3)?);
        refused(bump(&other, &mut opened.zeros(1)?), &["another device"]);
        let stream = primary.new_stream().unwrap();
        refused(
            Device::from_cuda_context(raw.cast(), stream.cu_stream().cast()),
            &["another context"],
        );
        for test in [across::copies, across::events, across::errors] {
            test(&own, &other).and(test(&other, &own))?;
        }
        opened.queue(1)?.synchronize().and(own.synchronize())?;
        drop(other);
        sys::cuCtxDestroy_v2(raw).result().unwrap();
    }
    Ok(())
}
