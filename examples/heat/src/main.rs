//! Heat diffusing through a cube whose walls are cold. Each rank has a slab of its planes, and every step needs the
//! nearest plane of each neighbour: the *halo*. Those travel while the slab's inner planes are computed.
//!
//! ```sh
//! cargo build --release
//! mpirun -n 4 target/release/heat [SIDE [STEPS]]
//! ```
//!
//! The checksum is of every cell's bits, and is the same for any number of ranks.

mod slab;

use std::error::Error;
use std::time::Instant;

use khal_cluster::Cluster;
use slab::Slab;

khal::kernels!();

fn main() -> Result<(), Box<dyn Error>> {
    let number =
        |at, default| std::env::args().nth(at).map_or(Ok(default), |it| it.parse::<usize>());
    let (Ok(side @ 1..=2048), Ok(steps)) = (number(1, 256), number(2, 100)) else {
        return Err("usage: heat [SIDE [STEPS]], with a side from 1 to 2048".into());
    };
    Ok(khal_cluster::run(|cluster| simulate(cluster, side, steps))?)
}

fn simulate(cluster: &Cluster, side: usize, steps: usize) -> khal::Result<()> {
    let (mut slab, device) = (Slab::new(cluster, side)?, cluster.device());
    // The first step also compiles the kernel and connects the ranks.
    (0..steps.min(1)).try_for_each(|_| slab.step(cluster))?;
    device.synchronize().and(cluster.barrier())?;
    let start = Instant::now();
    (1..steps).try_for_each(|_| slab.step(cluster))?;
    device.synchronize().and(cluster.barrier())?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3 / steps.saturating_sub(1).max(1) as f64;

    let checksum = slab.checksum(cluster)?;
    if cluster.rank() == 0 {
        let (ranks, engine) = (cluster.size(), cluster.engine());
        println!("{ranks} × {} through {engine:?}: {milliseconds:.3} ms a step", device.info());
        println!("checksum {checksum:016x}");
    }
    Ok(())
}
