//! What the code that `#[kernel]` writes refers to. None of it is public API.

#[cfg(khal_device)]
pub mod device;
#[cfg(any(khal_device, test))]
mod heap;
mod members;
mod parameter;
mod spelling;
mod targets;

pub use std::sync::Once;

pub use crate::active::Current;
pub use khal_macros::embed_kernels;
pub use khal_runtime::embedded::register_table;
pub use khal_runtime::identity::site;
pub use khal_runtime::manifest::ParameterKind;
pub use khal_runtime::{
    ArgumentReader, Arguments, Data, Grid, Kernel, LaunchGrid, Launcher, Result,
};
pub use members::{Member, Readable, Writable};
pub use parameter::{Converted, Exact, Parameter, Value, Visitor, visit_as};
pub use spelling::{Accepts, Elements, NotPod, Resolve};

use crate::{Backend, Lane};

/// Keeps a kernel that is not generic in a device build, whether or not anything launches it.
#[doc(hidden)]
#[macro_export]
#[cfg(khal_device)]
macro_rules! __export {
    ($kernel:ty) => {
        const _: () = {
            #[used]
            static KERNEL: fn() = $crate::glue::device::describe::<$kernel>;
        };
    };
}

#[doc(hidden)]
#[macro_export]
#[cfg(not(khal_device))]
macro_rules! __export {
    ($kernel:ty) => {};
}

pub const fn workgroup_size(axes: &[u64]) -> [u32; 3] {
    let mut size = [1; 3];
    let mut axis = 0;
    while axis < axes.len() {
        assert!(axes[axis] >= 1, "a workgroup has at least one lane along each axis");
        assert!(axes[axis] <= 1 << 20, "no device has a workgroup of this size");
        size[axis] = axes[axis] as u32;
        axis += 1;
    }
    size
}

/// The option `recursion_depth` or `heap_bytes`.
pub const fn limit(value: usize) -> Option<usize> {
    assert!(value <= 1 << 24, "no device has room for this depth of recursion, or this heap");
    Some(value)
}

/// # Safety
/// As for [`khal_runtime::launch`].
#[inline]
pub unsafe fn launch<K: Kernel>(
    launcher: &impl Launcher,
    grid: LaunchGrid<'_>,
    arguments: &Arguments<'_>,
) -> Result<()> {
    cfg_select! {
        khal_device => {
            let _ = (launcher, grid, arguments);
            device::describe::<K>();
            Ok(())
        }
        // SAFETY: the caller's promise.
        _ => unsafe { khal_runtime::launch::<K>(launcher, grid, arguments) },
    }
}

/// A device build only needs to find the instance.
#[cfg(khal_device)]
pub fn candidate<K: Kernel>(_: &impl Launcher, _: Grid) {
    device::describe::<K>();
}

#[cfg(khal_device)]
pub unsafe fn launch_tuned(_: &[()], _: &Arguments<'_>) -> Result<()> {
    Ok(())
}

#[cfg(not(khal_device))]
#[inline]
pub fn candidate<K: Kernel>(
    launcher: &impl Launcher,
    grid: Grid,
) -> khal_runtime::tuning::Candidate {
    khal_runtime::tuning::Candidate::new::<K>(launcher, grid)
}

#[cfg(not(khal_device))]
pub use khal_runtime::tuning::launch as launch_tuned;

/// `arguments` are the lengths of the parameters named in `sized`.
#[inline]
pub fn resident_workgroups<K: Kernel>(
    launcher: &impl Launcher,
    arguments: &Arguments<'_>,
    sized: &[&str],
) -> Result<usize> {
    let mut missing = None;
    K::parameters(|name, kind, _, _, _| {
        if kind == ParameterKind::Workgroup && !sized.contains(&name) {
            missing = Some(name);
        }
    });
    if let Some(name) = missing {
        let kernel = std::any::type_name::<K>();
        return Err(khal_runtime::Error::Invalid(format!(
            "`resident_workgroups` of `{kernel}` has no length for `{name}`; write that \
             parameter's type as `WorkgroupSlice`, not as an alias"
        )));
    }
    cfg_select! {
        khal_device => {
            let _ = (launcher, arguments);
            device::describe::<K>();
            Ok(0)
        }
        _ => khal_runtime::resident_workgroups::<K>(launcher, arguments),
    }
}

/// What it returns borrows a local of the caller, so that no kernel can ask for `'static`.
///
/// # Safety
/// `B` is running a kernel on this thread.
#[inline]
pub unsafe fn lane<'a, B: Backend>(_launch: &'a ()) -> Lane<'a, B> {
    Lane::new()
}
