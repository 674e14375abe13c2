//! khal on a program's own wgpu device. wgpu's default handler of errors panics, so none may reach it.

use std::sync::{Arc, mpsc};

use khal::prelude::*;
use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;
use pollster::block_on;
use wgpu::BufferUsages as Usages;

use crate::kernels::{add, bump, round_trip};
use crate::refused;

const NEEDED: Usages = Usages::STORAGE.union(Usages::COPY_SRC).union(Usages::COPY_DST);

fn adapter(like: &Device) -> wgpu::Adapter {
    let all = block_on(wgpu::Instance::default().enumerate_adapters(wgpu::Backends::PRIMARY));
    all.into_iter().find(|adapter| adapter.get_info().name == like.info().name).unwrap()
}

/// A device with wgpu's default limits, and khal on it.
fn own_device(like: &Device) -> Result<(wgpu::Device, wgpu::Queue, Device)> {
    let (gpu, queue) = block_on(adapter(like).request_device(&Default::default())).unwrap();
    Device::from_wgpu(&gpu, &queue).map(|device| (gpu, queue, device))
}

fn create(gpu: &wgpu::Device, size: u64, usage: Usages) -> wgpu::Buffer {
    gpu.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

/// The first word of `buffer`, with no call to khal.
fn first_word(gpu: &wgpu::Device, queue: &wgpu::Queue, buffer: &wgpu::Buffer) -> u32 {
    let staging = create(gpu, 4, Usages::MAP_READ | Usages::COPY_DST);
    let mut encoder = gpu.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, 4);
    queue.submit([encoder.finish()]);
    staging.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    gpu.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    u32::from_le_bytes(*staging.get_mapped_range(..).unwrap().first_chunk().unwrap())
}

#[kernel(workgroup_size = 1)]
fn accumulate<B: Backend>(lane: Lane<B>, input: &[u32], totals: SliceMut<B, u32>) {
    totals.update(lane.global_index(), |total| total + input[lane.global_index()]);
}

pub fn calls_and_submissions_keep_their_order(like: &Device) -> Result<()> {
    let ((gpu, queue, device), grid) = (own_device(like)?, Grid::covering(1));
    let (mut shared, mut private) = (device.shared::<u32>(1, Usages::VERTEX)?, device.zeros(1)?);
    assert!(shared.wgpu().usage().contains(Usages::VERTEX));
    bump(&device, &mut private)?;
    accumulate::launch(&device, grid, &private, &mut shared)?;
    assert_eq!(first_word(&gpu, &queue, shared.wgpu()), 1, "the program sees a launch");

    queue.write_buffer(shared.wgpu(), 0, &10u32.to_le_bytes());
    accumulate::launch(&device, grid, &shared, &mut private)?;
    queue.write_buffer(shared.wgpu(), 0, &100u32.to_le_bytes());
    assert_eq!(private.to_vec()?, [11], "a launch sees the earlier write, and not the later");

    shared.copy_from(&private)?;
    assert_eq!(first_word(&gpu, &queue, shared.wgpu()), 11);
    shared.fill(7)?;
    assert_eq!(first_word(&gpu, &queue, shared.wgpu()), 7);
    shared.write(&[4])?;
    shared.par_iter_mut().for_each(|word| *word *= 2)?;
    let raw = shared.wgpu().clone();
    drop((shared, private, device));
    assert_eq!(first_word(&gpu, &queue, &raw), 8, "the memory outlives khal");
    Ok(())
}

pub fn a_buffer_of_any_size_in_words_can_be_adopted(like: &Device) -> Result<()> {
    let (gpu, queue, device) = own_device(like)?;
    for len in [3, 4, 65] {
        let raw = create(&gpu, 4 * len as u64, NEEDED);
        queue.write_buffer(&raw, 0, &20u32.to_le_bytes());
        let mut adopted = device.adopt_wgpu::<u32>(&raw, len)?;
        let ones = device.upload(&vec![1; len])?;
        accumulate::launch(&device, Grid::covering(len), &ones, &mut adopted)?;
        assert_eq!(first_word(&gpu, &queue, &raw), 21);
        assert_eq!(adopted.slice(1..)?.to_vec()?, vec![1; len - 1]);
    }
    Ok(())
}

