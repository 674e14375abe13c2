//! The interface between the compiler and a backend.

use crate::llvm::Function;
use crate::{Kernel, Result, Tier};

/// A kind of device that kernels are compiled for.
pub trait Target: Sync {
    /// The name in `KHAL_TARGETS`, in `#[kernel(targets(..))]` and in the manifest.
    fn name(&self) -> &str;

    /// The extension of a file of its code. With [`OBJECT_EXTENSION`](crate::OBJECT_EXTENSION), the
    /// code is linked into the program.
    fn extension(&self) -> &str;

    /// All that its code depends on besides the kernel and the tiers. Cached code is compiled again
    /// when this changes.
    fn settings(&self) -> String {
        String::new()
    }

    /// Its capability tiers, best first. A baseline with no features is implied.
    ///
    /// A kernel that tests for features gets a variant for each tier in which its code differs, and
    /// [`compile`](Self::compile) finds the variant's features in its shader's requirements.
    /// Features that no tier names are all present in a variant, or all absent.
    fn tiers(&self) -> Vec<Tier> {
        Vec::new()
    }

    /// What its driver does for kernels, beyond the launch ABI that all have.
    #[doc(hidden)]
    fn services(&self) -> Services {
        Services::default()
    }

    /// Gives `function` a body if it is one of the backend's intrinsics, with
    /// [`Function::define`] or [`Function::forward_to`]. It may be called twice for one function.
    ///
    /// A function that is left without a body must have a name that starts with `khal.` or `llvm.`.
    fn bind(&self, function: Function, symbol: &Symbol);

    /// Makes the code of one kernel. It calls [`Kernel::optimize`] and then [`Kernel::finish`],
    /// among its own passes.
    fn compile(&self, kernel: &mut Kernel<'_>) -> Result<Vec<u8>>;
}

/// What a target's driver does for kernels. By default it does none of these.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, Hash)]
#[non_exhaustive]
pub struct Services {
    /// It reads the values of a fault's message, so faults carry them.
    pub reads_values: bool,
    /// It passes a log, so kernels can print.
    pub has_log: bool,
    /// It runs the host's code for a kernel that is refused. So one that recurses or allocates is compiled
    /// only if it sets its limit, and otherwise has none.
    pub has_fallback: bool,
}

impl Services {
    /// Those of khal's drivers for GPUs.
    pub const GPU: Self = Self { reads_values: true, has_log: true, has_fallback: false };
    /// Those of its driver for the CPU.
    pub const CPU: Self = Self { reads_values: true, has_log: false, has_fallback: true };
}

/// A function's demangled name.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Where it is defined, as in `cuda_std::thread::thread_idx_x`.
    pub path: String,
    /// Its generic arguments, as in `["u32", "2"]`.
    pub generics: Vec<String>,
}

impl Symbol {
    pub(crate) fn of(function: Function) -> Self {
        Self::parse(&function.path())
    }

    pub(crate) fn parse(name: &str) -> Self {
        let parts = name.strip_suffix('>').and_then(|name| name.split_once("::<"));
        let (path, generics) = parts.unwrap_or((name, ""));
        let mut depth = 0;
        let generics = generics.split_terminator(|letter| {
            depth += i32::from("<([".contains(letter)) - i32::from(">)]".contains(letter));
            depth == 0 && letter == ','
        });
        Self { path: path.to_owned(), generics: generics.map(|g| g.trim().to_owned()).collect() }
    }

    /// The function's own name, if it is defined in `module` or below it.
    pub fn within(&self, module: &str) -> Option<&str> {
        self.path.strip_prefix(module)?.strip_prefix("::")?.rsplit("::").next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_arguments_are_split_at_the_top_level() {
        let symbol = Symbol::parse("a::b::f::<(u8, Vec<i8, A>), 264>");
        assert_eq!(symbol.generics, ["(u8, Vec<i8, A>)", "264"]);
        assert_eq!((symbol.within("a"), symbol.within("a::c")), (Some("f"), None));
        assert!(Symbol::parse("a::f").generics.is_empty());
    }
}
