//! The maths library that khal's compiler links into GPU code.
//!
//! Kernels do not call this crate. They use the operators and methods of `std`, and the compiler
//! sends what the device lacks to the function of the same C name here, which it finds under the
//! symbol `khal.math.NAME`. Every function takes scalars or pointers, and none recurses or panics.
//! The `f32` functions use no `f64` and no fused multiply-add.
//!
//! # Accuracy
//!
//! Errors are in units in the last place (ULP) of the true result. Zeros, infinities and NaNs follow
//! Annex F of the C standard; the sign and payload of a NaN are unspecified.
//!
//! | Functions | Tested bound | Largest error seen |
//! |---|---|---|
//! | `divf` `sqrtf` `fmaf` `fmodf` `ldexpf` `roundf` `fdimf`, and their `f64` forms | correctly rounded | |
//! | `powif` `powi`, conversions, 128-bit division | the host's result | |
//! | `cbrtf` | 1 | 0.51 |
//! | `expf` `exp2f` `exp10f` `expm1f` | 1.5 | 0.85, 0.96, 0.86, 1.05 |
//! | `logf` `log2f` `log10f` `log1pf` | 1.5 | 0.89, 1.10, 0.98, 0.93 |
//! | `sinf` `cosf` `asinf` `acosf` `hypotf` | 1.5 | 1.04, 1.03, 1.10, 1.10, 1.21 |
//! | `powf` `atanf` `atan2f` | 2 | 0.87, 1.40, 1.53 |
//! | `sinhf` `coshf` `tanhf` | 2 | 1.62, 1.31, 1.31 |
//! | `asinhf` `acoshf` `atanhf` | 2 | 1.09, 1.81, 1.21 |
//! | `tanf` | 4 | 2.71 |
//! | other `f64` functions, as distance from glibc's result | 3 | `tanh` 3, the rest 2 or less |
//!
//! The last column is from 20 million arguments for each `f32` function and 2 million for each `f64`
//! one, on an x86-64 host: `KHAL_MATH_SAMPLES=20000000 cargo test -p khal-math --release -- --nocapture`.
//!
//! # Denormals
//!
//! Division, square root, `fma`, `fmod`, `ldexp`, `round` and the conversions work on bits, so they
//! stay exact on a device that flushes denormals. The logarithms, `cbrtf` and the base of `powf` also
//! read a denormal argument in full. Elsewhere such a device may treat a denormal argument or result
//! as zero.

#![cfg_attr(not(test), no_std)]

mod bytes;
mod convert;
mod divide;
mod double;
pub mod estimate;
mod exact;
mod exp;
mod format;
mod fused;
mod hyperbolic;
mod int128;
mod inverse_trig;
mod log;
mod pair;
mod pow;
mod root;
mod series;
mod square_root;
#[cfg(test)]
mod tests;
mod trig;

pub use bytes::*;
pub use convert::*;
pub use divide::*;
pub use double::*;
pub use exact::*;
pub use exp::*;
pub use fused::*;
pub use hyperbolic::*;
pub use int128::*;
pub use inverse_trig::*;
pub use log::*;
pub use pow::*;
pub use root::*;
pub use square_root::*;
pub use trig::*;
