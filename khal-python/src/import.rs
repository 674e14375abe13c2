//! Takes a tensor from its framework, with no copy.

use std::ptr::{self, NonNull};

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{ffi, intern};

use crate::dlpack::{self, Description, ExchangeApi, Legacy, Place, Versioned};

/// Keeps a tensor's memory and description alive.
pub enum Imported {
    Legacy(NonNull<Legacy>),
    Versioned(NonNull<Versioned>),
}

// SAFETY: the description is constant, and DLPack lets any thread call a deleter.
unsafe impl Send for Imported {}
// SAFETY: likewise.
unsafe impl Sync for Imported {}

impl Imported {
    /// It is in order only with its framework's current stream.
    pub fn exchange(tensor: &Bound<'_, PyAny>, api: &ExchangeApi) -> PyResult<Self> {
        let mut managed = ptr::null_mut();
        // SAFETY: the table is that of the tensor's type.
        let code = unsafe { (api.import)(tensor.as_ptr(), &mut managed) };
        let managed = NonNull::new(managed).filter(|_| code == 0);
        managed.map(Self::Versioned).ok_or_else(|| PyErr::fetch(tensor.py()))
    }

    /// The framework puts `stream` behind its own work on the tensor.
    pub fn request(tensor: &Bound<'_, PyAny>, stream: Option<usize>) -> PyResult<Self> {
        let py = tensor.py();
        let options = PyDict::new(py);
        // DLPack's number for the default stream is 1.
        options.set_item(intern!(py, "stream"), stream.map(|stream| stream.max(1)))?;
        options.set_item(intern!(py, "max_version"), (1, 0))?;
        let ask = || tensor.call_method(intern!(py, "__dlpack__"), (), Some(&options));
        let capsule = match ask() {
            // That is how a producer says that it is older than DLPack 1.
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                options.del_item("max_version").and_then(|()| ask())?
            }
            other => other?,
        };
        let imported = take(&capsule, dlpack::VERSIONED_NAMES).map(Self::Versioned);
        let imported = imported.or_else(|| take(&capsule, dlpack::LEGACY_NAMES).map(Self::Legacy));
        let is_known = |it: &Self| it.versioned().is_none_or(|it| it.version[0] == 1);
        imported
            .filter(is_known)
            .ok_or_else(|| PyBufferError::new_err("it is no tensor of DLPack 1"))
    }

    fn versioned(&self) -> Option<&Versioned> {
        // SAFETY: it lasts until the drop.
        if let Self::Versioned(it) = self { Some(unsafe { it.as_ref() }) } else { None }
    }

    pub fn flags(&self) -> u64 {
        self.versioned().map_or(0, |it| it.flags)
    }

    pub fn description(&self) -> &Description {
        // SAFETY: it lasts until the drop.
        unsafe {
            match self {
                Self::Legacy(it) => &it.as_ref().tensor,
                Self::Versioned(it) => &it.as_ref().tensor,
            }
        }
    }

    pub fn shape(&self) -> &[i64] {
        self.axes(self.description().shape)
    }

    /// There may be none, if it is row-major.
    pub fn strides(&self) -> &[i64] {
        self.axes(self.description().strides)
    }

    fn axes(&self, first: *const i64) -> &[i64] {
        match first.is_null() {
            true => &[],
            // SAFETY: it has a number for each axis.
            false => unsafe { std::slice::from_raw_parts(first, self.description().ndim as usize) },
        }
    }
}

impl Drop for Imported {
    fn drop(&mut self) {
        // SAFETY: this is the tensor's one consumer.
        unsafe {
            match *self {
                Self::Legacy(it) => it.as_ref().deleter.map(|delete| delete(it.as_ptr())),
                Self::Versioned(it) => it.as_ref().deleter.map(|delete| delete(it.as_ptr())),
            }
        };
    }
}

/// Where a tensor's memory is.
pub fn place_of(tensor: &Bound<'_, PyAny>) -> PyResult<Place> {
    let (kind, index) =
        tensor.call_method0(intern!(tensor.py(), "__dlpack_device__"))?.extract()?;
    Ok(Place { kind, index })
}

/// The contents of `capsule`, if it has the first name. It then gets the second, and no longer frees them.
fn take<T>(
    capsule: &Bound<'_, PyAny>,
    [name, used]: [&'static std::ffi::CStr; 2],
) -> Option<NonNull<T>> {
    // SAFETY: the first call accepts any object, and the names are static.
    unsafe {
        (ffi::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) != 0).then_some(())?;
        let contents = ffi::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr());
        ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr());
        NonNull::new(contents.cast())
    }
}
