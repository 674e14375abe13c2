// The smallest forms of what generated cases have tripped a compiler or a driver on.

// LLVM's inference of address spaces, where an element of a table meets one of a buffer
pub fn case_table_or_buffer(x: u32, data: &[u32]) -> u32 {
    static TABLE: [u32; 7] = [9, 13, 0x6e4e_3393, 14, 0xe46e_9845, 1, u32::MAX];
    let at = x as usize >> 1;
    let (buffer, table) = (&data[at % 53..], &TABLE[at % 5..]);
    let chosen = if x % 2 == 0 { buffer } else { table };
    chosen[0] ^ chosen[1].rotate_left(x)
}

// A rotation by a run-time amount, at a width that has no division
pub fn case_wide_rotation(x: u32, data: &[u32]) -> u32 {
    let value = u128::from(data[x as usize % 64]).wrapping_mul(u128::MAX / 11);
    let turned = value.rotate_left(x) ^ (!value).rotate_right(x >> 3);
    (turned >> 96) as u32 ^ ((turned >> 48) as u32).wrapping_add(turned as u32)
}

// What a lane loaded in its last round of a loop that other lanes go on with
pub fn case_load_before_exit(x: u32, data: &[u32]) -> u32 {
    let mut at = x as usize % 64;
    let words: &[u32; 64] = data.try_into().unwrap();
    loop {
        let word = words[at];
        if word % 4 == 0 {
            return word ^ x;
        }
        at = (at + 1) % 64;
    }
}

// Enums whose padding is packed into one word with their fields
pub fn case_padding_beside_fields(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)]
    enum Shape {
        Empty,
        One(u32),
        Two(u32, i16),
        Named { flag: bool, value: i8 },
    }
    let word = |shift: u32| data[(x >> shift) as usize % 64];
    let shape = match x % 4 {
        0 => Shape::Empty,
        1 => Shape::One(0xabcb_e6ab),
        2 => Shape::Two(word(2), word(3) as i16),
        _ => Shape::Named { flag: word(4) < word(3), value: word(5) as i8 },
    };
    let mut shapes = [shape, shape];
    shapes[word(1) as usize % 2] = Shape::One(x);
    match shapes[word(0) as usize % 2] {
        Shape::Empty => 5,
        Shape::One(a) => a,
        Shape::Two(a, b) => a ^ b as u32,
        Shape::Named { flag, value } => value as u32 ^ u32::from(flag),
    }
}

// The sign of a number that was extended to 64 bits
pub fn case_sign_after_extension(x: u32, data: &[u32]) -> u32 {
    let long = i64::from(data[x as usize % 64]).wrapping_mul(i64::MAX / 11);
    let short = i64::from(data[(x >> 6) as usize % 64] as i32 >> (x % 32));
    let rest = long.checked_rem_euclid(short).unwrap_or(7);
    let all = rest ^ long.checked_sub(short).unwrap_or(1).rotate_left(9) ^ short.signum();
    (all >> 32) as u32 ^ all as u32
}

// The length of a rest that may not be there is a difference, or else undefined
pub fn case_rest_or_other(x: u32, data: &[u32]) -> u32 {
    static TABLE: [u32; 7] = [0, 15, 0x0f0f_eb75, 0xd4c8_036d, !0, 0x5100_e221, !4];
    let (h, own) = (data[x as usize % 64] as usize ^ x as usize, [x, !x, x << 9, x >> 7]);
    let first = if x % 5 == 0 { &data[..h % 13] } else { &own[..x as usize % 5 - 1] };
    let rest = first.get((h >> 3) % 3..).unwrap_or(&TABLE[..(h >> 9) % 7]);
    rest.iter().fold(1, |all: u32, word| (all ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13))
}

// The bytes of a short number, swapped in a loop
pub fn case_short_byte_swap(x: u32, data: &[u32]) -> u32 {
    let mut short = data[x as usize % 64] as u16;
    for _ in 0..(x >> 1) % 6 {
        short = short.wrapping_add(short.swap_bytes());
    }
    short.into()
}

// A bounds check that `continue` skips, in a loop whose only exit comes after that check
pub fn case_check_after_continue(x: u32, data: &[u32]) -> u32 {
    let (mut state, mut sum) = (x, 0u32);
    loop {
        state = state.wrapping_mul(0x0019_660d).wrapping_add(0x3c6e_f35f);
        sum = sum.rotate_left(3) ^ state;
        let at = (state >> 8) as usize % 256;
        if at >= 64 {
            continue;
        }
        sum = sum.wrapping_add(data[at] ^ data[at ^ 5]);
        if sum % 4 == 0 {
            return sum;
        }
    }
}

