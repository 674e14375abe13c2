//! The pass that each file of `filetests/` runs.

use std::fmt::Write;

use khal_runtime::layout;
use khal_runtime::manifest::ParameterKind;

use super::induction::Bounds;
use super::ranges::{self, Ranges};
use super::{bind, checks, entry, faults, features, inline, maths, narrow, polls, predicate};
use super::{checked_loops, copies, recursion, unroll, validate, versioning, workgroup_memory};
use crate::filetest::{report, transform};
use crate::graph::{DominatorTree, Graph};
use crate::llvm::{Builder, Function, Machine, Opcode, Type, Value};
use crate::{Kernel, Result, Symbol, Target};

/// A pass that cannot fail.
fn run(ir: &str, pass: fn(&mut Kernel<'_>)) -> String {
    transform(ir, |kernel| {
        pass(kernel);
        Ok(())
    })
}

/// A pass with several steps, of which each case picks some.
fn steps(ir: &str, step: fn(&mut Kernel<'_>, &str) -> Result<()>) -> String {
    transform(ir, |kernel| khal_filetest::steps(ir).try_for_each(|name| step(kernel, name)))
}

khal_filetest::filetests! {
    address_spaces => |ir| transform(ir, |kernel| kernel.infer_address_spaces(&Machine::gpu()?)),
    bind => |ir| run(ir, |kernel| bind::all(&kernel.module, &NoIntrinsics)),
    caches => |ir| transform(ir, |kernel| {
        let mut candidates = super::caches::candidates(&kernel.module);
        super::caches::cut_optional_code(&kernel.module);
        super::caches::reset(kernel, &mut candidates);
        super::caches::make_local(kernel, &candidates);
        Ok(())
    }),
    calls => |ir| transform(ir, |kernel| {
        inline::into_entry(kernel)?;
        super::calls::remove(kernel, Some(4), &[])
    }),
    checks => |ir| run(ir, |kernel| {
        crate::filetest::describe_parameters(kernel);
        checks::merge(kernel);
    }),
    checked_loops => |ir| transform(ir, |kernel| {
        crate::filetest::describe_parameters(kernel);
        khal_filetest::steps(ir).try_for_each(|name| checked_loops_step(kernel, name))
    }),
    choose => |ir| steps(ir, |kernel, target| {
        super::choose::backend(&kernel.module, target);
        Ok(())
    }),
    copies => |ir| run(ir, |kernel| copies::expand(kernel)),
    counters => |ir| transform(ir, |kernel| {
        super::counters::simplify(kernel.entry());
        kernel.module.run("function(instsimplify)", None)
    }),
    divisions => |ir| run(ir, |kernel| kernel.bypass_wide_divisions()),
    early_checks => |ir| run(ir, |kernel| super::early_checks::hoist(kernel)),
    entry => |ir| transform(ir, |kernel| build_entry(kernel, ir)),
    faults => |ir| transform(ir, |kernel| faults::lower(kernel)),
    features => |ir| steps(ir, features_step),
    graph => |ir| report(ir, |kernel| Ok(describe_graph(kernel.entry()))),
    heap => |ir| transform(ir, |kernel| {
        bind::all(&kernel.module, &NoIntrinsics);
        inline::into_entry(kernel)?;
        super::panics::to_faults(kernel);
        super::heap::allocate(kernel, 100);
        Ok(())
    }),
    induction => |ir| report(ir, describe_bounds),
    inline => |ir| transform(ir, |kernel| inline::into_entry(kernel)),
    latches => |ir| transform(ir, |kernel| {
        super::latches::merge(kernel.entry());
        if ir.contains("!llvm.loop") {
            super::latches::drop_stale_metadata(kernel.entry());
            kernel.module.run("function(simplifycfg)", None)?;
        }
        Ok(())
    }),
    load_clusters => |ir| run(ir, |kernel| _ = kernel.cluster_loads()),
    long_copies => |ir| run(ir, |kernel| kernel.expand_long_copies()),
    maths => |ir| steps(ir, maths_step),
    narrow => |ir| steps(ir, narrow_step),
    neon => host_intrinsics,
    panics => |ir| run(ir, |kernel| {
        bind::all(&kernel.module, &NoIntrinsics);
        super::panics::to_faults(kernel);
    }),
    panic_values => |ir| with_formats(ir, |kernel| {
        kernel.faults_have_values = true;
        super::panics::to_faults(kernel);
        kernel.module.run("function(sroa,instcombine)", None)
    }),
    pointers => |ir| transform(ir, |kernel| {
        crate::filetest::describe_parameters(kernel);
        kernel.shader.parameters[0].element_size = 24;
        super::pointers::check(kernel, &[0])
    }),
    polls => |ir| run(ir, |kernel| polls::insert(kernel)),
    predicate => |ir| run(ir, |kernel| predicate::loads(kernel)),
    prints => |ir| with_formats(ir, |kernel| {
        super::prints::lower(kernel, kernel.entry());
        Ok(())
    }),
    private_memory => |ir| transform(ir, |kernel| super::private_memory::check(kernel)),
    ranges => |ir| report(ir, |kernel| Ok(describe_ranges(kernel.entry()))),
    recursion => |ir| transform(ir, |kernel| {
        inline::into_entry(kernel)?;
        recursion::peel(kernel)
    }),
    sine_cosine => |ir| transform(ir, |kernel| super::sine_cosine::pair(kernel).map(drop)),
    unroll => |ir| steps(ir, unroll_step),
    validate => |ir| steps(ir, validate_step),
    vectorize => |ir| transform(ir, |kernel| kernel.vectorize_accesses(&Machine::gpu()?)),
    versioning => |ir| transform(ir, |kernel| {
        crate::filetest::describe_parameters(kernel);
        versioning::loops(kernel).map(drop)
    }),
    workgroup_memory => |ir| steps(ir, workgroup_memory_step),
    x86 => host_intrinsics,
}

fn host_intrinsics(ir: &str) -> String {
    transform(ir, |kernel| {
        bind::all(&kernel.module, &NoIntrinsics);
        // The operands are constants, so this leaves the result.
        kernel.module.run("function(instcombine)", None)
    })
}

/// The output of `pass`, and then the formats of the manifest.
fn with_formats(ir: &str, pass: fn(&mut Kernel<'_>) -> Result<()>) -> String {
    let mut formats = String::new();
    let text = transform(ir, |kernel| {
        pass(kernel)?;
        formats = format!("{:?} {:?}", kernel.shader.prints, kernel.shader.fault_formats);
        Ok(())
    });
    text + &formats
}

/// Builds `@entry` around `@kernel`. A line `; parameter = NAME KIND SIZE ALIGN` gives each
/// parameter, with the size and alignment of its value or element.
fn build_entry(kernel: &mut Kernel<'_>, ir: &str) -> Result<()> {
    for line in ir.lines().filter_map(|line| line.strip_prefix("; parameter = ")) {
        let words: Vec<&str> = line.split(' ').collect();
        let kind = ParameterKind::ALL.iter().find(|kind| format!("{kind:?}") == words[1]);
        let [size, align] = [2, 3].map(|at| words[at].parse().expect("a number of bytes"));
        layout::append(
            &mut kernel.shader.parameters,
            words[0],
            *kind.expect("a kind"),
            "",
            size,
            align,
        );
    }
    kernel.shader.entry = "entry".to_owned();
    entry::build(kernel, "kernel")?;
    inline::into_entry(kernel)?;
    entry::bind_hidden_parameters(kernel);
    Ok(())
}

fn checked_loops_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "all" => checked_loops::optimize(kernel, &Machine::gpu()?)?,
        "hide" => _ = checked_loops::hide_checks(kernel),
        "hoist" => checked_loops::hoist_safe_loads(kernel),
        "restore" => checked_loops::restore_checks(kernel),
        "merge" => checks::merge(kernel),
        _ => other_step(kernel, name)?,
    }
    Ok(())
}

/// A line for each call to `@show` in the first loop, with the bound of its argument. The loop's
/// operands are constants, so the bound folds to one.
fn describe_bounds(kernel: &mut Kernel<'_>) -> Result<String> {
    let nest = versioning::nest(kernel).expect("it is reducible");
    let (outer, mut names) = (&nest.loops[0], Vec::new());
    for call in nest.instructions(outer).filter(|at| at.calls("show")) {
        let builder = Builder::before(kernel.entry().entry().terminator());
        let mut bounds = Bounds::new(&kernel.module, &nest, outer, builder);
        let at = nest.graph.number(call.block()).expect("it is in the loop");
        let high = bounds.in_block(at, |bounds| bounds.upper(call.operand(0)));
        let valid = high.map_or(Value::bool(false), |_| bounds.are_valid());
        bounds.builder.call_named(
            "bound",
            Type::void(),
            &[valid, high.unwrap_or(Value::u64(0))],
            &[],
        );
        names.push(call.operand(0).name());
    }
    kernel.module.run("function(instsimplify)", None)?;
    let calls = kernel.entry().entry().instructions().into_iter().filter(|at| at.calls("bound"));
    let line = |(name, call): (String, Value)| match [0, 1].map(|at| call.operand(at).as_u64()) {
        [Some(1), Some(high)] => format!("%{name} <= {high}\n"),
        [Some(0), _] => format!("%{name} has no bound\n"),
        _ => format!("%{name} is not constant\n"),
    };
    Ok(names.into_iter().zip(calls).map(line).collect())
}

fn features_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "best" => {
            features::variants(kernel.duplicate(), &[]).map(|mut all| *kernel = all.remove(0))
        }
        "present" => features::answer(kernel, &["sm_80".to_owned()]),
        "absent" => features::answer(kernel, &[]),
        "collect" => features::collect_requirements(kernel),
        _ => other_step(kernel, name),
    }
}

