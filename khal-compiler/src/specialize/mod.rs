//! Specialises a kernel to the launches whose indices fit in 32 bits and are in bounds.
//!
//! `usize` arithmetic takes a GPU two to four times the instructions of `int`, and each bounds check
//! is a branch. Neither can go, for all that the compiler knows. But the host knows a launch's
//! arguments and grid, and from those follow the bounds of most indices.
//!
//! ```text
//! %i = mul i64 %row, %width                 %i = mul nuw nsw i32 %row, %width
//! %j = add i64 %i, %column           =>     %j = add nuw nsw i32 %i, %column
//! br (%j < %len), %load, %fault             br label %load
//!
//!                                           if (height - 1) * width + width - 1 < min(len, 2^31)
//! ```
//!
//! [`ranges`] bounds each value by a term of interval arithmetic over the launch. Each rewrite adds
//! the test that justifies it to the shader's precondition, and the runtime gives a launch that fails
//! any test the kernel's general variant. So results and faults never depend on which one runs.
//!
//! One failed test loses every rewrite. So the passes ask only for what a launch is likely to meet:
//! [`narrow`] tries its tests on sample launches, and [`checks`] needs bounds that some lane attains.
//! Those are heuristics, on which only speed depends.

mod alignment;
mod checks;
mod conditions;
#[cfg(test)]
mod filetests;
mod forms;
mod inputs;
mod local_arrays;
mod narrow;
mod pointers;
mod ranges;
mod steps;
mod terms;
mod undefined;

use self::ranges::Ranges;
use self::terms::Terms;
use crate::llvm::{Machine, Opcode, Value};
use crate::passes::{counters, versioning};
use crate::{Kernel, Result};

/// What a target's call says of a lane's place in the grid. Each number is an axis, from 0 for `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GridValue {
    /// The lane's number in its workgroup.
    LocalIndex,
    /// The lane's position in its workgroup.
    LocalId(usize),
    /// The workgroup's position in the grid.
    WorkgroupId(usize),
    /// Workgroups in the grid.
    WorkgroupCount(usize),
}

const TIDY: &str = "sroa,early-cse<memssa>,instcombine,simplifycfg";

type GridValues = fn(Value) -> Option<GridValue>;

pub fn run(kernel: &mut Kernel<'_>, machine: &Machine, grid_values: GridValues) -> Result<()> {
    let mut terms = Terms::default();
    kernel.module.run("function(instcombine,loop-simplify)", None)?;
    analyse(kernel, grid_values, &mut terms, |_, ranges| steps::rewrite(ranges));
    analyse(kernel, grid_values, &mut terms, pointers::count);
    canonicalize(kernel, machine)?;
    if kernel.entry().instructions().into_iter().any(|at| at.is(Opcode::Alloca)) {
        analyse(kernel, grid_values, &mut terms, local_arrays::mark);
        unroll(kernel, machine)?;
    }
    kernel.dump("canonical");
    analyse(kernel, grid_values, &mut terms, narrow_and_prove);
    kernel.shader.precondition = terms.into_precondition();
    if kernel.shader.precondition.is_some() {
        kernel.rename_variant(&["specialized".to_owned()]);
    }
    Ok(())
}

/// Leaves loops rotated, with one entry and one latch, and small arrays in registers. It stops short of
/// `indvars` and of partial unrolling, whose trip counts hide the comparisons that bound a counter.
fn canonicalize(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    let run = |passes: &str| kernel.module.run(&format!("function({passes})"), Some(machine));
    run(&format!("{TIDY},loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate),{TIDY}"))?;
    // This removes the flag that an inclusive range keeps beside its counter.
    run("correlated-propagation,instcombine")?;
    counters::simplify(kernel.entry());
    run(TIDY)?;
    unroll(kernel, machine)
}

fn unroll(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    let passes = format!("function(loop(loop-unroll-full),{TIDY},loop-simplify)");
    kernel.module.run(&passes, Some(machine))
}

fn analyse(
    kernel: &Kernel<'_>,
    grid: GridValues,
    terms: &mut Terms,
    pass: fn(&Kernel<'_>, Ranges<'_>),
) {
    undefined::remove(kernel.entry(), grid);
    if let Some(nest) = versioning::nest(kernel) {
        pass(kernel, Ranges::new(kernel, &nest, grid, terms));
    }
}

/// Both plans are made before either changes the code.
fn narrow_and_prove(kernel: &Kernel<'_>, mut ranges: Ranges<'_>) {
    alignment::raise(kernel, &mut ranges);
    let checks = checks::Plan::new(&mut ranges);
    let narrow = narrow::Plan::new(&mut ranges, &checks);
    checks.apply();
    narrow.apply();
}