// A loop that starts with bounds checks, and whose back edge is the passing side of another
pub fn case_check_at_latch(x: u32, data: &[u32]) -> u32 {
    let (mut at, mut sum) = (x as usize % 64, x);
    loop {
        sum = sum.wrapping_add(data[at] ^ data[at ^ 9]).wrapping_mul(0x9e37_79b1) ^ 1;
        if sum >> 29 == 0 {
            return sum;
        }
        let word = data[(sum >> 8) as usize % 64].wrapping_add(sum) as usize;
        assert!(word % 64 < data.len());
        at = (word >> 20) % 64;
        assert!((word >> 10) % 64 < data.len(), "it is in range");
    }
}

// LLVM's address-space inference takes a constant address within a table for one of a local array.
pub fn case_table_or_local(x: u32, data: &[u32]) -> u32 {
    const TABLE: [u32; 7] = [9, 29, 36, 186, 105, 101, 249];
    let local = [x, !x, data[x as usize % 64], x << 9, x >> 7];
    let (first, second) = (&TABLE[1..][..(x >> 1) as usize % 7], &local[..(x >> 4) as usize % 5]);
    let all = first.iter().chain(second).step_by((x >> 7) as usize % 3 + 1).enumerate();
    all.fold(x, |sum, (index, word)| sum ^ word >> index)
}

// The null pointer of a `None` must stay null beside pointers into different kinds of memory.
pub fn case_local_or_buffer_or_none(x: u32, data: &[u32]) -> u32 {
    let local = [x, !x, data[x as usize % 64], x << 9, x >> 7];
    let (mut found, mut sum) = (local.get(x as usize % 7), x);
    for round in 0..data[0] % 2 + x % 5 {
        sum = sum.rotate_left(5) ^ found.map_or(round, |word| *word);
        if sum % 3 == 0 {
            found = data.get(sum as usize % 80);
        }
    }
    sum ^ found.map_or(1, |word| *word)
}

// The same for the dangling address of an empty slice, which an iterator compares with its end.
pub fn case_local_or_buffer_or_empty(x: u32, data: &[u32]) -> u32 {
    let local = [x, !x, data[x as usize % 64], x << 9, x >> 7];
    let (mut rest, mut sum) = (local.get(x as usize % 7..).unwrap_or(&[]).iter(), x);
    for round in 0..data[0] % 2 + x % 9 {
        sum = sum.rotate_left(5) ^ rest.next().map_or(round, |word| *word);
        if sum % 5 == 0 {
            rest = data[sum as usize % 61..].iter();
        }
    }
    sum ^ rest.len() as u32
}

// The optimiser splits the constant from the index, and the rest is then beyond 2^31 bytes.
pub fn case_large_base_address(x: u32, data: &[u32]) -> u32 {
    let address = u64::from(data[x as usize % 64] % 64 | (data[1] | 0x2000_0000) & 0x2000_0000);
    let address = core::hint::black_box(address);
    data[(address - 0x2000_0000) as usize]
}

// Quotients of 64 bits by divisors of every length, near the multiples at which an estimated digit is too large.
pub fn case_long_division(x: u32, data: &[u32]) -> u32 {
    let word = |n: u32| u64::from(data[(x / 64).wrapping_add(n) as usize % 64]);
    let top = [word(0) << 32 | word(1), 0x8000_ffff_ffff_ffff, u64::MAX][x as usize % 3];
    let divisor = (top >> (x % 64)).max(1);
    let multiple = (word(2) << 32 | word(3)) / divisor * divisor;
    let dividends = [multiple, multiple.wrapping_sub(1), u64::MAX, (divisor << 32).wrapping_sub(1)];
    dividends.into_iter().fold(0u32, |sum, dividend| {
        let both = (dividend / divisor) ^ (dividend % divisor).rotate_left(17);
        sum.rotate_left(7) ^ both as u32 ^ (both >> 32) as u32
    })
}

// A driver that peels the loop sees a difference from zero, and may take it for a negation, which gives -0.0.
pub fn case_difference_from_a_first_zero(x: u32, data: &[u32]) -> u32 {
    let words = [x & 1, x >> 1 & 1, data[x as usize % 64] & 1, x >> 2 & 1, 0];
    let part = &words[x as usize >> 3 & 1..][..(x as usize >> 4) % 5];
    part.iter().fold(0.0f32, |sum, word| sum - *word as i16 as f32).to_bits()
}
