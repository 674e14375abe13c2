//! The loops that khal or a driver unrolls or rewrites give the host's results.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

pub const TESTS: &[(&str, khal_test::DeviceTest)] = &khal_test::tests![
    a_hash_of_chunks_agrees,
    a_short_loop_with_barriers_agrees,
    a_fill_of_any_length_agrees,
    a_counter_saturates
];

fn hash(bytes: &[u8]) -> u32 {
    let mut state = [1u32, 2, 3];
    for block in bytes.chunks_exact(16) {
        let mut words = [0; 64];
        for (word, four) in words.iter_mut().zip(block.chunks_exact(4)) {
            *word = u32::from_be_bytes(four.try_into().unwrap());
        }
        for t in 4..64 {
            words[t] = (words[t - 4] ^ words[t - 1]).rotate_left(1);
        }
        for word in words {
            let [a, b, c] = state;
            let mixed =
                [2, 6, 11, 13, 22, 25].iter().fold(word, |all, &by| all ^ a.rotate_right(by));
            state = [mixed.wrapping_add(c), a, b];
        }
    }
    state[0]
}

#[kernel(workgroup_size = 4)]
fn hashes<B: Backend>(lane: Lane<B>, bytes: &[u8], out: SliceMut<B, u32>, blocks: usize) {
    let i = lane.global_index();
    out.write(i, hash(&bytes[i * blocks * 16..][..blocks * 16]));
}

fn a_hash_of_chunks_agrees(device: &Device) -> Result<()> {
    let bytes = Vec::from_iter((0..=u8::MAX).map(|it| it.wrapping_mul(37)));
    let (buffer, mut out) = (device.upload(&bytes)?, device.zeros(4)?);
    for start in [0, 1, 4, 16] {
        hashes::launch(device, Grid::workgroups(1), buffer.slice(start..)?, &mut out, 3)?;
        assert_eq!(out.to_vec()?, Vec::from_iter(bytes[start..].chunks(48).take(4).map(hash)));
    }
    Ok(())
}

const LANES: usize = 96;

#[kernel(workgroup_size = LANES)]
fn passed_along<B: Backend>(
    lane: Lane<B>,
    rows: &[u32],
    out: SliceMut<B, u32>,
    count: usize,
    shared: WorkgroupArray<B, u32, LANES>,
) {
    let (own, mut sum) = (lane.local_index(), 0);
    for row in 0..count {
        shared.write(own, sum);
        lane.workgroup().barrier();
        sum = shared.read(LANES - 1 - own) + rows[row * LANES + own];
        lane.workgroup().barrier();
    }
    out.write(own, sum);
}

fn a_short_loop_with_barriers_agrees(device: &Device) -> Result<()> {
    let rows = Vec::from_iter((0..20 * LANES as u32).map(|it| it * it % 1009));
    let (buffer, mut out) = (device.upload(&rows)?, device.zeros(LANES)?);
    let mut sums = vec![0; LANES];
    for (count, row) in rows.chunks(LANES).enumerate() {
        passed_along::launch(device, Grid::workgroups(1), &buffer, &mut out, count)?;
        assert_eq!(out.to_vec()?, sums, "after {count} rows");
        sums = sums.iter().rev().zip(row).map(|(sum, more)| sum + more).collect();
    }
    Ok(())
}

fn filled(start: usize, len: usize) -> [u16; 40] {
    let mut halves = [0; 40];
    halves[start..start + len].fill(len as u16);
    halves
}

/// NVIDIA's assembler unrolls this loop of pairs wrongly, if its counter steps after its exit test.
#[kernel(workgroup_size = [32, 3])]
fn fills<B: Backend>(lane: Lane<B>, out: SliceMut<B, [u16; 40]>) {
    let [len, start, _] = lane.local_id();
    out.write(lane.local_index(), filled(start, len));
}

fn a_fill_of_any_length_agrees(device: &Device) -> Result<()> {
    let mut out = device.zeros(96)?;
    fills::launch(device, Grid::workgroups(1), &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..96).map(|i| filled(i / 32, i % 32))));
    Ok(())
}

fn excesses(first: u64, limit: u64, count: u64) -> u64 {
    let excess = |k: u64| (first + 2 * k).saturating_sub(limit).div_ceil(limit);
    (0..count).fold(1, |sum, k| sum * 31 + excess(k))
}

/// LLVM makes `x - min(x, limit)` of this, which NVIDIA's Vulkan driver miscompiles unless it is hidden.
#[kernel(workgroup_size = 8)]
fn saturate<B: Backend>(lane: Lane<B>, out: SliceMut<B, u64>, limit: u64, count: u64) {
    out.write(lane.local_index(), excesses(lane.local_index() as u64, limit, count));
}

fn a_counter_saturates(device: &Device) -> Result<()> {
    let mut out = device.zeros(8)?;
    for limit in [3, 1 << 32, (1 << 32) + 100] {
        saturate::launch(device, Grid::workgroups(1), &mut out, limit, 10)?;
        assert_eq!(out.to_vec()?, Vec::from_iter((0..8).map(|first| excesses(first, limit, 10))));
    }
    Ok(())
}
