//! Typed intrinsics: calls to functions that have no body, and that a later pass gives a meaning.
//!
//! Each set of them is an enum with one table of [`names!`](crate::names), from which [`Callee`] both
//! declares and recognises them. So no pass spells or parses a name.

use std::fmt::Debug;

use khal_core::{HalfFormat, ScalarKind, Scope};

use crate::Symbol;
use crate::llvm::{Builder, Function, Module, Type, Value};

/// Starts the symbol of each function of `khal-math`.
const MATHS: &str = "khal.math.";

/// The symbol of the function `name` of `khal-math`.
pub fn maths_symbol(name: &str) -> String {
    format!("{MATHS}{name}")
}

/// The name of the function of `khal-math` that has `symbol`, if one has.
pub fn maths_name(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(MATHS)
}

/// The intrinsics that are common to all targets. Those up to `RequireFeature` are the functions
/// of `khal_core::compiled` with the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Common {
    Status,
    LaunchNumber,
    WorkgroupSize(Axis),
    LaunchSizedMemory,
    AllocateWorkgroupMemory,
    Unroll,
    Assembly,
    HasFeature,
    RequireFeature,
    /// The function of `khal-math` with its name replaces it.
    Convert(Conversion),
    /// `(condition, value, site)`: panics at the site unless the condition has that value.
    Check,
    /// The same, and then the fault's words.
    CheckWith,
    /// Panics at a fault site, and does not return.
    Fault,
    /// The same, and then the words that hold the values of its message.
    FaultWith,
    /// Two functions of `khal-std`, whether it is to standard error, and a `fmt::Arguments`.
    Print,
    /// A print that is refused, with the text that says of what.
    Unprintable,
    /// The address of the lane's heap.
    Arena,
    /// Its size.
    ArenaBytes,
    /// `khal_core::status::record`. `khal-std` gives it its body.
    ReportFault,
    /// `khal_core::status::has_faulted`, likewise.
    HasFaulted,
    /// Writes the words of the fault whose record has an index.
    ReportValues,
}

/// A conversion between `f32` and the bits of a 16-bit float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Widen(HalfFormat),
    Narrow(HalfFormat),
}

impl Named for Conversion {
    fn name(self) -> String {
        match self {
            Self::Widen(format) => format!("{}_to_f32", format.name()),
            Self::Narrow(format) => format!("f32_to_{}", format.name()),
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        match name.split_once("_to_")? {
            (format, "f32") => HalfFormat::from_name(format).map(Self::Widen),
            ("f32", format) => HalfFormat::from_name(format).map(Self::Narrow),
            _ => None,
        }
    }
}

/// The conversion that `symbol` is, if it belongs to the crate `half`.
pub fn half_conversion(symbol: &Symbol) -> Option<Conversion> {
    let name = symbol.within("half::binary16::arch").or(symbol.within("half::bfloat::convert"));
    Conversion::from_name(name?)
}

/// Adds a test for a feature of the device, as `khal_core::compiled::has` does.
pub fn has_feature(builder: &Builder, name: &str) -> Value {
    let arguments = [builder.constant_bytes(name.as_bytes()), builder.usize(name.len() as u64)];
    Common::HasFeature.call(builder, Type::int(1), &arguments)
}

/// Makes the kernel need a feature if this place can be reached, as `khal_core::compiled::require` does.
pub fn require_feature(builder: &Builder, name: &str) {
    let arguments = [builder.constant_bytes(name.as_bytes()), builder.usize(name.len() as u64)];
    Common::RequireFeature.call(builder, Type::void(), &arguments);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

impl Callee for Common {
    const PREFIX: &str = "khal.";

    fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Status
            | Self::LaunchNumber
            | Self::WorkgroupSize(_)
            | Self::LaunchSizedMemory
            | Self::AllocateWorkgroupMemory
            | Self::Convert(_)
            | Self::Arena
            | Self::ArenaBytes
            | Self::HasFeature => &["pure"],
            Self::Unroll => &["opaque", "willreturn"],
            // Two merged calls would have a feature's name that is not a constant.
            Self::RequireFeature | Self::Unprintable => &["opaque", "willreturn", "nomerge"],
            Self::Assembly => &["convergent", "nomerge", "willreturn"],
            Self::Check | Self::CheckWith => &["opaque"],
            Self::Print => &["nomerge"],
            Self::Fault | Self::FaultWith => &["noreturn", "cold", "opaque"],
            Self::ReportFault | Self::HasFaulted | Self::ReportValues => &[],
        }
    }
}

