//! The groups of rows that have a goal for their geometric mean.

use crate::cpu::WITH_BARRIERS;
use crate::everyday::FAST;
use crate::matrix::SHAPES;
use crate::row::{Row, Suite};

/// The label and the goal of each mean that `row` counts in.
pub fn of(row: &Row) -> Vec<(String, f64)> {
    let (device, peer) = (row.device, row.peer.name());
    if row.bench.starts_with(SHAPES) {
        return vec![(format!("matrix/{SHAPES}/{device}/{peer}"), row.goal)];
    }
    let goal = match (row.suite, device, peer) {
        (Suite::Tuned, _, "nvcc") => 0.97,
        (Suite::Tuned, _, "glsl") => 0.95,
        (Suite::Tuned, _, "wgsl") => 0.9,
        (Suite::Tuned, _, "pocl") => 2.0,
        (Suite::Tuned, _, "khal") if WITH_BARRIERS.contains(&&*row.bench) => 40.0,
        (Suite::Tuned, _, "loops") => 0.5,
        (Suite::Everyday { .. }, "cuda", _) => 0.95,
        (Suite::Everyday { .. }, "vulkan", _) => 0.8,
        (Suite::Everyday { .. }, "webgpu", _) => 0.0,
        (Suite::Everyday { .. }, ..) => 1.3,
        (Suite::Maths, ..) => 0.9,
        _ => return Vec::new(),
    };
    let ending = [FAST, "_f32", "_f64"].into_iter().find(|ending| row.bench.ends_with(ending));
    let label = format!("{}/*{}/{device}/{peer}", row.suite.name(), ending.unwrap_or_default());
    match row.suite {
        Suite::Everyday { held_out: true } => {
            vec![(format!("{label}, held out"), goal), (label, goal)]
        }
        _ => vec![(label, goal)],
    }
}
