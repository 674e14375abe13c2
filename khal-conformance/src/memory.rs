//! Workgroup memory and views: any `Pod` type, any access width, and no stray write.

use khal_runtime::{Error, Grid, Launcher};
use khal_std::prelude::*;

use crate::case::case;
use crate::case::vulkan::{STORAGE_8, STORAGE_16};
use crate::log::{Log, Rows, same};
use crate::number::{noise, wide_noise};
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![
        case!("memory::workgroup_types", check_types),
        case!("memory::sized_at_launch", check_launch_sized),
        case!("memory::too_much_workgroup_memory", check_too_much),
        case!("memory::narrow_stores", check_narrow).needs(&[STORAGE_8, STORAGE_16]),
        case!("memory::packed_and_unchecked", check_packed),
    ]
}

const SIZE: usize = 33;
const GROUPS: usize = 5;
const LANES: usize = GROUPS * SIZE;

/// The lane at the other end of the workgroup.
fn mirror(lane: usize) -> usize {
    lane / SIZE * SIZE + SIZE - 1 - lane % SIZE
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Record {
    weight: f32,
    count: u16,
    tags: [u8; 6],
}

// SAFETY: it is `repr(C)` with no padding, and any bytes are valid in each field.
unsafe impl Zeroable for Record {}
// SAFETY: likewise.
unsafe impl Pod for Record {}

struct FirstKey;
struct SecondKey;

#[kernel(workgroup_size = SIZE)]
fn types<B: Backend>(
    lane: Lane<B>,
    log: SliceMut<B, u64>,
    bytes: WorkgroupArray<B, u8, SIZE>,
    wide: WorkgroupArray<B, u64, SIZE>,
    more_bytes: WorkgroupArray<B, u8, SIZE>,
    records: WorkgroupArray<B, Record, SIZE>,
) {
    let (mut log, group) = (Log::new(lane, log), lane.workgroup());
    let (me, id) = (lane.local_index(), lane.global_index());
    bytes.write(me, id as u8);
    wide.write(me, wide_noise(id));
    more_bytes.write(me, !id as u8);
    records.write(me, Record { weight: id as f32, count: id as u16, tags: [me as u8; 6] });
    group.memory::<FirstKey, u32>(SIZE).write(me, noise(id));
    group.memory::<SecondKey, u32>(SIZE).write(me, !noise(id));
    group.memory::<FirstKey, i16>(SIZE).write(me, -(id as i16));
    group.barrier();
    let other = SIZE - 1 - me;
    log.put([bytes.read(other), more_bytes.read(other)].map(u32::from));
    log.put(wide.read(other));
    let record = records.read(other);
    log.put(record.weight);
    log.put([record.count.into(), record.tags[me % 6].into()]);
    log.put(group.memory::<FirstKey, u32>(SIZE).read(other));
    log.put(group.memory::<SecondKey, u32>(SIZE).read(other));
    log.put(i32::from(group.memory::<FirstKey, i16>(SIZE).read(other)));
}

async fn check_types<L: Launcher>(device: &L) -> Outcome {
    let launch = |log: &mut _| types::launch(device, Grid::covering(LANES), log);
    let mut rows = Rows::record(device, LANES, 7, launch).await?;
    rows.expect("bytes", |lane| [mirror(lane) as u8, !mirror(lane) as u8].map(u32::from))?;
    rows.expect("u64", |lane| wide_noise(mirror(lane)))?;
    rows.expect("a struct's float", |lane| mirror(lane) as f32)?;
    rows.expect("a struct's integers", |lane| [mirror(lane) as u32, (mirror(lane) % SIZE) as u32])?;
    rows.expect("one key", |lane| noise(mirror(lane)))?;
    rows.expect("another key", |lane| !noise(mirror(lane)))?;
    rows.expect("one key with another type", |lane| -(mirror(lane) as i32))
}

/// Fills three pieces of memory, and sums what other lanes wrote to each.
#[kernel(workgroup_size = SIZE)]
fn launch_sized<B: Backend>(
    lane: Lane<B>,
    log: SliceMut<B, u64>,
    bytes: WorkgroupSlice<B, u8>,
    fixed: WorkgroupArray<B, u32, SIZE>,
    words: WorkgroupSlice<B, u64>,
) {
    let (mut log, me, group) = (Log::new(lane, log), lane.local_index(), lane.workgroup_index());
    (me..bytes.len()).step_by(SIZE).for_each(|at| bytes.write(at, noise(at + group) as u8));
    (me..words.len()).step_by(SIZE).for_each(|at| words.write(at, wide_noise(at + group)));
    fixed.write(me, noise(lane.global_index()));
    lane.workgroup().barrier();
    let other = SIZE - 1 - me;
    log.put([bytes.len() as u32, words.len() as u32]);
    log.put((other..bytes.len()).step_by(SIZE).map(|at| u32::from(bytes.read(at))).sum::<u32>());
    log.put((other..words.len()).step_by(SIZE).fold(0, |all, at| all ^ words.read(at)));
    log.put(fixed.read(other));
}

async fn check_launch_sized<L: Launcher>(device: &L) -> Outcome {
    // The last is nearly the 16 KiB that every device has.
    for (bytes, words) in [(0, 0), (7, 40), (101, 1), (1001, 1850)] {
        let mut rows = Rows::record(device, LANES, 4, |log| {
            launch_sized::launch(device, Grid::covering(LANES), log, bytes, words)
        })
        .await?;
        let read =
            |lane, len| (mirror(lane) % SIZE..len).step_by(SIZE).map(move |at| at + lane / SIZE);
        rows.expect("the lengths", |_| [bytes as u32, words as u32])?;
        rows.expect("bytes", |lane| read(lane, bytes).map(|at| noise(at) & 0xFF).sum::<u32>())?;
        rows.expect("words", |lane| read(lane, words).fold(0, |all, at| all ^ wide_noise(at)))?;
        rows.expect("memory of a fixed size", |lane| noise(mirror(lane)))?;
    }
    Ok(())
}

async fn check_too_much<L: Launcher>(device: &L) -> Outcome {
    let limit = device.context().info().limits.workgroup_memory as usize;
    let mut log = device.context().zeros(4 * SIZE)?;
    match launch_sized::launch(device, Grid::workgroups(1), &mut log, limit + 1, 0) {
        Err(Error::Limit { .. }) => Ok(()),
        other => Err(format!("expected `Error::Limit`, and found {other:?}").into()),
    }
}

/// Neighbours write parts of one word, and leave every fifth part alone.
#[kernel(workgroup_size = SIZE)]
fn narrow<B: Backend>(
    lane: Lane<B>,
    bytes: SliceMut<B, u8>,
    words: SliceMut<B, u32>,
    triples: SliceMut<B, [u8; 3]>,
) {
    let me = lane.global_index();
    if !me.is_multiple_of(5) {
        bytes.write(me, me as u8);
        words.cast::<u16>().update(me, |half| half - me as u16);
        triples.write(me, [me as u8, 1, 2]);
    }
}

async fn check_narrow<L: Launcher>(device: &L) -> Outcome {
    let context = device.context();
    let mut bytes = context.upload(&[0xEE; LANES + 1])?;
    let mut words = context.upload(&[0xEEEE_EEEE; LANES.div_ceil(2)])?;
    let mut triples = context.upload(&[[0xEE; 3]; LANES])?;
    narrow::launch(device, Grid::covering(LANES), bytes.slice_mut(1..)?, &mut words, &mut triples)?;
    let written = || (0..LANES).map(|at| (at % 5 != 0).then_some(at as u8));
    let expected = Vec::from_iter([None].into_iter().chain(written()).map(|at| at.unwrap_or(0xEE)));
    same("bytes", &bytes.to_vec_async().await?, &expected)?;
    let expected = Vec::from_iter(written().map(|at| 0xEEEE - at.map_or(0, u16::from)));
    same("halves of words", &words.cast::<u16>()?.to_vec_async().await?[..LANES], &expected)?;
    let expected = Vec::from_iter(written().map(|at| at.map_or([0xEE; 3], |at| [at, 1, 2])));
    same("elements of three bytes", &triples.to_vec_async().await?, &expected)
}

/// Mirrors packs of four words within each workgroup, and swaps the ends of each pack.
#[kernel(workgroup_size = SIZE)]
fn packed<B: Backend>(
    lane: Lane<B>,
    input: &[u32],
    output: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, Packed<u32, 4>, SIZE>,
) {
    let (mut log, me, id) = (Log::new(lane, log), lane.local_index(), lane.global_index());
    let (head, packs, tail) = Packed::<u32, 4>::from_slice(input);
    log.put([head.len() as u32, tail.len() as u32]);
    shared.write(me, packs[id]);
    lane.workgroup().barrier();
    let words = shared.cast::<u32>();
    // SAFETY: there are four words for each lane.
    unsafe {
        let (first, last) = (words.read_unchecked(4 * me), words.read_unchecked(4 * me + 3));
        words.write_unchecked(4 * me, last);
        words.write_unchecked(4 * me + 3, first);
    }
    lane.workgroup().barrier();
    output.cast::<Packed<u32, 4>>().write(id, shared.read(SIZE - 1 - me));
    log.put(words.slice(8..).get(4 * me + 1).unwrap_or(0));
}

async fn check_packed<L: Launcher>(device: &L) -> Outcome {
    let input = device.context().upload(&Vec::from_iter((0..4 * LANES + 6).map(noise)))?;
    let mut output = device.context().zeros(4 * LANES)?;
    let mut rows = Rows::record(device, LANES, 2, |log| {
        packed::launch(device, Grid::covering(LANES), input.slice(1..)?, &mut output, log)
    })
    .await?;
    let word = |lane: usize, at: usize| noise(4 + 4 * lane + at);
    rows.expect("the words around the packs", |_| [3, 2])?;
    rows.expect("get", |lane| if lane % SIZE + 2 < SIZE { word(lane + 2, 1) } else { 0 })?;
    let expected = (0..LANES).flat_map(|lane| [3, 1, 2, 0].map(|at| word(mirror(lane), at)));
    same("the packs", &output.to_vec_async().await?, &Vec::from_iter(expected))
}
