//! The device-wide barrier on Vulkan, which promises no progress between workgroups.

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::refused;

const FEATURE: &str = "device-barrier";

/// Only the first workgroup ever arrives.
#[kernel(workgroup_size = 32)]
fn lonely<B: Backend>(lane: Lane<B>) {
    if lane.workgroup_index() == 0 {
        lane.device_barrier();
    }
}

pub fn needs_opting_in(device: &Device) -> Result<()> {
    let device = Device::open(&format!("vulkan:{}", device.info().index))?;
    let error =
        refused(lonely::launch(&device, Grid::workgroups(1)), &["lonely", FEATURE, "opt_in"]);
    assert!(matches!(error, Error::NotOptedIn { .. }));
    device.opt_in(FEATURE);
    lonely::launch(&device, Grid::workgroups(1))?;
    device.synchronize()
}

/// A Vulkan device that holds two workgroups at once, which lavapipe does not.
pub fn roomy_device() -> Option<Device> {
    let device = khal_test::open("vulkan").ok()?;
    device.opt_in(FEATURE);
    device.info().compute_units.is_some_and(|units| units >= 2).then_some(device)
}

pub fn gives_up(device: &Device) -> Result<()> {
    lonely::launch(device, Grid::workgroups(2))?;
    refused(device.synchronize(), &["lonely", "device_barrier.rs", "gave up"]);
    lonely::launch(device, Grid::workgroups(1))?;
    device.synchronize()
}
