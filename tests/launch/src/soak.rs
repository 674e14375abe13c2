//! Many rounds of allocate, launch and drop from four threads, with panics among them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, thread};

use khal::{Buffer, Device, Error, Grid, Result};
use khal_std::prelude::*;

const ROUNDS: usize = 100_000;
/// The queue of each thread. Two share one, so either may be told of the other's panics.
const QUEUES: [usize; 4] = [0, 0, 1, 2];
const LANES: usize = 8;

struct Counting;

static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let start = unsafe { System.alloc(layout) };
        HEAP_BYTES.fetch_add(if start.is_null() { 0 } else { layout.size() }, Relaxed);
        start
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[kernel(workgroup_size = LANES)]
fn step<B: Backend>(
    lane: Lane<B>,
    table: &[u32],
    input: &[u32],
    culprit: usize,
    output: SliceMut<B, u32>,
) {
    let at = lane.local_index();
    assert!(at != culprit);
    output.write(at, table[at] + input[at]);
}

/// How many launches panicked, and how many panics were reported, for each lane that was to blame.
#[derive(Clone, Copy, Default)]
struct Tally {
    caused: [usize; LANES],
    reported: [usize; LANES],
}

impl Tally {
    fn note(&mut self, waited: Result<()>) -> Result<()> {
        let Err(Error::Fault(fault)) = waited else { return waited };
        assert_eq!(fault.unrecorded, 0);
        for fault in fault.later.iter().chain([&*fault]) {
            assert!(fault.kernel.ends_with("step") && fault.file.ends_with("soak.rs"), "{fault}");
            self.reported[fault.lane as usize] += 1;
        }
        Ok(())
    }
}

fn work(queue: &Device, table: &Buffer<u32>, rounds: usize, is_shared: bool) -> Result<Tally> {
    let mut tally = Tally::default();
    for round in 0..rounds {
        let culprit = if round % 13 == 0 { round % LANES } else { LANES };
        let input = queue.upload(&[round as u32; LANES])?;
        let mut output = queue.zeros(LANES + round * round % 2999)?;
        let mut launch =
            || step::launch(queue, Grid::workgroups(1), table, &input, culprit, &mut output);
        if round % 101 == 0 {
            queue.record(launch)?.replay()?
        } else {
            launch()?
        }
        if let Some(caused) = tally.caused.get_mut(culprit) {
            *caused += 1;
        }
        if round % 103 == 0 {
            queue.event()?.wait()?;
        }
        if round % 50 == 0 || round + 1 == rounds {
            let mut seen = [0; LANES];
            tally.note(output.slice(..LANES)?.read(&mut seen))?;
            assert!(
                culprit < LANES || seen == [round as u32 + 1; LANES],
                "{seen:?} in round {round}"
            );
            assert!(is_shared || tally.caused == tally.reported, "in round {round}");
        }
    }
    Ok(tally)
}

/// Runs that many rounds in all, and gives the number of panics.
fn soak(queues: &[Device], table: &Buffer<u32>, rounds: usize) -> Result<usize> {
    let tallies = thread::scope(|scope| {
        let start =
            |(queue, number)| scope.spawn(move || work(queue, table, rounds / 4, number == 0));
        let threads: Vec<_> = queues.iter().zip(QUEUES).map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Result<Vec<_>>>()
    })?;
    for lane in 0..LANES {
        let reported: usize = tallies.iter().map(|tally| tally.reported[lane]).sum();
        assert_eq!(reported, tallies.iter().map(|tally| tally.caused[lane]).sum::<usize>());
    }
    queues.iter().try_for_each(|queue| queue.synchronize())?;
    Ok(tallies.iter().flat_map(|tally| tally.reported).sum())
}

/// What the process holds, with the native driver's share. Only Linux tells.
fn resident_bytes() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let rest = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(rest.split_whitespace().next()?.parse::<usize>().ok()? << 10)
}

pub fn run(device: &Device) -> Result<()> {
    let rounds = env::var("KHAL_SOAK_ROUNDS")
        .map_or(ROUNDS, |count| count.parse().expect("KHAL_SOAK_ROUNDS is a number"));
    let queues: Vec<_> =
        QUEUES.into_iter().map(|number| device.queue(number)).collect::<Result<_>>()?;
    // It is from a queue with no kernels, so a wait for it brings no thread another's panics.
    let table = device.queue(3)?.upload(&[1; LANES])?;
    // Kernels are loaded and pools grow in the first rounds.
    soak(&queues, &table, 4000)?;
    let held = || (device.allocated_bytes(), HEAP_BYTES.load(Relaxed), resident_bytes());
    let (before, panics, after) = (held(), soak(&queues, &table, rounds)?, held());
    println!(
        "{device:?}: {rounds} rounds, {panics} panics; bytes on the device, on the heap and resident:"
    );
    println!("  {before:?} before, {after:?} after");
    assert_eq!(panics, 4 * (rounds / 4).div_ceil(13));
    assert_eq!(after.0, before.0);
    // Tables may still have grown. In the full run these come to under 1 and 250 bytes a round.
    assert!(after.1 < before.1 + (96 << 10));
    assert!(after.2.zip(before.2).is_none_or(|(after, before)| after < before + (23 << 20)));
    Ok(())
}
