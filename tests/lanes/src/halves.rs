//! The conversions and arithmetic of `half`'s types, which the compiler replaces, give the host's results.

use std::ops::{Add, Div, Mul, Sub};

use half::{bf16, f16};
use khal::{Device, Grid, Result};
use khal_std::Number;
use khal_std::prelude::*;

pub const OF_ALL_VALUES: &[(&str, khal_test::DeviceTest)] = &[
    ("halves::every_f16_widens", |it| on_each_width(it, every_value_widens::<f16>)),
    ("halves::every_bf16_widens", |it| on_each_width(it, every_value_widens::<bf16>)),
    ("halves::floats_round_to_the_nearest_f16", |it| {
        on_each_width(it, floats_round_to_the_nearest::<f16>)
    }),
    ("halves::floats_round_to_the_nearest_bf16", |it| {
        on_each_width(it, floats_round_to_the_nearest::<bf16>)
    }),
    ("halves::f16_arithmetic_rounds_each_step", |it| {
        on_each_width(it, arithmetic_rounds_each_step::<f16>)
    }),
    ("halves::bf16_arithmetic_rounds_each_step", |it| {
        on_each_width(it, arithmetic_rounds_each_step::<bf16>)
    }),
];

pub const TESTS: &[(&str, khal_test::DeviceTest)] = &[
    ("halves::f16_converts_with_fast_math", converts_with_fast_math::<f16>),
    ("halves::bf16_converts_with_fast_math", converts_with_fast_math::<bf16>),
    ("halves::f16_sums_and_atomics", sums_and_atomics::<f16>),
    ("halves::bf16_sums_and_atomics", sums_and_atomics::<bf16>),
];

/// `device`, and a CPU with each width of vector, since only some have the instructions.
fn on_each_width(device: &Device, test: fn(&Device) -> Result<()>) -> Result<()> {
    let widths = if device.info().backend == "cpu" { crate::each_width() } else { Vec::new() };
    widths.iter().map(|it| &it.1).chain([device]).try_for_each(test)
}

pub trait Float:
    Number<Wide = f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
}

impl Float for f16 {}
impl Float for bf16 {}

#[kernel(workgroup_size = 64)]
fn widen<B: Backend, T: Float>(lane: Lane<B>, out: SliceMut<B, f32>) {
    out.write(lane.global_index(), bytemuck::cast::<u16, T>(lane.global_index() as u16).widen());
}

#[kernel(workgroup_size = 64)]
fn narrow<B: Backend, T: Float>(lane: Lane<B>, x: &[f32], out: SliceMut<B, T>) {
    out.write(lane.global_index(), T::narrow(x[lane.global_index()]));
}

fn assert_same(found: f32, expected: f32, input: f32) {
    let is_same = found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan());
    assert!(is_same, "{input:e} became {found:e}, and not {expected:e}");
}

fn every_value_widens<T: Float>(device: &Device) -> Result<()> {
    let mut out = device.zeros(1 << 16)?;
    widen::<T>::launch(device, Grid::covering(out.len()), &mut out)?;
    for (found, bits) in out.to_vec()?.into_iter().zip(0..=u16::MAX) {
        let expected = bytemuck::cast::<u16, T>(bits).widen();
        assert_same(found, expected, expected);
    }
    Ok(())
}

/// At and around each value, and the ties between neighbours. The rest cover every `f32` exponent.
fn floats_round_to_the_nearest<T: Float>(device: &Device) -> Result<()> {
    let around = |bits: u16| {
        let value = |bits: u16| bytemuck::cast::<u16, T>(bits).widen();
        let [below, low, high] = [bits.wrapping_sub(1), bits, bits.wrapping_add(1)].map(value);
        let tie = low + if high.is_finite() { high - low } else { low - below } / 2.0;
        [low, tie.next_down(), tie, tie.next_up(), f32::from_bits(u32::from(bits) * 0x1_0001)]
    };
    let x: Vec<f32> = (0..=u16::MAX).flat_map(around).collect();
    let mut out = device.zeros(x.len())?;
    narrow::<T>::launch(device, Grid::covering(x.len()), &device.upload(&x)?, &mut out)?;
    for (found, x) in out.to_vec()?.into_iter().zip(x) {
        assert_same(found.widen(), T::narrow(x).widen(), x);
    }
    Ok(())
}

