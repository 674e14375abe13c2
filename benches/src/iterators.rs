//! Parallel iterators, against the same work as a kernel, in `khal-algorithms`, and under rayon.
//!
//! Most of them wait for a result, so each side is timed on the host's clock, with its wait.

use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use khal::prelude::*;
use khal::{Buffer, Device, Grid};
use khal_algorithms::{Algorithms, Min, Predicate, Sum};
use khal_std::prelude::*;
use rayon::prelude::*;

use crate::Result;
use crate::data::Data;
use crate::peers::Peer;
use crate::resources::Resources;
use crate::row::{Outcome, Row, Suite};

/// The same input on the host and on a device, and an output on each.
struct Problem {
    device: Device,
    algorithms: Algorithms<Device>,
    input: Buffer<u32>,
    output: Buffer<u32>,
    /// Where `compact` writes.
    kept: Buffer<u32>,
    host_input: Vec<u32>,
    host_output: Vec<u32>,
}

/// One side. What it gives is compared with the other's, and so is its output.
type Side = fn(&mut Problem) -> khal::Result<u64>;

/// A name, our side, a peer of khal's own with its name, and rayon's.
type Bench = (&'static str, Side, (&'static str, Side), Side);

const BENCHES: [Bench; 6] = [
    (
        "axpy",
        |p| p.output.par_iter_mut().zip(&p.input).for_each(|(y, x)| *y = axpy(*x, *y)).map(|()| 0),
        ("kernel", |p| {
            axpy_kernel::launch(&p.device, Grid::covering(p.input.len()), &p.input, &mut p.output)
                .map(|()| 0)
        }),
        |p| {
            p.host_output.par_iter_mut().zip(&p.host_input).for_each(|(y, x)| *y = axpy(*x, *y));
            Ok(0)
        },
    ),
    (
        "orbits",
        |p| p.input.par_iter().map(|x| orbit(*x)).collect_into(&mut p.output).map(|()| 0),
        ("kernel", |p| {
            orbit_kernel::launch(&p.device, Grid::covering(p.input.len()), &p.input, &mut p.output)
                .map(|()| 0)
        }),
        |p| {
            p.host_input.par_iter().map(|x| orbit(*x)).collect_into_vec(&mut p.host_output);
            Ok(0)
        },
    ),
    (
        "sum",
        |p| p.input.par_iter().sum::<u32>().map(u64::from),
        ("algorithms", |p| p.algorithms.reduce(&p.input, Sum).map(u64::from)),
        |p| Ok(p.host_input.par_iter().sum::<u32>().into()),
    ),
    (
        "reduce",
        |p| p.input.par_iter().copied().reduce(|| 0, u32::wrapping_add).map(u64::from),
        ("algorithms", |p| p.algorithms.reduce(&p.input, Sum).map(u64::from)),
        |p| Ok(p.host_input.par_iter().copied().reduce(|| 0, u32::wrapping_add).into()),
    ),
    (
        "min_by",
        |p| Ok(p.input.par_iter().min_by(u32::cmp)?.map_or(0, u64::from)),
        ("algorithms", |p| p.algorithms.reduce(&p.input, Min).map(u64::from)),
        |p| Ok(p.host_input.par_iter().copied().min_by(u32::cmp).map_or(0, u64::from)),
    ),
    (
        "filter",
        |p| Ok(p.input.par_iter().filter(|x| IsOdd.keep(**x)).collect()?.len() as u64),
        ("algorithms", |p| Ok(p.algorithms.compact(&p.input, &mut p.kept, IsOdd)? as u64)),
        |p| {
            Ok(
                p.host_input
                    .par_iter()
                    .copied()
                    .filter(|x| IsOdd.keep(*x))
                    .collect::<Vec<_>>()
                    .len() as u64,
            )
        },
    ),
];

fn axpy(x: u32, y: u32) -> u32 {
    x.wrapping_mul(3).wrapping_add(y)
}

/// The steps that a point takes to leave the Mandelbrot set's circle, up to 32.
fn orbit(word: u32) -> u32 {
    let [a, b] = [word & 7, word.wrapping_mul(0x9e37_79b1) >> 24].map(|it| it as f32 / 200.0 - 0.5);
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < 32 && x * x + y * y < 4.0 {
        (x, y, steps) = (x * x - y * y + a, 2.0 * x * y + b, steps + 1);
    }
    steps
}

#[kernel(workgroup_size = 256)]
fn axpy_kernel<B: Backend>(lane: Lane<B>, x: &[u32], y: SliceMut<B, u32>) {
    let at = lane.global_index();
    if at < y.len() {
        y.write(at, axpy(x[at], y.read(at)));
    }
}

#[kernel(workgroup_size = 256)]
fn orbit_kernel<B: Backend>(lane: Lane<B>, points: &[u32], steps: SliceMut<B, u32>) {
    let at = lane.global_index();
    if at < steps.len() {
        steps.write(at, orbit(points[at]));
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct IsOdd;

impl Predicate<u32> for IsOdd {
    fn keep(&self, element: u32) -> bool {
        element % 2 == 1
    }
}

pub fn rows() -> Vec<Row> {
    let rows = BENCHES.iter().flat_map(|&(bench, _, (own, _), _)| {
        [("cuda", own, 0.95), ("vulkan", own, 0.95), ("cpu", "rayon", 1.0)].map(
            |(device, peer, goal)| Row {
                suite: Suite::Iterators,
                bench: bench.to_owned(),
                device,
                peer: Peer::Host(peer),
                goal,
                run,
            },
        )
    });
    rows.collect()
}

fn run(row: &Row, resources: &mut Resources) -> Outcome {
    match resources.device(row.device) {
        Ok(device) => measure(row, device, &resources.data)
            .unwrap_or_else(|it| Outcome::Failed(it.to_string())),
        Err(why) => Outcome::NotRun(why),
    }
}

fn measure(row: &Row, device: Device, data: &Data) -> Result<Outcome> {
    let &(_, ours, (_, own), rayon) =
        BENCHES.iter().find(|it| it.0 == row.bench).expect("it is listed");
    let (peer, full) = if row.device == "cpu" { (rayon, 1 << 22) } else { (own, 1 << 28) };
    // These are small, so that no sum overflows.
    let host_input =
        Vec::from_iter(data.words()[..data.size(full, 5000)].iter().map(|it| it % 13 + 1));
    let (input, len) = (device.upload(&host_input)?, host_input.len());
    let (output, kept) = (device.zeros(len)?, device.zeros(len)?);
    let (algorithms, host_output) = (Algorithms::new(device.clone()), vec![0; host_input.len()]);
    let mut problem = Problem { device, algorithms, input, output, kept, host_input, host_output };

    let expected = rayon(&mut problem)?;
    for (label, side) in [("ours", ours), ("the peer", own)] {
        problem.output.fill(0)?;
        if side(&mut problem)? != expected || problem.output.to_vec()? != problem.host_output {
            return Err(format!("{label}: the result is not rayon's").into());
        }
    }
    let mut time = |side: Side| -> Result<f64> {
        let start = Instant::now();
        std::hint::black_box(side(&mut problem)?);
        problem.device.synchronize()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let warm_up = data.size(50, 0);
    let rounds = (0..warm_up + data.samples()).map(|_| Ok((time(ours)?, time(peer)?)));
    let (ours, peer): (Vec<f64>, Vec<f64>) = rounds.collect::<Result<_>>()?;
    Ok(Outcome::timed(ours[warm_up..].to_vec(), peer[warm_up..].to_vec()))
}
