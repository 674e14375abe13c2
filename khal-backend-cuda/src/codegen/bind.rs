//! Gives the intrinsics of `cuda_std` and of this crate their bodies.
//!
//! ```text
//! @cuda_std::thread::thread_idx_x()  =>    call @llvm.nvvm.read.ptx.sreg.tid.x()
//! @ptx::shuffle_idx(%x, %lane)       =>    call @llvm.nvvm.shfl.sync.idx.i32(-1, %x, %lane, 31)
//! @ptx::fence_gpu()                  =>    call @khal.cuda.fence.acq_rel.gpu()
//! ```
//!
//! Each body is the one PTX instruction that the function is named for. A warp's operations name
//! all 32 lanes, which PTX allows since it does not wait for those that have exited.

use khal_compiler::intrinsic::{Axis, Callee, Named, half_conversion, maths_name};
use khal_compiler::llvm::{Builder, Function, Linkage, Opcode, Type, Value};
use khal_compiler::{Kernel, Symbol, WORKGROUP_SPACE};
use khal_core::ScalarKind;

use super::assembly;
use super::intrinsic::{Access, Atomic, Fence, Nvvm, Placeholder, Redux, Scope, Shuffle};

/// What a function's body calls.
enum Body {
    Nvvm(Nvvm),
    Placeholder(Placeholder),
}

pub fn intrinsic(function: Function, symbol: &Symbol) {
    if let Some(conversion) = half_conversion(symbol) {
        return super::halves::bind(function, conversion);
    }
    match symbol.within("khal_core::dot::native") {
        Some("dot_i8") => return function.define(|b, x| Nvvm::SignedDot.call(b, x[0].ty(), x)),
        Some("dot_u8") => return function.define(|b, x| Nvvm::UnsignedDot.call(b, x[0].ty(), x)),
        Some(_) => return function.define(|_, _| Value::bool(true)),
        None => {}
    }
    let own = symbol.within("khal_backend_cuda::intrinsics::ptx");
    if own == Some("shared_address") {
        return function.define(|b, x| {
            let shared = b.cast(Opcode::AddrSpaceCast, x[0], Type::pointer(WORKGROUP_SPACE));
            b.cast(Opcode::PtrToInt, shared, Type::int(32))
        });
    }
    let body = symbol.within("cuda_std").and_then(cuda_std).or_else(|| ptx(own?, &symbol.generics));
    match body {
        Some(Body::Nvvm(intrinsic)) => {
            function.define(|b, arguments| nvvm(b, intrinsic, function.result_type(), arguments));
        }
        Some(Body::Placeholder(placeholder)) => placeholder.bind(function),
        None => maths(function, symbol),
    }
}

/// Replaces the functions of `khal-math` that are one instruction.
fn maths(function: Function, symbol: &Symbol) {
    let call = |intrinsic: Nvvm| function.define(|b, x| intrinsic.call(b, x[0].ty(), x));
    match maths_name(&symbol.path) {
        Some("mad" | "madf") => function.define(|b, x| b.intrinsic("llvm.fma", &[x[0].ty()], x)),
        Some("is_fused" | "has_close_estimates") => function.define(|_, _| Value::bool(true)),
        Some("recip_estimate") => call(Nvvm::Reciprocal),
        Some("rsqrt_estimate") => call(Nvvm::InverseSqrt),
        Some("exp2_estimate") => call(Nvvm::Exp2),
        Some("log2_estimate") => call(Nvvm::Log2),
        _ => return,
    }
    function.set_linkage(Linkage::External);
}

fn cuda_std(name: &str) -> Option<Body> {
    Some(match name.rsplit_once('_')? {
        ("thread_idx", axis) => Body::Nvvm(Nvvm::ThreadIndex(Axis::from_name(axis)?)),
        ("block_idx", axis) => Body::Nvvm(Nvvm::BlockIndex(Axis::from_name(axis)?)),
        ("grid_dim", axis) => Body::Nvvm(Nvvm::GridSize(Axis::from_name(axis)?)),
        ("sync", "threads") => Body::Nvvm(Nvvm::BlockBarrier),
        ("sync", "warp") => Body::Nvvm(Nvvm::WarpBarrier),
        ("device", "fence") => fence(Fence::Sequential(Scope::Gpu)),
        ("system", "fence") => fence(Fence::Sequential(Scope::System)),
        _ => return None,
    })
}

