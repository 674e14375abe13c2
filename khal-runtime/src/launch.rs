//! The checks between a kernel's `launch` and the driver.

use std::collections::hash_map::Entry;

use khal_core::feature::{DEVICE_BARRIER, PRINT_LOG};

use crate::arguments::Arguments;
use crate::binding::{Bindings, BufferArgument};
use crate::grid::{AXES, Source};
use crate::precondition::Interval;
use crate::variants::Variants;
use crate::{Command, Error, GridLimit, HostEntry, IndirectGrid, Kernel, KernelInfo};
use crate::{Launch, LaunchGrid, Launcher, Result, lock, recording};

/// Checks a launch of `K` and queues it.
///
/// # Safety
/// `arguments` are those that `K` takes, collected for this launcher's context.
pub unsafe fn launch<K: Kernel>(
    launcher: &impl Launcher,
    grid: LaunchGrid<'_>,
    arguments: &Arguments<'_>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { launch_instance(KernelInfo::of::<K>(), launcher.host_entry::<K>(), grid, arguments) }
}

/// # Safety
/// As for [`launch`], where `entry` is the launcher's for `kernel`.
#[inline]
pub unsafe fn launch_instance(
    kernel: KernelInfo,
    entry: HostEntry,
    grid: LaunchGrid<'_>,
    arguments: &Arguments<'_>,
) -> Result<()> {
    let mut launch = prepare(kernel, entry, arguments)?;
    let workgroups = match grid.0 {
        Source::Host(grid) => grid.count(kernel.workgroup_size).map(|n| Interval::only(n as i128)),
        Source::Buffer(_) => [Interval::unsigned(32); 3],
    };
    launch.program = with_variants(&kernel, arguments, |variants| {
        variants.pick(launch.arguments, workgroups).load(arguments.context)
    })?;
    // SAFETY: the caller's promise.
    unsafe { submit(launch, grid, arguments) }
}

/// How many workgroups of `K` fit on the device at once, with the workgroup memory of `arguments`.
pub fn resident_workgroups<K: Kernel>(
    launcher: &impl Launcher,
    arguments: &Arguments<'_>,
) -> Result<usize> {
    let (kernel, entry) = (KernelInfo::of::<K>(), launcher.host_entry::<K>());
    let (context, launch) = (arguments.context, prepare(kernel, entry, arguments)?);
    let resident = |program| context.driver().resident_workgroups(&Launch { program, ..launch });
    // Which variant runs depends on the grid, so the answer holds for each.
    let least = with_variants(&kernel, arguments, |variants| {
        variants.all().try_fold(u32::MAX, |least, variant| {
            Ok(least.min(resident(Some(variant.load(context)?))?))
        })
    })?;
    Ok(least.map_or_else(|| resident(None), Ok)? as usize)
}

/// A launch of one workgroup with no shader yet, if the device can run that.
fn prepare<'a>(
    kernel: KernelInfo,
    host_entry: HostEntry,
    arguments: &'a Arguments<'_>,
) -> Result<Launch<'a>> {
    let (name, info) = (kernel.name, arguments.context.info());
    arguments.context.check_process()?;
    let limits = &info.limits;
    let lanes = kernel.workgroup_size.iter().map(|&size| u128::from(size)).product();
    let what = || format!("the workgroup size of `{name}`");
    info.check_limit(lanes, limits.workgroup_lanes.into(), what)?;
    for (axis, letter) in AXES.into_iter().enumerate() {
        let (size, limit) = (kernel.workgroup_size[axis], limits.workgroup_size[axis]);
        info.check_limit(size.into(), limit.into(), || format!("{} along {letter}", what()))?;
    }
    let bytes = arguments.bytes(name)?;
    Ok(Launch {
        kernel,
        program: None,
        host_entry,
        workgroup_count: [1; 3],
        indirect: None,
        arguments: bytes,
        bindings: Bindings::Direct(arguments.buffers(), bytes),
        launch_sized_memory: arguments.launch_sized_memory as u32,
    })
}

/// Queues `launch` over `grid`, unless that is empty.
///
/// # Safety
/// `launch` was prepared from `arguments`, which are those that its kernel takes.
unsafe fn submit(
    mut launch: Launch<'_>,
    grid: LaunchGrid<'_>,
    arguments: &Arguments<'_>,
) -> Result<()> {
    let (context, name) = (arguments.context, launch.kernel.name);
    let info = context.info();
    let has_barrier = launch.program.is_some_and(|(_, shader)| shader.requires(DEVICE_BARRIER));
    let mut limit = GridLimit {
        kernel: name,
        workgroup_lanes: launch.kernel.workgroup_lanes(),
        axes: info.limits.workgroup_count,
        resident: has_barrier.then(|| context.driver().resident_workgroups(&launch)).transpose()?,
    };
    let grid_access = match grid.0 {
        Source::Host(grid) => {
            let count = grid.count(launch.kernel.workgroup_size);
            if count.contains(&0) {
                return Ok(());
            }
            limit.check(count, info)?;
            launch.workgroup_count = count.map(|count| count as u32);
            None
        }
        Source::Buffer(count) => {
            context.check_owns(count.context(), || format!("the grid of `{name}`"))?;
            if count.len() != 3 {
                let len = count.len();
                let why =
                    format!("the grid of `{name}` has {len} elements, and must have 3: x, y and z");
                return Err(Error::Invalid(why));
            }
            limit.axes = info.limits.indirect_workgroup_count.unwrap_or(limit.axes);
            let (address, buffer) = (count.address(), count.binding(false));
            launch.indirect = Some(IndirectGrid { address, buffer, limit });
            Some(count.access(false))
        }
    };
    let accesses = arguments.buffers().iter().filter_map(BufferArgument::access).chain(grid_access);
    let prints = launch.program.is_some_and(|(_, shader)| shader.requires(PRINT_LOG));
    // SAFETY: the caller's promise, and a kernel reaches no buffers but its arguments.
    unsafe { context.submit(&Command::Launch(launch), accesses)? };
    // A wait empties the log, so the output keeps its place among the host's own.
    if prints && crate::CAN_BLOCK && recording::refuse(context, "print").is_ok() {
        context.own_queue().collect_launches(context.number);
    }
    Ok(())
}

/// Calls `then` with the kernel's shaders for this device, unless the device runs the host's code.
/// Either way, it checks that the workgroup memory fits.
fn with_variants<T>(
    kernel: &KernelInfo,
    arguments: &Arguments<'_>,
    then: impl FnOnce(&mut Variants) -> Result<T>,
) -> Result<Option<T>> {
    let (context, info) = (arguments.context, arguments.context.info());
    let check_memory = |fixed: u64| {
        let total = u128::from(fixed.next_multiple_of(16)) + arguments.launch_sized_memory;
        let what = || format!("the size in bytes of the workgroup memory of `{}`", kernel.name);
        info.check_limit(total, info.limits.workgroup_memory.into(), what)
    };
    let Some(target) = info.target else { return check_memory(0).map(|()| None) };
    let mut kernels = lock(&context.own_queue().kernels);
    let variants = match kernels.entry(kernel.type_id) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(Variants::new(context, kernel, target)?),
    };
    variants.all().try_for_each(|variant| check_memory(variant.shader.workgroup_memory))?;
    then(variants).map(Some)
}
