//! Represents and lowers faults: a fault is a panic on a device, with the index of its site.
//!
//! While a kernel is optimised, a fault is a call that never returns. At the end it becomes a
//! record in the status block and a return, never a trap, which would lose the device.
//!
//! ```text
//! bad:                                  bad:
//!   call @khal.fault(i32 3)      =>       br label %exit
//!   unreachable                         exit:
//!                                         %site = phi i32 [3, %bad], ..
//!                                         call @khal.report_fault(i64 <shader>, i32 %site)
//!                                         ret void
//! ```
//!
//! A fault also has up to four words, with the values of its message.
//!
//! The lane runs nothing else after a fault, so all that LLVM has inferred from `unreachable` still
//! holds. A target whose barriers wait for a lane that has returned must replace its faults first.

use std::collections::HashMap;

use khal_runtime::format::{FaultFormat, Format, Piece};
use khal_runtime::manifest::{FaultSite, ParameterKind, Shader};

use crate::intrinsic::{Callee, Common};
use crate::llvm::{Block, Builder, Function, Linkage, Opcode, Type, Value};
use crate::passes::checks::is_pure;
use crate::passes::inline;
use crate::{Kernel, Result};

/// Functions of `khal-std` that are first called after optimisation, and must survive until then.
const HELPERS: [Common; 3] = [Common::ReportFault, Common::HasFaulted, Common::ReportValues];

/// The 64-bit words that a fault has for the values of its message.
pub const WORDS: usize = 4;

/// The operands of a fault.
#[derive(Clone, Copy)]
pub struct Fault {
    /// The index of its site in the manifest.
    pub site: Value,
    /// Those that its message does not use are undefined.
    pub words: [Value; WORDS],
}

impl From<Value> for Fault {
    fn from(site: Value) -> Self {
        Self::new(site, &[])
    }
}

impl Fault {
    /// A fault with these words, and no more.
    pub fn new(site: Value, words: &[Value]) -> Self {
        let word = |index| words.get(index).copied().unwrap_or(Value::undefined(Type::int(64)));
        Self { site, words: std::array::from_fn(word) }
    }

    /// The fault that ends `block`, if one does.
    pub fn ending(block: Block) -> Option<Self> {
        fault_call(block).map(|call| Self::new(call.operand(0), &call.arguments()[1..]))
    }

    /// Whether it has any words.
    pub fn has_words(self) -> bool {
        self.words.iter().any(|word| !word.is_undefined())
    }

    /// The site, and then the words if it has any.
    pub fn operands(self) -> Vec<Value> {
        [&[self.site][..], if self.has_words() { &self.words } else { &[] }].concat()
    }

    /// `self` if `condition`, and otherwise `other`.
    pub(crate) fn or(self, builder: &Builder, condition: Value, other: Self) -> Self {
        let select = |a: Value, b: Value| match (a.is_undefined(), b.is_undefined()) {
            (true, _) => b,
            (_, true) => a,
            _ => builder.select(condition, a, b),
        };
        let site = select(self.site, other.site);
        Self { site, words: std::array::from_fn(|at| select(self.words[at], other.words[at])) }
    }

    /// Phis of the fault that comes from each block.
    pub(crate) fn join(builder: &Builder, all: &[(Self, Block)]) -> Self {
        let phi = |ty, part: &dyn Fn(&Self) -> Value| {
            builder.phi(ty, &Vec::from_iter(all.iter().map(|(fault, from)| (part(fault), *from))))
        };
        let site = phi(Type::int(32), &|fault| fault.site);
        let used = (0..WORDS).take_while(|&at| {
            all.iter().any(|it| it.0.words[at..].iter().any(|word| !word.is_undefined()))
        });
        Self::new(
            site,
            &Vec::from_iter(used.map(|at| phi(Type::int(64), &|fault| fault.words[at]))),
        )
    }

    /// The values from outside `to` that its fault is computed from, on the edge from `from`. There are
    /// none if that cannot be done before the branch, or if the block does more than a lane may skip.
    pub fn inputs(from: Block, to: Block) -> Option<Vec<Value>> {
        let (mut todo, mut inputs) = (Self::ending(to)?.operands(), Vec::new());
        while let Some(value) = todo.pop() {
            match incoming(value, from, to) {
                Some(input) => inputs.push(input),
                None if is_pure(value) || value.is(Opcode::Freeze) => todo.extend(value.operands()),
                None => return None,
            }
        }
        // A print's last stores can be in the block.
        let is_atomic_store = |at: Value| at.is(Opcode::Store) && at.ordering().is_some();
        (!to.instructions().into_iter().any(is_atomic_store)).then_some(inputs)
    }

    /// Computes that fault with `builder`, where each of its [`inputs`](Self::inputs) that `copies` has is
    /// replaced.
    pub fn on_edge(
        from: Block,
        to: Block,
        builder: &Builder,
        copies: &HashMap<Value, Value>,
    ) -> Self {
        fn copy(
            value: Value,
            edge: [Block; 2],
            b: &Builder,
            copies: &HashMap<Value, Value>,
        ) -> Value {
            if let Some(input) = incoming(value, edge[0], edge[1]) {
                return copies.get(&input).copied().unwrap_or(input);
            }
            let operands =
                Vec::from_iter(value.operands().into_iter().map(|it| copy(it, edge, b, copies)));
            let copy = b.copy_here(value);
            copy.drop_undefined_behaviour();
            operands.into_iter().enumerate().for_each(|(index, it)| copy.set_operand(index, it));
            copy
        }
        let Self { site, words } = Self::ending(to).expect("it has inputs");
        let copy = |value| copy(value, [from, to], builder, copies);
        Self { site: copy(site), words: words.map(copy) }
    }
}