pub fn what_cannot_be_shared_is_refused(like: &Device) -> Result<()> {
    let (gpu, _, device) = own_device(like)?;
    let adopt = |raw: &wgpu::Buffer, len| device.adopt_wgpu::<u32>(raw, len);
    refused(adopt(&create(&gpu, 16, Usages::STORAGE), 4), &["lack COPY_SRC and COPY_DST"]);
    refused(adopt(&create(&gpu, 18, NEEDED), 4), &["18", "multiple of 4"]);
    let raw = create(&gpu, 16, NEEDED);
    refused(adopt(&raw, 5), &["16 bytes do not hold 5 of `u32`"]);
    let first = adopt(&raw, 4)?;
    refused(adopt(&raw, 4), &["a khal buffer already"]);
    drop(first);
    adopt(&raw, 4)?;

    refused(device.shared::<u32>(1, Usages::MAP_READ), &["make a buffer", "MAP"]);
    assert!(matches!(device.shared::<u64>(usize::MAX, NEEDED), Err(Error::OutOfMemory { .. })));
    refused(Device::cpu()?.shared::<u32>(1, Usages::VERTEX), &["cpu:0", "not a WebGPU device"]);
    let (other_gpu, other_queue, _) = own_device(like)?;
    refused(Device::from_wgpu(&gpu, &other_queue), &["queue", "another device"]);
    let foreign = create(&other_gpu, 16, NEEDED);
    refused(adopt(&foreign, 4).and_then(|mut it| it.fill(0)), &["Device"]);
    round_trip(&device)
}

pub fn a_destroyed_buffer_fails_only_its_own_command(like: &Device) -> Result<()> {
    let ((gpu, _, device), (sender, errors)) = (own_device(like)?, mpsc::channel());
    gpu.on_uncaptured_error(Arc::new(move |error| sender.send(error.to_string()).unwrap()));
    let (mut shared, mut private) = (device.shared(1, Usages::VERTEX)?, device.zeros(1)?);
    shared.wgpu().destroy();
    bump(&device, &mut private)?;
    refused(add::launch(&device, Grid::workgroups(1), &mut shared, 1), &["destroyed"]);
    refused(shared.to_vec(), &["destroyed"]);
    assert_eq!(private.to_vec()?, [1]);
    create(&gpu, 4, Usages::empty());
    assert_eq!(errors.try_iter().count(), 1, "the handler has only the program's own error");
    Ok(())
}

pub fn a_lost_device_is_an_error(like: &Device) -> Result<()> {
    type Wait = fn(&Device, &khal::Buffer<u32>) -> Result<()>;
    let waits: [Wait; 6] = [
        |device, _| device.zeros::<u32>(1).map(drop),
        |_, data| data.to_vec().map(drop),
        |_, data| block_on(data.to_vec_async()).map(drop),
        |device, _| device.synchronize(),
        |device, _| block_on(device.synchronize_async()),
        |device, _| device.event()?.wait(),
    ];
    for wait in waits {
        let (gpu, _, device) = own_device(like)?;
        let mut data = device.zeros(1)?;
        bump(&device, &mut data)?;
        gpu.destroy();
        refused(wait(&device, &data), &["the device is lost"]);
        refused(bump(&device, &mut data), &["the device is lost"]);
    }
    Ok(())
}

pub fn a_requested_device_has_both_sides_needs(like: &Device) -> Result<()> {
    let (adapter, required_features) = (adapter(like), wgpu::Features::DEPTH32FLOAT_STENCIL8);
    let descriptor = wgpu::DeviceDescriptor { required_features, ..Default::default() };
    let (gpu, _, device) = block_on(khal::wgpu::request_device(&adapter, &descriptor))?;
    assert!(gpu.features().contains(required_features));
    let best = Device::open(&format!("webgpu:{}", like.info().index))?;
    let summary =
        |device: &Device| format!("{:?}", (device.info().limits, &device.info().features));
    assert_eq!(summary(&device), summary(&best));
    round_trip(&device)
}
