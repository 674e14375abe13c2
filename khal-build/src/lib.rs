//! Compiles a program's kernels for GPUs and the CPU. This is the whole of `build.rs`:
//!
//! ```no_run
//! fn main() {
//!     khal_build::compiler()
//! }
//! ```
//!
//! The root file of each program then has the line `khal::kernels!();`, which compiles the kernels that the
//! program can launch and links them into it. The script itself compiles nothing, and neither does
//! `cargo check`.
//!
//! Only the package that holds the program needs a script. Libraries ship kernels as source, so that they
//! are compiled under the program's own lockfile, patches and features.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `KHAL_TARGETS` | the targets to compile for, as in `cuda,vulkan`; `cpu` is split code, and `cpu-fibers` alone compiles nothing |
//! | `KHAL_CPU_LANES` | the one vector width to compile split code for: 4, 8 or 16 |
//! | `KHAL_SPECIALIZE` | `1` or `0`: whether GPU kernels get specialised variants, as they do by default in an optimised build |
//! | `KHAL_LINE_INFO` | `1` gives PTX line information |
//! | `KHAL_LIBLLVM` | the path of a libLLVM to use in place of rustc's |
//! | `KHAL_DUMP` | a folder to write every stage of every kernel to |

#![allow(clippy::needless_doctest_main, reason = "a build script is a `main`")]

#[cfg(not(khal_device))]
mod cargo;
#[cfg(not(khal_device))]
mod compile;
#[cfg(not(khal_device))]
mod dep_info;
#[cfg(not(khal_device))]
mod device;
#[cfg(not(khal_device))]
mod embed;
#[cfg(not(khal_device))]
mod error;
#[cfg(not(khal_device))]
mod files;
#[cfg(not(khal_device))]
mod host;
#[cfg(not(khal_device))]
mod layout;
#[cfg(not(khal_device))]
mod link;
#[cfg(not(khal_device))]
mod matching;
#[cfg(not(khal_device))]
mod package;
#[cfg(not(khal_device))]
mod plan;
#[cfg(not(khal_device))]
mod project;
#[cfg(not(khal_device))]
mod roles;
#[cfg(not(khal_device))]
mod rustc;
#[cfg(not(khal_device))]
mod script;
#[cfg(not(khal_device))]
mod targets;
#[cfg(not(khal_device))]
mod trampoline;

#[cfg(not(khal_device))]
pub use {
    error::{Error, Result},
    khal_compiler::{Shaders, Target},
    project::Project,
};

/// Stands in for the compiler's trait, so that a build script which names a target compiles.
#[cfg(khal_device)]
pub trait Target {}
#[cfg(khal_device)]
impl<T> Target for T {}

/// Installs the compiler that `khal::kernels!()` runs.
pub fn compiler() {
    Build::new().without_linker_wrapper().run();
}

/// As [`compiler`], but on Linux a program with no `kernels!` gets device code too, when GCC or Clang links it.
pub fn kernels() {
    Build::new().run();
}

/// [`kernels`] or [`compiler`], with options.
#[derive(Default)]
#[must_use = "nothing happens until `run`"]
pub struct Build {
    targets: Vec<Box<dyn Target>>,
    keep_going: bool,
    skips_linker: bool,
}

impl Build {
    /// The options of [`kernels`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves the linker alone, as [`compiler`] does.
    pub fn without_linker_wrapper(self) -> Self {
        Self { skips_linker: true, ..self }
    }

    /// Also compiles for a target from another crate.
    ///
    /// Only `main` can make the target, so it then runs again for each program, as far as
    /// [`run`](Self::run). Put the script's other work after that.
    pub fn target(mut self, target: impl Target + 'static) -> Self {
        self.targets.push(Box::new(target));
        self
    }

    /// Lets the build succeed when a kernel cannot run on a target. Launching it there is then an
    /// error that holds the compiler's message.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Installs the compiler. On an error it prints the error and exits.
    pub fn run(self) {
        #[cfg(not(khal_device))]
        {
            let mut build = self;
            roles::play(Some(&mut build.targets));
            script::run(build).unwrap_or_else(|error| error.exit());
        }
        println!("cargo::rustc-check-cfg=cfg(khal_device)");
    }
}
