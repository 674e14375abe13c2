//! Why a build failed.

use std::path::{Path, PathBuf};

use khal_compiler::front::Instance;
use khal_compiler::manifest::display_name;

/// The result of a step of the build.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Kernels cannot run on a target. The text says which, where and why.
    #[error("{0}")]
    Kernels(String),

    /// rustc refused the program. The text is its own.
    #[error("the program does not compile for the device, with `--cfg khal_device`:\n{0}")]
    Rustc(String),

    /// Cargo could not be run, or failed for a reason of its own.
    #[error("cargo failed: {0}")]
    Cargo(String),

    /// An option or a variable of the environment is invalid.
    #[error("{0}")]
    Setting(String),

    /// A file cannot be read or written.
    #[error("cannot use {0}: {1}")]
    File(PathBuf, std::io::Error),

    /// The compiler could not start.
    #[error(transparent)]
    Compiler(#[from] khal_compiler::Error),
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self::File(path.to_owned(), error)
    }

    /// The device build would not be of the same program as the host's, for this reason.
    pub(crate) fn unrepeatable(why: &str) -> Self {
        Self::Setting(format!(
            "khal cannot repeat this build for the device: {why}\n  help: if a manifest or the \
             lockfile changed meanwhile, build again; otherwise give Cargo's options on its own \
             command line"
        ))
    }

    /// Adds the remedy to an error about a file in `folder`, which holds a device build. Cargo does not
    /// notice damage to what it has built, so another build would fail in the same way.
    pub(crate) fn with_remedy(self, folder: &Path) -> Self {
        match self {
            Self::File(path, why) | Self::Compiler(khal_compiler::Error::File(path, why))
                if path.starts_with(folder) && path != folder =>
            {
                let help = format!("if it is damaged, delete {} and build again", folder.display());
                Self::File(path, std::io::Error::new(why.kind(), format!("{why}\n  help: {help}")))
            }
            other => other,
        }
    }

    pub(crate) fn exit(self) -> ! {
        // rustc puts its own text before a linker's output, on the same line.
        eprintln!("\nerror: {self}");
        std::process::exit(1)
    }
}

/// What stands between the reports of [`Error::Kernels`].
pub const BETWEEN_REPORTS: &str = "\n\nerror: ";

/// An error for the kernels that failed. The same failure on several targets is reported once.
pub fn refuse_failures(instances: &[Instance]) -> Result<()> {
    let failures = instances.iter().flat_map(|it| &it.shaders.manifest().failures);
    // Fibers run whatever the CPU's target refuses.
    let failures = failures.filter(|failure| failure.target != "cpu");
    let mut reports = Vec::new();
    for failure in failures.clone() {
        let same = failures
            .clone()
            .filter(|f| (&f.kernel, &f.message) == (&failure.kernel, &failure.message));
        let mut targets: Vec<&str> = same.map(|f| display_name(&f.target)).collect();
        targets.dedup();
        let targets = targets.join(" or ");
        let report = format!(
            "kernel `{}` cannot be compiled for {targets}: {}",
            failure.kernel, failure.message
        );
        if !reports.contains(&report) {
            reports.push(report);
        }
    }
    if reports.is_empty() { Ok(()) } else { Err(Error::Kernels(reports.join(BETWEEN_REPORTS))) }
}
