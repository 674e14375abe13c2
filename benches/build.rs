//! Compiles the kernels, and their GLSL twins if glslang is installed.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    compile_glsl();
    khal_build::compiler();
}

fn compile_glsl() {
    println!("cargo::rerun-if-changed=glsl");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut table = String::new();
    for entry in fs::read_dir("glsl").expect("the GLSL twins are in the package") {
        let source = entry.expect("the folder can be read").path();
        if source.extension().is_none_or(|extension| extension != "comp") {
            continue;
        }
        let name = source.file_stem().expect("it has an extension");
        let code = out.join(name).with_extension("spv");
        let mut glslang = Command::new("glslangValidator");
        glslang.args(["--target-env", "vulkan1.2", "-o"]).arg(&code).arg(&source);
        let Ok(output) = glslang.output() else { break };
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        table += &format!("({name:?}, include_bytes!({code:?})),");
    }
    fs::write(out.join("glsl.rs"), format!("&[{table}]")).expect("OUT_DIR can be written");
}
