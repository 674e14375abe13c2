//! Element access, and the copies that fill tiles: `cp.async` from sm_80, and bulk tensor copies on
//! sm_90a.

use khal_core::assembly::{Immediate, run};
use khal_core::tile::{BulkSource, CHUNK, Format, Matrix, Signal, StoredTile, TileHardware};
use khal_core::{Index, compiled};

use super::{Cuda, ptx};
use crate::architecture::{SM_80, SM_90A};

/// A bulk copy's coordinates are `i32`. No matrix with a tensor map reaches this far, and a tile that
/// starts here ends before they wrap.
const FAR: usize = crate::architecture::MAX_TENSOR_SIDE as usize;

// SAFETY: `check_bounds` returns only for an index that is in bounds, and `has` is a constant.
unsafe impl Index for Cuda {
    #[inline]
    fn tile_hardware() -> TileHardware {
        let mut hardware = TileHardware::default();
        if compiled::has(SM_80.name) {
            hardware = hardware.with(Format::F16).with(Format::Bf16);
            hardware = hardware.with(Format::I8).with(Format::Tf32);
            hardware.is_swizzled = true;
            // A workgroup can have 227 KiB on Hopper, and 99 KiB on sm_86.
            hardware.stage_memory = if compiled::has(SM_90A.name) { 224 << 10 } else { 96 << 10 };
        }
        hardware
    }

    /// `fence.proxy.async`
    #[inline]
    fn publish_tiles() {
        if compiled::has(SM_90A.name) {
            // SAFETY: it only orders accesses.
            unsafe { run("fence.proxy.async.shared::cta;", ()) }
        }
    }

    /// A view can also be of a lane's own array.
    #[inline]
    fn can_copy_async(start: *const u8) -> bool {
        compiled::has(SM_80.name) && ptx::is_global(start)
    }

    /// `cp.async`
    #[inline]
    unsafe fn copy_async(to: *mut u8, from: *const u8, bytes: u32) {
        const COPY: &str = "{ .reg .u64 from; cvta.to.global.u64 from, %1; \
            cp.async.cg.shared.global [%0], [from], 16, %2; }";
        // SAFETY: the caller's promise.
        unsafe { run(COPY, (ptx::shared_address(to), from, bytes)) }
    }

    #[inline]
    fn commit_copies() {
        if compiled::has(SM_80.name) {
            // SAFETY: it accesses no memory.
            unsafe { run("cp.async.commit_group;", ()) }
        }
    }

    #[inline]
    fn wait_for_copies(pending: u32) {
        if compiled::has(SM_80.name) {
            // SAFETY: it only waits.
            unsafe { run("cp.async.wait_group %0;", Immediate(pending)) }
        }
    }

    /// The address of a tensor map that the driver made for this launch, and the matrix's offset in
    /// its buffer, in chunks. That offset is the map's third coordinate, so one map serves every
    /// matrix of a batch.
    #[inline]
    fn bulk_source(matrix: Matrix, tile: StoredTile) -> Option<BulkSource> {
        if !(compiled::has(SM_90A.name) && tile.is_swizzled) {
            return None;
        }
        let Matrix { start, shape: [lines, len], strides: [pitch, stride] } = matrix;
        let (size, height, width) = (tile.size, tile.shape[0], tile.panel() / tile.size);
        let map = ptx::tensor_map(start, lines, len, pitch, stride, size, height, width);
        let offset = start.addr().wrapping_sub(ptx::buffer_start(start).addr()) as u64;
        let is_usable = (map != 0) & offset.is_multiple_of(CHUNK.into());
        is_usable.then_some(BulkSource([map, offset / u64::from(CHUNK)]))
    }

    /// A `cp.async.bulk.tensor` for each panel.
    #[inline]
    unsafe fn copy_bulk(
        to: StoredTile,
        from: BulkSource,
        origin: [usize; 2],
        signal: *mut [u64; 2],
    ) {
        const COPY: &str = "cp.async.bulk.tensor.3d.shared::cluster.global.tile\
            .mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];";
        let BulkSource([map, offset]) = from;
        let (top, left) = (origin[0].min(FAR) as u32, origin[1].min(FAR) as u32);
        let mut byte = 0;
        while byte < to.line() {
            let corner = [left.wrapping_add(byte / to.size), top, offset as u32];
            let (panel, signal) =
                (ptx::shared_address(to.at(0, byte)), ptx::shared_address(signal.cast()));
            // SAFETY: the caller's promise.
            unsafe { run::<(), _>(COPY, (panel, map, corner, signal)) };
            byte = byte.wrapping_add(to.panel());
        }
    }

    /// A signal is an `mbarrier` that one lane arrives at, and a count of the warps that have left.
    #[inline]
    unsafe fn signal(signal: *mut [u64; 2], operation: Signal) -> bool {
        const OPEN: &str = "mbarrier.init.shared::cta.b64 [%0], 1; st.shared.u32 [%0+8], 0; \
            fence.proxy.async.shared::cta;";
        const EXPECT: &str = "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;";
        // A warp's accesses to workgroup memory are made in order, so after its barrier the count
        // needs no fence.
        const ELECT: &str = "bar.warp.sync -1; elect.sync _|%0, -1;";
        const COUNT: &str = "atom.relaxed.cta.shared.inc.u32 %0, [%1+8], %2;";
        let signal = ptx::shared_address(signal.cast());
        // SAFETY: the caller's promise.
        unsafe {
            match operation {
                Signal::Open => run(OPEN, signal),
                Signal::Close => run("mbarrier.inval.shared::cta.b64 [%0];", signal),
                Signal::Expect(bytes) => run(EXPECT, (signal, bytes)),
                Signal::Wait(phase) => ptx::wait_for_signal(signal, phase & 1),
                Signal::Leave(warps) => {
                    let last = warps.wrapping_sub(1);
                    return run(ELECT, ()) && run::<u32, _>(COUNT, (signal, last)) == last;
                }
                _ => unreachable!("this backend is as new as the signals"),
            }
        }
        false
    }
}
