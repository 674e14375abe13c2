//! Lists the cases of `tests/cases` and some generated ones, and compiles a kernel for each.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Of each kind: with `f64`, and without it, which WebGPU can run too.
const RANDOM_CASES: usize = 10;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).with_file_name("cases");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files: Vec<_> = fs::read_dir(&folder)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    files.sort();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write(&out.join("random.rs"), &khal_fuzz::cases(0, RANDOM_CASES))?;
    let singles = khal_fuzz::cases_without_f64(RANDOM_CASES as u64, RANDOM_CASES);
    write(&out.join("random_singles.rs"), &singles)?;
    files.extend([out.join("random.rs"), out.join("random_singles.rs")]);

    let mut modules = "use library_cases as libraries;\n".to_owned();
    let mut sources = vec![("libraries".to_owned(), folder.join("libraries/src/lib.rs"))];
    for file in files {
        let module = file.file_stem().expect("it has an extension").display().to_string();
        writeln!(modules, "#[allow(warnings, clippy::all)] #[path = {file:?}] mod {module};")?;
        sources.push((module, file));
    }
    let mut tests = String::new();
    for (module, file) in sources {
        let text = fs::read_to_string(&file)?;
        let names = text.lines().filter_map(|line| line.strip_prefix("pub fn case_"));
        let names: Vec<_> = names.filter_map(|rest| rest.split('(').next()).collect();
        assert!(!names.is_empty(), "no line of {} starts with `pub fn case_`", file.display());
        for name in names {
            writeln!(
                tests,
                "test!(\"{module}::{name}\", {module}_{name}, {module}::case_{name}),"
            )?;
        }
    }
    let text = format!("{modules}const TESTS: &[(&str, khal_test::DeviceTest)] = &[\n{tests}];\n");
    write(&out.join("cases.rs"), &text)?;
    khal_build::compiler();
    Ok(())
}

/// A file that is already right is left alone, so that cargo does not build it again.
fn write(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(path, text)
}
