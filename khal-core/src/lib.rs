//! The traits that a khal backend implements, and their vocabulary.
//!
//! A backend is a zero-sized type, so no method takes `self`. The doc of each method is its
//! contract. Whatever follows from a few primitives is a default method: a new backend is small,
//! and a fast one overrides. Kernels use these traits through the safe types of `khal-std`.

#![no_std]

#[macro_use]
mod forward;

pub mod assembly;
mod barrier;
#[doc(hidden)]
pub mod chosen;
pub mod compiled;
mod dot;
#[doc(hidden)]
pub mod exported;
pub mod feature;
#[doc(hidden)]
pub mod float_keys;
mod geometry;
mod hardware;
mod index;
#[doc(hidden)]
pub mod log;
mod memory;
mod number;
pub mod portable;
mod scalar;
mod semantics;
pub mod status;
mod subgroup;
pub mod tile;

pub use barrier::Barrier;
pub use bytemuck::{Pod, Zeroable};
pub use core::sync::atomic::Ordering;
pub use dot::{dot_i8, dot_u8};
pub use geometry::Geometry;
pub use hardware::Hardware;
pub use index::Index;
pub use memory::Memory;
pub use number::{Half, HalfFormat, Number};
pub use scalar::{Integer, Operation, Scalar, ScalarKind};
pub use semantics::{Scope, Semantics};
pub use subgroup::Subgroup;

/// Everything that a kernel needs from what runs it. A type that has the parts has the whole.
pub trait Backend: Geometry + Barrier + Subgroup + Memory + Index + Copy + 'static {}

impl<B: Geometry + Barrier + Subgroup + Memory + Index + Copy + 'static> Backend for B {}