fn maths_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "supply" => maths::supply(kernel, |_| None),
        "supply-division" => maths::supply(kernel, |at| at.is(Opcode::FDiv).then_some("divf")),
        "return-directly" => {
            maths::return_directly(&kernel.module);
            Ok(())
        }
        "forbid-speculation" => {
            maths::forbid_speculation(kernel);
            Ok(())
        }
        "relax" => {
            maths::relax(kernel);
            Ok(())
        }
        _ => other_step(kernel, name),
    }
}

fn narrow_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "arithmetic" => narrow::arithmetic(kernel),
        "comparisons" => narrow::comparisons(kernel),
        "addresses" => narrow::addresses(kernel),
        _ => return other_step(kernel, name),
    }
    Ok(())
}

fn unroll_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "mark" => unroll::mark(kernel)?,
        "forbid" => unroll::forbid(kernel.entry()),
        _ => other_step(kernel, name)?,
    }
    Ok(())
}

fn validate_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "check" => validate::check(kernel),
        _ => other_step(kernel, name),
    }
}

fn workgroup_memory_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "early" | "late" => workgroup_memory::allocate(kernel, name == "late")?,
        _ => other_step(kernel, name)?,
    }
    kernel.shader.workgroup_memory = workgroup_memory::bytes(&kernel.module);
    Ok(())
}

