//! The operations of a shader that LLVM IR has no instruction for.
//!
//! In IR, each is a call to a declaration. Its constants are part of the callee's name, because
//! LLVM may merge two calls that differ in an argument, which then is no longer constant.
//!
//! ```text
//! BuiltIn(WorkgroupId(X))              @khal.shader.workgroup_id_x
//! WorkgroupBarrier(WORKGROUP_MEMORY)   @khal.shader.workgroup_barrier.workgroup.0x6108
//! SubgroupFold(InclusiveScan, FAdd)    @khal.shader.subgroup_inclusive_f_add.float
//! ```
//!
//! Only this file builds or parses such a name: [`Intrinsic::call`] makes a call, and
//! [`Intrinsic::of`] recognises one.

use khal_core::{Scope, Semantics};

use crate::intrinsic::{Axis, Named};
use crate::llvm::{Builder, Function, Type, Value};
use crate::products::ProductShape;
use crate::{GridValue, Kernel};

const PREFIX: &str = "khal.shader.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    BuiltIn(BuiltIn),
    /// Approximates a function of an `f32`.
    Estimate(Estimate),
    /// `a * b + c`, which rounds once if the device [`IsFused`](FloatProperty::IsFused).
    MultiplyAdd,
    /// Converts the `f16` in the low bits of an `i32` to `f32`, and back.
    UnpackHalf,
    PackHalf,
    /// `(a, b, sum)`: adds the dot product of the bytes of two `i32`, which are signed if it says so.
    Dot(bool),
    /// An `i1`: whether the device is known to have this property.
    Has(FloatProperty),
    WorkgroupBarrier(MemoryOrder),
    SubgroupBarrier(MemoryOrder),
    Fence(MemoryOrder),
    /// A vote or a shuffle among the active lanes of the subgroup.
    Subgroup(SubgroupOp),
    /// A reduction or a scan over the active lanes of the subgroup.
    SubgroupFold(Fold, Operator),
    /// Adds the subgroup's part of a product of tiles to the sums that its operands start with.
    MatrixProduct(ProductShape),
    /// An `i32` zero that neither LLVM nor a driver can constant-fold.
    OpaqueZero,
    /// An `i1`: whether the device's driver miscompiles this idiom if it recognises it.
    MustHide(Idiom),
    /// Takes the place of an `alloca` for a local that is kept in a buffer. Its operands are `i64`:
    /// the local's offset, and the bytes that a workgroup and a lane have of that buffer.
    PrivateArray,
    /// Marks the block that [`exit::unify`](super::exit::unify) makes.
    Exit,
}

/// A value that is fixed for a lane. It is an `i32` unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    /// The lane's index in its workgroup.
    LocalIndex,
    /// The lane's index in its subgroup.
    SubgroupLane,
    SubgroupSize,
    WorkgroupId(Axis),
    WorkgroupCount(Axis),
    /// The workgroups in this dispatch, which may be only a part of the grid, as an `i64`.
    WorkgroupsDispatched,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimate {
    Reciprocal,
    InverseSqrt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatProperty {
    IsFused,
    /// For `f32`.
    KeepsDenormals,
    /// `PackHalf` rounds to the nearest, and both conversions keep an `f16` denormal.
    ConvertsHalves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    ThreeWayComparison,
    Saturation,
    /// Of 16 bits.
    ByteSwap,
}

/// What a barrier or a fence orders, and among which lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryOrder {
    pub scope: Scope,
    pub semantics: Semantics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupOp {
    Elect,
    Any,
    All,
    /// Its result is an `i128`.
    Ballot,
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Reduce,
    InclusiveScan,
    ExclusiveScan,
}

/// How a fold combines two values: `I` for integers, `S` signed, `U` unsigned, `F` for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    IAdd,
    FAdd,
    IMul,
    FMul,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
}

impl MemoryOrder {
    /// Acquires and releases workgroup memory, within the workgroup.
    pub const WORKGROUP_MEMORY: Self = Self {
        scope: Scope::Workgroup,
        semantics: Semantics::ACQUIRE_RELEASE
            .union(Semantics::MAKE_AVAILABLE)
            .union(Semantics::MAKE_VISIBLE)
            .union(Semantics::WORKGROUP_MEMORY),
    };

    /// The same for buffers too.
    pub const ALL_MEMORY: Self = Self {
        scope: Scope::Workgroup,
        semantics: Self::WORKGROUP_MEMORY.semantics.union(Semantics::UNIFORM_MEMORY),
    };
}

