//! Replaces each call through a pointer by a choice among direct calls, and each function's address by a
//! number.
//!
//! ```text
//! @vtable = constant { .., ptr @area }            @vtable = constant { .., ptr inttoptr (i64 N) }
//! %method = load ptr, ptr (%vtable + 24)    =>    if %method == N { call @area(%self) }
//! call %method(%self)                             else if %method == N + 1 { .. } else { fault }
//! ```
//!
//! A kernel is a whole program, so a pointer can only be to a function whose address some code that it reaches
//! takes. This is rapid type analysis. Of those functions a call keeps the ones with its signature, that are in
//! its slot of a vtable, or among the constants that it visibly loads from. Any other pointer faults.

use std::collections::{HashMap, HashSet};

use crate::Kernel;
use crate::llvm::{Builder, Function, Global, IntPredicate, Module, Opcode, Type, Value};
use crate::passes::calls::defined_callee;
use crate::passes::faults;
use crate::passes::pointers::base;

/// The number of the first function. Data is unlikely to have its bits above the trailing zeros.
fn first_number(module: &Module) -> u64 {
    // As an `f32`, the short one is a signalling NaN.
    if module.pointer_bytes() == 4 { 0x7fb6_8000 } else { 0x6b68_616c_f000_0000 }
}

/// Whether `number` stands for a function.
pub fn is_function(module: &Module, number: u64) -> bool {
    let first = first_number(module);
    (number ^ first) >> first.trailing_zeros() == 0
}

/// The functions that a kernel can reach, and the targets of their indirect calls.
#[derive(Default)]
pub struct CallGraph {
    /// Those that were reached and not looked into.
    pub skipped: Vec<Function>,
    indirect: Vec<(Value, Vec<Function>)>,
    /// The functions whose addresses are taken, in the order that they were found.
    taken: Vec<Function>,
    /// The offset of each in the constants that hold it.
    slots: HashSet<(Function, i64)>,
    seen: HashSet<Value>,
}

impl CallGraph {
    pub fn new(kernel: &Kernel<'_>, skip: impl Fn(Function) -> bool) -> Self {
        let (mut graph, module) = (Self::default(), &kernel.module);
        let (mut todo, mut reached) = (vec![kernel.entry()], HashSet::new());
        while !todo.is_empty() {
            while let Some(function) = todo.pop() {
                if !reached.insert(function) {
                    continue;
                } else if skip(function) {
                    graph.skipped.push(function);
                    continue;
                }
                for instruction in function.instructions() {
                    todo.extend(defined_callee(instruction));
                    graph.scan(module, instruction);
                }
            }
            let targets =
                Vec::from_iter(graph.indirect.iter().map(|it| graph.targets(module, it.0)));
            for ((_, known), targets) in graph.indirect.iter_mut().zip(targets) {
                todo.extend(targets.iter().filter(|target| !reached.contains(target)));
                *known = targets;
            }
        }
        graph
    }

    fn scan(&mut self, module: &Module, instruction: Value) {
        let mut operands = instruction.operands();
        match instruction.called() {
            Some(callee) if callee.as_function().is_some() => _ = operands.pop(),
            Some(callee) if callee.as_assembly().is_none() => {
                self.indirect.push((instruction, Vec::new()));
            }
            _ => {}
        }
        operands.into_iter().filter(|it| it.is_constant()).for_each(|it| self.add(module, it));
    }

    fn add(&mut self, module: &Module, constant: Value) {
        if !self.seen.insert(constant) {
            return;
        } else if let Some(function) = constant.as_function() {
            return self.taken.push(function);
        }
        if let Some(variable) = constant.as_variable() {
            let methods = pointers(module, variable).into_iter();
            self.slots
                .extend(methods.filter_map(|(at, to, _)| Some((to.as_function()?, at as i64))));
        }
        // A variable's operand is its first value.
        constant.operands().into_iter().for_each(|part| self.add(module, part));
    }

    fn targets(&self, module: &Module, call: Value) -> Vec<Function> {
        let pointer = call.called().expect("it is a call");
        let known = places(module, pointer, &mut Vec::new());
        let slot = vtable_slot(module, pointer);
        let is_possible = |function: &Function| {
            call.has_signature_of(*function)
                && slot.is_none_or(|slot| self.slots.contains(&(*function, slot)))
                && known.as_ref().is_none_or(|known| known.iter().any(|it| it.global == **function))
        };
        self.taken.iter().copied().filter(is_possible).collect()
    }
}

/// Whether `pointer` is loaded from a vtable. rustc marks only such loads as invariant.
fn is_method(pointer: Value) -> bool {
    pointer.is_instruction() && pointer.has_mark("invariant.load")
}

