//! Finding the GPUs, and what each can do.

use std::ffi::CStr;
use std::sync::OnceLock;

use khal_core::feature;
use khal_runtime::{DeviceInfo, DeviceKind, Error, Result};

use super::GATE;
use super::error::{Check, describe, failed};
use super::sys::{self, *};
use crate::architecture::SM_70;

/// CUDA 11.4, the first with all the calls for memory pools and graphs.
const OLDEST_DRIVER: i32 = 11_040;

/// Each GPU that CUDA lists, or why khal cannot use it. The outer error is why there is none.
pub fn devices() -> Result<Vec<Result<DeviceInfo>>> {
    GATE.devices(list)
}

fn list() -> Result<Vec<Result<DeviceInfo>>> {
    match count()? {
        0 => Err(Error::NoDevice("the NVIDIA driver finds no GPU".to_owned())),
        count => Ok((0..count).map(|index| Gpu::find(index).and_then(Gpu::describe)).collect()),
    }
}

/// How many GPUs there are. It starts the library.
pub fn count() -> Result<usize> {
    static STARTED: OnceLock<Result<(), Failure>> = OnceLock::new();
    STARTED.get_or_init(start).clone().map_err(|failure| match failure {
        Failure::Absent(why) => Error::NoDevice(why),
        Failure::Broken(why) => failed("start the NVIDIA driver", why),
    })?;
    let mut count = 0;
    // SAFETY: the library has started.
    unsafe { sys::cuDeviceGetCount(&mut count) }.check("count the GPUs")?;
    Ok(count as usize)
}

/// Why the library did not start.
#[derive(Clone)]
enum Failure {
    Absent(String),
    Broken(String),
}

/// Loads the library, and initialises it.
fn start() -> Result<(), Failure> {
    let succeeded = |code| match code {
        CUDA_SUCCESS => Ok(()),
        CUDA_ERROR_NO_DEVICE | CUDA_ERROR_STUB_LIBRARY => {
            Err(Failure::Absent(format!("the NVIDIA driver does not start: {}", describe(code))))
        }
        code => Err(Failure::Broken(describe(code))),
    };
    if !sys::load() {
        return Err(Failure::Absent(
            "no NVIDIA driver is installed (libcuda was not found)".to_owned(),
        ));
    }
    let mut version = 0;
    // SAFETY: every version of the library has this, and it works before `cuInit`.
    succeeded(unsafe { sys::cuDriverGetVersion(&mut version) })?;
    if version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(Failure::Absent(format!(
            "the NVIDIA driver is for CUDA {major}.{minor}, and khal needs 11.4"
        )));
    }
    // SAFETY: the library is loaded.
    succeeded(unsafe { sys::cuInit(0) })
}

fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: callers hold a `Gpu`, so the library is loaded.
    unsafe { sys::cuDriverGetVersion(&mut version) }.check("query the driver")?;
    Ok(version)
}

/// A GPU, which need not be open. Holding one proves that `cuInit` has succeeded.
#[derive(Clone, Copy)]
pub struct Gpu {
    index: usize,
    pub handle: CUdevice,
}

impl Gpu {
    pub fn find(index: usize) -> Result<Self> {
        let (count, mut handle) = (count()?, 0);
        if index >= count {
            return Err(Error::NoDevice(format!("there is no cuda:{index}: CUDA finds {count}")));
        }
        // SAFETY: the library has started.
        unsafe { sys::cuDeviceGet(&mut handle, index as i32) }.check("find a GPU")?;
        Ok(Self { index, handle })
    }

    fn attribute(self, attribute: CUdevice_attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the handle is a GPU's.
        unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, self.handle) }
            .check("query a GPU")?;
        Ok(value as u32)
    }

    pub fn has(self, attribute: CUdevice_attribute) -> Result<bool> {
        Ok(self.attribute(attribute)? != 0)
    }

    pub fn uuid(self) -> Result<[u8; 16]> {
        let mut uuid = [0; 16];
        // SAFETY: the handle is a GPU's.
        unsafe { sys::cuDeviceGetUuid_v2(&mut uuid, self.handle) }.check("query a GPU")?;
        Ok(uuid)
    }

    fn name(self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: it writes no more than the length.
        unsafe { sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.handle) }
            .check("query a GPU")?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    /// The GPU's properties, or why khal cannot use it.
    pub fn describe(self) -> Result<DeviceInfo> {
        let kind = match self.has(CU_DEVICE_ATTRIBUTE_INTEGRATED)? {
            true => DeviceKind::IntegratedGpu,
            false => DeviceKind::DiscreteGpu,
        };
        let mut info = DeviceInfo::new("cuda", self.index, self.name()?, kind);
        let capability = 10 * self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if capability < SM_70.capability {
            let why = format!("{info} is sm_{capability}, and khal needs sm_70 or later");
            return Err(Error::NoDevice(why));
        }
        info.target = Some("cuda");
        info.subgroup_size = self.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;
        info.compute_units = Some(self.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?);

        info.features = super::tiers::features(capability, driver_version()?)?;
        info.features.push(feature::CROSS_DEVICE_SCOPE.to_owned());
        if self.has(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? {
            info.features.push(feature::DEVICE_BARRIER.to_owned());
        }
        info.features.push(feature::PRINT_LOG.to_owned());

        let limits = &mut info.limits;
        limits.workgroup_lanes = self.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        limits.workgroup_size = [
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ];
        limits.workgroup_count = [
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ];
        limits.workgroup_memory =
            self.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let mut memory = 0;
        // SAFETY: the handle is a GPU's.
        unsafe { sys::cuDeviceTotalMem_v2(&mut memory, self.handle) }.check("query a GPU")?;
        limits.allocation = memory as u64;
        Ok(info)
    }
}
