//! One rank's planes.

use std::{mem, thread};

use khal::prelude::*;
use khal::{Buffer, BufferSlice, BufferSliceMut, Device, Error, Grid, Result};
use khal_cluster::{Cluster, Engine};
use khal_std::prelude::*;

/// The three inputs are the same planes, shifted by one plane each.
#[kernel(workgroup_size = 256)]
fn diffuse<B: Backend>(
    lane: Lane<B>,
    below: &[f32],
    cells: &[f32],
    above: &[f32],
    next: SliceMut<B, f32>,
    side: usize,
) {
    let at = lane.global_index();
    let Some(&own) = cells.get(at) else { return };
    let neighbours = |place: usize, step: usize| {
        let before = if place > 0 { cells[at - step] } else { 0.0 };
        before + if place + 1 < side { cells[at + step] } else { 0.0 }
    };
    let around =
        neighbours(at % side, 1) + neighbours(at / side % side, side) + below[at] + above[at];
    next.write(at, own + 0.1 * (around - 6.0 * own));
}

/// The slab's bottom or its top. Its buffers are on a queue of their own, so that their transfers overlap with kernels.
struct Face {
    neighbour: Option<usize>,
    outgoing: Buffer<f32>,
    /// At a wall it stays zero.
    halo: Buffer<f32>,
}

pub struct Slab {
    side: usize,
    /// The index of its first cell in the whole cube.
    first: usize,
    cells: Buffer<f32>,
    next: Buffer<f32>,
    faces: [Face; 2],
}

impl Slab {
    pub fn new(cluster: &Cluster, side: usize) -> Result<Self> {
        let (device, rank, ranks) = (cluster.device(), cluster.rank(), cluster.size());
        if side < ranks {
            return Err(Error::Invalid(format!("{side} planes are too few for {ranks} ranks")));
        }
        let [first, end] = [rank, rank + 1].map(|rank| side * rank / ranks * side * side);
        let warmth = |at: usize| ((at as u32).wrapping_mul(0x9e37_79b1) >> 24) as f32;
        let cells = device.par_iter(first..end).map(warmth).collect()?;
        let transfers = device.queue(1)?;
        let plane = || transfers.zeros(side * side);
        let face = |neighbour| Result::Ok(Face { neighbour, outgoing: plane()?, halo: plane()? });
        let faces = [face(rank.checked_sub(1))?, face(Some(rank + 1).filter(|&it| it < ranks))?];
        Ok(Self { side, first, cells, next: device.zeros(end - first)?, faces })
    }

    pub fn step(&mut self, cluster: &Cluster) -> Result<()> {
        let (Self { side, cells, next, faces, .. }, device) = (self, cluster.device());
        let (side, area) = (*side, *side * *side);
        let last = cells.len() / area - 1;
        let planes = |first: usize, count: usize| cells.slice(first * area..(first + count) * area);
        faces[0].outgoing.copy_from(planes(0, 1)?)?;
        faces[1].outgoing.copy_from(planes(last, 1)?)?;
        // MPI reads the faces. That would wait for the kernels' queue, unless the host has waited for these copies.
        if cluster.engine() == Engine::Mpi {
            faces[0].outgoing.context().synchronize()?;
        }

        let mut inner = || match last.saturating_sub(1) {
            0 => Ok(()),
            count => {
                let inputs = [planes(0, count)?, planes(1, count)?, planes(2, count)?];
                launch(device, inputs, next.slice_mut(area..last * area)?, side)
            }
        };
        // A launch on a GPU returns at once. One on the CPU needs a thread, for this one to go on meanwhile.
        match device.info().target {
            Some(_) => inner().and_then(|()| swap_halos(cluster, faces))?,
            None => thread::scope(|scope| {
                let computing = scope.spawn(inner);
                swap_halos(cluster, faces).and(computing.join().expect("it does not panic"))
            })?,
        }

        for plane in (0..=last).step_by(last.max(1)) {
            let below = if plane > 0 { planes(plane - 1, 1)? } else { (&faces[0].halo).into() };
            let above = if plane < last { planes(plane + 1, 1)? } else { (&faces[1].halo).into() };
            let next = next.slice_mut(plane * area..(plane + 1) * area)?;
            launch(device, [below, planes(plane, 1)?, above], next, side)?;
        }
        mem::swap(cells, next);
        Ok(())
    }

    /// A hash of every cell of the cube. Its parts are added as integers, so their order does not matter.
    pub fn checksum(&self, cluster: &Cluster) -> Result<u64> {
        let first = self.first;
        let hash = move |(at, cell): (usize, &f32)| {
            let mixed = (u64::from(cell.to_bits()) ^ ((first + at) as u64) << 30)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        };
        let own = self.cells.par_iter().enumerate().map(hash).reduce(|| 0, u64::wrapping_add)?;
        let mut total = cluster.device().upload(&[own])?;
        cluster.all_reduce(&mut total, Operation::Add)?;
        Ok(total.to_vec()?[0])
    }
}

fn launch(
    device: &Device,
    [below, cells, above]: [BufferSlice<'_, f32>; 3],
    next: BufferSliceMut<'_, f32>,
    side: usize,
) -> Result<()> {
    diffuse::launch(device, Grid::covering(cells.len()), below, cells, above, next, side)
}

fn swap_halos(cluster: &Cluster, faces: &mut [Face; 2]) -> Result<()> {
    let transfers = faces.iter_mut().filter_map(|Face { neighbour, outgoing, halo }| {
        neighbour.map(|rank| ((rank, outgoing.into()), (rank, halo.into())))
    });
    let (sends, receives): (Vec<_>, Vec<_>) = transfers.unzip();
    cluster.exchange::<f32>(sends, receives)
}
