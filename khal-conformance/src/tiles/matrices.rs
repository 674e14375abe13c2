//! Matrices of small integers, and the ways in which they can lie in a buffer.

use half::{bf16, f16};
use khal_runtime::{Buffer, BufferView, Context};
use khal_std::tile::{Element, Tf32};

use crate::Outcome;
use crate::case::ensure;
use crate::number::noise;

/// A factor that holds the integers up to 127.
pub trait Small: Element {
    fn of(number: i32) -> Self;
    fn whole(sum: Self::Sum) -> i32;
}

macro_rules! small {
    ($($type:ty: $of:expr;)*) => {$(
        impl Small for $type {
            fn of(number: i32) -> Self {
                ($of)(number)
            }

            #[allow(clippy::unnecessary_cast)]
            fn whole(sum: Self::Sum) -> i32 {
                sum as i32
            }
        }
    )*};
}

small! {
    i8: |it| it as i8;
    f32: |it| it as f32;
    f16: |it| f16::from_f32(it as f32);
    bf16: |it| bf16::from_f32(it as f32);
    // The low bits must not count.
    Tf32: |it| Tf32(f32::from_bits((it as f32).to_bits() | if it == 0 { 0 } else { 0x1abc }));
}

/// How a matrix lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// Each row starts at a multiple of 16 bytes, and so does each column of the next.
    Rows,
    Columns,
    /// As those, but one element further on.
    UnalignedRows,
    UnalignedColumns,
    /// No two elements are neighbours.
    Scattered,
}

pub struct Matrix {
    pub shape: [usize; 2],
    elements: Vec<i32>,
}

/// A matrix in a buffer whose other elements would spoil a sum.
pub struct Stored<T> {
    buffer: Buffer<T>,
    first: usize,
    axes: [[usize; 2]; 2],
}

impl Matrix {
    pub fn new(shape: [usize; 2], element: impl Fn(usize, usize) -> i32) -> Self {
        let elements = (0..shape[0] * shape[1]).map(|at| element(at / shape[1], at % shape[1]));
        Self { shape, elements: elements.collect() }
    }

    pub fn random(shape: [usize; 2], seed: usize) -> Self {
        Self::new(shape, |row, column| (noise((seed << 20) + (row << 10) + column) % 15) as i32 - 7)
    }

    /// It is zero beyond the edges.
    pub fn at(&self, row: usize, column: usize) -> i32 {
        let is_inside = row < self.shape[0] && column < self.shape[1];
        if is_inside { self.elements[row * self.shape[1] + column] } else { 0 }
    }

    pub fn times(&self, right: &Self) -> Self {
        let sum =
            |row, column| (0..self.shape[1]).map(|k| self.at(row, k) * right.at(k, column)).sum();
        Self::new([self.shape[0], right.shape[1]], sum)
    }

    pub fn store<T: Small>(&self, context: &Context, layout: Layout) -> Outcome<Stored<T>> {
        let [rows, columns] = self.shape;
        let [across, down] = [columns, rows].map(|len| (len + 1).next_multiple_of(16));
        let (first, strides) = match layout {
            Layout::Rows => (16, [across, 1]),
            Layout::Columns => (32, [1, down]),
            Layout::UnalignedRows => (1, [across, 1]),
            Layout::UnalignedColumns => (0, [1, down + 1]),
            Layout::Scattered => (0, [2, 2 * down]),
        };
        let mut data = vec![T::of(99); first + rows * strides[0] + columns * strides[1]];
        for (at, &element) in self.elements.iter().enumerate() {
            data[first + at / columns * strides[0] + at % columns * strides[1]] = T::of(element);
        }
        Ok(Stored { buffer: context.upload(&data)?, first, axes: [self.shape, strides] })
    }

    /// Fails unless `found` has its elements, row by row.
    pub fn check(&self, found: &[i32], what: &str) -> Outcome {
        for (at, (&found, &expected)) in found.iter().zip(&self.elements).enumerate() {
            let place = [at / self.shape[1], at % self.shape[1]];
            ensure!(found == expected, "{what}: {place:?} is {found}, and should be {expected}");
        }
        ensure!(found.len() == self.elements.len(), "{what}: there are {} elements", found.len());
        Ok(())
    }
}

impl<T: Small> Stored<T> {
    pub fn view(&self) -> Outcome<BufferView<'_, T, 2>> {
        Ok(BufferView::with_strides(self.buffer.slice(self.first..)?, self.axes[0], self.axes[1])?)
    }
}