/// What `value` is on the edge from `from` to `to`, unless `to` computes it.
fn incoming(value: Value, from: Block, to: Block) -> Option<Value> {
    if !value.is_instruction() || value.block() != to {
        return Some(value);
    }
    let mut incoming = value.is(Opcode::Phi).then(|| value.incoming())?.into_iter();
    incoming.find(|it| it.1 == from).map(|it| it.0)
}

/// Adds a site to the manifest, with the `format` of a message that has values, and gives its index.
pub fn add_site(shader: &mut Shader, site: FaultSite, format: Option<Format>) -> Value {
    let format = format.filter(|it| it.pieces != [Piece::Text(site.message.clone())]);
    let formats = &mut shader.fault_formats;
    let format_of =
        |index| formats.iter().find(|it| it.sites.contains(&index)).map(|it| &it.format);
    let mut sites = shader.fault_sites.iter().zip(0..);
    if let Some((_, known)) =
        sites.find(|&(it, at)| *it == site && format_of(at) == format.as_ref())
    {
        return Value::u32(known);
    }
    let index = shader.fault_sites.len() as u32;
    shader.fault_sites.push(site);
    if let Some(format) = format {
        match formats.iter_mut().find(|known| known.format == format) {
            Some(known) => known.sites.push(index),
            None => formats.push(FaultFormat { sites: vec![index], format }),
        }
    }
    Value::u32(index)
}

pub fn helper_symbols() -> [String; 3] {
    HELPERS.map(Common::symbol)
}

/// Lets a fault see memory, if an output is among the parameters that are `not_pod`. LLVM could otherwise
/// move a part of an element's store past a fault, and leave an enum with the wrong tag.
pub fn order_with_outputs(kernel: &Kernel<'_>, not_pod: &[usize]) {
    if not_pod.iter().any(|&at| kernel.shader.parameters[at].kind == ParameterKind::Output) {
        let faults =
            [Common::Fault, Common::FaultWith].map(|it| kernel.module.function(&it.symbol()));
        faults.into_iter().flatten().for_each(|function| function.remove_attribute("memory"));
    }
}

/// If `block` ends in a fault, the index of its site in the manifest.
pub fn fault_site(block: Block) -> Option<Value> {
    fault_call(block).map(|call| call.operand(0))
}

fn fault_call(block: Block) -> Option<Value> {
    let ends = block.terminator().is(Opcode::Unreachable).then(|| block.instructions())?;
    ends.into_iter().rev().find(|call| is_fault(*call))
}

fn is_fault(call: Value) -> bool {
    matches!(Common::of(call), Some(Common::Fault | Common::FaultWith))
}

pub fn call(builder: &Builder, fault: Fault) {
    let callee = if fault.has_words() { Common::FaultWith } else { Common::Fault };
    callee.call(builder, Type::void(), &fault.operands());
}

pub fn raise(builder: &Builder, fault: impl Into<Fault>) {
    call(builder, fault.into());
    builder.unreachable();
}

/// Splits the block of `place` with a branch to a fault, unless `condition` is `passes_if`.
pub fn check_before(place: Value, condition: Value, passes_if: bool, fault: impl Into<Fault>) {
    let rest = place.block();
    let (test, failure) = (rest.split_before(place), rest.function().append_block());
    test.terminator().erase();
    let [then, otherwise] = if passes_if { [rest, failure] } else { [failure, rest] };
    Builder::at_end(test).branch_if(condition, then, otherwise);
    raise(&Builder::at_end(failure), fault);
}

pub fn helper(kernel: &Kernel<'_>, helper: Common) -> Function {
    kernel.module.function(&helper.symbol()).expect("khal-std exports it")
}

pub fn report(kernel: &Kernel<'_>, builder: &Builder, fault: Fault) {
    let arguments = [Value::u64(kernel.shader.id), fault.site];
    let index = builder.call(helper(kernel, Common::ReportFault), &arguments);
    if fault.has_words() {
        let report = helper(kernel, Common::ReportValues);
        for (word, at) in fault.words.into_iter().zip(0..).filter(|it| !it.0.is_undefined()) {
            builder.call(report, &[index, Value::u32(at), word]);
        }
    }
}

/// Sends every fault to one block that records it.
pub fn lower(kernel: &Kernel<'_>) -> Result<()> {
    let calls =
        Vec::from_iter(kernel.entry().instructions().into_iter().filter(|it| is_fault(*it)));
    if !calls.is_empty() {
        let builder = Builder::at_end(kernel.entry().append_block());
        let fault =
            |call: &Value| (Fault::new(call.operand(0), &call.arguments()[1..]), call.block());
        report(kernel, &builder, Fault::join(&builder, &Vec::from_iter(calls.iter().map(fault))));
        builder.ret(None);
        for call in calls {
            let block = call.block();
            block.instructions().into_iter().skip_while(|at| *at != call).for_each(Value::erase);
            Builder::at_end(block).branch(builder.block());
        }
    }
    for helper in helper_symbols().iter().filter_map(|name| kernel.module.function(name)) {
        helper.set_linkage(Linkage::Internal);
    }
    inline::marked(&kernel.module)
}
