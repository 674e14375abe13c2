//! The checks between a kernel's `launch` and the driver.

use std::any::TypeId;

use khal_core::feature::DEVICE_BARRIER;

use crate::manifest::Shader;
use crate::{Arguments, Context, Error, Grid, HostEntry, Kernel, KernelInfo, Launch, Launcher};
use crate::{Program, Result, embedded};

/// Checks a launch of `K` and queues it.
///
/// # Safety
/// `arguments` are those that `K` takes, collected for this launcher's context.
pub unsafe fn launch<K: Kernel>(
    launcher: &impl Launcher,
    grid: Grid,
    arguments: &Arguments<'_>,
) -> Result<()> {
    let (context, kernel) = (launcher.context(), KernelInfo::of::<K>());
    let entry = launcher.host_entry::<K>();
    match with_grid(context, prepare(context, TypeId::of::<K>(), &kernel, entry, arguments)?, grid)?
    {
        // SAFETY: the caller's promise.
        Some(launch) => unsafe { context.driver().launch(&launch) },
        None => Ok(()),
    }
}

/// How many workgroups of `K` fit on the device at once, with the workgroup memory of `arguments`.
pub fn resident_workgroups<K: Kernel>(
    launcher: &impl Launcher,
    arguments: &Arguments<'_>,
) -> Result<usize> {
    let (context, kernel) = (launcher.context(), KernelInfo::of::<K>());
    let launch =
        prepare(context, TypeId::of::<K>(), &kernel, launcher.host_entry::<K>(), arguments)?;
    Ok(context.driver().resident_workgroups(&launch)? as usize)
}

const AXES: [char; 3] = ['x', 'y', 'z'];

/// A launch of one workgroup, if the device can run that.
fn prepare<'a>(
    context: &Context,
    id: TypeId,
    kernel: &'a KernelInfo,
    host_entry: HostEntry,
    arguments: &'a Arguments<'_>,
) -> Result<Launch<'a>> {
    let (name, limits) = (kernel.name, &context.info().limits);
    let lanes = kernel.workgroup_size.iter().map(|&size| u128::from(size)).product();
    let what = || format!("the workgroup size of `{name}`");
    context.check_limit(lanes, limits.workgroup_lanes.into(), what)?;
    for (axis, letter) in AXES.into_iter().enumerate() {
        let (size, limit) = (kernel.workgroup_size[axis], limits.workgroup_size[axis]);
        context.check_limit(size.into(), limit.into(), || format!("{} along {letter}", what()))?;
    }
    let bytes = arguments.bytes(name)?;
    let check_memory = |shader: Option<&Shader>| {
        let fixed = shader.map_or(0, |shader| shader.workgroup_memory.next_multiple_of(16));
        let total = u128::from(fixed) + arguments.launch_sized_memory;
        let what = || format!("the size in bytes of the workgroup memory of `{name}`");
        context.check_limit(total, limits.workgroup_memory.into(), what)
    };
    let program = match context.info().target {
        Some(target) => Some(program(context, id, kernel, target, check_memory)?),
        None => None,
    };
    check_memory(program.map(|(_, shader)| shader))?;
    Ok(Launch {
        kernel,
        program,
        host_entry,
        workgroup_count: [1; 3],
        arguments: bytes,
        launch_sized_memory: arguments.launch_sized_memory as u32,
    })
}

/// The same launch over `grid`, or none if that is empty.
fn with_grid<'a>(
    context: &Context,
    mut launch: Launch<'a>,
    grid: Grid,
) -> Result<Option<Launch<'a>>> {
    let (name, count) = (launch.kernel.name, grid.count(launch.kernel.workgroup_size));
    if count.contains(&0) {
        return Ok(None);
    }
    for (axis, letter) in AXES.into_iter().enumerate() {
        let what = || format!("the number of workgroups along {letter} in the grid of `{name}`");
        let limit = context.info().limits.workgroup_count[axis];
        context.check_limit(count[axis] as u128, limit.into(), what)?;
        launch.workgroup_count[axis] = count[axis] as u32;
    }
    let workgroups: u128 = count.iter().map(|&count| count as u128).product();
    let lanes = workgroups * u128::from(launch.kernel.workgroup_lanes());
    let what = || format!("the number of lanes in the grid of `{name}`");
    context.check_limit(lanes, i64::MAX as u64, what)?;
    if launch.program.is_some_and(|(_, shader)| shader.requires(DEVICE_BARRIER)) {
        let resident = context.driver().resident_workgroups(&launch)?;
        let what = || format!("the number of workgroups at the device-wide barrier of `{name}`");
        context.check_limit(workgroups, resident.into(), what)?;
    }
    Ok(Some(launch))
}

/// The kernel's best shader for this device, loaded on first use.
fn program(
    context: &Context,
    id: TypeId,
    kernel: &KernelInfo,
    target: &str,
    check: impl Fn(Option<&Shader>) -> Result<()>,
) -> Result<(Program, &'static Shader)> {
    let mut state = context.state();
    if let Some(&loaded) = state.programs.get(&id) {
        return Ok(loaded);
    }
    let info = context.info();
    let mut missing = String::new();
    for (shader, code) in embedded::shaders(kernel, target)? {
        let lacks =
            |name: &&String| !info.features.contains(name) && !state.opted_in.contains(name);
        if let Some(feature) = shader.requirements.iter().find(lacks) {
            missing.clone_from(feature);
            continue;
        }
        check(Some(shader))?;
        check_layout(kernel, shader)?;
        let loaded = (context.driver().load(shader, code)?, shader);
        state.programs.insert(id, loaded);
        return Ok(loaded);
    }
    let (kernel, device) = (kernel.name.to_owned(), info.to_string());
    Err(match info.opt_in_features.contains(&missing) {
        true => Error::NotOptedIn { kernel, feature: missing, device },
        false => Error::MissingFeature { kernel, feature: missing, device },
    })
}

/// A `cfg` that differs between the host's build and the device's can give one kernel two shapes.
fn check_layout(kernel: &KernelInfo, shader: &Shader) -> Result<()> {
    let mut differs =
        (kernel.workgroup_size != shader.workgroup_size).then(|| "its workgroup".to_owned());
    let mut compiled = shader.parameters.iter();
    (kernel.parameters)(&mut |name, kind, _, size, align| {
        let shape = compiled.next().map(|it| (it.kind, it.element_size, it.element_align));
        if shape != Some((kind, size as u64, align as u64)) {
            differs.get_or_insert_with(|| format!("its parameter `{name}`"));
        }
    });
    differs.map_or(Ok(()), |what| {
        let reason = format!(
            "{what} has another size there than on the host; look for a `cfg` that differs"
        );
        Err(Error::NoDeviceCode {
            kernel: kernel.name.to_owned(),
            target: shader.target.clone(),
            reason,
        })
    })
}
