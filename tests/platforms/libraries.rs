//! Crates that have code of their own for each processor. Their results match the host's to the bit.

use glam::{Mat4, Quat, Vec3A, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;
use khal::prelude::*;
use khal::{Device, Result};

use crate::common::{compare, noise};

fn geometry(words: &[u32; 20]) -> [[u32; 4]; 8] {
    let floats = words.map(|word| word as i32 as f32 / 1e8);
    let (matrix, v) = (Mat4::from_cols_slice(&floats), Vec4::from_slice(&floats[16..]));
    let (w, turn) = (matrix.x_axis, Quat::from_vec4(matrix.y_axis).normalize());
    let (a, b) = (Vec3A::from_vec4(v), Vec3A::from_vec4(w));
    [
        Vec4::new(v.length(), v.dot(w), v.max_element(), v.min_element()),
        v.normalize().lerp(w, 0.25),
        v.min(w).max(-v).abs(),
        v.floor() + w.ceil() * v.round() - w.trunc(),
        Vec4::select(v.cmplt(w), v, v.mul_add(w, v)),
        (matrix * matrix.transpose()).inverse() * v,
        (turn * a.cross(b)).extend(matrix.determinant()),
        Vec4::from(turn * Quat::from_vec4(v).conjugate()),
    ]
    .map(|vector| vector.to_array().map(f32::to_bits))
}

pub async fn glam(device: &Device) -> Result<()> {
    compare!(check, geometry: [u32; 20] => [[u32; 4]; 8]);
    check(device, noise(2000).as_chunks().0).await
}

fn small_floats(words: &[u32; 4]) -> [u32; 6] {
    let (singles, mut halves) = (words.map(|word| word as i32 as f32 / 1e7), [f16::ZERO; 4]);
    halves.convert_from_f32_slice(&singles);
    let ([a, b, c, d], half) = (halves, |half: f16| u32::from(half.to_bits()));
    [
        half(a + b),
        half(a - c),
        half(a * d),
        half(b / c),
        libm::expf(singles[1] / 8.0).to_bits(),
        libm::floorf(singles[2]).to_bits(),
    ]
}

pub async fn floats(device: &Device) -> Result<()> {
    compare!(check, small_floats: [u32; 4] => [u32; 6]);
    check(device, noise(400).as_chunks().0).await
}

fn digests(bytes: &[u8; 200]) -> [u32; 4] {
    let bytes = &bytes[..100 + usize::from(bytes[0]) % 100];
    let place = |found: Option<usize>| found.map_or(u32::MAX, |at| at as u32);
    let hash = cfg_select! {
        all(target_arch = "aarch64", target_os = "linux") => blake3::hash(bytes).as_bytes()[0].into(),
        _ => 0,
    };
    let (first, last) = (memchr::memchr(7, bytes), memchr::memrchr2(1, 2, bytes));
    [place(first), place(last), crc32fast::hash(bytes), hash]
}

/// The CPU may run these as fibers, which can use the host's own instructions.
pub async fn bytes(device: &Device) -> Result<()> {
    let bytes = Vec::from_iter(noise(2000).into_iter().flat_map(u32::to_le_bytes));
    let inputs = bytes.as_chunks().0;
    let mut outputs = device.zeros(inputs.len())?;
    device.upload(inputs)?.par_iter().map(digests).collect_into(&mut outputs)?;
    assert_eq!(outputs.to_vec_async().await?, Vec::from_iter(inputs.iter().map(digests)));
    Ok(())
}
