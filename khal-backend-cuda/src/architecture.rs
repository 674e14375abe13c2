//! The capability tiers of NVIDIA's GPUs, which the target and the driver agree on.

#![allow(dead_code, reason = "the intrinsics, the driver and the target each use a part")]

/// A generation of GPUs that PTX is compiled for. Later generations run that code too, unless its
/// name ends with `a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    /// Its name as a feature of a device, and as LLVM's processor.
    pub name: &'static str,
    /// Its compute capability, as ten times the major number plus the minor.
    pub capability: u32,
    /// The version of the PTX, likewise. A higher one needs a newer driver.
    pub ptx: u32,
}

/// The baseline.
pub const SM_70: Architecture = Architecture { name: "sm_70", capability: 70, ptx: 71 };
/// Adds `redux` and `mbarrier`.
pub const SM_80: Architecture = Architecture { name: "sm_80", capability: 80, ptx: 71 };
pub const SM_90: Architecture = Architecture { name: "sm_90", capability: 90, ptx: 78 };
/// Adds `wgmma` and bulk copies.
pub const SM_90A: Architecture = Architecture { name: "sm_90a", capability: 90, ptx: 80 };

/// Newest first.
pub const ARCHITECTURES: [Architecture; 4] = [SM_90A, SM_90, SM_80, SM_70];

/// The most tensor maps that a kernel has, the size of one, and the longest side that one describes.
pub const MAX_TENSOR_MAPS: usize = 16;
pub const TENSOR_MAP_BYTES: usize = 128;
pub const MAX_TENSOR_SIDE: u64 = (1 << 31) - 512;

impl Architecture {
    /// Whether a GPU with this compute capability runs its code.
    pub fn runs_on(self, capability: u32) -> bool {
        self.capability == capability || (self.capability < capability && !self.name.ends_with('a'))
    }

    /// The features that its code may use, oldest first.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        ARCHITECTURES.into_iter().rev().filter(move |it| it.is_within(self)).map(|it| it.name)
    }

    /// Whether `other` has all that this has.
    pub fn is_within(self, other: Self) -> bool {
        self.runs_on(other.capability) && self.ptx <= other.ptx
    }
}

/// The features of a GPU with this compute capability, oldest first.
pub fn features(capability: u32) -> impl Iterator<Item = &'static str> {
    let reached = ARCHITECTURES.into_iter().filter(move |it| it.runs_on(capability));
    reached.map(|it| it.name).rev()
}
