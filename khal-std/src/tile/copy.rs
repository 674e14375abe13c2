//! Copies a tile of a matrix to workgroup memory, a chunk at a time. Neighbouring lanes take
//! neighbouring chunks of a line.

use khal_core::tile::{CHUNK, Matrix, StoredTile};

use super::{lanes, repeat};
use crate::{Backend, Pod, View};

pub type Chunk = u128;

/// Chunks that a lane has loaded, and is yet to store.
pub type Held = [Chunk; 16];

/// A matrix, and the tile that its parts go to. The lines of both are rows.
#[derive(Clone, Copy)]
pub struct Feed {
    matrix: Matrix,
    pub tile: StoredTile,
}

impl Feed {
    #[inline]
    pub fn new<B: Backend, T: Pod, const R: usize, const C: usize>(view: View<'_, T, 2>) -> Self {
        let (start, shape, strides) = (view.as_ptr().cast(), view.shape(), view.strides());
        let tile = super::workgroup::stored::<B, T, R, C>(std::ptr::null_mut());
        Self { matrix: Matrix { start, shape, strides }, tile }
    }

    /// Whether neighbours in memory are neighbours in a column. The tile is then kept that way too.
    #[inline]
    pub fn is_column_major(self) -> bool {
        (self.matrix.strides[0] == 1) & (self.matrix.strides[1] != 1)
    }

    /// Calls `then` with the copy of the tile at `index` to `start`. Each orientation has a call of
    /// its own, so that the tile's shape is a constant.
    #[inline]
    pub fn oriented<U>(
        self,
        start: *mut u8,
        index: [usize; 2],
        mut then: impl FnMut(Transfer) -> U,
    ) -> U {
        fn swap<T: Copy>([a, b]: [T; 2]) -> [T; 2] {
            [b, a]
        }
        let (matrix, tile) = (self.matrix, StoredTile { start, ..self.tile });
        let origin = |axis: usize| index[axis].saturating_mul(tile.shape[axis] as usize);
        let origin = [origin(0), origin(1)];
        match self.is_column_major() {
            true => then(Transfer {
                from: Matrix { shape: swap(matrix.shape), strides: [matrix.strides[1], 1], ..matrix },
                to: StoredTile { shape: swap(tile.shape), ..tile },
                origin: swap(origin),
            }),
            false => then(Transfer { from: matrix, to: tile, origin }),
        }
    }
}

/// The copy of the part of a matrix that begins at `origin`, with zeros beyond its edges.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub from: Matrix,
    pub to: StoredTile,
    pub origin: [usize; 2],
}

/// Calls `body` with the number, the line and the first byte of each of this lane's chunks.
#[inline]
pub fn each_chunk<B: Backend>(tile: StoredTile, is_unrolled: bool, body: impl FnMut(u32, u32, u32)) {
    each_run::<B>(tile, CHUNK, is_unrolled, body);
}

/// The same for runs of any number of `bytes` that divides a line.
#[inline]
pub fn each_run<B: Backend>(
    tile: StoredTile,
    bytes: u32,
    is_unrolled: bool,
    mut body: impl FnMut(u32, u32, u32),
) {
    let (across, lanes) = (tile.line() / bytes, lanes::<B>());
    let count = across.wrapping_mul(tile.shape[0]);
    repeat(count.div_ceil(lanes), is_unrolled, |round| {
        let run = round.wrapping_mul(lanes).wrapping_add(B::local_index());
        if count.is_multiple_of(lanes) || run < count {
            // Spelt this way, a lane that stays in one column is seen to.
            let (lines, run) = match lanes.is_multiple_of(across) {
                true => (round.wrapping_mul(lanes / across), B::local_index()),
                false => (0, run),
            };
            body(round, lines.wrapping_add(run / across), (run % across).wrapping_mul(bytes));
        }
    });
}

impl Transfer {
    /// The length of the tile's part along `axis` that is within the matrix.
    #[inline]
    fn inside(self, axis: usize) -> u32 {
        let rest = self.from.shape[axis].saturating_sub(self.origin[axis]);
        rest.min(self.to.shape[axis] as usize) as u32
    }

    /// The bytes from `byte` of `line` to the edge of the matrix, up to a chunk.
    #[inline]
    fn bytes_at(self, line: u32, byte: u32) -> u32 {
        let rest = self.inside(1).wrapping_mul(self.to.size).saturating_sub(byte).min(CHUNK);
        if line < self.inside(0) { rest } else { 0 }
    }

    /// The source of `byte` of `line`, if a line's elements are `stride` apart.
    #[inline]
    fn source(self, line: u32, byte: u32, stride: usize) -> *const u8 {
        let ([top, left], size) = (self.origin, self.to.size as usize);
        let pitch = self.from.strides[0].wrapping_mul(size);
        let corner = top.wrapping_mul(pitch).wrapping_add(left.wrapping_mul(stride).wrapping_mul(size));
        let within = (line as usize).wrapping_mul(pitch).wrapping_add((byte as usize).wrapping_mul(stride));
        self.from.start.wrapping_add(corner).wrapping_add(within)
    }

    /// Whether each chunk of the tile comes from an aligned chunk of the matrix.
    #[inline]
    fn is_aligned(self) -> bool {
        let pitch = self.from.strides[0].wrapping_mul(self.to.size as usize);
        (self.from.strides[1] == 1) & (self.from.start.addr() | pitch).is_multiple_of(CHUNK as usize)
    }