crate::names! {
    BuiltIn {
        LocalIndex = "local_index",
        SubgroupLane = "subgroup_lane",
        SubgroupSize = "subgroup_size",
        WorkgroupId(Axis::X) = "workgroup_id_x",
        WorkgroupId(Axis::Y) = "workgroup_id_y",
        WorkgroupId(Axis::Z) = "workgroup_id_z",
        WorkgroupCount(Axis::X) = "workgroup_count_x",
        WorkgroupCount(Axis::Y) = "workgroup_count_y",
        WorkgroupCount(Axis::Z) = "workgroup_count_z",
        WorkgroupsDispatched = "workgroups_dispatched",
    }
    Estimate {
        Reciprocal = "recip_estimate",
        InverseSqrt = "rsqrt_estimate",
    }
    FloatProperty {
        IsFused = "is_fused",
        KeepsDenormals = "keeps_denormals",
        ConvertsHalves = "converts_halves",
    }
    Idiom {
        ThreeWayComparison = "must_hide_three_way_comparison",
        Saturation = "must_hide_saturation",
        ByteSwap = "must_hide_byte_swap",
    }
    SubgroupOp {
        Elect = "subgroup_elect",
        Any = "subgroup_any",
        All = "subgroup_all",
        Ballot = "subgroup_ballot",
        Shuffle = "subgroup_shuffle",
        ShuffleXor = "subgroup_shuffle_xor",
        ShuffleUp = "subgroup_shuffle_up",
        ShuffleDown = "subgroup_shuffle_down",
    }
    Fold {
        Reduce = "subgroup_",
        InclusiveScan = "subgroup_inclusive_",
        ExclusiveScan = "subgroup_exclusive_",
    }
    Operator {
        IAdd = "i_add",
        FAdd = "f_add",
        IMul = "i_mul",
        FMul = "f_mul",
        SMin = "s_min",
        UMin = "u_min",
        SMax = "s_max",
        UMax = "u_max",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
}

impl Intrinsic {
    /// The intrinsic that `instruction` calls, if any.
    pub fn of(instruction: Value) -> Option<Self> {
        Self::from_name(instruction.callee_name()?.strip_prefix(PREFIX)?)
    }

    /// The intrinsic with this name, such as `local_index` or `subgroup_inclusive_i_add`. With it a
    /// target binds the functions of its backend that are named alike.
    pub fn from_name(name: &str) -> Option<Self> {
        let (name, constants) = name.split_once('.').unwrap_or((name, ""));
        let order = || {
            let (scope, semantics) = constants.split_once(".0x")?;
            let semantics = Semantics::from_bits(u32::from_str_radix(semantics, 16).ok()?)?;
            Some(MemoryOrder { scope: Scope::from_name(scope)?, semantics })
        };
        let fold = |(at, _)| {
            let (fold, operator) = name.split_at(at + 1);
            Some(Self::SubgroupFold(Fold::from_name(fold)?, Operator::from_name(operator)?))
        };
        match name {
            "workgroup_barrier" => order().map(Self::WorkgroupBarrier),
            "subgroup_barrier" => order().map(Self::SubgroupBarrier),
            "fence" => order().map(Self::Fence),
            "multiply_add" => Some(Self::MultiplyAdd),
            "unpack_half" => Some(Self::UnpackHalf),
            "pack_half" => Some(Self::PackHalf),
            "dot_i8" | "dot_u8" => Some(Self::Dot(name == "dot_i8")),
            "matrix_product" => ProductShape::from_name(constants).map(Self::MatrixProduct),
            "zero" => Some(Self::OpaqueZero),
            "private_array" => Some(Self::PrivateArray),
            "exit" => Some(Self::Exit),
            _ => (BuiltIn::from_name(name).map(Self::BuiltIn))
                .or_else(|| Estimate::from_name(name).map(Self::Estimate))
                .or_else(|| FloatProperty::from_name(name).map(Self::Has))
                .or_else(|| Idiom::from_name(name).map(Self::MustHide))
                .or_else(|| SubgroupOp::from_name(name).map(Self::Subgroup))
                .or_else(|| name.match_indices('_').find_map(fold)),
        }
    }

    /// The name of an overloaded intrinsic ends with the type of the `result`.
    fn name(self, result: Type) -> String {
        let ordered = |name: &str, MemoryOrder { scope, semantics }| {
            format!("{name}.{}.{:#x}", scope.name(), semantics.bits())
        };
        match self {
            Self::BuiltIn(built_in) => built_in.name(),
            Self::Estimate(estimate) => estimate.name(),
            Self::MultiplyAdd => format!("multiply_add.{result:?}"),
            Self::Has(property) => property.name(),
            Self::WorkgroupBarrier(order) => ordered("workgroup_barrier", order),
            Self::SubgroupBarrier(order) => ordered("subgroup_barrier", order),
            Self::Fence(order) => ordered("fence", order),
            Self::Subgroup(op) => format!("{}.{result:?}", op.name()),
            Self::SubgroupFold(fold, op) => format!("{}{}.{result:?}", fold.name(), op.name()),
            Self::UnpackHalf => "unpack_half".to_owned(),
            Self::PackHalf => "pack_half".to_owned(),
            Self::Dot(is_signed) => if is_signed { "dot_i8" } else { "dot_u8" }.to_owned(),
            Self::MatrixProduct(shape) => format!("matrix_product.{}", shape.name()),
            Self::OpaqueZero => "zero".to_owned(),
            Self::MustHide(idiom) => idiom.name(),
            Self::PrivateArray => "private_array".to_owned(),
            Self::Exit => "exit".to_owned(),
        }
    }

    fn result_type(self, arguments: &[Value]) -> Type {
        match self {
            Self::BuiltIn(BuiltIn::WorkgroupsDispatched) => Type::int(64),
            Self::BuiltIn(_) | Self::OpaqueZero | Self::PackHalf | Self::Dot(_) => Type::int(32),
            Self::UnpackHalf => Type::float(32),
            Self::Subgroup(SubgroupOp::Elect) | Self::MustHide(_) | Self::Has(_) => Type::int(1),
            Self::Subgroup(SubgroupOp::Ballot) => Type::int(128),
            Self::Estimate(_) | Self::MultiplyAdd | Self::Subgroup(_) | Self::SubgroupFold(..) => {
                arguments[0].ty()
            }
            Self::MatrixProduct(shape) => {
                Type::structure(&vec![arguments[0].ty(); shape.sums() as usize])
            }
            Self::PrivateArray => Type::pointer(0),
            Self::WorkgroupBarrier(_) | Self::SubgroupBarrier(_) | Self::Fence(_) | Self::Exit => {
                Type::void()
            }
        }
    }

    /// What LLVM may assume of a call, as [`Function::add_attribute`] takes it.
    fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::BuiltIn(_)
            | Self::Estimate(_)
            | Self::MultiplyAdd
            | Self::UnpackHalf
            | Self::PackHalf
            | Self::Dot(_)
            | Self::Has(_)
            | Self::OpaqueZero
            | Self::MustHide(_) => &["pure"],
            Self::WorkgroupBarrier(_) | Self::SubgroupBarrier(_) => &["convergent", "willreturn"],
            // Some of its operands must stay constants.
            Self::MatrixProduct(_) => &["convergent", "willreturn", "nomerge"],
            Self::Fence(_) => &["willreturn"],
            Self::Subgroup(_) | Self::SubgroupFold(..) => &["convergent", "opaque", "willreturn"],
            // LLVM must not duplicate these two: that would make two objects, or two exits.
            Self::PrivateArray => &["convergent", "opaque", "willreturn"],
            Self::Exit => &["convergent", "opaque"],
        }
    }

    /// Adds a call, and declares the callee if it is the first.
    pub fn call(self, builder: &Builder, arguments: &[Value]) -> Value {
        let result = self.result_type(arguments);
        let name = self.name(result);
        assert_eq!(Self::from_name(&name), Some(self), "`from_name` must parse `{name}`");
        builder.call_named(&format!("{PREFIX}{name}"), result, arguments, self.attributes())
    }

    /// Gives `function` a body that calls the intrinsic with the same arguments.
    pub fn bind(self, function: Function) {
        function.define(|builder, arguments| self.call(builder, arguments));
    }
}

