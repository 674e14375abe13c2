//! The float methods of `std` keep the bounds of `docs/rust.md`. The reference for `f32` is the
//! host's `f64` result, and for `f64` the host's own.

use khal::{Device, Grid};
use khal_std::prelude::*;

/// Pairs of arguments: all pairs of special values, then small ones, then ones of every size.
fn arguments() -> Vec<[f32; 2]> {
    let special = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, 1e-40, f32::MAX, f32::INFINITY, f32::NAN];
    let special = special.into_iter().flat_map(|x| [x, -x]);
    let mut pairs: Vec<_> =
        special.clone().flat_map(|x| special.clone().map(move |y| [x, y])).collect();
    let mut state = 1u64;
    let mut word = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 32) as u32
    };
    pairs.extend((0..2000).map(|_| [(); 2].map(|()| word() as i32 as f32 / 5e8)));
    pairs.extend((0..2000).map(|_| [(); 2].map(|()| f32::from_bits(word()))));
    pairs
}

/// The distance from `found` to `exact`, in units of the last of `digits` bits.
fn error(found: f64, exact: f64, rounded: f64, digits: i32, least_normal: f64) -> f64 {
    if !rounded.is_finite() || !found.is_finite() {
        let is_same = found == rounded || (found.is_nan() && rounded.is_nan());
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(exact.abs().max(least_normal).to_bits() & 0x7ff << 52);
    (found - exact).abs() / binade * 2f64.powi(digits - 1)
}

macro_rules! methods {
    ($($name:ident $single:literal $double:literal |$x:ident, $y:tt| $body:expr;)*) => {
        const NAMES: &[(&str, f64, f64)] = &[$((stringify!($name), $single, $double)),*];

        fn singles([x, y]: [f32; 2]) -> [f32; NAMES.len()] {
            [$({ let ($x, $y) = (x, y); $body }),*]
        }

        fn doubles([x, y]: [f64; 2]) -> [f64; NAMES.len()] {
            [$({ let ($x, $y) = (x, y); $body }),*]
        }
    };
}

methods! {
    divide 0.5 0.0 |x, y| x / y;
    remainder 0.0 0.0 |x, y| x % y;
    sqrt 0.5 0.0 |x, _| x.sqrt();
    mul_add 0.5 0.0 |x, y| x.mul_add(y, x);
    floor 0.0 0.0 |x, _| x.floor();
    ceil 0.0 0.0 |x, _| x.ceil();
    round 0.0 0.0 |x, _| x.round();
    round_ties_even 0.0 0.0 |x, _| x.round_ties_even();
    trunc 0.0 0.0 |x, _| x.trunc();
    fract 0.0 0.0 |x, _| x.fract();
    cbrt 1.0 3.0 |x, _| x.cbrt();
    exp 1.5 3.0 |x, _| x.exp();
    exp2 1.5 3.0 |x, _| x.exp2();
    exp_m1 1.5 3.0 |x, _| x.exp_m1();
    ln 1.5 3.0 |x, _| x.ln();
    log2 1.5 3.0 |x, _| x.log2();
    log10 1.5 3.0 |x, _| x.log10();
    ln_1p 1.5 3.0 |x, _| x.ln_1p();
    sin 1.5 3.0 |x, _| x.sin();
    cos 1.5 3.0 |x, _| x.cos();
    tan 4.0 3.0 |x, _| x.tan();
    asin 1.5 3.0 |x, _| x.asin();
    acos 1.5 3.0 |x, _| x.acos();
    atan 2.0 3.0 |x, _| x.atan();
    atan2 2.0 3.0 |x, y| x.atan2(y);
    hypot 1.5 3.0 |x, y| x.hypot(y);
    powf 2.0 3.0 |x, y| x.powf(y);
    sinh 2.0 3.0 |x, _| x.sinh();
    cosh 2.0 3.0 |x, _| x.cosh();
    tanh 2.0 3.0 |x, _| x.tanh();
}

#[kernel(workgroup_size = 64)]
fn all_singles<B: Backend>(
    lane: Lane<B>,
    pairs: &[[f32; 2]],
    out: SliceMut<B, [f32; NAMES.len()]>,
) {
    if let Some(&pair) = pairs.get(lane.global_index()) {
        out.write(lane.global_index(), singles(pair));
    }
}

/// One method to a kernel, since lavapipe's time to compile grows much faster than the code.
#[kernel(workgroup_size = 64)]
fn one_double<B: Backend, const METHOD: usize>(
    lane: Lane<B>,
    pairs: &[[f64; 2]],
    out: SliceMut<B, f64>,
) {
    if let Some(&pair) = pairs.get(lane.global_index()) {
        out.write(lane.global_index(), doubles(pair)[METHOD]);
    }
}

/// Whether `device` may take an `f32` denormal for zero.
fn flushes(device: &Device) -> bool {
    let info = device.info();
    matches!(info.target, Some("spirv" | "webgpu"))
        && !info.features.iter().any(|feature| feature == "shaderDenormPreserveFloat32")
}

fn single_precision(device: &Device) -> khal::Result<()> {
    let pairs = arguments();
    let mut out = device.zeros(pairs.len())?;
    all_singles::launch(device, Grid::covering(pairs.len()), &device.upload(&pairs)?, &mut out)?;
    let info = device.info();
    for (pair, found) in pairs.into_iter().zip(out.to_vec()?) {
        for ((&(name, bound, _), found), exact) in
            NAMES.iter().zip(found).zip(doubles(pair.map(f64::from)))
        {
            // The CPU runs the host's own maths library.
            let bound = if info.target.is_none() && bound > 0.5 { bound.max(3.0) } else { bound };
            let rounded = exact as f32;
            let is_excused =
                flushes(device) && [pair[0], pair[1], rounded].iter().any(|x| x.is_subnormal());
            let error = error(found.into(), exact, rounded.into(), 24, f32::MIN_POSITIVE.into());
            assert!(
                error <= bound || is_excused,
                "{name}{pair:?} is {found:e}, {error} ULP from {exact:e}"
            );
        }
    }
    Ok(())
}

fn double_precision(device: &Device) -> khal::Result<()> {
    let mut pairs: Vec<_> = arguments().into_iter().map(|pair| pair.map(f64::from)).collect();
    pairs.extend(pairs.clone().into_iter().map(|pair| pair.map(|x| x.powi(7) / 3.0)));
    let (input, mut out) = (device.upload(&pairs)?, device.zeros(pairs.len())?);
    let exact: Vec<_> = pairs.iter().map(|&pair| doubles(pair)).collect();
    let mut results = Vec::new();
    macro_rules! run {
        ($($method:literal)*) => {$(
            one_double::<$method>::launch(device, Grid::covering(pairs.len()), &input, &mut out)?;
            results.push(out.to_vec()?);
        )*};
    }
    run!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29);
    for (method, &(name, _, bound)) in NAMES.iter().enumerate() {
        for ((pair, &found), exact) in pairs.iter().zip(&results[method]).zip(&exact) {
            let exact = exact[method];
            let error = error(found, exact, exact, 53, f64::MIN_POSITIVE);
            assert!(error <= bound, "{name}{pair:?} is {found:e}, {error} ULP from {exact:e}");
        }
    }
    Ok(())
}

