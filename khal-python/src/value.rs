//! What a function returns, on its way from a thread with no GIL to Python.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{IntoPyObjectExt, intern};

use crate::dlpack::Place;
use crate::export::{Exported, Memory};
use crate::{Call, Element, Tensor};

/// A result, in a form that is the same for every dtype.
pub struct Value(Box<Conversion>);

type Conversion = dyn for<'py> FnOnce(Python<'py>, &Call) -> PyResult<Bound<'py, PyAny>> + Send;

impl Value {
    fn new(
        convert: impl for<'py> FnOnce(Python<'py>, &Call) -> PyResult<Bound<'py, PyAny>>
        + Send
        + 'static,
    ) -> Self {
        Self(Box::new(convert))
    }

    pub(crate) fn into_python<'py>(
        self,
        py: Python<'py>,
        call: &Call,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.0(py, call)
    }
}

/// What a function can return.
#[diagnostic::on_unimplemented(
    note = "return `()`, a `Tensor`, a number, a `bool`, or a tuple of those"
)]
pub trait Returned {
    /// Puts off the conversion until the GIL is held.
    fn into_value(self) -> Value;
}

impl Returned for () {
    fn into_value(self) -> Value {
        Value::new(|py, _| Ok(py.None().into_bound(py)))
    }
}

impl<T: Element> Returned for Tensor<T> {
    fn into_value(self) -> Value {
        Value::new(|py, call| match &self.origin {
            Some(object) => Ok(object.bind(py).clone()),
            None => {
                let exported = Exported(Arc::new(self.into_memory(call.place)));
                let helper = call.framework.helper.bind(py);
                helper.call_method1(intern!(py, "adopt"), (call.first.bind(py), exported))
            }
        })
    }
}

impl<T: Element> Tensor<T> {
    fn into_memory(self, place: Place) -> Memory {
        let (address, shape) =
            (self.address(), self.shape.iter().map(|&axis| axis as i64).collect());
        Memory { buffer: Some(Box::new(self.buffer)), address, place, dtype: T::DTYPE, shape }
    }
}

macro_rules! scalars {
    ($($type:ty)*) => {$(
        impl Returned for $type {
            fn into_value(self) -> Value {
                Value::new(move |py, _| self.into_bound_py_any(py))
            }
        }
    )*};
}

scalars!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Returned),*> Returned for ($($part,)*) {
            fn into_value(self) -> Value {
                let parts = [$(self.$index.into_value()),*];
                Value::new(|py, call| {
                    let parts: PyResult<Vec<_>> = parts.into_iter().map(|it| it.into_python(py, call)).collect();
                    PyTuple::new(py, parts?).map(Bound::into_any)
                })
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