impl BuiltIn {
    pub fn read(self, builder: &Builder) -> Value {
        Intrinsic::BuiltIn(self).call(builder, &[])
    }
}

/// What `call` says of a lane's place in the grid.
pub fn grid_value(call: Value) -> Option<GridValue> {
    let Intrinsic::BuiltIn(built_in) = Intrinsic::of(call)? else { return None };
    match built_in {
        BuiltIn::LocalIndex => Some(GridValue::LocalIndex),
        BuiltIn::WorkgroupId(axis) => Some(GridValue::WorkgroupId(axis as usize)),
        BuiltIn::WorkgroupCount(axis) => Some(GridValue::WorkgroupCount(axis as usize)),
        BuiltIn::SubgroupSize | BuiltIn::SubgroupLane | BuiltIn::WorkgroupsDispatched => None,
    }
}

/// Tells the optimiser the ranges of the built-in values, which lets it remove many bounds checks.
pub fn annotate_ranges(kernel: &Kernel<'_>) {
    for call in kernel.entry().instructions() {
        let Some(Intrinsic::BuiltIn(built_in)) = Intrinsic::of(call) else { continue };
        match built_in {
            BuiltIn::LocalIndex => call.set_result_range(0, kernel.workgroup_lanes().into()),
            BuiltIn::SubgroupSize => call.set_result_range(4, 129),
            BuiltIn::WorkgroupId(_) | BuiltIn::WorkgroupCount(_) => {
                call.set_result_range(0, 1 << 31);
            }
            // Only passes that follow the optimiser read these.
            BuiltIn::SubgroupLane | BuiltIn::WorkgroupsDispatched => {}
        }
    }
}
