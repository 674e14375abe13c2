//! Each sort of mistake is reported, and each sort of correct synchronisation comes out clean.

mod atomics;
mod barriers;
mod memory;
mod reports;

use khal_backend_check::{Checked, Finding, Problem, Report};
use khal_backend_cpu::HostDevice;
use khal_runtime::{Buffer, Result};

type Device = HostDevice<Checked>;

/// What the checker says of a launch on 4096 zeroed words, if it says anything.
fn report(launch: impl FnOnce(&Device, &mut Buffer<u32>) -> Result<()>) -> Option<Report> {
    let device = khal_backend_check::device().unwrap();
    launch(&device, &mut device.zeros(4096).unwrap()).unwrap();
    let error = device.synchronize().err()?;
    device.synchronize().expect("a report is given once");
    Some(Report::of(&error).unwrap_or_else(|| panic!("{error}")).clone())
}

#[track_caller]
fn assert_clean(report: Option<Report>) {
    if let Some(report) = report {
        panic!("{report}");
    }
}

/// The only finding, which is a `problem` whose text has `words`.
#[track_caller]
fn only(report: Option<Report>, problem: Problem, words: &str) -> Finding {
    let report = report.expect("the checker found nothing");
    let [finding] = &report.findings[..] else { panic!("{report}") };
    let right = finding.problem == problem && finding.to_string().contains(words);
    assert!(right && report.fault.is_none(), "expected {problem:?} and `{words}`: {report}");
    finding.clone()
}