/// What a pass runs among: `bind`, the whole of `optimize`, or one of LLVM's pipelines.
fn other_step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "bind" => bind::all(&kernel.module, &NoIntrinsics),
        "optimize" => kernel.optimize(&Machine::gpu()?, |_| None)?,
        _ => kernel.module.run(name, Some(&Machine::gpu()?))?,
    }
    Ok(())
}

struct NoIntrinsics;

impl Target for NoIntrinsics {
    fn name(&self) -> &str {
        "test"
    }

    fn extension(&self) -> &str {
        "ll"
    }

    fn bind(&self, _: Function, _: &Symbol) {}

    fn compile(&self, _: &mut Kernel<'_>) -> Result<Vec<u8>> {
        unreachable!("the tests only bind")
    }
}

/// A line for each call to `@show`, with the range of its argument at that place.
fn describe_ranges(function: Function) -> String {
    let (graph, mut text) = (Graph::new(function), String::new());
    for (block, facts) in graph.blocks.iter().zip(ranges::facts(&graph)) {
        for call in block.instructions().into_iter().filter(|at| at.calls("show")) {
            let value = call.operand(0);
            let (low, high) = Ranges::new(&facts).of(value);
            let high = if high == u64::MAX { "max".to_owned() } else { high.to_string() };
            _ = writeln!(text, "%{} in [{low}, {high}]", value.name());
        }
    }
    text
}

/// A line for each analysis. A block goes by the name of its first instruction, and those whose
/// name starts with `skipped` are left out.
fn describe_graph(function: Function) -> String {
    let name_of = |start: Value| start.name();
    let graph = Graph::without(function, |block| name_of(block.start()).starts_with("skipped"));
    let name = |at: usize| graph.blocks.get(at).map_or("exit".into(), |at| name_of(at.start()));
    let list = |blocks: &[usize]| blocks.iter().map(|&at| name(at)).collect::<Vec<_>>().join(" ");
    let table = |title: &str, row: &dyn Fn(usize) -> String| {
        let rows: Vec<_> =
            (0..graph.exit()).map(|at| format!("{}({})", name(at), row(at))).collect();
        format!("{title}: {}\n", rows.join(" "))
    };
    let (dominators, post_dominators) = (graph.dominators(), graph.post_dominators());
    let tree = DominatorTree::new(&graph);
    let dominated = |a| Vec::from_iter((0..graph.exit()).filter(|&b| tree.dominates(a, b)));
    let mut text = table("successors", &|at| list(&graph.successors[at]))
        + &table("predecessors", &|at| list(&graph.predecessors[at]))
        + &table("dominators", &|at| name(dominators[at]))
        + &table("post-dominators", &|at| post_dominators[at].map(name).unwrap_or_default());
    if let Some(post_dominators) = post_dominators.iter().copied().collect::<Option<Vec<_>>>() {
        let controllers = graph.controllers(&post_dominators);
        text += &table("controllers", &|at| list(&controllers[at]));
    }
    for cycle in graph.loops() {
        text += &format!("loop {}: {}.\n", name(cycle.header), list(&Vec::from_iter(cycle.body)));
    }
    text + &table("dominates", &|at| list(&dominated(at)))
}
