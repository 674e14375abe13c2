//! Tiles that are spread over the registers of a workgroup's lanes, as [`khal_core::tile`] lays them out.

use std::marker::PhantomData;
use std::ops::Index;

use khal_core::tile::{Factor, Product};

use super::{Element, Row, RowValues, Tile, each, lanes, product};
use crate::{Backend, Lane, Operation, Pod, Scalar};

/// The most elements of a tile that one lane can hold.
const CAPACITY: usize = 256;

/// `R` by `C` elements, of which each lane holds a few.
///
/// The workgroup's lanes must be a multiple of 32, and `R` a multiple of half their number. `C` is a
/// multiple of 16, both are at most 256, and a lane holds at most 256 elements. A GPU has room for
/// about 200 words in each lane, over all its tiles.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct RegisterTile<'a, B, T, const R: usize, const C: usize> {
    /// A type cannot depend on the workgroup's size, so the end is spare. The compiler drops it.
    pub(super) elements: [T; CAPACITY],
    lane: PhantomData<Lane<'a, B>>,
}

/// The place of an element in its tile. It also indexes any [`RegisterTile`] of the same shape, and
/// any [`RowValues`] with as many rows.
#[derive(Clone, Copy, Debug)]
pub struct Position<const R: usize, const C: usize> {
    /// The row within the tile.
    pub row: usize,
    /// The column within the tile.
    pub column: usize,
    /// Where the lane keeps the element, and the value of its row.
    slot: u8,
    pub(super) row_slot: u8,
}

/// The slabs of a tile of `rows`. Each lane has two rows of each.
#[inline]
pub(super) fn slabs<B: Backend>(rows: usize) -> u32 {
    rows as u32 / (lanes::<B>() / 2).max(1)
}

#[inline]
#[track_caller]
pub(super) fn check_rows<B: Backend, const R: usize>() {
    const { assert!(0 < R && R <= 256, "a register tile has at most 256 rows") };
    let lanes = lanes::<B>();
    assert!(
        lanes.is_multiple_of(32),
        "a workgroup with register tiles needs a multiple of 32 lanes"
    );
    assert!(
        (R as u32).is_multiple_of(lanes / 2),
        "the rows of a register tile must be a multiple of half the workgroup's lanes"
    );
}

impl<const R: usize, const C: usize> Position<R, C> {
    /// That of the lane's element number `at` in `row`.
    #[inline]
    pub(super) fn new<B: Backend>(row: Row<R>, at: u32) -> Self {
        let (row_slot, block) = (u32::from(row.slot), at >> 1);
        let column = block << 3 | (B::local_index() & 3) << 1 | at & 1;
        let within = block << 2 | (row_slot & 1) << 1 | at & 1;
        let slot = (row_slot >> 1).wrapping_mul(C as u32 / 2).wrapping_add(within);
        Self { row: row.row, column: column as usize, slot: slot as u8, row_slot: row.slot }
    }

    /// Calls `body` for each of the lane's elements of `row`, from left to right.
    #[inline]
    pub(super) fn each_of<B: Backend>(row: Row<R>, mut body: impl FnMut(Self)) {
        each::<B>(C as u32 / 4, |at| body(Self::new::<B>(row, at)));
    }

    #[inline]
    pub(super) fn slot(self) -> usize {
        self.slot.into()
    }
}

impl<'a, B: Backend, T: Pod, const R: usize, const C: usize> RegisterTile<'a, B, T, R, C> {
    /// A tile of zeros. It panics if the shape does not suit the workgroup.
    #[inline]
    #[track_caller]
    pub fn zeros(_: Lane<'a, B>) -> Self {
        const {
            assert!(
                0 < C && C <= 256 && C.is_multiple_of(16),
                "the columns of a register tile are a multiple of 16, and at most 256"
            )
        };
        check_rows::<B, R>();
        assert!(
            R * C <= CAPACITY * lanes::<B>() as usize,
            "a register tile can have at most 256 elements for each lane of the workgroup"
        );
        Self { elements: [T::zeroed(); _], lane: PhantomData }
    }

    /// A tile with `element` of each position.
    #[inline]
    #[track_caller]
    pub fn from_fn(lane: Lane<'a, B>, mut element: impl FnMut(Position<R, C>) -> T) -> Self {
        let mut tile = Self::zeros(lane);
        tile.update(|at, _| element(at));
        tile
    }

    /// Replaces each element by `change` of it. Each is changed by the one lane that holds it.
    #[inline]
    pub fn update(&mut self, mut change: impl FnMut(Position<R, C>, T) -> T) {
        Row::each::<B>(|row| {
            Position::each_of::<B>(row, |at| self.elements[at.slot()] = change(at, self[at]));
        });
    }

