//! A framework's tensor as a buffer with a shape.

use std::fmt::Display;
use std::sync::Arc;

use khal::{Buffer, BufferSlice, BufferSliceMut};
use khal_std::Pod;
use khal_std::glue::{Readable, Writable};
use pyo3::prelude::*;

use crate::{Error, Result};

/// A contiguous tensor. It works as a [`Buffer`] of its elements, in row-major order.
pub struct Tensor<T> {
    pub(crate) buffer: Buffer<T>,
    pub(crate) shape: Vec<usize>,
    pub(crate) name: &'static str,
    pub(crate) origin: Origin,
}

/// The framework's own object for a tensor, unless khal has allocated it.
pub type Origin = Option<Arc<Py<PyAny>>>;

khal_runtime::wrap_buffer!(Tensor);

impl<T> Tensor<T> {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The same, or a `ValueError` that names the argument if it has not `N` axes.
    pub fn dims<const N: usize>(&self) -> Result<[usize; N]> {
        self.shape().try_into().map_err(|_| {
            self.wrong_shape(format_args!("{N} dimension{}", if N == 1 { "" } else { "s" }))
        })
    }

    /// Gives a `ValueError` that names the argument, unless it has this `shape`.
    pub fn expect_shape(&self, shape: &[usize]) -> Result<()> {
        match self.shape == shape {
            true => Ok(()),
            false => Err(self.wrong_shape(format_args!("shape {}", python_tuple(shape)))),
        }
    }

    fn wrong_shape(&self, expected: impl Display) -> Error {
        let (name, shape) = (self.name, python_tuple(&self.shape));
        Error::value(format!("argument `{name}` must have {expected}, and has shape {shape}"))
    }
}

impl<T: Pod> Readable<T> for Tensor<T> {
    fn elements(&self) -> BufferSlice<'_, T> {
        self.into()
    }
}

impl<T: Pod> Writable<T> for Tensor<T> {
    fn elements_mut(&mut self) -> BufferSliceMut<'_, T> {
        self.into()
    }
}

pub fn python_tuple(numbers: &[impl ToString]) -> String {
    let comma = if numbers.len() == 1 { "," } else { "" };
    format!("({}{comma})", Vec::from_iter(numbers.iter().map(ToString::to_string)).join(", "))
}
