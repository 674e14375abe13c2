//! Finds a missing barrier with the checker, and then runs the mended kernel.
//!
//! A race often gives the right answer. The checker reports it all the same, since it follows what
//! the kernel puts in order, and not what happened to come first.

use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

const LANES: usize = 64;

/// Adds to each element the one before it.
#[kernel(workgroup_size = LANES)]
fn pair_up<B: Backend, const BARRIER: bool>(
    lane: Lane<B>,
    data: SliceMut<B, u32>,
    tile: WorkgroupArray<B, u32, LANES>,
) {
    let me = lane.local_index();
    tile.write(me, data.read(me));
    if BARRIER {
        lane.workgroup().barrier();
    }
    if me > 0 {
        data.write(me, tile.read(me) + tile.read(me - 1));
    }
}

fn run<const BARRIER: bool>(device: &Device) -> khal::Result<()> {
    let mut data = device.upload(&[1; LANES])?;
    pair_up::<BARRIER>::launch(device, Grid::workgroups(1), &mut data)?;
    assert_eq!(data.to_vec()?[1..], [2; LANES - 1]);
    Ok(())
}

fn main() -> khal::Result<()> {
    // It needs the feature `check` of khal. `KHAL_DEVICE=check` selects it for any program.
    let checker = Device::open("check")?;
    println!("without the barrier:\n\n{}\n", run::<false>(&checker).unwrap_err());

    let device = Device::best()?;
    run::<true>(&checker)?;
    run::<true>(&device)?;
    println!("with it, the checker finds nothing and {device:?} is right");
    Ok(())
}
