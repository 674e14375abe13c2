//! The device and the buffers of a program that uses wgpu itself.

use std::sync::{Arc, Mutex, Weak};

use bytemuck::Pod;
use khal_runtime::{Buffer, Context, Error, Result};

use super::memory::{self, Entry};
use super::outcomes::Loss;
use super::queue::Queue;
use super::{GATE, WebGpuDriver, lock};

/// Takes an adopted buffer out of the driver when it is dropped.
struct Loan(Weak<Mutex<Queue>>, u64);

impl Drop for Loan {
    fn drop(&mut self) {
        if let Ok(_call) = GATE.enter()
            && let Some(queue) = self.0.upgrade()
        {
            // It fails only on a lost device, which the next call reports.
            let _ = lock(&queue).free(self.1);
        }
    }
}

/// khal on the program's own `device`, within the limits and features that it has.
pub fn adopt_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Context> {
    // A browser's handles cannot be compared.
    if !cfg!(target_family = "wasm") && device.queue() != *queue {
        return Err(Error::Invalid("the wgpu queue is that of another device".to_owned()));
    }
    WebGpuDriver::first(device.clone(), queue.clone(), Loss::default(), 0).map(Context::new)
}

/// A new buffer of `len` zeroed elements, as khal's and as wgpu's, with `usages` beside khal's own.
pub fn shared_buffer<T: Pod>(
    context: &Context,
    len: usize,
    usages: wgpu::BufferUsages,
) -> Result<(Buffer<T>, wgpu::Buffer)> {
    let (device, bytes) = (&driver_of(context)?.device, len as u128 * size_of::<T>() as u128);
    if bytes > device.info.limits.allocation.into() {
        return Err(device.info.out_of_memory(bytes));
    }
    let _call = GATE.enter()?;
    let raw = memory::create_padded(device, bytes as u64, usages)?;
    Ok((adopt_buffer(context, &raw, len)?, raw))
}

/// A buffer over the first `len` elements of `raw`.
pub fn adopt_buffer<T: Pod>(
    context: &Context,
    raw: &wgpu::Buffer,
    len: usize,
) -> Result<Buffer<T>> {
    let refuse = |why: String| Err(Error::Invalid(format!("cannot share a wgpu buffer: {why}")));
    let (size, missing) = (raw.size(), memory::USAGES - raw.usage());
    if !missing.is_empty() {
        let names = Vec::from_iter(missing.iter_names().map(|(name, _)| name));
        return refuse(format!("its usages lack {}", names.join(" and ")));
    }
    if !size.is_multiple_of(4) || size > memory::MAX_BYTES {
        return refuse(format!("its size, {size}, must be a multiple of 4 below 256 GiB"));
    }
    if len as u128 * size_of::<T>() as u128 > size.into() {
        return refuse(format!(
            "its {size} bytes do not hold {len} of `{}`",
            std::any::type_name::<T>()
        ));
    }
    let driver = driver_of(context)?;
    let address = driver.with(|queue| {
        if queue.memory.entries().any(|entry| entry.buffer == *raw) {
            return Ok(None);
        }
        let entry = Entry { buffer: raw.clone(), is_shared: true };
        queue.memory.insert(&driver.device, entry).map(Some)
    })?;
    let Some(address) = address else { return refuse("it is a khal buffer already".to_owned()) };
    let loan = Loan(Arc::downgrade(&driver.queue), address);
    // SAFETY: the range is in the buffer, which the driver holds until the loan ends, and which no
    // other entry has. wgpu initialises it and orders every use, and any bytes are a valid `T`.
    unsafe { context.adopt(address, len, loan) }
}

fn driver_of(context: &Context) -> Result<&WebGpuDriver> {
    context.downcast_driver().ok_or_else(|| {
        let info = context.info();
        Error::Invalid(format!(
            "cannot share a wgpu buffer with {info}: that is not a WebGPU device"
        ))
    })
}
