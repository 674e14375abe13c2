//! The error bounds of the transcendental functions.

use std::f64::consts::FRAC_PI_2;

use super::{Random, edges, samples};
use crate::*;

/// The error of `got` in ULP. It is infinite if a NaN, an infinity or the sign of a zero is wrong.
fn error(got: f32, want: f64) -> f64 {
    let rounded = want as f32;
    if want.is_nan() || got.is_nan() {
        return if want.is_nan() == got.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if want == 0.0 || rounded.is_infinite() || got.is_sign_negative() != want.is_sign_negative() {
        return if got.to_bits() == rounded.to_bits() { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(want.to_bits() & f64::INFINITY.to_bits());
    (f64::from(got) - want).abs() / (binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON))
}

/// Any float, or one from the ranges where functions change method or lose digits.
fn argument(random: &mut Random) -> f32 {
    let near = |random: &mut Random, x: f64| {
        x + random.between(-1.0, 1.0) * random.between(-24.0, 0.0).exp2()
    };
    (match random.next() % 8 {
        0 | 1 => return random.single(),
        2 | 3 => random.between(-1.0, 1.0),
        4 => random.between(-4.0, 4.0),
        5 => random.between(-160.0, 160.0),
        6 => near(random, 1.0),
        _ => random.between(-15.0, 15.0).exp2(),
    }) as f32
}

fn assert_bound<A: Copy + std::fmt::Debug>(
    name: &str,
    bound: f64,
    errors: impl Iterator<Item = (A, f64)>,
) {
    let (at, worst) = errors.max_by(|a, b| a.1.total_cmp(&b.1)).expect("some arguments");
    println!("{name}: {worst:.2} ULP at {at:?}");
    assert!(worst <= bound, "{name} is off by {worst} ULP at {at:?}");
}

fn check_unary(name: &str, ours: fn(f32) -> f32, reference: fn(f64) -> f64, bound: f64) {
    let mut random = Random(1);
    let quarter_turns = (1..5000).map(|k| (f64::from(k) * FRAC_PI_2) as f32);
    // The float closest to a multiple of pi / 2.
    let hardest = 16_367_173.0 * 2f32.powi(72);
    let drawn = (0..samples()).map(|_| argument(&mut random));
    let arguments = edges!(f32).into_iter().chain(quarter_turns).chain([hardest]).chain(drawn);
    assert_bound(name, bound, arguments.map(|x| (x, error(ours(x), reference(x.into())))));
}

fn check_binary(
    name: &str,
    ours: fn(f32, f32) -> f32,
    reference: fn(f64, f64) -> f64,
    bound: f64,
    partner: fn(&mut Random, f64) -> f64,
) {
    let mut random = Random(2);
    let corners =
        edges!(f32).into_iter().flat_map(|x| edges!(f32).into_iter().map(move |y| (x, y)));
    let drawn = (0..samples()).map(|i| {
        let x = argument(&mut random);
        (x, if i % 2 == 0 { argument(&mut random) } else { partner(&mut random, x.into()) as f32 })
    });
    let errors = corners
        .chain(drawn)
        .map(|(x, y)| ((x, y), error(ours(x, y), reference(x.into(), y.into()))));
    assert_bound(name, bound, errors);
}

macro_rules! unary {
    ($($single:ident, $double:ident: $reference:expr, $bound:literal;)+) => {$(
        #[test]
        fn $double() {
            check_unary(stringify!($single), $single, $reference, $bound);
            check_double(stringify!($double), |x, _| crate::$double(x), |x, _| $reference(x));
        }
    )+};
}

/// The host's `f64` functions are inexact too, so this bounds the distance between the two.
fn check_double(name: &str, ours: fn(f64, f64) -> f64, host: fn(f64, f64) -> f64) {
    let mut random = Random(3);
    let mut draw = || f64::from(argument(&mut random)) * random.between(1.0, 1.000_001);
    let distances = (0..samples() / 10).map(|_| {
        let (x, y) = (draw(), draw());
        let (got, want) = (ours(x, y), host(x, y));
        let distance =
            if got.is_nan() && want.is_nan() { 0 } else { got.to_bits().abs_diff(want.to_bits()) };
        ((x, y), distance as f64)
    });
    assert_bound(name, 3.0, distances);
}

/// The C library's inverse hyperbolic functions: those of `std` lose digits near 1.
mod c {
    unsafe extern "C" {
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
    }
}

unary! {
    expf, exp: f64::exp, 1.5;
    exp2f, exp2: f64::exp2, 1.5;
    exp10f, exp10: |x| 10f64.powf(x), 1.5;
    expm1f, expm1: f64::exp_m1, 1.5;
    logf, log: f64::ln, 1.5;
    log2f, log2: f64::log2, 1.5;
    log10f, log10: f64::log10, 1.5;
    log1pf, log1p: f64::ln_1p, 1.5;
    sinf, sin: f64::sin, 1.5;
    cosf, cos: f64::cos, 1.5;
    tanf, tan: f64::tan, 4.0;
    asinf, asin: f64::asin, 1.5;
    acosf, acos: f64::acos, 1.5;
    atanf, atan: f64::atan, 2.0;
    sinhf, sinh: f64::sinh, 2.0;
    coshf, cosh: f64::cosh, 2.0;
    tanhf, tanh: f64::tanh, 2.0;
    asinhf, asinh: |x| c::asinh(x), 2.0;
    acoshf, acosh: |x| c::acosh(x), 2.0;
    atanhf, atanh: |x| c::atanh(x), 2.0;
    cbrtf, cbrt: f64::cbrt, 1.0;
}

#[test]
fn power() {
    // Exponents that spread the result over the whole range of floats.
    check_binary("powf", powf, f64::powf, 2.0, |random, x| {
        random.between(-152.0, 130.0) / x.abs().log2()
    });
    check_binary("powf", powf, f64::powf, 2.0, |random, _| random.between(-40.0, 40.0).round());
    check_double("pow", pow, f64::powf);
}

#[test]
fn double_power_of_a_base_near_one() {
    let mut random = Random(10);
    let distances = (0..samples() / 10).map(|i| {
        let x = 1.0 + random.between(-1.0, 1.0) * random.between(-52.0, -15.0).exp2();
        let y = random.between(-760.0, 720.0) / x.ln();
        let (x, y) = if i % 2 == 0 { (x, y) } else { (-x, y.round()) };
        ((x, y), pow(x, y).to_bits().abs_diff(x.powf(y).to_bits()) as f64)
    });
    assert_bound("pow", 3.0, distances);
}

#[test]
fn angle_and_length() {
    let similar = |random: &mut Random, x: f64| x * random.between(-3.0, 3.0);
    check_binary("atan2f", atan2f, f64::atan2, 2.0, similar);
    check_binary("hypotf", hypotf, f64::hypot, 1.5, similar);
    check_double("atan2", atan2, f64::atan2);
    check_double("hypot", hypot, f64::hypot);
}

#[test]
fn simple_results_are_exact() {
    for n in -149..128 {
        let power = ldexpf(1.0, n);
        assert_eq!((exp2f(n as f32), log2f(power), powf(2.0, n as f32)), (power, n as f32, power));
    }
    for n in 0..=10 {
        let (n, power) = (n as f32, 10u64.pow(n) as f32);
        assert_eq!((exp10f(n), log10f(power), powf(10.0, n)), (power, n, power));
    }
    for n in (-255..256).map(|n| n as f32) {
        assert_eq!((cbrtf(n * n * n), hypotf(3.0 * n, 4.0 * n)), (n, 5.0 * n.abs()));
        assert_eq!((powf(n, 1.0), powf(n, 2.0), powf(n, 3.0)), (n, n * n, n * n * n));
    }
}
