//! Functions for test_module.py. `.ci/python` adds them to the project that `new --python` writes.

use std::sync::{Barrier, OnceLock};

use khal::prelude::*;
use khal::{Buffer, Grid};
use khal_python::{Call, Element, Result, Tensor};
use khal_std::prelude::*;

#[kernel(workgroup_size = 64)]
fn pick<B: Backend, T: Pod>(lane: Lane<B>, table: &[T], indices: &[i64], out: SliceMut<B, T>) {
    if let Some(&index) = indices.get(lane.global_index()) {
        out.write(lane.global_index(), table[index as usize]); // The line of the panic.
    }
}

/// `table[indices]`
#[khal_python::function(dtypes(f32, f64, u8))]
pub fn gather<T: Element>(
    call: &Call,
    table: &Tensor<T>,
    indices: &Tensor<i64>,
) -> Result<Tensor<T>> {
    let [_] = table.dims()?;
    let mut out = call.zeros(indices.shape())?;
    pick::<T>::launch(call.device(), Grid::covering(indices.len()), table, indices, &mut out)?;
    Ok(out)
}

/// The square of each index, from a table that the first call makes.
#[khal_python::function]
pub fn squares(call: &Call, indices: &Tensor<i64>) -> Result<Tensor<f32>> {
    static TABLE: OnceLock<Buffer<f32>> = OnceLock::new();
    let table = TABLE.get_or_init(|| call.device().upload(&[0.0, 1.0, 4.0]).unwrap());
    let mut out = call.zeros(indices.shape())?;
    pick::<f32>::launch(call.device(), Grid::covering(indices.len()), table, indices, &mut out)?;
    Ok(out)
}

/// The sum of each row, and that of all.
#[khal_python::function]
pub fn row_sums(call: &Call, matrix: &Tensor<i32>) -> Result<(Tensor<i32>, i32)> {
    let [rows, columns] = matrix.dims()?;
    let mut sums = call.empty(&[rows])?;
    matrix.par_chunks(columns).map(|row| row.iter().sum()).collect_into(&mut sums)?;
    let total = sums.par_iter().map(|sum| *sum).sum()?;
    Ok((sums, total))
}

/// Adds one to each element, after `rounds` steps that take time.
#[khal_python::function]
pub fn slow_increment(data: &mut Tensor<f32>, rounds: u32) -> Result<()> {
    let step = |x: u32, _| (x ^ x >> 7).wrapping_mul(0x9e37_79b1) | 1;
    let one = move |x: f32| (0..rounds).fold(x.to_bits() | 1, step) & 1;
    Ok(data.par_iter_mut().for_each(move |x| *x += one(*x) as f32)?)
}

/// Returns when another thread has called it too, which that can only do if this one has released the GIL.
#[khal_python::function]
pub fn meet(_any: &Tensor<f32>) -> Result<()> {
    static BOTH: Barrier = Barrier::new(2);
    BOTH.wait();
    Ok(())
}

/// Panics on another queue. It has the name of its module and of its parameter.
#[khal_python::function]
pub fn hello(call: &Call, hello: &mut Tensor<f32>, indices: &Tensor<i64>) -> Result<()> {
    let (queue, table) = (call.device().queue(1)?, call.zeros(&[0])?);
    Ok(pick::<f32>::launch(&queue, Grid::covering(1), &table, indices, hello)?)
}
