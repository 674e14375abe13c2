//! Pinned buffers, which WebGPU lacks.
//!
//! Each is on the host's heap, and its address is a pointer. A command that uses one has finished with it
//! when the call returns: it is copied to the device, and the host waits for what comes back.

use std::{ptr, slice};

use khal_runtime::{ALLOCATION_ALIGN, Binding, Driver, Launch, Result};

use super::queue::Queue;
use super::{WebGpuDriver, memory};

/// The `bytes` at `address`, if that is pinned memory.
///
/// # Safety
/// The runtime has passed the range, and the result does not outlive that call.
pub unsafe fn bytes<'a>(address: u64, bytes: u64) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise, and nothing writes a range that a command reads.
    pointer(address).map(|start| unsafe { slice::from_raw_parts(start, bytes as usize) })
}

/// # Safety
/// As for [`bytes`], and the command writes the range.
pub unsafe fn bytes_mut<'a>(address: u64, bytes: u64) -> Option<&'a mut [u8]> {
    // SAFETY: the caller's promise, and nothing else uses a range that a command writes.
    pointer(address).map(|start| unsafe { slice::from_raw_parts_mut(start, bytes as usize) })
}

fn pointer(address: u64) -> Option<*mut u8> {
    (!memory::is_made_up(address)).then(|| ptr::with_exposed_provenance_mut(address as usize))
}

impl WebGpuDriver {
    /// Has `work` queue `launch`. It gets the buffers of the arguments, and then that of any indirect
    /// grid, with a copy on the device in place of each that is pinned.
    ///
    /// # Safety
    /// As for [`Driver::launch`].
    pub(super) unsafe fn with_buffers<T>(
        &self,
        launch: &Launch<'_>,
        work: impl FnOnce(&mut Queue, &[Binding]) -> Result<T>,
    ) -> Result<T> {
        let grid = launch.indirect.map(|grid| grid.buffer);
        let (mut buffers, mut copies) = (Vec::from_iter(launch.buffers().chain(grid)), Vec::new());
        let outcome = || {
            for binding in buffers.iter_mut().filter(|it| it.bytes > 0) {
                let Some(home) = binding.buffer.filter(|&it| !memory::is_made_up(it)) else {
                    continue;
                };
                let (home, offset) =
                    (home + binding.offset, binding.offset % ALLOCATION_ALIGN as u64);
                (binding.buffer, binding.offset) =
                    (Some(self.allocate(offset + binding.bytes)?), offset);
                copies.push((home, *binding));
                // SAFETY: the launch borrows one range, and the other is new.
                unsafe { self.copy(home, address(binding), binding.bytes)? };
            }
            let value = self.with(|queue| work(queue, &buffers))?;
            for (home, copy) in copies.iter().filter(|(_, copy)| copy.writable) {
                // SAFETY: likewise.
                unsafe { self.copy(address(copy), *home, copy.bytes)? };
            }
            Ok(value)
        };
        let outcome = { outcome }();
        for (_, copy) in copies {
            // SAFETY: it was allocated above.
            unsafe { self.free(address(&copy) - copy.offset, copy.offset + copy.bytes) };
        }
        outcome
    }
}

/// The address of a range that is not empty.
pub fn address(binding: &Binding) -> u64 {
    binding.buffer.expect("a range with bytes has a buffer") + binding.offset
}
