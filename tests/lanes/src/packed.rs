//! Packed values of any type, and dot products of bytes.

use half::f16;
use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use khal_std::{Packed4, Packed8, Packed16, dot_i8, dot_u8};

pub const TESTS: &[(&str, khal_test::DeviceTest)] =
    &khal_test::tests![each_size_moves_whole, dot_products_wrap];

#[kernel(workgroup_size = 4)]
fn regroup<B: Backend>(
    lane: Lane<B>,
    pairs: &[Packed4<[f16; 2]>],
    bytes: &[Packed8<[u8; 8]>],
    out: SliceMut<B, Packed16<[[u16; 4]; 2]>>,
) {
    let i = lane.global_index();
    let mut both = Packed16::new([bytemuck::cast(*bytes[i]), [7; 4]]);
    both[1][2] = pairs[i][1].to_bits();
    out.write(i, both);
}

fn each_size_moves_whole(device: &Device) -> Result<()> {
    let pairs = [1.0, 2.0, 3.0, 4.0].map(|x| Packed4::new([f16::ZERO, f16::from_f32(x)]));
    let bytes = [1u8, 2, 3, 4].map(|x| Packed8::new([x; 8]));
    let mut out = device.zeros(4)?;
    regroup::launch(
        device,
        Grid::workgroups(1),
        &device.upload(&pairs)?,
        &device.upload(&bytes)?,
        &mut out,
    )?;
    let expected =
        |i: usize| Packed16::new([[0x101 * (i as u16 + 1); 4], [7, 7, pairs[i][1].to_bits(), 7]]);
    assert_eq!(out.to_vec()?, [0, 1, 2, 3].map(expected));
    assert_eq!(
        [align_of_val(&pairs), align_of_val(&bytes), align_of_val(&expected(0))],
        [4, 8, 16]
    );
    Ok(())
}

#[kernel(workgroup_size = 64)]
fn dots<B: Backend>(lane: Lane<B>, words: &[[u32; 3]], out: SliceMut<B, [u32; 2]>) {
    let [a, b, sum] = words[lane.global_index()];
    let signed = dot_i8(bytemuck::cast(a), bytemuck::cast(b), sum as i32);
    out.write(lane.global_index(), [signed as u32, dot_u8(a.to_ne_bytes(), b.to_ne_bytes(), sum)]);
}

fn dot_products_wrap(device: &Device) -> Result<()> {
    let edges = [0x8080_8080, 0x7fff_ffff, u32::MAX, 0x01fe_7f80];
    let words = Vec::from_iter((0..64).map(|i| [edges[i % 4], edges[i / 4 % 4], edges[i / 16]]));
    let mut out = device.zeros(64)?;
    dots::launch(device, Grid::workgroups(1), &device.upload(&words)?, &mut out)?;
    let expected = |[a, b, sum]: [u32; 3]| {
        let dot = |widen: fn(u8) -> i64| {
            let pairs = a.to_ne_bytes().into_iter().zip(b.to_ne_bytes());
            pairs.fold(i64::from(sum), |sum, (a, b)| sum + widen(a) * widen(b)) as u32
        };
        [dot(|byte| (byte as i8).into()), dot(i64::from)]
    };
    assert_eq!(out.to_vec()?, Vec::from_iter(words.into_iter().map(expected)));
    Ok(())
}
