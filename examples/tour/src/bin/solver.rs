//! Finds the steady heat of a plate by Jacobi's iteration, all in one launch. The device-wide
//! barrier stands between rounds, and the kernel decides for itself when to stop.

use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

const SIDE: usize = 32;
const CELLS: usize = SIDE * SIDE;
const LANES: usize = 128;
const MOST_ROUNDS: usize = 200;
const TOLERANCE: f32 = 1e-4;

/// The heat of a cell that is in balance with its source and its neighbours. It loses some to the
/// air, and the rim is held at zero.
fn balance(at: usize, source: &[f32], heat: impl Fn(usize) -> f32) -> f32 {
    let is_inside = |place| (1..SIDE - 1).contains(&place);
    if !is_inside(at % SIDE) || !is_inside(at / SIDE) {
        return 0.0;
    }
    (source[at] + heat(at - 1) + heat(at + 1) + heat(at - SIDE) + heat(at + SIDE)) * 0.22
}

/// `unsettled` has a flag for each round, which tells whether any cell changed by much in it.
#[kernel(workgroup_size = LANES)]
fn solve<B: Backend>(
    lane: Lane<B>,
    source: &[f32],
    plates: SliceMut<B, f32>,
    unsettled: SliceMut<B, u32>,
) {
    let (mut old, mut new) = (plates.slice(..CELLS), plates.slice(CELLS..));
    for round in 0..unsettled.len() {
        for at in (lane.global_index()..CELLS).step_by(lane.global_len()) {
            let heat = balance(at, source, |at| old.read(at));
            new.write(at, heat);
            if (heat - old.read(at)).abs() > TOLERANCE {
                unsettled.atomic(round).store(1, Ordering::Relaxed);
            }
        }
        lane.device_barrier();
        // Every lane reads the same flag, so none is left waiting at the next barrier.
        if unsettled.read(round) == 0 {
            break;
        }
        (old, new) = (new, old);
    }
}

fn main() -> khal::Result<()> {
    let mut source = vec![0.0; CELLS];
    (source[10 * SIDE + 10], source[20 * SIDE + 24]) = (100.0, 50.0);

    let device = Device::best()?;
    // Vulkan does not promise that workgroups run side by side, so it must be asked.
    device.opt_in("device-barrier");
    // They wait for each other, so there can be no more than the device holds at once.
    let groups = solve::resident_workgroups(&device)?.min(CELLS / LANES);
    let (mut plates, mut unsettled) = (device.zeros(2 * CELLS)?, device.zeros(MOST_ROUNDS)?);
    let grid = Grid::workgroups(groups);
    solve::launch(&device, grid, &device.upload(&source)?, &mut plates, &mut unsettled)?;

    let rounds = unsettled.to_vec()?.iter().position(|&flag| flag == 0).expect("it settles") + 1;
    let heat = plates.slice(..CELLS)?.to_vec()?;
    let error = |at: usize| (heat[at] - balance(at, &source, |at| heat[at])).abs();
    assert!((0..CELLS).all(|at| error(at) <= 2.0 * TOLERANCE));
    let peak = heat[10 * SIDE + 10];
    println!("{device:?} settled in {rounds} rounds of {groups} workgroups, at {peak:.2} degrees");
    Ok(())
}