fn ptx(name: &str, generics: &[String]) -> Option<Body> {
    Some(match name.split_once('_').unwrap_or((name, "")) {
        ("ballot", "") => Body::Nvvm(Nvvm::Ballot),
        ("is", "global") => Body::Nvvm(Nvvm::IsGlobal),
        ("shuffle", "idx") => Body::Nvvm(Nvvm::Shuffle(Shuffle::Index)),
        ("shuffle", "bfly") => Body::Nvvm(Nvvm::Shuffle(Shuffle::Butterfly)),
        ("shuffle", "up") => Body::Nvvm(Nvvm::Shuffle(Shuffle::Up)),
        ("shuffle", "down") => Body::Nvvm(Nvvm::Shuffle(Shuffle::Down)),
        ("redux", operation) => Body::Nvvm(Nvvm::Redux(Redux::from_name(operation)?)),
        ("fence", "sc_cta") => fence(Fence::Sequential(Scope::Cta)),
        ("fence", scope) => fence(Fence::AcquireRelease(Scope::from_name(scope)?)),
        ("atomic", "add_f16" | "add_bf16") => Body::Placeholder(Placeholder::from_name(name)?),
        ("atomic", access) => Body::Placeholder(Placeholder::Atomic(Atomic {
            access: Access::from_name(access)?,
            scalar: ScalarKind::from_name(generics.first()?)?,
        })),
        // The other placeholders have the names of their functions.
        _ => Body::Placeholder(Placeholder::from_name(name)?),
    })
}

fn fence(fence: Fence) -> Body {
    Body::Placeholder(Placeholder::Fence(fence))
}

/// Calls `intrinsic`, with the operands that the Rust function leaves out.
pub fn nvvm(builder: &Builder, intrinsic: Nvvm, result: Type, arguments: &[Value]) -> Value {
    let all_lanes = Value::u32(u32::MAX);
    let operands = match intrinsic {
        Nvvm::BlockBarrier => vec![Value::u32(0)],
        Nvvm::Ballot => vec![all_lanes, arguments[0]],
        Nvvm::Redux(_) => vec![arguments[0], all_lanes],
        Nvvm::Shuffle(mode) => {
            let last_source = Value::u32(if mode == Shuffle::Up { 0 } else { 31 });
            vec![all_lanes, arguments[0], arguments[1], last_source]
        }
        _ => arguments.to_vec(),
    };
    intrinsic.call(builder, result, &operands)
}

/// Once the optimiser is done: lowers the placeholders for fences and signals, and the `log2` of
/// `fast_math`, and keeps 64-bit comparisons from being combined ([`keep_comparison_apart`]).
pub fn lower_late(kernel: &Kernel<'_>) {
    for call in kernel.entry().instructions() {
        keep_comparison_apart(call);
        if let Some(Placeholder::Fence(fence)) = Placeholder::of(call) {
            assembly(
                &Builder::before(call),
                &format!("fence.{};", fence.name()),
                Type::void(),
                &[],
            );
            call.erase();
        } else if Placeholder::WaitForSignal.is_called_by(call) {
            const WAIT: &str = "{ .reg .pred is_over; again: \
                mbarrier.try_wait.parity.shared::cta.b64 is_over, [$0], $1; @!is_over bra again; }";
            call.replace(assembly(&Builder::before(call), WAIT, Type::void(), &call.arguments()));
        } else if call.calls("llvm.log2.f32") {
            call.replace(Nvvm::Log2.call(&Builder::before(call), call.ty(), &call.arguments()));
        }
    }
}

/// LLVM would make `a < n && b < n` into `max(a, b) < n`, which at 64 bits takes twice as long. So
/// each such comparison passes through a move in assembly, which it cannot see into.
fn keep_comparison_apart(join: Value) {
    if join.ty() != Type::int(1)
        || ![Opcode::Select, Opcode::And, Opcode::Or].iter().any(|&op| join.is(op))
    {
        return;
    }
    for (index, test) in join.operands().into_iter().enumerate() {
        if test.is(Opcode::ICmp) && test.operand(0).ty() == Type::int(64) {
            let signature = test.ty().function(&[test.ty()]);
            let copy = Value::assembly(signature, "mov.pred $0, $1;", "=b,b");
            join.set_operand(index, Builder::before(join).call_value(signature, copy, &[test]));
        }
    }
}
