//! Large arrays of a lane's own.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

const LANES: usize = 64;

/// A function of a lane's index and of a number that the compiler does not know.
trait Form: 'static {
    fn run(lane: usize, seed: usize) -> u32;
}

#[kernel(workgroup_size = LANES)]
fn own<B: Backend, F: Form>(lane: Lane<B>, out: SliceMut<B, u32>, seed: u32) {
    out.write(lane.global_index(), F::run(lane.global_index(), seed as usize));
}

fn check<F: Form>(device: &Device) -> Result<()> {
    let mut out = device.zeros(3 * LANES)?;
    // The second launch finds the memory as the first left it.
    for seed in [1, 0] {
        own::<F>::launch(device, Grid::workgroups(3), &mut out, seed)?;
        let expected = (0..3 * LANES).map(|lane| F::run(lane, seed as usize));
        assert_eq!(out.to_vec()?, Vec::from_iter(expected), "{}", std::any::type_name::<F>());
    }
    Ok(())
}

/// Writes two places of `table`, and reads those, their neighbours and its ends.
fn probe<T: Copy>(table: &mut [T], lane: usize, seed: usize, new: T, bits: fn(T) -> u32) -> u32 {
    let len = table.len();
    let places = [lane * 977 % len, len - 1 - lane % 3];
    places.iter().for_each(|at| table[(at + seed) % len] = new);
    let read = places.iter().flat_map(|&at| [at, (at + 1) % len]).chain([0]);
    read.fold(0, |sum: u32, at| sum.wrapping_mul(31).wrapping_add(bits(table[at])))
}

struct Words<const N: usize, const FILL: u32>;
impl<const N: usize, const FILL: u32> Form for Words<N, FILL> {
    fn run(lane: usize, seed: usize) -> u32 {
        probe(&mut [FILL; N], lane, seed, lane as u32 + 5, |word| word)
    }
}

struct Bytes<const N: usize>;
impl<const N: usize> Form for Bytes<N> {
    fn run(lane: usize, seed: usize) -> u32 {
        probe(&mut [9; N], lane, seed, lane as u8, u32::from)
    }
}

struct Structs;
impl Form for Structs {
    fn run(lane: usize, seed: usize) -> u32 {
        let bits = |item: Option<(u64, u8)>| item.map_or(1, |(x, y)| (x >> 30) as u32 ^ y as u32);
        probe(&mut [None; 4000], lane, seed, Some(((lane as u64) << 31, 3)), bits)
    }
}

/// One of them is chosen at run time.
struct Several;
impl Form for Several {
    fn run(lane: usize, seed: usize) -> u32 {
        let (mut small, mut middle, mut large) = ([1u16; 100], [2u16; 1000], [3u16; 40_000]);
        let chosen: &mut [u16] = if lane & 1 == 0 { &mut middle } else { &mut large };
        let first = probe(chosen, lane, seed, 77, u32::from);
        let second = probe(&mut small, lane, seed, 5, u32::from);
        first ^ second ^ probe(&mut large, lane + 1, seed, 6, u32::from)
    }
}

struct ByValue;
impl Form for ByValue {
    fn run(lane: usize, seed: usize) -> u32 {
        fn made(at: usize) -> [u32; 16_381] {
            let mut table = [0; 16_381];
            table[at % 16_381] = 11;
            table
        }
        let mut first = made(lane * 977 + 1);
        let mut second = first;
        probe(&mut first, lane, seed, 1, |x| x) ^ probe(&mut second, lane, seed + 2, 2, |x| x)
    }
}

struct FromTable;
impl Form for FromTable {
    fn run(lane: usize, seed: usize) -> u32 {
        const ROW: [u32; 24] = {
            let (mut row, mut at) = ([0; 24], 0);
            while at < row.len() {
                row[at] = (at * at) as u32;
                at += 1;
            }
            row
        };
        probe([ROW; 700].as_flattened_mut(), lane, seed, 1, |word| word)
    }
}

/// 256 MiB hold the locals of 32 of these workgroups, so Vulkan takes the grid in parts.
#[kernel(workgroup_size = LANES)]
fn staged<B: Backend>(
    lane: Lane<B>,
    out: SliceMut<B, u32>,
    seed: u32,
    stage: WorkgroupArray<B, u32, LANES>,
) {
    let (at, mut table) = (lane.global_index(), [0u32; 32_768]);
    // For all that the compiler knows, some lanes miss the barrier.
    if at + 1 == seed as usize {
        return;
    }
    table[seed as usize + 5] = at as u32;
    stage.write(lane.local_index(), at as u32);
    lane.workgroup().barrier();
    let neighbour = stage.read(lane.local_index() ^ 1) as usize;
    out.write(at, table[(neighbour ^ at) + 4]);
}

pub fn a_large_grid_has_large_arrays(device: &Device) -> Result<()> {
    let mut out = device.zeros(5 * 4 * 2 * LANES)?;
    staged::launch(device, Grid::workgroups([5, 4, 2]), &mut out, 0)?;
    assert_eq!(out.to_vec()?, Vec::from_iter(0..out.len() as u32));
    Ok(())
}

pub fn an_indirect_grid_fits_or_is_refused(device: &Device) -> Result<()> {
    // WebGPU has half of Vulkan's room for large locals.
    let most = if device.info().backend == "webgpu" { 16 } else { 32 };
    for workgroups in [most, most + 1] {
        let (counts, mut out) = (device.upload(&[workgroups, 1, 1])?, device.zeros(33 * LANES)?);
        let launched = staged::launch(device, Grid::indirect(&counts), &mut out, 0);
        match launched.and_then(|()| out.to_vec()) {
            Err(error) if workgroups > most && device.info().backend == "vulkan" => {
                assert!(error.to_string().contains("at most 32 workgroups"), "{error}");
            }
            got if workgroups > most && device.info().backend == "webgpu" => {
                crate::refused(got, &["staged", "large locals", "is 17", "limit of 16"]);
            }
            got => {
                let lanes = workgroups * LANES as u32;
                assert_eq!(got?[..lanes as usize], Vec::from_iter(0..lanes));
            }
        }
    }
    Ok(())
}

pub fn large_arrays_work(device: &Device) -> Result<()> {
    check::<Words<600, 0>>(device)?;
    check::<Words<4096, 0>>(device)?;
    check::<Words<32_768, 0x0102_0304>>(device)?;
    check::<Words<65_536, 0>>(device)?;
    check::<Bytes<131_071>>(device)?;
    check::<Structs>(device)?;
    check::<Several>(device)?;
    check::<ByValue>(device)?;
    check::<FromTable>(device)
}
