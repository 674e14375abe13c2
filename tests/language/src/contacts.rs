//! parry's contact query, which needs a larger heap than the other cases.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use library_cases::parry_contact;

#[kernel(workgroup_size = 64, heap_bytes = 48 << 10, targets(cuda, vulkan))]
fn contacts<B: Backend>(lane: Lane<B>, data: &[u32], mut result: Own<u32>) {
    *result = parry_contact(lane.global_index() as u32, data);
}

pub fn are_the_hosts(device: &Device) -> Result<()> {
    let data = Vec::from_iter((1..=64u32).map(|n| n.wrapping_mul(0x9e37_79b1).rotate_left(13)));
    let mut results = device.zeros(2000)?;
    contacts::launch(device, Grid::covering(2000), &device.upload(&data)?, &mut results)?;
    assert_eq!(results.to_vec()?, Vec::from_iter((0..2000).map(|x| parry_contact(x, &data))));
    Ok(())
}
