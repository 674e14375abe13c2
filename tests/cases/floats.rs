// Float operations whose results IEEE 754 fixes. Only `denormal_operands` meets a denormal,
// and no result depends on the bits of a computed NaN. Each width is a case of its own, since WebGPU
// has no `f64`.

fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// The `n`th of a run of words that differs for each `x`.
fn word(x: u32, n: u32, data: &[u32]) -> u32 {
    mix(data[(x.wrapping_add(n * 7) % 64) as usize], x ^ n)
}

trait Digest {
    fn digest(self) -> u32;
}

impl Digest for f32 {
    fn digest(self) -> u32 {
        let magnitude = self.to_bits() << 1;
        if magnitude > f32::INFINITY.to_bits() << 1 { 1 } else { self.to_bits() }
    }
}

impl Digest for f64 {
    fn digest(self) -> u32 {
        let magnitude = self.to_bits() << 1;
        if magnitude > f64::INFINITY.to_bits() << 1 { 1 } else { self.to_bits().digest() }
    }
}

impl Digest for u32 {
    fn digest(self) -> u32 {
        self
    }
}

impl Digest for u64 {
    fn digest(self) -> u32 {
        mix((self >> 32) as u32, 0) ^ self as u32
    }
}

impl Digest for u128 {
    fn digest(self) -> u32 {
        mix(((self >> 64) as u64).digest(), 0) ^ (self as u64).digest()
    }
}

macro_rules! digest {
    ($($value:expr),+ $(,)?) => { [$(Digest::digest($value)),+].into_iter().fold(0, mix) };
}

/// A special value, a multiple of one half, or any number from `2^-30` to `2^34` in magnitude.
fn single(x: u32, n: u32, data: &[u32]) -> f32 {
    const SPECIAL: [f32; 8] =
        [0.0, -0.0, 1.0, -0.499_999_97, 8_388_609.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let v = word(x, n, data);
    match word(x, n + 9, data) % 6 {
        0 => SPECIAL[(v % 8) as usize],
        1 => (v as i32 >> 26) as f32 * 0.5,
        _ => f32::from_bits((v & 0x9fff_ffff) + (97 << 23)),
    }
}

/// The same kinds of value, of which the last has all 53 bits and goes from `2^-60` to `2^68`.
fn double(x: u32, n: u32, data: &[u32]) -> f64 {
    if word(x, n + 9, data) % 6 < 2 {
        return single(x, n, data).into();
    }
    let high = (word(x, n, data) & 0x87ff_ffff) + (963 << 20);
    f64::from_bits(u64::from(high) << 32 | u64::from(word(x, n + 18, data)))
}

/// Hashes a list of expressions in three operands, as `f64` if `WIDE` and otherwise as `f32`.
macro_rules! at_width {
    ($x:ident, $data:ident, |$a:pat_param, $b:pat_param, $c:pat_param| [$($value:expr),+ $(,)?]) => {
        if WIDE {
            let [$a, $b, $c] = [3, 4, 5].map(|n| double($x, n, $data));
            digest!($($value),+)
        } else {
            let [$a, $b, $c] = [0, 1, 2].map(|n| single($x, n, $data));
            digest!($($value),+)
        }
    };
}

// Sums and products that must not be fused, reordered or simplified
fn float_arithmetic<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, c| [
        a + b,
        a - b,
        a * b,
        a * b + c,
        (a + b) - b,
        a * c + b * c,
        a + 0.0,
        a * 0.0,
        0.0 - a
    ])
}

pub fn case_float_arithmetic_f32(x: u32, data: &[u32]) -> u32 {
    float_arithmetic::<false>(x, data)
}

pub fn case_float_arithmetic_f64(x: u32, data: &[u32]) -> u32 {
    float_arithmetic::<true>(x, data)
}

// Correctly rounded division and square root
fn divide_and_root<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, c| [
        a / b,
        a / 3.0,
        c.recip(),
        a.sqrt(),
        1.0 / b.abs().sqrt(),
        (c * c).sqrt()
    ])
}

pub fn case_divide_and_root_f32(x: u32, data: &[u32]) -> u32 {
    divide_and_root::<false>(x, data)
}

pub fn case_divide_and_root_f64(x: u32, data: &[u32]) -> u32 {
    divide_and_root::<true>(x, data)
}

// Multiply-add with one rounding, which recovers a product's error
fn fused_multiply_add<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, c| [a.mul_add(b, c), a.mul_add(b, -(a * b)), c.mul_add(0.1, 1.0)])
}

