//! The passes that every target shares.

pub mod address_spaces;
pub mod bind;
pub mod bounds;
pub mod checked_loops;
pub mod checks;
pub mod copies;
pub mod counters;
pub mod divisions;
pub mod early_checks;
pub mod entry;
pub mod faults;
pub mod features;
#[cfg(test)]
mod filetests;
pub mod induction;
pub mod inline;
pub mod latches;
pub mod load_clusters;
pub mod maths;
pub mod narrow;
mod panic_messages;
pub mod panics;
pub mod polls;
pub mod predicate;
pub mod private_memory;
mod ranges;
pub mod recursion;
mod sine_cosine;
pub mod unroll;
pub mod validate;
pub mod vectorize;
pub mod versioning;
pub mod workgroup_memory;
mod x86;
