//! Runs a kernel in a `cust` program: in its context, on its stream and on its buffers.
//!
//! It needs the feature `cust`, a libcuda to link against, and an NVIDIA GPU.

use cust::prelude::{CopyDestination, DeviceBuffer, Stream, StreamFlags};
use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

const LEN: usize = 1 << 20;

#[kernel(workgroup_size = 256)]
fn saxpy<B: Backend>(lane: Lane<B>, a: f32, x: &[f32], y: SliceMut<B, f32>) {
    let at = lane.global_index();
    y.update(at, |y| a * x[at] + y);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let _context = cust::quick_init()?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    let cust_x = DeviceBuffer::from_slice(&Vec::from_iter((0..LEN).map(|n| n as f32)))?;
    let mut cust_y = DeviceBuffer::<f32>::zeroed(LEN)?;
    cust::context::CurrentContext::synchronize()?;

    // SAFETY: all of cust's objects are dropped after these, and below it works only on the stream
    // or after a wait for it.
    let (device, x, mut y) = unsafe {
        let device = Device::from_cust(&stream)?;
        let (x, y) = (device.adopt_cust(&cust_x)?, device.adopt_cust(&cust_y)?);
        (device, x, y)
    };
    assert_eq!(y.address(), cust_y.as_device_ptr().as_raw(), "nothing is copied");

    // One stream puts cust's fill before khal's kernel, with no wait between them.
    // SAFETY: the buffer is not read until the stream has been waited for.
    unsafe { cust_y.set_32_async(0.5f32.to_bits(), &stream)? };
    saxpy::launch(&device, Grid::covering(LEN), 2.0, &x, &mut y)?;
    stream.synchronize()?;
    let mut seen = vec![0.0; LEN];
    cust_y.copy_to(&mut seen)?;
    assert!(seen.iter().enumerate().all(|(n, &y)| y == 2.0 * n as f32 + 0.5));
    // Only khal's own wait knows of a kernel's panic.
    device.synchronize()?;
    println!("{device:?} ran on cust's stream: {:?} and so on", &seen[..3]);

    saxpy::launch(&device, Grid::covering(LEN), 0.0, x.slice(1..)?, &mut y)?;
    println!("with one number too few, {}", device.synchronize().unwrap_err());
    drop((x, y, device));
    stream.synchronize()?;
    assert_eq!(cust_y.as_host_vec()?[1], 2.5, "the stream and the memory are still cust's");
    Ok(())
}
