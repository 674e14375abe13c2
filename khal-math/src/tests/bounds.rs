//! The error bounds of the transcendental functions.

use std::f64::consts::FRAC_PI_2;

use super::{Random, edges, on_each_device, samples};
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
    arguments: impl Iterator<Item = A>,
    error: impl Fn(A) -> f64,
) {
    let errors = arguments.map(|argument| {
        let mut worst = 0.0;
        on_each_device(|| worst = error(argument).max(worst));
        (argument, worst)
    });
    let (at, worst) = errors.max_by(|a, b| a.1.total_cmp(&b.1)).expect("some arguments");
    println!("{name}: {worst:.2} ULP at {at:?}");
    assert!(worst <= bound, "{name} is off by {worst} ULP at {at:?}");
}

fn check_unary(name: &str, ours: fn(f32) -> f32, reference: fn(f64) -> f64, bound: f64) {
    let mut random = Random(1);
    let quarter_turns = (1..5000).map(|k| (f64::from(k) * FRAC_PI_2) as f32);
    // The float closest to a multiple of pi / 2, and the worst for `log1pf` with and without fused steps.
    let hardest = [16_367_173.0 * 2f32.powi(72), 0.435_326_6, 0.426_851_18];
    let drawn = (0..samples()).map(|_| argument(&mut random));
    let arguments = edges!(f32).into_iter().chain(quarter_turns).chain(hardest).chain(drawn);
    assert_bound(name, bound, arguments, |x| error(ours(x), reference(x.into())));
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
    let error = |(x, y)| error(ours(x, y), reference(f64::from(x), f64::from(y)));
    assert_bound(name, bound, corners.chain(drawn), error);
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

/// The host's `f64` functions are inexact too, so this is the number of floats between the two results.
fn distance(got: f64, want: f64) -> f64 {
    match (got.is_nan(), want.is_nan()) {
        (false, false) => got.to_bits().abs_diff(want.to_bits()) as f64,
        (true, true) => 0.0,
        _ => f64::INFINITY,
    }
}

fn check_double(name: &str, ours: fn(f64, f64) -> f64, host: fn(f64, f64) -> f64) {
    let mut random = Random(3);
    let corners =
        edges!(f64).into_iter().flat_map(|x| edges!(f64).into_iter().map(move |y| (x, y)));
    let quarter_turns = (1..5000).map(|k| f64::from(k * (k % 300 + 1)) * FRAC_PI_2);
    let mut draw = || match random.next() % 8 {
        // glibc's `pow(x, 0)` is not 1 for a signalling NaN.
        0 => Some(random.double()).filter(|x| !x.is_nan()).unwrap_or(f64::NAN),
        1 => random.between(-1100.0, 1100.0),
        2 => 1.0 + random.between(-1.0, 1.0) * random.between(-53.0, 0.0).exp2(),
        3 => random.between(-60.0, 60.0).exp2(),
        _ => f64::from(argument(&mut random)) * random.between(1.0, 1.000_001),
    };
    let drawn = (0..samples() / 2).map(|_| (draw(), draw()));
    let arguments = corners.chain(quarter_turns.map(|x| (x, x))).chain(drawn);
    assert_bound(name, 3.0, arguments, |(x, y)| distance(ours(x, y), host(x, y)));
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
fn a_sine_and_cosine_together_are_those_apart() {
    on_each_device(|| {
        for x in (0..=u32::MAX).step_by(40_009).map(f32::from_bits).filter(|x| x.is_finite()) {
            let apart = u64::from(cosf(x).to_bits()) << 32 | u64::from(sinf(x).to_bits());
            assert_eq!(sincosf(x), apart, "{x:e}");
        }
    });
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
fn double_powers_over_the_whole_range() {
    let mut random = Random(10);
    let arguments = (0..samples() / 2).map(|i| {
        let x = 1.0 + random.between(-1.0, 1.0) * random.between(-52.0, 0.0).exp2();
        let y = random.between(-760.0, 720.0) / x.ln();
        if i % 2 == 0 { (x, y) } else { (-x, y.round()) }
    });
    assert_bound("pow", 3.0, arguments, |(x, y)| distance(pow(x, y), x.powf(y)));
}

/// glibc is off by 8 ULP here, so the references are from 2,000 bits.
#[test]
fn the_double_closest_to_a_multiple_of_a_quarter_turn() {
    let x = 6_381_956_970_095_103.0 * 2f64.powi(797);
    on_each_device(|| {
        assert!(distance(crate::cos(x), -4.687165924254628e-19) <= 1.0);
        assert!(distance(crate::tan(x), -2.133485385753704e18) <= 3.0);
    });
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
    on_each_device(simple_results);
}

fn simple_results() {
    for n in -1074..1024 {
        let (power, n) = (ldexp(1.0, n), f64::from(n));
        assert_eq!((crate::exp2(n), crate::log2(power), pow(2.0, n)), (power, n, power));
    }
    for n in 0..=22 {
        let (n, power) = (f64::from(n), 10u128.pow(n) as f64);
        assert_eq!((crate::log10(power), pow(10.0, n)), (n, power));
    }
    for n in (-2000..2000).map(f64::from) {
        assert_eq!((crate::cbrt(n * n * n), hypot(3.0 * n, 4.0 * n)), (n, 5.0 * n.abs()));
        assert_eq!((pow(n, 1.0), pow(n, 2.0), pow(n, 3.0)), (n, n * n, n * n * n));
    }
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
