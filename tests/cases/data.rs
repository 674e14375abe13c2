// Layouts: enums, niches, unions, padding, and tables in constant memory.

fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// The `n`th of a run of words that differs for each `x`.
fn word(x: u32, n: u32, data: &[u32]) -> u32 {
    mix(data[(x.wrapping_add(n * 7) % 64) as usize], x ^ n)
}

// Enum whose payloads overlap with different sizes and alignments, kept in an array
pub fn case_enum_payloads(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)]
    enum Token {
        End,
        Byte(u8),
        Pair(i16, u64),
        Point { at: [f32; 2], lit: bool },
        Wide(u128),
    }
    let make = |v: u32| match v % 5 {
        0 => Token::End,
        1 => Token::Byte((v >> 8) as u8),
        2 => Token::Pair((v >> 3) as i16, u64::from(v) << 21),
        3 => Token::Point { at: [v as f32, -1.5], lit: v & 64 != 0 },
        _ => Token::Wide(u128::from(v) << 83 | 7),
    };
    let mut tokens: [Token; 5] = core::array::from_fn(|i| make(word(x, i as u32, data)));
    tokens[(x % 5) as usize] = tokens[(x / 5 % 5) as usize];
    tokens.iter().fold(x, |h, token| match *token {
        Token::End => mix(h, 1),
        Token::Byte(b) => mix(h, b.into()),
        Token::Pair(a, b) => mix(h, a as u32 ^ (b >> 25) as u32),
        Token::Point { at, lit } => mix(h, at[usize::from(lit)].to_bits()),
        Token::Wide(w) => mix(h, (w >> 80) as u32 ^ w as u32),
    })
}

// Tags hidden in the niches of a char, a bool, an ordering and another enum
pub fn case_nested_niches(x: u32, data: &[u32]) -> u32 {
    use core::cmp::Ordering;
    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    enum Key {
        Blank,
        Letter(char),
        Shift,
    }
    #[derive(Clone, Copy, PartialEq, PartialOrd)]
    enum Event {
        Press(Key),
        Idle,
        Order(Option<Ordering>),
        Switch(Result<bool, ()>),
    }
    #[inline(never)]
    fn event(v: u32) -> Option<Event> {
        Some(match v % 7 {
            0 => return None,
            1 => Event::Idle,
            2 => Event::Order((v & 8 != 0).then(|| (v >> 4 & 3).cmp(&1))),
            3 => Event::Switch(if v & 8 == 0 { Ok(v & 16 != 0) } else { Err(()) }),
            4 => Event::Press(Key::Shift),
            _ => Event::Press(char::from_u32(v >> 11).map_or(Key::Blank, Key::Letter)),
        })
    }
    let events = [0, 1, 2, 3].map(|n| event(word(x, n, data)));
    let chosen = events[(x % 4) as usize];
    events.iter().fold(0, |h, e| {
        mix(h, e.partial_cmp(&chosen).map_or(9, |o| o as u32) ^ u32::from(*e == chosen))
    })
}

// Result with ? through an error conversion
pub fn case_result_chain(x: u32, data: &[u32]) -> u32 {
    enum Error {
        Missing(usize),
        Range,
        Odd { value: u64, by: u8 },
    }
    impl From<core::num::TryFromIntError> for Error {
        fn from(_: core::num::TryFromIntError) -> Self {
            Error::Range
        }
    }
    fn read(at: usize, data: &[u32]) -> Result<(u16, u64), Error> {
        let v = *data.get(at).ok_or(Error::Missing(at))?;
        let small = u16::try_from(v >> 15)?;
        if v % 5 == 0 {
            return Err(Error::Odd { value: u64::from(v) * 3, by: at as u8 });
        }
        Ok((small, u64::from(v) << 7))
    }
    let both = || Ok((read((x % 70) as usize, data)?, read((x / 64 % 67) as usize, data)?));
    match both() {
        Ok(((a, b), (c, d))) => mix(u32::from(a ^ c), ((b + d) >> 5) as u32),
        Err(Error::Missing(at)) => at as u32,
        Err(Error::Range) => 1000,
        Err(Error::Odd { value, by }) => (value >> 2) as u32 ^ u32::from(by),
    }
}

