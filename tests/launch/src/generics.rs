//! Generic kernels. No list names their instances: the build finds them from these launches.

use std::fmt::Debug;
use std::ops::Mul;

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

#[kernel(workgroup_size = 32)]
fn square<B, From, To>(lane: Lane<B>, input: &[From], output: SliceMut<B, To>)
where
    B: Backend,
    From: Pod + Into<To>,
    To: Pod + Mul<Output = To>,
{
    if let Some(&value) = input.get(lane.global_index()) {
        output.write(lane.global_index(), value.into() * value.into());
    }
}

pub fn over_element_types(device: &Device) -> Result<()> {
    fn check<From, To>(device: &Device, input: [From; 2], expected: [To; 2]) -> Result<()>
    where
        From: Pod + Into<To>,
        To: Pod + Mul<Output = To> + PartialEq + Debug,
    {
        let (input, mut output) = (device.upload(&input)?, device.zeros(2)?);
        square::<From, To>::launch(device, Grid::covering(2), &input, &mut output)?;
        assert_eq!(output.to_vec()?, expected);
        Ok(())
    }
    check::<u8, u16>(device, [3, 255], [9, 65025])?;
    check::<i8, i16>(device, [3, -1], [9, 1])?;
    check::<u32, u64>(device, [1 << 31, 5], [1 << 62, 25])?;
    check::<f32, f32>(device, [1.5, -3.0], [2.25, 9.0])?;
    let wide = check::<f32, f64>(device, [0.5, 16_777_215.0], [0.25, 281_474_943_156_225.0]);
    if device.info().backend == "webgpu" {
        crate::refused(wide, &["square<f32, f64>", "needs `f64`"]);
        return Ok(());
    }
    wide
}

#[kernel(workgroup_size = LANES)]
fn rotate<B: Backend, const LANES: usize, const LEFT: bool>(
    lane: Lane<B>,
    words: SliceMut<B, u32>,
    shared: WorkgroupArray<B, u32, LANES>,
) {
    shared.write(lane.local_index(), words.read(lane.global_index()));
    lane.workgroup().barrier();
    let step = if LEFT { 1 } else { LANES - 1 };
    words.write(lane.global_index(), shared.read((lane.local_index() + step) % LANES));
}

pub fn over_constants(device: &Device) -> Result<()> {
    let (grid, mut words) = (Grid::covering(6), device.upload(&[0, 1, 2, 3, 4, 5])?);
    rotate::<3, true>::launch(device, grid, &mut words)?;
    assert_eq!(words.to_vec()?, [1, 2, 0, 4, 5, 3]);
    rotate::<6, true>::launch(device, grid, &mut words)?;
    assert_eq!(words.to_vec()?, [2, 0, 4, 5, 3, 1]);
    rotate::<6, false>::launch(device, grid, &mut words)?;
    assert_eq!(words.to_vec()?, [1, 2, 0, 4, 5, 3]);
    Ok(())
}

trait Operator {
    type Item: Pod;
    fn apply(left: Self::Item, right: Self::Item) -> Self::Item;
}

struct Sum;

impl Operator for Sum {
    type Item = u32;
    fn apply(left: u32, right: u32) -> u32 {
        left + right
    }
}

struct Last;

impl Operator for Last {
    type Item = u32;
    fn apply(_: u32, right: u32) -> u32 {
        right
    }
}

struct Pair<Left, Right>(Left, Right);

impl<Left: Operator<Item = u32>, Right: Operator<Item = u32>> Operator for Pair<Left, Right> {
    type Item = [u32; 2];
    fn apply([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [Left::apply(a, c), Right::apply(b, d)]
    }
}

#[kernel(workgroup_size = 40)]
fn fold<B: Backend, O: Operator>(lane: Lane<B>, input: &[O::Item], output: SliceMut<B, O::Item>) {
    let total = lane.workgroup().reduce(input[lane.global_index()], O::apply);
    if lane.is_leader() {
        output.write(lane.workgroup_index(), total);
    }
}

pub fn over_operators(device: &Device) -> Result<()> {
    fn run<O: Operator + 'static>(device: &Device) -> Result<Vec<O::Item>> {
        let words = device.upload(&(0..80).collect::<Vec<u32>>())?;
        let input = words.cast::<O::Item>()?;
        let mut output = device.zeros(input.len() / 40)?;
        fold::<O>::launch(device, Grid::covering(input.len()), input, &mut output)?;
        output.to_vec()
    }
    assert_eq!(run::<Sum>(device)?, [780, 2380]);
    assert_eq!(run::<Last>(device)?, [39, 79]);
    assert_eq!(run::<Pair<Sum, Last>>(device)?, [[1560, 79]]);
    assert_eq!(run::<Pair<Last, Sum>>(device)?, [[78, 1600]]);
    Ok(())
}

macro_rules! stamp_module {
    ($name:ident, $type:ty, $value:expr) => {
        mod $name {
            use khal_std::prelude::*;

            #[kernel(workgroup_size = 1)]
            pub fn stamp<B: Backend>(_: Lane<B>, output: SliceMut<B, $type>) {
                output.write(0, $value);
            }
        }
    };
}

stamp_module!(first, u32, 1);
stamp_module!(second, u32, 2);

pub fn one_name_in_two_modules(device: &Device) -> Result<()> {
    let mut output = device.zeros(2)?;
    first::stamp::launch(device, Grid::workgroups(1), &mut output)?;
    second::stamp::launch(device, Grid::workgroups(1), output.slice_mut(1..)?)?;
    assert_eq!(output.to_vec()?, [1, 2]);
    Ok(())
}
