//! Works out what each pointer can point into.
//!
//! In a shader, each local, constant and piece of workgroup memory is a variable of its own, and an
//! access has to name it. This is a flow-insensitive points-to analysis:
//!
//! ```llvm
//! %p = getelementptr i8, ptr %local, i64 %i    ; {local}
//! %q = select i1 %c, ptr %p, ptr %output       ; {local, any buffer}
//! store ptr %p, ptr %slot                      ; local escapes
//! %r = load ptr, ptr %slot                     ; {all that escapes, any buffer}
//! ```
//!
//! It is sound because a pointer into an object derives from that object's address in one of two
//! ways: by arithmetic, casts, phis and selects, which are followed; or through memory or an
//! integer, which counts as an escape.

use std::collections::{BTreeSet, HashMap};

use super::intrinsic::Intrinsic;
use crate::Kernel;
use crate::layout::Role;
use crate::llvm::{Module, Opcode, TypeKind, Value};

/// What a pointer can point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pointee {
    /// A local, a constant or a piece of workgroup memory, by its number.
    Object(usize),
    /// A buffer that nothing writes.
    Input,
    /// Any buffer.
    Buffer,
    /// Null, or the address of an empty slice: compared, and never read.
    Nowhere,
}

/// The points-to set of each pointer in a kernel.
#[derive(Default)]
pub struct PointsTo {
    /// The local or the variable of each object.
    pub objects: Vec<Value>,
    sets: HashMap<Value, BTreeSet<Pointee>>,
    /// What a pointer can reach once it has been a number or been in memory.
    escaped: BTreeSet<Pointee>,
}

impl PointsTo {
    pub fn new(kernel: &Kernel<'_>) -> Self {
        let mut this = Self { escaped: BTreeSet::from([Pointee::Buffer]), ..Self::default() };
        let mut roles = kernel.shader.fields().map(|field| field.role);
        for parameter in kernel.entry().parameters() {
            let role = roles.next();
            if let TypeKind::Pointer(space) = parameter.ty().kind() {
                // A pointer into address space 0 is to a large value.
                let is_input = space == 0 || role == Some(Role::Address { writable: false });
                let pointee = if is_input { Pointee::Input } else { Pointee::Buffer };
                this.sets.insert(parameter, BTreeSet::from([pointee]));
            }
        }
        this.solve(kernel)
    }

    /// The analysis for a target with no addresses, where each pointer among the parameters is an object too.
    /// Those are the first objects, in order, and no set has [`Pointee::Buffer`] or [`Pointee::Input`].
    pub fn with_bindings(kernel: &Kernel<'_>) -> Self {
        let mut this = Self { escaped: BTreeSet::from([Pointee::Nowhere]), ..Self::default() };
        let pointers = kernel.entry().parameters().into_iter().filter(|it| it.ty().is_pointer());
        pointers.for_each(|parameter| this.add_object(parameter));
        this.solve(kernel)
    }

    fn solve(mut self, kernel: &Kernel<'_>) -> Self {
        let instructions = kernel.entry().instructions();
        for &instruction in &instructions {
            if is_local(instruction) {
                self.add_object(instruction);
            }
            for operand in
                instruction.operands().into_iter().filter(|operand| operand.is_constant())
            {
                self.add_constant(&kernel.module, operand, !operand.ty().is_pointer());
            }
        }
        // The sets only grow, so this ends.
        while instructions.iter().filter(|&&instruction| self.update(instruction)).count() > 0 {}
        self
    }

    fn add_object(&mut self, object: Value) {
        self.sets.insert(object, BTreeSet::from([Pointee::Object(self.objects.len())]));
        self.objects.push(object);
    }

    fn add_constant(&mut self, module: &Module, constant: Value, escapes: bool) {
        let Some(variable) = constant.as_variable() else {
            if constant.as_function().is_none() {
                constant
                    .operands()
                    .into_iter()
                    .for_each(|part| self.add_constant(module, part, escapes));
            }
            return;
        };
        if !self.sets.contains_key(&constant) {
            self.add_object(constant);
            let contents =
                variable.initializer().and_then(|contents| module.constant_bytes(contents));
            for (_, target, _) in contents.unwrap_or_default().pointers {
                self.add_constant(module, target.value(), true);
            }
        }
        if escapes {
            self.escaped.extend(&self.sets[&constant]);
        }
    }

    /// Applies the transfer function of `instruction`. Returns whether any set grew.
    fn update(&mut self, instruction: Value) -> bool {
        use Opcode::*;
        let operands = instruction.operands();
        let pointers = |range: &[Value]| -> BTreeSet<Pointee> {
            range.iter().filter(|at| at.ty().is_pointer()).flat_map(|&at| self.of(at)).collect()
        };
        let (flows, escapes) = match instruction.opcode() {
            Some(GetElementPtr | AddrSpaceCast | BitCast | Freeze | Select | Phi) => {
                (pointers(&operands), None)
            }
            Some(Store) => (BTreeSet::new(), Some(pointers(&operands[..1]))),
            Some(ICmp) => return false,
            _ if is_local(instruction) => return false,
            Some(Load | AtomicRmw | CmpXchg) => {
                (self.escaped.clone(), Some(pointers(&operands[1..])))
            }
            Some(Call) => (self.escaped.clone(), None),
            _ => (self.escaped.clone(), Some(pointers(&operands))),
        };
        let before = self.escaped.len();
        self.escaped.extend(
            escapes.into_iter().flatten().filter(|pointee| matches!(pointee, Pointee::Object(_))),
        );
        let mut changed = self.escaped.len() > before;
        if instruction.ty().is_pointer() {
            let set = self.sets.entry(instruction).or_default();
            changed |= !flows.is_subset(set);
            set.extend(flows);
        }
        changed
    }

    /// The points-to set of `pointer`. It is empty if the pointer is undefined.
    pub fn of(&self, pointer: Value) -> BTreeSet<Pointee> {
        match (self.sets.get(&pointer), pointer.opcode()) {
            (Some(set), _) => set.clone(),
            _ if pointer.is_instruction() || pointer.is_undefined() => BTreeSet::new(),
            (_, Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast)) => self.of(pointer.operand(0)),
            (_, Some(Opcode::IntToPtr)) if pointer.operand(0).opcode().is_some() => {
                self.escaped.clone()
            }
            _ => BTreeSet::from([Pointee::Nowhere]),
        }
    }

    /// The one object that `value` points into, if it is a pointer that can be nothing else.
    pub fn only_object(&self, value: Value) -> Option<usize> {
        let pointees = matches!(value.ty().kind(), TypeKind::Pointer(_)).then(|| self.of(value))?;
        match pointees.first() {
            Some(&Pointee::Object(object)) if pointees.len() == 1 => Some(object),
            _ => None,
        }
    }
}

/// Whether `value` allocates a local, wherever that is kept.
pub fn is_local(value: Value) -> bool {
    value.is(Opcode::Alloca) || Intrinsic::of(value) == Some(Intrinsic::PrivateArray)
}
