//! khal's errors as Python's exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};

pyo3::create_exception!(khal, KernelPanic, PyRuntimeError, "A kernel panicked.");

/// The result of a [`function`](crate::function).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An exception to raise. `?` makes one from khal's errors and from PyO3's.
#[derive(Debug)]
pub struct Error(PyErr);

impl Error {
    /// A `ValueError`.
    pub fn value(message: impl Into<String>) -> Self {
        Self(PyValueError::new_err(message.into()))
    }
}

impl From<khal::Error> for Error {
    fn from(error: khal::Error) -> Self {
        use khal::Error::*;
        let message = error.to_string();
        Self(match error {
            Fault(_) => KernelPanic::new_err(message),
            OutOfMemory { .. } => PyMemoryError::new_err(message),
            Invalid(_) | Length { .. } | Limit { .. } | Range { .. } => {
                PyValueError::new_err(message)
            }
            _ => PyRuntimeError::new_err(message),
        })
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}
