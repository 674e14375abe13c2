//! Picks the translation of each instruction.

use khal_compiler::Result;
use khal_compiler::llvm::{Opcode, TypeKind, Value};

use super::nvidia::is_clamped_term;
use super::state::{Emitter, untranslatable};
use crate::codegen::assembler::Id;
use crate::workarounds::Workaround;

impl Emitter<'_> {
    /// The scalars of the result of an instruction or a constant expression.
    pub fn instruction(&mut self, at: Value) -> Result<Vec<Id>> {
        use Opcode::*;
        let opcode = at.opcode().ok_or_else(|| untranslatable(at))?;
        let moves_only =
            [Phi, Select, Freeze, Load, BitCast, InsertElement, ShuffleVector, ExtractValue];
        let has_odd_floats = matches!(at.ty().scalar().kind(), TypeKind::Float(16 | 128));
        if has_odd_floats || (at.ty().is_vector() && !moves_only.contains(&opcode)) {
            return Err(untranslatable(at));
        }
        Ok(match opcode {
            Phi => {
                self.phi_variables(at).into_iter().map(|variable| self.asm.get(variable)).collect()
            }
            Freeze | AddrSpaceCast => self.get_operand_of(at.operand(0), at),
            Select => {
                let (condition, x, y) = (
                    self.get_scalar(at.operand(0)),
                    self.get_operand_of(at.operand(1), at),
                    self.get_operand_of(at.operand(2), at),
                );
                let parts = x.into_iter().zip(y).map(|(x, y)| self.asm.select(condition, x, y));
                match Vec::from_iter(parts) {
                    parts if is_clamped_term(at) => {
                        vec![self.hide(Workaround::HideSaturation, parts[0])]
                    }
                    parts => parts,
                }
            }
            Alloca => vec![self.asm.u32(0)],
            GetElementPtr => vec![self.element_address(at)],
            Load | Store if at.ordering().is_none() => self.plain_access(at),
            Load | Store | AtomicRmw | CmpXchg | Fence => self.atomic(at)?,
            BitCast => {
                let parts = self.get_as_address(at.operand(0));
                let words = self.split_words(&parts, at.operand(0).ty());
                self.join_words(&words, at.ty())
            }
            ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector => {
                self.rearrange(at)
            }
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr => self.resize(at),
            ICmp => {
                let result = self.compare(at);
                vec![self.hide_carry(at, result)]
            }
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
                self.arithmetic(at)?
            }
            FNeg | FAdd | FSub | FMul | FDiv | FCmp | FPExt | FPTrunc | FPToUI | FPToSI
            | UIToFP | SIToFP => {
                vec![self.float(at)?]
            }
            Call => self.call(at)?,
            _ => return Err(untranslatable(at)),
        })
    }
}
