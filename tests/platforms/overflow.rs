//! A fiber that overflows its stack.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

/// With this argument the program calls [`run`], which must end it with a message.
pub const ARGUMENT: &str = "overflow";

fn descend(depth: u32) -> u32 {
    let frame = std::hint::black_box([depth; 256]);
    if depth == 0 { 0 } else { descend(depth - 1) ^ frame[depth as usize % 256] }
}

#[kernel(workgroup_size = 1, targets(cpu))]
fn recurses<B: Backend>(_lane: Lane<B>, output: SliceMut<B, u32>, depth: u32) {
    output.write(0, descend(depth));
}

pub fn run() -> Result<()> {
    let device = Device::open("cpu-fibers")?;
    recurses::launch(&device, Grid::workgroups(1), &mut device.zeros(1)?, u32::MAX)?;
    device.synchronize()
}
