//! Constant tables, which Vulkan keeps in a buffer.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

pub const TESTS: &[(&str, khal_test::DeviceTest)] = &khal_test::tests![tables_of_any_size_are_read];

const fn noise<const N: usize>(mut state: u32) -> [u32; N] {
    let (mut words, mut at) = ([0; N], 0);
    while at < N {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (words[at], at) = (state, at + 1);
    }
    words
}

static SMALL: [u32; 5] = noise(1);
static MEDIUM: [u32; 257] = noise(2);
/// It is over the size of one SPIR-V constant.
static LARGE: [u32; 70_001] = noise(3);
static WORDS: [&[u8]; 3] =
    [b"a table of bytes that is over the small size", b"in", b"a table of pointers"];

fn look_up(i: usize) -> u32 {
    let (word, chosen) = (WORDS[i % 3], if i % 7 < 3 { &MEDIUM[..] } else { &LARGE[..] });
    let plain = SMALL[i % 5] ^ MEDIUM[i % 257] ^ LARGE[i * 1111 % 70_001].rotate_left(3);
    plain ^ u32::from(word[i % word.len()]) ^ chosen[chosen.len() - 1 - i].rotate_left(7)
}

#[kernel(workgroup_size = 64)]
fn read_tables<B: Backend>(lane: Lane<B>, out: SliceMut<B, u32>) {
    out.write(lane.global_index(), look_up(lane.global_index()));
}

fn tables_of_any_size_are_read(device: &Device) -> Result<()> {
    let mut out = device.zeros(256)?;
    read_tables::launch(device, Grid::covering(256), &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..256).map(look_up)));
    Ok(())
}