    /// A tile with `convert` of each element.
    #[inline]
    pub fn map<U: Pod>(
        &self,
        mut convert: impl FnMut(Position<R, C>, T) -> U,
    ) -> RegisterTile<'a, B, U, R, C> {
        let mut tile = RegisterTile { elements: [U::zeroed(); _], lane: PhantomData };
        tile.update(|at, _| convert(at, self[at]));
        tile
    }

    /// Calls `visit` for each element, in the one lane that holds it.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Position<R, C>, T)) {
        Row::each::<B>(|row| Position::each_of::<B>(row, |at| visit(at, self[at])));
    }

    /// The elements of each row combined, in an unspecified order.
    #[inline]
    #[track_caller]
    pub fn reduce_rows(&self, combine: impl Fn(T, T) -> T) -> RowValues<'a, B, T, R> {
        let lane = Lane::<B>::new();
        RowValues::from_fn(lane, |row| {
            let element = |at| self[Position::new::<B>(row, at)];
            let mut total = element(0);
            each::<B>(C as u32 / 4 - 1, |at| total = combine(total, element(at.wrapping_add(1))));
            // Both lanes of a pair combine in one order, so all four end with the same value.
            super::repeat(2, true, |round| {
                let other = lane.subgroup().shuffle_xor(total, 1 << round);
                let is_second = B::local_index() >> round & 1 != 0;
                let [a, b] = if is_second { [other, total] } else { [total, other] };
                total = combine(a, b);
            });
            total
        })
    }

    /// Adds `left` times `right`. The left factor is a [`Tile`], or a reference to a register tile.
    ///
    /// A matrix unit sums floats in an order and with a rounding of its own. `f32` factors do not go
    /// to one, and their sums are the same on every device.
    #[inline]
    #[track_caller]
    pub fn add_product<E: Element<Sum = T>, L: LeftFactor<B, E, R, K>, const K: usize>(
        &mut self,
        left: L,
        right: Tile<'_, B, E, K, C>,
    ) {
        let (shape, sums) = ([R as u32, C as u32, K as u32], self.elements.as_mut_ptr().cast());
        let factors = [left.factor(), sealed::Left::factor(&right.transposed())];
        let mut product = Product::new(E::FORMAT, shape, lanes::<B>(), sums, factors);
        product.is_swizzled = B::tile_hardware().is_swizzled;
        product.is_left_in_registers = L::IS_IN_REGISTERS;
        // SAFETY: the types have these shapes, which were checked when the tiles were made.
        unsafe {
            if !B::multiply_tiles(product) {
                product::multiply::<B, E>(product);
            }
        }
    }
}

impl<'a, B: Backend, T: Scalar, const R: usize, const C: usize> RegisterTile<'a, B, T, R, C> {
    /// The sum of each row. Integers wrap.
    #[inline]
    #[track_caller]
    pub fn row_sums(&self) -> RowValues<'a, B, T, R> {
        self.reduce_rows(|a, b| a.combine(Operation::Add, b))
    }

    /// The greatest element of each row, ignoring NaN.
    #[inline]
    #[track_caller]
    pub fn row_maxima(&self) -> RowValues<'a, B, T, R> {
        self.reduce_rows(|a, b| a.combine(Operation::Max, b))
    }
}

impl<B, T, const R: usize, const C: usize> Index<Position<R, C>> for RegisterTile<'_, B, T, R, C> {
    type Output = T;

    #[inline]
    fn index(&self, at: Position<R, C>) -> &T {
        &self.elements[at.slot()]
    }
}

/// The left factor of a product, of `R` by `K` elements: a [`Tile`] or a `&`[`RegisterTile`].
#[diagnostic::on_unimplemented(
    message = "the left factor must be {R} by {K} elements of `{T}`, and is `{Self}`",
    note = "it is a `Tile` or a `&RegisterTile` with the rows of the sums, and with a column for \
            each row of the right factor"
)]
pub trait LeftFactor<B, T, const R: usize, const K: usize>: sealed::Left {}

mod sealed {
    pub trait Left {
        const IS_IN_REGISTERS: bool;
        fn factor(&self) -> khal_core::tile::Factor;
    }
}

impl<B, T, const R: usize, const K: usize> LeftFactor<B, T, R, K> for Tile<'_, B, T, R, K> {}

impl<B, T, const R: usize, const K: usize> sealed::Left for Tile<'_, B, T, R, K> {
    const IS_IN_REGISTERS: bool = false;

    #[inline]
    fn factor(&self) -> Factor {
        Factor { start: self.start, is_inner_major: !self.is_column_major }
    }
}

impl<B, T, const R: usize, const K: usize> LeftFactor<B, T, R, K>
    for &RegisterTile<'_, B, T, R, K>
{
}

impl<B, T, const R: usize, const K: usize> sealed::Left for &RegisterTile<'_, B, T, R, K> {
    const IS_IN_REGISTERS: bool = true;

    #[inline]
    fn factor(&self) -> Factor {
        Factor { start: self.elements.as_ptr().cast_mut().cast(), is_inner_major: true }
    }
}