fn operations<T: Float>([a, b, c, d]: [T; 4]) -> [T; 8] {
    [a * b + c, b * c + d, a - c, b - d, a + b, c + d, a / d, T::narrow(a.widen() * 1.1) * b]
}

#[kernel(workgroup_size = 64)]
fn arithmetic<B: Backend, T: Float>(lane: Lane<B>, x: &[[T; 4]], out: SliceMut<B, [T; 8]>) {
    out.write(lane.global_index(), operations(x[lane.global_index()]));
}

fn arithmetic_rounds_each_step<T: Float>(device: &Device) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    // A Vulkan device may flush the `f32` denormals that the least `bf16`s are.
    let mut number = || loop {
        let value = bytemuck::cast::<u16, T>(random.u16(..));
        if !(0.0..1e-12).contains(&value.widen().abs())
            && !(1e12..f32::MAX).contains(&value.widen().abs())
        {
            break value;
        }
    };
    let x = Vec::from_iter((0..1 << 14).map(|_| [(); 4].map(|()| number())));
    let mut out = device.zeros(x.len())?;
    arithmetic::<T>::launch(device, Grid::covering(x.len()), &device.upload(&x)?, &mut out)?;
    for (found, x) in out.to_vec()?.into_iter().zip(x) {
        // Text tells apart all values but the NaNs.
        let text =
            |values: &[T]| format!("{:?}", Vec::from_iter(values.iter().map(|it| it.widen())));
        assert_eq!(text(&found), text(&operations(x)), "of {}", text(&x));
    }
    Ok(())
}

#[kernel(workgroup_size = 64, fast_math)]
fn triple<B: Backend, T: Float>(lane: Lane<B>, data: SliceMut<B, T>) {
    data.update(lane.global_index(), |it| T::narrow(it.widen() * 3.0));
}

fn converts_with_fast_math<T: Float>(device: &Device) -> Result<()> {
    let numbers = (0..64u8).map(f32::from);
    let mut data = device.upload(&Vec::from_iter(numbers.clone().map(T::narrow)))?;
    triple::<T>::launch(device, Grid::covering(data.len()), &mut data)?;
    let found = Vec::from_iter(data.to_vec()?.into_iter().map(T::widen));
    assert_eq!(found, Vec::from_iter(numbers.map(|it| it * 3.0)));
    Ok(())
}

/// `counts` has five counters and then an element that is written plainly, beside the last of them.
#[kernel(workgroup_size = 40)]
fn count<B: Backend, T: Float>(
    lane: Lane<B>,
    counts: SliceMut<B, T>,
    out: SliceMut<B, [T; 4]>,
    shared: WorkgroupArray<B, T, 3>,
) {
    let (own, one, workgroup) = (lane.local_index(), T::narrow(1.0), lane.workgroup());
    if own < 3 {
        shared.write(own, T::narrow(0.0));
    }
    workgroup.barrier();
    shared.atomic(own % 3).fetch_add(one, Ordering::Relaxed);
    let before = counts.atomic(own % 5).fetch_add(one, Ordering::Relaxed);
    if lane.global_index() == 17 {
        counts.write(5, T::narrow(-2.0));
    }
    workgroup.barrier();
    let rank =
        lane.subgroup().exclusive_scan(Operation::Add, one).widen() - lane.subgroup().lane() as f32;
    let total = workgroup.sum(T::narrow(own as f32 + 0.25));
    out.write(lane.global_index(), [before, shared.read(2), total, T::narrow(rank)]);
}

fn sums_and_atomics<T: Float>(device: &Device) -> Result<()> {
    let (mut counts, mut out) = (device.zeros::<T>(6)?, device.zeros::<[T; 4]>(120)?);
    count::<T>::launch(device, Grid::workgroups(3), &mut counts, &mut out)?;
    assert_eq!(
        Vec::from_iter(counts.to_vec()?.into_iter().map(T::widen)),
        [24.0, 24.0, 24.0, 24.0, 24.0, -2.0]
    );
    let out = Vec::from_iter(out.to_vec()?.into_iter().map(|it| it.map(T::widen)));
    assert!(out.iter().all(|it| it[1..] == [13.0, T::narrow(790.0).widen(), 0.0]), "{out:?}");
    let mut seen = Vec::from_iter(out.iter().step_by(5).map(|it| it[0] as usize));
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..24));
    Ok(())
}
