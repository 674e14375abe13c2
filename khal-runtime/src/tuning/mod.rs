//! Autotuning: launches the fastest of several instances of a kernel.

mod choices;
mod trials;

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::launch::launch_instance;
use crate::{Arguments, Error, Grid, HostEntry, Kernel, KernelInfo, Launcher, Result};
use crate::{CAN_BLOCK, lock, recording};

/// One instance of a kernel, with its grid for this launch.
pub struct Candidate {
    kernel: KernelInfo,
    entry: HostEntry,
    grid: Grid,
}

impl Candidate {
    pub fn new<K: Kernel>(launcher: &impl Launcher, grid: Grid) -> Self {
        Self { kernel: KernelInfo::of::<K>(), entry: launcher.host_entry::<K>(), grid }
    }

    /// # Safety
    /// `arguments` are those that it takes, collected for its launcher's context.
    unsafe fn launch(&self, arguments: &Arguments<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { launch_instance(self.kernel, self.entry, self.grid.into(), arguments) }
    }
}

/// Queues the best of `candidates`. The first launch of a class of size finds out which that is.
///
/// # Safety
/// `arguments` are those that the first candidate takes, collected for the candidates' launcher.
pub unsafe fn launch(candidates: &[Candidate], arguments: &Arguments<'_>) -> Result<()> {
    let (context, first) = (arguments.context, &candidates[0]);
    let (known, key) = (&context.shared.tuned, (first.kernel.type_id, class(first, arguments)));
    let mut choice = lock(known).get(&key).copied();
    if choice.is_none() {
        check_parameters(candidates)?;
        let place = choices::Place::new(context.info(), candidates, key.1);
        choice = place.read(candidates);
        if choice.is_none() && CAN_BLOCK && recording::refuse(context, "time a kernel").is_ok() {
            // SAFETY: the caller's promise, which is checked to hold for every candidate.
            choice = unsafe { trials::fastest(candidates, arguments) }?;
            choice.inspect(|&index| place.write(&candidates[index]));
        }
        lock(known).extend(choice.map(|index| (key, index)));
    }
    // SAFETY: likewise. With no choice, the first that the device can run will do.
    let run = |candidate: &Candidate| unsafe { candidate.launch(arguments) };
    let mut results = choice.map_or(candidates, |index| &candidates[index..=index]).iter().map(run);
    let first = results.next().expect("there is a candidate");
    match first.as_ref().is_err_and(is_refusal) {
        true => results.find(|result| !result.as_ref().is_err_and(is_refusal)).unwrap_or(first),
        false => first,
    }
}

/// Whether the device cannot run a candidate, which another may not mind.
fn is_refusal(error: &Error) -> bool {
    use Error::*;
    matches!(error, Limit { .. } | MissingFeature { .. } | NotOptedIn { .. } | NoDeviceCode { .. })
}

/// Launches share a class if each buffer and each axis of the grid lie between the same powers of two.
fn class(first: &Candidate, arguments: &Arguments<'_>) -> u64 {
    let buffers = arguments.buffers().iter().map(|buffer| buffer.bytes);
    let axes = first.grid.count(first.kernel.workgroup_size).map(|count| count as u64);
    let mut hasher = DefaultHasher::new();
    buffers.chain(axes).for_each(|size| size.checked_ilog2().hash(&mut hasher));
    hasher.finish()
}

fn check_parameters(candidates: &[Candidate]) -> Result<()> {
    let list = |candidate: &Candidate| {
        let mut all = Vec::new();
        (candidate.kernel.parameters)(&mut |name, kind, element, size, align| {
            all.push((name, kind, element, size, align));
        });
        all
    };
    let first = list(&candidates[0]);
    let differs = |other| first.iter().zip(list(other)).find(|(a, b)| *a != b).map(|(a, _)| a.0);
    candidates.iter().find_map(differs).map_or(Ok(()), |name| {
        let kernel = candidates[0].kernel.name;
        Err(Error::Invalid(format!(
            "cannot tune `{kernel}`: the type of its argument `{name}` depends on a tuned constant"
        )))
    })
}
