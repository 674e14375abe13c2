//! The first tile is held up until a later one has done its work for it, which would hang without
//! the fallback. Only the CPU can hold up a workgroup from inside an operator.

use std::sync::{Condvar, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use khal::{Cpu, CpuOptions, HostDevice, Result};

use crate::sort::{self, Digits, Encode};
use crate::tile::tile_len;
use crate::{Algorithms, Key, Operator, Predicate};

/// The first element of each input, and no other or any sum.
const MARK: u32 = 1 << 31;

/// Stops the first thread that passes until another has.
struct Gate(Mutex<(Option<ThreadId>, bool)>, Condvar);

impl Gate {
    const fn new() -> Self {
        Self(Mutex::new((None, false)), Condvar::new())
    }

    fn pass(&self) {
        let mut state = self.0.lock().unwrap();
        if *state.0.get_or_insert(thread::current().id()) != thread::current().id() {
            state.1 = true;
            self.1.notify_all();
        }
        let wait = self.1.wait_timeout_while(state, Duration::from_secs(120), |state| !state.1);
        assert!(wait.unwrap().0.1, "no other workgroup read the late tile");
    }

    fn was_opened(&self) -> bool {
        self.0.lock().unwrap().1
    }
}

fn device() -> Result<HostDevice<Cpu>> {
    HostDevice::with_options(CpuOptions::default().threads(2).subgroup_size(8))
}

fn input(len: usize) -> Vec<u32> {
    (0..len as u32).map(|index| if index == 0 { MARK } else { index * 7919 % 1009 + 1 }).collect()
}

#[test]
fn scan_goes_on_without_a_late_tile() -> Result<()> {
    static GATE: Gate = Gate::new();
    struct Stalling;
    impl Operator<u32> for Stalling {
        fn identity() -> u32 {
            0
        }

        fn combine(earlier: u32, later: u32) -> u32 {
            if earlier == MARK {
                GATE.pass();
            }
            earlier + later
        }
    }
    let (device, data) = (device()?, input(3 * tile_len::<u32>() + 5));
    let mut output = device.zeros(data.len())?;
    Algorithms::new(&device).scan(&device.upload(&data)?, &mut output, Stalling)?;
    let add = |sum: &mut u32, value: &u32| {
        *sum += value;
        Some(*sum)
    };
    assert!(output.to_vec()?.into_iter().eq(data.iter().scan(0, add)) && GATE.was_opened());
    Ok(())
}

#[test]
fn compaction_goes_on_without_a_late_tile() -> Result<()> {
    static GATE: Gate = Gate::new();
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Stalling;
    impl Predicate<u32> for Stalling {
        fn keep(&self, element: u32) -> bool {
            if element == MARK {
                GATE.pass();
            }
            element.is_multiple_of(2)
        }
    }
    let (device, mut data) = (device()?, input(3 * tile_len::<u32>() + 5));
    let mut output = device.zeros(data.len())?;
    let count = Algorithms::new(&device).compact(&device.upload(&data)?, &mut output, Stalling)?;
    data.retain(|element| element.is_multiple_of(2));
    assert!(output.slice(..count)?.to_vec()? == data && GATE.was_opened());
    Ok(())
}

#[test]
fn sort_goes_on_without_a_late_tile() -> Result<()> {
    static GATE: Gate = Gate::new();
    #[repr(transparent)]
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct Stalling(u32);
    impl Key for Stalling {}
    impl Encode for Stalling {
        type Code = Self;

        fn encode(self) -> Self {
            self
        }

        fn decode(code: Self) -> Self {
            code
        }
    }
    impl Digits for Stalling {
        const LAST: Self = Self(u32::MAX);

        fn word(self, place: u32) -> u32 {
            // The launch that counts the digits has no fallback to wait for. It is the first to ask
            // for each place, so the gate is shut only after it has asked for the last.
            static COUNTED: std::sync::Once = std::sync::Once::new();
            match (self.0, place) {
                (MARK, 3) => COUNTED.call_once(|| ()),
                (MARK, 0) if COUNTED.is_completed() => GATE.pass(),
                _ => {}
            }
            self.0
        }
    }
    let (device, mut data) = (device()?, input(5 * sort::tile_len::<u32>(sort::WORDS_PER_LANE)));
    let mut keys = device.upload(&data)?;
    Algorithms::new(&device).sort(keys.cast_mut::<Stalling>()?)?;
    data.sort_unstable();
    assert!(keys.to_vec()? == data && GATE.was_opened());
    Ok(())
}
