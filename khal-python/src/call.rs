//! One call from Python: its device and stream, its arguments, and its end.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, LazyLock};

use khal::Device;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;

use crate::argument::{Argument, read_only};
use crate::dlpack::Place;
use crate::framework::Framework;
use crate::import::{Imported, place_of};
use crate::value::Value;
use crate::{Element, Error, Result, Tensor, devices, export};

/// CUDA's own switch for finding the call that has failed.
static ALWAYS_WAITS: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|it| it == "1"));

/// A call from Python. Its first tensor decides the device, and the framework of the tensors that it makes.
pub struct Call {
    device: Device,
    pub(crate) place: Place,
    /// The `CUstream` of `device`, if that is a GPU.
    stream: Option<usize>,
    /// Whether a tensor's framework knows nothing of that stream, so that the call must wait for its kernels.
    waits: bool,
    pub(crate) framework: Arc<Framework>,
    pub(crate) first: Arc<Py<PyAny>>,
    first_name: &'static str,
}

/// A parameter's name, its argument, and whether it is written.
type Given<'a, 'py> = (&'static str, &'a Bound<'py, PyAny>, bool);

impl Call {
    /// The tensors' device. On a GPU its queue is the framework's current stream.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A new tensor, whose elements can be any numbers.
    pub fn empty<T: Element>(&self, shape: &[usize]) -> Result<Tensor<T>> {
        self.allocate(shape, false)
    }

    /// A new tensor of zeros.
    pub fn zeros<T: Element>(&self, shape: &[usize]) -> Result<Tensor<T>> {
        self.allocate(shape, true)
    }

    fn allocate<T: Element>(&self, shape: &[usize], is_zeroed: bool) -> Result<Tensor<T>> {
        const NAME: &str = "the result";
        if !self.framework.allocates {
            export::free_released()?;
            let len = shape.iter().fold(1, |len: usize, &axis| len.saturating_mul(axis));
            let (buffer, shape) = (self.device.zeros(len)?, shape.to_vec());
            return Ok(Tensor { buffer, shape, name: NAME, origin: None });
        }
        Python::attach(|py| {
            let arguments = (self.first.bind(py), shape, T::DTYPE.to_string(), is_zeroed);
            let new =
                self.framework.helper.bind(py).call_method1(intern!(py, "allocate"), arguments)?;
            self.import((NAME, &new, true), &*Framework::of(&new)?)?.typed(self)
        })
    }

    fn new((name, tensor, _): Given<'_, '_>, framework: Arc<Framework>) -> Result<Self> {
        let place = place(name, tensor, &framework)?;
        let current = place.gpu().map(|_| framework.current_stream(tensor.py(), place));
        let (device, stream, waits) = match (place.gpu(), current.transpose()?.flatten()) {
            (Some(gpu), Some(stream)) => {
                (devices::on_stream(gpu, stream)?, Some(stream), *ALWAYS_WAITS)
            }
            (Some(gpu), None) => {
                let device = devices::own(Some(gpu))?;
                let stream = khal::cuda::stream(&device)?.expose_provenance();
                (device, Some(stream), true)
            }
            (None, _) if place.is_cpu() => (devices::own(None)?, None, true),
            (None, _) => {
                let why =
                    format!("argument `{name}` must be on the CPU or on CUDA, and is on {place}");
                return Err(Error::value(why));
            }
        };
        let first = Arc::new(tensor.clone().unbind());
        Ok(Self { device, place, stream, waits, framework, first, first_name: name })
    }

    fn import(
        &self,
        (name, tensor, is_output): Given<'_, '_>,
        framework: &Framework,
    ) -> Result<Argument> {
        if is_output && framework.is_immutable {
            return Err(read_only(name));
        }
        let check = |place| {
            let (first, own) = (self.first_name, self.place);
            let why = || {
                format!("argument `{name}` must be on {own}, as `{first}` is, and is on {place}")
            };
            if place == own { Ok(()) } else { Err(Error::value(why())) }
        };
        let imported = match framework.exchange.filter(|_| self.is_in_order(framework)) {
            Some(api) => Imported::exchange(tensor, api),
            None => {
                check(place(name, tensor, framework)?)?;
                Imported::request(tensor, self.stream)
            }
        };
        let imported = imported.map_err(|error| unusable(name, tensor, error))?;
        let origin = Some(Arc::new(tensor.clone().unbind()));
        let argument = Argument::new(name, imported, origin, is_output)?;
        check(argument.place()).map(|()| argument)
    }

    /// Whether the work of `framework` goes to the call's own stream.
    fn is_in_order(&self, framework: &Framework) -> bool {
        self.stream.is_none() || (framework.has_streams && framework.name == self.framework.name)
    }

    /// Runs `body`, and reports the kernels' panics that are known. If the call waits, it does so however `body` ends.
    fn run(&self, body: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(body));
        let faults = if self.waits { self.device.synchronize_all() } else { self.device.poll() };
        let result = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        faults.map_err(Error::from).and(result)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        // A buffer that outlives the call goes on using its stream.
        if self.framework.destroys_streams && devices::is_kept(&self.device) {
            Python::attach(|py| {
                let helper = self.framework.helper.bind(py);
                if let Err(error) = helper.call_method1("keep_stream", (self.place.index,)) {
                    error.write_unraisable(py, Some(helper));
                }
            });
        }
    }
}

/// Checks the tensors that a function was given, and runs its `body` on them with the GIL released.
pub fn call<'py, const N: usize>(
    py: Python<'py>,
    given: [Given<'_, 'py>; N],
    body: impl FnOnce(&Call, &[Argument; N]) -> Result<Value> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    let framework = Framework::of(given[0].1)?;
    let uses_cuda = framework.name != "numpy";
    let work = || {
        let (mut call, mut arguments) = (Call::new(given[0], framework)?, Vec::with_capacity(N));
        for given in given {
            let framework = Framework::of(given.1)?;
            let argument = call.import(given, &framework)?;
            arguments.iter().try_for_each(|earlier| argument.check_apart(earlier))?;
            arguments.push(argument);
            call.waits |= !call.is_in_order(&framework);
        }
        let arguments = arguments.first_chunk().expect("there is one for each");
        py.detach(|| call.run(|| body(&call, arguments)))?.into_python(py, &call)
    };
    if uses_cuda { khal::cuda::keep_current_context(work) } else { work() }
}

fn place(name: &str, tensor: &Bound<'_, PyAny>, framework: &Framework) -> Result<Place> {
    // PyTorch's `__dlpack_device__` is Python code, and takes longer than a launch.
    let place = match framework.exchange {
        Some(api) => Imported::exchange(tensor, api).map(|it| it.description().place),
        None => place_of(tensor),
    };
    Ok(place.map_err(|error| unusable(name, tensor, error))?.processor())
}

/// The error for an object that has no DLPack, or whose framework has refused to export it.
fn unusable(name: &str, object: &Bound<'_, PyAny>, cause: PyErr) -> Error {
    let error = match object.hasattr("__dlpack__") {
        Ok(true) => PyValueError::new_err(format!("argument `{name}` cannot be exported: {cause}")),
        _ => PyTypeError::new_err(format!(
            "argument `{name}` must be a tensor with DLPack, and is a {}",
            object.get_type()
        )),
    };
    error.set_cause(object.py(), Some(cause));
    error.into()
}
