//! What the kernel compiler looks for in a device build. It finds each function by its path.

use std::any::TypeId;

use khal_core::{intrinsics, log, status};
use khal_runtime::{ArgumentReader, Kernel, identity};

use super::heap::Heap;
use crate::Active;

intrinsics! {
    fn identity(site: u64, type_id_low: u64, type_id_high: u64);
    fn kernel(entry: *const u8, name: *const u8, name_len: usize, version: *const u8, version_len: usize);
    fn options(x: u32, y: u32, z: u32, targets: *const u8, targets_len: usize, fast_math: bool);
    fn limits(recursion_depth: u64, heap_bytes: u64);
    fn parameter(
        name: *const u8,
        name_len: usize,
        kind: u32,
        element: *const u8,
        element_len: usize,
        size: usize,
        align: usize,
        is_pod: bool,
    );
}

/// Each instance of this in a program is a kernel to compile. Once it is optimised, the arguments
/// of its calls are constants, which the compiler reads.
pub fn describe<K: Kernel>() {
    let (name, version) = (std::any::type_name::<K>(), K::VERSION);
    let entry = entry::<K> as unsafe fn(*const u8) as *const u8;
    let [low, high] = identity::words(TypeId::of::<K>());
    identity(K::SITE, low, high);
    kernel(entry, name.as_ptr(), name.len(), version.as_ptr(), version.len());
    let [x, y, z] = K::WORKGROUP_SIZE;
    options(x, y, z, K::TARGETS.as_ptr(), K::TARGETS.len(), K::FAST_MATH);
    // A limit that is not set is `u64::MAX`.
    let number = |limit: Option<usize>| limit.map_or(u64::MAX, |limit| limit as u64);
    limits(number(K::RECURSION_DEPTH), number(K::HEAP_BYTES));
    K::describe(|name, kind, element, size, align, is_pod| {
        parameter(
            name.as_ptr(),
            name.len(),
            kind as u32,
            element.as_ptr(),
            element.len(),
            size,
            align,
            is_pod,
        );
    });
}

unsafe fn entry<K: Kernel>(arguments: *const u8) {
    // SAFETY: the compiler calls this with the launch's arguments, in code for `Active`.
    unsafe { K::run::<Active>(ArgumentReader::new(arguments)) }
}

#[unsafe(export_name = "khal.report_fault")]
unsafe fn report_fault(shader: u64, site: u32) -> u32 {
    // SAFETY: only the compiler calls this.
    unsafe { status::record::<Active>(shader, site) }
}

#[unsafe(export_name = "khal.report_values")]
unsafe fn report_values(record: u32, index: u32, word: u64) {
    // SAFETY: only the compiler calls this, with the index of the lane's own record.
    unsafe { status::record_value(record, index, word) }
}

#[unsafe(export_name = "khal.has_faulted")]
unsafe fn has_faulted() -> bool {
    // SAFETY: only the compiler calls this.
    unsafe { status::has_faulted::<Active>() }
}

#[unsafe(export_name = "khal.begin_record")]
unsafe fn begin_record(id: u64, words: usize) -> u32 {
    // SAFETY: only the compiler calls this.
    unsafe { log::begin::<Active>(id, words) }
}

#[unsafe(export_name = "khal.append_argument")]
unsafe fn append_argument(at: u32, bytes: *const u8, len: usize) -> u32 {
    // SAFETY: only the compiler calls this.
    unsafe { log::append::<Active>(at, bytes, len) }
}

#[unsafe(export_name = "khal.allocate")]
unsafe fn allocate(arena: *mut u8, capacity: u32, size: usize, align: usize) -> *mut u8 {
    // SAFETY: only the compiler calls this and the next two, as `GlobalAlloc` is called.
    unsafe { Heap::new(arena, capacity).allocate(size, align) }
}

#[unsafe(export_name = "khal.deallocate")]
unsafe fn deallocate(arena: *mut u8, capacity: u32, block: *mut u8, size: usize) {
    // SAFETY: as above.
    unsafe { Heap::new(arena, capacity).deallocate(block, size) }
}

#[unsafe(export_name = "khal.reallocate")]
unsafe fn reallocate(
    arena: *mut u8,
    capacity: u32,
    block: *mut u8,
    size: usize,
    align: usize,
    new_size: usize,
) -> *mut u8 {
    // SAFETY: as above.
    unsafe { Heap::new(arena, capacity).reallocate(block, size, align, new_size) }
}
