//! How a case learns what each lane saw.
//!
//! A lane puts values in its [`Log`] one after another. The host takes them in the same order, a
//! row of all lanes at a time, and compares them with what it has worked out.

use std::fmt::Debug;

use khal_runtime::{Buffer, Launcher, Result};
use khal_std::prelude::*;

use crate::Outcome;
use crate::case::ensure;

/// What the log holds where a lane has put nothing.
pub const NOTHING: u64 = 0xDEAD_BEEF_DEAD_BEEF;

/// A value that a log can hold.
pub trait Entry: Copy + Debug {
    fn encode(self) -> u64;
    fn decode(word: u64) -> Self;
}

macro_rules! entries {
    ($($type:ty: $encode:expr, $decode:expr;)*) => {$(
        impl Entry for $type {
            fn encode(self) -> u64 {
                $encode(self)
            }

            fn decode(word: u64) -> Self {
                $decode(word)
            }
        }
    )*};
}

entries! {
    u32: u64::from, |word| word as u32;
    i32: |value| value as u64, |word| word as i32;
    u64: |value| value, |word| word;
    i64: |value| value as u64, |word| word as i64;
    usize: |value| value as u64, |word| word as usize;
    bool: u64::from, |word| word != 0;
    f32: |value: f32| value.to_bits().into(), |word| f32::from_bits(word as u32);
    f64: f64::to_bits, f64::from_bits;
    [u32; 2]: |[low, high]: [u32; 2]| u64::from(high) << 32 | u64::from(low),
        |word| [word as u32, (word >> 32) as u32];
}

/// One lane's column of the results.
pub struct Log<'a, B> {
    words: SliceMut<'a, B, u64>,
    next: usize,
    lanes: usize,
}

impl<'a, B: Backend> Log<'a, B> {
    pub fn new(lane: Lane<B>, words: SliceMut<'a, B, u64>) -> Self {
        Self { words, next: lane.global_index(), lanes: lane.global_len() }
    }

    #[track_caller]
    pub fn put(&mut self, value: impl Entry) {
        self.words.write(self.next, value.encode());
        self.next += self.lanes;
    }
}

/// The logs of all the lanes of a launch.
pub struct Rows {
    words: Vec<u64>,
    next: usize,
    lanes: usize,
}

impl Rows {
    /// Calls `launch` with room for `rows` values from each of `lanes` lanes, and waits.
    pub async fn record(
        device: &impl Launcher,
        lanes: usize,
        rows: usize,
        launch: impl FnOnce(&mut Buffer<u64>) -> Result<()>,
    ) -> Result<Self> {
        let mut words = device.context().zeros(lanes * rows)?;
        words.fill(NOTHING)?;
        launch(&mut words)?;
        Ok(Self { words: words.to_vec_async().await?, next: 0, lanes })
    }

    /// The next value of each lane.
    pub fn take(&mut self) -> &[u64] {
        self.next += self.lanes;
        &self.words[self.next - self.lanes..self.next]
    }

    /// Checks the next value of each lane against `expected` of its global index.
    pub fn expect<T: Entry>(&mut self, what: &str, expected: impl Fn(usize) -> T) -> Outcome {
        self.expect_some(what, |lane| Some(expected(lane)))
    }

    /// The same, where `None` is a value that is unspecified, or that the lane does not put.
    pub fn expect_some<T: Entry>(
        &mut self,
        what: &str,
        expected: impl Fn(usize) -> Option<T>,
    ) -> Outcome {
        compare(what, self.take(), &expected)
    }
}

fn compare<T: Entry>(what: &str, row: &[u64], expected: &dyn Fn(usize) -> Option<T>) -> Outcome {
    let mut wrong = row.iter().enumerate().filter_map(|(lane, &found)| {
        expected(lane).filter(|value| value.encode() != found).map(|value| (lane, found, value))
    });
    let Some((lane, found, value)) = wrong.next() else { return Ok(()) };
    let found = if found == NOTHING { "nothing".into() } else { format!("{:?}", T::decode(found)) };
    let (count, lanes) = (wrong.count() + 1, row.len());
    Err(format!("{what}: lane {lane} has {found} for {value:?} ({count} of {lanes} are wrong)")
        .into())
}

/// Checks the whole of a buffer that a kernel wrote.
pub fn same<T: PartialEq + Debug>(what: &str, found: &[T], expected: &[T]) -> Outcome {
    ensure!(
        found.len() == expected.len(),
        "{what}: {} elements for {}",
        found.len(),
        expected.len()
    );
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(found == expected, "{what}: element {index} is {found:?}, and not {expected:?}");
    }
    Ok(())
}
