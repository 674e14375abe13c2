//! What split code and the driver agree on.

#![allow(dead_code, reason = "the intrinsics, the driver and the target each use a part")]

use std::sync::atomic::AtomicBool;

/// The name of the target.
pub const TARGET: &str = "cpu";

/// Lanes in a subgroup of split code.
pub const SUBGROUP: u32 = 32;

/// The alignment of the two blocks of memory that an [`Entry`] takes.
pub const MEMORY_ALIGN: u64 = 4096;

/// The site of a workgroup that gave up because another one had panicked.
pub const STOPPED: u32 = u32::MAX;

/// Names the lanes in a vector: the only width to compile, and the only one to run.
pub const LANES_VARIABLE: &str = "KHAL_CPU_LANES";

/// The lanes in a vector of each version of a kernel. On x86-64 they are for the baseline, for
/// x86-64-v3 (AVX2) and for x86-64-v4 (AVX-512). Other processors have the first alone.
pub const WIDTHS: [u32; 3] = [4, 8, 16];

/// Runs one workgroup, and returns 1 if a lane panicked. It takes the kernel's arguments, aligned
/// to 16 bytes; the [`Frame`]; the workgroup's block of memory; and the spill slots.
pub type Entry = unsafe extern "C" fn(*const u8, *mut Frame, *mut u8, *mut u8) -> u32;

/// What the symbol of a kernel's object points at.
#[repr(C)]
pub struct Table {
    /// The size of the entry's third argument, less the memory sized at launch, which follows.
    pub memory_bytes: u64,
    /// The size of its fourth, which holds the values that outlive a barrier. It is a multiple of 64.
    pub slot_bytes: u64,
    /// The version for each of [`WIDTHS`], if it was compiled.
    pub entries: [Option<Entry>; 3],
    /// A version that runs one lane at a time, with the same results. On x86-64 it needs AVX2.
    pub scalar: Option<Entry>,
}

/// A workgroup's place, and its panic.
#[repr(C)]
pub struct Frame {
    pub id: [u32; 3],
    pub count: [u32; 3],
    pub site: u32,
    pub lane: u32,
    /// The bytes of the values in its message.
    pub values: [u64; 4],
    /// Set once any workgroup of the launch has panicked.
    pub stop: *const AtomicBool,
}

/// Each subgroup has memory in which its lanes post values, and find the results of an operation.
pub mod exchange {
    pub const BYTES: u64 = 768;
    /// Where the results start. A subgroup's worth of words before and after them can be read.
    pub const RESULTS: u64 = 384;

    // The kinds of subgroup operation: the `what` argument of `subgroup_operation`.
    pub const NOTHING: u32 = 0;
    pub const COPY: u32 = 1;
    pub const BALLOT: u32 = 2;
    pub const REDUCE: u32 = 3;
    pub const INCLUSIVE_SCAN: u32 = 4;
    pub const EXCLUSIVE_SCAN: u32 = 5;
}

/// Whether this processor can run the version with `lanes` lanes in a vector.
pub fn host_has(lanes: u32) -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            macro_rules! has {
                ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            let v3 = has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt" "sse4.2");
            let v4 = v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
            lanes == 4 || (lanes == 8 && v3) || (lanes == 16 && v4)
        }
        _ => lanes == 4,
    }
}

/// The width that [`LANES_VARIABLE`] names, if it is set.
pub fn lanes_from_environment() -> Result<Option<u32>, String> {
    let text = std::env::var_os(LANES_VARIABLE).unwrap_or_default();
    let text = text.to_string_lossy();
    match text.trim().parse() {
        _ if text.trim().is_empty() => Ok(None),
        Ok(lanes) if WIDTHS.contains(&lanes) => Ok(Some(lanes)),
        _ => Err(format!("{LANES_VARIABLE} is `{text}`, and must be 4, 8 or 16")),
    }
}
