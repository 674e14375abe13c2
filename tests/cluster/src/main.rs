//! `cluster-checks CASE`, on every rank. `results` must pass, `costs` prints timings, and each other case must end the
//! job with a message.

mod costs;
mod results;

use khal::prelude::*;
use khal::{Buffer, Result};
use khal_cluster::Cluster;
use khal_std::Operation;

khal::kernels!();

fn main() -> Result<()> {
    let case = std::env::args().nth(1).unwrap_or_default();
    khal_cluster::run(|cluster| match case.as_str() {
        "results" => results::check(cluster),
        "costs" => costs::measure(cluster),
        failure => fail(cluster, failure),
    })
}

/// Adds one to each element, and panics at a zero.
fn bump(data: &mut Buffer<u32>) -> Result<()> {
    data.par_iter_mut().for_each(|it| *it += it.checked_div(*it).expect("it is not zero"))
}

/// The last rank fails, while the others wait for it.
fn fail(cluster: &Cluster, how: &str) -> Result<()> {
    let (mut data, last) = (cluster.device().zeros::<u32>(1 << 20)?, cluster.size() - 1);
    if cluster.rank() == last {
        match how {
            "kernel-panic" => bump(&mut data)?,
            "kernel-panic-in-read" => bump(&mut data).and_then(|()| data.to_vec().map(drop))?,
            "kernel-panic-at-end" => return bump(&mut cluster.device().queue(2)?.zeros(1)?),
            "host-panic" => panic!("on purpose"),
            "death" => std::process::abort(),
            "exit" => std::process::exit(0),
            "early-return" | "early-return-of-sender" => return Ok(()),
            _ => panic!("there is no case `{how}`"),
        }
    }
    match how {
        "early-return-of-sender" => cluster.receive(last, &mut data),
        "kernel-panic-at-end" => Ok(()),
        _ => cluster.all_reduce(&mut data, Operation::Add),
    }
}
