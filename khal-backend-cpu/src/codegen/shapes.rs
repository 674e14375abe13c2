//! Works out whether each value is uniform, affine in the lane, or varying.
//!
//! ```text
//! %lane = call i32 @khal.cpu.lane()      ; stride 1
//! %at   = shl i32 %lane, 2               ; stride 4
//! %row  = lshr i32 %lane, 5              ; uniform in a chunk, but not in the group
//! %mix  = mul i32 %lane, %lane           ; varying
//! ```
//!
//! This is an optimistic data-flow analysis: every value starts out unknown and only ever loses
//! structure, until nothing changes. Strides wrap as the values do, and a phi at a divergent join is
//! varying. So what is said of a value holds among the lanes that run its instruction together. The IR
//! is not changed.

use std::collections::HashMap;

use khal_compiler::intrinsic::{Callee, Common};
use khal_compiler::llvm::{IntPredicate, Opcode, Value};

use super::calls::Placeholder;
use super::flow::{Divergence, Flow};
use super::regions::Split;

/// Strides are kept small, so that a chunk's span cannot overflow.
const STRIDE_LIMIT: i64 = 1 << 27;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// The wrapping difference between neighbouring lanes of a chunk, or none if the value is
    /// varying.
    pub stride: Option<i64>,
    /// The stride is a power of two, and the first lane's value is zero in the bits that the lane's
    /// position in the chunk sets.
    aligned: bool,
    /// It is the same in the whole group.
    pub group_uniform: bool,
}

impl Shape {
    const GROUP_UNIFORM: Self = Self { stride: Some(0), aligned: false, group_uniform: true };
    const UNIFORM: Self = Self { group_uniform: false, ..Self::GROUP_UNIFORM };
    const VARYING: Self = Self { stride: None, ..Self::UNIFORM };

    fn linear(stride: i64, aligned: bool) -> Self {
        Self { stride: Some(stride), aligned: aligned && stride > 0, group_uniform: false }
    }

    pub fn is_uniform(self) -> bool {
        self.stride == Some(0)
    }

    fn join(self, other: Self) -> Self {
        Self {
            stride: self.stride.filter(|_| self.stride == other.stride),
            aligned: self.aligned && other.aligned && self.stride == other.stride,
            group_uniform: self.group_uniform && other.group_uniform,
        }
    }
}

pub struct Shapes {
    width: u32,
    values: HashMap<Value, Shape>,
    slots: Vec<Option<Shape>>,
    /// For each region, how the lanes of a chunk diverge.
    pub in_chunk: Vec<Divergence>,
    /// Likewise those of a group.
    pub in_group: Vec<Divergence>,
}

impl Shapes {
    /// The shapes in chunks of `width` lanes.
    pub fn new(split: &Split, width: u32) -> Self {
        let none = || split.regions.iter().map(|_| Divergence::default()).collect();
        let (values, slots) = (HashMap::new(), vec![None; split.slots.len()]);
        let mut shapes = Self { width, values, slots, in_chunk: none(), in_group: none() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (number, region) in split.regions.iter().enumerate() {
                changed |= shapes.visit(number, &region.flow);
            }
        }
        shapes
    }

    pub fn of(&self, value: Value) -> Shape {
        self.known(value).unwrap_or(Shape::VARYING)
    }

    pub fn of_slot(&self, slot: usize) -> Shape {
        self.slots[slot].unwrap_or(Shape::VARYING)
    }

    fn known(&self, value: Value) -> Option<Shape> {
        if value.is_instruction() {
            self.values.get(&value).copied()
        } else {
            Some(Shape::GROUP_UNIFORM)
        }
    }

    /// Tells whether anything changed.
    fn visit(&mut self, region: usize, flow: &Flow) -> bool {
        let mut changed = false;
        let mut widen = |known: Option<Shape>, shape: Shape| {
            let shape = known.map_or(shape, |known| known.join(shape));
            changed |= known != Some(shape);
            shape
        };
        let mut diverged = false;
        for (at, block) in flow.graph.blocks.iter().enumerate() {
            for instruction in block.instructions() {
                if let Some(Placeholder::Save(slot)) = Placeholder::of(instruction) {
                    self.slots[slot] =
                        Some(widen(self.slots[slot], self.of(instruction.operand(0))));
                }
                let shape = match instruction.opcode() {
                    Some(Opcode::Br | Opcode::Ret | Opcode::Unreachable) => continue,
                    Some(Opcode::Phi) if self.in_chunk[region].joins.contains(&at) => {
                        Shape::VARYING
                    }
                    Some(Opcode::Phi) => {
                        let incoming =
                            instruction.operands().into_iter().filter_map(|o| self.known(o));
                        let shape = incoming.reduce(Shape::join).unwrap_or(Shape::VARYING);
                        Shape {
                            group_uniform: shape.group_uniform
                                && !self.in_group[region].joins.contains(&at),
                            ..shape
                        }
                    }
                    _ => self.result(instruction),
                };
                self.values.insert(instruction, widen(self.known(instruction), shape));
            }
            if let Some(condition) = block.terminator().condition().map(|c| self.of(c)) {
                diverged |=
                    !condition.is_uniform() && flow.diverge_at(at, &mut self.in_chunk[region]);
                diverged |=
                    !condition.group_uniform && flow.diverge_at(at, &mut self.in_group[region]);
            }
        }
        changed || diverged
    }

