//! Loads and stores between register tiles and views. A lane's elements come in pairs of neighbours,
//! and an aligned pair moves in one access.

use std::mem::MaybeUninit;

use super::{Position, RegisterTile, Row, each, repeat};
use crate::{Backend, Lane, Packed4, Packed8, Pod, View, ViewMut};

/// The part of a view that a tile covers.
struct Window<T> {
    start: *mut T,
    origin: [usize; 2],
    /// The rows and columns of the tile that are within the view.
    inside: [usize; 2],
    strides: [usize; 2],
}

impl<T> Window<T> {
    #[inline]
    fn new(start: *mut T, axes: [[usize; 2]; 2], index: [usize; 2], tile: [usize; 2]) -> Self {
        let [shape, strides] = axes;
        let origin = [index[0].saturating_mul(tile[0]), index[1].saturating_mul(tile[1])];
        let inside = |axis: usize| shape[axis].saturating_sub(origin[axis]).min(tile[axis]);
        let whole = Self { start, origin, inside: [inside(0), inside(1)], strides };
        Self { start: whole.at(origin[0], origin[1]), ..whole }
    }

    #[inline]
    fn at(&self, row: usize, column: usize) -> *mut T {
        let row = self.start.wrapping_add(row.wrapping_mul(self.strides[0]));
        row.wrapping_add(column.wrapping_mul(self.strides[1]))
    }

    /// Whether it has all the tile's `columns`, as runs of `len` that are aligned.
    #[inline]
    fn has_aligned_runs(&self, columns: usize, len: usize) -> bool {
        matches!(size_of::<T>(), 1 | 2 | 4)
            & (self.inside[1] == columns)
            & (self.strides[1] == 1)
            & self.strides[0].is_multiple_of(len)
            & self.start.addr().is_multiple_of(len * size_of::<T>())
    }

    /// As [`at`](Self::at), if it has aligned runs.
    #[inline]
    fn pair<const R: usize, const C: usize>(&self, at: Position<R, C>) -> *mut T {
        self.at(at.row, 0).wrapping_add(at.column)
    }
}

/// Given a word of each of two blocks in both lanes of a pair, gives the first lane both words of the first
/// block, and the second lane both of the second. It tells which this lane is.
#[inline]
fn join<B: Backend>([first, second]: [u32; 2]) -> ([u32; 2], bool) {
    let is_second = B::local_index() & 1 != 0;
    let other = B::subgroup_shuffle_xor(if is_second { first } else { second }, 1);
    (if is_second { [other, second] } else { [first, other] }, is_second)
}

/// Evaluates `$access` with `$pair` as the aligned type that has the size of two `$element`s.
macro_rules! as_pair {
    ($element:ty, |$pair:ident| $access:expr) => {
        if const { size_of::<$element>() == 1 } {
            type $pair = u16;
            $access
        } else if const { size_of::<$element>() == 2 } {
            type $pair = Packed4<u32>;
            $access
        } else {
            type $pair = Packed8<u64>;
            $access
        }
    };
}

impl<'a, B: Backend, T: Pod, const R: usize, const C: usize> RegisterTile<'a, B, T, R, C> {
    /// The tile of `view` at `index`, with zeros beyond its edges.
    #[inline]
    #[track_caller]
    pub fn load(lane: Lane<'a, B>, view: View<'_, T, 2>, index: [usize; 2]) -> Self {
        let axes = [view.shape(), view.strides()];
        let window = Window::new(view.as_ptr().cast_mut(), axes, index, [R, C]);
        let mut tile = Self::zeros(lane);
        if !window.has_aligned_runs(C, 2) {
            tile.update_slowly(&window, |[row, column], _| {
                // SAFETY: it is within the view.
                unsafe { window.at(row, column).read() }
            });
            return tile;
        }
        Row::each::<B>(|row| {
            if row.row < window.inside[0] {
                each::<B>(C as u32 / 8, |block| {
                    let at = Position::<R, C>::new::<B>(row, block << 1);
                    // SAFETY: the pair is aligned, and within the view.
                    let [first, second]: [T; 2] = as_pair!(T, |Pair| unsafe {
                        std::mem::transmute_copy(&window.pair(at).cast::<Pair>().read())
                    });
                    (tile.elements[at.slot()], tile.elements[at.slot() | 1]) = (first, second);
                });
            }
        });
        tile
    }

