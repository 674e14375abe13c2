//! As much of the shader manifest as this program needs.

use std::path::Path;

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Shader {
    kernel: String,
    pub file: String,
    pub entry: String,
    pub workgroup_size: [u32; 3],
    pub parameters: Vec<Parameter>,
    pub fault_sites: Vec<FaultSite>,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub kind: String,
    pub element: String,
}

#[derive(Deserialize)]
pub struct FaultSite {
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// The PTX of `kernel` that asks the least of the device, which is the last.
pub fn find(folder: &Path, kernel: &str) -> crate::Result<Shader> {
    let path = folder.join("manifest.json");
    let text = std::fs::read_to_string(&path).map_err(|error| {
        format!("cannot read {}: {error}; run `cargo khal build-shaders`", path.display())
    })?;
    let manifest: serde_json::Value = serde_json::from_str(&text)?;
    if manifest["version"] != 1 {
        return Err(format!("the manifest is of version {}, not 1", manifest["version"]).into());
    }
    let shaders = Vec::<Shader>::deserialize(&manifest["shaders"])?;
    let is_wanted = |shader: &Shader| shader.kernel == kernel && shader.file.ends_with(".ptx");
    Ok(shaders.into_iter().rfind(is_wanted).ok_or(format!("there is no PTX of `{kernel}`"))?)
}
