//! The device-wide barrier, and the launches that it allows.

use khal_runtime::{Error, Grid, Launcher, Result};
use khal_std::prelude::*;
use khal_std::sync;

use crate::case::{case, ensure};
use crate::log::{Log, Rows};
use crate::number::noise;
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    let cases = [
        case!("cooperative::barrier_in_a_loop", check_barrier::<L, false>),
        case!("cooperative::control_barrier", check_barrier::<L, true>),
        case!("cooperative::too_many_workgroups", check_refusal::<L, false>),
        case!("cooperative::too_many_at_a_control_barrier", check_refusal::<L, true>),
    ];
    cases.map(Case::cooperative).into()
}

const SIZE: usize = 45;
const ROUNDS: usize = 3;

/// Passes values round the whole grid, a workgroup and a lane at a time.
#[kernel(workgroup_size = SIZE)]
fn ring<B: Backend, const CONTROL: bool>(
    lane: Lane<B>,
    rounds: u32,
    slots: SliceMut<B, u32>,
    log: SliceMut<B, u64>,
) {
    const DEVICE: u32 = Scope::Device as u32;
    const BUFFERS: u32 = Semantics::ACQUIRE_RELEASE.union(Semantics::UNIFORM_MEMORY).bits();
    let meet = || match CONTROL {
        true => sync::control_barrier::<DEVICE, DEVICE, BUFFERS>(),
        false => lane.device_barrier(),
    };
    let (me, mut value) = (lane.global_index(), noise(lane.global_index()));
    for _ in 0..rounds {
        slots.write(me, value);
        meet();
        value = slots.read((me + SIZE + 1) % lane.global_len());
        meet();
    }
    Log::new(lane, log).put(value);
}

async fn launch<L: Launcher, const CONTROL: bool>(device: &L, groups: usize) -> Result<Rows> {
    let mut slots = device.context().zeros(groups * SIZE)?;
    Rows::record(device, groups * SIZE, 1, |log| {
        ring::<CONTROL>::launch(device, Grid::workgroups(groups), ROUNDS as u32, &mut slots, log)
    })
    .await
}

async fn check_ring<L: Launcher, const CONTROL: bool>(device: &L, groups: usize) -> Outcome {
    let expected = |lane| noise((lane + ROUNDS * (SIZE + 1)) % (groups * SIZE));
    launch::<L, CONTROL>(device, groups).await?.expect(&format!("{groups} workgroups"), expected)
}

async fn check_barrier<L: Launcher, const CONTROL: bool>(device: &L) -> Outcome {
    let resident = ring::<CONTROL>::resident_workgroups(device)?;
    ensure!(resident > 0, "the device has the barrier, and no room for a workgroup");
    for groups in [1, resident, resident.min(3)] {
        check_ring::<L, CONTROL>(device, groups).await?;
    }
    Ok(())
}

async fn check_refusal<L: Launcher, const CONTROL: bool>(device: &L) -> Outcome {
    let resident = ring::<CONTROL>::resident_workgroups(device)?;
    match launch::<L, CONTROL>(device, resident + 1).await {
        Err(Error::Limit { requested, limit, .. }) => {
            let told = (requested as usize, limit as usize);
            ensure!(
                told == (resident + 1, resident),
                "{resident} fit, and the error says {told:?}"
            );
        }
        Err(other) => return Err(format!("expected `Error::Limit`, and found: {other}").into()),
        Ok(_) => return Err(format!("{resident} workgroups fit, and one more was accepted").into()),
    }
    check_ring::<L, CONTROL>(device, resident.min(2)).await
}
