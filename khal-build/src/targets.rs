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

/// The built-in targets and `others`, less those that `KHAL_TARGETS` leaves out.
pub fn chosen(others: Vec<Box<dyn Target>>) -> Result<Vec<Box<dyn Target>>> {
    let mut targets = built_in();
    targets.extend(others);
    let setting = std::env::var("KHAL_TARGETS").unwrap_or_default();
    let names = setting.split(',').map(str::trim).filter(|name| !name.is_empty());
    let names: Vec<&str> = names.map(|name| if name == "vulkan" { "spirv" } else { name }).collect();
    let known: Vec<&str> = ["cpu"].into_iter().chain(targets.iter().map(|t| t.name())).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        let known = known.join(", ").replace("spirv", "vulkan");
        return Err(Error::Setting(format!("KHAL_TARGETS names `{unknown}`, and this build has {known}")));
    }
    targets.retain(|target| names.is_empty() || names.contains(&target.name()));
    Ok(targets)
}
