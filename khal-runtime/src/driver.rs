//! The interface between the runtime and a device.

use std::any::Any;
use std::time::Duration;

use crate::manifest::Shader;
use crate::{DeviceInfo, KernelInfo, Result};

/// The alignment of every allocation, and so the largest that an element can have.
pub const ALLOCATION_ALIGN: usize = 256;

/// Runs one lane of a kernel on the host, given the launch's arguments.
pub type HostEntry = unsafe fn(arguments: &[u8]);

/// A driver's number for a shader that it has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Program(pub usize);

/// A driver's mark of a point in its queue.
pub type Timestamp = Box<dyn Any + Send + Sync>;

/// A launch that has passed every check.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The kernel.
    pub kernel: &'a KernelInfo,
    /// Its loaded shader, if the device has a [`target`](DeviceInfo::target).
    pub program: Option<(Program, &'static Shader)>,
    /// Its code in the program itself.
    pub host_entry: HostEntry,
    /// Workgroups along each axis, none of them zero.
    pub workgroup_count: [u32; 3],
    /// The arguments, laid out as the shader's [`parameters`](Shader::parameters) say.
    pub arguments: &'a [u8],
    /// Bytes of workgroup memory that the launch sized.
    pub launch_sized_memory: u32,
}

/// One open device, with one queue: calls take effect in the order that they were made.
///
/// Memory goes by device address. The runtime passes only ranges that are not empty and lie in one
/// live allocation; that is what makes each `unsafe` method safe to call.
///
/// # Safety
/// An implementation must do as each method says, since safe code relies on it.
pub unsafe trait Driver: Any + Send + Sync {
    /// What the device is.
    fn info(&self) -> &DeviceInfo;

    /// Allocates `bytes`, a multiple of four, aligned to [`ALLOCATION_ALIGN`].
    fn allocate(&self, bytes: u64) -> Result<u64>;

    /// Frees an allocation once the work that is already queued has finished.
    ///
    /// # Safety
    /// It came from `allocate(bytes)`, and no later call uses it.
    unsafe fn free(&self, address: u64, bytes: u64);

    /// Queues a copy from the host. `data` is not used after the call returns.
    ///
    /// # Safety
    /// See the trait.
    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()>;

    /// Copies to the host, and waits for the copy.
    ///
    /// # Safety
    /// See the trait.
    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()>;

    /// Queues a copy within the device.
    ///
    /// # Safety
    /// See the trait. The ranges do not overlap.
    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()>;

    /// Queues a fill with `word`.
    ///
    /// # Safety
    /// See the trait. `address` and `bytes` are multiples of four.
    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()>;

    /// Loads a shader of the device's target whose needs the device meets. Called once for each.
    fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program>;

    /// Queues a launch.
    ///
    /// # Safety
    /// The arguments are those that the kernel takes.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    /// How many workgroups of this launch the device holds at once.
    fn resident_workgroups(&self, launch: &Launch<'_>) -> Result<u32>;

    /// Waits for the queue to empty, and reports the faults since the last such call.
    fn synchronize(&self) -> Result<()>;

    /// Queues a reading of the device's clock.
    fn timestamp(&self) -> Result<Timestamp>;

    /// The time between two of this driver's readings, both taken before the last `synchronize`.
    fn elapsed(&self, start: &Timestamp, end: &Timestamp) -> Result<Duration>;
}
