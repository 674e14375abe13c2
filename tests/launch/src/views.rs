//! Views with strides, on the host and in kernels.

use khal::{BufferView, BufferViewMut, Device, Error, Grid, Result};
use khal_std::prelude::*;
use khal_std::{View, ViewMut};

use crate::refused;

#[kernel(workgroup_size = [4, 4])]
fn copy<B: Backend>(lane: Lane<B>, from: View<u16, 2>, to: ViewMut<B, u16, 2>) {
    let [column, row, _] = lane.global_id();
    if let Some(&element) = from.get([row, column]) {
        to.write([row, column], element);
    }
}

fn covering([rows, columns]: [usize; 2]) -> Grid {
    Grid::covering([columns, rows])
}

#[kernel(workgroup_size = 4)]
fn part<B: Backend>(lane: Lane<B>, all: View<u16, 4>, to: ViewMut<B, u16, 2>, plane: usize) {
    let part = all.permuted([3, 0, 2, 1]).at(1, 1).slice(0, 1..4).at(2, plane).transposed();
    let (from, to) = (part.at(0, lane.global_index()), to.at(0, lane.global_index()));
    (0..from.shape()[0]).for_each(|column| to.write([column], from[[column]]));
}

pub fn parts_of_a_view_agree_on_both_sides(device: &Device) -> Result<()> {
    let (data, mut out) = (device.upload(&Vec::from_iter(0..120u16))?, device.zeros(12)?);
    let all = data.view([2, 3, 4, 5])?;
    let expected =
        Vec::from_iter((0..4).flat_map(|k| (1..4).map(move |l| 60 + 2 * 20 + k * 5 + l)));
    let on_host = all.permuted([3, 0, 2, 1])?.at(1, 1)?.slice(0, 1..4)?.at(2, 2)?.transposed();
    assert_eq!((on_host.shape(), on_host.strides()), ([4, 3], [5, 1]));
    assert_eq!(on_host.to_vec()?, expected);
    copy::launch(device, covering([4, 3]), on_host, out.view_mut([4, 3])?)?;
    assert_eq!(out.to_vec()?, expected);
    out.fill(0)?;
    part::launch(device, Grid::workgroups(1), all, out.view_mut([4, 3])?, 2)?;
    assert_eq!(out.to_vec()?, expected);

    let empty = on_host.slice(0, 4..)?;
    copy::launch(device, Grid::workgroups(1), empty, out.view_mut([4, 3])?.slice(1, 3..)?)?;
    assert_eq!((empty.to_vec()?, out.to_vec()?), (vec![], expected));
    Ok(())
}

pub fn axes_can_be_added_and_the_address_taken(device: &Device) -> Result<()> {
    let data = device.upload(&Vec::from_iter(0..12u16))?;
    let all = data.view([3, 4])?;
    let corner = all.slice(0, 1..)?.slice(1, 2..)?.expanded::<4>();
    assert_eq!((corner.shape(), corner.to_vec()?), ([1, 1, 2, 2], vec![6, 7, 10, 11]));
    assert_eq!(corner.address() - all.address(), 12);
    Ok(())
}

pub fn a_write_reaches_only_the_view(device: &Device) -> Result<()> {
    let (data, mut out) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[9; 12])?);
    let mut corner = out.view_mut([3, 4])?.slice(0, 1..)?.slice(1, 1..3)?.transposed();
    copy::launch(device, covering([2, 2]), data.view([2, 2])?, &mut corner)?;
    assert_eq!(corner.to_vec()?, [1, 2, 3, 4]);
    assert_eq!(out.to_vec()?, [9, 9, 9, 9, 9, 1, 3, 9, 9, 2, 4, 9]);
    Ok(())
}

pub fn a_stride_of_zero_repeats(device: &Device) -> Result<()> {
    let (data, mut out) = (device.upload(&[1, 2, 3])?, device.zeros(4)?);
    let rows = BufferView::with_strides(&data, [2, 2], [0, 2])?;
    let columns = BufferViewMut::with_strides(&mut out, [2, 2], [1, 2])?;
    copy::launch(device, covering([2, 2]), rows, columns)?;
    assert_eq!(out.to_vec()?, [1, 1, 3, 3]);
    Ok(())
}

