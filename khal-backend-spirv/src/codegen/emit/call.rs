//! The calls that are left: khal's intrinsics, and a few of LLVM's.

use khal_compiler::Result;
use khal_compiler::llvm::Value;
use khal_compiler::shader::intrinsic::{Estimate, FloatProperty, Idiom, Intrinsic};
use rspirv::dr::Operand::IdRef;
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, Op, PackedVectorFormat};

use super::state::{Emitter, untranslatable};
use crate::abi::{DOT_PRODUCT, specialization};
use crate::codegen::assembler::{Id, Scalar};
use crate::workarounds::Workaround;

impl Emitter<'_> {
    pub fn call(&mut self, at: Value) -> Result<Vec<Id>> {
        let arguments: Vec<Id> =
            at.arguments().into_iter().map(|argument| self.get_scalar(argument)).collect();
        if let Some(intrinsic) = Intrinsic::of(at) {
            return Ok(self.intrinsic(intrinsic, at, &arguments));
        }
        let name = at.callee_name().unwrap_or_default();
        let stem = name.strip_prefix("llvm.").and_then(|name| name.split('.').next());
        let result = stem.and_then(|stem| self.llvm_intrinsic(stem, &arguments));
        Ok(vec![result.ok_or_else(|| untranslatable(at))?])
    }

    fn llvm_intrinsic(&mut self, name: &str, arguments: &[Id]) -> Option<Id> {
        let x = *arguments.first()?;
        let function = match name {
            "ctpop" => return Some(self.asm.op(Op::BitCount, x.ty, &[x])),
            "bitreverse" => return Some(self.asm.op(Op::BitReverse, x.ty, &[x])),
            // Both searches give all ones for zero.
            "ctlz" => {
                let (last, highest) = (self.asm.u32(31), self.asm.glsl(Glsl::FindUMsb, &[x]));
                return Some(self.asm.binary(Op::ISub, last, highest));
            }
            "cttz" => {
                let operands = [self.asm.glsl(Glsl::FindILsb, &[x]), self.asm.u32(32)];
                return Some(self.asm.glsl(Glsl::UMin, &operands));
            }
            "floor" => Glsl::Floor,
            "ceil" => Glsl::Ceil,
            "trunc" => Glsl::Trunc,
            "rint" | "nearbyint" | "roundeven" => Glsl::RoundEven,
            "fmuladd" => return Some(self.multiply_add(arguments)),
            "fabs" => Glsl::FAbs,
            // Only `fast_math` leaves the rest.
            "sqrt" => Glsl::Sqrt,
            "fma" => Glsl::Fma,
            "minnum" | "minimumnum" => Glsl::NMin,
            "maxnum" | "maximumnum" => Glsl::NMax,
            "exp2" => Glsl::Exp2,
            "log2" => Glsl::Log2,
            "sin" => Glsl::Sin,
            "cos" => Glsl::Cos,
            _ => return None,
        };
        Some(self.asm.glsl(function, arguments))
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, at: Value, arguments: &[Id]) -> Vec<Id> {
        match intrinsic {
            Intrinsic::BuiltIn(built_in) => return vec![self.read_built_in(built_in)],
            Intrinsic::Estimate(estimate) => return vec![self.estimate(estimate, arguments[0])],
            Intrinsic::MultiplyAdd => return vec![self.multiply_add(arguments)],
            Intrinsic::UnpackHalf => return vec![self.asm.unpack_half(arguments[0])],
            Intrinsic::PackHalf => {
                let half = self.asm.pack_half(arguments[0]);
                return vec![self.hide(Workaround::HideHalves, half)];
            }
            Intrinsic::Dot(is_signed) => return vec![self.dot(is_signed, arguments)],
            Intrinsic::Has(property) => return vec![self.has(property)],
            Intrinsic::Subgroup(op) => return self.subgroup_op(op, arguments),
            Intrinsic::SubgroupFold(fold, op) => {
                return vec![self.subgroup_fold(fold, op, arguments[0])];
            }
            Intrinsic::MatrixProduct(shape) => return self.matrix_product(shape, at, arguments),
            Intrinsic::OpaqueZero => return vec![self.opaque_zero()],
            Intrinsic::MustHide(idiom) => return vec![self.is_on(hides(idiom))],
            // As for an `alloca`, the pointer is an offset into the object.
            Intrinsic::PrivateArray => return vec![self.asm.u32(0)],
            Intrinsic::WorkgroupBarrier(order) => self.workgroup_barrier(order),
            Intrinsic::SubgroupBarrier(order) => self.subgroup_barrier(order),
            Intrinsic::Fence(order) => self.fence(order),
            Intrinsic::Exit => {}
        }
        Vec::new()
    }

    fn multiply_add(&mut self, arguments: &[Id]) -> Id {
        let result = self.asm.glsl(Glsl::Fma, arguments);
        self.asm.forbid_contraction(result);
        result
    }

    fn dot(&mut self, is_signed: bool, arguments: &[Id]) -> Id {
        self.asm.use_extension("SPV_KHR_integer_dot_product");
        self.asm.require(Capability::DotProduct, DOT_PRODUCT);
        self.asm.require(Capability::DotProductInput4x8BitPacked, DOT_PRODUCT);
        let (op, ty) = (if is_signed { Op::SDot } else { Op::UDot }, self.asm.ty(Scalar::U32));
        let format = PackedVectorFormat::PackedVectorFormat4x8Bit.into();
        let operands = vec![IdRef(arguments[0].word), IdRef(arguments[1].word), format];
        let product = Id { word: self.asm.instruction(op, ty, operands), ty: Scalar::U32 };
        self.asm.binary(Op::IAdd, product, arguments[2])
    }

    fn has(&mut self, property: FloatProperty) -> Id {
        let id = match property {
            FloatProperty::IsFused => specialization::FUSED,
            FloatProperty::KeepsDenormals => specialization::DENORMALS,
            FloatProperty::ConvertsHalves => specialization::HALF_CONVERSIONS,
        };
        let operands = [self.asm.specialization(id, 0), self.asm.u32(0)];
        self.asm.specialization_op(Op::INotEqual, Scalar::Bool, &operands)
    }

    fn estimate(&mut self, estimate: Estimate, x: Id) -> Id {
        match estimate {
            Estimate::Reciprocal => {
                let one = self.asm.constant(Scalar::F32, 1f32.to_bits().into());
                self.asm.binary(Op::FDiv, one, x)
            }
            Estimate::InverseSqrt => self.asm.glsl(Glsl::InverseSqrt, &[x]),
        }
    }
}

fn hides(idiom: Idiom) -> Workaround {
    match idiom {
        Idiom::ThreeWayComparison => Workaround::HideThreeWayComparisons,
        Idiom::Saturation => Workaround::HideSaturation,
        Idiom::ByteSwap => Workaround::HideByteSwaps,
    }
}
