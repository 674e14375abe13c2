//! What kernels import.
//!
//! ```
//! use khal_std::prelude::*;
//!
//! #[kernel(workgroup_size = 256)]
//! pub fn block_sums<B: Backend>(lane: Lane<B>, input: &[f32], sums: SliceMut<B, f32>) {
//!     let value = input.get(lane.global_index()).copied().unwrap_or(0.0);
//!     let total = lane.workgroup().sum(value);
//!     if lane.is_leader() {
//!         sums.write(lane.workgroup_index(), total);
//!     }
//! }
//! ```
//!
//! # Features
//! `half` gives `half::f16` and `half::bf16` reductions, scans, atomic addition and [products](tile).
//! Their conversions and arithmetic use the hardware without it.
//!
//! `unsafe_remove_boundchecks` drops the checks of the views and of [`index::MaybeIndexUnchecked`].
//! It is **unsound**: a bad index then reaches other memory from safe code. Any crate of a program
//! can switch it on for all the others.

mod active;
mod atomic;
mod field;
#[doc(hidden)]
pub mod glue;
pub mod hint;
pub mod index;
mod lane;
mod own;
mod packed;
mod program;
pub mod ptx;
mod strided;
mod subgroup;
pub mod sync;
pub mod tile;
mod view;
mod workgroup;

pub use active::Active;
pub use atomic::Atomic;
pub use field::FieldMut;
pub use khal_core::{Backend, Barrier, Geometry, Index, Memory, Subgroup};
pub use khal_core::{Half, Hardware, Integer, Number, Operation, Ordering, Pod, Scalar, Zeroable};
pub use khal_core::{dot_i8, dot_u8};
pub use khal_runtime::Data;
pub use lane::Lane;
pub use own::Own;
pub use packed::{Packed, Packed4, Packed8, Packed16};
pub use strided::{View, ViewMut};
pub use subgroup::SubgroupOps;
pub use view::{SliceMut, WorkgroupArray, WorkgroupSlice};
pub use workgroup::{Arrival, WorkgroupOps};

/// Makes a function a kernel, and puts beside it a type of the same name that launches it.
///
/// The function is generic over `B: Backend`, and over any types and constants besides. Its first
/// parameter is a [`Lane<B>`].
///
/// | Each further parameter | What `name::launch(&device, grid, ..)` takes for it |
/// |---|---|
/// | `&[T]` | `&Buffer<T>`, or a slice of one |
/// | [`SliceMut<B, T>`] | `&mut Buffer<T>`, or a mutable slice of one |
/// | [`Own<T>`] | the same; each lane has one element as `&mut` |
/// | [`Own<[T]>`](Own) | `buffer.chunks_mut(len)?` |
/// | [`View<T, N>`] | `buffer.view(shape)?` |
/// | [`ViewMut<B, T, N>`] | `buffer.view_mut(shape)?` |
/// | an `Option` of one of those | `Some(&buffer)` and so on, or `None` |
/// | a struct `Name` that derives [`Args`] | a `NameArgs` |
/// | a value of any [`Data`] type | the value |
/// | [`WorkgroupArray<B, T, N>`], [`tile::WorkgroupTile`], [`tile::Stages`] | nothing |
/// | [`WorkgroupSlice<B, T>`] | its length |
///
/// A type alias works for any of them, but the alias of one that takes nothing takes `()`.
///
/// | Option | Meaning |
/// |---|---|
/// | `workgroup_size = 256` or `= [16, 16]` | lanes in a workgroup; any constant expressions |
/// | `targets(cpu, cuda)` | compiles it for these alone, with quotes around a target from another crate; `targets(cpu)` lets it print |
/// | `fast_math` | lets a GPU fuse, reorder and approximate its float operations; `fast_math = FAST` does so if a constant is true |
/// | `recursion_depth = 16` | how many calls of recursive functions can be under way in a lane; 64 by default |
/// | `heap_bytes = 1024` | the size of each lane's heap, for `Box` and `Vec`; 8 KiB by default |
/// | `tune(TILE = [16, 32], (A, B) = [(1, 4), (2, 2)])` | candidates for some of its const parameters; `name::launch_tuned` runs the fastest combination |
///
/// A generic kernel is launched as `name::<T, N>::launch(..)`, without `B`.
pub use khal_macros::kernel;

/// Lets a kernel take a struct of buffers and values as one parameter.
///
/// The struct has one lifetime, and may have a backend, which is named `B` or has the bound `Backend`.
/// Each field is a parameter that a kernel could take, except workgroup memory.
///
/// Beside `Name` it writes `NameArgs`, which `launch` takes. That has the same fields in their host
/// forms, with `&buffer` or `&mut buffer` for a slice.
///
/// ```
/// use khal_std::prelude::*;
///
/// #[derive(khal_std::Args)]
/// struct Fields<'a, B> {
///     mass: &'a [f32],
///     forces: Option<&'a [f32]>,
///     speed: SliceMut<'a, B, f32>,
///     dt: f32,
/// }
///
/// #[kernel(workgroup_size = 64)]
/// fn step<B: Backend>(lane: Lane<B>, fields: Fields<B>) {
///     let i = lane.global_index();
///     let force = fields.forces.map_or(0.0, |forces| forces[i]);
///     fields.speed.update(i, |speed| speed + force / fields.mass[i] * fields.dt);
/// }
/// ```
pub use khal_macros::Args;

/// Scopes and memory semantics.
pub mod memory {
    pub use khal_core::{Scope, Semantics};
}

/// Everything that most kernels need.
pub mod prelude {
    pub use crate::memory::{Scope, Semantics};
    pub use crate::{Backend, Lane, Operation, Ordering, Pod, Scalar, Zeroable, kernel};
    pub use crate::{Own, Packed, SliceMut, WorkgroupArray, WorkgroupSlice};
}
