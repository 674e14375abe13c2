//! Kernels, and what launches them.

use std::any::TypeId;

use khal_core::Backend;

use crate::manifest::ParameterKind;
use crate::{ArgumentReader, Context, HostEntry};

/// The [`Kernel::RECURSION_DEPTH`] of a kernel that sets none, on a GPU.
pub const DEFAULT_RECURSION_DEPTH: usize = 64;

/// Likewise, its [`Kernel::HEAP_BYTES`].
pub const DEFAULT_HEAP_BYTES: usize = 8 << 10;

/// One instance of a kernel. `#[kernel]` implements this.
///
/// # Safety
/// [`parameters`](Self::parameters) lists what [`run`](Self::run) reads, in order.
pub unsafe trait Kernel: 'static {
    /// The version of the kernel's crate.
    const VERSION: &'static str;
    /// Lanes in a workgroup along each axis, none of them zero.
    const WORKGROUP_SIZE: [u32; 3];
    /// The targets to compile it for, between commas; empty for all.
    const TARGETS: &'static str;
    /// Whether float operations may be fused and approximated.
    const FAST_MATH: bool;
    /// How many calls of recursive functions can be under way in a lane, if the kernel says.
    const RECURSION_DEPTH: Option<usize> = None;
    /// The size of each lane's heap, if the kernel says.
    const HEAP_BYTES: Option<usize> = None;
    /// Tells its definition from others. With none, its code is found by its name alone.
    #[doc(hidden)]
    const SITE: u64 = 0;

    /// Calls `visit` with the name, kind, element type, and element size and alignment of each
    /// parameter that has an argument.
    fn parameters(visit: impl FnMut(&'static str, ParameterKind, &'static str, usize, usize));

    /// As [`parameters`](Self::parameters), and says last whether the type is known to be `Pod`.
    #[doc(hidden)]
    #[inline]
    fn describe(
        mut visit: impl FnMut(&'static str, ParameterKind, &'static str, usize, usize, bool),
    ) {
        Self::parameters(|name, kind, ty, size, align| visit(name, kind, ty, size, align, true));
    }

    /// Runs one lane.
    ///
    /// # Safety
    /// `B` is running a launch of this kernel, with these arguments.
    unsafe fn run<B: Backend>(arguments: ArgumentReader);
}

/// What a [`Kernel`] says of itself, as a value.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The kernel's path, with its generic arguments. Other kernels may have the same.
    pub name: &'static str,
    /// Tells it from every other kernel of the program.
    pub type_id: TypeId,
    pub(crate) site: u64,
    /// The version of its crate.
    pub version: &'static str,
    /// Lanes in a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// The targets that it is compiled for, between commas; empty for all.
    pub targets: &'static str,
    /// Its [`Kernel::parameters`], by which a driver can make sense of a launch's arguments.
    pub parameters: fn(&mut ParameterVisitor<'_>),
}

type ParameterVisitor<'a> = dyn FnMut(&'static str, ParameterKind, &'static str, usize, usize) + 'a;

impl KernelInfo {
    /// The description of `K`.
    pub fn of<K: Kernel>() -> Self {
        Self {
            name: std::any::type_name::<K>(),
            type_id: TypeId::of::<K>(),
            site: K::SITE,
            version: K::VERSION,
            workgroup_size: K::WORKGROUP_SIZE,
            targets: K::TARGETS,
            parameters: |visit| K::parameters(visit),
        }
    }

    /// Lanes in a workgroup.
    pub fn workgroup_lanes(&self) -> u32 {
        self.workgroup_size.iter().fold(1, |lanes, &size| lanes.saturating_mul(size))
    }
}

/// Something that kernels can be launched on.
///
/// A driver is a trait object, so it cannot make a kernel's code for its own backend type.
/// The launcher does that for it.
///
/// # Safety
/// A driver that calls the entry must be able to run the backend that the entry was made for.
pub unsafe trait Launcher {
    /// The device.
    fn context(&self) -> &Context;

    /// The code of `K` for a driver that runs kernels on the host.
    fn host_entry<K: Kernel>(&self) -> HostEntry;
}

// SAFETY: it forwards both methods.
unsafe impl<L: Launcher> Launcher for &L {
    fn context(&self) -> &Context {
        (**self).context()
    }

    fn host_entry<K: Kernel>(&self) -> HostEntry {
        (**self).host_entry::<K>()
    }
}
