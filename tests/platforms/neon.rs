//! NEON's intrinsics, against the processor's own results.

use std::arch::aarch64::*;
use std::mem::{transmute, transmute_copy};

use khal::{Device, Result};

use crate::common::{compare, noise};

type Vector = [u32; 4];

/// The bits of a result of up to 16 bytes.
fn bits<T>(value: T) -> Vector {
    let mut vector = [0; 4];
    // SAFETY: it fits, and has no padding.
    unsafe { vector.as_mut_ptr().cast::<T>().write_unaligned(value) };
    vector
}

/// The result of each call, whose arguments are vectors of any type.
macro_rules! results {
    ($($function:ident $(::<$constant:literal>)? ($($argument:expr),*)),* $(,)?) => {
        // SAFETY: every bit pattern is a vector, and every AArch64 processor has NEON.
        unsafe { [$(bits($function $(::<$constant>)? ($(transmute($argument)),*))),*] }
    };
}

fn floats(&[a, b]: &[Vector; 2]) -> [Vector; 19] {
    results! {
        vmaxq_f32(a, b), vminq_f32(a, b), vmaxnmq_f32(a, b), vminnmq_f32(a, b), vmaxq_f64(a, b),
        vminnmq_f64(a, b), vpmaxq_f32(a, b), vpminnmq_f32(a, b), vmaxvq_f32(a), vminvq_f32(a),
        vmaxnmvq_f32(a), vminnmvq_f64(a), vcageq_f32(a, b), vcagtq_f64(a, b), vcvtq_s32_f32(a),
        vcvtaq_s32_f32(a), vcvtmq_u32_f32(a), vcvtnq_s32_f32(a), vcvtpq_s64_f64(a),
    }
}

fn sums(&[a, b]: &[Vector; 2]) -> [Vector; 6] {
    // The NaN that arithmetic gives is unspecified, so these operands are finite.
    let [x, y] = [a, b].map(|vector| vector.map(|word| word as i32 as f32 / 4096.0));
    results! {
        vaddvq_f32(x), vpaddq_f32(x, y), vabdq_f32(x, y), vrndnq_f32(x), vrndaq_f32(x),
        vfmaq_f32(x, y, x),
    }
}

fn reductions(&[a, b]: &[Vector; 2]) -> [Vector; 11] {
    results! {
        vaddvq_u8(a), vaddvq_s32(a), vmaxvq_u16(a), vminvq_s16(a), vaddlvq_s16(a), vaddlvq_u32(a),
        vpaddq_u16(a, b), vpmaxq_u8(a, b), vpminq_s32(a, b), vpaddlq_s16(a), vpaddlq_u32(a),
    }
}

fn arithmetic(&[a, b]: &[Vector; 2]) -> [Vector; 21] {
    results! {
        vqaddq_s16(a, b), vqsubq_u32(a, b), vqabsq_s32(a), vqnegq_s64(a), vuqaddq_s32(a, b),
        vsqaddq_u32(a, b), vabdq_s32(a, b), vabdq_u16(a, b), vhaddq_u32(a, b), vrhaddq_s32(a, b),
        vhsubq_u32(a, b), vqdmulhq_s32(a, b), vqrdmulhq_s16(a, b), vmull_high_s32(a, b),
        vqdmull_high_s32(a, b), vqmovn_s32(a), vqmovn_u64(a), vqmovun_s32(a), vraddhn_u32(a, b),
        vclsq_s32(a), vmull_high_p8(a, b),
    }
}

fn shifts(&[a, b]: &[Vector; 2]) -> [Vector; 14] {
    // Counts from -80 to 79 lie on both sides of every width.
    let n = b.map(|word| word.to_le_bytes().map(|byte| (byte % 160).wrapping_sub(80)));
    results! {
        vshlq_s32(a, n), vshlq_u16(a, n), vshlq_u64(a, n), vrshlq_s32(a, n), vrshlq_u32(a, n),
        vqshlq_s32(a, n), vqshlq_u32(a, n), vqrshlq_s64(a, n), vqshluq_n_s32::<3>(a),
        vrshrn_n_u32::<5>(a), vqshrn_n_u32::<9>(a), vqrshrn_n_s32::<9>(a), vqrshrun_n_s32::<9>(a),
        vsliq_n_u32::<7>(a, b),
    }
}

fn permutations(pair @ &[a, b]: &[Vector; 2]) -> [Vector; 8] {
    let indices = b.map(|word| word & 0x3F3F_3F3F);
    let [look_up, extension] = results! { vqtbl1q_u8(a, indices), vqtbx2q_u8(b, *pair, indices) };
    let mut stored = [[0; 4]; 4];
    // SAFETY: each access is to two vectors, and so is what is loaded.
    let loaded: [Vector; 2] = unsafe {
        vst2q_u16(stored.as_mut_ptr().cast(), transmute_copy(pair));
        vst1q_u32_x2(stored[2..].as_mut_ptr().cast(), transmute_copy(pair));
        transmute(vld4_u16(pair.as_ptr().cast()))
    };
    [look_up, extension, loaded[0], loaded[1], stored[0], stored[1], stored[2], stored[3]]
}

fn checksums(pair: &[Vector; 2]) -> [Vector; 2] {
    // SAFETY: the emulated processor has these instructions, as Apple's do.
    unsafe { with_extensions(pair) }
}

#[target_feature(enable = "aes,crc")]
fn with_extensions(&[a, b]: &[Vector; 2]) -> [Vector; 2] {
    let long = |vector: Vector| u64::from(vector[0]) << 32 | u64::from(vector[1]);
    let (state, data) = (a[2], b[2]);
    let crcs = [
        __crc32b(state, data as u8),
        __crc32ch(state, data as u16),
        __crc32cw(state, data),
        __crc32d(state, long(b)),
    ];
    [crcs, bits(vmull_p64(long(a), long(b)))]
}

pub async fn intrinsics(device: &Device) -> Result<()> {
    // Zeros, halves, infinities, both kinds of NaN of both widths, and the limits of the integers.
    const EDGES: [u32; 14] = [
        0,
        1,
        0x8000_0000,
        0x3F00_0000,
        0xC020_0000,
        0x4F00_0000,
        0x7F80_0000,
        0x7F80_0001,
        0xFFC0_0002,
        0x7FF0_0000,
        0x7FFF_FFFF,
        0x8000_8000,
        0x7FFF_7FFF,
        u32::MAX,
    ];
    let pick = |word: u32| EDGES.get((word >> 8) as usize % 20).copied().unwrap_or(word);
    let words = Vec::from_iter(noise(8 * 1000).into_iter().map(pick));
    let inputs = words.as_chunks().0.as_chunks().0;
    compare!(check_floats, floats: [Vector; 2] => [Vector; 19]);
    compare!(check_sums, sums: [Vector; 2] => [Vector; 6]);
    compare!(check_reductions, reductions: [Vector; 2] => [Vector; 11]);
    compare!(check_arithmetic, arithmetic: [Vector; 2] => [Vector; 21]);
    compare!(check_shifts, shifts: [Vector; 2] => [Vector; 14]);
    compare!(check_permutations, permutations: [Vector; 2] => [Vector; 8]);
    compare!(check_checksums, checksums: [Vector; 2] => [Vector; 2]);
    check_floats(device, inputs).await?;
    check_sums(device, inputs).await?;
    check_reductions(device, inputs).await?;
    check_arithmetic(device, inputs).await?;
    check_shifts(device, inputs).await?;
    check_permutations(device, inputs).await?;
    check_checksums(device, inputs).await
}
