//! What is particular to WebGPU: the kernels that it cannot run, and its shaders as files for other compilers.

use std::path::PathBuf;
use std::{env, fs};

use khal_backend_webgpu::abi::feature::{ATOMICS_64, F64, MEMORY_ORDERING};
use khal_core::feature::DEVICE_BARRIER;
use libtest_mimic::Trial;

/// Whether `failure` is the error of a kernel that needs what no WebGPU device has.
pub fn is_refusal(failure: &str) -> bool {
    let says = |feature| failure.contains(&format!("needs `{feature}`, which webgpu:"));
    [F64, ATOMICS_64, MEMORY_ORDERING, DEVICE_BARRIER].into_iter().any(says)
}

/// With `KHAL_WRITE_WGSL`, the one test to run in place of the program's own.
pub fn write_shaders() -> Option<Vec<Trial>> {
    let folder = PathBuf::from(env::var_os("KHAL_WRITE_WGSL")?);
    Some(vec![Trial::test("write_wgsl", move || {
        let mut shaders = khal_runtime::embedded::all("webgpu")?;
        // No device is ever given these, and Tint refuses arrays that are so long.
        shaders.retain(|(shader, _)| shader.workgroup_memory < 256 << 10);
        if shaders.is_empty() {
            return Err("the program has no WGSL".into());
        }
        fs::create_dir_all(&folder)?;
        Ok(shaders
            .into_iter()
            .try_for_each(|(shader, code)| fs::write(folder.join(&shader.file), code))?)
    })])
}

#[test]
fn only_what_webgpu_never_has_is_a_refusal() {
    let error = |feature: &str, device: &str| {
        let (kernel, feature, device) = ("k".to_owned(), feature.to_owned(), device.to_owned());
        khal::Error::MissingFeature { kernel, feature, device }.to_string()
    };
    assert!(is_refusal(&error("f64", "webgpu:0 (a GPU)")));
    assert!(!is_refusal(&error("subgroups", "webgpu:0 (a GPU)")));
    assert!(!is_refusal(&error("device-barrier", "vulkan:0 (a GPU)")));
}
