//! The conformance suite on every device, at every subgroup width, and on broken backends.

mod broken;
mod lavapipe;
#[cfg(not(khal_device))]
mod optional_features;

use khal::{Cpu, CpuOptions, HostDevice};
use khal_conformance::Conformance;
use khal_test::Suite;

khal::kernels!();

fn main() {
    lavapipe::run_if_child();
    let mut suite = Suite::new();
    for backend in khal_test::BACKENDS {
        suite = match khal_test::open(backend) {
            Ok(device) => Conformance::new(device).add_to(suite),
            Err(why) => absent(suite, backend, backend, why),
        };
    }
    suite = match khal_test::open("check") {
        Ok(device) => Conformance::new(device)
            .skip("barriers::lanes_that_finish_early", "the checker reports such lanes")
            .add_to(suite),
        Err(why) => absent(suite, "check", "check", why),
    };
    if khal_test::open("cpu").is_ok() {
        // The device `cpu` is 32 wide.
        for width in [4, 8, 16, 64, 128] {
            let device =
                HostDevice::<Cpu>::with_options(CpuOptions::default().subgroup_size(width));
            let name = format!("cpu_width_{width}");
            suite = Conformance::new(device.expect("a valid width")).named(&name).add_to(suite);
        }
        suite = broken::add_to(suite);
    }
    #[cfg(not(khal_device))]
    let suite = suite.on(&["vulkan"], khal_test::tests![optional_features::skips_are_exact]);
    lavapipe::add_to(suite).run()
}

/// Stands for the tests called `name`, which lack `needed`: it fails if `KHAL_REQUIRE` names that.
fn absent(suite: Suite, name: &str, needed: &str, why: String) -> Suite {
    if khal_test::is_required(needed) {
        return suite.test(name, || Err(why));
    }
    eprintln!("skipping {name}: {why}");
    suite.ignored(name)
}