pub fn case_fused_multiply_add_f32(x: u32, data: &[u32]) -> u32 {
    fused_multiply_add::<false>(x, data)
}

pub fn case_fused_multiply_add_f64(x: u32, data: &[u32]) -> u32 {
    fused_multiply_add::<true>(x, data)
}

// Constant operands, which an optimiser or a driver may fold with two roundings
fn constant_operands<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    let (a, b) = (single(x, 0, data), double(x, 1, data));
    if WIDE {
        return digest!(0.1f64.mul_add(0.3, b * 1e-18 - 0.03), b.mul_add(0.3, -0.0), b / 7.0, 3.0 / b);
    }
    digest!(0.1f32.mul_add(0.3, a * 1e-9 - 0.03), a.mul_add(0.3, 0.0), a / 7.0, 3.0 / a)
}

pub fn case_constant_operands_f32(x: u32, data: &[u32]) -> u32 {
    constant_operands::<false>(x, data)
}

pub fn case_constant_operands_f64(x: u32, data: &[u32]) -> u32 {
    constant_operands::<true>(x, data)
}

// Rounding to whole numbers, with halves and the sign of zero
fn rounding<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, _| [
        a.floor(),
        a.ceil(),
        a.trunc(),
        a.round(),
        a.round_ties_even(),
        b.fract()
    ])
}

pub fn case_rounding_f32(x: u32, data: &[u32]) -> u32 {
    rounding::<false>(x, data)
}

pub fn case_rounding_f64(x: u32, data: &[u32]) -> u32 {
    rounding::<true>(x, data)
}

// Exact remainders, also of operands far apart in size
fn remainders<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, c| [a % b, c % 1.0, a.rem_euclid(c), b.div_euclid(c)])
}

pub fn case_remainders_f32(x: u32, data: &[u32]) -> u32 {
    remainders::<false>(x, data)
}

pub fn case_remainders_f64(x: u32, data: &[u32]) -> u32 {
    remainders::<true>(x, data)
}

// Ordered and unordered comparisons, and the total order
fn float_comparisons<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, c| [
        [a < b, a <= b, a > b, a >= b, a == b, a != b, c == 0.0]
            .into_iter()
            .fold(0, |h, t| 2 * h + u32::from(t)),
        a.partial_cmp(&c).map_or(7, |order| order as u32),
        if b.is_nan() || c.is_nan() { 7 } else { b.total_cmp(&c) as u32 },
        if a < b { a } else { b },
        a.min(b) + 0.0,
        a.max(c) + 0.0,
        b.clamp(-2.5, 1000.0),
    ])
}

pub fn case_float_comparisons_f32(x: u32, data: &[u32]) -> u32 {
    float_comparisons::<false>(x, data)
}

pub fn case_float_comparisons_f64(x: u32, data: &[u32]) -> u32 {
    float_comparisons::<true>(x, data)
}

// Signs, classes and neighbours
fn signs_and_classes<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, c| [
        -a,
        a.abs(),
        a.signum(),
        if b.is_nan() { b } else { a.copysign(b) },
        c.classify() as u32,
        u32::from(c.is_finite()) + 2 * u32::from(c.is_normal()) + 4 * u32::from(c.is_infinite()),
        u32::from(!b.is_nan() && b.is_sign_negative()),
        if c == 0.0 { c } else { c.next_up() },
        if WIDE { a.midpoint(b) } else { a },
        b.to_degrees(),
    ])
}

pub fn case_signs_and_classes_f32(x: u32, data: &[u32]) -> u32 {
    signs_and_classes::<false>(x, data)
}

pub fn case_signs_and_classes_f64(x: u32, data: &[u32]) -> u32 {
    signs_and_classes::<true>(x, data)
}

// Saturating casts to every width up to 64 bits
fn float_to_integer<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    at_width!(x, data, |a, b, _| [
        u32::from(a as u8),
        a as i8 as u32,
        u32::from(a as u16),
        a as i16 as u32,
        a as u32,
        a as i32 as u32,
        (a * b) as u64,
        (a * b) as i64 as u64,
    ])
}

pub fn case_float_to_integer_f32(x: u32, data: &[u32]) -> u32 {
    float_to_integer::<false>(x, data)
}

pub fn case_float_to_integer_f64(x: u32, data: &[u32]) -> u32 {
    float_to_integer::<true>(x, data)
}

