//! Readings of the device's clock.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::devices::Gpu;

/// It is shared with its batch, so a timer may be dropped at any time.
#[derive(Clone, Default)]
pub struct Reading(Arc<OnceLock<u64>>);

impl Reading {
    pub fn set(self, ticks: u64) {
        self.0.get_or_init(|| ticks);
    }

    /// The time since `start`, if both have been read.
    pub fn since(&self, start: &Self, gpu: &Gpu) -> Option<Duration> {
        let mask = u64::MAX.checked_shr(u64::BITS - gpu.clock_bits)?;
        let ticks = self.0.get()?.wrapping_sub(*start.0.get()?) & mask;
        let period = f64::from(gpu.properties.limits.timestamp_period);
        Some(Duration::from_nanos((ticks as f64 * period) as u64))
    }
}
