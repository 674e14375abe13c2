//! The time of a call, with the wait for its transfer: the median of 21 runs of 20 calls.

use std::time::Instant;

use khal::Result;
use khal_cluster::Cluster;
use khal_std::Operation;

pub fn measure(cluster: &Cluster) -> Result<()> {
    let (device, rank, size) = (cluster.device(), cluster.rank(), cluster.size());
    for bytes in [4, 1 << 20, 4 << 20] {
        let (source, mut target) =
            (device.zeros::<f32>(bytes / 4)?, device.zeros::<f32>(bytes / 4)?);
        let (left, right) = ((rank + size - 1) % size, (rank + 1) % size);
        let ring = time(cluster, || {
            cluster.exchange([(right, (&source).into())], [(left, (&mut target).into())])
        })?;
        let sum = time(cluster, || cluster.all_reduce(&mut target, Operation::Add))?;
        if rank == 0 {
            let engine = cluster.engine();
            println!(
                "{size} through {engine:?}, {bytes} bytes: exchange {ring:.0} µs, all_reduce {sum:.0} µs"
            );
        }
    }
    Ok(())
}

fn time(cluster: &Cluster, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut run = |_| {
        let start = Instant::now();
        (0..20).try_for_each(|_| call())?;
        cluster.device().synchronize().map(|()| start.elapsed().as_secs_f64() * 1e6 / 20.0)
    };
    let mut times: Vec<f64> = Result::from_iter((0..21).map(&mut run))?;
    times.sort_by(f64::total_cmp);
    Ok(times[10])
}