    fn result(&self, instruction: Value) -> Shape {
        let operands: Vec<Shape> = instruction.operands().into_iter().map(|o| self.of(o)).collect();
        if let Some(Placeholder::Restore(slot)) = Placeholder::of(instruction) {
            return self.of_slot(slot);
        } else if Placeholder::Lane.is_called_by(instruction) {
            return if self.width == 1 { Shape::UNIFORM } else { Shape::linear(1, true) };
        } else if matches!(instruction.opcode(), Some(Opcode::AtomicRmw | Opcode::CmpXchg)) {
            return Shape::VARYING;
        } else if operands.iter().all(|operand| operand.is_uniform()) {
            // Memory can change between two chunks, and so can the choice of a `freeze`.
            let may_change = instruction.is(Opcode::Load)
                || Common::HasFaulted.is_called_by(instruction)
                || (instruction.is(Opcode::Freeze) && instruction.operand(0).is_undefined());
            let group_uniform = !may_change && operands.iter().all(|operand| operand.group_uniform);
            return Shape { group_uniform, ..Shape::UNIFORM };
        }
        let strides: Option<Vec<i64>> = operands.iter().map(|operand| operand.stride).collect();
        let Some(strides) = strides else { return Shape::VARYING };
        let linear =
            || linear_stride(instruction, &strides).map(|stride| Shape::linear(stride, false));
        self.of_aligned(instruction, &operands).or_else(linear).unwrap_or(Shape::VARYING)
    }

    /// The transfer rules for an aligned value, in which the lane's position in its chunk occupies
    /// separate bits.
    fn of_aligned(&self, instruction: Value, operands: &[Shape]) -> Option<Shape> {
        use Opcode::*;
        let opcode = instruction.opcode()?;
        let own = usize::from(matches!(opcode, Add | Or) && operands[1].aligned);
        let shape = *operands.get(own).filter(|shape| shape.aligned)?;
        let stride = shape.stride? as u64;
        let (span, field) = (stride * u64::from(self.width), stride * u64::from(self.width - 1));
        let fits = |span: u64| {
            instruction.ty().bits().is_some_and(|bits| bits <= 64 && span.ilog2() < bits)
        };
        let other = operands.get(1).map(|_| instruction.operand(1 - own));
        let constant = other.and_then(Value::as_u64);
        let is_multiple = |by: u64| by > 0 && by.is_multiple_of(span);
        let scaled = |by: u64| {
            let stride = stride.checked_mul(by).filter(|&stride| stride < STRIDE_LIMIT as u64)?;
            fits(span * by).then(|| Shape::linear(stride as i64, true))
        };
        match opcode {
            ZExt | SExt | Trunc => fits(span).then_some(shape),
            Add | Or if operands[1 - own].is_uniform() => {
                (other?.known_trailing_zeros() >= span.ilog2()).then_some(shape)
            }
            And if constant? & field == field => Some(shape),
            And if constant? & field == 0 => Some(Shape::UNIFORM),
            Shl => scaled(1u64.checked_shl(u32::try_from(constant?).ok()?)?),
            Mul if constant?.is_power_of_two() => scaled(constant?),
            LShr if constant? >= span.ilog2().into() => Some(Shape::UNIFORM),
            UDiv if is_multiple(constant?) => Some(Shape::UNIFORM),
            URem if is_multiple(constant?) => Some(shape),
            ICmp => match instruction.int_predicate()? {
                IntPredicate::Ult if is_multiple(constant?) => Some(Shape::UNIFORM),
                IntPredicate::Ugt if is_multiple(constant?.wrapping_add(1)) => Some(Shape::UNIFORM),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The stride of `instruction`, if it is linear in operands with `strides`, whatever their values.
pub fn linear_stride(instruction: Value, strides: &[i64]) -> Option<i64> {
    use Opcode::*;
    let is_word = |value: Value| {
        let ty = value.ty();
        ty.is_pointer()
            || (!ty.is_float() && ty.bits().is_some_and(|bits| (8..=64).contains(&bits)))
    };
    let constant = || instruction.operand(1).as_i64();
    let stride = match instruction.opcode().filter(|_| is_word(instruction))? {
        Add | GetElementPtr => strides[0] + strides[1],
        Or if instruction.never_wraps() => strides[0] + strides[1],
        Sub => strides[0] - strides[1],
        Xor if constant()? == -1 => -strides[0],
        Mul => strides[0].checked_mul(constant()?)?,
        Shl if (0..32).contains(&constant()?) => strides[0] << constant()?,
        Trunc | Freeze | AddrSpaceCast | PtrToInt => strides[0],
        IntToPtr if instruction.operand(0).ty().bits() == Some(64) => strides[0],
        Select if strides[0] == 0 && strides[1] == strides[2] => strides[1],
        _ => return None,
    };
    (stride.unsigned_abs() < STRIDE_LIMIT as u64).then_some(stride)
}
