//! Maths and libraries on `f64`, which WebGPU does not have.

use half::f16;
use half::slice::HalfFloatSliceExt;
use khal::{Device, Result};

use crate::common::{compare, noise};

crate::maths::within!(functions, f64, 1e-13);

fn exact_results(words: &[u32; 4]) -> [u64; 9] {
    let (x, y) = (f64::from(words[0] as i32 as f32 / 1e7), f64::from(words[1] as i32) / 1024.0);
    let wide = words.iter().fold(0, |high, &word| high << 32 | u128::from(word));
    let (halves, mut doubles) = (words.map(|it| f16::from_f32(it as i32 as f32 / 1e7)), [0.0; 4]);
    halves.convert_to_f64_slice(&mut doubles);
    let whole = (y * 1e25) as i128;
    [
        y.floor().to_bits(),
        libm::rint(y).to_bits(),
        y.mul_add(y, 0.1).to_bits(),
        (wide as f64).to_bits(),
        (whole >> 64) as u64 ^ whole as u64,
        f16::from_f64(x).to_bits().into(),
        (doubles.iter().sum::<f64>() + halves[3].to_f64()).to_bits(),
        libm::sqrt(x.abs()).to_bits(),
        libm::fma(x, x, 0.1).to_bits(),
    ]
}

pub async fn exact(device: &Device) -> Result<()> {
    compare!(check, exact_results: [u32; 4] => [u64; 9]);
    check(device, noise(400).as_chunks().0).await
}
