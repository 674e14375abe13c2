//! What the module `wgpu` calls in `khal-backend-webgpu`, for a device build, which has no drivers.

use khal_runtime::{Buffer, Context, Result};
use wgpu::{Adapter, BufferUsages, Device, DeviceDescriptor, Queue};

pub async fn request_device(_: &Adapter, _: &DeviceDescriptor<'_>) -> Result<(Device, Queue)> {
    never()
}

pub fn adopt_device(_: &Device, _: &Queue) -> Result<Context> {
    never()
}

pub fn shared_buffer<T>(
    _: &Context,
    _: usize,
    _: BufferUsages,
) -> Result<(Buffer<T>, wgpu::Buffer)> {
    never()
}

pub fn adopt_buffer<T>(_: &Context, _: &wgpu::Buffer, _: usize) -> Result<Buffer<T>> {
    never()
}

fn never<T>() -> T {
    unreachable!("a device build never runs")
}
