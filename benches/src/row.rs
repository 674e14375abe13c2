//! One row of the table, and its result.

use serde::{Deserialize, Serialize};

use crate::peers::Peer;
use crate::resources::Resources;

/// One benchmark on one device, against one peer.
pub struct Row {
    pub suite: Suite,
    pub bench: String,
    pub device: &'static str,
    pub peer: Peer,
    /// The least speedup that the project aims for.
    pub goal: f64,
    pub run: fn(&Row, &mut Resources) -> Outcome,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Suite {
    /// Kernels that were written for speed, and the algorithms at their best sizes.
    Tuned,
    Everyday {
        held_out: bool,
    },
    Maths,
    /// The algorithms at other sizes and types.
    Shapes,
    /// The work of the matrix unit.
    Matrix,
    Iterators,
}

impl Suite {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tuned => "tuned",
            Self::Everyday { .. } => "everyday",
            Self::Maths => "maths",
            Self::Shapes => "shapes",
            Self::Matrix => "matrix",
            Self::Iterators => "iterators",
        }
    }
}

impl Row {
    pub fn name(&self) -> String {
        format!("{}/{}/{}/{}", self.suite.name(), self.bench, self.device, self.peer.name())
    }
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    /// Both sides are right. These are their medians, in seconds.
    Timed {
        ours: f64,
        peer: f64,
    },
    /// Ours is right, and has no peer.
    Checked,
    NotRun(String),
    Failed(String),
}

impl Outcome {
    /// The medians of each side's samples.
    pub fn timed(ours: Vec<f64>, peer: Vec<f64>) -> Self {
        let median = |mut times: Vec<f64>| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        };
        Self::Timed { ours: median(ours), peer: median(peer) }
    }
}
