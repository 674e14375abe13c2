//! Runs a function as a kernel, and compares each result bit for bit with a plain call.
//!
//! `cargo khal difftest` writes a program that calls [`main`]. Tests call [`Case::check`].

mod case;
mod inputs;
mod plain;
mod report;
mod worker;

pub use case::{Case, Function, check};
pub use khal::{Device, kernels};
pub use report::main;
