//! The atomics and fences of `core`.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence,
};

use khal::prelude::*;
use khal::{Device, Grid, Result};
use khal_std::prelude::*;

use crate::{mix, words};

#[repr(C)]
#[derive(Default)]
struct Counters {
    long: AtomicU64,
    word: AtomicU32,
    half: AtomicU16,
    byte: AtomicU8,
    least: AtomicI8,
    most: AtomicI16,
    flag: AtomicBool,
    retried: AtomicU8,
    toggled: AtomicU32,
}

impl Counters {
    /// The result does not depend on the order of the calls.
    fn add(&self, x: u32) {
        self.long.fetch_add(u64::from(x) << 8, SeqCst);
        self.word.fetch_xor(x, AcqRel);
        self.half.fetch_sub(x as u16, Release);
        self.byte.fetch_add(x as u8, Acquire);
        self.least.fetch_min((x % 100) as i8 - 50, Relaxed);
        fence(SeqCst);
        self.most.fetch_max(x as i16, Relaxed);
        self.flag.fetch_or(x.is_multiple_of(7), SeqCst);
        _ = self.retried.fetch_update(Release, Acquire, |old| Some(old.wrapping_add(3)));
        self.toggled.fetch_nand(u32::MAX, AcqRel);
    }

    fn words(self) -> [u64; 3] {
        // SAFETY: it has no padding.
        unsafe { std::mem::transmute(self) }
    }
}

#[kernel(workgroup_size = 37)]
fn count<B: Backend>(
    lane: Lane<B>,
    values: &[u32],
    local: WorkgroupArray<B, u64, 3>,
    output: SliceMut<B, u64>,
) {
    if lane.is_leader() {
        (0..3).for_each(|at| local.write(at, 0));
    }
    lane.workgroup().barrier();
    for memory in [output.as_ptr(), local.as_ptr()] {
        // SAFETY: there are three words, which lanes use only through this until the barrier.
        unsafe { &*memory.cast::<Counters>() }.add(values[lane.global_index()]);
    }
    lane.workgroup().barrier();
    if lane.global_index() == 0 {
        (0..3).for_each(|at| output.write(3 + at, local.read(at)));
    }
}

pub fn of_every_width_count_exactly(device: &Device) -> Result<()> {
    let (values, mut output) = (words(3 * 37), device.zeros(6)?);
    count::launch(device, Grid::workgroups(3), &device.upload(&values)?, &mut output)?;
    let total = |values: &[u32]| {
        let counters = Counters::default();
        values.iter().for_each(|&x| counters.add(x));
        counters.words()
    };
    assert_eq!(output.to_vec()?, [total(&values), total(&values[..37])].concat());
    Ok(())
}

fn in_a_lane(x: u32) -> u32 {
    let bytes = [x, x >> 8, x >> 16].map(|it| AtomicI8::new(it as i8));
    let own = &bytes[x as usize % 3];
    own.store(own.load(SeqCst).wrapping_mul(3), Release);
    let old = [own.fetch_nand(0x55, SeqCst), own.fetch_max(-3, AcqRel), own.swap(x as i8, Acquire)];
    let exchange = bytes[1].compare_exchange(x as i8, -1, Release, SeqCst);
    let all = old.into_iter().chain(bytes.map(AtomicI8::into_inner));
    all.fold(exchange.is_ok().into(), |all, byte| mix(all, byte as u32))
}

pub fn in_a_lane_act_as_on_the_host(device: &Device) -> Result<()> {
    let mut values = device.upload(&words(200))?;
    values.par_iter_mut().for_each(|value| *value = in_a_lane(*value))?;
    assert_eq!(values.to_vec()?, Vec::from_iter(words(200).into_iter().map(in_a_lane)));
    Ok(())
}
