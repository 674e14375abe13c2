//! wgpu's errors as khal's.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use khal_runtime::Error;

use crate::abi::TARGET;

pub fn failed(action: &'static str, cause: impl ToString) -> Error {
    Error::Driver { backend: TARGET, action, cause: cause.to_string() }
}

/// What wgpu said of a call that failed.
#[derive(Clone)]
pub struct Failure {
    pub is_out_of_memory: bool,
    pub message: String,
}

/// Whether some calls failed. It is ready at once, except in a browser.
pub type Verdict = Shared<BoxFuture<'static, Option<Failure>>>;

/// Runs `work` in error scopes, so that its errors do not reach the program's handler, which panics
/// by default.
pub fn capture<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Verdict) {
    let internal = device.push_error_scope(wgpu::ErrorFilter::Internal);
    let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let value = work();
    let (memory, validation, internal) = (memory.pop(), validation.pop(), internal.pop());
    let verdict = async {
        // An object that could not be made causes validation errors where it is used.
        let error = memory.await.or(internal.await).or(validation.await)?;
        let is_out_of_memory = matches!(error, wgpu::Error::OutOfMemory { .. });
        Some(Failure { is_out_of_memory, message: error.to_string().trim_end().to_owned() })
    };
    (value, verdict.boxed().shared())
}
