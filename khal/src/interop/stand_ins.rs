//! Lets calls of the other two files compile in a device build, which never runs and has no drivers.

use khal_runtime::{Buffer, Result};

use crate::Device;

#[allow(missing_docs, clippy::missing_safety_doc, reason = "the real ones have them")]
impl Device {
    #[cfg(feature = "cust")]
    pub unsafe fn from_cust(_: &cust::stream::Stream) -> Result<Self> {
        never()
    }

    #[cfg(feature = "cust")]
    pub unsafe fn adopt_cust<T: cust::memory::DeviceCopy>(
        &self,
        _: &cust::memory::DeviceSlice<T>,
    ) -> Result<Buffer<T>> {
        never()
    }

    /// Its types are left open, so that a device build needs no `ash` unless the program has it.
    pub unsafe fn from_ash(
        _: &impl Sized,
        _: impl Sized,
        _: &impl Sized,
        _: &impl Sized,
        _: (u32, u32),
    ) -> Result<Self> {
        never()
    }

    pub unsafe fn adopt_ash<T>(&self, _: impl Sized, _: u64, _: usize) -> Result<Buffer<T>> {
        never()
    }
}

fn never<T>() -> T {
    unreachable!("a device build never runs")
}
