//! Makes the function that runs a workgroup.
//!
//! Whatever changes as it runs is kept in locals, for SROA to make the phis. A set of lanes is an
//! integer with a bit for each.

mod arithmetic;
mod chunk;
mod code;
mod lines;
mod meetings;
mod memory;
mod schedule;
mod wide;

pub use schedule::workgroup;
