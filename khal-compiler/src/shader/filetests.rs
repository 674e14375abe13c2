//! The analysis or the pass that each file of `filetests/` runs.

use std::fmt::Write;

use super::intrinsic::{self, Intrinsic};
use super::points_to::{Pointee, PointsTo};
use super::structure::{ControlTree, Statement};
use super::{barriers, exit, expand, subgroups};
use crate::Kernel;
use crate::filetest::{describe_parameters, report, transform};
use crate::llvm::{Builder, Value};

khal_filetest::filetests! {
    atomics => |ir| run(ir, |kernel| super::atomics::relax(kernel)),
    early_loads => |ir| run(ir, |kernel| super::early_loads::hoist(kernel)),
    exit => |ir| run(ir, exit::unify),
    expand => |ir| transform(ir, |kernel| expand::intrinsics(kernel)),
    expand_values => |ir| transform(ir, |kernel| {
        expand::intrinsics(kernel)?;
        // The operands are constants, so with the opaque zero known too, this leaves the result.
        for call in kernel.entry().instructions() {
            if Intrinsic::of(call) == Some(Intrinsic::OpaqueZero) {
                call.replace(Value::u32(0));
            }
        }
        kernel.module.run("function(instsimplify)", None)
    }),
    intrinsic => |ir| report(ir, |kernel| Ok(describe_intrinsics(kernel))),
    joins => |ir| run(ir, |kernel| super::joins::add(kernel)),
    large_locals => |ir| transform(ir, |kernel| {
        super::large_locals::relocate(kernel, 256 << 20);
        Ok(())
    }),
    points_to => |ir| report(ir, |kernel| Ok(describe_points_to(kernel))),
    pools => |ir| run(ir, |kernel| super::pools::join(kernel)),
    skeleton => make_uniform,
    state_machine => make_uniform,
    structure => |ir| report(ir, |kernel| Ok(describe_structure(kernel))),
    subgroups => |ir| report(ir, |kernel| {
        let max_size = if ir.contains("; subgroups of 32") { 32 } else { 128 };
        Ok(format!("structured: {}", subgroups::convergence(kernel, max_size).is_structured()))
    }),
    weaken => |ir| run(ir, |kernel| barriers::weaken(kernel)),
}

/// A pass that cannot fail.
fn run(ir: &str, pass: fn(&mut Kernel<'_>)) -> String {
    transform(ir, |kernel| {
        describe_parameters(kernel);
        pass(kernel);
        Ok(())
    })
}

/// The output ends with the form that was chosen.
fn make_uniform(ir: &str) -> String {
    let mut form = None;
    let text = transform(ir, |kernel| {
        describe_parameters(kernel);
        let lacks_subgroup_barriers = ir.contains("; no subgroup barriers");
        let options = barriers::Options { lacks_subgroup_barriers, ..barriers::Options::new(128) };
        barriers::make_uniform(kernel, options).map(|chosen| form = Some(chosen))
    });
    format!("{text}form: {form:?}\n")
}

/// For each call, its IR with any range, and the intrinsic that it is recognised as. A new call to
/// that intrinsic must have the same callee.
fn describe_intrinsics(kernel: &Kernel<'_>) -> String {
    intrinsic::annotate_ranges(kernel);
    let mut text = String::new();
    for call in kernel.entry().instructions().into_iter().filter(|at| at.callee().is_some()) {
        let found = Intrinsic::of(call);
        let again = found.map(|found| found.call(&Builder::before(call), &call.arguments()));
        assert!(again.is_none_or(|again| again.callee() == call.callee()), "{again:?}");
        _ = writeln!(text, "{call:?} is {found:?}");
    }
    text
}

/// A line for each named pointer.
fn describe_points_to(kernel: &mut Kernel<'_>) -> String {
    describe_parameters(kernel);
    let (points_to, mut text) = (PointsTo::new(kernel), String::new());
    let name = |pointee| match pointee {
        Pointee::Object(number) => points_to.objects[number].name(),
        other => format!("{other:?}"),
    };
    for pointer in kernel.entry().instructions().into_iter().filter(|at| at.ty().is_pointer()) {
        let names: Vec<_> = points_to.of(pointer).into_iter().map(name).collect();
        _ = writeln!(text, "%{}: [{}]", pointer.name(), names.join(", "));
    }
    text
}

/// The statements on one line, without those for phis. A block goes by the name of its first
/// instruction, and the one called `exit` is the exit.
fn describe_structure(kernel: &Kernel<'_>) -> String {
    fn list(statements: &[Statement], names: &[String]) -> String {
        let one = |statement: &Statement| {
            Some(match statement {
                Statement::KillPhis(_) | Statement::SetPhis { .. } => return None,
                Statement::Block(block) => names[*block].clone(),
                Statement::SetNext(block) => format!("next = {}", names[*block]),
                Statement::If(_, then, otherwise) => {
                    format!("if {{{}}} else {{{}}}", list(then, names), list(otherwise, names))
                }
                Statement::IfNext(blocks, then) => {
                    let blocks: Vec<_> = blocks.iter().map(|&at| &*names[at]).collect();
                    format!("if next == {} {{{}}}", blocks.join(" "), list(then, names))
                }
                Statement::Loop(body) => format!("loop {{{}}}", list(body, names)),
                Statement::Once(body) => format!("once {{{}}}", list(body, names)),
                Statement::Break => "break".to_owned(),
                Statement::Return => "return".to_owned(),
            })
        };
        statements.iter().filter_map(one).collect::<Vec<_>>().join("; ")
    }
    let instructions = kernel.entry().instructions();
    if let Some(last) = instructions.iter().find(|at| at.name() == "exit") {
        Intrinsic::Exit.call(&Builder::before(last.block().terminator()), &[]);
    }
    let ControlTree { graph, statements } = ControlTree::new(kernel);
    let names: Vec<_> = graph.blocks.iter().map(|block| block.start().name()).collect();
    list(&statements, &names)
}
