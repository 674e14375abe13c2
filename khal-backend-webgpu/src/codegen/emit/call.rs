//! The calls that are left: khal's intrinsics, and a few of LLVM's.

use khal_compiler::Result;
use khal_compiler::llvm::Value;
use khal_compiler::shader::intrinsic::{
    Estimate, FloatProperty, Fold, Intrinsic, MemoryOrder, Operator, SubgroupOp,
};

use super::inputs::Opaque;
use super::state::{Emitter, untranslatable};
use crate::abi::constant;
use crate::codegen::wgsl::{self, Id, Kind, Type};

impl Emitter<'_> {
    pub fn call(&mut self, at: Value) -> Result<Vec<Id>> {
        let arguments = Vec::from_iter(at.arguments().into_iter().map(|it| self.get_scalar(it)));
        let result = match Intrinsic::of(at) {
            Some(intrinsic) => self.intrinsic(intrinsic, &arguments),
            None => at.callee_name().and_then(|name| {
                let name = name.strip_prefix("llvm.")?.split('.').next()?;
                // It may be fused or not, but must not be reordered with its neighbours.
                if name == "fmuladd" && !at.allows_fast_math() {
                    return self.intrinsic(Intrinsic::MultiplyAdd, &arguments);
                }
                Some(vec![self.code.pure(arguments[0].ty(), llvm_intrinsic(name)?, &arguments)])
            }),
        };
        result.ok_or_else(|| untranslatable(at))
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Id]) -> Option<Vec<Id>> {
        let mut pure = |ty, form: &'static str| self.code.pure(ty, form, arguments);
        let result = match intrinsic {
            Intrinsic::BuiltIn(built_in) => return Some(self.read_built_in(built_in)),
            Intrinsic::Estimate(Estimate::Reciprocal) => pure(Type::F32, "1f / $0"),
            Intrinsic::Estimate(Estimate::InverseSqrt) => pure(Type::F32, "inverseSqrt($0)"),
            Intrinsic::MultiplyAdd => self.multiply_add(*arguments.first_chunk()?),
            Intrinsic::UnpackHalf => pure(Type::F32, "unpack2x16float($0).x"),
            Intrinsic::PackHalf => {
                // NVIDIA's driver skips the rounding of a float that becomes an `f16` and then a float again.
                let half = pure(Type::U32, "pack2x16float(vec2f($0, 0f))");
                let zero = self.opaque(Opaque::Zero, Type::U32);
                self.code.binary(wgsl::Operator::Xor, half, zero)
            }
            Intrinsic::Has(FloatProperty::IsFused) => self.is_set(constant::FUSED),
            Intrinsic::Has(FloatProperty::ConvertsHalves) => {
                self.is_set(constant::HALF_CONVERSIONS)
            }
            Intrinsic::Has(FloatProperty::KeepsDenormals) => Id::bool(false),
            // A shader cannot tell whose driver is behind WebGPU.
            Intrinsic::MustHide(_) => Id::bool(true),
            Intrinsic::OpaqueZero => self.opaque(Opaque::Zero, Type::U32),
            Intrinsic::Subgroup(op) => return self.subgroup_op(op, arguments),
            Intrinsic::SubgroupFold(fold, operator) => self.code.value(
                Kind::Varying,
                arguments[0].ty(),
                subgroup_fold(fold, operator)?,
                arguments,
            ),
            Intrinsic::WorkgroupBarrier(order) => {
                if order != MemoryOrder::WORKGROUP_MEMORY {
                    self.code.effect(Kind::Barrier, "storageBarrier()", &[]);
                }
                self.code.effect(Kind::Barrier, "workgroupBarrier()", &[]);
                return Some(Vec::new());
            }
            // Its operands are those of `Intrinsic::PrivateArray`.
            Intrinsic::PrivateArray => {
                let (workgroup, lane) = (self.workgroup_number(), self.local_index());
                self.code.pure(
                    Type::U32,
                    "$0 + $1 * $3 + $2 * $4",
                    &[arguments, &[workgroup, lane]].concat(),
                )
            }
            Intrinsic::Exit => {
                self.report_loop_limit();
                return Some(Vec::new());
            }
            Intrinsic::SubgroupBarrier(_)
            | Intrinsic::Fence(_)
            | Intrinsic::Dot(_)
            | Intrinsic::MatrixProduct(_) => {
                return None;
            }
        };
        Some(vec![result])
    }

    fn subgroup_op(&mut self, op: SubgroupOp, arguments: &[Id]) -> Option<Vec<Id>> {
        let (ty, form) = match op {
            SubgroupOp::Any => (Type::Bool, "subgroupAny($0)"),
            SubgroupOp::All => (Type::Bool, "subgroupAll($0)"),
            SubgroupOp::Ballot => (Type::Vector(4), "subgroupBallot($0)"),
            // WGSL refuses a constant source of 128 or more.
            SubgroupOp::Shuffle if arguments[1].known().is_some() => {
                (Type::U32, "subgroupShuffle($0, $1 & 127u)")
            }
            SubgroupOp::Shuffle => (Type::U32, "subgroupShuffle($0, $1)"),
            _ => return None,
        };
        let result = self.code.value(Kind::Varying, ty, form, arguments);
        Some(self.code.components(result))
    }
}

fn llvm_intrinsic(name: &str) -> Option<&'static str> {
    Some(match name {
        "ctpop" => "countOneBits($0)",
        "ctlz" => "countLeadingZeros($0)",
        "cttz" => "countTrailingZeros($0)",
        "bitreverse" => "reverseBits($0)",
        "floor" => "floor($0)",
        "ceil" => "ceil($0)",
        "trunc" => "trunc($0)",
        "rint" | "nearbyint" | "roundeven" => "round($0)",
        "fabs" => "abs($0)",
        // Only `fast_math` leaves the rest.
        "fma" | "fmuladd" => "fma($0, $1, $2)",
        "sqrt" => "sqrt($0)",
        "minnum" | "minimumnum" => "min($0, $1)",
        "maxnum" | "maximumnum" => "max($0, $1)",
        "exp2" => "exp2($0)",
        "log2" => "log2($0)",
        "sin" => "sin($0)",
        "cos" => "cos($0)",
        _ => return None,
    })
}

fn subgroup_fold(fold: Fold, operator: Operator) -> Option<&'static str> {
    use Operator::*;
    Some(match (fold, operator) {
        (Fold::Reduce, IAdd | FAdd) => "subgroupAdd($0)",
        (Fold::Reduce, UMin) => "subgroupMin($0)",
        (Fold::Reduce, UMax) => "subgroupMax($0)",
        (Fold::Reduce, SMin) => "u32(subgroupMin(i32($0)))",
        (Fold::Reduce, SMax) => "u32(subgroupMax(i32($0)))",
        (Fold::Reduce, And) => "subgroupAnd($0)",
        (Fold::Reduce, Or) => "subgroupOr($0)",
        (Fold::Reduce, Xor) => "subgroupXor($0)",
        (Fold::InclusiveScan, IAdd | FAdd) => "subgroupInclusiveAdd($0)",
        (Fold::ExclusiveScan, IAdd | FAdd) => "subgroupExclusiveAdd($0)",
        _ => return None,
    })
}
