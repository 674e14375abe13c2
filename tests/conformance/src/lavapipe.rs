//! The suite on lavapipe at each of its subgroup widths.
//!
//! Lavapipe takes its width from the environment when it is loaded, so each is a child process.

use std::process::Command;

use khal::Device;
use khal_conformance::Conformance;
use khal_test::Suite;

/// Tells a child which width to expect.
const WIDTH: &str = "KHAL_CONFORMANCE_LAVAPIPE_WIDTH";

fn find() -> Option<String> {
    let mut devices = Device::list().into_iter();
    let found = devices.find(|info| info.backend == "vulkan" && info.name.contains("llvmpipe"))?;
    Some(format!("vulkan:{}", found.index))
}

/// In a child, runs the suite and exits.
pub fn run_if_child() {
    let Ok(width) = std::env::var(WIDTH) else { return };
    let device = Device::open(&find().expect("the parent found lavapipe")).expect("it opens");
    // The suite in turn checks that kernels see the width that the device tells.
    assert_eq!(device.info().subgroup_size.to_string(), width, "lavapipe has another width");
    Conformance::new(device).named(&format!("lavapipe_width_{width}")).run()
}

pub fn add_to(mut suite: Suite) -> Suite {
    let found = khal_test::open("vulkan").and_then(|_| find().ok_or("there is no lavapipe".into()));
    for width in [4, 8, 16] {
        let name = format!("lavapipe_width_{width}");
        suite = match &found {
            Ok(_) => suite.test(&name, move || run_child(width)),
            Err(why) => crate::absent(suite, &name, "lavapipe", why.clone()),
        };
    }
    suite
}

fn run_child(width: u32) -> Result<(), String> {
    let mut child = Command::new(std::env::current_exe().map_err(|error| error.to_string())?);
    child.env(WIDTH, width.to_string()).env("LP_NATIVE_VECTOR_WIDTH", (32 * width).to_string());
    let output = child.arg("--quiet").output().map_err(|error| error.to_string())?;
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() {
        // These are the child's skips.
        eprint!("{errors}");
        return Ok(());
    }
    Err(format!("{}\n{errors}{out}", output.status))
}
