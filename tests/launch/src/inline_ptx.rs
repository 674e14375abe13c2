//! Inline PTX runs on CUDA, and its other branch everywhere else.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use khal_std::ptx::{Architecture, Immediate, Ptx};

use crate::buffers::still_works;
use crate::refused;

#[kernel(workgroup_size = 32)]
fn operands<B: Backend>(lane: Lane<B>, words: &[u32], output: SliceMut<B, [u64; 6]>) {
    let (at, word) = (lane.local_index(), &words[lane.local_index()]);
    let Some(ptx) = Ptx::of(Architecture::Sm70) else { return output.write(at, [0; 6]) };
    // SAFETY: they only compute their outputs, and read a word of a buffer.
    let (loaded, [lane_id, shifted], (is_odd, half), sum) = unsafe {
        let loaded: u32 = ptx.run("ld.u32 %0, [%1];", std::ptr::from_ref(word));
        // The first output is written before the input is read.
        let text = "mov.u32 %0, %laneid; shl.b32 %1, %2, %3;";
        let pair: [u32; 2] = ptx.run(text, (loaded, Immediate(4)));
        let text = "{ .reg .b16 t; and.b16 t, %2, 1; setp.ne.b16 %0, t, 0; shr.u16 %1, %2, 1; }";
        let halves: (bool, u16) = ptx.run(text, loaded as u16);
        let text = "cvt.f64.f32 %0, %1; @%3 add.rn.f64 %0, %0, %2;";
        let sum: f64 = ptx.run(text, (loaded as f32, 100.0f64, halves.0));
        (loaded, pair, halves, sum)
    };
    let words = [loaded, lane_id, shifted, is_odd.into(), half.into(), sum as u32];
    output.write(at, words.map(u64::from));
}

pub fn runs_on_cuda_alone(device: &Device) -> Result<()> {
    let (words, mut output) =
        (device.upload(&Vec::from_iter(50..82))?, device.upload(&[[9; 6]; 32])?);
    operands::launch(device, Grid::workgroups(1), &words, &mut output)?;
    let expected = (50..82).map(|n| match device.info().backend == "cuda" {
        true => [n, n - 50, n << 4, n % 2, n / 2, n + n % 2 * 100],
        false => [0; 6],
    });
    assert_eq!(output.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[kernel(workgroup_size = 32, targets(cuda))]
fn misspelt<B: Backend>(_: Lane<B>) {
    if let Some(ptx) = Ptx::of(Architecture::Sm70) {
        // SAFETY: it never runs.
        unsafe { ptx.run::<()>("frobnicate.sync;", ()) }
    }
}

pub fn bad_text_is_an_error(device: &Device) -> Result<()> {
    refused(misspelt::launch(device, Grid::workgroups(1)), &["misspelt", "frobnicate"]);
    still_works(device)
}
