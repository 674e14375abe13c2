//! The calls that stand for PTX instructions in a kernel's IR.

use khal_compiler::intrinsic::{Axis, Callee, Conversion, Named};
use khal_compiler::names;
use khal_core::{HalfFormat, ScalarKind};

/// An intrinsic of LLVM's NVPTX back end, which lowers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nvvm {
    ThreadIndex(Axis),
    BlockIndex(Axis),
    GridSize(Axis),
    BlockBarrier,
    WarpBarrier,
    Ballot,
    Shuffle(Shuffle),
    Redux(Redux),
    Log2,
    Exp2,
    InverseSqrt,
    SignedDot,
    UnsignedDot,
    /// Within 1 ULP, for a normal number with a normal result.
    Reciprocal,
    IsGlobal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Index,
    Butterfly,
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redux {
    Add,
    Min,
    Max,
    UMin,
    UMax,
    And,
    Or,
    Xor,
}

/// An operation that one of this target's passes lowers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// A block barrier, while loops are unrolled.
    Barrier,
    /// The mask of the warp's lanes that have not returned.
    LiveLanes,
    Arrive,
    TestWait,
    /// `(signal, phase)`
    WaitForSignal,
    TensorMap,
    BufferStart,
    WarpgroupProduct,
    /// LLVM never sees a 16-bit float while it optimises, since it would make operations on one that
    /// PTX lacks.
    Convert(Conversion),
    /// Its operands are those of an `Atomic`.
    AtomicAddHalf(HalfFormat),
    /// It becomes inline assembly last of all. Before then, that would be refused as the host's.
    Fence(Fence),
    /// Its operands are a pointer, its values, an order and a scope.
    Atomic(Atomic),
}

/// A fence's order and scope. Its name is the end of the PTX instruction's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fence {
    AcquireRelease(Scope),
    Sequential(Scope),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Cta,
    Gpu,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic {
    pub access: Access,
    pub scalar: ScalarKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    CompareExchange,
    Swap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Callee for Nvvm {
    const PREFIX: &str = "llvm.nvvm.";

    /// LLVM gives its own intrinsics their attributes.
    fn attributes(self) -> &'static [&'static str] {
        &[]
    }
}

impl Callee for Placeholder {
    const PREFIX: &str = "khal.cuda.";

    fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::LiveLanes => &["convergent", "opaque"],
            Self::Barrier | Self::Fence(_) => &["willreturn"],
            Self::Convert(_) | Self::BufferStart => &["pure"],
            // Two merged calls would have operands that are not constants.
            Self::TensorMap => &["pure", "nomerge"],
            Self::WarpgroupProduct | Self::WaitForSignal => super::statements::ATTRIBUTES,
            // A loop with a convergent call may wait for other lanes, so it polls for faults.
            Self::Atomic(_) | Self::AtomicAddHalf(_) | Self::Arrive | Self::TestWait => {
                &["convergent"]
            }
        }
    }
}

names! {
    Nvvm {
        BlockBarrier = "barrier.cta.sync.all",
        WarpBarrier = "bar.warp.sync",
        Ballot = "vote.ballot.sync",
        Shuffle(Shuffle::Index) = "shfl.sync.idx.i32",
        Shuffle(Shuffle::Butterfly) = "shfl.sync.bfly.i32",
        Shuffle(Shuffle::Up) = "shfl.sync.up.i32",
        Shuffle(Shuffle::Down) = "shfl.sync.down.i32",
        Log2 = "lg2.approx.ftz.f",
        Exp2 = "ex2.approx.ftz.f32",
        InverseSqrt = "rsqrt.approx.ftz.f",
        SignedDot = "idp4a.s.s",
        UnsignedDot = "idp4a.u.u",
        IsGlobal = "isspacep.global",
        Reciprocal = "rcp.approx.ftz.f",
        "read.ptx.sreg.tid." + ThreadIndex,
        "read.ptx.sreg.ctaid." + BlockIndex,
        "read.ptx.sreg.nctaid." + GridSize,
        "redux.sync." + Redux,
    }
    Redux {
        Add = "add",
        Min = "min",
        Max = "max",
        UMin = "umin",
        UMax = "umax",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
    Placeholder {
        Barrier = "barrier",
        LiveLanes = "live_lanes",
        Arrive = "mbarrier_arrive",
        TestWait = "mbarrier_test_wait",
        WaitForSignal = "wait_for_signal",
        TensorMap = "tensor_map",
        BufferStart = "buffer_start",
        WarpgroupProduct = "warpgroup_product",
        "" + Convert,
        "atomic_add_" + AtomicAddHalf,
        "fence." + Fence,
        "atomic." + Atomic,
    }
    Fence {
        "acq_rel." + AcquireRelease,
        "sc." + Sequential,
    }
    Scope {
        Cta = "cta",
        Gpu = "gpu",
        System = "sys",
    }
    Access {
        Load = "load",
        Store = "store",
        CompareExchange = "cas",
        Swap = "exch",
        Add = "add",
        Min = "min",
        Max = "max",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
}

impl Named for Atomic {
    fn name(self) -> String {
        format!("{}.{}", self.access.name(), self.scalar.name())
    }

    fn from_name(name: &str) -> Option<Self> {
        let (access, scalar) = name.split_once('.')?;
        Some(Self { access: Named::from_name(access)?, scalar: Named::from_name(scalar)? })
    }
}
