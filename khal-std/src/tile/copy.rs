//! Copies a tile of a matrix to workgroup memory, a chunk at a time.

use khal_core::tile::{CHUNK, Matrix, StoredTile};

use super::{lanes, repeat};
use crate::{Backend, Pod, View};

pub type Chunk = u128;

const HELD: usize = 16;

/// Chunks that a lane has loaded, and is yet to store.
pub type Held = [Chunk; HELD];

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

    /// The copy of the tile at `index` to `start`, for this value of
    /// [`is_column_major`](Self::is_column_major).
    #[inline]
    pub fn transfer<B: Backend>(
        self,
        start: *mut u8,
        index: [usize; 2],
        is_column_major: bool,
    ) -> Transfer {
        fn lines_first<T>([rows, columns]: [T; 2], is_column_major: bool) -> [T; 2] {
            if is_column_major { [columns, rows] } else { [rows, columns] }
        }
        let Self { matrix: Matrix { shape, strides, .. }, tile } = self;
        let origin = |axis: usize| index[axis].saturating_mul(tile.shape[axis] as usize);
        // Spelt these ways, little depends on the index, and so is left in a stream's loop.
        let offset = |axis: usize| {
            let bytes = tile.shape[axis].wrapping_mul(tile.size) as usize;
            index[axis].wrapping_mul(strides[axis].wrapping_mul(bytes))
        };
        let inside = |axis: usize| {
            let side = tile.shape[axis] as usize;
            let part = if index[axis] == shape[axis] / side { shape[axis] % side } else { 0 };
            (if index[axis] < shape[axis] / side { side } else { part }) as u32
        };
        let corner = self.matrix.start.wrapping_add(offset(0)).wrapping_add(offset(1));
        let inside = lines_first([inside(0), inside(1)], is_column_major);
        let (shape, strides) =
            (lines_first(shape, is_column_major), lines_first(strides, is_column_major));
        Transfer {
            from: Matrix { start: self.matrix.start, shape, strides },
            to: StoredTile { start, shape: lines_first(tile.shape, is_column_major), ..tile },
            origin: lines_first([origin(0), origin(1)], is_column_major),
            corner,
            inside,
            chunks: Runs::new::<B>(tile, CHUNK, is_column_major),
        }
    }
}

/// The copy of the part of a matrix that begins at `origin`, with zeros beyond its edges.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub from: Matrix,
    pub to: StoredTile,
    pub origin: [usize; 2],
    /// The address of that element.
    corner: *const u8,
    /// The lines of the tile that are within the matrix, and the elements of each.
    inside: [u32; 2],
    chunks: Runs,
}

/// The runs of bytes that a tile is cut into. Neighbouring lanes take neighbouring ones.
#[derive(Clone, Copy)]
pub struct Runs {
    bytes: u32,
    count: u32,
    /// How many are in a row, and in a column. Each is a constant, and so is cheap to divide by.
    across: [u32; 2],
    is_column_major: bool,
    lane: u32,
}

impl Runs {
    /// Runs of `bytes`, which divides a line, for a tile whose shape is its rows and then its columns.
    #[inline]
    pub fn new<B: Backend>(tile: StoredTile, bytes: u32, is_column_major: bool) -> Self {
        let across = [tile.line() / bytes, tile.shape[0].wrapping_mul(tile.size) / bytes];
        Self {
            bytes,
            count: across[0].wrapping_mul(tile.shape[0]),
            across,
            is_column_major,
            lane: B::local_index(),
        }
    }

    /// The line and the first byte of a run.
    #[inline]
    fn place(self, run: u32) -> (u32, u32) {
        let place = |across| (run / across, u32::wrapping_mul(run % across, self.bytes));
        if self.is_column_major { place(self.across[1]) } else { place(self.across[0]) }
    }

    /// The lines from each of a lane's runs to its next, if those are all in one place of their lines.
    #[inline]
    fn step<B: Backend>(self) -> Option<u32> {
        let (lines, byte) = self.place(lanes::<B>());
        (byte == 0).then_some(lines)
    }

