//! Subgroup reductions and scans.

use std::any::type_name;
use std::ops::Range;

use khal_runtime::{Grid, Launcher};
use khal_std::prelude::*;

use crate::case::vulkan::{F64, WIDE_SUBGROUP_OPERANDS};
use crate::case::{case, ensure, for_each_size};
use crate::log::{Log, Rows};
use crate::number::{Number, noise};
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    const WIDE: &[&str] = &[WIDE_SUBGROUP_OPERANDS];
    const DOUBLE: &[&str] = &[F64, WIDE_SUBGROUP_OPERANDS];
    let mut cases = for_each_size!("subgroup::folds_size", check_size);
    cases.extend([
        case!("subgroup::folds_i32", check_type::<L, i32, 45>),
        case!("subgroup::folds_u64", check_type::<L, u64, 45>).needs(WIDE),
        case!("subgroup::folds_i64", check_type::<L, i64, 45>).needs(WIDE),
        case!("subgroup::folds_f32", check_type::<L, f32, 45>),
        case!("subgroup::folds_f64", check_type::<L, f64, 45>).needs(DOUBLE),
        case!("subgroup::nan_in_each_lane", check_nan_in_full_subgroups).lanes(256),
        case!("subgroup::nan_in_partial_subgroups", check_nan::<L, _, 45>, f32::NAN, 45),
        case!("subgroup::nan_in_partial_subgroups_f64", check_nan::<L, _, 45>, f64::NAN, 45)
            .needs(DOUBLE),
        case!("subgroup::nothing_but_nan", check_only_nan, f32::NAN),
        case!("subgroup::nothing_but_nan_f64", check_only_nan, f64::NAN).needs(DOUBLE),
    ]);
    cases
}

/// The operations that apply to floats come first.
const OPERATIONS: [Operation; 7] = {
    use Operation::*;
    [Min, Max, Add, Mul, And, Or, Xor]
};

/// The lanes of `lane`'s subgroup by global index, in workgroups of `size`.
pub fn subgroup_of(lane: usize, size: usize, width: usize) -> Range<usize> {
    let first = lane - lane % size % width;
    first..(first + width).min(lane - lane % size + size)
}

/// Applies as many operations as `inputs` has rows.
#[kernel(workgroup_size = N)]
fn folds<B: Backend, T: Number, const N: usize>(
    lane: Lane<B>,
    leaves: &[u32],
    inputs: &[T],
    log: SliceMut<B, u64>,
) {
    let (mut log, subgroup) = (Log::new(lane, log), lane.subgroup());
    if leaves[lane.global_index()] != 0 {
        return;
    }
    let count = if T::KIND.is_float() { 4 } else { OPERATIONS.len() };
    for (row, &operation) in OPERATIONS[..count].iter().enumerate() {
        let Some(&value) = inputs.get(row * lane.global_len() + lane.global_index()) else { break };
        log.put(subgroup.reduce(operation, value));
        log.put(subgroup.inclusive_scan(operation, value));
        log.put(subgroup.exclusive_scan(operation, value));
    }
}

async fn launch<L: Launcher, T: Number, const N: usize>(
    device: &L,
    leaves: &[u32],
    inputs: &[T],
) -> Outcome<Rows> {
    let (lanes, count) = (leaves.len(), inputs.len() / leaves.len());
    let (leaves, inputs) = (device.context().upload(leaves)?, device.context().upload(inputs)?);
    Ok(Rows::record(device, lanes, 3 * count, |log| {
        folds::<T, N>::launch(device, Grid::covering(lanes), &leaves, &inputs, log)
    })
    .await?)
}

fn is_nan<T: Number>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

async fn check<L: Launcher, T: Number, const N: usize>(
    device: &L,
    leaves: &[u32],
    inputs: &[T],
) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    let mut rows = launch::<L, T, N>(device, leaves, inputs).await?;
    for (values, operation) in inputs.chunks(leaves.len()).zip(OPERATIONS) {
        // For each lane, the inclusive scan over the live lanes of its subgroup.
        let mut inclusive: Vec<Option<T>> = Vec::new();
        let before = |scan: &[Option<T>], lane: usize| match lane % N % width {
            0 => None,
            _ => scan[lane - 1],
        };
        for (lane, &value) in values.iter().enumerate() {
            inclusive.push(match before(&inclusive, lane) {
                before if leaves[lane] != 0 => before,
                before => Some(before.map_or(value, |before| T::apply(operation, before, value))),
            });
        }
        let mut expect = |form: &str, result: &dyn Fn(usize) -> Option<T>| {
            // A NaN's payload is unspecified, so NaN results are checked by a separate case.
            rows.expect_some(&format!("{form} of {operation:?} on {}", type_name::<T>()), |lane| {
                let value = result(lane).unwrap_or(T::neutral(operation));
                (leaves[lane] == 0 && !is_nan(value)).then_some(value)
            })
        };
        expect("the reduction", &|lane| inclusive[subgroup_of(lane, N, width).end - 1])?;
        expect("the inclusive scan", &|lane| inclusive[lane])?;
        expect("the exclusive scan", &|lane| before(&inclusive, lane))?;
    }
    Ok(())
}

/// In the first workgroup every lane takes part. In the others, a third or two thirds return first.
pub fn leavers(size: usize) -> Vec<u32> {
    let groups = if size > 64 { 2 } else { 3 };
    (0..groups * size).map(|lane| u32::from(noise(lane) as usize % 3 < lane / size)).collect()
}

fn samples<T: Number>(operations: usize, lanes: usize) -> Vec<T> {
    (0..operations * lanes).map(|at| T::sample(OPERATIONS[at / lanes], at)).collect()
}

async fn check_type<L: Launcher, T: Number, const N: usize>(device: &L) -> Outcome {
    let (leaves, count) = (leavers(N), if T::KIND.is_float() { 4 } else { OPERATIONS.len() });
    check::<L, T, N>(device, &leaves, &samples(count, leaves.len())).await
}

async fn check_size<L: Launcher, const N: usize>(device: &L) -> Outcome {
    check_type::<L, u32, N>(device).await
}

/// Subgroup `s` of workgroup `g` has its NaN in lane `g + s * groups`, modulo its length.
async fn check_nan<L: Launcher, T: Number, const N: usize>(
    device: &L,
    nan: T,
    groups: usize,
) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    let groups = groups.min(width);
    let mut inputs = samples(2, groups * N);
    for (at, input) in inputs.iter_mut().enumerate() {
        let lane = at % (groups * N);
        let subgroup = subgroup_of(lane, N, width);
        if lane - subgroup.start == (lane / N + lane % N / width * groups) % subgroup.len() {
            *input = nan;
        }
    }
    check::<L, T, N>(device, &vec![0; groups * N], &inputs).await
}

async fn check_nan_in_full_subgroups<L: Launcher>(device: &L) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    check_nan::<L, _, 256>(device, f32::NAN, (width * width).div_ceil(256)).await
}

async fn check_only_nan<L: Launcher, T: Number>(device: &L, nan: T) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    let mut rows = launch::<L, T, 45>(device, &[0; 45], &[nan; 2 * 45]).await?;
    for operation in &OPERATIONS[..2] {
        for form in ["reduction", "inclusive scan", "exclusive scan"] {
            for (lane, found) in rows.take().iter().map(|&word| T::decode(word)).enumerate() {
                let right = match form == "exclusive scan" && lane % width == 0 {
                    true => found == T::neutral(*operation),
                    false => is_nan(found),
                };
                ensure!(
                    right,
                    "the {form} of {operation:?} on NaN alone is {found:?} in lane {lane}"
                );
            }
        }
    }
    Ok(())
}
