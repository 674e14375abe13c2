//! The counts. A backend has no `self`, so they are kept in a static.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::Location;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What all the lanes together did at one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Bytes read through views.
    pub bytes_read: usize,
    /// Bytes written through views.
    pub bytes_written: usize,
    /// Atomic operations.
    pub atomics: usize,
    /// Waits at a barrier.
    pub barriers: usize,
    /// Words shuffled, which includes the steps of reductions and scans.
    pub shuffles: usize,
}

/// The traffic of each file and line.
#[derive(Debug, Default)]
pub struct Profile(pub BTreeMap<(&'static str, u32), Traffic>);

static PROFILE: Mutex<Profile> = Mutex::new(Profile(BTreeMap::new()));

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lanes share a thread, so the lock must be gone before a lane waits for another.
#[track_caller]
pub(crate) fn count(add: impl FnOnce(&mut Traffic)) {
    let caller = Location::caller();
    add(lock(&PROFILE).0.entry((caller.file(), caller.line())).or_default());
}

/// The traffic of the kernels that `launch` runs. Measurements take turns.
pub fn measure<E>(launch: impl FnOnce() -> Result<(), E>) -> Result<Profile, E> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    lock(&PROFILE).0.clear();
    launch()?;
    Ok(std::mem::take(&mut lock(&PROFILE)))
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "     read  written  atomics barriers shuffles")?;
        self.0.iter().try_for_each(|((file, line), traffic)| {
            let Traffic { bytes_read, bytes_written, atomics, barriers, shuffles } = traffic;
            write!(f, "\n{bytes_read:9}{bytes_written:9}{atomics:9}{barriers:9}{shuffles:9}")?;
            write!(f, "  {file}:{line}")
        })
    }
}