/// `std` writes these with other methods, so the reference is the host's result of the same type.
const COMPOSED: [(&str, f64); 5] =
    [("asinh", 4.0), ("acosh", 4.0), ("atanh", 4.0), ("log", 5.0), ("powi", 0.0)];

/// A width of float, for [`composed_methods`].
trait Float: khal_std::Pod + Send + Sync + From<f32> + Into<f64> {
    const DIGITS: i32;
    const LEAST_NORMAL: f64;

    fn composed(method: usize, pair: [f32; 2]) -> Self;
}

macro_rules! floats {
    ($($type:ident)*) => {$(
        impl Float for $type {
            const DIGITS: i32 = $type::MANTISSA_DIGITS as i32;
            const LEAST_NORMAL: f64 = $type::MIN_POSITIVE as f64;

            fn composed(method: usize, pair: [f32; 2]) -> Self {
                let [x, y] = pair.map(Self::from);
                match method {
                    0 => x.asinh(),
                    1 => x.acosh(),
                    2 => x.atanh(),
                    3 => x.log(y),
                    _ => x.powi((y * 9.0) as i32),
                }
            }
        }
    )*};
}

floats!(f32 f64);

#[kernel(workgroup_size = 64)]
fn one_composed<B: Backend, T: Float, const METHOD: usize>(
    lane: Lane<B>,
    pairs: &[[f32; 2]],
    out: SliceMut<B, T>,
) {
    if let Some(&pair) = pairs.get(lane.global_index()) {
        out.write(lane.global_index(), T::composed(METHOD, pair));
    }
}

