//! Where lanes are, in a grid and workgroups of three dimensions.

use khal_runtime::{Grid, Launcher};
use khal_std::prelude::*;

use crate::case::case;
use crate::log::{Log, Rows};
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![case!("geometry::positions", check_positions)]
}

const SIZE: [usize; 3] = [5, 3, 3];

#[kernel(workgroup_size = [SIZE[0], SIZE[1], SIZE[2]])]
fn positions<B: Backend>(lane: Lane<B>, log: SliceMut<B, u64>) {
    let (mut log, subgroup) = (Log::new(lane, log), lane.subgroup());
    for axis in 0..3 {
        log.put(lane.local_id()[axis]);
        log.put(lane.workgroup_id()[axis]);
        log.put(lane.global_id()[axis]);
        log.put(lane.workgroup_size()[axis]);
        log.put(lane.workgroup_count()[axis]);
    }
    log.put(lane.local_index());
    log.put(lane.workgroup_index());
    log.put(lane.is_leader());
    log.put(subgroup.width());
    log.put(subgroup.lane());
    log.put(subgroup.index());
    log.put(subgroup.count());
    log.put(subgroup.shuffle(lane.local_index(), 0));
}

async fn check_positions<L: Launcher>(device: &L) -> Outcome {
    let (count, lanes) = ([2, 3, 4], 45);
    let width = device.context().info().subgroup_size as usize;
    let launch = |log: &mut _| positions::launch(device, Grid::workgroups(count), log);
    let mut rows = Rows::record(device, 24 * lanes, 23, launch).await?;
    let position = |index: usize, [x, y, _]: [usize; 3]| [index % x, index / x % y, index / x / y];
    for axis in 0..3 {
        let local = |lane| position(lane % lanes, SIZE)[axis];
        let group = |lane| position(lane / lanes, count)[axis];
        rows.expect("local_id", local)?;
        rows.expect("workgroup_id", group)?;
        rows.expect("global_id", |lane| group(lane) * SIZE[axis] + local(lane))?;
        rows.expect("workgroup_size", |_| SIZE[axis])?;
        rows.expect("workgroup_count", |_| count[axis])?;
    }
    rows.expect("local_index", |lane| lane % lanes)?;
    rows.expect("workgroup_index", |lane| lane / lanes)?;
    rows.expect("is_leader", |lane| lane % lanes == 0)?;
    rows.expect("the subgroup's width", |_| width)?;
    rows.expect("the lane in the subgroup", |lane| lane % lanes % width)?;
    rows.expect("the subgroup's index", |lane| lane % lanes / width)?;
    rows.expect("the number of subgroups", |_| lanes.div_ceil(width))?;
    rows.expect("the subgroup's first lane", |lane| lane % lanes / width * width)
}
