// Every integer operation, at every width from 8 to 128 bits.

fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// The `n`th of a run of words that differs for each `x`.
fn word(x: u32, n: u32, data: &[u32]) -> u32 {
    mix(data[(x.wrapping_add(n * 7) % 64) as usize], x ^ n)
}

/// Mixes in all the bits of a value of any width.
macro_rules! absorb {
    ($hash:ident, $value:expr) => {{
        let value = $value;
        for part in 0..size_of_val(&value).div_ceil(4) as u32 {
            $hash = mix($hash, value.wrapping_shr(32 * part) as u32);
        }
    }};
}

/// An operand of any size, which is often zero, all ones or a limit of its type.
macro_rules! operand {
    ($type:ident, $x:expr, $n:expr, $data:expr) => {{
        let choice = word($x, $n, $data);
        let parts = 1..=$type::BITS.div_ceil(32);
        let bits =
            parts.fold(0, |v: $type, i| v.unbounded_shl(32) | word($x, $n + 2 * i, $data) as $type);
        match choice % 12 {
            0 => 0,
            1 => !0,
            2 => $type::MIN,
            3 => $type::MAX,
            4..8 => bits,
            _ => bits.wrapping_shr(choice >> 8),
        }
    }};
}

/// Hashes a list of expressions in two operands and a count, for each of several types.
macro_rules! each_type {
    ($x:ident, $data:ident, [$($type:ident),+], |$a:ident, $b:ident, $n:pat_param| $values:tt) => {{
        let mut hash = 0;
        $({
            let ($a, $b) = (operand!($type, $x, 0, $data), operand!($type, $x, 1, $data));
            let $n = word($x, 20, $data) % ($type::BITS + 9);
            each_type!(@absorb hash, $values);
        })+
        hash
    }};
    (@absorb $hash:ident, [$($value:expr),+ $(,)?]) => { $(absorb!($hash, $value);)+ };
}

// Wrapping arithmetic, and the flags of overflowing arithmetic
pub fn case_wrapping(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, _| [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_mul(b),
        a.wrapping_neg(),
        u8::from(a.overflowing_add(b).1),
        u8::from(a.overflowing_sub(b).1),
        u8::from(a.overflowing_mul(b).1),
    ])
}

// Checked arithmetic
pub fn case_checked(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, n| [
        a.checked_add(b).unwrap_or(11),
        a.checked_sub(b).unwrap_or(22),
        a.checked_mul(b).unwrap_or(33),
        a.checked_neg().unwrap_or(44),
        a.checked_shl(n).unwrap_or(55),
        a.checked_shr(n).unwrap_or(66),
    ])
}

// Saturating arithmetic
pub fn case_saturating(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, _| [
        a.saturating_add(b),
        a.saturating_sub(b),
        a.saturating_mul(b),
    ])
}

// Division and remainder by run-time values and by constants, up to 64 bits
pub fn case_division(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64], |a, b, _| [
        a.checked_div(b).unwrap_or(1),
        a.checked_rem(b).unwrap_or(2),
        a.checked_div_euclid(b).unwrap_or(3),
        a.checked_rem_euclid(b).unwrap_or(4),
        a.saturating_div(b | 1),
        a / 7,
        a % 10,
        a / 16,
        a % 4,
    ])
}

// The same at 128 bits
pub fn case_wide_division(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u128, i128], |a, b, _| [
        a.checked_div(b).unwrap_or(1),
        a.checked_rem_euclid(b).unwrap_or(2),
        a / 10_000_000_000_000_000_000,
        a % 7,
        a / 1024,
    ])
}

// Shifts and rotations by counts up to and past the width
pub fn case_shifts(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, n| [
        a.wrapping_shl(n),
        a.wrapping_shr(n),
        a.unbounded_shl(n),
        b.unbounded_shr(n),
        a.rotate_left(n),
        b.rotate_right(n),
        a << 3 | b >> 5,
    ])
}

// Bit counts, reversals and logic
pub fn case_bits(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, _| [
        a.count_ones(),
        a.leading_zeros(),
        a.trailing_zeros(),
        b.leading_ones(),
        b.trailing_ones(),
        a.swap_bytes(),
        b.reverse_bits(),
        a & !b,
        a.to_be_bytes()[x as usize % size_of_val(&a)],
    ])
}

// Comparisons, and what is built on them
pub fn case_ordering(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, _| [
        a.cmp(&b) as i8,
        u8::from(a <= b),
        a.min(b),
        a.max(b),
        a.clamp(5, 100),
        a.abs_diff(b),
        a.midpoint(b),
    ])
}

// Operations that only signed types have
pub fn case_signed_only(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [i8, i16, i32, i64, i128, isize], |a, b, _| [
        a.wrapping_abs(),
        a.saturating_abs(),
        a.unsigned_abs(),
        a.saturating_neg(),
        a.signum(),
        a.saturating_add_unsigned(b.cast_unsigned()),
        a.checked_sub_unsigned(b.cast_unsigned()).unwrap_or(1),
    ])
}

// Operations that only unsigned types have
pub fn case_unsigned_only(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, u16, u32, u64, u128, usize], |a, b, n| [
        a.checked_next_power_of_two().unwrap_or(3),
        u8::from(a.is_power_of_two()),
        a.div_ceil(b | 1),
        a.checked_next_multiple_of(24).unwrap_or(1),
        a.saturating_add_signed(b.cast_signed()),
        u8::from(a.carrying_add(b, n % 2 == 0).1),
        a.borrowing_sub(b, n % 2 == 0).0,
        a.carrying_mul(b, a).1,
    ])
}

// Roots and logarithms
pub fn case_roots_and_logs(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i16, u32, i64, u128], |a, b, _| [
        a.max(0).isqrt(),
        a.checked_ilog2().unwrap_or(200),
        a.checked_ilog10().unwrap_or(200),
        a.checked_ilog(b % 50).unwrap_or(200),
    ])
}

// Powers
pub fn case_powers(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [i8, u16, i32, u64, i128], |a, b, n| [
        a.wrapping_pow(n),
        (b % 20).checked_pow(n / 2).unwrap_or(1),
        (a % 50).saturating_pow(n / 3),
        (b % 3).pow(n % 7),
    ])
}

// Truncation, sign and zero extension, and checked conversion
pub fn case_integer_casts(x: u32, data: &[u32]) -> u32 {
    each_type!(x, data, [u8, i8, u16, i16, u32, i32, u64, i64, u128, i128], |a, b, _| [
        a as i8,
        a as u16,
        a as i32,
        a as u64,
        a as i128,
        b as i16 as u64,
        u8::try_from(b).unwrap_or(1),
        i32::try_from(b).unwrap_or(2),
        u64::try_from(b).unwrap_or(3),
    ])
}