    /// Calls `body` as [`each_chunk`] does, and with the chunk's source, if the copy is aligned. Each
    /// address is a step from the last, since a table of offsets would take many registers.
    #[inline]
    fn each_source<B: Backend>(self, is_unrolled: bool, mut body: impl FnMut(u32, u32, u32, *const u8)) {
        let (across, lane) = (self.to.line() / CHUNK, B::local_index());
        let lines = (lanes::<B>() / across).wrapping_mul(self.to.size) as usize;
        let mut next = self.source(lane / across, (lane % across).wrapping_mul(CHUNK), 1);
        each_chunk::<B>(self.to, is_unrolled, |round, line, byte| {
            let from = if lanes::<B>().is_multiple_of(across) { next } else { self.source(line, byte, 1) };
            body(round, line, byte, from);
            next = next.wrapping_add(lines.wrapping_mul(self.from.strides[0]));
        });
    }

    /// Starts the copy, if the backend can make it asynchronous, and otherwise makes it.
    ///
    /// # Safety
    /// The matrix can be read, and no other lane is reading the tile.
    #[inline]
    pub unsafe fn start<B: Backend>(self) {
        // SAFETY: the caller's promise, and the bytes of each copy are within the matrix.
        unsafe {
            if !(self.is_aligned() & B::can_copy_async(self.from.start)) {
                self.make::<B>();
            } else if (self.inside(0) == self.to.shape[0]) & (self.inside(1) == self.to.shape[1]) {
                self.each_source::<B>(true, |_, line, byte, from| {
                    B::copy_async(self.to.at(line, byte), from, CHUNK);
                });
            } else {
                self.each_source::<B>(false, |_, line, byte, from| {
                    let bytes = self.bytes_at(line, byte);
                    // Even a copy of no bytes gets an address within the matrix.
                    let from = if bytes == 0 { self.from.start } else { from };
                    B::copy_async(self.to.at(line, byte), from, bytes);
                });
            }
        }
    }

    /// Makes the copy.
    ///
    /// # Safety
    /// As for [`start`](Self::start).
    #[inline]
    pub unsafe fn make<B: Backend>(self) {
        each_chunk::<B>(self.to, false, |_, line, byte| {
            let (bytes, stride) = (self.bytes_at(line, byte), self.from.strides[1]);
            // SAFETY: the caller's promise, and those bytes are within the matrix.
            unsafe {
                let chunk = match self.is_aligned() & (bytes == CHUNK) {
                    true => self.source(line, byte, 1).cast::<Chunk>().read(),
                    false => gather(self.source(line, byte, stride), self.to.size, stride, bytes),
                };
                B::store(self.to.at(line, byte).cast(), chunk);
            }
        });
    }

    /// Whether [`fetch`](Self::fetch) can take it: each chunk is whole or absent, and they fit.
    #[inline]
    pub fn can_fetch<B: Backend>(self) -> bool {
        let bytes = self.to.line().wrapping_mul(self.to.shape[0]);
        (bytes <= lanes::<B>().wrapping_mul(size_of::<Held>() as u32))
            & self.is_aligned()
            & self.inside(1).wrapping_mul(self.to.size).is_multiple_of(CHUNK)
    }

    /// The first half of a copy: loads this lane's chunks.
    ///
    /// # Safety
    /// The matrix can be read, and the copy can be fetched.
    #[inline]
    pub unsafe fn fetch<B: Backend>(self, held: &mut Held) {
        self.each_source::<B>(true, |round, line, byte, from| {
            let is_inside = (line < self.inside(0)) & (byte < self.inside(1).wrapping_mul(self.to.size));
            held[round as usize % held.len()] = match is_inside {
                // SAFETY: the caller's promise, and the chunk is within the matrix.
                true => unsafe { from.cast::<Chunk>().read() },
                false => 0,
            };
        });
    }

    /// The second half: stores them.
    ///
    /// # Safety
    /// No other lane is reading the tile.
    #[inline]
    pub unsafe fn deposit<B: Backend>(self, held: &Held) {
        each_chunk::<B>(self.to, true, |round, line, byte| {
            // SAFETY: the chunk is within the tile.
            unsafe { B::store(self.to.at(line, byte).cast(), held[round as usize % held.len()]) };
        });
    }
}

/// A chunk of `bytes` from elements of `size` that are `stride` apart, and then zeros.
#[inline]
unsafe fn gather(mut from: *const u8, size: u32, stride: usize, bytes: u32) -> Chunk {
    let mut words = [0; 4];
    repeat(CHUNK / size, true, |at| {
        let byte = at.wrapping_mul(size);
        if byte < bytes {
            // SAFETY: the caller has these elements, and each is aligned to its size.
            let element = unsafe {
                match size {
                    1 => from.read().into(),
                    2 => from.cast::<u16>().read().into(),
                    _ => from.cast::<u32>().read(),
                }
            };
            words[byte as usize / 4 % 4] |= element << ((byte & 3) << 3);
        }
        from = from.wrapping_add((size as usize).wrapping_mul(stride));
    });
    bytemuck::cast::<[u32; 4], _>(words)
}
