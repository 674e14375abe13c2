//! Operations that become calls, whose names and conventions differ among systems.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

use crate::{assert_split, compare, noise};

macro_rules! elementary {
    ($x:ident) => {
        [
            $x.sin(),
            $x.cos(),
            $x.tan(),
            $x.asin(),
            $x.acos(),
            $x.atan(),
            $x.atan2(0.3),
            $x.sinh(),
            $x.cosh(),
            $x.tanh(),
            $x.exp(),
            $x.exp2(),
            $x.exp_m1(),
            $x.ln(),
            $x.log2(),
            $x.log10(),
            $x.ln_1p(),
            $x.powf(1.7),
            $x.powi(5),
            $x.cbrt(),
            $x.hypot(0.3),
            $x.asinh(),
            $x.atanh(),
        ]
    };
}

fn singles(x: f32) -> [f32; 23] {
    elementary!(x)
}

fn doubles(x: f64) -> [f64; 23] {
    elementary!(x)
}

#[kernel(workgroup_size = 64)]
fn evaluate<B: Backend>(
    lane: Lane<B>,
    input: &[f32],
    single: SliceMut<B, [f32; 23]>,
    double: SliceMut<B, [f64; 23]>,
) {
    let index = lane.global_index();
    single.write(index, singles(input[index]));
    double.write(index, doubles(input[index].into()));
}

pub fn functions(device: &Device) -> Result<()> {
    let values = Vec::from_iter((1..=64).map(|step| step as f32 / 70.0));
    let (mut single, mut double) = (device.zeros(64)?, device.zeros(64)?);
    evaluate::launch(
        device,
        Grid::workgroups(1),
        &device.upload(&values)?,
        &mut single,
        &mut double,
    )?;
    assert_split(device, device.cpu_mode::<evaluate>());
    for ((x, single), double) in values.into_iter().zip(single.to_vec()?).zip(double.to_vec()?) {
        for (index, expected) in doubles(x.into()).into_iter().enumerate() {
            let error = |found: f64| (found / expected - 1.0).abs();
            assert!(error(single[index].into()) < 1e-6, "f32 function {index} of {x}: {single:?}");
            assert!(error(double[index]) < 1e-13, "f64 function {index} of {x}: {double:?}");
        }
    }
    Ok(())
}

/// Windows passes these integers by address, and returns them in a vector register.
extern "C" fn foreign_quotient(a: i128, b: i128) -> i128 {
    a / b
}

/// On x86-64's baseline, the rounding functions are calls into the system's library.
fn exact_results(&[a, b, c, d]: &[u32; 4]) -> [u64; 20] {
    let (x, y) = (a as i32 as f32 / 65536.0, f64::from(b as i32) / 1024.0);
    let wide = (u128::from(a) << 96 | u128::from(b) << 64 | u128::from(c) << 32) + 1;
    let divisor = u128::from(d) << (c % 64) | 1;
    let fold = |wide: u128| (wide >> 64) as u64 ^ wide as u64;
    let (single, double) = (|x: f32| u64::from(x.to_bits()), f64::to_bits);
    std::hint::spin_loop();
    [
        single(x.floor()),
        single(x.ceil()),
        single(x.trunc()),
        single(x.round()),
        single(x.round_ties_even()),
        single(libm::rintf(x)),
        single(x.mul_add(x, 0.1)),
        single(x.abs().sqrt().max(9.0).min(99.0)),
        single(x % 3.3),
        double(y.floor()),
        double(libm::rint(y)),
        double(y.mul_add(y, 0.1)),
        fold(wide / divisor),
        fold(wide % divisor),
        fold(foreign_quotient(wide as i128, divisor as i128) as u128),
        fold((wide as i128 % divisor as i128) as u128),
        double(wide as f64),
        single(wide as i128 as f32),
        fold((y * 1e25) as i128 as u128),
        fold((x * 1e25) as u128),
    ]
}

pub fn exact(device: &Device) -> Result<()> {
    compare!(check, exact_results: [u32; 4] => [u64; 20]);
    check(device, noise(400).as_chunks().0)
}
