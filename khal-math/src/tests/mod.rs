//! Seeded comparisons with the host. `KHAL_MATH_SAMPLES` sets the number of arguments for each function.

mod bounds;
mod exact;

use std::cell::Cell;

thread_local! {
    static ESTIMATE_ERROR: Cell<i32> = const { Cell::new(0) };
    /// Whether `mad` rounds once, and whether the library is told so.
    pub static FUSES: Cell<bool> = const { Cell::new(false) };
    pub static IS_FUSED: Cell<bool> = const { Cell::new(false) };
    pub static IS_CLOSE: Cell<bool> = const { Cell::new(false) };
    /// Whether `fma` takes an `f32` denormal for zero.
    pub static FLUSHES: Cell<bool> = const { Cell::new(false) };
}

/// Runs `test` as each kind of device would: with poor estimates, and with and without fusing.
fn on_each_device(mut test: impl FnMut()) {
    for (error, fuses, is_fused, is_close) in [
        (-3, false, false, false),
        (3, false, false, false),
        (-3, true, false, false),
        (3, true, true, false),
        (-3, true, true, true),
        (3, true, true, true),
    ] {
        IS_CLOSE.set(is_close);
        ESTIMATE_ERROR.set(error);
        FUSES.set(fuses);
        IS_FUSED.set(is_fused);
        test();
    }
}

/// Runs `test` with no fused instruction, with one, and with one that flushes denormals.
fn with_each_fma(mut test: impl FnMut()) {
    for (is_fused, flushes) in [(false, false), (true, false), (true, true)] {
        FUSES.set(is_fused);
        IS_FUSED.set(is_fused);
        FLUSHES.set(flushes);
        test();
    }
}

/// Moves an estimate by the number of floats that the running test asks for.
pub(crate) fn perturb(estimate: f32) -> f32 {
    if !estimate.is_normal() {
        return estimate;
    }
    f32::from_bits(estimate.to_bits().wrapping_add_signed(ESTIMATE_ERROR.get()))
}

/// The float that is furthest from `exact` within `ulps`, on the side that the running test asks for.
pub(crate) fn within(ulps: f64, exact: f64) -> f32 {
    if !(exact as f32).is_normal() {
        return exact as f32;
    }
    let ulp = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()) * f64::from(f32::EPSILON);
    let steps = match ESTIMATE_ERROR.get() {
        ..0 => (exact / ulp - ulps).ceil(),
        _ => (exact / ulp + ulps).floor(),
    };
    (steps * ulp) as f32
}

fn samples() -> usize {
    std::env::var("KHAL_MATH_SAMPLES")
        .map_or(50_000, |text| text.parse().expect("a number of samples"))
}

/// A SplitMix64 generator.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn between(&mut self, least: f64, most: f64) -> f64 {
        least + (most - least) * (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Bits that often have long runs of ones or zeros, which make ties and carries.
    fn pattern(&mut self) -> u64 {
        let (bits, run) = (self.next(), u64::MAX >> (self.next() % 64) << (self.next() % 40));
        [bits, bits | run, bits & !run, bits & run, bits << (self.next() % 64)]
            [self.next() as usize % 5]
    }

    fn wide(&mut self) -> u128 {
        (u128::from(self.pattern()) << 64 | u128::from(self.pattern())) >> (self.next() % 128)
    }

    fn single(&mut self) -> f32 {
        f32::from_bits((self.pattern() >> 32) as u32)
    }

    fn double(&mut self) -> f64 {
        f64::from_bits(self.pattern())
    }
}

/// The special and boundary values of a float type, with both signs.
macro_rules! edges {
    ($float:ident) => {{
        let (tiny, least) = ($float::from_bits(1), $float::MIN_POSITIVE);
        let small = [
            0.0,
            tiny,
            3.0 * tiny,
            least.next_down(),
            least,
            $float::EPSILON,
            $float::next_down(0.5),
        ];
        let middle =
            [0.5, $float::next_down(1.0), 1.0, $float::next_up(1.0), 1.5, 2.0, 2.5, 3.0, 10.0];
        let odd = 1.0 / $float::EPSILON + 1.0;
        let large =
            [$float::next_down(4.0), odd, 2.0 * odd, $float::MAX, $float::INFINITY, $float::NAN];
        [&small[..], &middle, &large]
            .concat()
            .into_iter()
            .flat_map(|x| [x, -x])
            .collect::<Vec<$float>>()
    }};
}
use edges;
