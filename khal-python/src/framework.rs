//! The framework of each type of tensor. `frameworks.py` has what is particular to each.

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{ffi, intern};

use crate::dlpack::{ExchangeApi, Place};
use crate::lock;

pub struct Framework {
    kind: Py<PyType>,
    /// An instance of a class of `frameworks.py`.
    pub helper: Py<PyAny>,
    pub name: String,
    pub is_immutable: bool,
    pub has_streams: bool,
    pub destroys_streams: bool,
    pub allocates: bool,
    pub exchange: Option<&'static ExchangeApi>,
}

impl Framework {
    pub fn of(tensor: &Bound<'_, PyAny>) -> PyResult<Arc<Self>> {
        static KNOWN: Mutex<Vec<Arc<Framework>>> = Mutex::new(Vec::new());
        let kind = tensor.get_type();
        if let Some(known) = lock(&KNOWN).iter().find(|known| known.kind.is(&kind)) {
            return Ok(known.clone());
        }
        let new = Arc::new(Self::new(kind)?);
        lock(&KNOWN).push(new.clone());
        Ok(new)
    }

    fn new(kind: Bound<'_, PyType>) -> PyResult<Self> {
        static HELPERS: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
        let load = || {
            let code = CString::new(include_str!("frameworks.py"))?;
            PyModule::from_code(kind.py(), &code, c"frameworks.py", c"_khal_frameworks")
                .map(Bound::unbind)
        };
        let helper = HELPERS
            .get_or_try_init(kind.py(), load)?
            .bind(kind.py())
            .call_method1("of", (&kind,))?;
        let flag = |name| helper.getattr(name)?.extract::<bool>();
        Ok(Self {
            name: helper.getattr("name")?.extract()?,
            is_immutable: flag("is_immutable")?,
            has_streams: flag("has_streams")?,
            destroys_streams: flag("destroys_streams")?,
            allocates: flag("allocates")?,
            exchange: exchange_api(&kind)?,
            kind: kind.unbind(),
            helper: helper.unbind(),
        })
    }

    /// The `CUstream` that this thread's work on `gpu` goes to, if the framework has such a thing.
    pub fn current_stream(&self, py: Python<'_>, gpu: Place) -> PyResult<Option<usize>> {
        if !self.has_streams {
            return Ok(None);
        }
        let Some(api) = self.exchange else {
            let stream =
                self.helper.call_method1(py, intern!(py, "current_stream"), (gpu.index,))?;
            return stream.extract(py).map(Some);
        };
        let mut stream: *mut c_void = ptr::null_mut();
        // SAFETY: the function is the framework's own.
        match unsafe { (api.current_stream)(gpu.kind, gpu.index, &mut stream) } {
            0 => Ok(Some(stream.expose_provenance())),
            _ => Err(PyErr::fetch(py)),
        }
    }
}

fn exchange_api(kind: &Bound<'_, PyType>) -> PyResult<Option<&'static ExchangeApi>> {
    let Some(capsule) = kind.getattr_opt("__dlpack_c_exchange_api__")? else { return Ok(None) };
    let (capsule, name) = (capsule.as_ptr(), c"dlpack_exchange_api".as_ptr());
    // SAFETY: a capsule of this name holds a table that lasts as long as the process.
    unsafe {
        let is_valid = ffi::PyCapsule_IsValid(capsule, name) != 0;
        let api =
            is_valid.then(|| &*ffi::PyCapsule_GetPointer(capsule, name).cast::<ExchangeApi>());
        Ok(api.filter(|api| api.version[0] == 1))
    }
}
