//! `KHAL_PROFILE=1`: a profile of each device's whole life.

use std::io::{self, Write};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::Profile;
use crate::fork::ShortMutex;

/// The profiles of the devices that are open.
static OPEN: ShortMutex<Vec<Weak<ShortMutex<Profile>>>> = ShortMutex::new(Vec::new());

pub fn is_set() -> bool {
    let value = std::env::var_os("KHAL_PROFILE").unwrap_or_default();
    let value = value.to_string_lossy();
    if !["", "0", "1"].contains(&value.trim()) {
        let _ = writeln!(io::stderr(), "khal: KHAL_PROFILE is `{value}`, and must be 0 or 1");
    }
    value.trim() == "1"
}

/// A device in a static is never dropped, and nor is any after `process::exit`.
pub fn report_at_exit(profile: &Arc<ShortMutex<Profile>>) {
    #[cfg(not(target_family = "wasm"))]
    register_handler();
    let mut open = OPEN.lock();
    open.retain(|profile| profile.strong_count() > 0);
    open.push(Arc::downgrade(profile));
}

#[cfg(not(target_family = "wasm"))]
fn register_handler() {
    use std::sync::Once;

    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn report_all() {
        let open = std::mem::take(&mut *OPEN.lock());
        open.iter().filter_map(Weak::upgrade).for_each(|profile| report(&profile));
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| _ = atexit(report_all));
}

/// Prints the table, and writes the trace to the current folder.
pub fn report(profile: &ShortMutex<Profile>) {
    static FILES: AtomicU32 = AtomicU32::new(0);
    let profile = profile.lock().take();
    if profile.kernels().is_empty() {
        return;
    }
    let file = format!("khal-trace-{}-{}.json", std::process::id(), FILES.fetch_add(1, Relaxed));
    let outcome = match std::fs::write(&file, profile.trace()) {
        Ok(()) => format!("the trace is in {file}"),
        Err(error) => format!("cannot write the trace to {file}: {error}"),
    };
    let _ = writeln!(io::stderr(), "{profile}\nkhal: {outcome}");
}
