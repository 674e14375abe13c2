//! `examples/cust-loader`, which is outside the workspace and needs a libcuda to link against.

use anyhow::{Context, Result};
use cargo_khal::cargo;
use cargo_khal::workspace::Workspace;

use super::stage::Stage;

pub const NAME: &str = "cust-loader";

pub fn add(workspace: &Workspace, stage: &Stage) -> Result<()> {
    let mut command = cargo::command(&workspace.root.join("examples").join(NAME));
    command.args(["build", "--release", "--target-dir"]).arg(&workspace.target_directory);
    let advice = "cannot build cust-loader; docs/shaders.md tells how to set CUDA_LIBRARY_PATH";
    let (program, _) = cargo::build(&mut command).context(advice)?.pop().context(advice)?;
    stage.add("examples", NAME, &program)
}

/// Whether any of the places where cust looks for libcuda is there.
pub fn may_link() -> bool {
    let named = std::env::var_os("CUDA_LIBRARY_PATH").unwrap_or_default();
    let has_library = |folder: std::path::PathBuf| {
        ["lib64", "lib64/stubs", "targets/x86_64-linux/lib/stubs"]
            .iter()
            .any(|place| folder.join(place).join("libcuda.so").exists())
    };
    std::env::split_paths(&named)
        .chain(["/opt/cuda".into(), "/usr/local/cuda".into()])
        .any(has_library)
}
