//! Picks between a kernel's vector code and its scalar code, by timing both now and then.
//!
//! Gathers and divergent loops can make vectors the slower, by how much depends on the processor and on
//! the data. A *trial* runs a few of a launch's own workgroups each way.

use std::time::Duration;

/// Whether each workgroup of a trial runs as scalar code. This order cancels a steady drift.
pub const TRIAL: [bool; 4] = [false, true, true, false];

/// Trials are spaced so that the slower code adds about one part in this many.
const PATIENCE: f32 = 100.0;
/// The fewest workgroups between two trials, at first and later on.
const FIRST_INTERVAL: u64 = 8;
const LEAST_INTERVAL: u64 = 64;

#[derive(Default)]
pub struct Trials {
    /// A moving average of `ln(scalar time / vector time)`.
    balance: f32,
    interval: u64,
    /// Workgroups until the next trial.
    left: u64,
}

impl Trials {
    /// Whether the next `workgroups` run as scalar code, or nothing if a trial is due first.
    pub fn pick(&mut self, workgroups: u64) -> Option<bool> {
        let is_due = self.left == 0;
        self.left =
            if is_due { self.interval.max(1) } else { self.left.saturating_sub(workgroups) };
        (!is_due).then(|| self.prefers_scalar())
    }

    pub fn prefers_scalar(&self) -> bool {
        self.balance < 0.0
    }

    /// Takes the times of a trial.
    pub fn learn(&mut self, vector: Duration, scalar: Duration) {
        let [vector, scalar] = [vector, scalar].map(|time| time.as_nanos().max(1) as f32);
        // A thread that was descheduled must not decide alone.
        let seen = (scalar / vector).ln().clamp(self.balance - 1.0, self.balance + 1.0);
        self.balance += (seen - self.balance) / 3.0;
        let waste = (self.balance.abs().exp() - 1.0) * (TRIAL.len() / 2) as f32;
        let settled = ((waste * PATIENCE) as u64).max(LEAST_INTERVAL);
        self.interval = settled.min(2 * self.interval).max(FIRST_INTERVAL);
        self.left = self.interval;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean time of a workgroup, where the two versions take these times.
    fn run(trials: &mut Trials, vector: u64, scalar: u64) -> f64 {
        let (mut time, mut done) = (0, 0);
        while done < 100_000 {
            let (more, workgroups) = match trials.pick(1) {
                Some(is_scalar) => (if is_scalar { scalar } else { vector }, 1),
                None => {
                    trials.learn(
                        Duration::from_micros(2 * vector),
                        Duration::from_micros(2 * scalar),
                    );
                    (2 * (vector + scalar), 4)
                }
            };
            (time, done) = (time + more, done + workgroups);
        }
        time as f64 / done as f64
    }

    #[test]
    fn the_faster_version_runs_nearly_always_and_a_change_is_followed() {
        let mut trials = Trials::default();
        assert!(run(&mut trials, 10, 160) < 10.3);
        assert!(run(&mut trials, 30, 10) < 13.0);
        assert!(run(&mut trials, 30, 10) < 10.2);
        assert!(run(&mut trials, 10, 11) < 10.2);
    }
}
