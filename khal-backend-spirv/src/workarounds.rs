//! The workarounds for bugs in Vulkan drivers, and the drivers that need each.
//!
//! One module serves every device, so each [`Workaround`] is a specialisation constant. The emitter
//! puts its code behind that constant, and `VulkanDriver` sets it for the vendor's driver. A program
//! that loads the module itself may leave the defaults, which are those for NVIDIA.
//!
//! These others are always on, since a flag would save nothing or cannot work:
//!
//! | For | Workaround | Why it has no flag |
//! |---|---|---|
//! | NVIDIA | a variable or a small array starts as zero | an initialiser cannot be specialised, and drivers remove dead stores |
//! | NVIDIA | an undefined 64-bit value is 1 | any constant costs the same |
//! | NVIDIA, lavapipe | large locals are in a buffer | it changes the manifest, and how a kernel is launched |
//! | RADV | an atomic that a loop may wait on is `Volatile` | the memory semantics cannot be specialised, and any driver may delete such a loop |
//! | lavapipe | an `f64` is rounded by other operations | it takes a few instructions, and exact rounding needs some of them anyway |
//! | Mesa 22 | a sign is extended to 64 bits by two shifts | an optimiser makes one instruction of them |
//! | Mesa 22 | a float zero is opaque in exact arithmetic | no driver may remove that operation, so only an operand changes |

/// A Vulkan driver with known bugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// NVIDIA's own, and not Mesa's NVK.
    Nvidia,
    /// lavapipe of Mesa 24 and later. Its bugs were seen in Mesa 26.
    Lavapipe,
    /// lavapipe before that. Its bugs were seen in Mesa 22.
    OldLavapipe,
}

impl Driver {
    /// The value of [`LAVAPIPE`](crate::abi::specialization::LAVAPIPE) that turns on all of this
    /// driver's workarounds, if there is one.
    pub fn lavapipe_level(self) -> Option<u32> {
        match self {
            Self::Nvidia => None,
            Self::Lavapipe => Some(1),
            Self::OldLavapipe => Some(2),
        }
    }
}

/// Defines [`Workaround`] from lines `Name = id for Driver | Driver,`.
macro_rules! workarounds {
    ($($(#[$doc:meta])* $name:ident = $id:literal for $($driver:ident)|+,)*) => {
        /// Its number is the id of its specialisation constant, a `u32` that is on unless it is
        /// zero. `docs/shaders.md` publishes those ids, so they never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Workaround {
            $($(#[$doc])* $name = $id,)*
        }

        impl Workaround {
            #[cfg(any(feature = "driver", test))]
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The drivers that need it.
            pub fn drivers(self) -> &'static [Driver] {
                match self {
                    $(Self::$name => &[$(Driver::$driver),+],)*
                }
            }
        }
    };
}

// To *hide* a value is to combine it with a zero that the driver cannot constant-fold.
workarounds! {
    /// The driver recognises a three-way comparison, and then fails to compile it.
    HideThreeWayComparisons = 6 for Nvidia,
    /// It miscompiles saturating arithmetic, and any select on the carry of a 64-bit sum or
    /// difference.
    HideSaturation = 7 for Nvidia,
    /// It takes two addresses for one if each is the same base plus the result of a 64-bit
    /// division, and so drops one of the stores to `row[a % n]` and `row[b % n]`.
    HideDivisions = 8 for Nvidia,
    /// It miscompiles a 16-bit byte swap.
    HideByteSwaps = 9 for Nvidia,
    /// It drops the mask on bits that were never written, which corrupts the fields beside them. So
    /// a loop clears the arrays that are too large for an initialiser.
    ClearLargeLocals = 10 for Nvidia,
    /// It treats a subgroup barrier as a workgroup barrier. Its subgroups run in lockstep, so a
    /// fence is enough.
    FenceForSubgroupBarrier = 11 for Lavapipe | OldLavapipe,
    /// The lanes that pad a partial subgroup run, and read zeros, so they may never leave a loop.
    ReturnPaddingLanes = 12 for Lavapipe | OldLavapipe,
    /// It silently leaves every loop after 65,535 iterations, which becomes a fault. This was seen
    /// in Mesa 22, and no version is known to have fixed it.
    DetectLoopLimit = 13 for Lavapipe | OldLavapipe,
    /// A lane that has left a loop sees the values of later iterations, unless they go through a
    /// phi. [`DetectLoopLimit`](Self::DetectLoopLimit) relies on such a value.
    KeepLoopExitPhis = 14 for Lavapipe | OldLavapipe,
    /// It treats a fence as a workgroup barrier. So fences are left out, and barriers order all
    /// memory.
    OmitFences = 15 for OldLavapipe,
    /// It loads from a uniform address even in a branch that no lane takes, which crashes after a
    /// failed bounds check. So each buffer's address is made to look divergent.
    DivergentAddresses = 16 for Lavapipe,
    /// If only the low half of a float's conversion to 64 bits is used, it converts to 32 bits,
    /// which saturates. So `5e9 as u64 as u32` is `u32::MAX`.
    HideConversions = 17 for Nvidia,
    /// It skips the rounding of a float that becomes an `f16` and then a float again, in spite of
    /// `NoContraction`. So `a * b + c` of halves is rounded once.
    HideHalves = 23 for Nvidia,
}
