//! Element access.

use crate::Pod;
use crate::tile::{BulkSource, Matrix, Signal, StoredTile, TileHardware};

backend_trait!(
    #[queries = forward_index_queries]
    /// How views reach the elements of buffers and workgroup memory.
    ///
    /// Every method tracks its caller, so `Location::caller()` is the kernel's own line.
    ///
    /// # Safety
    /// Safe views rely on [`check_bounds`](Self::check_bounds) not returning for an index that is out of
    /// bounds. Tiles rely on [`tile_hardware`](Self::tile_hardware) not changing during a launch.
    pub unsafe trait Index {
        /// The bounds policy: returns only if `index < len`, and panics otherwise.
        #[inline]
        #[track_caller]
        fn check_bounds(index: usize, len: usize) {
            // Indexing gives the language's own message, and a check that optimisers know.
            [(); usize::MAX][..len][index]
        }

        /// Reads an element. A race with a write gives an unspecified value.
        ///
        /// # Safety
        /// `element` is aligned and lies in a buffer or in workgroup memory of this launch.
        #[inline]
        #[track_caller]
        unsafe fn load<T: Pod>(element: *const T) -> T {
            // SAFETY: the caller's promise.
            unsafe { element.read() }
        }

        /// Writes an element, and no byte beside it.
        ///
        /// # Safety
        /// As for [`load`](Self::load), and the memory is writable.
        #[inline]
        #[track_caller]
        unsafe fn store<T: Pod>(element: *mut T, value: T) {
            // SAFETY: the caller's promise.
            unsafe { element.write(value) }
        }

        /// How tiles are kept. By default lanes copy and multiply them with the other primitives.
        #[inline]
        // This keeps it from being a query: a wrapper has the default copies, and so this default too.
        #[track_caller]
        fn tile_hardware() -> TileHardware {
            TileHardware::default()
        }

        /// Lets the matrix unit and bulk copies see this lane's writes to workgroup memory, once it
        /// has passed a barrier.
        #[inline]
        #[track_caller]
        fn publish_tiles() {}

        /// Whether [`copy_async`](Self::copy_async) can read the memory at `start`.
        #[inline]
        fn can_copy_async(start: *const u8) -> bool {
            let _ = start;
            false
        }

        /// Starts to fill the [chunk](crate::tile::CHUNK) of workgroup memory at `to` with `bytes`
        /// from `from`, and then zeros.
        ///
        /// # Safety
        /// Both are aligned to a chunk, `from` can be copied and has that many bytes, and nothing
        /// accesses `to` until [`wait_for_copies`](Self::wait_for_copies) has covered this.
        #[inline]
        #[track_caller]
        unsafe fn copy_async(to: *mut u8, from: *const u8, bytes: u32) {
            let _ = (to, from, bytes);
            panic!("this backend has no asynchronous copies")
        }

        /// Makes a group of the copies that this lane has started since the last. It may be empty.
        #[inline]
        #[track_caller]
        fn commit_copies() {}

        /// Waits until no more than the newest `pending` of this lane's groups are unfinished. That
        /// is a constant.
        #[inline]
        #[track_caller]
        fn wait_for_copies(pending: u32) {
            let _ = pending;
        }

        /// A handle on `matrix`, if its tiles of the shape and size of `tile` can be copied in bulk.
        #[inline]
        fn bulk_source(matrix: Matrix, tile: StoredTile) -> Option<BulkSource> {
            let _ = (matrix, tile);
            None
        }

        /// Starts to fill `to` with the part of `from` that begins at `origin`, a multiple of its
        /// shape, and with zeros beyond the edges. Its bytes count towards the present phase of `signal`.
        ///
        /// # Safety
        /// `from` was made for such a tile, `signal` is open, and nothing accesses `to` until that
        /// phase has ended.
        #[inline]
        #[track_caller]
        unsafe fn copy_bulk(
            to: StoredTile,
            from: BulkSource,
            origin: [usize; 2],
            signal: *mut [u64; 2],
        ) {
            let _ = (to, from, origin, signal);
            panic!("this backend has no bulk copies")
        }

        /// Does `operation` to `signal`. Only [`Signal::Leave`] can give true.
        ///
        /// # Safety
        /// There is a [`bulk_source`](Self::bulk_source), and `signal` is workgroup memory that
        /// nothing else uses. It is open, unless this opens it.
        #[inline]
        #[track_caller]
        unsafe fn signal(signal: *mut [u64; 2], operation: Signal) -> bool {
            let _ = (signal, operation);
            panic!("this backend has no bulk copies")
        }
    }
);
