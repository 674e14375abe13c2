//! Checks that kernels run as split code and on Vulkan, and match the host. `.ci/platforms` adds this
//! program to a new project, and builds it for each system.

mod common;
mod cooperation;
mod doubles;
mod faults;
mod libraries;
mod maths;
#[cfg(target_arch = "aarch64")]
mod neon;
mod overflow;

use khal::{Device, Result};
use pollster::block_on;

khal::kernels!();

type Check = fn(&Device) -> Result<()>;

const CHECKS: &[(&str, Check)] = &[
    ("barriers and atomics", |it| block_on(cooperation::barriers(it))),
    ("a parallel iterator", |it| block_on(cooperation::iterator(it))),
    ("a panic", |it| block_on(faults::panic(it))),
    ("maths", |it| block_on(maths::singles(it))),
    ("exact arithmetic", |it| block_on(maths::exact(it))),
    ("glam", |it| block_on(libraries::glam(it))),
    ("half and libm", |it| block_on(libraries::floats(it))),
    ("maths of f64", |it| block_on(doubles::functions(it))),
    ("exact arithmetic of f64", |it| block_on(doubles::exact(it))),
    #[cfg(target_arch = "aarch64")]
    ("NEON", |it| block_on(neon::intrinsics(it))),
];

/// Lavapipe takes over a minute to compile this under emulation, so Vulkan runs it only with the
/// argument `all`.
const LARGE: (&str, Check) = ("memchr and hashes", |it| block_on(libraries::bytes(it)));

fn main() -> Result<()> {
    let argument = std::env::args().nth(1).unwrap_or_default();
    if argument == overflow::ARGUMENT {
        return overflow::run();
    }
    for name in ["cpu", "vulkan", "cpu-fibers"] {
        let device = Device::open(name)?;
        let large = (name != "vulkan" || argument == "all").then_some(&LARGE);
        for (what, check) in CHECKS.iter().chain(large) {
            let start = std::time::Instant::now();
            check(&device)?;
            println!("{name}: {what}: ok in {:.1?}", start.elapsed());
        }
    }
    Ok(())
}