/// The offset in a vtable that `pointer` is loaded from.
fn vtable_slot(module: &Module, pointer: Value) -> Option<i64> {
    let address =
        is_method(pointer).then(|| pointer.operand(0)).filter(|it| it.is(Opcode::GetElementPtr))?;
    let (offset, steps) = module.element_offset(address);
    steps.is_empty().then_some(offset)
}

fn pointers(module: &Module, variable: Global) -> Vec<(u64, Global, i64)> {
    let memory = variable.initializer().and_then(|contents| module.constant_bytes(contents));
    memory.unwrap_or_default().pointers
}

/// An address in a constant or of a function: `offset` and any multiple of `stride` from its start.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    global: Global,
    offset: i64,
    stride: u64,
}

/// All that `pointer` can point to, if it comes from constants through no more than a few steps.
fn places(module: &Module, pointer: Value, path: &mut Vec<Value>) -> Option<Vec<Place>> {
    const MOST_STEPS: usize = 8;
    if pointer.is_constant() {
        let place = |(global, offset)| Place { global, offset, stride: 0 };
        return Some(module.constant_address(pointer).map(place).into_iter().collect());
    }
    (path.len() < MOST_STEPS && !path.contains(&pointer)).then_some(())?;
    path.push(pointer);
    let mut of = |operands: &[Value]| -> Option<Vec<Place>> {
        let all: Option<Vec<_>> = operands.iter().map(|&it| places(module, it, path)).collect();
        Some(all?.concat())
    };
    let operands = pointer.operands();
    let found = match pointer.opcode()? {
        Opcode::Phi => of(&operands)?,
        Opcode::Select => of(&operands[1..])?,
        Opcode::GetElementPtr => {
            let (bytes, steps) = module.element_offset(pointer);
            let moved = |Place { global, offset, stride }| {
                let stride = steps.iter().fold(stride, |stride, step| gcd(stride, step.1));
                Place { global, offset: offset.wrapping_add(bytes), stride }
            };
            of(&operands[..1])?.into_iter().map(moved).collect()
        }
        Opcode::Load => {
            let mut found = Vec::new();
            for Place { global, offset, stride } in of(&operands)? {
                global.as_variable().filter(|it| it.is_read_only())?;
                let is_read = |at: u64| (at as i64).abs_diff(offset).is_multiple_of(stride);
                let read = pointers(module, global).into_iter().filter(|it| is_read(it.0));
                found.extend(read.map(|(_, global, offset)| Place { global, offset, stride: 0 }));
            }
            found
        }
        _ => return None,
    };
    path.pop();
    Some(found)
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A call with no target is left for validation to refuse, unless it is of a method in a vtable that may be
/// the kernel's own. Every destructor can be null, for one.
pub fn run(kernel: &mut Kernel<'_>, graph: CallGraph) {
    let address = |number: u64| Value::address(Value::int(kernel.module.usize(), number.into()));
    let addresses = (first_number(&kernel.module)..).map(address);
    let numbers: HashMap<Function, Value> = graph.taken.iter().copied().zip(addresses).collect();
    for (call, targets) in &graph.indirect {
        let is_forged = |method: Value| base(method.operand(0)).is(Opcode::IntToPtr);
        if targets.is_empty() && !call.called().is_some_and(|it| is_method(it) && !is_forged(it)) {
            continue;
        }
        let site =
            kernel.add_fault_site_at(*call, "a function pointer is not to the kernel's code");
        choose(*call, targets, &numbers, site);
    }
    for function in graph.taken {
        let direct = function.calls();
        function.replace_uses(numbers[&function]);
        direct.into_iter().for_each(|call| call.set_callee(function));
    }
}

fn choose(call: Value, targets: &[Function], numbers: &HashMap<Function, Value>, site: Value) {
    let (rest, pointer) = (call.block(), call.called().expect("it is a call"));
    let b = Builder::at_end(rest.split_before(call));
    b.block().terminator().erase();
    let mut results = Vec::new();
    for target in targets {
        let (otherwise, then) = (b.block().new_after(), b.block().new_after());
        b.branch_if(b.compare(IntPredicate::Eq, pointer, numbers[target]), then, otherwise);
        b.go_to(then);
        let direct = b.copy_here(call);
        direct.set_callee(*target);
        results.push((direct, then));
        b.branch(rest);
        b.go_to(otherwise);
    }
    faults::raise(&b, site);
    if call.ty() != Type::void() && !results.is_empty() {
        call.replace_uses(Builder::before(call).phi(call.ty(), &results));
    }
    call.erase();
}
