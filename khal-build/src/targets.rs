//! The list of built-in targets, and the choice among them.

use khal_compiler::manifest::display_name;

use crate::{Error, Result, Target};

/// Whether a program for `triple`, or else for this machine, gets WebGPU's target.
fn has_webgpu(triple: Option<&str>) -> bool {
    let is_needed = |triple: &str| triple.contains("-apple-") || triple.starts_with("wasm32-");
    let is_needed = triple.map_or(cfg!(target_vendor = "apple"), is_needed);
    cfg!(feature = "webgpu") || (cfg!(feature = "webgpu-if-needed") && is_needed)
}

/// The backends that this crate's features leave out of such a program.
pub fn left_out(triple: Option<&str>) -> impl Iterator<Item = &'static str> {
    let (cuda, vulkan) = (cfg!(feature = "cuda"), cfg!(feature = "vulkan"));
    let all = [("cuda", cuda), ("vulkan", vulkan), ("webgpu", has_webgpu(triple))];
    all.into_iter().filter_map(|(name, is_present)| (!is_present).then_some(name))
}

fn built_in() -> Vec<Box<dyn Target>> {
    vec![
        #[cfg(feature = "cuda")]
        Box::new(
            match std::env::var_os("KHAL_LINE_INFO").is_some_and(|it| it != "0" && !it.is_empty()) {
                true => khal_backend_cuda::CudaTarget.with_line_info(),
                false => khal_backend_cuda::CudaTarget,
            },
        ),
        #[cfg(feature = "vulkan")]
        Box::new(khal_backend_spirv::SpirvTarget),
        #[cfg(feature = "webgpu-if-needed")]
        Box::new(khal_backend_webgpu::WgslTarget::default()),
    ]
}

/// The names in `KHAL_TARGETS`. With none, every target is wanted.
pub struct TargetFilter(Vec<String>);

impl TargetFilter {
    pub fn from_environment() -> Self {
        let setting = std::env::var_os("KHAL_TARGETS").unwrap_or_default();
        let setting = setting.to_string_lossy();
        let names = setting.split(',').map(str::trim).filter(|name| !name.is_empty());
        Self(names.map(|name| display_name(name).to_owned()).collect())
    }

    pub fn allows(&self, target: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|name| name == display_name(target))
    }

    /// Whether no target is wanted.
    pub fn is_for_fibers(&self) -> bool {
        self.0 == ["cpu-fibers"]
    }

    /// The built-in GPU targets of a program for `triple`, and `others`, filtered. An unknown name is an error.
    pub fn gpus(
        &self,
        triple: Option<&str>,
        others: Vec<Box<dyn Target>>,
    ) -> Result<Vec<Box<dyn Target>>> {
        let mut targets = built_in();
        targets.retain(|target| target.name() != "webgpu" || has_webgpu(triple));
        // One of the same name is the built-in target, configured by the user.
        targets.retain(|target| others.iter().all(|other| other.name() != target.name()));
        targets.extend(others);
        let names = targets.iter().map(|target| display_name(target.name()));
        let known: Vec<&str> = ["cpu", "cpu-fibers"].into_iter().chain(names).collect();
        if let Some(unknown) = self.0.iter().find(|name| !known.contains(&name.as_str())) {
            let known = known.join(", ");
            let message = format!("KHAL_TARGETS names `{unknown}`, and this build has {known}");
            return Err(Error::Setting(message));
        }
        targets.retain(|target| self.allows(target.name()));
        Ok(targets)
    }
}

/// The target that splits kernels for the CPU.
pub fn cpu(triple: &str, optimize: bool) -> Result<Box<dyn Target>> {
    Ok(Box::new(khal_backend_cpu::CpuTarget::new(triple, optimize).map_err(Error::Setting)?))
}
