//! Generated cases that NVIDIA's Vulkan driver got wrong: 1458 with an undefined variable, and the
//! others by the carry of a 64-bit sum or difference. CUDA's assembler got 30175 wrong, by unrolling the
//! loop of a `fill`.

#[allow(warnings, clippy::all)]
#[rustfmt::skip]
pub fn case_random_429(x: u32, data: &[u32]) -> u32 {
    const TABLE_U128: [u128; 7] = [0xcfc6a1c17e57a5e4af2dc1b74ea49285_u128, 0u128, 0x56eee329fefa543cb1c425b10c87537_u128, 0xd64b478d3f666f7ba6468fcee1797a97_u128, 0xb68f26421f4db116d63132ed4f32397a_u128, (!0u128), 0x67a64297da09f3c78621bdcaa172ab03_u128];
    const TABLE_U32: [u32; 7] = [11u32, (!5u32), 0xe891825e_u32, 0xcbdd1b5d_u32, (!0x581f0df4_u32), 0x71bfc0dc_u32, 3u32];
    const TABLE_U64: [u64; 7] = [u64::MIN, (!0x41b83199d19fff5_u64), 0xb49a98af77a6ad3b_u64, 0x97f96388fded0ee9_u64, (!1u64), 7u64, u64::MIN];
    fn digest_f64(v: f64) -> u32 { if v.is_nan() { 1 } else { let b = v.to_bits() as u64; mix((b >> 32) as u32, b as u32) } }
    fn digest_u128(v: u128) -> u32 { [32, 64, 96].iter().fold(v as u32, |a, n| mix(a, 0) ^ (v >> n) as u32) }
    fn digest_u64(v: u64) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn flush_f64(v: f64) -> f64 { if v.abs() < 1e-18 { 0.0 } else { v } }
    fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }
    let mut h = mix(x, data[x as usize % 64]);
    let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];
    let mut v1: [f64; 3] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); ((data[((x >> 1) as usize) % 64] as i32 as f64 / 65536.0) - (-7.57f64)) });
    let mut v2: u32 = ((data[((h >> 6) as usize) % 64] as u32) >> (0x8be76147_u32 % 32));
    let mut v3: Option<u64> = (((x >> 2) as usize) % 3 == 0).then_some(((h as i32 >> (((x >> 4) as usize) % 32)) as u64));
    let mut v4: u8 = 0xee_u8.wrapping_mul((!0u8));
    let mut v5: [u32; 2] = [v2, TABLE_U32[((h >> 12) as usize) % 7]];
    let mut v6: [u64; 7] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); TABLE_U64[((x >> 3) as usize) % 7] });
    let end = 3 - ((v2 ^ x) as usize) % 3; let start = ((h >> 24) as usize) % (end + 1); let value = flush_f64(v1[((x >> 8) as usize) % 3] / (-17.53f64) - v1[((h >> 0) as usize) % 3]); if let [first, .., last] = &mut v1[start..end] { *first = core::mem::replace(last, value); }
    v5[((h >> 21) as usize) % 2] = v5[((h >> 21) as usize) % 2].wrapping_add((((h as i32 >> (((h >> 24) as usize) % 32)) as isize) as u32));
    let end = 7 - ((h >> 18) as usize) % 7; let start = ((h >> 3) as usize) % (end + 1); let copy = v6; v6[start..end].copy_from_slice(&copy[..end - start]);
    let end = 2 - ((h >> 24) as usize) % 2; let start = ((h >> 21) as usize) % (end + 1); v5[start..end].reverse();
    if let Some(p7) = v5[((x >> 6) as usize) % 2].checked_sub(v2) {
        if mix(h, x) % 29 == 0 { return mix(h, v5[((h >> 12) as usize) % 2]); }
        h = mix(h, (p7 as u32));
    }
    let end = 7 - ((v2 ^ x) as usize) % 7; let start = ((h >> 6) as usize) % (end + 1); let copy = v6; v6[start..end].copy_from_slice(&copy[..end - start]);
    let f8_of = ((data[((x >> 2) as usize) % 64] as u128).wrapping_mul(u128::MAX / 11), TABLE_U128[((x >> 0) as usize) % 7]); let mut f8 = |p9: u128| -> Option<u32> {
        let value = v6[((h >> 9) as usize) % 7].checked_mul((v2 as u64)).unwrap_or((data[((v5[((v2 ^ x) as usize) % 2] ^ x) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11)); h = mix(h, digest_u64(core::mem::replace(&mut v6[((h >> 12) as usize) % 7], value)));
        h = mix(h, digest_u128(p9));
    Some(h) }; let both = f8(f8_of.0).zip(f8(f8_of.1)); h ^= both.map_or(3, |(a, b)| mix(a, b));
    'b10: { if ((v2 ^ x) as usize) % 5 == 0 { break 'b10; }
        let value = u64::MAX.rotate_right(v5[((x >> 1) as usize) % 2]); h = mix(h, digest_u64(core::mem::replace(&mut v6[((x >> 1) as usize) % 7], value)));
        let value = v3; h = mix(h, core::mem::replace(&mut v3, value).map_or(77, |v| digest_u64(v)));
    }
    v6[((v5[((x >> 6) as usize) % 2] ^ x) as usize) % 7] ^= v6[((v5[((h >> 12) as usize) % 2] ^ x) as usize) % 7].saturating_add(0x93051812ff508d93_u64);
    if data.get(((x >> 1) as usize) % 90).map(|w| *w as isize).is_some() {
        v6[((x >> 8) as usize) % 7] ^= v6[((h >> 3) as usize) % 7].min((v2 as u64)).rotate_right(TABLE_U32[((h >> 0) as usize) % 7]);
        v6[((h >> 24) as usize) % 7] ^= ((v6[((v5[((x >> 7) as usize) % 2] ^ x) as usize) % 7] > v6[((h >> 9) as usize) % 7]) as u64);
    }
    for e in v1 { h = mix(h, digest_f64(e)); } h = mix(h, (v2 as u32)); h = mix(h, v3.map_or(77, |v| digest_u64(v))); h = mix(h, (v4 as u32)); for e in v5 { h = mix(h, (e as u32)); } for e in v6 { h = mix(h, digest_u64(e)); }
    h
}
#[allow(warnings, clippy::all)]
#[rustfmt::skip]
pub fn case_random_467(x: u32, data: &[u32]) -> u32 {
    static TABLE_ISIZE: [isize; 7] = [13isize, 0x1aa05c1bde9be66a_isize, 12isize, 0x1aff1dbe3e10e815_isize, 3isize, 3isize, 0x351a46f09037b963_isize];
    const TABLE_U32: [u32; 7] = [16u32, 1u32, (!0x8e976475_u32), 0x1f37fbd3_u32, 0xa8d367d4_u32, 0x9854e2db_u32, u32::MIN];
    static TABLE_U8: [u8; 7] = [(!3u8), (!0x26_u8), 0xaa_u8, 0x3d_u8, 0x73_u8, (!0xe5_u8), u8::MAX];
    fn digest_isize(v: isize) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }
    let mut h = mix(x, data[x as usize % 64]);
    let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];
    let mut v1: [&[u32]; 5] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (&data[((h >> 21) as usize) % 53..][..((h >> 3) as usize) % 13]).split_at_checked(((x >> 5) as usize) % 5).map_or((&TABLE_U32[((h >> 21) as usize) % 2..][..((h >> 12) as usize) % 7]), |(head, _)| head) });
    let mut v2: [isize; 4] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (data[(h as usize) % 64] as isize).wrapping_mul(isize::MAX / 11).checked_add((data[(h as usize) % 64] as isize).wrapping_mul(isize::MAX / 11)).unwrap_or(TABLE_ISIZE[((h >> 15) as usize) % 7]) });
    let mut v3: &u32 = (if (((x >> 3) as usize) % 3 == 0) { (&TABLE_U32[((x >> 3) as usize) % 7]) } else { (&TABLE_U32[((x >> 8) as usize) % 7]) });
    let mut v4: isize = v2[((h >> 12) as usize) % 4].checked_rem_euclid(((*v3) as isize)).unwrap_or(0xe2ca66e5e0117d8_isize);
    if let [_, p5, ..] = v1[(((*v3) ^ x) as usize) % 5].get(((h >> 12) as usize) % 3..).unwrap_or((&data[(((*v3) ^ x) as usize) % 53..][..((h >> 6) as usize) % 13])) {
        { let mut spare = p5; let m6 = match ((x >> 4) as usize) % 4 { 0 => &mut v3, 1 => &mut v3, 2 => &mut v3, _ => &mut spare };
            h = mix(h, (*core::mem::replace(m6, p5)));
            if mix(h, x) % 29 == 0 { return mix(h, TABLE_U32[(((*p5) ^ x) as usize) % 7]); }
            h = mix(h, (*(*m6)));
        }
        h = mix(h, (*p5));
    }
    match ((x >> 8) as usize) % 8 { 0..=2 if ((v4 as u8) <= TABLE_U8[((h >> 9) as usize) % 7]) => {
        if (((x >> 6) as usize) % 4 == 0 || (data[((h >> 0) as usize) % 64] as isize).wrapping_mul(isize::MAX / 11).wrapping_abs() >= ((data[((h >> 18) as usize) % 64] as i16) as isize)) {
            h = mix(h, (TABLE_U8[((x >> 3) as usize) % 7].swap_bytes().wrapping_rem((TABLE_U8[(((*v3) ^ x) as usize) % 7] / 7 ^ TABLE_U8[(((*v3) ^ x) as usize) % 7] % 10) | 1) as u32));
        }
    } 1 | 5 => {
        let value = [(data[((h >> 12) as usize) % 64] as isize).wrapping_mul(isize::MAX / 11), isize::MIN, v4][((x >> 8) as usize) % 3].swap_bytes(); h = mix(h, digest_isize(core::mem::replace(&mut v4, value)));
        let mut n8 = (((*v3) ^ x) as usize) as u32 % 6; 'l7: while n8 > 0 && (n8 > 2 || (((h >> 12) as usize) % 3 == 0)) { n8 -= 1;
            v4 ^= (match v1[((h >> 24) as usize) % 5] { [] => v4.wrapping_rem(v4 | 1), [a] => *a as isize, [a, .., b] => (a ^ b) as isize });
            'l9: for n10 in (1..=(((*v3) ^ x) as usize) as u32 % 9).rev().step_by(2) {
                h = mix(h, (v1[((h >> 21) as usize) % 5].windows(2).take_while(|w| w[0] % 8 != 0).fold((data[((h >> 9) as usize) % 64] as u8).wrapping_sub(9u8), |a, w| a.wrapping_add((w[0] ^ w[1]) as u8)) as u32));
                let value = v1[((x >> 2) as usize) % 5]; h = mix(h, core::mem::replace(&mut v1[((x >> 6) as usize) % 5], value).iter().copied().fold(1, mix));
                if (data[((h >> 6) as usize) % 64] as u16).checked_add((data[((x >> 8) as usize) % 64] as u16)).is_some() { h = mix(h, 1); continue 'l9; }
                let value = (&frozen[((h >> 3) as usize) % 2..][..((n10 ^ x) as usize) % 5]).get((((*v3) ^ x) as usize) % 3..).unwrap_or((&TABLE_U32[((n10 ^ x) as usize) % 2..][..((n10 ^ x) as usize) % 7])); h = mix(h, core::mem::replace(&mut v1[((h >> 6) as usize) % 5], value).iter().copied().fold(1, mix));
                h = mix(h, (n10 as u32));
            }
            if ((if ((data[((x >> 6) as usize) % 64] as u8) > (data[((x >> 5) as usize) % 64] as u8)) { ((*v3) as isize) } else { v4 }) == (v2[((h >> 3) as usize) % 4] | (data[(((*v3) ^ x) as usize) % 64] as isize).wrapping_mul(isize::MAX / 11))) { h = mix(h, 1); continue 'l7; }
            h = mix(h, (0x12_u8.checked_div((data[((n8 ^ x) as usize) % 64] as u8)).unwrap_or(0u8) as u32));
            h = mix(h, (n8 as u32));
        }
    } 2 => h ^= (*v3), 3 => h = mix(h, (*v3)), _ => {} }
    for e in v1 { h = mix(h, e.iter().copied().fold(1, mix)); } for e in v2 { h = mix(h, digest_isize(e)); } h = mix(h, (*v3)); h = mix(h, digest_isize(v4));
    h
}
#[allow(warnings, clippy::all)]
#[rustfmt::skip]
pub fn case_random_1458(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)] #[repr(C)] struct Record { a: f64, b: [usize; 3], c: u32 }
    static TABLE_F64: [f64; 7] = [(-47.47f64), (-41.17f64), (-67.75f64), (69.98f64), (-95.34f64), (-3.53f64), (-56.07f64)];
    static TABLE_U32: [u32; 7] = [6u32, (!0x93f3dd36_u32), 0xf7605286_u32, 3u32, 0xaae01908_u32, 7u32, 0x1ce8599e_u32];
    fn digest_f64(v: f64) -> u32 { if v.is_nan() { 1 } else { let b = v.to_bits() as u64; mix((b >> 32) as u32, b as u32) } }
    fn digest_record(v: Record) -> u32 { v.b.into_iter().fold(mix(digest_f64(v.a), 0), |s, b| mix(s, digest_usize(b))) ^ (v.c as u32) }
    fn digest_u64(v: u64) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn digest_usize(v: usize) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn flush_f64(v: f64) -> f64 { if v.abs() < 1e-18 { 0.0 } else { v } }
    fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }
    let mut h = mix(x, data[x as usize % 64]);
    let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];
    let mut v1: u64 = (TABLE_U32[((x >> 1) as usize) % 7] as u64);
    let mut v2: Record = (Record { a: TABLE_F64[(h as usize) % 7], b: [((h as i32 >> (((x >> 4) as usize) % 32)) as usize), (data[((h >> 15) as usize) % 64] as usize).wrapping_mul(usize::MAX / 11), (data[(h as usize) % 64] as usize).wrapping_mul(usize::MAX / 11)], c: ((h as i32 >> (((h >> 0) as usize) % 32)) as u32) });
    let mut v3: (f64, usize) = (flush_f64(v2.a / (10.0f64) - v2.a), v2.b[h as usize % 3]);
    let mut v4: Record = (Record { a: v2.a, b: [(v1 as usize), v3.1, (data[((h >> 3) as usize) % 64] as usize).wrapping_mul(usize::MAX / 11)], c: 9u32 });
    let mut v5: [usize; 5] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); 0x495220264015f765_usize.midpoint(v4.b[h as usize % 3]) });
    'l6: for n7 in 0..((x >> 7) as usize) as u32 % 6 {
        let value = (Record { a: v2.a, b: [(data[((x >> 4) as usize) % 64] as usize).wrapping_mul(usize::MAX / 11), usize::MAX, (data[((x >> 2) as usize) % 64] as usize).wrapping_mul(usize::MAX / 11)], c: n7 }); h = mix(h, digest_record(core::mem::replace(&mut v4, value)));
        match ((x >> 2) as usize) % 8 { 0..=2 if ((v4.a as usize) >= v4.b[h as usize % 3]) => {
            let value = (Record { a: v3.0, b: [v2.b[h as usize % 3], ((h as i32 >> (((x >> 8) as usize) % 32)) as usize), ((h as i32 >> (((x >> 8) as usize) % 32)) as usize)], c: n7 }); h = mix(h, digest_record(core::mem::replace(&mut v2, value)));
            let mut v8: [(f64, u32); 4] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (((v4.b[h as usize % 3] as f64).max(v3.0) + 0.0), ((h as i32 >> (((h >> 15) as usize) % 32)) as u32)) });
            for e in v8 { h = mix(h, (match e { (a, b) => mix(digest_f64(a), 0) ^ (b as u32) })); }
        } 1 | 5 => {
            let value = v4; h = mix(h, digest_record(core::mem::replace(&mut v4, value)));
            if (v1.saturating_add((v5[((h >> 24) as usize) % 5] as u64)) >= v1.wrapping_add(v1)) { h = mix(h, 1); continue 'l6; }
            if mix(h, x) % 29 == 0 { return mix(h, (v4.b[h as usize % 3] as u32)); }
            v1 = v1.wrapping_add(((data[((h >> 21) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11).count_ones() as u64));
        } 2 => h ^= v4.c, 3 => h = mix(h, (v2.a as u32)), _ => {} }
        h = mix(h, (n7 as u32));
    }
    if mix(h, x) % 29 == 0 { return mix(h, v2.c); }
    { let mut spare = (Record { a: v3.0, b: [(v2.c as usize), v5[((x >> 8) as usize) % 5], v4.b[h as usize % 3]], c: ((h as i32 >> (((h >> 12) as usize) % 32)) as u32) }); let m9 = match ((h >> 6) as usize) % 4 { 0 => &mut v4, 1 => &mut v4, 2 => &mut v4, _ => &mut spare };
        h = mix(h, digest_record(core::mem::replace(m9, (Record { a: (data[((h >> 6) as usize) % 64] as i32 as f64 / 65536.0), b: [v3.1, v2.b[h as usize % 3], 0usize], c: v2.c }))));
        (*m9).b[h as usize % 3] = (*m9).b[h as usize % 3].wrapping_add((((x >> 2) as usize) % 3 != 0).then(|| v5[(((*m9).c ^ x) as usize) % 5]).unwrap_or_else(|| (*m9).b[h as usize % 3].checked_sub(v2.b[h as usize % 3]).unwrap_or(v3.1)));
        v1 ^= ((data[((h >> 24) as usize) % 64] as u32) as u64).wrapping_add([v1, 0x34bcef8fae2f81a_u64, v1][((h >> 21) as usize) % 3]);
        h = mix(h, digest_record((*m9)));
    }
    h = mix(h, digest_u64(v1)); h = mix(h, digest_record(v2)); h = mix(h, (match v3 { (a, b) => mix(digest_f64(a), 0) ^ digest_usize(b) })); h = mix(h, digest_record(v4)); for e in v5 { h = mix(h, digest_usize(e)); }
    h
}
#[allow(warnings, clippy::all)]
#[rustfmt::skip]
pub fn case_random_1625(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)] #[repr(align(16))] struct Record { a: u64, b: [u32; 3], c: i128 }
    const TABLE_U32: [u32; 7] = [(!3u32), 0x8821995e_u32, (!5u32), (!1u32), (!0x499de98c_u32), (!0x95d957dc_u32), u32::MAX];
    const TABLE_U64: [u64; 7] = [4u64, (!2u64), 0x6d4d33841f87bdb9_u64, 14u64, 3u64, 0xbb1286fbfa9ec5f3_u64, 0xec94b437addda42b_u64];
    fn digest_i128(v: i128) -> u32 { [32, 64, 96].iter().fold(v as u32, |a, n| mix(a, 0) ^ (v >> n) as u32) }
    fn digest_record(v: Record) -> u32 { v.b.into_iter().fold(mix(digest_u64(v.a), 0), |s, b| mix(s, (b as u32))) ^ digest_i128(v.c) }
    fn digest_u64(v: u64) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn digest_usize(v: usize) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }
    let mut h = mix(x, data[x as usize % 64]);
    let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];
    let mut v1: u64 = (&TABLE_U32[((x >> 4) as usize) % 2..][..(h as usize) % 7]).windows(2).take_while(|w| w[0] % 8 != 0).fold(TABLE_U64[((h >> 24) as usize) % 7], |a, w| a.wrapping_add((w[0] ^ w[1]) as u64));
    let mut v2: [u64; 2] = [(!2u64), v1.saturating_add((data[((x >> 2) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11))];
    let mut v3: u32 = ((data[((h >> 9) as usize) % 64] as u32).leading_zeros() as u32);
    let mut v4: [Record; 4] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (Record { a: v1, b: [v3, v3, ((h as i32 >> (((h >> 24) as usize) % 32)) as u32)], c: (data[((h >> 6) as usize) % 64] as i128).wrapping_mul(i128::MAX / 11) }) });
    let mut v5: Option<usize> = (&frozen[((x >> 4) as usize) % 2..][..((h >> 3) as usize) % 5]).iter().find(|w| **w % 3 == 0).map(|w| *w as usize ^ ((h as i32 >> (((x >> 0) as usize) % 32)) as usize));
    if mix(h, x) % 29 == 0 { return mix(h, v3); }
    'l6: for n7 in (1..=((v3 ^ x) as usize) as u32 % 9).rev().step_by(2) {
        let mut n9 = v3 | 1; 'l8: loop { if n9 == 0 { break; } n9 >>= 7;
            if (((h >> 0) as usize) % 3 == 0) {
                v4[((h >> 24) as usize) % 4].a = v4[((h >> 24) as usize) % 4].a.wrapping_add(v4[((h >> 6) as usize) % 4].a.wrapping_div(v2[((x >> 2) as usize) % 2] >> (n9 % 64) | 1).wrapping_shl(n9));
                v4[((h >> 6) as usize) % 4].c = v4[((h >> 6) as usize) % 4].c.wrapping_add((v4[((h >> 24) as usize) % 4].c.min(v4[((n7 ^ x) as usize) % 4].c) >> ((data[((x >> 0) as usize) % 64] as u32) % 128)));
                if (((x >> 0) as usize) & 4 != 0) { h = mix(h, 1); break 'l8; }
                v4[((h >> 12) as usize) % 4].a = v4[((h >> 12) as usize) % 4].a.wrapping_add((v4[((h >> 6) as usize) % 4].a.cmp(&v4[((h >> 6) as usize) % 4].a) as u64).wrapping_pow((v4[((x >> 3) as usize) % 4].c as u32) % 5));
            } else {
                v2[((h >> 3) as usize) % 2] = v2[((h >> 3) as usize) % 2].wrapping_add(v4[((h >> 15) as usize) % 4].a.min(v2[((x >> 7) as usize) % 2]).midpoint(v1.checked_div((n9 as u64)).unwrap_or(0x79c2d83035d2921c_u64)));
                v1 = v1.wrapping_add(TABLE_U64[((h >> 6) as usize) % 7].wrapping_mul(10u64));
                if mix(h, x) % 29 == 0 { return mix(h, (v4[((x >> 6) as usize) % 4].c as u32)); }
                let value = v4[((x >> 0) as usize) % 4]; h = mix(h, digest_record(core::mem::replace(&mut v4[((x >> 6) as usize) % 4], value)));
            }
            if mix(h, x) % 29 == 0 { return mix(h, v3); }
            v1 ^= (v4[((v3 ^ x) as usize) % 4].a.checked_shl(v3 % 140).unwrap_or(TABLE_U64[((h >> 21) as usize) % 7]) | (data[((n9 ^ x) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11).wrapping_add(((h as i32 >> (((x >> 5) as usize) % 32)) as u64)));
            h = mix(h, (n9 as u32));
        }
        h = mix(h, (n7 as u32));
    }
    h = mix(h, digest_u64(v1)); for e in v2 { h = mix(h, digest_u64(e)); } h = mix(h, (v3 as u32)); for e in v4 { h = mix(h, digest_record(e)); } h = mix(h, v5.map_or(77, |v| digest_usize(v)));
    h
}
#[allow(warnings, clippy::all)]
#[rustfmt::skip]
pub fn case_random_1776(x: u32, data: &[u32]) -> u32 {
    static TABLE_U32: [u32; 7] = [u32::MAX, 0x238c024e_u32, 14u32, 0x9dbd5f3c_u32, 0x904a46a8_u32, 0u32, 0xf0fceca5_u32];
    fn digest_u64(v: u64) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }
    let mut h = mix(x, data[x as usize % 64]);
    let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];
    let mut v1: [u32; 6] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (&data[((h >> 0) as usize) % 53..][..((h >> 9) as usize) % 13]).windows(2).take_while(|w| w[0] % 8 != 0).fold(TABLE_U32[((x >> 3) as usize) % 7], |a, w| a.wrapping_sub((w[0] ^ w[1]) as u32)) });
    let mut v2: [u64; 2] = [((h as i32 >> (((h >> 0) as usize) % 32)) as u64), ((((v1[((x >> 2) as usize) % 6] ^ x) as usize) % 4 != 0 && v1[((x >> 6) as usize) % 6] == v1[((x >> 7) as usize) % 6]) as u64)];
    let mut v3: [u64; 7] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); v2[((h >> 9) as usize) % 2].checked_mul(v2[((v1[((v1[((v1[((x >> 3) as usize) % 6] ^ x) as usize) % 6] ^ x) as usize) % 6] ^ x) as usize) % 2]).unwrap_or(v2[((x >> 1) as usize) % 2]) });
    let mut v4: [u64; 8] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (v3[((v1[((h >> 12) as usize) % 6] ^ x) as usize) % 7].cmp(&v3[((h >> 3) as usize) % 7]) as u64) });
    let mut v5: [&u32; 4] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (if ((data[((x >> 6) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11) > (data[((h >> 21) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11)) { (&frozen[((v1[((v1[((x >> 2) as usize) % 6] ^ x) as usize) % 6] ^ x) as usize) % 5]) } else { (&data[((x >> 6) as usize) % 64]) }) });
    let mut v6: i32 = ((!3u8) as i32);
    let mut n8 = ((x >> 8) as usize) as u32 % 6; 'l7: while n8 > 0 && (n8 > 2 || (((v1[((x >> 6) as usize) % 6] ^ x) as usize) % 4 == 0 || (data[((h >> 0) as usize) % 64] as i32 as f32 / 65536.0) != (v4[((v1[(((*v5[((h >> 0) as usize) % 4]) ^ x) as usize) % 6] ^ x) as usize) % 8] as f32))) { n8 -= 1;
        v1[((x >> 1) as usize) % 6] ^= (data[((h >> 15) as usize) % 64] as u32).checked_rem_euclid(n8).unwrap_or(0x9f089df9_u32).wrapping_div((data[((x >> 8) as usize) % 64] as u32).wrapping_sub((v6 as u32)) >> ((v4[((h >> 9) as usize) % 8] as u32) % 32) | 1);
        if mix(h, x) % 29 == 0 { return mix(h, n8); }
        v3[((v1[((h >> 24) as usize) % 6] ^ x) as usize) % 7] = v3[((v1[((h >> 24) as usize) % 6] ^ x) as usize) % 7].wrapping_add((!(data[((x >> 0) as usize) % 64] as u64).wrapping_mul(u64::MAX / 11)));
        h = mix(h, (n8 as u32));
    }
    let value = v5[((x >> 3) as usize) % 4]; h = mix(h, (*core::mem::replace(&mut v5[((h >> 6) as usize) % 4], value)));
    { let mut spare = v5[((h >> 15) as usize) % 4]; let m9 = match ((h >> 21) as usize) % 4 { 0 => &mut v5[((h >> 3) as usize) % 4], 1 => &mut v5[((h >> 12) as usize) % 4], 2 => &mut v5[((h >> 0) as usize) % 4], _ => &mut spare };
        h = mix(h, (*core::mem::replace(m9, (if ((&data[((h >> 12) as usize) % 53..][..((h >> 9) as usize) % 13]) == (&frozen[((h >> 6) as usize) % 2..][..((h >> 18) as usize) % 5])) { (&data[((h >> 12) as usize) % 64]) } else { (&frozen[((x >> 3) as usize) % 5]) }))));
        'l10: for n11 in 0..((h >> 18) as usize) as u32 % 6 {
            let end = 6 - ((x >> 7) as usize) % 6; let start = ((h >> 0) as usize) % (end + 1); let value = (&TABLE_U32[((x >> 6) as usize) % 2..][..((h >> 15) as usize) % 7]).iter().chain((&TABLE_U32[((h >> 21) as usize) % 2..][..((h >> 24) as usize) % 7])).step_by(((x >> 4) as usize) % 3 + 1).enumerate().fold((data[((n11 ^ x) as usize) % 64] as u32), |a, (i, w)| a ^ (w >> i) as u32); if let Some(slot) = v1.get_mut(start + end) { *slot = value; }
            if ((((*(*m9)) ^ x) as usize) % 3 == 0) { h = mix(h, 1); continue 'l10; }
            h = mix(h, digest_u64(v3[((h >> 3) as usize) % 7].saturating_add(v3[((h >> 12) as usize) % 7])));
            h = mix(h, (n11 as u32));
        }
        h = mix(h, (*(*m9)));
    }
    'l12: for n13 in 0..((h >> 18) as usize) as u32 % 6 {
        let value = (v2[((h >> 0) as usize) % 2] ^ v2[(((*v5[((n13 ^ x) as usize) % 4]) ^ x) as usize) % 2]).wrapping_add((v4[((h >> 3) as usize) % 8] / 7 ^ v3[((x >> 5) as usize) % 7] % 10)); h = mix(h, digest_u64(core::mem::replace(&mut v3[((v1[((h >> 21) as usize) % 6] ^ x) as usize) % 7], value)));
        let end = 8 - ((h >> 6) as usize) % 8; let start = ((h >> 24) as usize) % (end + 1); let copy = v4; v4[start..end].copy_from_slice(&copy[..end - start]);
        h = mix(h, (n13 as u32));
    }
    for e in v1 { h = mix(h, (e as u32)); } for e in v2 { h = mix(h, digest_u64(e)); } for e in v3 { h = mix(h, digest_u64(e)); } for e in v4 { h = mix(h, digest_u64(e)); } for e in v5 { h = mix(h, (*e)); } h = mix(h, (v6 as u32));
    h
}

