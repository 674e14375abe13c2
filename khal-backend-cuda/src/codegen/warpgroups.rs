//! Lowers a product of tiles to `wgmma`, in two steps, as [`statements`](super::statements) does.
//!
//! ```text
//! call @khal.cuda.warpgroup_product(%sums, %lefts, %rights, <shape>)
//!     =>   store (call @khal.cuda.wgmma.<shape>(load %sums[0], .., load %lefts[0], ..)), %sums
//!     =>   asm "wgmma.fence; wgmma.mma_async ..; ..; wgmma.commit_group; wgmma.wait_group 0;"
//! ```
//!
//! The instructions are asynchronous, and nothing may touch their registers before the wait. So
//! that is in the same statement, unless [`overlap`](super::overlap) finds a later place.

use std::fmt::Write;

use khal_compiler::graph::Graph;
use khal_compiler::intrinsic::{Callee, Named};
use khal_compiler::llvm::{Builder, Type, Value};
use khal_compiler::products::ProductShape;
use khal_compiler::{Kernel, Result};
use khal_core::tile::Format;

use super::intrinsic::Placeholder;
use super::{assembly, overlap, statements};

const PREFIX: &str = "khal.cuda.wgmma.";

pub fn unpack(kernel: &Kernel<'_>) -> Result<()> {
    for call in Placeholder::WarpgroupProduct.calls_in(&kernel.module) {
        let (b, shape) = (Builder::before(call), ProductShape::of(call)?);
        let descriptors =
            |index, count| ProductShape::load(&b, Type::int(64), call.operand(index), count);
        let lefts = match shape.is_left_in_registers {
            true => shape.left_words(&b, call),
            false => descriptors(1, shape.slabs * shape.steps),
        };
        // Whether each factor's lines run along the inner dimension.
        let orientations = vec![call.operand(8), call.operand(9)];
        let factors = [orientations, lefts, descriptors(2, shape.steps)].concat();
        shape.through_registers(call, &factors, |result, arguments| {
            b.call_named(
                &format!("{PREFIX}{}", shape.name()),
                result,
                arguments,
                statements::ATTRIBUTES,
            )
        });
    }
    Ok(())
}

/// The shape of `instruction`, if it is a product that has had the first step.
pub fn shape(instruction: Value) -> Option<ProductShape> {
    ProductShape::from_name(instruction.callee_name()?.strip_prefix(PREFIX)?)
}

pub fn lower(kernel: &Kernel<'_>) {
    const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";
    let (graph, mut waits) = (Graph::new(kernel.entry()), Vec::new());
    let loops = graph.loops();
    let products =
        kernel.entry().instructions().into_iter().filter_map(|call| {
            Some((call, shape(call)?, overlap::late_wait(&graph, &loops, call)))
        });
    for (call, shape, late_wait) in Vec::from_iter(products) {
        if let Some(end) = late_wait.filter(|end| !waits.contains(end)) {
            assembly(&Builder::before(end), WAIT, Type::void(), &[])
                .add_call_attribute("convergent");
            waits.push(end);
        }
        let arguments = call.arguments();
        let (sums, factors) = arguments.split_at(shape.sums() as usize);
        let (orientations, factors) = factors.split_at(2);
        let is_transposed =
            |at: usize| orientations[at].as_u64().expect("each has a call of its own") == 0;
        // The first instruction can ignore its sums, which then need not be cleared.
        let sums = if sums.iter().all(|sum| sum.is_zero()) { &[] } else { sums };
        let letter = |value: &Value| if value.ty() == Type::int(64) { "l" } else { "r" }.to_owned();
        let output = if shape.format == Format::I8 { "=&r" } else { "=&f" };
        let outputs = (0..shape.sums()).map(|_| output.to_owned());
        let inputs = factors.iter().map(letter).chain((0..sums.len()).map(|tied| tied.to_string()));
        let text = text(shape, [0, 1].map(is_transposed), !sums.is_empty())
            + if late_wait.is_some() { "" } else { WAIT };
        statements::replace(call, &text, outputs.chain(inputs), &[factors, sums].concat());
    }
}

/// Its operands are the sums, the left factors by slab and step, and the right ones by step.
fn text(shape: ProductShape, transposed: [bool; 2], has_sums: bool) -> String {
    let ProductShape { format, slabs, columns, steps, .. } = shape;
    let types = match format {
        Format::F16 => "k16.f32.f16.f16",
        Format::Bf16 => "k16.f32.bf16.bf16",
        Format::I8 => "k32.s32.s8.s8",
        _ => "k8.f32.tf32.tf32",
    };
    let mut options = if format == Format::I8 { "" } else { ", 1, 1" }.to_owned();
    if format.size() == 2 {
        for &is_transposed in &transposed[usize::from(shape.is_left_in_registers)..] {
            _ = write!(options, ", {}", u8::from(is_transposed));
        }
    }
    let list = |first: u32, len| {
        Vec::from_iter((first..first + len).map(|at| format!("${at}"))).join(", ")
    };
    let words = if shape.is_left_in_registers { 4 } else { 1 };
    let mut text = "wgmma.fence.sync.aligned;\n".to_owned();
    for (step, slab) in (0..steps).flat_map(|step| (0..slabs).map(move |slab| (step, slab))) {
        let sums = list(slab * columns / 2, columns / 2);
        let left = list(shape.sums() + (slab * steps + step) * words, words);
        let left = if shape.is_left_in_registers { format!("{{{left}}}") } else { left };
        let (right, adds) =
            (shape.sums() + slabs * steps * words + step, u8::from(has_sums || step > 0));
        _ = writeln!(
            text,
            "\twgmma.mma_async.sync.aligned.m64n{columns}{types} {{{sums}}}, {left}, ${right}, {adds}{options};"
        );
    }
    text + "\twgmma.commit_group.sync.aligned;\n\t"
}
