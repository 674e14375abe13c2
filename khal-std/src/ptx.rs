//! Inline PTX, for instructions that khal has no method for.
//!
//! ```
//! use khal_std::ptx::{Architecture, Ptx};
//!
//! /// The four bytes of `word` in reverse order.
//! fn reverse(word: u32) -> u32 {
//!     match Ptx::of(Architecture::Sm70) {
//!         // SAFETY: it only computes its output.
//!         Some(ptx) => unsafe { ptx.run("prmt.b32 %0, %1, 0, 0x0123;", word) },
//!         None => word.swap_bytes(),
//!     }
//! }
//! assert_eq!(reverse(0x01020304), 0x04030201);
//! ```

pub use khal_core::assembly::{Immediate, Operands};
use khal_core::{assembly, compiled};

/// A generation of NVIDIA's GPUs, with the version of PTX that its code is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// Volta and later, in PTX 7.1.
    Sm70,
    /// Ampere and later, in PTX 7.1.
    Sm80,
    /// Hopper and later, in PTX 7.8.
    Sm90,
    /// Hopper alone, with `wgmma` and bulk copies, in PTX 8.0.
    Sm90a,
}

/// Proof that this code runs on CUDA, on a GPU of some [`Architecture`].
#[derive(Clone, Copy, Debug)]
pub struct Ptx(());

impl Ptx {
    /// The proof, if the device runs code for `architecture`. The answer is a constant, so the
    /// other branch is not compiled.
    #[inline]
    pub fn of(architecture: Architecture) -> Option<Self> {
        let is_present = crate::active::is_cuda()
            && match architecture {
                Architecture::Sm70 => true,
                Architecture::Sm80 => compiled::has("sm_80"),
                Architecture::Sm90 => compiled::has("sm_90"),
                Architecture::Sm90a => compiled::has("sm_90a"),
            };
        is_present.then_some(Self(()))
    }

    /// Runs `text`, in which `%0`, `%1` and so on are the outputs and then the inputs, as in CUDA
    /// C++. Tuples and arrays count as their elements, in order. A pointer is a generic address.
    ///
    /// The statement is never removed or merged with another, and no access to memory moves across it.
    /// Put braces around text that declares a register or a label. Text that is not a constant does not
    /// build, and neither does a number with no operand. Bad PTX is an error at the first launch.
    ///
    /// # Safety
    /// The text leaves by its end, writes no input, and does nothing to memory that Rust code could not.
    #[inline]
    #[track_caller]
    pub unsafe fn run<O: Operands>(self, text: &'static str, inputs: impl Operands) -> O {
        // SAFETY: the caller's promise, and `self` shows that the target is CUDA.
        unsafe { assembly::run(text, inputs) }
    }
}
