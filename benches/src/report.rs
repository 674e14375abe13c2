//! The printed table and the JSON file. Both grow a row at a time, so a run that is cut short
//! keeps what it has measured.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use crate::matrix::SHAPES;
use crate::row::{Outcome, Row, Suite};
use crate::{Result, means};

#[derive(Serialize)]
struct Entry {
    suite: &'static str,
    bench: String,
    device: &'static str,
    peer: &'static str,
    speedup: f64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    held_out: bool,
}

pub struct Report {
    json: Option<PathBuf>,
    entries: Vec<Entry>,
    /// For each mean, its goal and its rows' speedups.
    means: BTreeMap<String, (f64, Vec<f64>)>,
    failures: usize,
}

/// The width of the column of names.
const NAMES: usize = 42;

fn against(speedup: f64, goal: f64) -> String {
    format!("{speedup:>8.3} {goal:>5.2}{}", if speedup < goal { "  short" } else { "" })
}

fn geometric_mean(speedups: &[f64]) -> f64 {
    (speedups.iter().map(|speedup| speedup.ln()).sum::<f64>() / speedups.len() as f64).exp()
}

impl Report {
    pub fn start(json: Option<PathBuf>) -> Result<Self> {
        let report = Self { json, entries: Vec::new(), means: BTreeMap::new(), failures: 0 };
        report.save()?;
        if cfg!(debug_assertions) {
            println!(
                "This is a debug build: its kernels check for overflow, and its host is slow."
            );
        }
        for device in khal::Device::list() {
            println!("{device}");
        }
        println!("\n{:<NAMES$} {:>10} {:>10}  speedup  goal", "row", "ours, ms", "peer, ms");
        Ok(report)
    }

    pub fn add(&mut self, row: &Row, outcome: Outcome) -> Result<()> {
        let text = match outcome {
            Outcome::Timed { ours, peer } => {
                let speedup = peer / ours;
                self.record(row, speedup);
                format!("{:>10.4} {:>10.4} {}", ours * 1e3, peer * 1e3, against(speedup, row.goal))
            }
            Outcome::Checked => "correct".to_owned(),
            Outcome::NotRun(why) => format!("not run: {why}"),
            Outcome::Failed(why) => {
                self.failures += 1;
                format!("FAILED: {why}")
            }
        };
        println!("{:<NAMES$} {text}", row.name());
        self.save()
    }

    fn record(&mut self, row: &Row, speedup: f64) {
        self.entries.push(Entry {
            suite: row.suite.name(),
            bench: row.bench.clone(),
            device: row.device,
            peer: row.peer.name(),
            speedup,
            held_out: row.suite == Suite::Everyday { held_out: true },
        });
        for (label, goal) in means::of(row) {
            self.means.entry(label).or_insert((goal, Vec::new())).1.push(speedup);
        }
        if row.bench.starts_with(SHAPES) {
            self.record_mean_of_shapes(row);
        }
    }

    /// That mean has an entry of its own, of the rows so far.
    fn record_mean_of_shapes(&mut self, row: &Row) {
        self.entries.retain(|it| it.bench != SHAPES || it.device != row.device);
        let rows = self
            .entries
            .iter()
            .filter(|it| it.bench.starts_with(SHAPES) && it.device == row.device);
        let speedup = geometric_mean(&Vec::from_iter(rows.map(|it| it.speedup)));
        let (suite, peer) = (row.suite.name(), row.peer.name());
        self.entries.push(Entry {
            suite,
            bench: SHAPES.into(),
            device: row.device,
            peer,
            speedup,
            held_out: false,
        });
    }

    /// Prints the means. A wrong result is a failure, and a missed goal is not.
    pub fn finish(self) -> ExitCode {
        for (label, (goal, speedups)) in &self.means {
            let label = format!("geometric mean of {}: {label}", speedups.len());
            let mean = geometric_mean(speedups);
            println!("{label:<width$} {}", against(mean, *goal), width = NAMES + 22);
        }
        if self.failures == 0 {
            return ExitCode::SUCCESS;
        }
        println!("rows that failed: {}", self.failures);
        ExitCode::FAILURE
    }

    fn save(&self) -> Result<()> {
        let Some(path) = &self.json else { return Ok(()) };
        let written = fs::write(path, serde_json::to_string_pretty(&self.entries)? + "\n");
        Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}
