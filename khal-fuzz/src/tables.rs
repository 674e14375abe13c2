//! Tables that are indexed by narrow integers, a constant distance apart.
//!
//! A compiler that works out the distance in the narrow type gets it wrong where the bytes wrap, so
//! most distances are at or next to such a place.

use crate::case::Case;
use crate::random::Random;
use crate::types::Scalar;

/// Elements in a table of a case, which any `u8` can index.
const LEN: usize = 256;

/// A distance in elements of `bytes` each, for indices of `bits` bits, of at most `limit`.
fn distance(random: &mut Random, bits: u32, bytes: usize, limit: usize) -> usize {
    let wraps = (1 << bits) / bytes;
    let at = wraps * (1 + random.below((limit / wraps).max(1)));
    let near = random.pick(&[at, at, at, at, at + 1, at - 1, at / 2]);
    if near <= limit && !random.one_in(8) { near } else { 1 + random.below(4) }
}

/// Lines that declare `key`, and the expressions of `key` and of a few indices beyond it, as `usize`.
/// None overflows, and all are below `len`.
pub fn indices(
    random: &mut Random,
    seed: &str,
    (bits, bytes, len): (u32, usize, usize),
) -> (String, Vec<String>) {
    let (unsigned, signed) = (format!("u{bits}"), format!("i{bits}"));
    let is_signed = random.one_in(8);
    let len = len.min(1 << (bits - u32::from(is_signed)));
    // LLVM widens a sum that cannot reach the sign bit, so most keys have a wide range.
    let keys = random.pick(&[len / 4, len * 2 / 5, len * 2 / 5, len / 2 - 3]);
    let reduce = if keys.is_power_of_two() && random.one_in(2) {
        format!("& {}", keys - 1)
    } else {
        format!("% {keys}")
    };
    let ty = if is_signed { &signed } else { &unsigned };
    let key = format!("let key = (({seed}) as {unsigned} {reduce}) as {ty};");
    let mut indices = vec!["key as usize".to_owned()];
    for _ in 0..1 + random.below(2) {
        let by = distance(random, bits, bytes, len - keys);
        indices.push(match random.below(8) {
            0 => format!("key.wrapping_add({by}) as usize"),
            1 if (by | (keys.next_power_of_two() - 1)) < len => format!("(key | {by}) as usize"),
            _ => format!("(key + {by}) as usize"),
        });
    }
    if random.one_in(3) {
        indices.reverse();
    }
    (key, indices)
}

impl Case {
    /// Reads a `static` or `const` table, or writes a local one and reads it back.
    pub fn look_up(&mut self) {
        let scalar = self.random.pick(&Scalar::TABLES);
        let (seed, bytes) = (self.fill_plain("$i"), scalar.bits() as usize / 8);
        let is_local = self.random.one_in(4);
        let len = if is_local { LEN * 3 / 4 } else { LEN };
        let (key, indices) = indices(&mut self.random, &seed, (8, bytes, len));
        let read = |index: &String| format!(" h = mix(h, table[{index}] as u32);");
        if is_local {
            let write =
                |index: &String| format!(" table[{index}] = (h >> {}) as {scalar};", index.len());
            let (writes, reads): (String, String) =
                indices.iter().map(|it| (write(it), read(it))).unzip();
            let other = self.fill_plain(&format!("table[$i % {len}] ^= 1;"));
            let table = format!("let mut table = [x as {scalar}; {len}];");
            return self.line(format!("{{ {table} {key}{writes} {other}{reads} }}"));
        }
        let (name, keyword) =
            (format!("ROWS_{scalar}").to_uppercase(), self.random.pick(&["const", "static"]));
        let word = format!(
            "((i as u64 + 1).wrapping_mul({:#x}) >> 7) as {scalar}",
            self.random.next() | 1
        );
        self.item(&name, format!(
            "{keyword} {name}: [{scalar}; {LEN}] = {{ let (mut rows, mut i) = ([0; {LEN}], 0); while i < {LEN} {{ rows[i] = {word}; i += 1; }} rows }};"
        ));
        let reads: String = indices.iter().map(read).collect();
        self.line(format!("{{ let table = &{name}; {key}{reads} }}"));
    }
}
