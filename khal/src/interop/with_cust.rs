//! The stream and the buffers of a `cust` program.

use bytemuck::Pod;
use cust::memory::{DeviceCopy, DeviceSlice};
use cust::stream::Stream;
use khal_backend_cuda::CudaDriver;
use khal_runtime::{Buffer, Context, Error, Result};

use crate::Device;

impl Device {
    /// A device whose queue 0 is `stream`, in that stream's context. It needs the feature `cust`.
    ///
    /// # Safety
    /// The stream and its context outlive the device, and all that is made from it.
    pub unsafe fn from_cust(stream: &Stream) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self(Context::new(unsafe { CudaDriver::adopt(stream.as_inner().cast())? })))
    }

    /// A buffer over the memory of a `DeviceBuffer`, or of a part of one, with no copy. Dropping it
    /// waits for the work that uses it, and frees nothing.
    ///
    /// # Safety
    /// The memory is initialised, is of this device's context, and outlives the buffer and its
    /// recordings. No other buffer covers any of it. The program's own uses of it are in order with
    /// the kernels', as they are when both go to one stream.
    pub unsafe fn adopt_cust<T: Pod + DeviceCopy>(
        &self,
        memory: &DeviceSlice<T>,
    ) -> Result<Buffer<T>> {
        if self.downcast_driver::<CudaDriver>().is_none() {
            let why =
                format!("cannot adopt CUDA memory on {}: that is not a CUDA device", self.info());
            return Err(Error::Invalid(why));
        }
        // SAFETY: the caller's promise.
        unsafe { self.adopt(memory.as_device_ptr().as_raw(), memory.len(), ()) }
    }
}
