//! The passes that every target shares.

pub mod address_spaces;
pub mod bind;
pub mod checks;
pub mod entry;
pub mod faults;
pub mod features;
pub mod inline;
pub mod maths;
pub mod panics;
pub mod polls;
pub mod validate;
pub mod workgroup_memory;
mod x86;
