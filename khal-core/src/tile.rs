//! What a backend is told about tiles. `khal_std::tile` has the safe types that are made of these.
//!
//! # Register tiles
//! The rows of a register tile come in *slabs* of half as many as the workgroup has lanes. Each run
//! of 32 lanes has 16 rows of every slab, and the columns come in *blocks* of 8. A lane holds four
//! elements of each block of each slab, in this order:
//!
//! ```text
//! row = 16 * (lane / 32) + lane % 32 / 4         [row, column], [row, column + 1],
//! column = 2 * (lane % 4)                        [row + 8, column], [row + 8, column + 1]
//! ```
//!
//! That is how NVIDIA's matrix units hold their sums, and a row lies within four neighbouring
//! lanes, which are in one subgroup on every device.

/// The bytes that tiles are copied in.
pub const CHUNK: u32 = 16;

/// What the factors of a product are. The sums of `I8` are `i32`, and wrap. The others' are `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// IEEE 754's binary16.
    F16,
    /// The high half of an `f32`.
    Bf16,
    /// A signed byte.
    I8,
    /// An `f32` whose low 13 bits count as zeros.
    Tf32,
    /// An `f32`. Each product and each sum is rounded, in the order of the inner dimension.
    F32,
}

impl Format {
    /// All of them, in the order of their numbers.
    pub const ALL: [Self; 5] = [Self::F16, Self::Bf16, Self::I8, Self::Tf32, Self::F32];

    /// The bytes of one.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::Tf32 | Self::F32 => 4,
        }
    }
}

/// How a backend wants tiles kept, from [`Index::tile_hardware`](crate::Index::tile_hardware).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileHardware {
    /// A bit for each [`Format`] that a matrix unit multiplies. With any, loops over a register
    /// tile are unrolled, so that it stays in registers.
    pub formats: u32,
    /// Whether tiles in workgroup memory are [swizzled](StoredTile::is_swizzled).
    pub is_swizzled: bool,
    /// The bytes of workgroup memory that the stages of a pipeline may fill, or zero if copies are not
    /// asynchronous.
    pub stage_memory: u32,
}

impl TileHardware {
    /// Whether a matrix unit multiplies `format`.
    #[inline]
    pub const fn multiplies(self, format: Format) -> bool {
        self.formats & 1 << format as u32 != 0
    }

    /// The same, with a matrix unit for `format` too.
    #[inline]
    pub const fn with(self, format: Format) -> Self {
        Self { formats: self.formats | 1 << format as u32, ..self }
    }
}

/// A matrix that nothing writes, as *lines* of elements: its rows, or the columns of its transpose.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    /// Its first element.
    pub start: *const u8,
    /// The number of lines, and of elements in each.
    pub shape: [usize; 2],
    /// The elements of memory between two lines, and between two elements of one.
    pub strides: [usize; 2],
}

/// A tile in workgroup memory, as lines of elements.
#[derive(Clone, Copy, Debug)]
pub struct StoredTile {
    /// Aligned to 1,024 bytes if it is swizzled, and otherwise to a [`CHUNK`].
    pub start: *mut u8,
    /// The number of lines, and of elements in each. Either is at most 256, and that many elements
    /// are a multiple of 32 bytes.
    pub shape: [u32; 2],
    /// The bytes of an element.
    pub size: u32,
    /// If so, it is cut into [panels](Self::panel), and the chunks of each line of a panel are
    /// permuted as NVIDIA's bulk copies do it. If not, a spare chunk follows each line.
    pub is_swizzled: bool,
}

impl StoredTile {
    /// The bytes of a line's elements.
    #[inline]
    pub const fn line(self) -> u32 {
        self.shape[1].wrapping_mul(self.size)
    }

    /// The width in bytes of the panels of a swizzled tile.
    #[inline]
    pub const fn panel(self) -> u32 {
        1 << (self.line() | 128).trailing_zeros()
    }

    /// The bytes from one line to the next.
    #[inline]
    pub const fn pitch(self) -> u32 {
        if self.is_swizzled { self.panel() } else { self.line().wrapping_add(CHUNK) }
    }

    /// The address of a `byte` of a `line`.
    #[inline]
    pub const fn at(self, line: u32, byte: u32) -> *mut u8 {
        self.start.wrapping_add(self.offset(line, byte) as usize)
    }

    /// How far that is from the start.
    #[inline]
    pub const fn offset(self, line: u32, byte: u32) -> u32 {
        let down = line.wrapping_mul(self.pitch());
        if !self.is_swizzled {
            return down.wrapping_add(byte);
        }
        let within = self.panel().wrapping_sub(1);
        let panels = (byte & !within).wrapping_mul(self.shape[0]);
        let swizzle = down >> 3 & within & !(CHUNK - 1);
        panels.wrapping_add(down).wrapping_add((byte & within) ^ swizzle)
    }
}

