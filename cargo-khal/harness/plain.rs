//! The plain call, whose panic is a result like any other.

use std::cell::Cell;
use std::panic;
use std::sync::Once;

thread_local! {
    static CALLING: Cell<bool> = const { Cell::new(false) };
}

/// What `function` returns, or none if it panics.
pub fn call(function: fn(u32, &[u32]) -> u32, x: u32, data: &[u32]) -> Option<u32> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CALLING.get() {
                previous(info);
            }
        }));
    });
    CALLING.set(true);
    let result = panic::catch_unwind(|| function(x, data));
    CALLING.set(false);
    result.ok()
}
