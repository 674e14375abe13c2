//! How compiled kernels tell the host of a panic.
//!
//! A trap would lose the device, so a lane that panics writes a record to a block of device memory,
//! and the driver reads the block when it next waits.

use crate::{Backend, Operation, Ordering, Pod, Scope, Zeroable, compiled};

/// Faults that are kept between two waits. Further ones are only counted.
pub const CAPACITY: usize = 31;

/// The block of device memory that a driver passes to every launch. It starts as zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Status {
    /// The number of the last launch that faulted. Launches are numbered from one.
    pub faulted_launch: u32,
    /// Launches that have faulted since the driver cleared the block.
    pub fault_count: u32,
    /// The counter of the device-wide barrier. The driver clears it before a cooperative launch.
    pub barrier: u32,
    /// A word that sequentially consistent fences update, on devices that have no such fence.
    pub fence_order: u32,
    /// The first fault of each launch that faulted.
    pub records: [FaultRecord; CAPACITY],
}

/// One lane's panic.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FaultRecord {
    /// The id of the shader in its manifest: the low word, then the high one.
    pub shader: [u32; 2],
    /// An index into the shader's list of fault sites.
    pub site: u32,
    /// The lane's number in its workgroup.
    pub lane: u32,
    /// The workgroup's position in the grid.
    pub workgroup: [u32; 3],
}

// SAFETY: `repr(C)`, and made of `u32` alone.
unsafe impl Zeroable for Status {}
// SAFETY: likewise.
unsafe impl Pod for Status {}

/// The status block of a target whose faults have values. It fits in 1 KiB.
#[doc(hidden)]
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Details {
    pub status: Status,
    /// The bytes of the values in the messages of the first records.
    pub values: [[u32; 8]; 4],
    /// The words that lanes have reserved in the [log](crate::log), which can be more than it has.
    pub log_words: u32,
    /// The messages for which it had no room.
    pub lost_messages: u32,
}

const _: () = assert!(size_of::<Details>() <= crate::log::OFFSET);

// SAFETY: `repr(C)`, and made of `u32` alone.
unsafe impl Zeroable for Details {}
// SAFETY: likewise.
unsafe impl Pod for Details {}

/// Records that this lane panicked, unless another lane of the launch was first.
///
/// # Safety
/// Only compiled kernels may call this.
#[inline]
pub unsafe fn report<B: Backend>(shader: u64, site: u32) {
    // SAFETY: the caller's promise.
    unsafe { record::<B>(shader, site) };
}

/// The same, and gives the record's index, which is beyond the last if the lane has none.
///
/// # Safety
/// As for [`report`].
#[doc(hidden)]
#[inline]
pub unsafe fn record<B: Backend>(shader: u64, site: u32) -> u32 {
    let (status, launch) = (compiled::status(), compiled::launch_number());
    let (order, scope) = (Ordering::Relaxed, Scope::Device);
    // SAFETY: the driver passes a whole `Status`, and the counter gives each record to one lane.
    unsafe {
        if B::atomic_swap(&raw mut (*status).faulted_launch, launch, order, scope) == launch {
            return u32::MAX;
        }
        let count = &raw mut (*status).fault_count;
        let index = B::atomic_update(count, Operation::Add, 1, order, scope) as usize;
        if index < CAPACITY {
            let shader = [shader as u32, (shader >> 32) as u32];
            let (lane, workgroup) = (B::local_index(), B::workgroup_id());
            let records = (&raw mut (*status).records).cast::<FaultRecord>();
            records.add(index).write(FaultRecord { shader, site, lane, workgroup });
        }
        index as u32
    }
}

/// Sets word `index` of the values of a record, if that has room for values.
///
/// # Safety
/// As for [`report`]. The driver passes [`Details`], and the record is this lane's.
#[doc(hidden)]
#[inline]
pub unsafe fn record_value(record: u32, index: u32, word: u64) {
    if record < 4 {
        // SAFETY: the caller's promise.
        unsafe {
            let values =
                (&raw mut (*compiled::status().cast::<Details>()).values).cast::<[u32; 8]>();
            let place =
                values.add(record as usize).cast::<u32>().add(index.wrapping_mul(2) as usize);
            place.write(word as u32);
            place.add(1).write((word >> 32) as u32);
        }
    }
}

/// Whether some lane of this launch has panicked.
///
/// # Safety
/// Only compiled kernels may call this.
#[inline]
pub unsafe fn has_faulted<B: Backend>() -> bool {
    // SAFETY: the driver passes a whole `Status`.
    let faulted = unsafe {
        let word = &raw mut (*compiled::status()).faulted_launch;
        B::atomic_load(word, Ordering::Relaxed, Scope::Device)
    };
    faulted == compiled::launch_number()
}
