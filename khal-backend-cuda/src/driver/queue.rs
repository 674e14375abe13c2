//! Launches, and the faults that they leave.

use std::ffi::c_void;
use std::mem::offset_of;
use std::ptr;
use std::sync::Arc;

use khal_core::status::{Details, Status};
use khal_core::{Pod, Zeroable, log};
use khal_runtime::{Command, Fault, Launch, Result};

use super::device::Device;
use super::error::{Check, failed};
use super::graph::Graph;
use super::interop::capture_of;
use super::program::Program;
use super::sys;
use super::tensor_maps::TensorMaps;

/// The size of the status block, with the log.
pub const STATUS_BYTES: usize = log::OFFSET + 4 * log::WORDS;

/// What launches share. The driver keeps it under one lock, so that no launch can come between the
/// reading of the status block and its clearing.
pub struct Queue {
    /// The address of the status block.
    pub status: u64,
    launch_number: u32,
    launched_since_read: bool,
    /// The last of the program's captures to take a launch.
    capture: Option<u64>,
    programs: Vec<Program>,
    /// Room for the pointers to the parameters of any of the programs.
    parameters: Vec<*mut c_void>,
}

// SAFETY: the pointers are used only within the call that writes them.
unsafe impl Send for Queue {}

impl Queue {
    /// `status` is a zeroed status block.
    pub fn new(status: u64) -> Self {
        let (capture, programs, parameters) = Default::default();
        Self { status, launch_number: 0, launched_since_read: false, capture, programs, parameters }
    }

    pub fn add(&mut self, program: Program) -> khal_runtime::Program {
        self.parameters.clear();
        self.parameters.reserve(program.offsets.len() + 4);
        self.programs.push(program);
        khal_runtime::Program(self.programs.len() - 1)
    }

    pub fn occupancy(&mut self, launch: &Launch<'_>) -> Result<u32> {
        find(&mut self.programs, launch)?.occupancy(launch)
    }

    /// # Safety
    /// The arguments are those that the kernel takes.
    pub unsafe fn launch(&mut self, device: &Device, launch: &Launch<'_>) -> Result<()> {
        let stream = device.enter()?;
        // SAFETY: `enter` has made the context current.
        let capture = device.is_adopted().then(|| unsafe { capture_of(stream) }).flatten();
        if capture.is_some() && capture != self.capture {
            self.begin_graph(device)?;
            self.capture = capture;
        }
        let program = find(&mut self.programs, launch)?;
        let function = program.function_for(launch)?;
        self.launch_number = self.launch_number.checked_add(1).unwrap_or(1);
        self.launched_since_read = true;

        let (mut status, mut number) = (self.status, self.launch_number);
        let argument = |&offset: &usize| launch.arguments[offset..].as_ptr().cast_mut().cast();
        self.parameters.clear();
        self.parameters.extend(program.offsets.iter().map(argument));
        self.parameters.extend([(&raw mut status).cast::<c_void>(), (&raw mut number).cast()]);
        let mut maps = TensorMaps::new();
        if !program.shader.tensor_maps.is_empty() {
            self.parameters.extend(maps.make(program.shader, launch.arguments));
        }
        let parameters = self.parameters.as_mut_ptr();

        let ([gx, gy, gz], [x, y, z]) = (launch.workgroup_count, launch.kernel.workgroup_size);
        let memory = super::program::dynamic_memory(launch);
        // SAFETY: the caller's promise; and CUDA only reads the parameters, before it returns.
        let code = unsafe {
            if program.cooperative {
                let barrier = self.status + offset_of!(Status, barrier) as u64;
                sys::cuMemsetD32Async(barrier, 0, 1, stream).check("clear the device barrier")?;
                sys::cuLaunchCooperativeKernel(
                    function, gx, gy, gz, x, y, z, memory, stream, parameters,
                )
            } else {
                let extra = ptr::null_mut();
                sys::cuLaunchKernel(
                    function, gx, gy, gz, x, y, z, memory, stream, parameters, extra,
                )
            }
        };
        match code {
            sys::CUDA_SUCCESS => Ok(()),
            code => Err(program.refused_launch(code)),
        }
    }

    /// # Safety
    /// Each command is safe to queue.
    pub unsafe fn record(
        &mut self,
        device: &Arc<Device>,
        commands: &[Command<'_>],
    ) -> Result<Graph> {
        // SAFETY: the caller's promise.
        Graph::capture(device, |stream| unsafe {
            self.begin_graph(stream)?;
            commands.iter().try_for_each(|command| match *command {
                Command::Launch(ref launch) => self.launch(stream, launch),
                Command::Copy { from, to, bytes } => stream.copy(from, to, bytes),
                Command::Fill { address, bytes, word } => stream.fill(address, bytes, word),
            })
        })
    }

    /// Each replay reuses the same launch numbers, so a graph first clears the one that an earlier replay left.
    fn begin_graph(&self, stream: &Device) -> Result<()> {
        // SAFETY: the word is in the status block.
        unsafe { stream.fill(self.status + offset_of!(Status, faulted_launch) as u64, 4, 0) }
    }

    /// # Safety
    /// This queue recorded the graph, and its memory is alive.
    pub unsafe fn replay(&mut self, graph: &Graph) -> Result<()> {
        self.launched_since_read = true;
        // SAFETY: the caller's promise.
        unsafe { graph.launch() }
    }

    /// Waits for the stream, prints the log, and takes the faults out of the status block.
    pub fn synchronize(&mut self, device: &Device) -> Result<()> {
        // The program may have replayed a launch from a graph of its own.
        if !self.launched_since_read && !device.is_adopted() {
            return device.wait();
        }
        self.take_faults(device)
    }

    /// The same, whether or not anything has been launched.
    pub fn take_faults(&mut self, device: &Device) -> Result<()> {
        let mut details = Details::zeroed();
        self.read(device, 0, std::slice::from_mut(&mut details))?;
        self.launched_since_read = false;
        if details.status.fault_count | details.log_words | details.lost_messages == 0 {
            return Ok(());
        }
        let mut records = vec![0u32; log::WORDS.min(details.log_words as usize)];
        self.read(device, log::OFFSET, &mut records)?;
        // The faulted launch's number is cleared too, since launch numbers wrap around.
        let words = size_of::<Details>() / 4;
        // SAFETY: these words are the start of the block.
        unsafe { sys::cuMemsetD32Async(self.status, 0, words, device.enter()?) }
            .check("clear a fault")?;
        let shaders: Vec<_> = self.programs.iter().map(|program| program.shader).collect();
        khal_runtime::print_log(&records, details.lost_messages, &shaders);
        Fault::check_details(&details, &shaders)
    }

    /// Waits for a copy of a part of the status block, or of the log.
    fn read<T: Pod>(&self, device: &Device, offset: usize, into: &mut [T]) -> Result<()> {
        let (from, bytes) = (self.status + offset as u64, size_of_val(into));
        assert!(offset + bytes <= STATUS_BYTES);
        // SAFETY: both sides have those bytes, and the wait comes before the host's are used.
        unsafe {
            sys::cuMemcpyDtoHAsync_v2(into.as_mut_ptr().cast(), from, bytes, device.enter()?)
        }
        .check("wait for the GPU")?;
        device.wait()
    }
}

fn find<'a>(programs: &'a mut [Program], launch: &Launch<'_>) -> Result<&'a mut Program> {
    let program = launch.program.and_then(|(program, _)| programs.get_mut(program.0));
    program.ok_or_else(|| failed("launch a kernel", "its shader is not loaded"))
}
