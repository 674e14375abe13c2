//! A value for each row of a register tile. The four lanes that share a row each have a copy.

use std::marker::PhantomData;
use std::ops::Index;

use super::registers::{check_rows, slabs};
use super::{Position, each, lanes};
use crate::{Backend, Lane, Pod};

/// The most rows that a lane can have a part of: those of 32 lanes with 256 rows.
const CAPACITY: usize = 32;

/// A value for each of `R` rows, such as their [maxima](super::RegisterTile::row_maxima). It is
/// indexed by a [`Row`] or a [`Position`].
#[derive(Clone, Copy)]
pub struct RowValues<'a, B, T, const R: usize> {
    values: [T; CAPACITY],
    lane: PhantomData<Lane<'a, B>>,
}

/// One of `R` rows.
#[derive(Clone, Copy, Debug)]
pub struct Row<const R: usize> {
    /// Its number within the tile.
    pub row: usize,
    /// Its number among the lane's rows.
    pub(super) slot: u8,
}

impl<const R: usize> Row<R> {
    /// Calls `body` for each row that the lane has a part of.
    #[inline]
    pub(super) fn each<B: Backend>(mut body: impl FnMut(Self)) {
        let lane = B::local_index();
        each::<B>(slabs::<B>(R) << 1, |slot| {
            let within = lane >> 5 << 4 | (slot & 1) << 3 | lane >> 2 & 7;
            let row = (slot >> 1).wrapping_mul(lanes::<B>() / 2).wrapping_add(within);
            body(Self { row: row as usize, slot: slot as u8 });
        });
    }
}

impl<'a, B: Backend, T: Pod, const R: usize> RowValues<'a, B, T, R> {
    /// `value` for every row. It panics if that many rows do not suit the workgroup.
    #[inline]
    #[track_caller]
    pub fn filled(_: Lane<'a, B>, value: T) -> Self {
        check_rows::<B, R>();
        let mut all = Self { values: [T::zeroed(); _], lane: PhantomData };
        all.update(|_, _| value);
        all
    }

    /// `value` of each row. Four lanes work out each one.
    #[inline]
    #[track_caller]
    pub fn from_fn(lane: Lane<'a, B>, mut value: impl FnMut(Row<R>) -> T) -> Self {
        let mut all = Self::filled(lane, T::zeroed());
        all.update(|row, _| value(row));
        all
    }

    /// Replaces each value by `change` of it.
    #[inline]
    pub fn update(&mut self, mut change: impl FnMut(Row<R>, T) -> T) {
        Row::each::<B>(|row| {
            self.values[usize::from(row.slot) % CAPACITY] = change(row, self[row])
        });
    }

    /// `convert` of each value.
    #[inline]
    pub fn map<U: Pod>(&self, mut convert: impl FnMut(Row<R>, T) -> U) -> RowValues<'a, B, U, R> {
        RowValues::from_fn(Lane::new(), |row| convert(row, self[row]))
    }

    /// Calls `visit` for each row, in just one lane.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Row<R>, T)) {
        if B::local_index().is_multiple_of(4) {
            Row::each::<B>(|row| visit(row, self[row]));
        }
    }
}

impl<B, T, const R: usize> Index<Row<R>> for RowValues<'_, B, T, R> {
    type Output = T;

    #[inline]
    fn index(&self, row: Row<R>) -> &T {
        &self.values[usize::from(row.slot) % CAPACITY]
    }
}

impl<B, T, const R: usize, const C: usize> Index<Position<R, C>> for RowValues<'_, B, T, R> {
    type Output = T;

    #[inline]
    fn index(&self, at: Position<R, C>) -> &T {
        &self.values[usize::from(at.row_slot) % CAPACITY]
    }
}
