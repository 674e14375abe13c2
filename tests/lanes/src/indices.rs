//! Random index arithmetic, for arguments that fit in 32 bits and others, with buffers that are just long
//! enough and just too short. A device gives the host's results, or faults where the host panics.

use std::cell::Cell;
use std::panic;
use std::sync::Once;

use khal::{Buffer, BufferSlice, Device, Error, Grid, Result};

/// `n`, `m`, `a`, `b` and `d`; then `w` and `h`, which share a word.
#[derive(Clone, Copy, Debug)]
struct Numbers([usize; 4], isize, [u32; 2]);

type Lane = fn([usize; 3], Numbers, &[u32]) -> usize;
type Launch = fn(&Device, Grid, BufferSlice<'_, u32>, &mut Buffer<u64>, Numbers) -> Result<()>;

const DATA: usize = 4096;
const ROUNDS: usize = 60;

#[allow(warnings, clippy::all, reason = "the code is random")]
pub mod random {
    use khal_std::prelude::*;

    use super::Numbers;

    macro_rules! indices {
        ($name:ident, $size:expr, |$x:ident, $y:ident, $i:ident, $n:ident, $m:ident, $a:ident, $b:ident,
         $d:ident, $w:ident, $h:ident, $data:ident, $sum:ident| $body:expr) => {
            mod $name {
                use super::*;

                pub const SIZE: [usize; 2] = $size;

                pub fn lane([$x, $y, $i]: [usize; 3], numbers: Numbers, $data: &[u32]) -> usize {
                    let (Numbers([$n, $m, $a, $b], $d, [$w, $h]), mut $sum) = (numbers, 1usize);
                    $body;
                    $sum
                }

                #[kernel(workgroup_size = $size)]
                pub fn run<B: Backend>(
                    own: Lane<B>,
                    data: &[u32],
                    out: SliceMut<B, u64>,
                    sizes: [usize; 4],
                    shift: isize,
                    shape: u64,
                ) {
                    let ([x, y, _], i) = (own.global_id(), own.global_index());
                    let numbers = Numbers(sizes, shift, [shape as u32, (shape >> 32) as u32]);
                    out.write(i, lane([x, y, i], numbers, data) as u64);
                }
            }
        };
    }

    macro_rules! test {
        ($name:ident) => {
            (stringify!($name), |device| {
                super::agrees_with_the_host(
                    device,
                    $name::SIZE,
                    $name::lane,
                    |device, grid, data, out, it| {
                        $name::run::launch(
                            device,
                            grid,
                            data,
                            out,
                            it.0,
                            it.1,
                            bytemuck::cast(it.2),
                        )
                    },
                )
            })
        };
    }

    include!(concat!(env!("OUT_DIR"), "/indices.rs"));
}

fn numbers(random: &mut fastrand::Rng, round: usize) -> Numbers {
    let mut any = || match random.usize(..if round % 3 == 2 { 8 } else { 1 }) {
        0..4 => random.usize(1..20),
        4 => 0,
        _ => random
            .choice([1usize << 16, 1 << 30, 1 << 31, 1 << 32, 1 << 63, 0])
            .unwrap()
            .wrapping_add_signed(random.isize(-20..3)),
    };
    let ([a, b, d], shape) = ([(); 3].map(|()| any()), [(); 2].map(|()| any() as u32));
    let [n, m] = [(); 2].map(|()| random.usize(usize::from(round % 3 != 2)..=12));
    Numbers([n, m, a, b], d.wrapping_sub(round % 2 * 6) as isize, shape)
}

/// The result of `run`, unless it panics. No message is printed.
fn quietly<T>(run: impl FnOnce() -> T + panic::UnwindSafe) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let loud = panic::take_hook();
        panic::set_hook(Box::new(move |info| _ = (!IS_QUIET.get()).then(|| loud(info))));
    });
    IS_QUIET.set(true);
    let result = panic::catch_unwind(run).ok();
    IS_QUIET.set(false);
    result
}

fn agrees_with_the_host(
    device: &Device,
    size: [usize; 2],
    lane: Lane,
    launch: Launch,
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let word =
        |at: usize| if at % 97 == 96 { u32::MAX - random.u32(..3) } else { random.u32(..24) };
    let words = Vec::from_iter((0..DATA + 3).map(word));
    let buffer = device.upload(&words)?;
    for round in 0..ROUNDS {
        let (numbers, groups) =
            (numbers(&mut random, round), [random.usize(1..5), random.usize(1..5)]);
        let start = if round % 7 == 6 { random.usize(..4) } else { 0 };
        let lanes = size[0] * size[1];
        let place = |i: usize| {
            let (group, own) = (i / lanes, i % lanes);
            [
                group % groups[0] * size[0] + own % size[0],
                group / groups[0] * size[1] + own / size[0],
                i,
            ]
        };
        let all = 0..groups[0] * groups[1] * lanes;
        let host = |len: usize| {
            let data = &words[start..start + len];
            quietly(|| Vec::from_iter(all.clone().map(|i| lane(place(i), numbers, data) as u64)))
        };
        let least = Vec::from_iter(0..DATA).partition_point(|&len| host(len).is_none());
        for len in [least, least.saturating_sub(1), DATA] {
            let (mut out, data) = (device.zeros(all.len())?, buffer.slice(start..start + len)?);
            let launched = launch(device, Grid::workgroups(groups), data, &mut out, numbers);
            let found = match launched.and_then(|()| out.to_vec()) {
                Err(Error::Fault(_)) => None,
                other => Some(other?),
            };
            assert_eq!(
                found,
                host(len),
                "{numbers:?}, {groups:?} workgroups, {len} words from {start}"
            );
        }
    }
    Ok(())
}
