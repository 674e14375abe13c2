//! Tiles in workgroup memory.

use std::marker::PhantomData;

use khal_core::tile::{CHUNK, StoredTile};
use khal_core::{Scope, Semantics};

use super::copy::{Chunk, Feed, Runs};
use super::{RegisterTile, repeat};
use crate::{Backend, Lane, Pod, View, Zeroable};

/// `R` by `C` elements in workgroup memory, which nothing changes while this exists.
///
/// An element has 1, 2 or 4 bytes, and is aligned to its size. Each side is at most 256 elements, and
/// a multiple of 32 bytes.
pub struct Tile<'t, B, T, const R: usize, const C: usize> {
    pub(super) start: *mut u8,
    /// Whether its lines are its columns.
    pub(super) is_column_major: bool,
    marker: PhantomData<(&'t T, *const B)>,
}

impl<B, T, const R: usize, const C: usize> Clone for Tile<'_, B, T, R, C> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, T, const R: usize, const C: usize> Copy for Tile<'_, B, T, R, C> {}

impl<'t, B: Backend, T: Pod, const R: usize, const C: usize> Tile<'t, B, T, R, C> {
    /// # Safety
    /// Such a tile is at `start`, for `'t`.
    #[inline]
    pub(super) unsafe fn new(start: *mut u8, is_column_major: bool) -> Self {
        Self { start, is_column_major, marker: PhantomData }
    }

    /// The same memory, with rows and columns exchanged.
    #[inline]
    pub fn transposed(self) -> Tile<'t, B, T, C, R> {
        Tile { start: self.start, is_column_major: !self.is_column_major, marker: PhantomData }
    }

    /// The element at `[row, column]`. Any lane can read any. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn read(self, [row, column]: [usize; 2]) -> T {
        crate::index::check::<B>(row, R);
        crate::index::check::<B>(column, C);
        let byte = |at: usize| (at as u32).wrapping_mul(size_of::<T>() as u32);
        let offset = match self.is_column_major {
            true => stored::<B, T, C, R>(self.start).offset(column as u32, byte(row)),
            false => stored::<B, T, R, C>(self.start).offset(row as u32, byte(column)),
        };
        // SAFETY: it is an element of the tile.
        unsafe { B::load(self.start.add(offset as usize).cast()) }
    }
}

/// The tile at `start` whose lines are its rows.
#[inline]
pub fn stored<B: Backend, T, const R: usize, const C: usize>(start: *mut u8) -> StoredTile {
    const {
        let size = size_of::<T>();
        assert!(
            matches!(size, 1 | 2 | 4) && align_of::<T>() == size,
            "an element of a tile has 1, 2 or 4 bytes, and is aligned to its size"
        );
        assert!(
            0 < R && R <= 256 && 0 < C && C <= 256,
            "a side of a tile has at most 256 elements"
        );
        assert!(
            (R * size).is_multiple_of(32) && (C * size).is_multiple_of(32),
            "each side of a tile must be a multiple of 32 bytes"
        );
    };
    let (size, is_swizzled) = (size_of::<T>() as u32, B::tile_hardware().is_swizzled);
    StoredTile { start, shape: [R as u32, C as u32], size, is_swizzled }
}

/// The memory for such a tile in either orientation, after which another can start.
#[inline]
pub fn footprint<B: Backend, T, const R: usize, const C: usize>() -> usize {
    match stored::<B, T, R, C>(std::ptr::null_mut()).is_swizzled {
        true => const { (R * C * size_of::<T>()).next_multiple_of(size_of::<Swizzled>()) },
        false => const { R * C * size_of::<T>() + CHUNK as usize * if R > C { R } else { C } },
    }
}

/// The longest pattern of a swizzle.
#[derive(Clone, Copy)]
#[repr(C, align(1024))]
struct Swizzled([u8; 1024]);

// SAFETY: it is bytes alone, and they fill it.
unsafe impl Zeroable for Swizzled {}
// SAFETY: likewise.
unsafe impl Pod for Swizzled {}

/// Workgroup memory for tiles whose footprints total `bytes`.
#[inline]
pub fn allocate<B: Backend, Key: 'static>(bytes: usize) -> *mut u8 {
    match B::tile_hardware().is_swizzled {
        true => B::workgroup_memory::<Key, Swizzled>(bytes / size_of::<Swizzled>()).cast(),
        false => B::workgroup_memory::<Key, Chunk>(bytes / size_of::<Chunk>()).cast(),
    }
}

/// A barrier for workgroup memory.
#[inline]
#[track_caller]
pub fn barrier<B: Backend>() {
    B::workgroup_barrier(
        Scope::Workgroup,
        Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY,
    );
}

/// Makes the tiles that lanes have written ready to read.
#[inline]
#[track_caller]
pub fn publish<B: Backend>() {
    B::publish_tiles();
    barrier::<B>();
}

