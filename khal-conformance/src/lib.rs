//! The conformance suite: checks that a backend implements khal's semantics.
//!
//! Each case launches kernels on a [`Launcher`], and compares what every lane saw with values that
//! plain Rust works out. Give a test target `harness = false`, and one line:
//!
//! ```no_run
//! # fn main_with(device: impl khal_runtime::Launcher + Send + 'static) {
//! khal_conformance::run(device)
//! # }
//! ```
//!
//! [`Conformance`] adds named skips, and lets several devices share a program. [`cases`] gives the
//! cases to a harness of your own, as a browser needs. A device with a compile target needs the build script of
//! `khal-build`.

mod atomics;
mod barriers;
mod case;
mod collectives;
mod cooperative;
mod exchanges;
mod folds;
mod geometry;
#[cfg(not(target_family = "wasm"))]
mod harness;
mod litmus;
mod log;
mod memory;
mod number;
mod panics;
mod paths;
mod tiles;

use khal_runtime::Launcher;

pub use case::{Case, Outcome};
#[cfg(not(target_family = "wasm"))]
pub use harness::Conformance;

/// Runs the cases that the command line selects on `launcher`, and exits.
#[cfg(not(target_family = "wasm"))]
pub fn run(launcher: impl Launcher + Send + 'static) -> ! {
    Conformance::new(launcher).run()
}

/// Every case.
pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    let groups = [
        geometry::cases(),
        barriers::cases(),
        cooperative::cases(),
        folds::cases(),
        exchanges::cases(),
        collectives::cases(),
        atomics::cases(),
        litmus::cases(),
        memory::cases(),
        paths::cases(),
        tiles::cases(),
        panics::cases(),
    ];
    groups.into_iter().flatten().collect()
}
