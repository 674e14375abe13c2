//! The loops that the compiler unrolls beyond LLVM's own choice give the host's results.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

pub const TESTS: &[(&str, khal_test::DeviceTest)] =
    &khal_test::tests![a_hash_of_chunks_agrees, a_short_loop_with_barriers_agrees];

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
