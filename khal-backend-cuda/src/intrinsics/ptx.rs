//! The instructions that `cuda_std` lacks. The target gives them their bodies.

use khal_core::intrinsics;

pub use crate::atomic::{ACQUIRE, CTA, GPU, RELEASE, SYS};

intrinsics! {
    pub fn fence_cta();
    pub fn fence_gpu();
    pub fn fence_sys();
    pub fn fence_sc_cta();

    pub fn atomic_load<T>(target: *mut T, order: u32, scope: u32) -> T;
    pub fn atomic_store<T>(target: *mut T, value: T, order: u32, scope: u32);
    pub fn atomic_cas<T>(target: *mut T, current: T, new: T, order: u32, scope: u32) -> T;
    pub fn atomic_exch<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;
    pub fn atomic_add<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;
    pub fn atomic_add_f16(target: *mut u16, value: u16, order: u32, scope: u32) -> u16;
    pub fn atomic_add_bf16(target: *mut u16, value: u16, order: u32, scope: u32) -> u16;
    pub fn atomic_min<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;
    pub fn atomic_max<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;
    pub fn atomic_and<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;
    pub fn atomic_or<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;
    pub fn atomic_xor<T>(target: *mut T, value: T, order: u32, scope: u32) -> T;

    /// `ballot(true)`, or a constant where the compiler can tell that no lane has left.
    pub fn live_lanes() -> u32;
    pub fn ballot(predicate: bool) -> u32;
    pub fn shuffle_idx(value: u32, source: u32) -> u32;
    pub fn shuffle_bfly(value: u32, mask: u32) -> u32;
    pub fn shuffle_up(value: u32, delta: u32) -> u32;
    pub fn shuffle_down(value: u32, delta: u32) -> u32;
    pub fn redux_add(value: u32) -> u32;
    pub fn redux_min(value: u32) -> u32;
    pub fn redux_max(value: u32) -> u32;
    pub fn redux_umin(value: u32) -> u32;
    pub fn redux_umax(value: u32) -> u32;
    pub fn redux_and(value: u32) -> u32;
    pub fn redux_or(value: u32) -> u32;
    pub fn redux_xor(value: u32) -> u32;

    /// The address of workgroup memory within its own space.
    pub fn shared_address(pointer: *mut u8) -> u32;
    pub fn is_global(pointer: *const u8) -> bool;
    /// Waits until an `mbarrier` is past the phase of this parity.
    pub fn wait_for_signal(signal: u32, phase: u32);
    /// The address of the tensor map for such a matrix, or zero if the launch has none.
    #[allow(clippy::too_many_arguments)]
    pub fn tensor_map(
        start: *const u8,
        lines: usize,
        len: usize,
        pitch: usize,
        stride: usize,
        size: u32,
        height: u32,
        width: u32,
    ) -> u64;
    /// The start of the buffer that a matrix with a tensor map is in.
    pub fn buffer_start(pointer: *const u8) -> *const u8;
    /// `lefts` has descriptors by slab and step, or else is a register tile.
    #[allow(clippy::too_many_arguments)]
    pub fn warpgroup_product(
        sums: *mut u32,
        lefts: *const u8,
        rights: *const u64,
        format: u32,
        slabs: u32,
        columns: u32,
        steps: u32,
        is_left_in_registers: bool,
        is_left_inner_major: bool,
        is_right_inner_major: bool,
    );

    pub fn mbarrier_arrive() -> u64;
    pub fn mbarrier_test_wait(token: u64) -> bool;
}
