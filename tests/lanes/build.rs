//! Makes `KHAL_FUZZ_KERNELS` random kernels, whose seeds count up from `KHAL_FUZZ_SEED`.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |name, default| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(Ok(default), |text| text.parse::<u64>())
    };
    let (first, count) = (number("KHAL_FUZZ_SEED", 0)?, number("KHAL_FUZZ_KERNELS", 12)?);
    let tests: String =
        (first..first + count).map(|seed| format!("test!(kernel_random_{seed}),\n")).collect();
    let kernels = khal_fuzz::kernels(first, count as usize);
    let text =
        format!("{kernels}\npub const TESTS: &[(&str, khal_test::DeviceTest)] = &[\n{tests}];\n");
    let path = PathBuf::from(env::var("OUT_DIR")?).join("kernels.rs");
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        fs::write(path, text)?;
    }
    // A kernel that a GPU's target refuses fails its own test, and no other.
    khal_build::Build::new().keep_going().run();
    Ok(())
}
