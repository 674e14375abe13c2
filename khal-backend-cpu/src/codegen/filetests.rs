//! The stage that each file of `filetests/` runs, and how the analyses are printed.

use std::fmt::Write;

use khal_compiler::filetest::{report, transform};
use khal_compiler::intrinsic::Callee;
use khal_compiler::llvm::{Block, Function, Opcode, Type};
use khal_compiler::manifest::Parameter;
use khal_compiler::{Kernel, Result};

use super::calls::{self, Placeholder};
use super::flow::{Divergence, Flow, Reach};
use super::platform::Platform;
use super::regions::{self, Cut, Region, Split};
use super::shapes::Shapes;
use super::{QUICK, THOROUGH, emit, prepare, waits};

khal_filetest::filetests! {
    calls => |ir| transform(ir, |kernel| {
        calls::describe(kernel);
        Ok(())
    }),
    call_names => |ir| report(ir, |kernel| Ok(print_call_names(kernel))),
    copies => |ir| transform(ir, |kernel| super::copies::merge(kernel)),
    prepare => |ir| report(ir, |kernel| {
        let bytes = prepare::run(kernel)?;
        kernel.module.verify()?;
        let (code, shared) = (kernel.entry().value(), kernel.shader.workgroup_memory);
        Ok(format!("{code:?}\nblock: {bytes} bytes, of which workgroup memory: {shared}\n"))
    }),
    platform => |ir| transform(ir, |kernel| {
        let triple = ir.lines().find_map(|line| line.strip_prefix("; triple = "));
        let platform = Platform(triple.expect("the case has a triple").to_owned());
        platform.configure(kernel.entry(), 4);
        kernel.module.variables().into_iter().for_each(|it| platform.share(&kernel.module, it));
        super::platform::avoid_roundeven(&kernel.module);
        Ok(())
    }),
    regions => |ir| report(ir, print_regions),
    waits => |ir| report(ir, |kernel| {
        waits::refuse_spinning(&Flow::new(kernel.entry())?).map(|()| "accepted".to_owned())
    }),
    flow => |ir| report(ir, |kernel| print_flow(kernel.entry())),
    shapes => |ir| report(ir, |kernel| print_shapes(kernel, width(ir))),
    emit => |ir| report(ir, |kernel| {
        for offset in (0..).step_by(16).take(kernel.entry().parameters().len()) {
            let mut value = Parameter::default();
            (value.offset, value.size) = (offset, 16);
            kernel.shader.parameters.push(value);
        }
        let unrolls = ir.contains("\n; unroll\n");
        let (split, platform) = (regions::cut(kernel)?, Platform("x86_64-unknown-linux-gnu".into()));
        let (function, bytes) = emit::workgroup(kernel, &split, &platform, width(ir), unrolls);
        kernel.module.verify()?;
        let passes = if unrolls { THOROUGH } else { QUICK };
        kernel.module.run(&format!("function({passes})"), None)?;
        Ok(format!("{:?}\nslots: {bytes} bytes\n", function.value()))
    }),
}

/// The lanes in a vector: 8, unless a line such as `; width = 4` says otherwise.
fn width(ir: &str) -> u32 {
    let width = ir.lines().find_map(|line| line.strip_prefix("; width = "));
    width.map_or(8, |width| width.parse().expect("a number of lanes"))
}

fn print_call_names(kernel: &Kernel<'_>) -> String {
    let mut text = String::new();
    for call in kernel.entry().instructions().into_iter().filter(|it| it.is(Opcode::Call)) {
        let (intrinsic, maths) = (calls::llvm_intrinsic(call), calls::approximation(call));
        let placeholder = Placeholder::of(call);
        _ = writeln!(
            text,
            "%{}: {intrinsic:?}, maths {maths:?}, placeholder {placeholder:?}",
            call.name()
        );
    }
    text
}

fn print_regions(kernel: &mut Kernel<'_>) -> Result<String> {
    let split = regions::cut(kernel)?;
    let mut text = format!("slots: {:?}\n", split.slots);
    for (number, region) in split.regions.iter().enumerate() {
        let cut = match region.cut {
            Cut::Start => "the start".to_owned(),
            Cut::Barrier { site } => format!("barrier({site:?})"),
            Cut::SubgroupOperation { site, what, operation, scalar } => {
                format!("subgroup_operation({site:?}, {what}, {operation}, {scalar})")
            }
        };
        let mut next: Vec<_> = region.exits().into_iter().map(|(_, next)| next).collect();
        next.sort_unstable();
        _ = writeln!(text, "region {number} from {cut} to {next:?}\n{:?}", region.function.value());
    }
    Ok(text + "end\n")
}

/// A line for each block, in the order of the source. A branch diverges if the name of its condition
/// starts with `varying`.
fn print_flow(function: Function) -> Result<String> {
    let (flow, mut divergence) = (Flow::new(function)?, Divergence::default());
    for (at, block) in flow.graph.blocks.iter().enumerate() {
        if block.terminator().condition().is_some_and(|it| it.name().starts_with("varying")) {
            flow.diverge_at(at, &mut divergence);
        }
    }
    let source = format!("{:?}", function.value());
    let labels = source.lines().filter_map(|line| line.split(' ').next()?.strip_suffix(':'));
    let labels: Vec<(Block, &str)> = function.blocks().into_iter().zip(labels).collect();
    let mut text = String::new();
    for &(block, label) in &labels {
        let at = flow.graph.number(block).expect("every block is reached");
        let reach = match flow.reach(at, &divergence) {
            Reach::All => "all",
            Reach::AllOrNone => "all or none",
            Reach::Some => "some",
        };
        _ = write!(text, "{label}: {reach}");
        for (relation, lists) in [("within", &flow.children), ("after", &flow.followers)] {
            let has = |block| lists[flow.graph.number(block).expect("it is reached")].contains(&at);
            if let Some((_, parent)) = labels.iter().find(|(block, _)| has(*block)) {
                _ = write!(text, " {relation} {parent}");
            }
        }
        let notes = [
            (divergence.joins.contains(&at), ", join"),
            (flow.loops.contains_key(&at), ", loop"),
            (divergence.loops.contains(&at), ", divergent"),
            (!flow.is_convergent(at, &divergence), ", not convergent"),
        ];
        text.extend(notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)));
        text += ".\n";
    }
    Ok(text)
}

/// A line for each value that has a name. Each function of the case is a region.
fn print_shapes(kernel: &Kernel<'_>, width: u32) -> Result<String> {
    let mut functions = kernel.module.functions();
    functions.retain(|function| !function.is_declaration());
    let region = |&function| Ok(Region { function, flow: Flow::new(function)?, cut: Cut::Start });
    let regions = functions.iter().map(region).collect::<Result<_>>()?;
    let shapes = Shapes::new(&Split { regions, slots: vec![Type::int(32); 2] }, width);
    let mut text = String::new();
    let values = functions.into_iter().flat_map(Function::instructions);
    for value in values.filter(|value| !value.name().is_empty()) {
        let shape = match (shapes.of(value).stride, shapes.of(value).group_uniform) {
            (Some(0), true) => "uniform in the group".to_owned(),
            (Some(0), false) => "uniform in a chunk".to_owned(),
            (Some(stride), _) => format!("stride {stride}"),
            (None, _) => "varying".to_owned(),
        };
        _ = writeln!(text, "%{}: {shape}.", value.name());
    }
    Ok(text)
}
