//! PyTorch's attention, in a Python process that lasts as long as this one. It has its own inputs, and
//! checks its own results.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use crate::Result;
use crate::work::Call;

static PYTHON: Mutex<Option<Child>> = Mutex::new(None);

/// Starts the process, or says what the machine lacks for it.
pub fn start() -> Result<()> {
    let mut python = PYTHON.lock().expect("rows run on one thread");
    if python.is_none() {
        const FIND: &str = "import importlib.util as it; exit(it.find_spec('torch') is None)";
        if !Command::new("python3").args(["-c", FIND]).status().is_ok_and(|it| it.success()) {
            return Err("there is no python3 with PyTorch".into());
        }
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("../../python/attention.py")]);
        *python = Some(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    }
    Ok(())
}

/// Times one run with the `backend` of that name.
pub fn time(backend: &str, call: Call, lead_in: bool) -> Result<Duration> {
    let mut python = PYTHON.lock().expect("rows run on one thread");
    let Child { stdin: Some(input), stdout: Some(output), .. } =
        python.as_mut().ok_or("it has not started")?
    else {
        unreachable!("both are piped")
    };
    let ([batch, heads, tokens, len], mut answer) = (call.values, String::new());
    writeln!(input, "{backend} {batch} {heads} {tokens} {len} {lead_in}")?;
    BufReader::new(output).read_line(&mut answer)?;
    let milliseconds: f64 =
        answer.trim().parse().map_err(|_| "PyTorch failed, and has said why")?;
    Ok(Duration::from_secs_f64(milliseconds / 1e3))
}
