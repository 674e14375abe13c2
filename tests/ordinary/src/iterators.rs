//! Parallel iterators, against the sequential ones of the same names.

use khal::prelude::*;
use khal::{Device, Error, Result};

use crate::{fault, is_compiled, mix, words};

/// None, a part of a subgroup, and several workgroups with a ragged end.
const LENGTHS: [usize; 5] = [0, 1, 33, 1000, 20_011];

/// Enough items for each lane of `device` to take several runs of them.
fn many(device: &Device) -> usize {
    70_001 * device.info().compute_units.unwrap_or(1) as usize
}

pub fn for_each_reaches_each_element_once(device: &Device) -> Result<()> {
    for len in LENGTHS {
        let (host, salt) = (words(len + 2), len as u32);
        let (mut sums, other) = (device.upload(&host[..len])?, device.upload(&host)?);
        let pairs = sums.par_iter_mut().zip(&other).enumerate();
        pairs.for_each(move |(at, (sum, other))| {
            *sum = sum.wrapping_add(mix(*other, salt + at as u32))
        })?;
        let sum = |at: usize| host[at].wrapping_add(mix(host[at], salt + at as u32));
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..len).map(sum)));
    }
    Ok(())
}

pub fn chunks_and_shared_buffers(device: &Device) -> Result<()> {
    let (mut host, table) = (words(1003), words(16));
    let (mut rows, mut counts) = (device.upload(&host)?, device.zeros::<u32>(16)?);
    let shared = device.upload(&table)?;
    rows.par_chunks_mut(10).with((&shared, &mut counts)).for_each(|(row, (table, counts))| {
        row.reverse();
        counts.atomic(row[0] as usize % 16).fetch_add(1, khal_std::Ordering::Relaxed);
        row[0] = table[row[0] as usize % 16];
    })?;
    let mut expected = [0; 16];
    for row in host.chunks_mut(10) {
        row.reverse();
        expected[row[0] as usize % 16] += 1;
        row[0] = table[row[0] as usize % 16];
    }
    assert_eq!((rows.to_vec()?, counts.to_vec()?), (host, expected.to_vec()));
    assert_eq!(rows.par_chunks(100).map(<[u32]>::len).min()?, Some(3));

    // These kernels have one name, and their closures' signatures name a backend.
    device.par_iter(0..16usize).with(&mut counts).for_each(|(at, out)| out.write(at, 1))?;
    assert_eq!(counts.to_vec()?, [1; 16]);
    device.par_iter(0..16usize).with(&mut counts).for_each(|(at, out)| out.write(at, 2))?;
    assert_eq!(counts.to_vec()?, [2; 16]);
    Ok(())
}

pub fn totals_are_those_of_the_host(device: &Device) -> Result<()> {
    for len in LENGTHS.into_iter().chain([many(device)]) {
        let host = words(len);
        let buffer = device.upload(&host)?;
        let sum: u64 = buffer.par_iter().map(|&x| u64::from(x)).sum()?;
        assert_eq!(sum, host.iter().map(|&x| u64::from(x)).sum::<u64>());
        assert_eq!(
            buffer.par_iter().filter(|x| **x % 3 == 0).count()?,
            host.iter().filter(|x| **x % 3 == 0).count()
        );
        // There are many equal keys, so the choice among them shows.
        let by_key = |a: &(usize, u32), b: &(usize, u32)| (a.1 % 7).cmp(&(b.1 % 7));
        let items = || host.iter().copied().enumerate();
        assert_eq!(buffer.par_iter().enumerate().min_by(by_key)?, items().min_by(by_key));
        assert_eq!(buffer.par_iter().enumerate().max_by(by_key)?, items().max_by(by_key));
    }
    assert_eq!(device.par_iter(-5i8..=127).map(i32::from).sum::<i32>()?, (-5..=127).sum::<i32>());
    Ok(())
}