// Explicit, negative and wide discriminants
pub fn case_discriminants(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)]
    #[repr(i8)]
    enum Step {
        Back = -128,
        Stay = -1,
        On = 100,
    }
    #[derive(Clone, Copy)]
    #[repr(u64)]
    enum Mask {
        Low = 1,
        High = 1 << 40,
        All = u64::MAX,
    }
    let steps = [Some(Step::Back), None, Some(Step::Stay), Some(Step::On)];
    let step = steps[(word(x, 0, data) % 4) as usize];
    let mask = [Mask::Low, Mask::High, Mask::All][(x % 3) as usize];
    let same = core::mem::discriminant(&mask) == core::mem::discriminant(&Mask::High);
    mix(step.map_or(7, |s| s as i32 as u32), (mask as u64 >> (x % 41)) as u32) ^ u32::from(same)
}

// Union written through one width and read through others
pub fn case_union_widths(x: u32, data: &[u32]) -> u32 {
    #[repr(C)]
    union Cell {
        bytes: [u8; 16],
        halves: [i16; 8],
        longs: [u64; 2],
        real: f64,
        whole: u128,
    }
    let v = word(x, 0, data);
    let mut cell = Cell { whole: u128::from(v) * 0x0123_4567_89ab_cdef_0fed_cba9 };
    if x & 1 == 0 {
        cell.real = f64::from(v) + 0.25;
    }
    // SAFETY: all 16 bytes are set, and every bit pattern is valid for each field.
    unsafe {
        cell.bytes[(x % 16) as usize] = v as u8;
        cell.halves[(x / 16 % 8) as usize] >>= 3;
        let long = cell.longs[(x / 128 % 2) as usize];
        mix(mix(long as u32, (long >> 32) as u32), (cell.whole >> 52) as u32)
    }
}

// Padded and over-aligned structs copied whole, and compared field by field
pub fn case_padded_structs(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(C)]
    struct Inner(u8, u64, [u8; 3], i16);
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(C, align(32))]
    struct Outer {
        flag: bool,
        nothing: (),
        inner: Inner,
        last: u8,
    }
    let mut rows = [Outer::default(); 4];
    for n in 0..5 {
        let v = word(x, n, data);
        let inner = Inner(v as u8 & 1, u64::from(v) << 9, [1, (v >> 8) as u8, 3], (v >> 7) as i16);
        rows[(v >> 30) as usize] = Outer { flag: v & 2 != 0, nothing: (), inner, last: n as u8 };
    }
    rows[(x % 4) as usize].inner.2[(x % 3) as usize] ^= 0x55;
    let best = rows.into_iter().max().unwrap_or_default();
    let equal = rows.iter().filter(|row| **row == rows[0]).count() as u32;
    let [a, b, c] = best.inner.2;
    mix((best.inner.1 >> 12) as u32 ^ best.inner.3 as u32, u32::from_le_bytes([a, b, c, best.last]))
        ^ equal
}

// Packed struct whose fields straddle words
pub fn case_packed_fields(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)]
    #[repr(C, packed)]
    struct Packet {
        kind: u8,
        length: u32,
        stamp: u64,
        check: i16,
    }
    let mut packets = [0, 1, 2].map(|n| {
        let v = word(x, n, data);
        Packet { kind: n as u8, length: v, stamp: u64::from(v) * 0x1_0003, check: (v >> 5) as i16 }
    });
    let packet = &mut packets[(x % 3) as usize];
    packet.stamp = packet.stamp.rotate_left(x);
    packet.length ^= x;
    let Packet { kind, length, stamp, check } = packets[(x / 3 % 3) as usize];
    mix(mix(length, kind.into()), (stamp >> 32) as u32 ^ stamp as u32) ^ check as u32
}

// Tables of several widths, one computed at compile time
pub fn case_constant_tables(x: u32, data: &[u32]) -> u32 {
    const CRC: [u32; 256] = {
        let mut table = [0; 256];
        let mut i = 0;
        while i < 256 * 8 {
            let v = if i % 8 == 0 { i as u32 / 8 } else { table[i / 8] };
            table[i / 8] = v >> 1 ^ if v & 1 != 0 { 0xedb8_8320 } else { 0 };
            i += 1;
        }
        table
    };
    static SIGNED: [[i8; 3]; 3] = [[-128, 5, 127], [0, -1, 9], [77, -77, 3]];
    static MIXED: [(u8, f64, Option<u16>); 3] =
        [(1, -2.5, None), (200, 1e30, Some(0)), (9, 0.1, Some(65535))];
    static ZEROS: [u64; 40] = [0; 40];
    const WIDE: [i128; 2] = [i128::MIN + 12345, 0x0123_4567_89ab_cdef_0011_2233_4455_6677];
    let bytes = word(x, 0, data).to_le_bytes();
    let crc = bytes.iter().fold(!0, |c: u32, b| CRC[usize::from(c as u8 ^ b)] ^ c >> 8);
    let (small, real, maybe) = MIXED[(crc % 3) as usize];
    let h = mix(crc, SIGNED[(x % 3) as usize][(x / 3 % 3) as usize] as u32 ^ u32::from(small));
    let h = mix(h, (real.to_bits() >> 29) as u32 ^ maybe.map_or(3, u32::from));
    mix(h, (WIDE[(x % 2) as usize] >> (x % 101)) as u32 ^ ZEROS[(x % 40) as usize] as u32)
}

