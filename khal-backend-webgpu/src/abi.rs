//! What a compiled shader and the driver agree on.
//!
//! A shader is standard WGSL, with one bind group. Its workgroup size is one-dimensional: the product of
//! the kernel's. Some lines are written for a driver to find: the [`SUBGROUPS_DIRECTIVE`], the
//! [`bindings`], the [`tables`] and the [`LAVAPIPE_COMMENT`].

/// The target's name in the manifest, and the backend's in `KHAL_DEVICE`.
pub const TARGET: &str = "webgpu";

/// The first line of a shader that requires [`feature::SUBGROUPS`]. Browsers need it, and naga refuses it.
pub const SUBGROUPS_DIRECTIVE: &str = "enable subgroups;\n";

/// Starts a comment with code that lavapipe needs and browsers refuse. A driver for lavapipe removes this text.
pub const LAVAPIPE_COMMENT: &str = "// On lavapipe: ";

/// Lanes in a subgroup on a device without [`feature::SUBGROUPS`], where they are emulated.
pub const EMULATED_SUBGROUP_SIZE: u32 = 32;

/// What a shader can require.
pub mod feature {
    /// WGSL's subgroup operations, with a size that the driver knows.
    pub const SUBGROUPS: &str = "subgroups";
    /// The same, and that size is 32.
    pub const SUBGROUP_SIZE_32: &str = "subgroups-of-32";
    /// Workgroup memory that starts as zeros. WebGPU promises that, and other shaders do not rely on it.
    pub const ZEROED_WORKGROUP_MEMORY: &str = "zeroed-workgroup-memory";
    /// The buffer of [`PRIVATE_MEMORY`](super::binding::PRIVATE_MEMORY).
    pub const PRIVATE_MEMORY: &str = "private-memory";

    /// Arithmetic on `f64`. No device has this or those below, and a shader that needs one is empty.
    pub const F64: &str = "f64";
    /// Atomics of 64 bits.
    pub const ATOMICS_64: &str = "64-bit-atomics";
    /// A fence that is not part of a workgroup barrier, or an atomic that is not relaxed.
    pub const MEMORY_ORDERING: &str = "fences-and-ordered-atomics";
}

/// Numbers of the bindings in group 0. A shader declares only those that it uses.
pub mod binding {
    /// The [launch block](super::block), a uniform buffer.
    pub const LAUNCH: u32 = 0;
    /// The status block, with the log after it if the shader prints. Writable storage.
    pub const STATUS: u32 = 1;
    /// The words of [`tables`](super::tables), padded to a multiple of 16 bytes. Read-only storage.
    pub const TABLES: u32 = 2;
    /// Large locals. Each workgroup of a dispatch takes the manifest's `private_memory` bytes, so a grid that
    /// needs more than [`PRIVATE_MEMORY_BYTES`](super::PRIVATE_MEMORY_BYTES) must be several dispatches.
    /// Writable storage, whose contents need not last.
    pub const PRIVATE_MEMORY: u32 = 3;
    /// The first argument that is a buffer; the others follow in order. An input is read-only storage and an
    /// output is writable. Each binding's size is a multiple of 16 bytes, and not zero.
    pub const FIRST_BUFFER: u32 = 4;
}

/// The size of the largest binding. A shader's offsets are signed words.
pub const MAX_BINDING_BYTES: u64 = 1 << 31;

/// The most that a dispatch can use of [`binding::PRIVATE_MEMORY`]. Every device can bind as much.
pub const PRIVATE_MEMORY_BYTES: u64 = 128 << 20;

/// Offsets in the launch block. Its size is that of the arguments plus [`ARGUMENTS`](block::ARGUMENTS),
/// rounded up to 16 bytes.
pub mod block {
    /// The launch's number, a `u32` that is not zero.
    pub const LAUNCH_NUMBER: u32 = 0;
    /// The three words of [`OPAQUE_WORDS`].
    pub const OPAQUE: u32 = 4;
    /// Zero, and the `f32`s `1.0` and `-0.0`. A driver's compiler cannot fold what it reads from a buffer.
    pub const OPAQUE_WORDS: [u32; 3] = [0, 1f32.to_bits(), (-0f32).to_bits()];
    /// Three `u32` that are added to the workgroup's id, so that a large grid can be several dispatches.
    pub const FIRST_WORKGROUP: u32 = 16;
    /// Three `u32`: the workgroups in the whole grid.
    pub const WORKGROUP_COUNT: u32 = 32;
    /// Three `u32`: the workgroups in this dispatch, or zeros if it is the whole grid. WGSL's
    /// own count is zero in an indirect dispatch on DirectX 12, unless wgpu validates those.
    pub const DISPATCH_SIZE: u32 = 48;
    /// The block of arguments. In place of each buffer's address it has two `u32`: the offset of the first
    /// element in the binding, in bytes, and the binding's [base](super::FIRST_BASE).
    pub const ARGUMENTS: u32 = 64;
}

/// The least base of a buffer's binding.
///
/// The pointers of a 32-bit program have no room for a binding's number, so there each binding has a range of
/// made-up addresses, which starts at its *base*. Bases are multiples of 256, and each is beyond the end of
/// the range before it. A 64-bit program's shaders ignore them.
pub const FIRST_BASE: u32 = 256 << 20;

/// Names of the overridable constants. Every shader declares each as a `u32`, with a default.
pub mod constant {
    /// The workgroup memory that is sized at launch, in units of 16 bytes, and at least one.
    pub const LAUNCH_SIZED_MEMORY: &str = "launch_sized_memory";
    /// The size of the device's subgroups. A shader that finds another size faults.
    pub const SUBGROUP_SIZE: &str = "lanes_in_subgroup";
    /// If it is not zero, `fma` rounds once. Exact `/`, `sqrt` and `mul_add` are then several times as fast.
    pub const FUSED: &str = "is_fused";
    /// If it is not zero, `pack2x16float` and `unpack2x16float` convert as the host does.
    pub const HALF_CONVERSIONS: &str = "converts_halves";
    /// If it is not zero, loops have guards against the bugs of lavapipe.
    pub const GUARD_LOOPS: &str = "guards_loops";
    /// If it is not zero, long runs of `if`s have a way round them, without which SwiftShader cannot compile them.
    pub const GROUP_BRANCHES: &str = "groups_branches";
}

/// The functions of 64-bit integers, as pairs of words, that a shader ends with if it needs any. Where the
/// adapter has 64-bit integers, a driver can replace this text by [`NATIVE_WIDE_INTEGERS`].
pub const WIDE_INTEGERS: &str = include_str!("wide_integers.wgsl");

/// The same functions on `u64`, which is an extension of naga's.
pub const NATIVE_WIDE_INTEGERS: &str = include_str!("native_wide_integers.wgsl");

/// What starts the declaration of a binding, before its number.
pub const BINDING_PREFIX: &str = "@group(0) @binding(";

/// What starts a line of constant tables. Words follow, in hexadecimal, with a space before each.
pub const TABLES_PREFIX: &str = "// tables:";

/// The numbers of the bindings that `shader` declares, in ascending order.
pub fn bindings(shader: &str) -> impl Iterator<Item = u32> {
    shader.lines().filter_map(|it| it.strip_prefix(BINDING_PREFIX)?.split_once(')')?.0.parse().ok())
}

/// The contents of `shader`'s [`binding::TABLES`].
pub fn tables(shader: &str) -> impl Iterator<Item = u32> {
    let lines = shader.lines().filter_map(|line| line.strip_prefix(TABLES_PREFIX));
    lines.flat_map(str::split_whitespace).filter_map(|word| u32::from_str_radix(word, 16).ok())
}
