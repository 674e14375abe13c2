//! What a compiled shader and the driver agree on.
//!
//! A module is SPIR-V 1.5 for Vulkan 1.2, under the Vulkan memory model. It has no descriptors:
//! buffers are device addresses. Its local size is one-dimensional, the product of the kernel's
//! workgroup size. It declares no float controls, since the driver adds those that the device has.
//!
//! Its requirements are named after Vulkan's own features, such as `shaderFloat64`, and after
//! subgroup operations as `subgroupBasic`, `subgroupVote`, `subgroupArithmetic`, `subgroupBallot`,
//! `subgroupShuffle` and `subgroupShuffleRelative`.

/// The requirement of a variant that runs only with subgroups of 32 lanes. A kernel that depends on
/// the size has one, beside that for any size.
pub const SUBGROUP_SIZE_32: &str = "subgroupSize32";

/// The requirement of a variant that multiplies tiles as cooperative matrices. Vulkan does not say which
/// elements of one a lane has. With this they are those of `khal_core::tile`, as on NVIDIA's
/// drivers since 575. The shader checks that.
pub const MATRIX_LAYOUT: &str = "cooperative-matrix-layout";

/// The requirement of a variant that adds to an `f32` with one atomic instruction.
#[cfg(any(feature = "codegen", feature = "intrinsics"))]
pub(crate) const FLOAT_ATOMIC_ADD: &str = "shaderBufferFloat32AtomicAdd";

/// The requirement of a variant that multiplies vectors of bytes with one instruction.
#[cfg(any(feature = "codegen", feature = "driver"))]
pub(crate) const DOT_PRODUCT: &str = "shaderIntegerDotProduct";

/// The buffer that holds a shader's constant tables.
///
/// Its contents are the module's `OpConstantComposite`s that are [named](tables::NAME) for it, in the
/// order of their names. If it has no [address](specialization::TABLES), each lane has its own copy.
pub mod tables {
    /// The `OpName` of each part.
    pub const NAME: &str = "khal.table";
    /// The requirement of a shader with a table that is too large to copy.
    pub const FEATURE: &str = "constant-tables";
}

/// Offsets in the push constants.
pub mod push {
    /// The address of the status block, a `u64`.
    pub const STATUS: u32 = 0;
    /// The launch's number, a `u32`.
    pub const LAUNCH_NUMBER: u32 = 8;
    /// Three `u32` that are added to the workgroup's id, so that a large grid can be several
    /// dispatches.
    pub const FIRST_WORKGROUP: u32 = 12;
    /// Three `u32`: the workgroups in the whole grid.
    pub const WORKGROUP_COUNT: u32 = 24;
    /// The block of arguments if it fits, and otherwise its address, which is aligned to 16 bytes.
    pub const ARGUMENTS: u32 = 40;
    /// The size that every Vulkan device offers.
    pub const SIZE: u32 = 128;

    /// Whether a block of arguments goes in the push constants themselves.
    pub const fn holds_arguments(bytes: u64) -> bool {
        bytes <= (SIZE - ARGUMENTS) as u64
    }
}

/// The buffer that holds the locals of a shader whose manifest has `private_memory`.
///
/// Each workgroup of a dispatch takes that many bytes of it, so a larger grid must be several
/// dispatches, with a barrier between each two. Its contents need not last from one to the next.
pub mod private_memory {
    /// The requirement of such a shader.
    pub const FEATURE: &str = "private-memory";
    /// Its size, which is enough for 1,024 lanes with the most locals that a kernel may have.
    pub const BYTES: u64 = 256 << 20;

    /// The most workgroups in a dispatch, if each takes `bytes`, which is not zero.
    pub const fn workgroups(bytes: u64) -> u32 {
        (BYTES / bytes) as u32
    }
}

/// Ids of specialisation constants. Each is a `u32`.
///
/// Those from 6 to 17 each switch one workaround for a driver's bug, and `docs/shaders.md` lists them.
/// Their defaults are correct on NVIDIA's driver, and harmless on others.
pub mod specialization {
    /// The workgroup memory that is sized at launch, in units of 16 bytes, and at least one.
    pub const LAUNCH_SIZED_MEMORY: u32 = 0;
    /// The subgroup size that the pipeline runs with.
    pub const SUBGROUP_SIZE: u32 = 1;
    /// Turns on all the workarounds for lavapipe: at one those for Mesa 24 and later, and at two
    /// those for earlier versions. It is zero for any other driver.
    pub const LAVAPIPE: u32 = 2;
    /// If it is not zero, the workgroups in the grid are those of the dispatch, and not the pushed
    /// ones.
    pub const INDIRECT: u32 = 3;
    /// The low and the high word of the address of the [buffer for locals](super::private_memory).
    pub const PRIVATE_MEMORY: [u32; 2] = [4, 5];
    /// If it is not zero, GLSL's `Fma` rounds once. Exact `/`, `sqrt` and `mul_add` are then several
    /// times as fast.
    pub const FUSED: u32 = 18;
    /// If it is not zero, the module runs with `DenormPreserve` for `f32`.
    pub const DENORMALS: u32 = 19;
    /// If it is not zero, GLSL's `PackHalf2x16` and `UnpackHalf2x16` convert as the host does.
    pub const HALF_CONVERSIONS: u32 = 20;
    /// The low and the high word of the address of the [buffer of tables](super::tables), or zeros.
    pub const TABLES: [u32; 2] = [21, 22];
}
