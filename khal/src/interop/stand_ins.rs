//! Lets calls of the other two files compile in a device build, which never runs and has no drivers.

use khal_runtime::{Buffer, Result};

use crate::Device;

#[allow(missing_docs, clippy::missing_safety_doc, reason = "the real ones have them")]
impl Device {
    pub unsafe fn from_cust(_: &impl Sized) -> Result<Self> {
        never()
    }

    pub unsafe fn adopt_cust<T>(&self, _: &impl Sized) -> Result<Buffer<T>> {
        never()
    }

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
