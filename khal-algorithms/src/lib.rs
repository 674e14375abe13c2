//! Parallel algorithms, from one source for every backend and subgroup width.
//!
//! ```
//! use khal_algorithms::{Algorithms, Sum};
//!
//! let device = khal::Device::cpu()?;
//! let mut algorithms = Algorithms::new(&device);
//! let mut keys = device.upload(&[3u32, 1, 2])?;
//! let mut sums = device.zeros(3)?;
//! algorithms.sort(&mut keys)?;
//! algorithms.scan(&keys, &mut sums, Sum)?;
//! assert_eq!(sums.to_vec()?, [1, 3, 6]);
//! # Ok::<(), khal::Error>(())
//! ```
//!
//! The kernels are compiled with the program that calls them, by its build script.

mod attention;
mod chain;
mod compact;
mod fold;
mod gemm;
mod histogram;
mod limits;
mod matmul;
mod operator;
mod reduce;
mod scan;
mod scratch;
mod sort;
#[cfg(test)]
mod stall_tests;
mod tile;
mod transpose;
mod unroll;

use std::sync::LazyLock;

use khal_runtime::{DeviceInfo, Launcher, embedded};

pub use attention::Attention;
pub use compact::Predicate;
pub use gemm::{Epilogue, Factor};
pub use histogram::{Binning, ByValue, Even};
pub use limits::{MAX_ELEMENT_BYTES, MAX_LEN, MAX_SORT_LEN};
pub use operator::{Max, Min, Operator, Sum};
pub use sort::Key;

use scratch::Scratch;

/// The algorithms on one device, with the scratch memory that they share.
///
/// Keep it between calls: the scratch memory grows to the largest need and is then reused.
/// A method that returns no value only queues its work.
pub struct Algorithms<L> {
    device: L,
    scratch: Scratch,
}

impl<L: Launcher> Algorithms<L> {
    /// The algorithms on `device`, which is a device or a reference to one.
    pub fn new(device: L) -> Self {
        Self { device, scratch: Scratch::default() }
    }

    /// The size of the scratch memory that this holds on the device.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch.bytes()
    }
}

/// Whether a kernel must keep within the 16 KiB of workgroup memory that every WebGPU device has.
#[inline]
fn is_memory_tight<B: khal_std::Backend>() -> bool {
    B::hardware().workgroup_memory_budget < 16 << 10
}

/// Whether the host must launch the kernels that are written for those 16 KiB, and for WebGPU alone.
fn needs_small_tiles(device: &DeviceInfo) -> bool {
    device.target == Some("webgpu") && device.limits.workgroup_memory < 32 << 10
}

/// Whether tiles are multiplied by whole warpgroups, and have 227 KiB.
fn is_hopper(device: &DeviceInfo) -> bool {
    // A build can leave that tier out.
    static IS_BUILT: LazyLock<bool> = LazyLock::new(|| {
        let shaders = embedded::all("cuda").unwrap_or_default();
        shaders.iter().any(|(shader, _)| shader.requires("sm_90a"))
    });
    device.target == Some("cuda") && device.features.iter().any(|it| it == "sm_90a") && *IS_BUILT
}

#[test]
fn a_program_with_no_code_for_hopper_does_not_ask_for_it() {
    let mut device =
        DeviceInfo::new("cuda", 0, "H100".into(), khal_runtime::DeviceKind::DiscreteGpu);
    (device.target, device.features) = (Some("cuda"), vec!["sm_90a".into()]);
    assert!(!is_hopper(&device));
}
