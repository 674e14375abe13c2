//! The placeholder calls that stand for operations which only the emitter can lower.
//!
//! [`describe`] tells LLVM the ranges of the ids, and gives each cut a fault site:
//!
//! ```text
//! %lane = call i32 @khal.cpu.lane()             %lane = call range(i32 0, 64) i32 @khal.cpu.lane()
//! call void @khal.cpu.barrier(i32 0)       =>   call void @khal.cpu.barrier(i32 3)
//! ```
//!
//! The ranges hold because a lane's number is below the workgroup's size, and the runtime refuses a
//! grid of 2^31 workgroups along an axis.

use khal_compiler::intrinsic::{Callee, Common, Conversion, Named, maths_name};
use khal_compiler::llvm::{Function, Opcode, Type, Value};
use khal_compiler::{Kernel, Symbol};

/// A call that the emitter lowers. The first five are the functions of `intrinsics::split::calls`
/// (`Memory` is `exchanges` there), and passes add the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// The lane's index in its workgroup.
    Lane,
    /// A word of the [`Frame`](crate::abi::Frame), by its index.
    FrameWord,
    /// The workgroup's block of memory, which starts with the exchanges of its subgroups.
    Memory,
    Barrier,
    /// `(site, what, operation, scalar)`, on the values that lanes have stored in their exchange.
    SubgroupOperation,
    /// Panics at a site unless a condition has a value: `(condition, value, site)`.
    Check,
    /// The same, and then the fault's words.
    CheckWith,
    /// An `i1`: whether this version of the kernel has instructions that convert `f16`.
    ConvertsHalves,
    /// Ends a region, and names the next.
    Leave,
    /// Keeps a value in this slot, for a later region.
    Save(usize),
    /// The value that an earlier region saved in this slot.
    Restore(usize),
}

khal_compiler::names! {
    Placeholder {
        Lane = "lane",
        FrameWord = "frame_word",
        Memory = "exchanges",
        Barrier = "barrier",
        SubgroupOperation = "subgroup_operation",
        Check = "check",
        CheckWith = "check_with",
        ConvertsHalves = "converts_halves",
        Leave = "leave",
        "save." + Save,
        "restore." + Restore,
    }
}

impl Callee for Placeholder {
    const PREFIX: &str = "khal.cpu.";

    fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Lane
            | Self::FrameWord
            | Self::Memory
            | Self::ConvertsHalves
            | Self::Restore(_) => &["pure"],
            // Two merged calls would have a site that is not a constant.
            Self::Barrier | Self::SubgroupOperation => &["convergent", "nomerge"],
            Self::Check | Self::CheckWith => &["nomerge"],
            Self::Leave | Self::Save(_) => &[],
        }
    }
}

pub fn is_check(call: Value) -> bool {
    matches!(Placeholder::of(call), Some(Placeholder::Check | Placeholder::CheckWith))
}

pub fn bind(function: Function, symbol: &Symbol) {
    let name = symbol.within("khal_backend_cpu::intrinsics::split::calls");
    if let Some(placeholder) = name.and_then(Placeholder::from_name) {
        placeholder.bind(function);
    }
    match name.map(|name| (name, Conversion::from_name(name))) {
        Some(("multiply_add", _)) => {
            function.define(|b, x| b.intrinsic("llvm.fmuladd", &[x[0].ty()], x))
        }
        Some((_, Some(conversion))) => Common::Convert(conversion).bind(function),
        _ => {}
    }
    let (half, word) = (Type::float(16), Type::int(16));
    match maths_name(&symbol.path) {
        Some("converts_halves") => Placeholder::ConvertsHalves.bind(function),
        Some("unpack_half") => function.define(|b, x| {
            let value = b.cast(Opcode::BitCast, b.resize(x[0], 16, false), half);
            b.cast(Opcode::FPExt, value, Type::float(32))
        }),
        Some("pack_half") => function.define(|b, x| {
            b.resize(b.cast(Opcode::BitCast, b.cast(Opcode::FPTrunc, x[0], half), word), 32, false)
        }),
        _ => {}
    }
}

/// Tells LLVM the ranges of the ids, and gives each cut the site to report if lanes disagree on it.
pub fn describe(kernel: &mut Kernel<'_>) {
    for call in Placeholder::Lane.calls_in(&kernel.module) {
        call.set_result_range(0, kernel.workgroup_lanes().into());
    }
    for call in Placeholder::FrameWord.calls_in(&kernel.module) {
        call.set_result_range(0, 1 << 31);
    }
    for (cut, what) in [
        (Placeholder::Barrier, "a workgroup barrier"),
        (Placeholder::SubgroupOperation, "a subgroup operation"),
    ] {
        let message = format!(
            "this lane is at {what} while another waits for it elsewhere; \
             lanes that have not returned must make such calls together"
        );
        for call in cut.calls_in(&kernel.module) {
            call.set_operand(0, kernel.add_fault_site_at(call, &message));
        }
    }
}

/// The function of `khal-math` for what `fast_math` leaves to a GPU's own instructions.
pub fn approximation(instruction: Value) -> Option<&'static str> {
    match instruction.callee_name()?.as_str() {
        "llvm.exp2.f32" => Some("exp2f"),
        "llvm.log2.f32" => Some("log2f"),
        "llvm.sin.f32" => Some("sinf"),
        "llvm.cos.f32" => Some("cosf"),
        _ => None,
    }
}

/// The name of the LLVM intrinsic that `call` calls, without `llvm.` and without its types.
pub fn llvm_intrinsic(call: Value) -> Option<String> {
    let name = call.callee_name()?;
    let is_type = |part: &str| {
        let mut letters = part.chars();
        letters.next().is_some_and(|first| "ifpv".contains(first))
            && letters.next().is_some_and(|second| second.is_ascii_digit())
    };
    let parts = name.strip_prefix("llvm.")?.split('.').take_while(|part| !is_type(part));
    Some(parts.collect::<Vec<_>>().join("."))
}