/// A factor in workgroup memory.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// Its start, aligned as that of a [`StoredTile`].
    pub start: *mut u8,
    /// Whether its lines run along the inner dimension: they are the rows of a left factor, or the
    /// columns of a right one. It need not be a constant.
    pub is_inner_major: bool,
}

/// `sums += left * right`, for the whole workgroup. All but the addresses and the factors'
/// orientations are constants in compiled code.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Product {
    /// The type of both factors.
    pub format: Format,
    /// The slabs of the sums, of which there is at least one.
    pub slabs: u32,
    /// Their rows.
    pub rows: u32,
    /// Their columns, a multiple of 16.
    pub columns: u32,
    /// The length of the inner dimension. That many factors are a multiple of 32 bytes.
    pub inner: u32,
    /// Whether factors in workgroup memory are swizzled.
    pub is_swizzled: bool,
    /// This lane's sums.
    pub sums: *mut u32,
    /// Whether the left factor is a register tile. Its start is then that of this lane's elements,
    /// aligned to four bytes.
    pub is_left_in_registers: bool,
    /// `rows` by `inner`.
    pub left: Factor,
    /// `inner` by `columns`.
    pub right: Factor,
}

impl Product {
    /// The product of a `shape` of rows, columns and inner length, for a workgroup of `lanes`. Both
    /// factors are in workgroup memory, and are not swizzled.
    #[inline]
    pub fn new(
        format: Format,
        [rows, columns, inner]: [u32; 3],
        lanes: u32,
        sums: *mut u32,
        [left, right]: [Factor; 2],
    ) -> Self {
        let (slabs, is_swizzled, is_left_in_registers) = (rows / (lanes / 2), false, false);
        Self {
            format,
            slabs,
            rows,
            columns,
            inner,
            is_swizzled,
            sums,
            is_left_in_registers,
            left,
            right,
        }
    }

    /// The tile of a factor in workgroup memory, whose other dimension has the length `outer`.
    #[inline]
    pub fn tile(&self, factor: Factor, outer: u32) -> StoredTile {
        let shape = if factor.is_inner_major { [outer, self.inner] } else { [self.inner, outer] };
        let (start, size, is_swizzled) = (factor.start, self.format.size(), self.is_swizzled);
        StoredTile { start, shape, size, is_swizzled }
    }

    /// The first of the 16 rows of `slab` that `lane` shares with its run of 32.
    #[inline]
    pub fn first_row(&self, slab: u32, lane: u32) -> u32 {
        slab.wrapping_mul(self.rows / self.slabs).wrapping_add(lane >> 5 << 4)
    }
}

/// A backend's handle on a [`Matrix`] whose tiles it can copy in bulk.
#[derive(Clone, Copy, Debug, Default)]
pub struct BulkSource(pub [u64; 2]);

/// What to do with a *signal*: 16 bytes of workgroup memory that tell when the bulk copies to a stage
/// are done, and when lanes have finished with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// Sets it up, at phase zero. One lane does it, and a barrier comes before the others use it.
    Open,
    /// Gives its memory back.
    Close,
    /// Makes the present phase end once copies of this many bytes are done. One lane does it.
    Expect(u32),
    /// Waits for the end of a phase, which is the present one or the one before, and acquires what
    /// was copied. Only its lowest bit counts.
    Wait(u32),
    /// Says that this subgroup has finished with the stage, as one of so many. It gives true in one lane
    /// of the last, which may refill the stage. A product may read its tiles until the end of its loop's
    /// body, so the last one must be in an earlier iteration.
    Leave(u32),
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::vec::Vec;

    use super::*;

    #[test]
    fn a_swizzle_is_that_of_the_address_bits_and_loses_no_chunk() {
        for elements in [16, 32, 48, 64, 96, 256] {
            let start = core::ptr::null_mut();
            let tile = StoredTile { start, shape: [32, elements], size: 2, is_swizzled: true };
            let (panel, mut offsets) = (tile.panel(), Vec::new());
            for (line, byte) in (0..32).flat_map(|it| (0..tile.line()).map(move |at| (it, at))) {
                let plain = byte / panel * panel * 32 + line * panel + byte % panel;
                let mask = (panel / CHUNK - 1) << 4;
                assert_eq!(tile.offset(line, byte), plain ^ (plain >> 3 & mask));
                offsets.push(tile.offset(line, byte));
            }
            offsets.sort();
            assert_eq!(offsets, Vec::from_iter(0..32 * tile.line()));
        }
    }
}
