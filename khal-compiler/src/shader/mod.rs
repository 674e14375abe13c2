//! Analyses and passes for targets whose code is a compute shader.
//!
//! A shading language is stricter than LLVM IR. Its control flow is structured, every lane of a
//! workgroup must reach each barrier, an access names the variable that it reaches, and it has
//! neither `memcpy` nor most of LLVM's intrinsics. A target binds its backend's functions to
//! [`Intrinsic`]s, and then uses these, in this order:
//!
//! | Module | What it does |
//! |---|---|
//! | [`early_loads`] | moves the loads from input buffers above stores |
//! | [`maths`] | replaces the float instructions that a shader need not round correctly |
//! | [`large_locals`] | moves a lane's largest locals to a buffer |
//! | [`barriers`] | removes barriers that order nothing, and brings every lane to the others |
//! | [`lower`] | runs the next four, among LLVM's passes |
//! | [`exit`] | merges the returns and faults into one exit block |
//! | [`copies`] | turns `memcpy`, `memmove` and `memset` into loads and stores |
//! | [`expand`] | turns LLVM's intrinsics into plain instructions |
//! | [`subgroups`] | finds the subgroup operations that lanes may reach without reconverging |
//! | [`joins`] | gives lanes that have diverged a block of their own to reconverge in |
//! | [`structure`] | arranges the blocks as nested `if`s and loops |
//! | [`points_to`] | finds what each pointer can point into |
//!
//! This serves khal's own targets, and may change at any time. So its enums are exhaustive, and a
//! new variant does not compile until every pass and target handles it.

pub mod atomics;
pub mod barriers;
pub mod early_loads;
pub mod exit;
pub mod expand;
#[cfg(test)]
mod filetests;
pub mod intrinsic;
pub mod joins;
pub mod large_locals;
pub mod lower;
pub mod maths;
pub mod points_to;
pub mod pools;
pub mod structure;
pub mod subgroups;

pub use intrinsic::Intrinsic;

pub use crate::passes::copies;
