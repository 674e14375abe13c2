//! The tiers whose code a GPU runs.

use khal_runtime::{Error, Result};

use crate::architecture::{self, ARCHITECTURES, SM_90A};

/// CUDA 12.0, the first that takes the PTX of sm_90a.
const SM_90A_DRIVER: i32 = 12_000;

/// The features of a GPU, up to the tier that `KHAL_CUDA_TIER` names.
pub fn features(capability: u32, driver: i32) -> Result<Vec<String>> {
    let setting = std::env::var_os("KHAL_CUDA_TIER").unwrap_or_default();
    up_to(setting.to_string_lossy().trim(), capability, driver)
}

fn up_to(tier: &str, capability: u32, driver: i32) -> Result<Vec<String>> {
    let highest = ARCHITECTURES.into_iter().find(|it| tier.is_empty() || it.name == tier);
    let highest = highest.ok_or_else(|| {
        let names = ARCHITECTURES.map(|it| it.name).join(", ");
        Error::Invalid(format!("KHAL_CUDA_TIER is `{tier}`, and must be one of {names}"))
    })?;
    let is_allowed = |name: &&str| {
        highest.features().any(|it| it == *name)
            && (*name != SM_90A.name || driver >= SM_90A_DRIVER)
    };
    Ok(architecture::features(capability).filter(is_allowed).map(str::to_owned).collect())
}

#[test]
fn sm_90a_is_for_hopper_alone_and_a_tier_can_be_forced() {
    let best = |tier, capability, driver| up_to(tier, capability, driver).unwrap().pop().unwrap();
    assert_eq!(best("", 90, 13_000), "sm_90a");
    assert_eq!(best("", 100, 13_000), "sm_90");
    assert_eq!(best("", 90, 11_080), "sm_90");
    assert_eq!(best("sm_90", 90, 13_000), "sm_90");
    assert_eq!(best("sm_70", 90, 13_000), "sm_70");
    assert_eq!(best("sm_90a", 86, 13_000), "sm_80");
    let message = up_to("80", 90, 13_000).unwrap_err().to_string();
    assert!(message.contains("`80`, and must be one of sm_90a, sm_90, sm_80, sm_70"), "{message}");
}