// Statics that point to each other in a cycle, and into the middle of a table
pub fn case_static_references(x: u32, data: &[u32]) -> u32 {
    struct Node {
        weight: &'static u32,
        next: [Option<&'static Node>; 2],
    }
    static WEIGHTS: [u32; 4] = [11, 222, 3333, 44444];
    static FIRST: Node = Node { weight: &WEIGHTS[3], next: [Some(&SECOND), Some(&THIRD)] };
    static SECOND: Node = Node { weight: &WEIGHTS[1], next: [Some(&FIRST), Some(&SECOND)] };
    static THIRD: Node = Node { weight: &77, next: [None, Some(&FIRST)] };
    let (path, mut node, mut h) = (word(x, 0, data), &FIRST, 0);
    for turn in 0..10 {
        h = mix(h, *node.weight + u32::from(core::ptr::eq(node, &SECOND)));
        let Some(next) = node.next[(path >> turn & 1) as usize] else { break };
        node = next;
    }
    h
}

// Constant slices of slices and of strings, some empty
pub fn case_ragged_tables(x: u32, data: &[u32]) -> u32 {
    static ROWS: &[&[u16]] = &[&[], &[7], &[1, 2, 3, 65535], &[900, 800]];
    const GROUPS: [(&str, &[&[u8]]); 3] =
        [("none", &[]), ("", &[b"ab", b""]), ("größe", &[b"x", b"hello", b"\xff\0"])];
    let v = word(x, 0, data);
    let h = ROWS[(x % 5) as usize..].iter().copied().flatten().fold(v, |h, n| mix(h, (*n).into()));
    let (name, parts) = GROUPS[(v % 3) as usize];
    let part = parts.get((x / 5 % 3) as usize).copied().unwrap_or(name.as_bytes());
    part.iter().fold(h ^ name.len() as u32, |h, b| mix(h, (*b).into()))
}

// Strings chosen at run time: matching, slicing, splitting and parsing
pub fn case_strings(x: u32, data: &[u32]) -> u32 {
    const LINES: [&str; 6] = ["add 17", "  sub -40 ", "mul 99999999999", "añadir 5", "", "ADD ff"];
    let line = LINES[(word(x, 0, data) % 6) as usize].trim_ascii();
    let (verb, number) = line.split_once(' ').unwrap_or((line, "0"));
    let code = match verb {
        "add" => 1,
        "sub" => 2,
        "" => 3,
        _ if verb.eq_ignore_ascii_case("add") => 4,
        _ => 5 + u32::from(verb.starts_with("añ")),
    };
    let value =
        number.parse::<i32>().unwrap_or(-1) as u32 ^ u32::from_str_radix(number, 16).unwrap_or(9);
    let tail = line.get((x % 8) as usize..).map_or(99, |rest| rest.chars().count() as u32);
    mix(mix(code, value), tail) ^ u32::from(line < LINES[(x % 6) as usize])
}

// Characters encoded to UTF-8 and UTF-16, damaged, validated and decoded
pub fn case_utf8(x: u32, data: &[u32]) -> u32 {
    let (mut bytes, mut length, mut h) = ([0u8; 20], 0, 0);
    for n in 0..5 {
        let v = word(x, n, data);
        let c = char::from_u32(v >> (11 + v % 16)).unwrap_or(char::REPLACEMENT_CHARACTER);
        length += c.encode_utf8(&mut bytes[length..]).len();
        h = c.encode_utf16(&mut [0; 2]).iter().fold(h, |h, unit| mix(h, (*unit).into()));
        h = mix(
            h,
            c.to_digit(36).unwrap_or(c.to_ascii_uppercase().into()) + u32::from(c.is_whitespace()),
        );
    }
    if x.is_multiple_of(3) {
        bytes[(x / 3 % 20) as usize] ^= 0x80;
    }
    match core::str::from_utf8(&bytes[..length]) {
        Ok(text) => {
            text.char_indices().rev().fold(h, |h, (at, c)| mix(h, u32::from(c) + at as u32))
        }
        Err(error) => mix(h, error.valid_up_to() as u32),
    }
}
