//! Picks between a kernel's vector code and its scalar code, by timing both now and then.
//!
//! Gathers and divergent loops can make vectors the slower, by how much depends on the processor and on
//! the data. A *trial* has four *legs*, each of which runs some of a launch's own workgroups one way.

use std::time::Duration;

/// Whether each leg runs scalar code.
pub const LEGS: [bool; 4] = [false, true, true, false];

/// A shorter leg times the caches, and not the code.
const SHORTEST_LEG: Duration = Duration::from_micros(40);
/// Trials are spaced so that the slower code adds about one part in this many.
const PATIENCE: f32 = 100.0;
/// The fewest legs' worth of workgroups between two trials.
const LEAST_INTERVAL: u64 = 64;

pub enum Turn {
    /// A batch of workgroups, as scalar code if it says so.
    Batch(bool),
    /// A trial with this many workgroups in each leg.
    Trial(u64),
}

pub struct Trials {
    /// A moving average of `ln(scalar time / vector time)`.
    balance: Option<f32>,
    leg: u64,
    /// Legs' worth of workgroups between the last trial and the next.
    interval: u64,
    /// Workgroups until the next trial.
    wait: u64,
}

impl Default for Trials {
    fn default() -> Self {
        Self { balance: None, leg: 1, interval: LEAST_INTERVAL / 8, wait: 0 }
    }
}

impl Trials {
    /// What a thread does next, in a launch with batches of `batch` workgroups, of which `left` are.
    pub fn turn(&mut self, batch: u64, left: u64) -> Turn {
        let trial = self.leg * LEGS.len() as u64;
        if self.wait == 0 && left >= 2 * trial {
            // Other threads start none meanwhile.
            self.wait = self.interval * self.leg;
            return Turn::Trial(self.leg);
        }
        self.wait = self.wait.saturating_sub(batch.min(left));
        Turn::Batch(self.balance.is_some_and(|balance| balance < 0.0))
    }

    /// Takes the times of a trial's legs, in a launch of `total` workgroups.
    pub fn learn(&mut self, times: [Duration; 4], total: u64) {
        // The faster leg of each kind was the less disturbed.
        let (vector, scalar) = (times[0].min(times[3]), times[1].min(times[2]));
        if vector.max(scalar) < SHORTEST_LEG && 32 * self.leg <= total {
            (self.leg, self.wait) = (2 * self.leg, 0);
            return;
        }
        let seen = (scalar.as_nanos().max(1) as f32 / vector.as_nanos().max(1) as f32).ln();
        let balance = *self.balance.insert(self.balance.map_or(seen, |old| (old + seen) / 2.0));
        let waste = 2.0 * (balance.abs().exp() - 1.0);
        self.interval =
            ((waste * PATIENCE) as u64).clamp(LEAST_INTERVAL, 8 * self.interval).min(1 << 16);
        self.wait = self.interval * self.leg;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOTAL: u64 = 100_000;

    /// The mean time of a workgroup in microseconds, where the two versions take these times. Each turn
    /// starts with some cache misses, whose time differs.
    fn run(trials: &mut Trials, times: [u64; 2], misses: [u64; 2]) -> f64 {
        let (mut time, mut done) = (0, 0);
        while done < TOTAL {
            let mut leg = |is_scalar: bool, workgroups: u64| {
                let own = times[usize::from(is_scalar)] * workgroups;
                (time, done) = (time + own, done + workgroups);
                Duration::from_micros(own + misses[usize::from(is_scalar)])
            };
            match trials.turn(16, TOTAL) {
                Turn::Batch(is_scalar) => _ = leg(is_scalar, 16),
                Turn::Trial(workgroups) => trials.learn(LEGS.map(|it| leg(it, workgroups)), TOTAL),
            }
        }
        time as f64 / done as f64
    }

    #[test]
    fn the_faster_version_runs_nearly_always_and_a_change_is_followed() {
        let mut trials = Trials::default();
        assert!(run(&mut trials, [100, 1600], [0; 2]) < 102.0);
        assert!(run(&mut trials, [300, 100], [0; 2]) < 110.0);
        assert!(run(&mut trials, [300, 100], [0; 2]) < 102.0);
        assert!(run(&mut trials, [100, 110], [0; 2]) < 102.0);
    }

    #[test]
    fn short_workgroups_are_timed_many_at_once() {
        assert!(run(&mut Trials::default(), [1, 2], [8, 0]) < 1.05);
    }
}
