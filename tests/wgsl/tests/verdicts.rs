//! The check can fail.

use std::process::Command;

#[test]
fn a_wrong_shader_and_an_empty_folder_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let passes = || {
        Command::new(env!("CARGO_BIN_EXE_check-wgsl"))
            .arg(folder.path())
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(!passes());
    for (body, is_right) in [("let x = 1u;", true), ("let x = 1u + 1f;", false)] {
        let shader = format!("@compute @workgroup_size(1) fn main() {{ {body} }}");
        std::fs::write(folder.path().join("shader.wgsl"), shader).unwrap();
        assert_eq!(passes(), is_right);
    }
}
