//! The free functions and traits of `khal-std`, for code that has no `Lane`.

use khal_runtime::{Grid, Launcher};
use khal_std::index::MaybeIndexUnchecked;
use khal_std::prelude::*;
use khal_std::sync;

use crate::case::case;
use crate::folds::subgroup_of;
use crate::log::{Log, Rows};
use crate::number::noise;
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![case!("paths::sync", check_sync), case!("paths::index", check_index)]
}

const SIZE: usize = 45;
const LANES: usize = 3 * SIZE;

fn whole_number(lane: usize) -> f32 {
    (noise(lane) % 1000) as f32 - 2000.0
}

#[kernel(workgroup_size = SIZE)]
fn free_functions<B: Backend>(
    lane: Lane<B>,
    buffer: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, u32, SIZE>,
) {
    let (mut log, me, id) = (Log::new(lane, log), lane.local_index(), lane.global_index());
    shared.write(me, noise(id));
    sync::workgroup_memory_barrier_with_group_sync();
    log.put(shared.read(SIZE - 1 - me));

    // The numbers are SPIR-V's, as a program that has them from elsewhere would write them.
    buffer.write(id, noise(id + 1));
    sync::control_barrier::<2, 5, 0x148>();
    log.put(buffer.read(id - me + SIZE - 1 - me));
    shared.write(me, noise(id + 2));
    sync::control_barrier::<3, 3, 0x108>();
    log.put(shared.read((me | (lane.subgroup().width() - 1)).min(SIZE - 1)));
    sync::control_barrier::<4, 1, 0x48>();

    log.put(sync::subgroup_f_add(whole_number(id)));
    log.put(sync::subgroup_f_max(if me % 4 == 1 { f32::NAN } else { whole_number(id) }));
}

async fn check_sync<L: Launcher>(device: &L) -> Outcome {
    let width = device.context().info().subgroup_size as usize;
    let mut buffer = device.context().zeros(LANES)?;
    let launch =
        |log: &mut _| free_functions::launch(device, Grid::covering(LANES), &mut buffer, log);
    let mut rows = Rows::record(device, LANES, 5, launch).await?;
    let mirror = |lane| lane / SIZE * SIZE + SIZE - 1 - lane % SIZE;
    let mates = |lane| subgroup_of(lane, SIZE, width);
    rows.expect("workgroup_memory_barrier_with_group_sync", |lane| noise(mirror(lane)))?;
    rows.expect("control_barrier of a workgroup", |lane| noise(mirror(lane) + 1))?;
    rows.expect("control_barrier of a subgroup", |lane| noise(mates(lane).end - 1 + 2))?;
    rows.expect("subgroup_f_add", |lane| mates(lane).map(whole_number).sum::<f32>())?;
    rows.expect_some("subgroup_f_max", |lane| {
        mates(lane).filter(|other| other % SIZE % 4 != 1).map(whole_number).reduce(f32::max)
    })
}

#[kernel(workgroup_size = SIZE)]
fn indexing<B: Backend>(lane: Lane<B>, input: &[u32], log: SliceMut<B, u64>) {
    let (mut log, me) = (Log::new(lane, log), lane.global_index());
    log.put([*input.at(me), input.read(LANES - 1 - me)]);
    let mut array = [10u32, 20, 30, 40, 50];
    array.write(me % 5, 1);
    *array.at_mut(me % 3) += 2;
    array[1..].write(me % 4, 3);
    *array[2..].at_mut(me % 2) += 4;
    (0..5).for_each(|at| log.put([array.read(at), *array.at((at + me) % 5)]));
}

async fn check_index<L: Launcher>(device: &L) -> Outcome {
    let input = device.context().upload(&Vec::from_iter((0..LANES).map(noise)))?;
    let launch = |log: &mut _| indexing::launch(device, Grid::covering(LANES), &input, log);
    let mut rows = Rows::record(device, LANES, 6, launch).await?;
    rows.expect("a slice", |lane| [noise(lane), noise(LANES - 1 - lane)])?;
    (0..5).try_for_each(|at| {
        rows.expect("an array", |lane| {
            let mut array = [10, 20, 30, 40, 50];
            array[lane % 5] = 1;
            array[lane % 3] += 2;
            array[1 + lane % 4] = 3;
            array[2 + lane % 2] += 4;
            [array[at], array[(at + lane) % 5]]
        })
    })
}