#[kernel(workgroup_size = [3, 2])]
fn column_sums<B: Backend>(
    lane: Lane<B>,
    data: &[u32],
    sums: ViewMut<B, u32, 1>,
    tile: WorkgroupArray<B, u32, 6>,
) {
    let ([x, y, _], tile) = (lane.local_id(), ViewMut::new(*tile, [3, 2]));
    tile.write([x, y], View::new(data, [2, 3])[[y, x]]);
    tile.update([x, y], |it| 10 * it);
    lane.workgroup().barrier();
    let other = tile.get([x, 1 - y]).unwrap_or(0) + tile.get([x, 2]).unwrap_or(0);
    sums.atomic([x]).fetch_add(other, Ordering::Relaxed);
}

pub fn workgroup_memory_can_be_viewed(device: &Device) -> Result<()> {
    let (data, mut sums) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.zeros(3)?);
    column_sums::launch(device, Grid::workgroups(1), &data, sums.view_mut([3])?)?;
    assert_eq!(sums.to_vec()?, [50, 70, 90]);
    Ok(())
}

/// Each of these would be within the buffer, if the axes were not checked.
#[kernel(workgroup_size = 1)]
fn stray<B: Backend>(
    _: Lane<B>,
    kind: u32,
    three: usize,
    flat: &[u32],
    from: View<u32, 2>,
    to: ViewMut<B, u32, 2>,
) {
    match kind {
        0 => to.write([0, 0], from[[0, three]]),
        1 => to.write([0, three], 1),
        2 => to.write([0, 0], from.at(1, three).shape()[0] as u32),
        3 => to.write([0, 0], from.slice(1, ..=three).shape()[0] as u32),
        4 => to.write([0, 0], from.slice(three, ..).shape()[0] as u32),
        5 => to.write([0, 0], from.permuted([three - 2, 1]).shape()[0] as u32),
        6 => to.write([0, 0], View::new(flat, [three, 2]).shape()[0] as u32),
        _ => to.atomic([0, three]).store(1, Ordering::Relaxed),
    }
}
const FIRST_LINE: u32 = line!() - 10;

pub fn each_axis_is_checked(device: &Device) -> Result<()> {
    let (data, mut out) = (device.upload(&[1; 9])?, device.zeros(9)?);
    for kind in 0..8 {
        let (from, to) = (data.view([3, 3])?, out.view_mut([3, 3])?);
        let launched = stray::launch(device, Grid::workgroups(1), kind, 3, &data, from, to);
        let Err(Error::Fault(fault)) = launched.and_then(|()| device.synchronize()) else {
            panic!("case {kind} has no fault")
        };
        assert_eq!((&*fault.file, fault.line), (file!(), FIRST_LINE + kind), "{fault}");
    }
    assert_eq!(out.to_vec()?, [0; 9]);
    Ok(())
}

pub fn bad_shapes_are_refused(device: &Device) -> Result<()> {
    let mut data = device.zeros::<u16>(6)?;
    refused(data.view([2, 2]), &["6 elements", "[2, 2]"]);
    refused(data.view([2, (1 << 63) + 3]), &["6 elements"]);
    refused(BufferView::with_strides(&data, [2, 3], [4, 1]), &["[4, 1]", "within 6 elements"]);
    refused(BufferView::with_strides(&data, [3], [1 << 63]), &["within 6 elements"]);
    refused(BufferViewMut::with_strides(&mut data, [2, 3], [2, 1]), &["overlap"]);
    refused(BufferViewMut::with_strides(&mut data, [2], [0]), &["overlap"]);
    let view = data.view([2, 3])?;
    refused(view.slice(1, 1..4), &["1..4", "axis 1", "[2, 3]"]);
    refused(view.at(0, 2), &["index 2", "axis 0"]);
    refused(view.slice(2, ..), &["no axis 2"]);
    refused(view.permuted([1, 1]), &["[1, 1]", "each axis once"]);
    refused(BufferView::with_strides(&data, [1 << 40; 2], [0; 2])?.to_vec(), &["no room"]);
    Ok(())
}