crate::names! {
    Common {
        Status = "status",
        LaunchNumber = "launch_number",
        WorkgroupSize(Axis::X) = "workgroup_width",
        WorkgroupSize(Axis::Y) = "workgroup_height",
        WorkgroupSize(Axis::Z) = "workgroup_depth",
        LaunchSizedMemory = "launch_sized_memory",
        AllocateWorkgroupMemory = "allocate_workgroup_memory",
        Unroll = "unroll",
        Assembly = "assembly",
        HasFeature = "has_feature",
        RequireFeature = "require_feature",
        Check = "check",
        CheckWith = "check_with",
        Fault = "fault",
        FaultWith = "fault_with",
        Print = "print",
        Unprintable = "unprintable",
        Arena = "arena",
        ArenaBytes = "arena_bytes",
        ReportValues = "report_values",
        ReportFault = "report_fault",
        HasFaulted = "has_faulted",
        "" + Convert,
    }
    HalfFormat {
        F16 = "f16",
        Bf16 = "bf16",
    }
}

/// A set of intrinsics. The symbol of each is the prefix, then its name.
pub trait Callee: Named + Copy + PartialEq + Debug {
    const PREFIX: &str;

    /// What LLVM may assume of a call, as [`Function::add_attribute`] takes it.
    fn attributes(self) -> &'static [&'static str];

    fn symbol(self) -> String {
        format!("{}{}", Self::PREFIX, self.name())
    }

    /// The intrinsic that `instruction` calls, if it is one of this set.
    fn of(instruction: Value) -> Option<Self> {
        Self::from_name(instruction.callee_name()?.strip_prefix(Self::PREFIX)?)
    }

    fn is_called_by(self, instruction: Value) -> bool {
        Self::of(instruction) == Some(self)
    }

    fn calls_in(self, module: &Module) -> Vec<Value> {
        module.calls_to(&self.symbol())
    }

    /// Adds a call, and declares the callee if it is the first.
    fn call(self, builder: &Builder, result: Type, arguments: &[Value]) -> Value {
        builder.call_named(&self.symbol(), result, arguments, self.attributes())
    }

    /// Gives `function` a body that calls the intrinsic with the same arguments.
    fn bind(self, function: Function) {
        function.forward_to(&self.symbol(), self.attributes());
    }
}

/// A value that is a callee's name, or a part of one.
pub trait Named: Sized {
    fn name(self) -> String;
    fn from_name(name: &str) -> Option<Self>;
}

/// Implements both directions of [`Named`] from one table, which must list every value.
///
/// `Variant = "name"` names one value. `"start" + Variant` names a variant with one field: the
/// field's own name follows the start.
#[doc(hidden)]
#[macro_export]
macro_rules! names {
    ($($ty:ty {
        $($variant:ident $(($field:path))? = $name:literal,)*
        $($start:literal + $family:ident,)*
    })*) => {$(
        impl $crate::intrinsic::Named for $ty {
            fn name(self) -> String {
                match self {
                    $(Self::$variant $(($field))? => $name.to_owned(),)*
                    $(Self::$family(field) => $start.to_owned() + &field.name(),)*
                }
            }

            fn from_name(name: &str) -> Option<Self> {
                $(if let Some(field) = name.strip_prefix($start).and_then($crate::intrinsic::Named::from_name) {
                    return Some(Self::$family(field));
                })*
                match name {
                    $($name => Some(Self::$variant $(($field))?),)*
                    _ => None,
                }
            }
        }
    )*};
}

names! {
    Axis {
        X = "x",
        Y = "y",
        Z = "z",
    }
    ScalarKind {
        U32 = "u32",
        I32 = "i32",
        U64 = "u64",
        I64 = "i64",
        F32 = "f32",
        F64 = "f64",
    }
    Scope {
        CrossDevice = "cross_device",
        Device = "device",
        QueueFamily = "queue_family",
        Workgroup = "workgroup",
        Subgroup = "subgroup",
        Invocation = "invocation",
    }
}

impl Named for usize {
    fn name(self) -> String {
        self.to_string()
    }

    fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}
