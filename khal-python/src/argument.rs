//! A tensor from Python, and the checks that name it.

use std::ops::Range;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;

use crate::dlpack::{IS_COPIED, Place, READ_ONLY};
use crate::import::Imported;
use crate::tensor::{Origin, python_tuple};
use crate::{Call, Dtype, Element, Error, Result, Tensor};

/// A contiguous tensor on the call's device, of any dtype.
pub struct Argument {
    name: &'static str,
    imported: Arc<Imported>,
    origin: Origin,
    bytes: Range<u64>,
    is_output: bool,
}

impl Argument {
    pub(crate) fn new(
        name: &'static str,
        imported: Imported,
        origin: Origin,
        is_output: bool,
    ) -> Result<Self> {
        let (tensor, shape) = (imported.description(), imported.shape());
        let len = shape.iter().try_fold(1u64, |len, &axis| len.checked_mul(axis.try_into().ok()?));
        let start = (tensor.data.expose_provenance() as u64).wrapping_add(tensor.byte_offset);
        let end =
            len.and_then(|len| start.checked_add(len.checked_mul(tensor.dtype.bytes() as u64)?));
        let refuse = |why: &str| Error::value(format!("argument `{name}` {why}"));
        let bytes = start..end.ok_or_else(|| refuse("is too large"))?;
        let mut axes = shape.iter().zip(imported.strides()).rev().filter(|(len, _)| **len != 1);
        let is_dense =
            |step: i64, (len, &stride): (&i64, &i64)| (stride == step).then(|| step * len);
        if !bytes.is_empty() && axes.try_fold(1, is_dense).is_none() {
            let (shape, strides) = (python_tuple(shape), python_tuple(imported.strides()));
            return Err(refuse(&format!(
                "must be contiguous in row-major order, and has shape {shape} with strides {strides}"
            )));
        }
        // A write to a copy would be lost.
        if is_output && imported.flags() & (READ_ONLY | IS_COPIED) != 0 {
            return Err(read_only(name));
        }
        Ok(Self { name, imported: Arc::new(imported), origin, bytes, is_output })
    }

    pub(crate) fn place(&self) -> Place {
        self.imported.description().place.processor()
    }

    pub(crate) fn check_apart(&self, other: &Self) -> Result<()> {
        let shared = self.bytes.start.max(other.bytes.start)..self.bytes.end.min(other.bytes.end);
        if shared.is_empty() || !(self.is_output || other.is_output) {
            return Ok(());
        }
        let (output, other) = if self.is_output { (self, other) } else { (other, self) };
        Err(Error::value(format!(
            "argument `{}` is written, and so must not share memory with argument `{}`",
            output.name, other.name
        )))
    }

    /// Whether its elements are `T`s.
    pub fn holds<T: Element>(&self) -> bool {
        self.imported.description().dtype == T::DTYPE
    }

    /// The error for a tensor that has none of the `expected` dtypes.
    pub fn wrong_dtype(&self, expected: &[Dtype]) -> Error {
        let expected = Vec::from_iter(expected.iter().map(Dtype::to_string)).join(" or ");
        let (name, found) = (self.name, self.imported.description().dtype);
        PyTypeError::new_err(format!(
            "argument `{name}` must have dtype {expected}, and has {found}"
        ))
        .into()
    }

    /// The same memory as a buffer, if it has this dtype.
    pub fn typed<T: Element>(&self, call: &Call) -> Result<Tensor<T>> {
        if !self.holds::<T>() {
            return Err(self.wrong_dtype(&[T::DTYPE]));
        }
        let shape = Vec::from_iter(self.imported.shape().iter().map(|&axis| axis as usize));
        let (address, len) =
            (self.bytes.start, (self.bytes.end - self.bytes.start) as usize / size_of::<T>());
        // SAFETY: it is memory of the call's device, and no output of the call overlaps it. Its framework uses and
        // frees it in the order of the device's stream, or else the call waits for its kernels.
        let buffer = unsafe { call.device().borrow_memory(address, len, self.imported.clone()) };
        let buffer =
            buffer.map_err(|why| Error::value(format!("argument `{}`: {why}", self.name)))?;
        Ok(Tensor { buffer, shape, name: self.name, origin: self.origin.clone() })
    }
}

pub fn read_only(name: &str) -> Error {
    Error::value(format!("argument `{name}` is written, and so must not be read-only"))
}
