//! Compares a tiny model with plain Rust, on every device.

#[cfg(not(khal_device))]
mod files;
mod plain;

use khal::Device;

use crate::model::{Model, RopeScaling, Shape};
use crate::random::{Random, SMALL};
use crate::sequence::Sequence;

/// No length but a head's is a multiple of a tile's.
const TINY: Shape = Shape {
    layers: 2,
    hidden: 72,
    intermediate: 104,
    heads: 4,
    key_heads: 2,
    vocabulary: 51,
    context: 1000,
    ..SMALL
};

fn tiny(device: &Device, shape: Shape) -> Model {
    Model::load(device, shape, &Random { device, spread: 0.25 }).unwrap()
}

/// After the prompt and after each later wait, the logits must be those of the whole sequence so far.
fn compare(device: &Device, shape: Shape, len: usize, more: usize) {
    let model = tiny(device, shape);
    let mut tokens = Vec::from_iter((0..len).map(|at| (at * at % shape.vocabulary) as u32));
    let (mut sequence, mut plain) =
        (Sequence::new(&model, len, more).unwrap(), plain::Sequence::new(&model));
    let mut new = vec![sequence.read(&tokens).unwrap()];
    while let Some(&last) = new.last() {
        tokens.extend(new);
        let (expected, found) =
            (plain.logits(&tokens[..tokens.len() - 1]), sequence.candidates.to_vec().unwrap());
        let largest = expected.iter().fold(0.0, |most: f32, it| most.max(it.abs()));
        for (expected, found) in expected.iter().zip(&found) {
            let place = format!("{}, after {} tokens", device.info(), tokens.len() - 1);
            assert!(
                (found.logit - expected).abs() < largest / 20.0,
                "{place}: {found:?} is not {expected}"
            );
            assert!(
                found.logit <= sequence.candidates.to_vec().unwrap()[last as usize].logit,
                "{place}"
            );
        }
        new = sequence.extend().unwrap();
    }
    assert_eq!(tokens.len(), len + 1 + more);
}

#[test]
fn the_logits_are_those_of_plain_rust() {
    let scaling = RopeScaling { factor: 8.0, turns: [1.0, 4.0], original_context: 32.0 };
    let other = Shape {
        layers: 1,
        heads: 1,
        key_heads: 1,
        head_len: 128,
        is_tied: false,
        rope_scaling: Some(scaling),
        ..TINY
    };
    for device in Device::all().unwrap() {
        compare(&device, TINY, 67, 10);
        compare(&device, other, 1, 3);
        // A token's attention takes a second round of keys.
        compare(&device, Shape { hidden: 8, intermediate: 8, head_len: 64, ..other }, 767, 2);
    }
}

/// Those of Llama 3.2 1B: one that is kept, one that is blended, and one that is divided by the factor.
#[test]
fn llama_3_scales_the_low_frequencies() {
    let scaling = RopeScaling { factor: 32.0, turns: [1.0, 4.0], original_context: 8192.0 };
    let shape = Shape { head_len: 64, rope_theta: 5e5, rope_scaling: Some(scaling), ..TINY };
    for (pair, expected) in [(1, 0.663601), (16, 4.29557e-4), (31, 9.41831e-8)] {
        assert!((shape.frequency(pair) / expected - 1.0).abs() < 1e-5, "{pair}");
    }
}