/// A kernel's parameter with the memory for one [`Tile`]. It takes no argument.
///
/// Each method waits for the lanes to finish with the last tile, writes a new one, and waits for that.
/// The tile borrows the parameter, so it cannot be read while the next is written.
pub struct WorkgroupTile<'a, B, T, const R: usize, const C: usize> {
    start: *mut u8,
    marker: PhantomData<(Lane<'a, B>, T)>,
}

impl<B: Backend, T: Pod, const R: usize, const C: usize> WorkgroupTile<'_, B, T, R, C> {
    /// # Safety
    /// Nothing else in this lane uses `Key`.
    #[inline]
    pub(crate) unsafe fn new<Key: 'static>() -> Self {
        Self { start: allocate::<B, Key>(footprint::<B, T, R, C>()), marker: PhantomData }
    }

    #[inline]
    #[track_caller]
    fn write(
        &mut self,
        is_column_major: bool,
        write: impl FnOnce(StoredTile),
    ) -> Tile<'_, B, T, R, C> {
        barrier::<B>();
        write(stored::<B, T, R, C>(self.start));
        publish::<B>();
        // SAFETY: the memory has room for either orientation, and the tile borrows it.
        unsafe { Tile::new(self.start, is_column_major) }
    }

    /// The tile of `view` at `index`, with zeros beyond its edges.
    #[inline]
    #[track_caller]
    pub fn load(&mut self, view: View<'_, T, 2>, index: [usize; 2]) -> Tile<'_, B, T, R, C> {
        let feed = Feed::new::<B, T, R, C>(view);
        self.write(feed.is_column_major(), |tile| {
            // SAFETY: the view can be read, and a barrier has come since the last tile was.
            unsafe { feed.transfer::<B>(tile.start, index, feed.is_column_major()).start::<B>() };
            B::commit_copies();
            B::wait_for_copies(0);
        })
    }

    /// A tile with `element` of each `[row, column]`. Each is worked out by one lane.
    #[inline]
    #[track_caller]
    pub fn fill(&mut self, mut element: impl FnMut([usize; 2]) -> T) -> Tile<'_, B, T, R, C> {
        self.write(false, |tile| {
            Runs::new::<B>(tile, CHUNK, false).each::<B>(false, |_, row, byte| {
                let mut chunk = 0;
                repeat(CHUNK / tile.size, true, |at| {
                    let column = (byte / tile.size) | at;
                    let value = element([row as usize, column as usize]);
                    // SAFETY: a chunk has that many elements.
                    unsafe { (&raw mut chunk).cast::<T>().add(at as usize).write(value) };
                });
                // SAFETY: the chunk is within the tile.
                unsafe { B::store::<Chunk>(tile.at(row, byte).cast(), chunk) };
            });
        })
    }

    /// As [`fill`](Self::fill), but `run` gives the `N` elements of a row that start at its
    /// `[row, column]`, such as those that a word of quantised weights holds. They are a multiple of 16
    /// bytes, and `N` divides `C`.
    #[inline]
    #[track_caller]
    pub fn fill_runs<const N: usize>(
        &mut self,
        mut run: impl FnMut([usize; 2]) -> [T; N],
    ) -> Tile<'_, B, T, R, C> {
        const {
            assert!(
                N > 0 && C.is_multiple_of(N) && size_of::<[T; N]>().is_multiple_of(CHUNK as usize),
                "a run is a multiple of 16 bytes, and its length divides the tile's columns"
            )
        };
        self.write(false, |tile| {
            let len = size_of::<[T; N]>() as u32;
            Runs::new::<B>(tile, len, false).each::<B>(
                B::tile_hardware().formats != 0,
                |_, row, byte| {
                    let elements = run([row as usize, (byte / tile.size) as usize]);
                    repeat(len / CHUNK, true, |at| {
                        // SAFETY: the run has that many chunks, and they are within the tile.
                        unsafe {
                            let chunk = elements.as_ptr().cast::<Chunk>().add(at as usize);
                            let to = tile.at(row, byte.wrapping_add(at.wrapping_mul(CHUNK)));
                            B::store(to.cast(), chunk.read_unaligned());
                        }
                    });
                },
            );
        })
    }

    /// A tile with the elements of `registers`, which can then be a right factor, or be transposed.
    #[inline]
    #[track_caller]
    pub fn assign(&mut self, registers: &RegisterTile<'_, B, T, R, C>) -> Tile<'_, B, T, R, C> {
        self.write(false, |tile| {
            registers.for_each(|at, element| {
                let to = tile.at(at.row as u32, (at.column as u32).wrapping_mul(tile.size));
                // SAFETY: it is an element of the tile, and is written with its right neighbour only
                // if this lane has that too.
                unsafe {
                    match size_of::<T>() {
                        2 if at.column.is_multiple_of(2) => {
                            let pair = [element, registers.elements[at.slot() | 1]];
                            B::store::<u32>(to.cast(), std::mem::transmute_copy(&pair));
                        }
                        2 => {}
                        _ => B::store(to.cast(), element),
                    }
                }
            });
        })
    }
}
