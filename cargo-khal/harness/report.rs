//! The program's output: a line for each case and device, then the totals.

use std::error::Error;
use std::process::ExitCode;

use khal::Device;

use crate::Case;
use crate::worker::{self, Worker};

/// Runs `cases` on each device found, or on the one in `KHAL_DEVICE`, and prints the report.
/// A backend that `KHAL_REQUIRE` names must be among them.
pub fn main(cases: &[Case]) -> ExitCode {
    if worker::serve(cases) {
        return ExitCode::SUCCESS;
    }
    match report(cases) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("difftest: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Returns the number of failures.
fn report(cases: &[Case]) -> Result<usize, Box<dyn Error>> {
    let devices: Vec<_> = Device::all()?.iter().map(|device| device.info().clone()).collect();
    let required = std::env::var("KHAL_REQUIRE").unwrap_or_default();
    for name in required.split(',').map(str::trim) {
        let found = devices.iter().any(|device| device.backend == name);
        if ["cpu", "cuda", "vulkan", "webgpu"].contains(&name) && !found {
            let why = Device::open(name).err().map(|error| error.to_string());
            let why = why.unwrap_or_else(|| "KHAL_DEVICE leaves it out".to_owned());
            return Err(format!("KHAL_REQUIRE names {name}, but {why}").into());
        }
    }

    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    // This can say more than a backend and a number, as `webgpu-baseline` does.
    let chosen = std::env::var("KHAL_DEVICE").ok().filter(|name| !name.trim().is_empty());
    let (mut passed, mut failed) = (0, 0);
    for device in &devices {
        let (name, mut worker) = (format!("{}:{}", device.backend, device.index), None);
        for (index, case) in cases.iter().enumerate() {
            let outcome;
            (outcome, worker) = worker
                .map_or_else(|| Worker::start(chosen.as_ref().unwrap_or(&name), index), Ok)?
                .next();
            *if outcome.is_ok() { &mut passed } else { &mut failed } += 1;
            let verdict = match outcome {
                Ok(0) => "ok".to_owned(),
                Ok(panics) => format!("ok ({panics} values of x panic on both sides)"),
                Err(cause) => format!("FAILED: {}", cause.trim_end().replace('\n', "\n    ")),
            };
            println!("{:width$}  {name:8}  {verdict}", case.name);
        }
    }
    println!("{passed} passed, {failed} failed");
    Ok(failed)
}
