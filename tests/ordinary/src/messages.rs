//! A panic's message is the host's, with its values.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

use crate::{fault, is_compiled};

const KINDS: u32 = 16;

/// Panics if `n` is 7.
fn fail(kind: u32, n: usize, data: &[u32]) -> u32 {
    let (name, real) = ("grid", n as f32 / 3.0);
    match kind {
        0 => return data[n],
        1 => return [1, 2, 3][n],
        2 => return (0..=n).map(|at| data[at % 3] + data[at.saturating_sub(1)]).sum(),
        3 => return data[0] + data[n / 4] + data[n - n / 2] + data[n],
        4 => return data[n..].len() as u32,
        5 => return data[1..n + 1].len() as u32,
        6 => return data[n / 3..1].len() as u32,
        7 => [0; 9][..n / 7 + 3].copy_from_slice(data),
        8 => assert!(n != 7, "{n:#06x} cells of {name} are {real:>8.2}, {:?}", real > 1.0),
        9 => assert_eq!(n as i8 - 9, -9),
        10 => assert_ne!([real, 1.5], [7.0 / 3.0, 1.5], "in row {}", n as u16),
        11 if n == 7 => panic!("{}", data[1]),
        12 if n == 7 => unreachable!("{:e} and {:1$}", real as f64, n),
        13 => return if n == 7 { Err(-(n as i16)) } else { Ok(1) }.expect("a count"),
        14 => debug_assert!(n < 7, "{n} is too many"),
        15 => assert_eq!((n as u128) << 70, 0),
        _ => {}
    }
    0
}

#[kernel(workgroup_size = 32)]
fn plain<B: Backend>(lane: Lane<B>, kind: u32, data: &[u32], output: SliceMut<B, u32>) {
    output.write(
        lane.global_index(),
        fail(kind, if lane.global_index() == 37 { 7 } else { 0 }, data),
    );
}

#[kernel(workgroup_size = 32)]
fn with_barriers<B: Backend>(
    lane: Lane<B>,
    kind: u32,
    data: &[u32],
    shared: WorkgroupArray<B, u32, 32>,
    output: SliceMut<B, u32>,
) {
    shared
        .write(lane.local_index(), fail(kind, if lane.global_index() == 37 { 7 } else { 0 }, data));
    lane.workgroup().barrier();
    output.write(lane.global_index(), shared.read(31 - lane.local_index()));
}

pub fn have_their_values(device: &Device) -> Result<()> {
    let (host, mut output) = ([5, 6, 7], device.zeros(64)?);
    let data = device.upload(&host)?;
    for kind in 0..KINDS {
        let on_host = std::panic::catch_unwind(|| fail(kind, 7, &host)).err();
        let expected = on_host.map(|payload| *payload.downcast::<String>().unwrap());
        assert!(expected.is_some() || !cfg!(debug_assertions), "{kind}");
        let message = |result: Result<()>| result.is_err().then(|| fault(result).message);
        plain::launch(device, Grid::covering(64), kind, &data, &mut output)?;
        assert_eq!(message(device.synchronize()), expected, "{kind}");
        with_barriers::launch(device, Grid::covering(64), kind, &data, &mut output)?;
        assert_eq!(message(device.synchronize()), expected, "{kind}, with barriers");
    }
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn too_many<B: Backend>(_: Lane<B>, n: u64) {
    panic!("{n} {:?} {} {:?}", [n; 4], n + 1, Some(n));
}

/// A GPU has room for the values of four faults, and a fault for 32 bytes.
pub fn each_launch_has_its_own(device: &Device) -> Result<()> {
    (0..5).try_for_each(|n| too_many::launch(device, Grid::workgroups(1), n))?;
    let first = fault(device.synchronize());
    for (n, fault) in [&first].into_iter().chain(&first.later).enumerate() {
        let expected = match is_compiled(device) {
            false => format!("{n} {:?} {} {:?}", [n; 4], n + 1, Some(n)),
            true if n == 4 && device.info().target.is_some() => "{} {} {} {}".to_owned(),
            true => format!("{n} {{}} {} {{}}", n + 1),
        };
        assert_eq!(fault.message, expected);
    }
    assert_eq!(first.later.len(), 4);
    Ok(())
}
