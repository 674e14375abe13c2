//! What can go wrong.

use std::fmt;

use crate::Fault;

/// The result of anything that touches a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The device stays usable after each of these but a [`Driver`](Self::Driver)
/// error that says otherwise.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked.
    #[error(transparent)]
    Fault(Box<Fault>),

    /// A backend that watches kernels found something wrong with one.
    #[error(transparent)]
    Report(Box<dyn std::error::Error + Send + Sync>),

    /// A buffer was used on a device that does not own it.
    #[error(
        "{what} is a buffer of another device ({owner}) and cannot be used on {device}; `copy_across` moves data between devices"
    )]
    ForeignBuffer {
        /// Where the buffer was given.
        what: String,
        /// The device that made it.
        owner: String,
        /// The device that was asked.
        device: String,
    },

    /// A grid, a workgroup, its memory or an argument is too large.
    #[error("{what} is {requested}, over the limit of {limit} on {device}")]
    Limit {
        /// The quantity that is too large.
        what: String,
        /// Its value.
        requested: u128,
        /// The most that the device takes.
        limit: u64,
        /// The device that was asked.
        device: String,
    },

    /// The device is full, or an allocation is over its limit for one buffer.
    #[error("cannot allocate {bytes} bytes on {device}: {}", shortage(*.bytes, *.limit))]
    OutOfMemory {
        /// The size of the request.
        bytes: u128,
        /// The size of the device's largest buffer.
        limit: u64,
        /// The device that was asked.
        device: String,
    },

    /// A sub-range does not lie within its buffer.
    #[error("the range {start}..{end} does not lie within a buffer of length {len}")]
    Range {
        /// The range's first index.
        start: usize,
        /// The index after its last.
        end: usize,
        /// The buffer's length.
        len: usize,
    },

    /// The two sides of a transfer differ in length.
    #[error("cannot copy {from} elements into {to}: the lengths must be equal")]
    Length {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },

    /// A kernel needs something that the device lacks.
    #[error("kernel `{kernel}` needs `{feature}`, which {device} does not have")]
    MissingFeature {
        /// The kernel's Rust path.
        kernel: String,
        /// The feature's name.
        feature: String,
        /// The device that was asked.
        device: String,
    },

    /// A kernel needs something that the device offers only on request.
    #[error(
        "kernel `{kernel}` needs `{feature}`, which {device} cannot guarantee; \
         call `opt_in(\"{feature}\")` on the device to use it anyway"
    )]
    NotOptedIn {
        /// The kernel's Rust path.
        kernel: String,
        /// The feature's name.
        feature: String,
        /// The device that was asked.
        device: String,
    },

    /// The program holds no code of a kernel for this device.
    #[error("kernel `{kernel}` has no {} code: {reason}", crate::manifest::display_name(target))]
    NoDeviceCode {
        /// The kernel's Rust path.
        kernel: String,
        /// The target whose code the device runs.
        target: String,
        /// Why there is none, or how to get it.
        reason: String,
    },

    /// No such device, or none that works.
    #[error("{0}")]
    NoDevice(String),

    /// An argument that no device could take.
    #[error("{0}")]
    Invalid(String),

    /// A shader manifest cannot be read.
    #[error("cannot read the shader manifest: {0}")]
    Manifest(String),

    /// The native driver refused a call.
    #[error("{backend} failed to {action}: {cause}")]
    Driver {
        /// The backend's name.
        backend: &'static str,
        /// What was being done.
        action: &'static str,
        /// The driver's own error.
        cause: String,
    },

    /// One wait found errors of more than one kind.
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\nand "))]
    Several(Vec<Error>),
}

impl Error {
    /// One error that holds all those of `results`, if there are any.
    pub fn combine(results: impl IntoIterator<Item = Result<()>>) -> Result<()> {
        let errors = results.into_iter().filter_map(Result::err);
        let all = errors.reduce(|first, next| match (first, next) {
            (Self::Fault(first), Self::Fault(next)) => Self::Fault(first.followed_by(*next).into()),
            (Self::Several(mut all), next) => {
                all.push(next);
                Self::Several(all)
            }
            (first, next) => Self::Several(vec![first, next]),
        });
        all.map_or(Ok(()), Err)
    }
}

fn shortage(bytes: u128, limit: u64) -> String {
    match bytes > limit.into() {
        true => format!("a buffer there has at most {limit}"),
        false => "out of memory".to_owned(),
    }
}

/// The same as `Display`, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
