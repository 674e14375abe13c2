//! Tests that measure or exhaust the memory of a whole process, and so run in one of their own.

use std::env;
use std::process::Command;

use khal::{Device, DeviceKind, Error, Result};

use crate::buffers::still_works;
use crate::{refused, soak};

const TEST: &str = "LAUNCH_TEST_ALONE";

/// The address space of a process whose device has no memory but the host's.
const ADDRESS_SPACE: usize = 3 << 30;

/// Runs the test that this process was started for, if there is one.
pub fn child() -> Option<Result<()>> {
    let test = match &*env::var(TEST).ok()? {
        "soak" => soak::run,
        _ => exhaust,
    };
    Some(Device::best().and_then(|device| test(&device)))
}

fn spawn(device: &Device, test: &str, setup: &str) -> Result<()> {
    let output = Command::new("sh")
        .args(["-c", &format!("{setup} exec \"$0\"")])
        .arg(env::current_exe().unwrap())
        .env("KHAL_DEVICE", format!("{}:{}", device.info().backend, device.info().index))
        .env(TEST, test)
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{}\n{stdout}{stderr}", output.status);
    print!("{stdout}");
    Ok(())
}

pub fn a_long_run_leaks_nothing_and_loses_no_error(device: &Device) -> Result<()> {
    spawn(device, "soak", "")
}

pub fn the_device_works_after_running_out_of_memory(device: &Device) -> Result<()> {
    let setup = format!("ulimit -v {} && MALLOC_ARENA_MAX=1", ADDRESS_SPACE >> 10);
    spawn(
        device,
        "exhaust",
        if device.info().kind == DeviceKind::DiscreteGpu { "" } else { &setup },
    )
}

fn exhaust(device: &Device) -> Result<()> {
    let (kept, other) = (device.upload(&[1u32, 2])?, device.queue(1)?);
    let is_gpu = device.info().kind == DeviceKind::DiscreteGpu;
    let len = if is_gpu { 1 << 30 } else { ADDRESS_SPACE / 6 };
    let mut held = Vec::new();
    let error = loop {
        assert!(is_gpu || held.len() * len < ADDRESS_SPACE, "the system ignores the limit");
        match other.zeros::<u8>(len) {
            Ok(buffer) => held.push(buffer),
            error => break refused(error, &["out of memory", &len.to_string()]),
        }
    };
    assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
    assert_eq!(kept.to_vec()?, [1, 2]);

    // The fill is still in the other queue, so the memory comes back only if that is waited for.
    held.pop().expect("one buffer fits").fill(0xff)?;
    assert_eq!(device.zeros::<u8>(len)?.slice(len - 4..)?.to_vec()?, [0; 4]);
    drop(held);
    still_works(device)?;
    still_works(&other)
}
