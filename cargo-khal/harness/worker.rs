//! Cases run in a child process, so that one that crashes or hangs does not stop the rest, and one
//! that prints does not bury the report.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use khal::Device;

use crate::Case;

/// Holds the index of the first case that a child runs.
const FIRST_CASE: &str = "KHAL_DIFFTEST_FIRST_CASE";
/// What a line of the child's starts with if it is a result: a count, or a failure.
const PASSED: &str = "khal-difftest passed ";
const FAILED: &str = "khal-difftest failed ";
/// Stands for a line break within a result.
const BREAK: &str = "\u{1e}";
const PATIENCE: Duration = Duration::from_secs(120);

type Outcome = Result<usize, String>;

/// Runs the cases and tells so, if this process is a child.
pub fn serve(cases: &[Case]) -> bool {
    let Some(first) = std::env::var(FIRST_CASE).ok().and_then(|first| first.parse().ok()) else {
        return false;
    };
    let device = Device::best().map_err(|error| error.to_string());
    for case in cases.iter().skip(first) {
        match device.clone().and_then(|device| (case.check)(&device)) {
            Ok(panics) => println!("\n{PASSED}{panics}"),
            Err(cause) => println!("\n{FAILED}{}", cause.replace('\n', BREAK)),
        }
    }
    true
}

/// A child that is running cases in order, on one device.
pub struct Worker {
    child: Child,
    outcomes: Receiver<Outcome>,
}

impl Worker {
    pub fn start(device: &str, first_case: usize) -> io::Result<Self> {
        let mut child = Command::new(std::env::current_exe()?)
            .env("KHAL_DEVICE", device)
            .env(FIRST_CASE, first_case.to_string())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n');
        let (sender, outcomes) = mpsc::channel();
        std::thread::spawn(move || {
            let outcomes = lines.map_while(Result::ok).filter_map(|line| parse(&line));
            outcomes.for_each(|outcome| drop(sender.send(outcome)));
        });
        Ok(Self { child, outcomes })
    }

    /// The outcome of the next case, and the worker if that passed.
    pub fn next(mut self) -> (Outcome, Option<Self>) {
        let cause = match self.outcomes.recv_timeout(PATIENCE) {
            Ok(Ok(panics)) => return (Ok(panics), Some(self)),
            // A failure can leave the device lost, which would fail every later case too.
            Ok(Err(cause)) => {
                let _ = self.child.kill();
                cause
            }
            Err(RecvTimeoutError::Timeout) => {
                let _ = self.child.kill();
                format!("it did not end within {} seconds", PATIENCE.as_secs())
            }
            Err(RecvTimeoutError::Disconnected) => match self.child.wait() {
                Ok(status) => format!("it ended the process ({status})"),
                Err(error) => error.to_string(),
            },
        };
        (Err(cause), None)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

fn parse(line: &[u8]) -> Option<Outcome> {
    let line = str::from_utf8(line).ok()?;
    match line.strip_prefix(FAILED) {
        Some(cause) => Some(Err(cause.replace(BREAK, "\n"))),
        None => line.strip_prefix(PASSED)?.parse().ok().map(Ok),
    }
}
