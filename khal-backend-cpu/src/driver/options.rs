//! How a device is asked to run kernels, and how it does.

use std::fmt;

/// How a [`CpuDriver`](super::CpuDriver) runs kernels.
#[derive(Clone, Copy, Debug)]
pub struct CpuOptions {
    pub(super) subgroup_size: u32,
    pub(super) threads: Option<usize>,
    pub(super) vector_lanes: Option<u32>,
    pub(super) stack_mib: Option<u32>,
    pub(super) shares_buffers: bool,
}

impl Default for CpuOptions {
    fn default() -> Self {
        Self {
            subgroup_size: 32,
            threads: None,
            vector_lanes: None,
            stack_mib: None,
            shares_buffers: false,
        }
    }
}

impl CpuOptions {
    /// Sets the lanes in a subgroup: a power of two from 4 to 128. The default is 32, and
    /// any other size means fibers.
    pub fn subgroup_size(self, subgroup_size: u32) -> Self {
        Self { subgroup_size, ..self }
    }

    /// Gives the device threads of its own. By default all devices share one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Runs split code with `lanes` lanes in a vector: 4, or on x86-64 also 8 (AVX2) or 16 (AVX-512).
    /// The default is `KHAL_CPU_LANES`, or else the most that the processor has.
    pub fn vector_lanes(self, lanes: u32) -> Self {
        Self { vector_lanes: Some(lanes), ..self }
    }

    /// Gives each lane that runs as a fiber a stack of `mib` MiB, from 1 to 1,024. The default is
    /// `KHAL_CPU_STACK_MIB`, or else 16. A lane that overflows it ends the process.
    pub fn stack_mib(self, mib: u32) -> Self {
        Self { stack_mib: Some(mib), ..self }
    }

    /// Lets the device use the buffers of each other that has this option, as two openings of one GPU can.
    pub fn share_buffers(self) -> Self {
        Self { shares_buffers: true, ..self }
    }
}

/// How a CPU device runs a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CpuMode {
    /// As loops over vectors of lanes, cut at its barriers.
    Split {
        /// Lanes in a vector.
        lanes: u32,
    },
    /// As the program's own code, with a fiber for each lane.
    Fibers {
        /// Why it is not split.
        reason: String,
    },
}

impl fmt::Display for CpuMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Split { lanes } => write!(f, "split into vectors of {lanes} lanes"),
            Self::Fibers { reason } => write!(f, "fibers, because {reason}"),
        }
    }
}
