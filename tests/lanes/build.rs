//! Makes `KHAL_FUZZ_KERNELS` random kernels with barriers and `KHAL_FUZZ_INDICES` with index
//! arithmetic. Their seeds count up from `KHAL_FUZZ_SEED`.

use std::path::PathBuf;
use std::{env, fs};

/// The source of some kernels, from the first seed and their number.
type Generate = fn(u64, usize) -> String;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |name, default| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(Ok(default), |text| text.parse::<u64>())
    };
    let first = number("KHAL_FUZZ_SEED", 0)?;
    let generators: [(_, _, Generate); 2] = [
        ("kernel", number("KHAL_FUZZ_KERNELS", 12)?, khal_fuzz::kernels),
        ("indices", number("KHAL_FUZZ_INDICES", 12)?, khal_fuzz::indices),
    ];
    for (name, count, generate) in generators {
        let tests: String =
            (first..first + count).map(|seed| format!("test!({name}_random_{seed}),\n")).collect();
        let kernels = generate(first, count as usize);
        let text = format!(
            "{kernels}\npub const TESTS: &[(&str, khal_test::DeviceTest)] = &[\n{tests}];\n"
        );
        let path = PathBuf::from(env::var("OUT_DIR")?).join(format!("{name}.rs"));
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(path, text)?;
        }
    }
    // A kernel that a GPU's target refuses fails its own test, and no other.
    khal_build::Build::new().without_linker_wrapper().keep_going().run();
    Ok(())
}
