//! Turns the LLVM IR that stable rustc makes for the host into kernels for a [`Target`].
//!
//! `khal-build` builds a program at opt-level 0 and hands its bitcode to this crate. That links
//! what the program's kernels reach, and makes each one a [`Kernel`]: a single function with no
//! host dependencies. The target then runs the remaining shared passes among its own, and emits code.
//!
//! With `KHAL_DUMP=DIR` in the environment, every stage of every kernel is written to `DIR`.

mod cache;
pub mod convergence;
mod discover;
mod embed;
mod error;
#[doc(hidden)]
pub mod filetest;
mod fingerprint;
mod formulas;
pub mod graph;
mod instance;
#[doc(hidden)]
pub mod intrinsic;
mod kernel;
mod link;
pub mod llvm;
mod passes;
mod pipeline;
#[doc(hidden)]
pub mod products;
mod program;
#[doc(hidden)]
pub mod shader;
mod shaders;
mod specialize;
mod target;
mod threads;
mod tier;

pub use embed::OBJECT_EXTENSION;
pub use error::{Error, Result, Unsupported};
#[doc(hidden)]
pub use formulas::formula;
pub use kernel::{Kernel, WORKGROUP_SPACE};
pub use khal_runtime::{layout, manifest};
pub use passes::checks::is_pure;
#[doc(hidden)]
pub use passes::faults::Fault;
pub use passes::faults::fault_site;
pub use shaders::Shaders;
pub use specialize::GridValue;
#[doc(hidden)]
pub use target::Services;
pub use target::{Symbol, Target};
pub use tier::Tier;

/// How `khal-build` drives the compiler. A target needs none of it, and it may change at any time.
#[doc(hidden)]
pub mod front {
    pub use crate::embed::{Registration, objects};
    pub use crate::instance::Instance;
    pub use crate::link::ProgramBitcode;
    pub use crate::llvm::library::load as load_llvm;
    pub use crate::pipeline::Options;
    pub use crate::program::Program;
    pub use crate::threads::on_large_stack;
}

use link::ProgramBitcode;
