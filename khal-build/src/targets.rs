//! The list of built-in targets.

use crate::{Error, Result, Target};

fn built_in() -> Vec<Box<dyn Target>> {
    vec![
        #[cfg(feature = "cuda")]
        Box::new(khal_backend_cuda::CudaTarget),
        #[cfg(feature = "vulkan")]
        Box::new(khal_backend_spirv::SpirvTarget),
    ]
}

/// The target that splits kernels for the CPU, in a build script whose program can use it.
///
/// A device build is for the building machine, so its code may not be what another would run.
pub fn cpu() -> Result<Option<Box<dyn Target>>> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let (triple, setting) = (variable("TARGET"), variable("KHAL_TARGETS"));
    let is_wanted =
        setting.trim().is_empty() || setting.split(',').any(|name| name.trim() == "cpu");
    let is_known = cfg!(all(unix, any(target_arch = "x86_64", target_arch = "aarch64")));
    if !is_wanted || !is_known || triple != variable("HOST") {
        return Ok(None);
    }
    let target = khal_backend_cpu::CpuTarget::new(&triple, variable("OPT_LEVEL") != "0");
    Ok(Some(Box::new(target.map_err(Error::Setting)?)))
}

/// The built-in targets for GPUs and `others`, less those that `KHAL_TARGETS` leaves out.
pub fn chosen(others: Vec<Box<dyn Target>>) -> Result<Vec<Box<dyn Target>>> {
    let mut targets = built_in();
    targets.extend(others);
    let setting = std::env::var("KHAL_TARGETS").unwrap_or_default();
    let names = setting.split(',').map(str::trim).filter(|name| !name.is_empty());
    let names: Vec<&str> =
        names.map(|name| if name == "vulkan" { "spirv" } else { name }).collect();
    let known: Vec<&str> =
        ["cpu", "cpu-fibers"].into_iter().chain(targets.iter().map(|t| t.name())).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        let known = known.join(", ").replace("spirv", "vulkan");
        return Err(Error::Setting(format!(
            "KHAL_TARGETS names `{unknown}`, and this build has {known}"
        )));
    }
    targets.retain(|target| names.is_empty() || names.contains(&target.name()));
    Ok(targets)
}
