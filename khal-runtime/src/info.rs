//! What a device is and what it can do.

use std::fmt;

use crate::{Error, Result};

/// What sort of hardware a device is, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// The host's cores.
    Cpu,
    /// A software GPU, or a backend for debugging.
    Emulated,
}

/// The largest launch and allocation that a device takes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Lanes in a workgroup.
    pub workgroup_lanes: u32,
    /// Lanes in a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// Workgroups in a grid along each axis.
    pub workgroup_count: [u32; 3],
    /// The same for an [indirect](crate::Grid::indirect) grid, if the device reads those itself.
    /// Otherwise the host waits to read it, and the limit is that of any grid.
    pub indirect_workgroup_count: Option<[u32; 3]>,
    /// Bytes of workgroup memory.
    pub workgroup_memory: u32,
    /// Bytes in one buffer.
    pub allocation: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            workgroup_lanes: 1024,
            workgroup_size: [1024; 3],
            workgroup_count: [i32::MAX as u32; 3],
            indirect_workgroup_count: None,
            workgroup_memory: 1 << 20,
            allocation: isize::MAX as u64,
        }
    }
}

/// A description of a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The backend's name, as `KHAL_DEVICE` spells it.
    pub backend: &'static str,
    /// The device's number among that backend's.
    pub index: usize,
    /// The name that its maker gave it.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The compile target whose shaders it runs, or none if it runs the program's own code.
    pub target: Option<&'static str>,
    /// Lanes in a subgroup.
    pub subgroup_size: u32,
    /// Multiprocessors or cores, if the driver tells.
    pub compute_units: Option<u32>,
    /// What is too large for it.
    pub limits: Limits,
    /// What kernels can [`require`](khal_core::compiled::require) of it.
    pub features: Vec<String>,
    /// Features that work without a guarantee, after [`Context::opt_in`](crate::Context::opt_in).
    pub opt_in_features: Vec<String>,
}

impl DeviceInfo {
    /// A device with no features and the default limits, for a driver to fill in.
    pub fn new(backend: &'static str, index: usize, name: String, kind: DeviceKind) -> Self {
        Self {
            backend,
            index,
            name,
            kind,
            target: None,
            subgroup_size: 32,
            compute_units: None,
            limits: Limits::default(),
            features: Vec::new(),
            opt_in_features: Vec::new(),
        }
    }

    /// The error for an allocation of `bytes` that the device cannot make.
    pub fn out_of_memory(&self, bytes: impl Into<u128>) -> Error {
        let (device, limit) = (self.to_string(), self.limits.allocation);
        Error::OutOfMemory { bytes: bytes.into(), limit, device }
    }

    #[inline]
    pub(crate) fn check_limit(
        &self,
        requested: u128,
        limit: u64,
        what: impl FnOnce() -> String,
    ) -> Result<()> {
        if requested <= limit.into() {
            return Ok(());
        }
        Err(Error::Limit { what: what(), requested, limit, device: self.to_string() })
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}:{} ({})", self.backend, self.index, self.name))
    }
}
