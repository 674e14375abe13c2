//! khal's kernels as Python functions, on tensors of PyTorch, JAX, CuPy, NumPy or anything else with DLPack.
//!
//! `cargo khal new --python DIR` writes a project that uses this crate, and `docs/python.md` explains it.

mod argument;
mod call;
mod devices;
mod dlpack;
mod dtype;
mod error;
mod export;
mod framework;
mod import;
mod tensor;
mod value;

pub use call::Call;
pub use dtype::{Dtype, Element};
pub use error::{Error, Result};
pub use pyo3;
pub use tensor::Tensor;

/// Makes a function callable from Python, once [`module!`] lists it. It runs with the GIL released.
///
/// | Parameter | In Python |
/// |---|---|
/// | `&Call` | nothing |
/// | `&Tensor<T>` | a tensor to read. The first tensor decides the device and the stream |
/// | `&mut Tensor<T>` | a tensor to write, which overlaps no other |
/// | any other type | whatever PyO3 converts to it, such as a number |
///
/// It returns a [`Result`] of `()`, a [`Tensor`], a number, a `bool`, or a tuple of those.
///
/// With `#[function(dtypes(f32, f64))]` it has one type parameter, which is chosen by the first tensor's dtype.
pub use khal_python_macros::function;

/// Defines the Python module `$name`, with these [`function`]s, `synchronize` and `KernelPanic`. Its name must be
/// that of the library.
#[macro_export]
macro_rules! module {
    ($name:ident: $($function:ty),* $(,)?) => {
        // The blocks keep the module's name apart from the functions', which may have the same.
        const _: () = {
            use $crate::pyo3::{Bound, PyResult, pymodule, types::PyModule};

            fn __fill(module: &Bound<'_, PyModule>) -> PyResult<()> {
                $(<$function>::add_to(module)?;)*
                $crate::glue::finish_module(module)
            }

            const _: () = {
                #[pymodule(crate = "::khal_python::pyo3")]
                fn $name(module: &Bound<'_, PyModule>) -> PyResult<()> {
                    __fill(module)
                }
            };
        };
    };
}

/// What the macros expand to.
#[doc(hidden)]
pub mod glue {
    use pyo3::prelude::*;

    pub use crate::argument::Argument;
    pub use crate::call::call;
    pub use crate::value::{Returned, Value};

    pub fn finish_module(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let (py, synchronize) =
            (module.py(), wrap_pyfunction!(crate::devices::synchronize, module)?);
        let panic = py.get_type::<crate::error::KernelPanic>();
        // pickle finds a class by its module, as when a worker process sends an exception back.
        panic.setattr("__module__", module.name()?)?;
        module.add("KernelPanic", panic)?;
        // A panic in the program's last call would otherwise pass in silence.
        py.import("atexit")?.call_method1("register", (&synchronize,))?;
        module.add_function(synchronize)
    }
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
