//! `build-shaders`, and the format of its manifest.

use std::fs;
use std::path::Path;
use std::process::Command;

use khal_runtime::manifest::{Manifest, ParameterKind, Shader};

/// Checks what `examples/cust-loader` counts on.
fn check_histogram(shader: &Shader) {
    let parameters = shader.parameters.iter();
    let parameters: Vec<_> =
        parameters.map(|p| (&*p.name, p.kind, &*p.element, p.offset)).collect();
    let (input, output) = (ParameterKind::Input, ParameterKind::Output);
    assert_eq!(parameters, [("pixels", input, "u32", 0), ("counts", output, "u32", 16)]);
    assert_eq!((shader.workgroup_size, shader.argument_bytes()), ([256, 1, 1], 32));
    assert!(shader.fault_sites.iter().any(|site| site.file.ends_with("photo/src/kernels.rs")));
}

#[test]
fn a_stored_manifest_of_version_1_still_opens() {
    let stored = include_str!("manifest-v1.json");
    let manifest = Manifest::from_json(stored).unwrap();
    assert_eq!(manifest.shaders[0].kernel, "photo::kernels::histogram");
    check_histogram(&manifest.shaders[0]);

    let later = stored.replacen("\"version\": 1", "\"version\": 99", 1);
    assert!(Manifest::from_json(&later).unwrap_err().to_string().contains("version 99"));
}

#[test]
fn shaders_replace_the_earlier_ones_and_nothing_else() {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("some shaders");
    let _ = fs::remove_dir_all(&out);
    fs::create_dir_all(&out).unwrap();
    fs::write(out.join("manifest.json"), r#"{"shaders": [{"file": "stale.ptx"}]}"#).unwrap();
    fs::write(out.join("stale.ptx"), "").unwrap();
    fs::write(out.join("theirs.ptx"), "").unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(["build-shaders", "--only", "photo", "--out"]).arg(&out);
    let output = command.env_remove("KHAL_TARGETS").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(out.join("theirs.ptx").exists() && !out.join("stale.ptx").exists());

    let json = fs::read_to_string(out.join("manifest.json")).unwrap();
    let Manifest { targets, shaders, .. } = Manifest::from_json(&json).unwrap();
    assert!(targets.iter().any(|target| target == "cuda"));
    assert!(shaders.iter().any(|shader| shader.file.ends_with(".wgsl")));
    for target in targets {
        let is_histogram = |s: &&Shader| s.target == target && s.kernel.ends_with("::histogram");
        check_histogram(shaders.iter().find(is_histogram).unwrap());
    }
    for shader in shaders {
        let code = fs::read(out.join(&shader.file)).unwrap();
        assert!(String::from_utf8_lossy(&code).contains(&shader.entry), "{}", shader.file);
    }
}
