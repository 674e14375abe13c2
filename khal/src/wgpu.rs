//! Kernels on the device and the buffers of a program that uses wgpu 31. It needs the feature `wgpu`.
//!
//! A launch, write, copy or fill that uses a [`SharedBuffer`] is submitted to the program's queue before
//! it returns, after all of khal's earlier work. So khal's calls and the program's submissions take
//! effect in the order in which they were made.
//!
//! ```no_run
//! # async fn draw(adapter: &wgpu::Adapter) -> khal::Result<()> {
//! let (gpu, queue, device) = khal::wgpu::request_device(adapter, &Default::default()).await?;
//! let mut points = device.shared::<[f32; 2]>(1000, wgpu::BufferUsages::VERTEX)?;
//! points.fill([0.5, 0.5])?;
//! let vertices: wgpu::BufferSlice = points.wgpu().slice(..);
//! # Ok(())
//! # }
//! ```

use std::fmt;

use bytemuck::Pod;
#[cfg(not(khal_device))]
use khal_backend_webgpu as backend;
use khal_runtime::{Buffer, BufferSlice, BufferSliceMut, Result};
use khal_std::glue::{Readable, Writable};

use crate::Device;
#[cfg(khal_device)]
use crate::interop::wgpu_stand_ins as backend;

/// Requests a device from `adapter`, and opens khal on it.
///
/// The device has what `descriptor` asks for, the adapter's best limits, and the optional features that
/// make kernels faster.
pub async fn request_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<(wgpu::Device, wgpu::Queue, Device)> {
    let (gpu, queue) = backend::request_device(adapter, descriptor).await?;
    let device = Device::from_wgpu(&gpu, &queue)?;
    Ok((gpu, queue, device))
}

impl Device {
    /// The program's own wgpu device, with the limits and features that it was given. khal leaves its
    /// handlers of errors and of loss alone.
    pub fn from_wgpu(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        backend::adopt_device(device, queue).map(Self)
    }

    /// A buffer of `len` zeroed elements that wgpu can use too.
    ///
    /// The `wgpu::Buffer` has `usages`, as well as `STORAGE`, `COPY_SRC` and `COPY_DST`. Its size is
    /// rounded up to a multiple of 16 bytes.
    pub fn shared<T: Pod>(
        &self,
        len: usize,
        usages: wgpu::BufferUsages,
    ) -> Result<SharedBuffer<T>> {
        let (buffer, raw) = backend::shared_buffer(self, len, usages)?;
        Ok(SharedBuffer { buffer, raw })
    }

    /// A buffer over the first `len` elements of the program's own, with no copy.
    ///
    /// `buffer` must be of this device, have the usages `STORAGE`, `COPY_SRC` and `COPY_DST`, and not be
    /// a khal buffer already. Its size must be a multiple of 4 bytes, and should be one of 16:
    /// otherwise a launch that takes its last elements works on a copy.
    pub fn adopt_wgpu<T: Pod>(&self, buffer: &wgpu::Buffer, len: usize) -> Result<SharedBuffer<T>> {
        let raw = buffer.clone();
        Ok(SharedBuffer { buffer: backend::adopt_buffer(self, buffer, len)?, raw })
    }
}

/// A [`Buffer`] that is also a `wgpu::Buffer`.
///
/// Its elements are `Pod`, since wgpu can write any bytes to them. Outside a browser, dropping it waits
/// for the work that has been submitted. The memory lasts for as long as either side holds it.
///
/// It has a `Buffer`'s methods, but lends no `&mut Buffer`, since a swap would leave wgpu with the old memory:
///
/// ```compile_fail,E0596
/// fn swap(plain: &mut khal::Buffer<u32>, shared: &mut khal::wgpu::SharedBuffer<u32>) {
///     std::mem::swap(plain, shared)
/// }
/// ```
pub struct SharedBuffer<T> {
    buffer: Buffer<T>,
    raw: wgpu::Buffer,
}

impl<T> SharedBuffer<T> {
    /// The same memory, for wgpu.
    pub fn wgpu(&self) -> &wgpu::Buffer {
        &self.raw
    }
}

khal_runtime::wrap_buffer!(SharedBuffer);

impl<T: Pod> Readable<T> for SharedBuffer<T> {
    fn elements(&self) -> BufferSlice<'_, T> {
        self.into()
    }
}

impl<T: Pod> Writable<T> for SharedBuffer<T> {
    fn elements_mut(&mut self) -> BufferSliceMut<'_, T> {
        self.into()
    }
}

impl<T: Pod> fmt::Debug for SharedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.buffer.fmt(f)
    }
}
