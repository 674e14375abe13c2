//! parry's contact query, which needs a larger heap than the other cases.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use library_cases::parry_contact;

#[kernel(workgroup_size = 64, heap_bytes = 48 << 10, targets(cuda, vulkan))]
fn contacts<B: Backend>(lane: Lane<B>, data: &[u32], mut result: Own<u32>) {
    *result = parry_contact(lane.global_index() as u32, data);
}

/// The first pose whose query needs more than that heap: it allocates 93 KiB in all.
const GREEDY_POSE: u32 = 306;

pub fn are_the_hosts(device: &Device) -> Result<()> {
    let data = Vec::from_iter((1..=64u32).map(|n| n.wrapping_mul(0x9e37_79b1).rotate_left(13)));
    let run = |poses: u32| {
        let (data, mut results) = (device.upload(&data)?, device.zeros(poses as usize)?);
        contacts::launch(device, Grid::covering(poses as usize), &data, &mut results)?;
        results.to_vec()
    };
    let expected = Vec::from_iter((0..GREEDY_POSE).map(|x| parry_contact(x, &data)));
    assert_eq!(run(GREEDY_POSE)?, expected);
    let error = run(GREEDY_POSE + 1).unwrap_err().to_string();
    assert!(error.contains("the lane's heap is full"), "{error}");
    Ok(())
}
