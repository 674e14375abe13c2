//! Expressions of number types, and conditions.
//!
//! They come from templates with these holes:
//!
//! | Hole | Filled with |
//! |---|---|
//! | `$t` | an expression of the type asked for |
//! | `$T`, `$B` | that type's name, and its width in bits |
//! | `$k` | a literal of that type |
//! | `$o` | an `Option` of that type |
//! | `$u` | a `u32` expression |
//! | `$i` | a `usize` that differs between lanes |
//! | `$c` | a condition |
//! | `$s` | a slice of words |
//! | `$a` | `add`, `sub` or `mul` |
//! | `$r` | a comparison operator |
//!
//! Every expression can be followed by a method call.

use crate::case::Case;
use crate::types::{Kind, Scalar};

const INTEGER: &[&str] = &[
    "$t.wrapping_$a($t)",
    "$t.wrapping_add($t)",
    "$t.wrapping_$a($k)",
    "$t.saturating_$a($t)",
    "$t.checked_$a($t).unwrap_or($t)",
    "(match $t.overflowing_$a($t) { (v, true) => !v, (v, false) => v })",
    "($t ^ $t)",
    "($t & $t)",
    "($t | $t)",
    "(!$t)",
    "$t.wrapping_neg()",
    "($t << ($u % $B))",
    "($t >> ($u % $B))",
    "$t.wrapping_shl($u)",
    "$t.wrapping_shr($u)",
    "$t.unbounded_shr($u % 140)",
    "$t.checked_shl($u % 140).unwrap_or($t)",
    "$t.rotate_left($u)",
    "$t.rotate_right($u)",
    "$t.wrapping_div($t >> ($u % $B) | 1)",
    "$t.wrapping_rem($t | 1)",
    "$t.checked_div($t).unwrap_or($k)",
    "$t.checked_rem_euclid($t).unwrap_or($k)",
    "$t.saturating_div($k | 1)",
    "($t / 7 ^ $t % 10)",
    "$t.wrapping_pow($u % 5)",
    "$t.swap_bytes()",
    "$t.reverse_bits()",
    "($t.count_ones() as $T)",
    "($t.leading_zeros() as $T)",
    "($t.trailing_zeros() as $T)",
    "($t.abs_diff($t) as $T)",
    "$t.midpoint($t)",
    "$t.min($t)",
    "$t.max($t)",
    "($t.cmp(&$t) as $T)",
    "($c as $T)",
    "$s.iter().fold($t, |a, w| a.rotate_left(3) ^ *w as $T)",
    "$s.iter().rev().skip($i % 3).map(|w| *w as $T).max().unwrap_or($t)",
    "$s.iter().zip($s).filter(|(a, b)| a $r b).fold($t, |s, (a, b)| s.wrapping_$a((a ^ b) as $T))",
    "$s.iter().chain($s).step_by($i % 3 + 1).enumerate().fold($t, |a, (i, w)| a ^ (w >> i) as $T)",
    "$s.windows(2).take_while(|w| w[0] % 8 != 0).fold($t, |a, w| a.wrapping_$a((w[0] ^ w[1]) as $T))",
    "$s.chunks($i % 4 + 1).fold($t, |a, c| a.rotate_left(c.len() as u32) ^ c[0] as $T)",
    "(match $s { [] => $t, [a] => *a as $T, [a, .., b] => (a ^ b) as $T })",
];

const SIGNED: &[&str] =
    &["$t.wrapping_abs()", "$t.saturating_neg()", "$t.signum()", "$t.wrapping_div_euclid($t | 1)"];

/// `flush_$T` clears results so small that they, or a sum of them, could be denormal. Adding zero
/// clears the sign of a zero.
const FLOAT: &[&str] = &[
    "($t + $t)",
    "($t - $t)",
    "flush_$T($t * $t)",
    "flush_$T($t / $t)",
    "flush_$T($t * $t + $t)",
    "flush_$T($t / $k - $t)",
    "(-$t)",
    "$t.abs()",
    "($t.min($t) + 0.0)",
    "($t.max($t) + 0.0)",
    "$s.iter().fold($t, |a, w| a - (*w as i16) as $T)",
];

const ANY: &[&str] = &[
    "(if $c { $t } else { $t })",
    "(match $u % 7 { 0 | 5 => $t, 1..=3 => $t, _ => $k })",
    "$o.unwrap_or_else(|| $t)",
    "[$t, $k, $t][$i % 3]",
];

const CONDITION: &[&str] = &[
    "($t $r $t)",
    "($t $r $t)",
    "($t $r $k)",
    "($i % 3 == 0)",
    "($i & 4 != 0)",
    "($i % 4 != 0 && $t $r $t)",
    "($i % 4 == 0 || $t $r $t)",
    "$o.is_some()",
    "$s.iter().any(|w| w % 8 == x % 8)",
    "($s $r $s)",
];

