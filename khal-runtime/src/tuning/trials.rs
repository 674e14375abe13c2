//! Times candidates on a launch's own buffers, and leaves those as they were.

use std::time::{Duration, Instant};

use super::{Candidate, is_refusal};
use crate::{Arguments, Buffer, BufferSlice, Error, Result};

/// Each round times every candidate once, so that a clock that is still rising favours none.
const ROUNDS: usize = 7;
/// After this long, no further round starts.
const PATIENCE: Duration = Duration::from_secs(1);

/// The index of the fastest, unless none can run or the device has no room for copies of the outputs.
///
/// # Safety
/// `arguments` are those that each candidate takes, collected for its launcher's context.
pub unsafe fn fastest(
    candidates: &[Candidate],
    arguments: &Arguments<'_>,
) -> Result<Option<usize>> {
    let context = arguments.context;
    // The fault of an earlier launch must not pass for a candidate's.
    context.synchronize()?;
    let outputs = match Outputs::save(arguments) {
        Err(Error::OutOfMemory { .. }) => return Ok(None),
        other => other?,
    };
    let time = |index: usize| {
        let timer = context.start_timer()?;
        // SAFETY: the caller's promise.
        let time = unsafe { candidates[index].launch(arguments) }.and_then(|()| timer.stop());
        outputs.restore().and(time)
    };
    // A first run loads the shader, so its time does not count.
    let mut best = Vec::new();
    for index in 0..candidates.len() {
        match time(index) {
            Err(error) if is_refusal(&error) => {}
            other => best.push(other.map(|_| (Duration::MAX, index))?),
        }
    }
    let start = Instant::now();
    for _ in (0..ROUNDS).take_while(|&round| round == 0 || start.elapsed() < PATIENCE) {
        for (least, index) in &mut best {
            *least = time(*index)?.min(*least);
        }
    }
    Ok(best.into_iter().min().map(|(_, index)| index))
}

/// Each buffer that the kernel may write, with a copy of what it held.
struct Outputs<'a>(Vec<(BufferSlice<'a, u8>, Buffer<u8>)>);

impl<'a> Outputs<'a> {
    fn save(arguments: &Arguments<'a>) -> Result<Self> {
        let save = |output: BufferSlice<'a, u8>| {
            let mut copy = arguments.context.zeros(output.len())?;
            copy.copy_from(output).map(|()| (output, copy))
        };
        arguments.outputs().map(save).collect::<Result<_>>().map(Self)
    }

    /// Waits too, since a copy in another queue would count towards the next candidate's time.
    fn restore(&self) -> Result<()> {
        self.0.iter().try_for_each(|(output, copy)| {
            output.copy_from_slice(copy.into()).and_then(|()| output.context().synchronize())
        })
    }
}
