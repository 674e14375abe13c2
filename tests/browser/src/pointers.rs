//! Code in which the compiler meets a pointer or a `usize` in memory. Both have 32 bits here.

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::common::{compare, noise};

trait Shape {
    fn area(&self) -> u32;
}

impl Shape for u32 {
    fn area(&self) -> u32 {
        self.wrapping_mul(*self)
    }
}

impl Shape for [u32; 2] {
    fn area(&self) -> u32 {
        self[0].wrapping_mul(self[1])
    }
}

fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

static NAMES: [&str; 3] = ["zero", "one", "three"];
static FUNCTIONS: [fn(u32) -> u32; 2] = [u32::count_ones, u32::swap_bytes];

fn indirect(&[a, b]: &[u32; 2]) -> [u32; 5] {
    let shapes: Vec<Box<dyn Shape>> = vec![Box::new(a), Box::new([a, b])];
    let name = NAMES[a as usize % 3];
    let digits = Vec::from_iter((0..b % 20).map(|place| (a >> place) as u8));
    [
        shapes[b as usize % 2].area(),
        FUNCTIONS[a as usize % 2](b),
        fibonacci(a % 9),
        name.as_bytes()[b as usize % name.len()].into(),
        digits.iter().map(|&digit| u32::from(digit)).sum(),
    ]
}

pub async fn calls_and_the_heap(device: &Device) -> Result<()> {
    compare!(check, indirect: [u32; 2] => [u32; 5]);
    check(device, noise(200).as_chunks().0).await
}

#[kernel(workgroup_size = 1)]
fn complains<B: Backend>(_: Lane<B>, input: &[u32], kind: usize, mut out: Own<usize>) {
    println!("{kind:>width$} of {input:?}", width = input.len());
    *out = match kind {
        0 => panic!("{} has {:#x} and {:.1}", "the input", input.len(), input[0] as f32),
        1 => input[input.len() + 1..].len(),
        2 => input.iter().position(|&it| it == 0).expect("no zero"),
        _ => {
            assert_eq!(kind, input.len(), "of {}", input[1]);
            kind
        }
    };
}

pub async fn messages_have_their_values(device: &Device) -> Result<()> {
    let (input, mut out) = (device.upload(&[5, 6])?, device.zeros(1)?);
    let messages = [
        "the input has 0x2 and 5.0",
        "range start index 3 out of range for slice of length 2",
        "no zero",
        "assertion `left == right` failed: of 6\n  left: 3\n right: 2",
    ];
    for (kind, message) in messages.into_iter().enumerate() {
        complains::launch(device, Grid::workgroups(1), &input, kind, &mut out)?;
        let Err(Error::Fault(fault)) = device.synchronize_async().await else { panic!("no fault") };
        assert_eq!((&*fault.message, &*fault.file), (message, file!()));
    }
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn stencil<B: Backend>(_: Lane<B>, input: &[u32], at: usize, mut out: Own<u32>) {
    *out = input[at.wrapping_sub(1)] ^ input[at] ^ input[at.wrapping_add(1)];
}

/// In 32 bits, `at - 1` is also `at` plus a greater offset than 1.
pub async fn neighbours_are_each_checked(device: &Device) -> Result<()> {
    let (input, mut out) = (device.upload(&[1, 2, 4])?, device.zeros(1)?);
    for (at, expected) in [(0, None), (1, Some(vec![7])), (2, None)] {
        stencil::launch(device, Grid::workgroups(1), &input, at, &mut out)?;
        assert_eq!(out.to_vec_async().await.ok(), expected, "at {at}");
    }
    Ok(())
}
