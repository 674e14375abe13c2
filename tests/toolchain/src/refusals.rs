//! What cannot run fails with the user's line, the call chain and a hint.

use crate::fixture::{assert_has, folder, project};

crate::tests![each_names_its_line_and_cause];

fn each_names_its_line_and_cause() {
    let shaders = project("refused").keep_going().compile().unwrap();
    let manifest = shaders.manifest();
    let source = std::fs::read_to_string(folder("refused").join("src/lib.rs")).unwrap();
    let marks = source.lines().zip(1..).skip(1);
    let marks =
        marks.filter_map(|(text, line)| Some((text.split_once(" // ")?.1.split_once(": ")?, line)));
    let mut checked = 0;
    for ((kernel, words), line) in marks {
        for failure in manifest.failures.iter().filter(|f| f.kernel == format!("refused::{kernel}"))
        {
            let message = &failure.message;
            assert_has(message, words);
            assert_has(message, &format!("--> src/lib.rs:{line}:"));
            assert_has(message, &format!("in `refused::helpers::{kernel}`"));
            assert_has(message, &format!("in `refused::{kernel}"));
            assert_has(message, "help: ");
            checked += 1;
        }
    }
    assert_eq!(
        [checked, manifest.failures.len()],
        [15 * manifest.targets.len(); 2],
        "{:#?}",
        manifest.failures
    );
}
