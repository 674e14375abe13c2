//! The functions that must match the host bit for bit.

use std::hint::black_box;

use super::{ESTIMATE_ERROR, Random, edges, samples, with_each_fma};
use crate::*;

macro_rules! assert_same {
    ($got:expr, $want:expr, $arguments:expr) => {{
        let (got, want) = ($got, $want);
        let same = got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan());
        assert!(same, "{} is {got:e}, not {want:e}, at {:?}", stringify!($got), $arguments);
    }};
}

macro_rules! float_tests {
    ($draw:ident, $float:ident: $div:ident, $sqrt:ident, $fma:ident, $fmod:ident, $ldexp:ident,
     $round:ident, $fdim:ident, $powi:ident, $to_u128:ident, $to_i128:ident) => {
        mod $draw {
            use super::*;

            fn pairs() -> impl Iterator<Item = ($float, $float)> {
                let mut random = Random(4);
                let corners = edges!($float)
                    .into_iter()
                    .flat_map(|x| edges!($float).into_iter().map(move |y| (x, y)));
                corners.chain((0..samples()).map(move |_| (random.$draw(), random.$draw())))
            }

            #[test]
            fn division_and_root_survive_poor_estimates() {
                with_each_fma(division_and_root);
            }

            fn division_and_root() {
                for error in [-5, -4, -1, 0, 2, 4, 5] {
                    ESTIMATE_ERROR.set(error);
                    for (x, y) in pairs() {
                        assert_same!($div(x, y), x / y, (x, y, error));
                        assert_same!($div(x * y, y), x * y / y, (x, y, error));
                        // This quotient is next to a tie.
                        let near_tie = x.mul_add(y, (x.next_up() - x) * 0.5 * y);
                        assert_same!($div(near_tie, y), near_tie / y, (x, y, error));
                        // Squares, and products of neighbours, have roots next to a float or a tie.
                        for x in [x, x * x, x * x.next_up()] {
                            assert_same!($sqrt(x), x.sqrt(), (x, error));
                        }
                    }
                }
                ESTIMATE_ERROR.set(0);
            }

            #[test]
            fn multiply_add_rounds_once() {
                with_each_fma(multiply_add);
            }

            fn multiply_add() {
                let (mut random, edges) = (Random(5), edges!($float));
                for (i, (x, y)) in pairs().enumerate() {
                    let near = x * y * random.between(-60.0, 60.0).round().exp2() as $float;
                    let addends = [random.$draw(), -(x * y), (-x * y).next_up(), near, -near, 0.0];
                    let corners = if i < edges.len().pow(2) { &edges[..] } else { &[] };
                    for &z in addends.iter().chain(corners) {
                        assert_same!($fma(x, y, z), x.mul_add(y, z), (x, y, z));
                    }
                }
            }

            #[test]
            fn remainders_match() {
                let mut random = Random(12);
                let near_multiples = (0..samples()).map(|_| {
                    let y = random.between(-70.0, 70.0).exp2();
                    let halves = random.between(-1.0, 21.0).exp2().floor();
                    let x = ((y * halves / 2.0) as $float).to_bits() as u64 + random.next() % 5;
                    (-$float::from_bits(x.saturating_sub(2) as _), y as $float)
                });
                for (x, y) in pairs().chain(near_multiples) {
                    with_each_fma(|| assert_same!($fmod(x, y), x % y, (x, y)));
                }
            }

            #[test]
            fn other_operations_match() {
                let mut random = Random(6);
                for (x, y) in pairs() {
                    assert_same!($fdim(x, y), libm::$fdim(x, y), (x, y));
                    let n = random.next() as i32 >> (random.next() % 32);
                    assert_same!($ldexp(x, n), libm::$ldexp(x, n), (x, n));
                    let modest = random.between(-2.0, 2.0) as $float;
                    for x in [x, modest, $ldexp(modest, n % 132), (n >> 8) as $float + 0.5] {
                        assert_same!($powi(x, n), x.powi(black_box(n)), (x, n));
                        assert_same!($round(x), x.round(), x);
                        assert_eq!(($to_u128(x), $to_i128(x)), (x as u128, x as i128), "at {x:e}");
                    }
                }
            }
        }
    };
}

float_tests!(single, f32: divf, sqrtf, fmaf, fmodf, ldexpf, roundf, fdimf, powif, f32_to_u128, f32_to_i128);
float_tests!(double, f64: div, sqrt, fma, fmod, ldexp, round, fdim, powi, f64_to_u128, f64_to_i128);

#[test]
fn nearly_all_ordinary_quotients_and_roots_take_the_short_path() {
    let mut random = Random(11);
    super::FUSES.set(true);
    super::IS_FUSED.set(true);
    ESTIMATE_ERROR.set(1);
    let takes_long = |_: &u32| {
        let [a, b] = [(); 2].map(|()| random.between(-30.0, 30.0).exp2());
        let single =
            bracket::quotient_single(a as f32, -b as f32).and(bracket::root_single(a as f32));
        single.and(bracket::quotient_double(-a, b)).and(bracket::root_double(b)).is_none()
    };
    assert!((0..100_000).filter(takes_long).count() <= 10);
}

fn integers(seed: u64) -> impl Iterator<Item = u128> {
    let mut random = Random(seed);
    let powers = (0..128).flat_map(|n| [(1 << n) - 1, 1 << n, (1 << n) + 1, u128::MAX << n]);
    // Half way between two floats of either width, and one to each side.
    let ties = (1..75).flat_map(|n| [24, 53].map(|digits| ((1u128 << digits) + 1) << n));
    let ties = ties.flat_map(|tie| [tie - 1, tie, tie + 1]);
    powers.chain(ties).chain((0..samples()).map(move |_| random.wide()))
}

#[test]
fn integers_convert_as_casts_do() {
    for x in integers(7).flat_map(|x| [x, x.wrapping_neg()]) {
        assert_same!(u128_to_f32(x), x as f32, x);
        assert_same!(u128_to_f64(x), x as f64, x);
        assert_same!(i128_to_f32(x as i128), x as i128 as f32, x);
        assert_same!(i128_to_f64(x as i128), x as i128 as f64, x);
        assert_same!(u64_to_f32(x as u64), x as u64 as f32, x);
        assert_same!(i64_to_f32(x as i64), x as i64 as f32, x);
    }
}

#[test]
fn wide_division_matches() {
    for (a, b) in
        integers(8).zip(integers(9).skip(1)).flat_map(|(a, b)| [(a, b), (!a, b), (b, a), (!a, !b)])
    {
        if b == 0 {
            // The value is unspecified, but the call must end.
            black_box(udiv128(a, b));
            continue;
        }
        assert_eq!((udiv128(a, b), urem128(a, b)), (a / b, a % b), "at {a}, {b}");
        let (a, b) = (a as i128, b as i128);
        assert_eq!(
            (sdiv128(a, b), srem128(a, b)),
            (a.wrapping_div(b), a.wrapping_rem(b)),
            "at {a}, {b}"
        );
    }
}
