//! The shapes of a launch, and where each lane finds itself.

use khal::{Device, Extent, Grid, Result};
use khal_std::prelude::*;

/// Five positions and sizes, then the indices, then the counts.
type Report = [[usize; 3]; 7];

#[kernel(workgroup_size = [X, Y, Z])]
fn report<B: Backend, const X: usize, const Y: usize, const Z: usize>(
    lane: Lane<B>,
    output: SliceMut<B, Report>,
) {
    let report = [
        lane.global_id(),
        lane.local_id(),
        lane.workgroup_id(),
        lane.workgroup_size(),
        lane.workgroup_count(),
        [lane.global_index(), lane.local_index(), lane.workgroup_index()],
        [lane.global_len(), lane.workgroup().len(), lane.is_leader().into()],
    ];
    output.write(lane.global_index(), report);
}

fn positions([x, y, z]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..z).flat_map(move |z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z])))
}

fn check<const X: usize, const Y: usize, const Z: usize>(
    device: &Device,
    grid: Grid,
    count: impl Extent,
) -> Result<()> {
    let (size, count) = ([X, Y, Z], count.axes());
    let total = X * Y * Z * count.iter().product::<usize>();
    let mut output = device.zeros(total)?;
    report::<X, Y, Z>::launch(device, grid, &mut output)?;
    let mut reports = output.to_vec()?.into_iter().enumerate();
    for (group_index, group) in positions(count).enumerate() {
        for ((local_index, local), (index, report)) in positions(size).enumerate().zip(&mut reports)
        {
            let global = [0, 1, 2].map(|axis| group[axis] * size[axis] + local[axis]);
            let indices = [index, local_index, group_index];
            let counts = [total, X * Y * Z, (local_index == 0).into()];
            assert_eq!(report, [global, local, group, size, count, indices, counts]);
        }
    }
    Ok(())
}

pub fn ids_in_one_dimension(device: &Device) -> Result<()> {
    check::<70, 1, 1>(device, Grid::workgroups(3), 3)?;
    check::<1, 1, 1>(device, Grid::workgroups([5]), 5)
}

pub fn ids_in_two_dimensions(device: &Device) -> Result<()> {
    check::<16, 5, 1>(device, Grid::workgroups([3, 4]), [3, 4])?;
    check::<70, 1, 1>(device, Grid::workgroups([1, 3]), [1, 3])
}

pub fn ids_in_three_dimensions(device: &Device) -> Result<()> {
    check::<3, 5, 7>(device, Grid::workgroups([4, 3, 2]), [4, 3, 2])
}

pub fn covering_rounds_up(device: &Device) -> Result<()> {
    check::<70, 1, 1>(device, Grid::covering(70), 1)?;
    check::<70, 1, 1>(device, Grid::covering(71), 2)?;
    check::<3, 5, 7>(device, Grid::covering([7, 10, 1]), [3, 2, 1])
}

#[kernel(workgroup_size = 2)]
pub fn visit<B: Backend>(lane: Lane<B>, visits: SliceMut<B, u32>) {
    let count = lane.workgroup_count();
    let weight = (count[0] + 2 * count[1] + 3 * count[2]) as u32;
    visits.atomic(lane.workgroup_index()).fetch_add(weight, Ordering::Relaxed);
}

pub fn more_than_65535_workgroups(device: &Device) -> Result<()> {
    for count in [[140_001, 1, 1], [65_536, 2, 1], [2, 65_537, 1], [1, 1, 70_000]] {
        let mut visits = device.zeros(count.iter().product())?;
        let launched = visit::launch(device, Grid::workgroups(count), &mut visits);
        // Every device takes a long first axis. One that cannot take the others must say so.
        let limits = device.info().limits.workgroup_count;
        if (1..3).any(|axis| count[axis] > limits[axis] as usize) {
            crate::refused(launched, &["number of workgroups", "65535"]);
            continue;
        }
        launched?;
        let expected = 2 * (count[0] + 2 * count[1] + 3 * count[2]) as u32;
        let wrong = visits.to_vec()?.into_iter().position(|visits| visits != expected);
        assert_eq!(wrong, None, "in {count:?}");
    }
    Ok(())
}

pub fn empty_grids_do_nothing(device: &Device) -> Result<()> {
    let mut visits = device.zeros(4)?;
    let grids = [Grid::covering(0), Grid::workgroups([4, 0]), Grid::covering([usize::MAX, 2, 0])];
    for grid in grids {
        visit::launch(device, grid, &mut visits)?;
    }
    assert_eq!(visits.to_vec()?, [0; 4]);
    Ok(())
}
