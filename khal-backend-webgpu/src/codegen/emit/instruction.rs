//! Picks the translation of each instruction.

use khal_compiler::Result;
use khal_compiler::llvm::{Opcode, Value};

use super::state::{Emitter, untranslatable};
use crate::codegen::wgsl::Id;

impl Emitter<'_> {
    /// The scalars of the result of an instruction or a constant expression.
    pub fn instruction(&mut self, at: Value) -> Result<Vec<Id>> {
        use Opcode::*;
        let opcode = at.opcode().ok_or_else(|| untranslatable(at))?;
        let moves_only =
            [Phi, Select, Freeze, Load, BitCast, InsertElement, ShuffleVector, ExtractValue];
        if at.ty().is_vector() && !moves_only.contains(&opcode) {
            return Err(untranslatable(at));
        }
        Ok(match opcode {
            Phi => {
                self.phi_variables(at).into_iter().map(|variable| self.code.get(variable)).collect()
            }
            Freeze | AddrSpaceCast => self.get_operand_of(at.operand(0), at),
            Select => {
                let condition = self.get_scalar(at.operand(0));
                let [x, y] = [1, 2].map(|operand| self.get_operand_of(at.operand(operand), at));
                x.into_iter().zip(y).map(|(x, y)| self.code.select(condition, x, y)).collect()
            }
            Alloca => vec![Id::ZERO],
            GetElementPtr => self.element_address(at),
            Load => self.plain_access(at),
            Store if at.ordering().is_none() => self.plain_access(at),
            Store | AtomicRmw | CmpXchg => self.atomic(at)?,
            BitCast => {
                let scalars = self.get_as_address(at.operand(0));
                let words = self.split_words(&scalars, at.operand(0).ty());
                self.join_words(&words, at.ty())
            }
            ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector => {
                self.rearrange(at)
            }
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr => self.resize(at),
            ICmp => vec![self.compare(at)],
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
                self.arithmetic(at, opcode)?
            }
            FNeg | FAdd | FSub | FMul | FDiv | FCmp | FPToUI | FPToSI | UIToFP | SIToFP => {
                self.float(at, opcode)?
            }
            Call => self.call(at)?,
            _ => return Err(untranslatable(at)),
        })
    }
}
