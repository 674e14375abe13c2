//! Compiles a program's kernels for GPUs and the CPU, and links them into it. This is the whole of `build.rs`:
//!
//! ```no_run
//! fn main() {
//!     khal_build::kernels()
//! }
//! ```
//!
//! Only the package that holds the program needs it. Libraries ship kernels as source, so that they
//! are compiled under the program's own lockfile, patches and features.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `KHAL_TARGETS` | the targets to compile for, as in `cuda,vulkan`; `cpu` is split code, and `cpu-fibers` alone compiles nothing |
//! | `KHAL_CPU_LANES` | the one vector width to compile split code for: 4, 8 or 16 |
//! | `KHAL_LIBLLVM` | the path of a libLLVM to use in place of rustc's |
//! | `KHAL_DUMP` | a folder to write every stage of every kernel to |

#![allow(clippy::needless_doctest_main, reason = "a build script is a `main`")]

cfg_select! {
    khal_device => {
        /// Stands in for the compiler's trait, so that a build script which names a target compiles.
        pub trait Target {}
        impl<T> Target for T {}
    }
    _ => {
        mod cargo;
        mod error;
        mod project;
        mod script;
        mod targets;

        pub use error::{Error, Result};
        pub use khal_compiler::{Shaders, Target};
        pub use project::Project;
    }
}

/// Compiles the kernels that the package's binaries can launch, or its library if it has none.
pub fn kernels() {
    Build::new().run();
}

/// [`kernels`], with options.
#[derive(Default)]
#[must_use = "nothing happens until `run`"]
#[cfg_attr(khal_device, allow(dead_code))]
pub struct Build {
    programs: Vec<(Kind, String)>,
    targets: Vec<Box<dyn Target>>,
    keep_going: bool,
}

/// A kind of Cargo target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(khal_device, allow(dead_code))]
enum Kind {
    Lib,
    Bin,
    Test,
    Example,
    Bench,
}

impl Build {
    /// The options of [`kernels`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Also compiles what the integration test `name` launches.
    pub fn test(self, name: &str) -> Self {
        self.program(Kind::Test, name)
    }

    /// Also compiles what the example `name` launches.
    pub fn example(self, name: &str) -> Self {
        self.program(Kind::Example, name)
    }

    /// Also compiles what the benchmark `name` launches.
    pub fn bench(self, name: &str) -> Self {
        self.program(Kind::Bench, name)
    }

    fn program(mut self, kind: Kind, name: &str) -> Self {
        self.programs.push((kind, name.to_owned()));
        self
    }

    /// Also compiles for a target from another crate.
    pub fn target(mut self, target: impl Target + 'static) -> Self {
        self.targets.push(Box::new(target));
        self
    }

    /// Lets the build succeed when a kernel cannot run on a target. Launching it there is then an
    /// error that holds the compiler's message.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Does the work, and tells Cargo what to link. On an error it prints the error and exits.
    pub fn run(self) {
        #[cfg(not(khal_device))]
        if let Err(error) = script::run(self) {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }
}
