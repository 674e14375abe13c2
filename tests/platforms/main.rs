//! Checks that kernels run as split code and on Vulkan, and match the host. `.ci/platforms` adds this
//! program to a new project, and builds it for each system.

mod cooperation;
mod faults;
mod libraries;
mod maths;
#[cfg(target_arch = "aarch64")]
mod neon;

use khal::{CpuMode, Device, Result};

khal::kernels!();

type Check = fn(&Device) -> Result<()>;

const CHECKS: &[(&str, Check)] = &[
    ("barriers and atomics", cooperation::barriers),
    ("a parallel iterator", cooperation::iterator),
    ("a panic", faults::panic),
    ("maths", maths::functions),
    ("exact arithmetic", maths::exact),
    ("glam", libraries::glam),
    ("half and libm", libraries::floats),
    #[cfg(target_arch = "aarch64")]
    ("NEON", neon::intrinsics),
];

/// Lavapipe takes over a minute to compile this under emulation, so Vulkan runs it only with the
/// argument `all`.
const LARGE: (&str, Check) = ("memchr and hashes", libraries::bytes);

fn main() -> Result<()> {
    let argument = std::env::args().nth(1).unwrap_or_default();
    if argument == faults::OVERFLOW {
        return faults::overflow();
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

/// A kernel with no split code would still pass on the device `cpu`, as fibers.
#[track_caller]
fn assert_split(device: &Device, mode: Option<CpuMode>) {
    if device.info().backend == "cpu" {
        assert!(matches!(mode, Some(CpuMode::Split { .. })), "it runs as {mode:?}");
    }
}

/// Words that look random.
fn noise(len: usize) -> Vec<u32> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(u64::MAX / 7), next).map(|it| (it >> 32) as u32).take(len).collect()
}

/// Defines `fn $name(device, inputs)`, which asserts that a kernel and the host get the same from `$function`.
macro_rules! compare {
    ($name:ident, $function:ident: $input:ty => $output:ty) => {
        fn $name(device: &khal::Device, inputs: &[$input]) -> khal::Result<()> {
            use khal_std::prelude::*;

            #[kernel(workgroup_size = 64)]
            fn apply<B: Backend>(lane: Lane<B>, inputs: &[$input], outputs: SliceMut<B, $output>) {
                if let Some(input) = inputs.get(lane.global_index()) {
                    outputs.write(lane.global_index(), $function(input));
                }
            }

            let (grid, mut outputs) =
                (khal::Grid::covering(inputs.len()), device.zeros(inputs.len())?);
            apply::launch(device, grid, &device.upload(inputs)?, &mut outputs)?;
            crate::assert_split(device, device.cpu_mode::<apply>());
            for (input, output) in inputs.iter().zip(outputs.to_vec()?) {
                assert_eq!(output, $function(input), "{} of {input:x?}", stringify!($function));
            }
            Ok(())
        }
    };
}
use compare;