    /// Calls `body` with the number, the line and the first byte of each of this lane's.
    #[inline]
    pub fn each<B: Backend>(self, is_unrolled: bool, mut body: impl FnMut(u32, u32, u32)) {
        let (lanes, (first, byte)) = (lanes::<B>(), self.place(self.lane));
        repeat(self.count.div_ceil(lanes), is_unrolled, |round| {
            let run = round.wrapping_mul(lanes).wrapping_add(self.lane);
            if self.count.is_multiple_of(lanes) || run < self.count {
                let (line, byte) = match self.step::<B>() {
                    Some(lines) => (round.wrapping_mul(lines).wrapping_add(first), byte),
                    None => self.place(run),
                };
                body(round, line, byte);
            }
        });
    }
}

impl Transfer {
    /// The bytes from `byte` of `line` to the edge of the matrix, up to a chunk.
    #[inline]
    fn bytes_at(self, line: u32, byte: u32) -> u32 {
        let rest = self.inside[1].wrapping_mul(self.to.size).saturating_sub(byte).min(CHUNK);
        if line < self.inside[0] { rest } else { 0 }
    }

    /// The source of `byte` of `line`, if a line's elements are `stride` apart.
    #[inline]
    fn source(self, line: u32, byte: u32, stride: usize) -> *const u8 {
        let pitch = self.from.strides[0].wrapping_mul(self.to.size as usize);
        let within =
            (line as usize).wrapping_mul(pitch).wrapping_add((byte as usize).wrapping_mul(stride));
        self.corner.wrapping_add(within)
    }

    /// Whether each chunk of the tile comes from an aligned chunk of the matrix.
    #[inline]
    fn is_aligned(self) -> bool {
        let pitch = self.from.strides[0].wrapping_mul(self.to.size as usize);
        (self.from.strides[1] == 1)
            & (self.from.start.addr() | pitch).is_multiple_of(CHUNK as usize)
    }

    /// Calls `body` as [`Runs::each`] does, and with the chunk's source, if the copy is aligned. Each
    /// address is a step from the last, since a table of offsets would take many registers.
    #[inline]
    fn each_source<B: Backend>(
        self,
        is_unrolled: bool,
        mut body: impl FnMut(u32, u32, u32, *const u8),
    ) {
        let (step, (line, byte)) = (self.chunks.step::<B>(), self.chunks.place(self.chunks.lane));
        let (mut next, lines) =
            (self.source(line, byte, 1), step.unwrap_or(0).wrapping_mul(self.to.size));
        self.chunks.each::<B>(is_unrolled, |round, line, byte| {
            body(round, line, byte, if step.is_some() { next } else { self.source(line, byte, 1) });
            next = next.wrapping_add((lines as usize).wrapping_mul(self.from.strides[0]));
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
            } else if (self.inside[0] == self.to.shape[0]) & (self.inside[1] == self.to.shape[1]) {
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
    pub unsafe fn make<B: Backend>(mut self) {
        // No two sides have this product, which is a prime. The compiler cannot tell, so it does not
        // move this slow path's addresses out of a stream's loop, into registers that the fast one needs.
        self.chunks.lane ^= u32::from(self.inside[0].wrapping_mul(self.inside[1]) == 257);
        self.chunks.each::<B>(false, |_, line, byte| {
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

    /// The first half of a copy: loads this lane's chunks, if each is whole or absent and they fit.
    /// It tells whether they were.
    ///
    /// It has no branch around the loads, where a GPU would move their results and so wait for them.
    ///
    /// # Safety
    /// The matrix can be read.
    #[inline]
    pub unsafe fn fetch<B: Backend>(self, held: &mut Held) -> bool {
        if self.chunks.count.div_ceil(lanes::<B>()) as usize > HELD {
            return false;
        }
        let bytes = self.inside[1].wrapping_mul(self.to.size);
        let is_possible = self.is_aligned() & bytes.is_multiple_of(CHUNK);
        self.each_source::<B>(true, |round, line, byte, from| {
            let lines = if is_possible & (byte < bytes) { self.inside[0] } else { 0 };
            // SAFETY: the caller's promise, and the chunk is within the matrix.
            let chunk = if line < lines { unsafe { from.cast::<Chunk>().read() } } else { 0 };
            held[round as usize % HELD] = chunk;
        });
        is_possible
    }

    /// The second half: stores them.
    ///
    /// # Safety
    /// No other lane is reading the tile.
    #[inline]
    pub unsafe fn deposit<B: Backend>(self, held: &Held) {
        self.chunks.each::<B>(true, |round, line, byte| {
            // SAFETY: the chunk is within the tile.
            unsafe { B::store(self.to.at(line, byte).cast(), held[round as usize % HELD]) };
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
