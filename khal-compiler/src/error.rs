//! A user's mistake, a missing tool, or our own bug.

use std::fmt;
use std::path::PathBuf;

use crate::llvm::{Frame, Value};

/// The result of a compiler step.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a kernel did not compile.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kernel does something that cannot run on the target.
    #[error("{0}")]
    Unsupported(Unsupported),

    /// The target does not compile the kernel, for this reason, and a fallback runs it.
    #[error("{0}")]
    Declined(String),

    /// There is no libLLVM to work with.
    #[error(
        "no usable libLLVM: {0}\n  help: {remedy}\n  help: set KHAL_LIBLLVM to the path of a shared \
         libLLVM of rustc's version or later, if you have one, or set KHAL_TARGETS=cpu-fibers to build \
         for the CPU alone",
        remedy = crate::llvm::locations::remedy(std::env::consts::OS)
    )]
    Llvm(String),

    /// A file cannot be read or written.
    #[error("cannot use {0}: {1}")]
    File(PathBuf, std::io::Error),

    /// The compiler is wrong, and not the kernel.
    #[error("this is a bug in khal, not in your code; please report it: {0}")]
    Bug(String),
}

impl Error {
    /// An error that says `what` cannot run at `instruction`, with a hint.
    pub fn unsupported(instruction: Value, what: impl Into<String>, hint: &str) -> Self {
        let (what, hint, frames) = (what.into(), hint.to_owned(), instruction.frames());
        Self::Unsupported(Unsupported { what, hint, frames })
    }

    pub(crate) fn file(path: &std::path::Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self::File(path.to_owned(), error)
    }
}

/// Something in a kernel that cannot run, and the calls that lead to it.
#[derive(Debug)]
pub struct Unsupported {
    pub(crate) what: String,
    pub(crate) hint: String,
    pub(crate) frames: Vec<Frame>,
}

impl Frame {
    /// Whether this is the standard library's code.
    pub(crate) fn is_std(&self) -> bool {
        is_std_file(&self.file)
    }

    /// Whether this is code that a user did not write: the standard library's, or khal's own.
    pub(crate) fn is_library(&self) -> bool {
        let ours = ["khal_std::", "khal_core::", "khal_backend_", "khal_math::", "khal::iter::"];
        let path = self.function.trim_start_matches('<');
        // A user can implement a trait of their own for one of khal's types.
        let is_extension = implemented_trait(&self.function).is_some_and(|name| {
            !["khal_", "khal::", "core::"].iter().any(|it| name.starts_with(it))
        });
        let is_ours = ours.iter().any(|name| path.starts_with(name)) && !is_extension;
        let is_dispatch = path.strip_prefix("core::marker::PhantomData<").is_some_and(|backend| {
            backend.starts_with("khal_backend_") || backend.starts_with("khal_core::")
        });
        self.is_std() || self.line == 0 || is_ours || is_dispatch
    }
}

/// What follows the `as` of a path that starts with `<Type as Trait>`.
fn implemented_trait(path: &str) -> Option<&str> {
    let (path, mut depth) = (path.strip_prefix('<')?.trim_start_matches('<'), 0usize);
    for (at, character) in path.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if !path[..at].ends_with('-') => depth = depth.checked_sub(1)?,
            ' ' if depth == 0 && path[at..].starts_with(" as ") => return Some(&path[at + 4..]),
            _ => {}
        }
    }
    None
}

/// Whether `path` lies in a dependency that Cargo downloaded.
pub(crate) fn is_downloaded(path: &str) -> bool {
    let path = with_slashes(path);
    path.contains("/registry/src") || path.contains("/git/checkouts")
}

pub(crate) fn is_std_file(file: &str) -> bool {
    let file = with_slashes(file);
    ["/rustc/", "/rust/deps/", "library/"].iter().any(|start| file.starts_with(start))
        || file.contains("/rustlib/src/rust/library/")
        || file.starts_with("/usr/src/rustc-")
}

/// Windows has both separators, even in one path. Its standard library has them on any building machine.
fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.what)?;
        // What lies outside the kernel's own function is the glue that calls it.
        let is_glue =
            |frame: &&Frame| !frame.function.contains(" as khal_runtime::kernel::Kernel>");
        let chain: Vec<&Frame> = self.frames.iter().take_while(is_glue).collect();
        let mut shown = chain.iter().filter(|frame| !frame.is_library());
        if let Some(at) = shown.clone().find(|frame| !is_downloaded(&frame.file)).or(shown.next()) {
            write!(f, "\n  --> {}:{}:{}", at.file, at.line, at.column)?;
        }
        // In each run of library frames, only the function that the user's code called matters.
        for (index, frame) in chain.iter().enumerate() {
            let called_by_user = chain.get(index + 1).is_some_and(|caller| !caller.is_library());
            // Generic arguments name the backend, and would make each target's message differ.
            let function = frame.function.split("::<").next().unwrap_or_default();
            if !frame.is_library() {
                write!(f, "\n  in `{function}` at {}:{}", frame.file, frame.line)?;
            } else if called_by_user {
                write!(f, "\n  in `{function}`")?;
            }
        }
        write!(f, "\n  help: {}", self.hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_windows_are_recognised() {
        assert!(is_downloaded(r"C:\Users\ada\.cargo\registry\src\index\glam-0.34.4"));
        assert!(is_downloaded(r"C:\Users\ada\.cargo\git\checkouts\khal-1\2\khal-std"));
        assert!(is_std_file(r"/rustc/59807616e\library\core\src\option.rs"));
        assert!(is_std_file(r"library\core\src\option.rs"));
        assert!(is_std_file(r"C:\toolchains\stable\lib/rustlib/src/rust\library\core\src\cmp.rs"));
        assert!(!is_downloaded(r"C:\code\hello") && !is_std_file(r"src\main.rs"));
    }
}