// Integers rounded to floats, half-way cases included
fn integer_to_float<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    let v = word(x, 0, data);
    let long = (u64::from(v) << 32 | u64::from(word(x, 1, data))) >> (x % 40);
    let tie = (u64::from(v | 1 << 31) >> 7 | 1) << 39 | u64::from(x & 1);
    if WIDE {
        return digest!(f64::from(v as i32), long as f64, !long as i64 as f64);
    }
    digest!(
        v as f32,
        v as i32 as f32,
        f32::from(v as i8),
        f32::from(v as u16),
        long as f32,
        tie as f32,
        !long as i64 as f32,
        tie as i64 as f32
    )
}

pub fn case_integer_to_float_f32(x: u32, data: &[u32]) -> u32 {
    integer_to_float::<false>(x, data)
}

pub fn case_integer_to_float_f64(x: u32, data: &[u32]) -> u32 {
    integer_to_float::<true>(x, data)
}

// Casts between floats and 128-bit integers
fn wide_float_casts<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    let wide = (0..4).fold(0u128, |w, n| w << 32 | u128::from(word(x, n, data))) >> (x % 128);
    let tie = (wide >> 104 << 1 | 1 << 24 | 1) << 100 | u128::from(x & 1);
    let to_float = match WIDE {
        true => digest!(wide as f64, !wide as i128 as f64),
        false => digest!(wide as f32, tie as f32, !wide as f32, !wide as i128 as f32),
    };
    to_float
        ^ at_width!(x, data, |a, b, _| [
            a as u128,
            b as i128 as u128,
            (a * 1e30) as u128,
            (b * 1e30) as i128 as u128
        ])
}

pub fn case_wide_float_casts_f32(x: u32, data: &[u32]) -> u32 {
    wide_float_casts::<false>(x, data)
}

pub fn case_wide_float_casts_f64(x: u32, data: &[u32]) -> u32 {
    wide_float_casts::<true>(x, data)
}

// Narrowing that rounds or overflows, and widening
pub fn case_float_widths(x: u32, data: &[u32]) -> u32 {
    let (a, b) = (single(x, 0, data), double(x, 1, data));
    let half_way = f64::from_bits(f64::from(a).to_bits() | u64::from(a.is_normal()) << 28);
    let narrowed = digest!(b as f32, (b * 1e30) as f32, half_way as f32, (f64::from(a) * 0.1) as f32);
    // `std` finds the midpoint of two `f32`s in `f64`.
    digest!(narrowed, f64::from(a), a.midpoint(single(x, 2, data)))
}

// Whole powers with a run-time exponent
fn whole_powers<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    let (v, n) = (word(x, 0, data), (x % 41) as i32 - 20);
    let base = f32::from_bits((v & 0x80ff_ffff) + (126 << 23));
    if WIDE { digest!(f64::from(base).powi(7 * n)) } else { digest!(base.powi(n)) }
}

pub fn case_whole_powers_f32(x: u32, data: &[u32]) -> u32 {
    whole_powers::<false>(x, data)
}

pub fn case_whole_powers_f64(x: u32, data: &[u32]) -> u32 {
    whole_powers::<true>(x, data)
}

// Denormals in the operations that keep them on every device
fn denormal_operands<const WIDE: bool>(x: u32, data: &[u32]) -> u32 {
    let (v, w) = (word(x, 0, data), word(x, 1, data));
    let (a, b) = (f32::from_bits((v & 0x80ff_ffff) >> (x % 20)), f32::from_bits(w & 0x01ff_ffff));
    let (c, d) = (f64::from_bits(u64::from(v) << (x % 23)), f64::from_bits(u64::from(w) << 22));
    let (scale, wide_scale) = (single(x, 2, data), double(x, 3, data));
    if !WIDE {
        return digest!(a / b, b / scale, a.sqrt(), b % a);
    }
    // WebGPU may flush those of `mul_add`, so it is in the case that WebGPU refuses.
    digest!(a.mul_add(scale, b), c / d, d / wide_scale, c.sqrt(), c.mul_add(wide_scale, d), d % c)
}

pub fn case_denormal_operands_f32(x: u32, data: &[u32]) -> u32 {
    denormal_operands::<false>(x, data)
}

pub fn case_denormal_operands_f64(x: u32, data: &[u32]) -> u32 {
    denormal_operands::<true>(x, data)
}