#[allow(warnings, clippy::all)]
#[rustfmt::skip]
pub fn case_random_30175(x: u32, data: &[u32]) -> u32 {
    static TABLE_F64: [f64; 7] = [(60.06f64), (80.02f64), (34.64f64), (35.82f64), f64::MAX, (-61.17f64), (-42.79f64)];
    static TABLE_U128: [u128; 7] = [0xe0855ec6643462159e21cca8a9ccf639_u128, 9u128, (!0x246b531d4959105a04909906705ed305_u128), 12u128, 5u128, 15u128, 2u128];
    const TABLE_U16: [u16; 7] = [(!3u16), u16::MAX, (!0u16), (!7u16), 0x1e83_u16, 16u16, (!8u16)];
    static TABLE_U32: [u32; 7] = [0x8e94ba8d_u32, 0x6a2472c6_u32, 16u32, 2u32, 0xb6e5a028_u32, 0x131ca61a_u32, (!0xc76bb7cb_u32)];
    fn digest_f64(v: f64) -> u32 { if v.is_nan() { 1 } else { let b = v.to_bits() as u64; mix((b >> 32) as u32, b as u32) } }
    fn digest_usize(v: usize) -> u32 { mix((v >> 32) as u32, v as u32) }
    fn flush_f64(v: f64) -> f64 { if v.abs() < 1e-18 { 0.0 } else { v } }
    fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }
    let mut h = mix(x, data[x as usize % 64]);
    let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];
    let mut v1: (u16, u32) = (15u16, (data[((x >> 4) as usize) % 64] as u32));
    let mut v2: f64 = flush_f64(TABLE_F64[((h >> 12) as usize) % 7] / (-67.79f64) - (-44.07f64));
    let mut v3: [u32; 8] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); v1.1 });
    let mut v4: [u16; 7] = core::array::from_fn(|i| { let (h, x) = (mix(h, i as u32), x ^ i as u32); (v1.0.abs_diff(v1.0) as u16) });
    let mut v5: &u32 = (if (((h >> 9) as usize) % 4 == 0 || (v1.1 as u128) >= TABLE_U128[((x >> 5) as usize) % 7]) { (&frozen[((h >> 21) as usize) % 5]) } else { (&TABLE_U32[((h >> 0) as usize) % 7]) });
    { let mut spare = ((*v5) as u16); let m6 = match (((*v5) ^ x) as usize) % 4 { 0 => &mut v1.0, 1 => &mut v1.0, 2 => &mut v1.0, _ => &mut spare };
        h = mix(h, (core::mem::replace(m6, (v4[((x >> 4) as usize) % 7] << (13u32 % 16))) as u32));
        let value = (v4[((v3[(((*v5) ^ x) as usize) % 8] ^ x) as usize) % 7].saturating_div(11u16 | 1) | (!(*m6))); h = mix(h, (core::mem::replace(&mut (*m6), value) as u32));
        #[inline(never)] fn helper7(x: u32, mut h: u32, data: &[u32], frozen: &[u32; 5], p8: u16, m9: &mut u16) -> Option<u32> {
            if (((h >> 24) as usize) & 4 != 0) { return Some(h ^ (data[((h >> 24) as usize) % 64] as u32)); }
            h = mix(h, (p8 as u32)); h = mix(h, ((*m9) as u32));
        Some(h) } h = helper7(x, h, data, frozen, (&frozen[((x >> 7) as usize) % 2..][..((h >> 3) as usize) % 5]).iter().chain((&frozen[((x >> 1) as usize) % 2..][..(((*v5) ^ x) as usize) % 5])).step_by(((h >> 18) as usize) % 3 + 1).enumerate().fold(TABLE_U16[((v3[(((*v5) ^ x) as usize) % 8] ^ x) as usize) % 7], |a, (i, w)| a ^ (w >> i) as u16), &mut (*m6)).unwrap_or(!h);
        h = mix(h, ((*m6) as u32));
    }
    { let mut spare = v5; let m10 = match ((h >> 15) as usize) % 4 { 0 => &mut v5, 1 => &mut v5, 2 => &mut v5, _ => &mut spare };
        h = mix(h, (*core::mem::replace(m10, (if ((&frozen[((h >> 0) as usize) % 2..][..((x >> 0) as usize) % 5]) > (&data[((v1.1 ^ x) as usize) % 53..][..((v1.1 ^ x) as usize) % 13])) { (&TABLE_U32[((h >> 3) as usize) % 7]) } else { (&data[((v3[((v3[((h >> 24) as usize) % 8] ^ x) as usize) % 8] ^ x) as usize) % 64]) }))));
        v1.1 ^= ((0x652f841_u32.abs_diff(v1.1) as u32) << (0x871e09b3_u32 % 32));
        let end = 7 - ((h >> 18) as usize) % 7; let start = ((h >> 9) as usize) % (end + 1); let value = (data[((v1.1 ^ x) as usize) % 64] as u16).wrapping_rem(v1.0 | 1); v4[start..end].fill(value);
        h = mix(h, (*(*m10)));
    }
    let mut v11: usize = (data[((h >> 3) as usize) % 64] as usize).wrapping_mul(usize::MAX / 11).checked_shl(12u32 % 140).unwrap_or((data[((h >> 6) as usize) % 64] as usize).wrapping_mul(usize::MAX / 11));
    let value = v5; h = mix(h, (*core::mem::replace(&mut v5, value)));
    'l12: for n13 in 0..((x >> 2) as usize) as u32 % 6 {
        { let mut spare = 10u16; let m14 = match ((h >> 24) as usize) % 4 { 0 => &mut v1.0, 1 => &mut v4[((h >> 0) as usize) % 7], 2 => &mut v1.0, _ => &mut spare };
            h = mix(h, (core::mem::replace(m14, data.get(((v3[((x >> 4) as usize) % 8] ^ x) as usize) % 90).map(|w| *w as u16).unwrap_or_else(|| (data[((x >> 7) as usize) % 64] as u16))) as u32));
            if ((&frozen[((h >> 0) as usize) % 2..][..((h >> 3) as usize) % 5]) > (&data[((x >> 0) as usize) % 53..][..((h >> 6) as usize) % 13])) {
                h = mix(h, (((&data[((h >> 24) as usize) % 53..][..(((*v5) ^ x) as usize) % 13]).iter().zip((&TABLE_U32[((x >> 4) as usize) % 2..][..((h >> 0) as usize) % 7])).filter(|(a, b)| a == b).fold(n13, |s, (a, b)| s.wrapping_mul((a ^ b) as u32)) as u16) as u32));
            }
            if (&data[((h >> 24) as usize) % 53..][..((h >> 6) as usize) % 13]).iter().find(|w| **w % 3 == 0).map(|w| *w as u16 ^ (*m14)).is_some() { h = mix(h, 1); continue 'l12; }
            (*m14) = (*m14).wrapping_add((match (&TABLE_U32[((h >> 15) as usize) % 2..][..((x >> 8) as usize) % 7]) { [] => (v11 as u16), [a] => *a as u16, [a, .., b] => (a ^ b) as u16 }));
            h = mix(h, ((*m14) as u32));
        }
        h = mix(h, (n13 as u32));
    }
    h = mix(h, (match v1 { (a, b) => mix((a as u32), 0) ^ (b as u32) })); h = mix(h, digest_f64(v2)); for e in v3 { h = mix(h, (e as u32)); } for e in v4 { h = mix(h, (e as u32)); } h = mix(h, (*v5)); h = mix(h, digest_usize(v11));
    h
}
