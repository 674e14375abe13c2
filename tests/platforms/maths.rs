//! Operations that become calls, whose names and conventions differ among systems.

use khal::{Device, Result};

use crate::common::{compare, noise};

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

pub(crate) use elementary;

/// Defines `async fn $name(device)`, which checks each elementary function of `$float` against the host's `f64`.
macro_rules! within {
    ($name:ident, $float:ty, $error:literal) => {
        pub async fn $name(device: &khal::Device) -> khal::Result<()> {
            use khal_std::prelude::*;

            #[kernel(workgroup_size = 64)]
            fn evaluate<B: Backend>(lane: Lane<B>, input: &[f32], mut output: Own<[$float; 23]>) {
                let x = <$float>::from(input[lane.global_index()]);
                *output = $crate::maths::elementary!(x);
            }

            let values = Vec::from_iter((1..=64).map(|step| step as f32 / 70.0));
            let (input, mut output) = (device.upload(&values)?, device.zeros(64)?);
            evaluate::launch(device, khal::Grid::workgroups(1), &input, &mut output)?;
            $crate::common::assert_split(device, device.cpu_mode::<evaluate>());
            for (x, found) in values.into_iter().map(f64::from).zip(output.to_vec_async().await?) {
                for (index, expected) in $crate::maths::elementary!(x).into_iter().enumerate() {
                    let error = (f64::from(found[index]) / expected - 1.0).abs();
                    assert!(error < $error, "function {index} of {x}: {found:?}");
                }
            }
            Ok(())
        }
    };
}
#[cfg(not(target_family = "wasm"))]
pub(crate) use within;

within!(singles, f32, 1e-6);

/// Windows passes these integers by address, and returns them in a vector register.
extern "C" fn foreign_quotient(a: i128, b: i128) -> i128 {
    a / b
}

/// On x86-64's baseline, the rounding functions are calls into the system's library.
#[allow(clippy::manual_clamp, reason = "it tests `max` and `min`")]
fn exact_results(&[a, b, c, d]: &[u32; 4]) -> [u64; 15] {
    let x = a as i32 as f32 / 65536.0;
    let wide = (u128::from(a) << 96 | u128::from(b) << 64 | u128::from(c) << 32) + 1;
    let divisor = u128::from(d) << (c % 64) | 1;
    let fold = |wide: u128| (wide >> 64) as u64 ^ wide as u64;
    let single = |x: f32| u64::from(x.to_bits());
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
        fold(wide / divisor),
        fold(wide % divisor),
        fold(foreign_quotient(wide as i128, divisor as i128) as u128),
        fold((wide as i128 % divisor as i128) as u128),
        single(wide as i128 as f32),
        fold((x * 1e25) as u128),
    ]
}

pub async fn exact(device: &Device) -> Result<()> {
    compare!(check, exact_results: [u32; 4] => [u64; 15]);
    check(device, noise(400).as_chunks().0).await
}
