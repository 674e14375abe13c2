//! The tiers that the target offers, and the machine that each variant is compiled for.

use khal_compiler::llvm::Machine;
use khal_compiler::manifest::Shader;
use khal_compiler::{Result, Tier};

use crate::architecture::{ARCHITECTURES, Architecture, SM_70};

/// A tier for each architecture, newest first. Those beyond `max_capability` are disabled.
pub fn up_to(max_capability: u32) -> Vec<Tier> {
    let tier = |architecture: Architecture| {
        let mut tier = Tier::new(architecture.features());
        tier.is_enabled = architecture.capability <= max_capability;
        tier
    };
    ARCHITECTURES.map(tier).into()
}

/// The oldest architecture that has all that `shader` requires.
pub fn architecture(shader: &Shader) -> Architecture {
    ARCHITECTURES.into_iter().find(|it| shader.requires(it.name)).unwrap_or(SM_70)
}

pub fn machine(shader: &Shader) -> Result<Machine> {
    let Architecture { name, ptx, .. } = architecture(shader);
    Machine::new("nvptx64-nvidia-cuda", name, &format!("+ptx{ptx}"))
}