impl Case {
    /// Fills the holes of a template, with expressions nested at most `depth` deep.
    pub fn fill(&mut self, template: &str, scalar: Scalar, depth: usize) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "t" => self.expression(scalar, depth),
                "T" => scalar.to_string(),
                "B" => scalar.bits().to_string(),
                "k" => self.literal(scalar),
                "o" => self.value(Kind::Option(scalar), depth),
                "u" => self.expression(Scalar::U32, 0),
                "i" => self.index(),
                "c" => self.condition(0),
                "s" => self.value(Kind::Slice, 0),
                "a" => self.random.pick(&["add", "sub", "mul"]).to_owned(),
                "r" => self.random.pick(&["<", "<=", ">", ">=", "<", ">", "==", "!="]).to_owned(),
                _ => unreachable!("the template `{template}` has an unknown hole"),
            };
            text += rest;
        }
        text
    }

    /// Fills a template whose type does not matter.
    pub fn fill_plain(&mut self, template: &str) -> String {
        self.fill(template, Scalar::U32, 0)
    }

    pub fn expression(&mut self, scalar: Scalar, depth: usize) -> String {
        if depth == 0 {
            return self.leaf(scalar);
        }
        let templates = match self.random.below(12) {
            0 | 1 => {
                let from = self.scalar();
                let value = self.expression(from, depth - 1);
                return self.cast(value, from, scalar);
            }
            2 => ANY,
            3 if scalar.is_signed() => SIGNED,
            _ if scalar.is_float() => FLOAT,
            _ => INTEGER,
        };
        let template = self.random.pick(templates);
        if template.starts_with("flush") {
            self.define_flush(scalar);
        }
        let depth = self.random.below(depth + 1).min(depth - 1);
        self.fill(template, scalar, depth)
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let (template, scalar) = (self.random.pick(CONDITION), self.scalar());
        self.fill(template, scalar, depth)
    }

    fn index(&mut self) -> String {
        let shift = self.random.below(9);
        match self.random.below(4) {
            0 => format!("((x >> {shift}) as usize)"),
            1 => match self.place(Kind::Scalar(Scalar::U32), false) {
                Some(place) => format!("(({} ^ x) as usize)", place.text),
                None => "(h as usize)".to_owned(),
            },
            _ => format!("((h >> {}) as usize)", 3 * shift),
        }
    }

    fn leaf(&mut self, scalar: Scalar) -> String {
        let from = if self.random.one_in(4) { self.scalar() } else { scalar };
        if !self.random.one_in(5)
            && let Some(place) = self.place(Kind::Scalar(from), false)
        {
            return self.cast(place.text, from, scalar);
        }
        let template = match self.random.below(6) {
            0 => "$k",
            1 => return self.table(scalar) + &self.fill_plain("[$i % 7]"),
            _ if scalar.is_float() => "(data[$i % 64] as i32 as $T / 65536.0)",
            2 => "((h as i32 >> ($i % 32)) as $T)",
            _ if scalar.bits() > 32 => "(data[$i % 64] as $T).wrapping_mul($T::MAX / 11)",
            _ => "(data[$i % 64] as $T)",
        };
        self.fill(template, scalar, 0)
    }

    fn cast(&mut self, value: String, from: Scalar, to: Scalar) -> String {
        if from == to {
            value
        } else if from.is_float() && to.is_float() {
            self.define_flush(to);
            format!("flush_{to}({value} as {to})")
        } else {
            format!("({value} as {to})")
        }
    }

    fn define_flush(&mut self, float: Scalar) {
        let name = format!("flush_{float}");
        self.item(
            &name,
            format!(
                "fn {name}(v: {float}) -> {float} {{ if v.abs() < 1e-18 {{ 0.0 }} else {{ v }} }}"
            ),
        );
    }

    /// The name of a constant or static table of seven numbers.
    pub fn table(&mut self, scalar: Scalar) -> String {
        let name = format!("TABLE_{scalar}").to_uppercase();
        let entries = [(); 7].map(|()| self.literal(scalar)).join(", ");
        let keyword = self.random.pick(&["const", "static"]);
        self.item(&name, format!("{keyword} {name}: [{scalar}; 7] = [{entries}];"));
        name
    }

    fn literal(&mut self, scalar: Scalar) -> String {
        if scalar.is_float() {
            return match self.random.below(12) {
                0 => format!(
                    "{scalar}::{}",
                    self.random.pick(&["NAN", "INFINITY", "NEG_INFINITY", "MAX"])
                ),
                1 => format!(
                    "({}{scalar})",
                    self.random.pick(&["0.0", "-0.0", "2147483648.0", "-1e19"])
                ),
                _ => {
                    format!("({:?}{scalar})", (self.random.below(20_000) as f64 - 10_000.0) / 100.0)
                }
            };
        }
        let random = u128::from(self.random.next()) << 64 | u128::from(self.random.next());
        let positive = random >> (128 - scalar.bits() + u32::from(scalar.is_signed()));
        match self.random.below(8) {
            0 => format!("{scalar}::{}", self.random.pick(&["MIN", "MAX"])),
            1 | 2 => format!("{}{scalar}", self.random.below(17)),
            3 => format!("(!{}{scalar})", self.random.below(9)),
            4 => format!("(!{positive:#x}_{scalar})"),
            _ => format!("{positive:#x}_{scalar}"),
        }
    }
}
