//! What each call computes, and what it refuses, for any number of ranks.

use khal::{Buffer, Device, Result};
use khal_cluster::Cluster;
use khal_std::Operation::{Add, Max, Min, Mul, Xor};

use crate::bump;

pub fn check(cluster: &Cluster) -> Result<()> {
    for (len, queue) in [(0, 0), (1, 0), (3, 1), (70_001, 0)] {
        let queue = cluster.device().queue(queue)?;
        collectives(cluster, &queue, len)?;
        pairs(cluster, &queue, len)?;
    }
    reductions(cluster)?;
    refusals(cluster)?;
    if cluster.size() > 1 {
        differences(cluster)?;
    }
    if cluster.rank() == 0 {
        println!(
            "{} × {} through {:?}: right",
            cluster.size(),
            cluster.device().info(),
            cluster.engine()
        );
    }
    Ok(())
}

fn value(rank: usize, at: usize) -> u32 {
    (rank * 1_000_003 + at + 2) as u32
}

/// This rank's values, from a kernel that may still be running, in another queue than the transfer's.
fn computed(cluster: &Cluster, len: usize) -> Result<Buffer<u32>> {
    let before = Vec::from_iter((0..len).map(|at| value(cluster.rank(), at) - 1));
    let mut data = cluster.device().upload(&before)?;
    bump(&mut data).map(|()| data)
}

#[track_caller]
fn expect(data: &Buffer<u32>, expected: impl Fn(usize) -> u32) -> Result<()> {
    assert!(data.to_vec()?.into_iter().eq((0..data.len()).map(expected)));
    Ok(())
}

fn collectives(cluster: &Cluster, queue: &Device, len: usize) -> Result<()> {
    let (rank, size) = (cluster.rank(), cluster.size());
    let (mut part, mut whole) = (queue.zeros(len)?, queue.zeros(len * size)?);
    let total = |at| (0..size).map(|rank| value(rank, at)).sum();

    let mut data = computed(cluster, len)?;
    cluster.all_reduce(&mut data, Add)?;
    bump(&mut data)?;
    expect(&data, |at| total(at) + 1)?;

    let mut data = computed(cluster, len)?;
    cluster.broadcast(&mut data, size - 1)?;
    expect(&data, |at| value(size - 1, at))?;

    cluster.all_gather(&computed(cluster, len)?, &mut whole)?;
    expect(&whole, |at| value(at / len, at % len))?;

    cluster.reduce_scatter(&computed(cluster, len * size)?, &mut part, Add)?;
    expect(&part, |at| total(rank * len + at))?;

    cluster.all_to_all(&computed(cluster, len * size)?, &mut whole)?;
    expect(&whole, |at| value(at / len, rank * len + at % len))
}

fn pairs(cluster: &Cluster, queue: &Device, len: usize) -> Result<()> {
    let (rank, size) = (cluster.rank(), cluster.size());
    let (left, right) = ((rank + size - 1) % size, (rank + 1) % size);
    let (own, mut first, mut second) =
        (computed(cluster, len + 1)?, queue.zeros(len)?, queue.zeros(len)?);
    let sends = [(right, own.slice(..len)?), (right, own.slice(1..)?)];
    cluster.exchange(sends, [(left, (&mut first).into()), (left, (&mut second).into())])?;
    expect(&first, |at| value(left, at))?;
    expect(&second, |at| value(left, at + 1))?;

    let mut token = computed(cluster, len)?;
    if rank > 0 {
        cluster.receive(left, &mut token)?;
        bump(&mut token)?;
    }
    if rank + 1 < size {
        cluster.send(right, &token)?;
    }
    expect(&token, |at| value(0, at) + rank as u32)
}

fn reductions(cluster: &Cluster) -> Result<()> {
    macro_rules! check {
        ($($type:ty: $value:expr, $operation:expr, $combine:expr;)*) => {$(
            let value: fn(usize) -> $type = $value;
            let mut data = cluster.device().upload(&[value(cluster.rank()); 100])?;
            cluster.all_reduce(&mut data, $operation)?;
            assert_eq!(data.to_vec()?, [(0..cluster.size()).map(value).reduce($combine).unwrap(); 100]);
        )*};
    }
    check! {
        u8: |rank| 200 + rank as u8, Add, u8::wrapping_add;
        i8: |rank| 1 - rank as i8, Min, i8::min;
        i32: |rank| -2 - rank as i32, Mul, i32::wrapping_mul;
        u32: |rank| (rank as u32) << 30, Max, u32::max;
        i64: |rank| (1 - rank as i64) << 40, Min, i64::min;
        u64: |rank| (rank as u64) << 62, Max, u64::max;
        f32: |rank| 0.5 + rank as f32, Add, |a, b| a + b;
        f64: |rank| -0.25 - rank as f64, Mul, |a, b| a * b;
    }
    Ok(())
}

#[track_caller]
fn refused(result: Result<()>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "{message}");
}

fn refusals(cluster: &Cluster) -> Result<()> {
    let (device, size) = (cluster.device(), cluster.size());
    let (three, mut two) = (device.zeros::<u32>(3)?, device.zeros::<u32>(2)?);
    refused(cluster.all_gather(&three, &mut two), "the source's length for each rank");
    refused(cluster.reduce_scatter(&three, &mut two, Add), "the target's length for each rank");
    refused(cluster.all_to_all(&three, &mut two), "one length");
    refused(cluster.broadcast(&mut two, size), "no such rank");
    refused(cluster.all_reduce(&mut two, Xor), "not Xor");
    refused(cluster.send(size, &two), "there is no rank");
    refused(cluster.send(cluster.rank(), &two), "sends lengths [2] and receives []");
    refused(cluster.send(cluster.rank(), &Device::cpu()?.zeros::<u32>(1)?), "another device");
    cluster.barrier()
}

fn differences(cluster: &Cluster) -> Result<()> {
    let (device, rank) = (cluster.device(), cluster.rank());
    let mut uneven = device.upload(&vec![7u32; 2 + usize::from(rank == 1)])?;
    refused(
        cluster.all_reduce(&mut uneven, Add),
        "lengths [2] of `u32`, and rank 1 calls `all_reduce` with Add on lengths [3]",
    );
    refused(
        cluster.broadcast(uneven.slice_mut(..2)?, rank),
        "rank 1 calls `broadcast` from rank 1",
    );
    match rank {
        0 => refused(cluster.all_reduce(&mut device.zeros::<f32>(1)?, Add), "`f32`"),
        _ => refused(cluster.all_reduce(&mut device.zeros::<u32>(1)?, Add), "`f32`"),
    }
    match rank {
        0 => refused(cluster.send(1, &uneven), "rank 1 sends lengths [] and receives [3]"),
        1 => refused(cluster.receive(0, &mut uneven), "rank 0 sends lengths [2]"),
        _ => {}
    }
    match rank {
        0 => refused(cluster.send(1, &Device::cpu()?.zeros::<u32>(3)?), "another device"),
        1 => refused(cluster.receive(0, &mut uneven), "rank 0 fails, since"),
        _ => {}
    }
    if rank < 2 {
        refused(cluster.send(1 - rank, uneven.slice(..2)?), "the ranks differ");
    }
    expect(&uneven, |_| 7)?;
    cluster.barrier()
}