fn composed_methods<T: Float>(device: &Device) -> khal::Result<()> {
    let mut pairs = arguments();
    // A device may flush denormals, and these formulas make them of very large numbers too.
    pairs.retain(|pair| pair.iter().all(|x| !x.is_subnormal() && !x.recip().is_subnormal()));
    let (input, mut out) = (device.upload(&pairs)?, device.zeros::<T>(pairs.len())?);
    let mut results = Vec::new();
    macro_rules! run {
        ($($method:literal)*) => {$(
            one_composed::<T, $method>::launch(device, Grid::covering(pairs.len()), &input, &mut out)?;
            results.push(out.to_vec()?);
        )*};
    }
    run!(0 1 2 3 4);
    let is_extreme =
        |x: f64| x.abs() < T::LEAST_NORMAL * 4.0 || x.abs() > f64::from(f32::MAX) / 4.0;
    for (method, (name, bound)) in COMPOSED.into_iter().enumerate() {
        for (&pair, &found) in pairs.iter().zip(&results[method]) {
            let (found, host) = (found.into(), T::composed(method, pair).into());
            let is_excused =
                size_of::<T>() == 4 && flushes(device) && is_extreme(host) && is_extreme(found);
            let error = error(found, host, host, T::DIGITS, T::LEAST_NORMAL);
            assert!(
                error <= bound || is_excused,
                "{name}{pair:?} is {found:e}, {error} ULP from {host:e}"
            );
        }
    }
    Ok(())
}

#[kernel(workgroup_size = 64, fast_math)]
fn approximate<B: Backend>(lane: Lane<B>, input: &[f32], out: SliceMut<B, [f32; 6]>) {
    let x = input[lane.global_index()];
    out.write(lane.global_index(), [x.exp(), x.ln(), x.sin(), x.cos(), x.sqrt(), 3.0 / x]);
}

/// The bound is Vulkan's for its sine and cosine, the loosest of those that a device owes.
fn fast_math(device: &Device) -> khal::Result<()> {
    let input: Vec<f32> = (1..=3072).map(|step| step as f32 / 1000.0).collect();
    let mut out = device.zeros(input.len())?;
    approximate::launch(device, Grid::covering(input.len()), &device.upload(&input)?, &mut out)?;
    for (x, found) in input.into_iter().map(f64::from).zip(out.to_vec()?) {
        let exact = [x.exp(), x.ln(), x.sin(), x.cos(), x.sqrt(), 3.0 / x];
        let is_near = |(found, exact): (&f32, f64)| {
            (f64::from(*found) - exact).abs() <= exact.abs().max(1.0) / 2048.0
        };
        assert!(found.iter().zip(exact).all(is_near), "{found:?} is far from {exact:?}");
    }
    Ok(())
}

pub const TESTS: &[(&str, khal_test::DeviceTest)] = &[
    ("accuracy::f32", single_precision),
    ("accuracy::f64", double_precision),
    ("accuracy::composed_f32", composed_methods::<f32>),
    ("accuracy::composed_f64", composed_methods::<f64>),
    ("accuracy::fast_math", fast_math),
];