/// Composing `x -> a * x + b` is associative, and not commutative.
pub fn a_reduction_keeps_its_order(device: &Device) -> Result<()> {
    let compose = |(a, b): (u32, u32), (c, d): (u32, u32)| {
        (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
    };
    let step = |at: usize| (mix(at as u32, 1) | 1, mix(at as u32, 2));
    for len in LENGTHS.into_iter().chain([many(device)]) {
        let total = device.par_iter(0..len).map(step).reduce(|| (1, 0), compose)?;
        assert_eq!(total, (0..len).map(step).fold((1, 0), compose), "of {len}");
        // Elements are loaded several rows at a time.
        let steps = device.upload(&Vec::from_iter((0..len).map(step)))?;
        assert_eq!(steps.par_iter().reduce(|| (1, 0), compose)?, total, "of {len} elements");
    }
    Ok(())
}

pub fn collect_keeps_the_order(device: &Device) -> Result<()> {
    for len in LENGTHS {
        let host = words(len);
        let (buffer, pick) =
            (device.upload(&host)?, |x: &u32| (x % 5 < 2).then_some((*x as u8, x & 1 == 0)));
        assert_eq!(
            buffer.par_iter().filter_map(pick).collect()?.to_vec()?,
            Vec::from_iter(host.iter().filter_map(pick))
        );
        let mut all = buffer.par_iter().map(pick).collect()?;
        assert_eq!(all.to_vec()?, Vec::from_iter(host.iter().map(pick)));
        buffer.par_iter().map(|x| Some((*x as u8, true))).collect_into(&mut all)?;
        assert!(all.to_vec()?.into_iter().eq(host.iter().map(|x| Some((*x as u8, true)))));
    }
    Ok(())
}

/// Elements of whole words are copied as words, and so many take several batches.
pub fn a_long_filter_keeps_the_order(device: &Device) -> Result<()> {
    // Over 2²¹ items are several groups of segments on every device, and too many for fibers.
    let host = words(many(device).max(usize::from(is_compiled(device)) << 21) + 5);
    // Some stretches keep nothing, and some everything.
    let pick =
        |(at, x): (usize, &u32)| (*x as usize % 3 < at / 3000 % 4).then_some([*x, 7, at as u32]);
    let kept = device.upload(&host)?.par_iter().enumerate().filter_map(pick).collect()?;
    assert!(kept.to_vec()?.into_iter().eq(host.iter().enumerate().filter_map(pick)));
    Ok(())
}

/// The workgroups' totals are in memory that the last reduction has used.
pub fn a_fault_leaves_no_stale_total(device: &Device) -> Result<()> {
    let highest = |value: u32| {
        let combine = move |a: u32, b: u32| {
            assert!(a.max(b) <= value, "a total of another call");
            a.max(b)
        };
        device.par_iter(0..5000u32).map(move |_| 9 / value * value).reduce(|| 0, combine)
    };
    assert_eq!(highest(9)?, 9);
    let fault = fault(highest(0));
    assert!(fault.message.contains("divide by zero") && fault.later.is_empty(), "{fault}");
    Ok(())
}

pub fn totals_take_no_new_memory(like: &Device) -> Result<()> {
    let device = Device::open(&format!("{}:{}", like.info().backend, like.info().index))?;
    let sum = |len: u32| device.par_iter(0..len).sum::<u32>();
    let before = device.allocated_bytes();
    assert_eq!(sum(1000)?, 499_500);
    device.synchronize()?;
    let kept = device.allocated_bytes();
    assert!(kept > before, "{kept:?} bytes are kept, from {before:?}");
    assert_eq!((sum(10)?, sum(2000)?, device.allocated_bytes()), (45, 1_999_000, kept));
    Ok(())
}

pub fn mistakes_are_errors(device: &Device) -> Result<()> {
    let (buffer, mut short) = (device.upload(&words(5000))?, device.zeros::<u32>(3)?);
    let (sum, line) = (device.par_iter(0..5000u32).map(|at| 7 / (at ^ 4321)).sum::<u32>(), line!());
    let fault = fault(sum);
    assert_eq!((fault.line, &*fault.message), (line, "attempt to divide by zero"));
    let error = buffer.par_iter().collect_into(&mut short).unwrap_err();
    assert!(matches!(error, Error::Length { from: 5000, to: 3 }), "{error}");
    let error = buffer.par_chunks(0).map(<[u32]>::len).min().unwrap_err();
    assert!(error.to_string().contains("at least one element"), "{error}");
    let foreign = Device::cpu()?.zeros::<u32>(3)?;
    let error = short.par_iter_mut().zip(&foreign).for_each(|(a, b)| *a = *b).unwrap_err();
    assert!(error.to_string().contains("another device"), "{error}");
    Ok(())
}
