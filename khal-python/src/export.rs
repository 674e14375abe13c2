//! Gives memory of khal's to a framework that khal cannot ask for a new tensor, such as JAX.

use std::any::Any;
use std::collections::BTreeSet;
use std::ptr;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::dlpack::{Description, LEGACY_NAMES, Legacy, Place};
use crate::{Dtype, devices, lock};

type AnyBuffer = Box<dyn Any + Send + Sync>;

/// Buffers that their consumers have let go of, with their GPUs. A consumer's stream may still be reading one.
static RELEASED: Mutex<Vec<(usize, AnyBuffer)>> = Mutex::new(Vec::new());

/// Frees those, after a wait for every stream.
pub fn free_released() -> khal::Result<()> {
    let released = std::mem::take(&mut *lock(&RELEASED));
    let gpus = BTreeSet::from_iter(released.iter().map(|it| it.0));
    gpus.into_iter().try_for_each(|gpu| khal::cuda::synchronize_context(&*devices::own(Some(gpu))?))
}

pub struct Memory {
    pub buffer: Option<AnyBuffer>,
    pub address: u64,
    pub place: Place,
    pub dtype: Dtype,
    pub shape: Vec<i64>,
}

impl Drop for Memory {
    fn drop(&mut self) {
        let on_gpu = self.place.gpu().and_then(|gpu| Some((gpu, self.buffer.take()?)));
        lock(&RELEASED).extend(on_gpu);
    }
}

/// A producer of DLPack. The call that made it has waited for its kernels, so any stream can use it.
#[pyclass(frozen, module = "khal")]
pub struct Exported(pub Arc<Memory>);

#[pymethods]
impl Exported {
    fn __dlpack_device__(&self) -> (i32, i32) {
        (self.0.place.kind, self.0.place.index)
    }

    /// It gives the unversioned form, which every consumer takes.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<i64>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        _ = (stream, max_version);
        if copy == Some(true) || dl_device.is_some_and(|it| it != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err("khal exports its tensors only in place"));
        }
        let Memory { address, place, dtype, ref shape, .. } = *self.0;
        let tensor = Description {
            data: ptr::with_exposed_provenance_mut(address as usize),
            place,
            ndim: shape.len() as i32,
            dtype,
            shape: shape.as_ptr(),
            strides: ptr::null(),
            byte_offset: 0,
        };
        let context = Arc::into_raw(self.0.clone()).cast_mut().cast();
        let managed = Box::into_raw(Box::new(Legacy { tensor, context, deleter: Some(delete) }));
        // SAFETY: the name is static, and the result is a new reference.
        unsafe {
            let capsule =
                ffi::PyCapsule_New(managed.cast(), LEGACY_NAMES[0].as_ptr(), Some(delete_unused));
            Bound::from_owned_ptr_or_err(py, capsule)
        }
    }
}

unsafe extern "C" fn delete(managed: *mut Legacy) {
    // SAFETY: `__dlpack__` made both, and a consumer calls this once.
    drop(unsafe { Arc::from_raw(Box::from_raw(managed).context.cast::<Memory>()) });
}

unsafe extern "C" fn delete_unused(capsule: *mut ffi::PyObject) {
    let name = LEGACY_NAMES[0].as_ptr();
    // SAFETY: a consumer that took the tensor would have changed the name.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, name) != 0 {
            delete(ffi::PyCapsule_GetPointer(capsule, name).cast());
        }
    }
}