    /// Writes the tile to `view` at `index`, without what lies beyond its edges.
    #[inline]
    pub fn store(&self, view: ViewMut<'_, B, T, 2>, index: [usize; 2]) {
        self.store_with(view, index, |_, element| element);
    }

    /// As [`store`](Self::store), but it writes `convert` of each element and of its `[row, column]` in
    /// the view. Elements beyond the edges are not converted.
    #[inline]
    pub fn store_with<U: Pod>(
        &self,
        view: ViewMut<'_, B, U, 2>,
        index: [usize; 2],
        mut convert: impl FnMut([usize; 2], T) -> U,
    ) {
        let window = Window::new(view.as_ptr(), [view.shape(), view.strides()], index, [R, C]);
        let mut convert = |[row, column]: [usize; 2], element| {
            let [top, left] = window.origin;
            convert([top.wrapping_add(row), left.wrapping_add(column)], element)
        };
        // A GPU writes 32 bytes at a time, and the pairs of a block's row are half of that.
        let joins_blocks = size_of::<U>() == 2 && B::tile_hardware().formats != 0;
        if !window.has_aligned_runs(C, if joins_blocks { 4 } else { 2 }) {
            return { *self }.update_slowly(&window, |[row, column], element| {
                // SAFETY: it is within the view.
                unsafe { B::store(window.at(row, column), convert([row, column], element)) };
                element
            });
        }
        Row::each::<B>(|row| {
            // The loads of `convert` can be in flight together only if no store is among them.
            let (is_inside, mut pairs) = (row.row < window.inside[0], [[U::zeroed(); 2]; 32]);
            if is_inside {
                each::<B>(C as u32 / 4, |number| {
                    let at = Position::new::<B>(row, number);
                    pairs[number as usize / 2 % 32][number as usize % 2] =
                        convert([at.row, at.column], self[at]);
                });
            }
            let place = |block: u32| window.pair(Position::<R, C>::new::<B>(row, block << 1));
            if joins_blocks {
                each::<B>(C as u32 / 16, |half| {
                    // SAFETY: a pair has the size of a word.
                    let own = |block: u32| unsafe {
                        std::mem::transmute_copy(&pairs[block as usize % 32])
                    };
                    let (words, is_second) = join::<B>([own(half << 1), own(half << 1 | 1)]);
                    let to = place(half << 1).wrapping_add(if is_second { 6 } else { 0 });
                    if is_inside {
                        // SAFETY: the four elements are aligned, and within the view.
                        unsafe { B::store(to.cast(), Packed8::new(words)) };
                    }
                });
            } else if is_inside {
                each::<B>(C as u32 / 8, |block| {
                    // SAFETY: the pair is aligned, and within the view.
                    as_pair!(U, |Pair| unsafe {
                        B::store(
                            place(block).cast::<Pair>(),
                            std::mem::transmute_copy(&pairs[block as usize % 32]),
                        )
                    });
                });
            }
        });
    }

    /// Updates the elements that are within `window`, in a loop that stays rolled. It works on a copy
    /// of one row at a time, so that the tile itself can stay in registers.
    #[inline]
    fn update_slowly<U>(&mut self, window: &Window<U>, mut change: impl FnMut([usize; 2], T) -> T) {
        let mut copy = [MaybeUninit::<T>::uninit(); 64];
        Row::each::<B>(|row| {
            if row.row >= window.inside[0] {
                return;
            }
            let position = |number| Position::<R, C>::new::<B>(row, number);
            each::<B>(C as u32 / 4, |at| _ = copy[at as usize % 64].write(self[position(at)]));
            repeat((window.inside[1] as u32).div_ceil(8) << 1, false, |at| {
                let column = position(at).column;
                if column < window.inside[1] {
                    // SAFETY: a lane has a quarter of the columns, and those were written.
                    let element = unsafe { copy[at as usize % 64].assume_init_mut() };
                    *element = change([row.row, column], *element);
                }
            });
            each::<B>(C as u32 / 4, |at| {
                // SAFETY: likewise.
                self.elements[position(at).slot()] =
                    unsafe { copy[at as usize % 64].assume_init() };
            });
        });
    }
}
