//! Reading and changing instructions.

use std::sync::atomic::Ordering;

use llvm_sys::LLVMAtomicOrdering::{self, *};
use llvm_sys::{LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate};

use super::function::attribute;
use super::{Block, Function, Type, Value, context};

/// An enum that mirrors one of LLVM's, under plainer names.
macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident: $raw:ident { $($variant:ident = $original:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "the names are those of LLVM's language reference")]
        pub enum $name { $($variant),* }

        impl $name {
            pub(super) fn raw(self) -> $raw {
                match self { $(Self::$variant => $raw::$original),* }
            }

            #[allow(non_upper_case_globals)]
            fn from_raw(raw: u32) -> Option<Self> {
                $(const $original: u32 = $raw::$original as u32;)*
                match raw { $($original => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

mirror! {
    /// What an instruction or a constant expression does.
    Opcode: LLVMOpcode {
        Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, Invoke = LLVMInvoke, CallBr = LLVMCallBr,
        Unreachable = LLVMUnreachable, FNeg = LLVMFNeg, Add = LLVMAdd, FAdd = LLVMFAdd,
        Sub = LLVMSub, FSub = LLVMFSub, Mul = LLVMMul, FMul = LLVMFMul, UDiv = LLVMUDiv,
        SDiv = LLVMSDiv, FDiv = LLVMFDiv, URem = LLVMURem, SRem = LLVMSRem, FRem = LLVMFRem,
        Shl = LLVMShl, LShr = LLVMLShr, AShr = LLVMAShr, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
        Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore, GetElementPtr = LLVMGetElementPtr,
        Trunc = LLVMTrunc, ZExt = LLVMZExt, SExt = LLVMSExt, FPToUI = LLVMFPToUI,
        FPToSI = LLVMFPToSI, UIToFP = LLVMUIToFP, SIToFP = LLVMSIToFP, FPTrunc = LLVMFPTrunc,
        FPExt = LLVMFPExt, PtrToInt = LLVMPtrToInt, PtrToAddr = LLVMPtrToAddr,
        IntToPtr = LLVMIntToPtr, BitCast = LLVMBitCast, AddrSpaceCast = LLVMAddrSpaceCast,
        ICmp = LLVMICmp, FCmp = LLVMFCmp, Phi = LLVMPHI, Call = LLVMCall, Select = LLVMSelect,
        ExtractElement = LLVMExtractElement, InsertElement = LLVMInsertElement,
        ShuffleVector = LLVMShuffleVector, ExtractValue = LLVMExtractValue,
        InsertValue = LLVMInsertValue, Freeze = LLVMFreeze, Fence = LLVMFence,
        CmpXchg = LLVMAtomicCmpXchg, AtomicRmw = LLVMAtomicRMW,
    }
}

mirror! {
    /// A comparison of integers or pointers.
    IntPredicate: LLVMIntPredicate {
        Eq = LLVMIntEQ, Ne = LLVMIntNE, Ugt = LLVMIntUGT, Uge = LLVMIntUGE, Ult = LLVMIntULT,
        Ule = LLVMIntULE, Sgt = LLVMIntSGT, Sge = LLVMIntSGE, Slt = LLVMIntSLT, Sle = LLVMIntSLE,
    }
}

impl IntPredicate {
    /// The predicate that is true where this one is false.
    pub(crate) fn inverse(self) -> Self {
        use IntPredicate::*;
        self.partner([(Eq, Ne), (Ult, Uge), (Ule, Ugt), (Slt, Sge), (Sle, Sgt)])
    }

    /// The predicate that gives the same result for the operands in the other order.
    pub(crate) fn swapped(self) -> Self {
        use IntPredicate::*;
        self.partner([(Ult, Ugt), (Ule, Uge), (Slt, Sgt), (Sle, Sge)])
    }

    fn partner<const N: usize>(self, pairs: [(Self, Self); N]) -> Self {
        let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        both_ways.find(|pair| pair.0 == self).map_or(self, |pair| pair.1)
    }
}

mirror! {
    /// A comparison of floats. Those that start with `O` are false for a NaN, and with `U` true.
    FloatPredicate: LLVMRealPredicate {
        False = LLVMRealPredicateFalse, Oeq = LLVMRealOEQ, Ogt = LLVMRealOGT, Oge = LLVMRealOGE,
        Olt = LLVMRealOLT, Ole = LLVMRealOLE, One = LLVMRealONE, Ord = LLVMRealORD,
        Uno = LLVMRealUNO, Ueq = LLVMRealUEQ, Ugt = LLVMRealUGT, Uge = LLVMRealUGE,
        Ult = LLVMRealULT, Ule = LLVMRealULE, Une = LLVMRealUNE, True = LLVMRealPredicateTrue,
    }
}

mirror! {
    /// What an `atomicrmw` does.
    AtomicOperation: LLVMAtomicRMWBinOp {
        Swap = LLVMAtomicRMWBinOpXchg, Add = LLVMAtomicRMWBinOpAdd, Sub = LLVMAtomicRMWBinOpSub,
        And = LLVMAtomicRMWBinOpAnd, Or = LLVMAtomicRMWBinOpOr, Xor = LLVMAtomicRMWBinOpXor,
        Max = LLVMAtomicRMWBinOpMax, Min = LLVMAtomicRMWBinOpMin, UMax = LLVMAtomicRMWBinOpUMax,
        UMin = LLVMAtomicRMWBinOpUMin, FAdd = LLVMAtomicRMWBinOpFAdd,
    }
}

pub(super) fn raw_ordering(order: Ordering) -> LLVMAtomicOrdering {
    match order {
        Ordering::Relaxed => LLVMAtomicOrderingMonotonic,
        Ordering::Acquire => LLVMAtomicOrderingAcquire,
        Ordering::Release => LLVMAtomicOrderingRelease,
        Ordering::AcqRel => LLVMAtomicOrderingAcquireRelease,
        _ => LLVMAtomicOrderingSequentiallyConsistent,
    }
}

pub(super) fn scope_id(scope: &str) -> u32 {
    llvm!(core::LLVMGetSyncScopeID(context(), scope.as_ptr().cast(), scope.len()))
}

fn metadata_kind(name: &str) -> u32 {
    llvm!(core::LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32))
}

impl Value {
    /// What the instruction or constant expression does.
    pub fn opcode(self) -> Option<Opcode> {
        if !self.is_instruction() {
            let is_expression = !llvm!(core::LLVMIsAConstantExpr(self.0)).is_null();
            return Opcode::from_raw(
                is_expression.then(|| llvm_number!(LLVMGetConstOpcode(self.0)))?,
            );
        }
        match llvm_number!(LLVMGetInstructionOpcode(self.0)) {
            // From LLVM 23, branches with and without a condition have these opcodes.
            70 | 71 => Some(Opcode::Br),
            raw => Opcode::from_raw(raw),
        }
    }

    /// Whether it has this opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The block that holds the instruction.
    pub fn block(self) -> Block {
        assert!(self.is_instruction(), "{self:?} is in no block");
        Block(llvm!(core::LLVMGetInstructionParent(self.0)))
    }

    /// The instruction after this one.
    pub fn next(self) -> Option<Self> {
        Self::wrap(llvm!(core::LLVMGetNextInstruction(self.0)))
    }

    /// Deletes the instruction. Any use of it that is left becomes undefined.
    pub fn erase(self) {
        if self.ty() != Type::void() {
            self.replace_uses(Self::undefined(self.ty()));
        }
        llvm!(core::LLVMInstructionEraseFromParent(self.0));
    }

    /// Deletes the instruction, and has its users use `other`.
    pub fn replace(self, other: Self) {
        self.replace_uses(other);
        self.erase();
    }

    /// What a call or `invoke` calls.
    pub fn called(self) -> Option<Self> {
        let is_call = matches!(self.opcode(), Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr));
        is_call.then(|| Self(llvm!(core::LLVMGetCalledValue(self.0))))
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<Function> {
        self.called()?.as_function()
    }

    /// Makes a call call `function`, with its calling convention.
    pub(crate) fn set_callee(self, function: Function) {
        self.set_operand(self.operands().len() - 1, function.value());
        // LLVM deletes a call whose convention is not its callee's.
        if !function.is_declaration() {
            let convention = llvm!(core::LLVMGetFunctionCallConv(function.value().0));
            llvm!(core::LLVMSetInstructionCallConv(self.0, convention));
        }
    }

    /// As [`replace`](Self::replace), for a call that may have no result.
    pub(crate) fn replace_call(self, other: Self) {
        if self.ty() == Type::void() { self.erase() } else { self.replace(other) }
    }

    /// Whether a call has the type of `function`, and the same type of result in memory.
    pub(crate) fn has_signature_of(self, function: Function) -> bool {
        let (kind, callee) = (super::function::attribute_kind("sret"), function.value().0);
        llvm!(core::LLVMGetCalledFunctionType(self.0)) == function.value_type().0
            && llvm!(core::LLVMGetCallSiteEnumAttribute(self.0, 1, kind))
                == llvm!(core::LLVMGetEnumAttributeAtIndex(callee, 1, kind))
    }

    /// That function's symbol.
    pub fn callee_name(self) -> Option<String> {
        self.callee().map(|callee| callee.name())
    }

    /// Whether this is a call to the function `name`.
    pub fn calls(self, name: &str) -> bool {
        self.callee_name().is_some_and(|callee| callee == name)
    }

    /// A call's arguments.
    pub fn arguments(self) -> Vec<Self> {
        let count = llvm!(core::LLVMGetNumArgOperands(self.0)) as usize;
        (0..count).map(|index| self.operand(index)).collect()
    }

    /// The alignment that a call promises for its argument `index`.
    pub fn argument_alignment(self, index: u32) -> u32 {
        let kind = super::function::attribute_kind("align");
        let align = llvm!(core::LLVMGetCallSiteEnumAttribute(self.0, index + 1, kind));
        if align.is_null() { 1 } else { llvm!(core::LLVMGetEnumAttributeValue(align)) as u32 }
    }

    /// Gives a call an attribute that has no value.
    pub fn add_call_attribute(self, name: &str) {
        llvm!(core::LLVMAddCallSiteAttribute(self.0, u32::MAX, attribute(name, 0)));
    }

    /// One of a call's own attributes that are strings.
    pub(crate) fn string_call_attribute(self, key: &str) -> Option<String> {
        let (start, mut len) = (key.as_ptr().cast(), key.len() as u32);
        let attribute = llvm!(core::LLVMGetCallSiteStringAttribute(self.0, u32::MAX, start, len));
        (!attribute.is_null()).then(|| {
            let text = llvm!(core::LLVMGetStringAttributeValue(attribute, &raw mut len));
            super::borrowed(text, len as usize)
        })
    }

    /// Sets such an attribute.
    pub(crate) fn set_string_call_attribute(self, key: &str, value: &str) {
        let [(key, key_len), (value, value_len)] =
            [key, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
        let attribute =
            llvm!(core::LLVMCreateStringAttribute(context(), key, key_len, value, value_len));
        llvm!(core::LLVMAddCallSiteAttribute(self.0, u32::MAX, attribute));
    }

    /// Takes an attribute from a call.
    pub(crate) fn remove_call_attribute(self, name: &str) {
        let kind = super::function::attribute_kind(name);
        llvm!(core::LLVMRemoveCallSiteEnumAttribute(self.0, u32::MAX, kind));
    }

    /// Promises that a call's result is at least `low` and below `high`.
    pub fn set_result_range(self, low: u64, high: u64) {
        let range = super::function::range(self.ty(), low, high);
        llvm!(core::LLVMAddCallSiteAttribute(self.0, 0, range));
    }

    /// The predicate of an `icmp`.
    pub fn int_predicate(self) -> Option<IntPredicate> {
        self.is(Opcode::ICmp)
            .then(|| llvm_number!(LLVMGetICmpPredicate(self.0)))
            .and_then(IntPredicate::from_raw)
    }

    /// The predicate of an `fcmp`.
    pub fn float_predicate(self) -> Option<FloatPredicate> {
        self.is(Opcode::FCmp)
            .then(|| llvm_number!(LLVMGetFCmpPredicate(self.0)))
            .and_then(FloatPredicate::from_raw)
    }

    /// What an `atomicrmw` does.
    pub fn atomic_operation(self) -> Option<AtomicOperation> {
        let raw = self.is(Opcode::AtomicRmw).then(|| llvm_number!(LLVMGetAtomicRMWBinOp(self.0)));
        raw.and_then(AtomicOperation::from_raw)
    }

    /// The order of a fence or an atomic access, or of a `cmpxchg` that succeeds.
    pub fn ordering(self) -> Option<Ordering> {
        let raw = match self.opcode()? {
            Opcode::CmpXchg => llvm!(core::LLVMGetCmpXchgSuccessOrdering(self.0)),
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::AtomicRmw => {
                llvm!(core::LLVMGetOrdering(self.0))
            }
            _ => return None,
        };
        match raw {
            LLVMAtomicOrderingNotAtomic => None,
            LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic => Some(Ordering::Relaxed),
            LLVMAtomicOrderingAcquire => Some(Ordering::Acquire),
            LLVMAtomicOrderingRelease => Some(Ordering::Release),
            LLVMAtomicOrderingAcquireRelease => Some(Ordering::AcqRel),
            LLVMAtomicOrderingSequentiallyConsistent => Some(Ordering::SeqCst),
        }
    }

    /// Makes a load or store atomic, with the `syncscope` named `scope`.
    pub fn set_atomic(self, order: Ordering, scope: &str) {
        llvm!(core::LLVMSetOrdering(self.0, raw_ordering(order)));
        llvm!(core::LLVMSetAtomicSyncScopeID(self.0, scope_id(scope)));
    }

    /// Makes a load or a store not atomic.
    pub(crate) fn make_plain(self) {
        llvm!(core::LLVMSetOrdering(self.0, LLVMAtomicOrderingNotAtomic));
    }

    /// Makes an atomic access relaxed, and gives an order that is no weaker than it had on any path.
    pub(crate) fn relax(self) -> Option<Ordering> {
        let (order, relaxed) = (self.ordering()?, LLVMAtomicOrderingMonotonic);
        if !self.is(Opcode::CmpXchg) {
            llvm!(core::LLVMSetOrdering(self.0, relaxed));
            return Some(order);
        }
        let failure = llvm!(core::LLVMGetCmpXchgFailureOrdering(self.0));
        llvm!(core::LLVMSetCmpXchgFailureOrdering(self.0, relaxed));
        llvm!(core::LLVMSetCmpXchgSuccessOrdering(self.0, relaxed));
        Some(match (order, failure) {
            (_, LLVMAtomicOrderingSequentiallyConsistent) => Ordering::SeqCst,
            (Ordering::Relaxed, LLVMAtomicOrderingAcquire) => Ordering::Acquire,
            (Ordering::Release, LLVMAtomicOrderingAcquire) => Ordering::AcqRel,
            _ => order,
        })
    }

    /// Whether this is an `atomicrmw nand`, for which [`AtomicOperation`] has no name.
    pub(crate) fn is_atomic_nand(self) -> bool {
        let nand = LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpNand as u32;
        self.is(Opcode::AtomicRmw) && llvm_number!(LLVMGetAtomicRMWBinOp(self.0)) == nand
    }

    /// Whether a fence or an atomic access has the `syncscope` named `scope`.
    pub fn has_scope(self, scope: &str) -> bool {
        self.ordering().is_some()
            && llvm!(core::LLVMGetAtomicSyncScopeID(self.0)) == scope_id(scope)
    }

    /// Whether a load or store is volatile.
    pub fn is_volatile(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Load | Opcode::Store))
            && llvm!(core::LLVMGetVolatile(self.0)) != 0
    }

    /// Sets whether a load or store is volatile.
    pub(crate) fn set_volatile(self, volatile: bool) {
        llvm!(core::LLVMSetVolatile(self.0, volatile.into()));
    }

    /// Whether an `add`, `sub`, `mul` or `shl` is marked `nuw`, or an `or` is marked `disjoint`.
    pub fn never_wraps(self) -> bool {
        match self.opcode().filter(|_| self.is_instruction()) {
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) => {
                llvm!(core::LLVMGetNUW(self.0)) != 0
            }
            Some(Opcode::Or) => llvm!(core::LLVMGetIsDisjoint(self.0)) != 0,
            _ => false,
        }
    }

    /// Adds `nuw` or `nsw` or both to an `add`, `sub`, `mul` or `shl`. Any other value stays as it is.
    pub(crate) fn promise_no_wrap(self, unsigned: bool, signed: bool) {
        use Opcode::*;
        if self.is_instruction() && matches!(self.opcode(), Some(Add | Sub | Mul | Shl)) {
            if unsigned {
                llvm!(core::LLVMSetNUW(self.0, 1));
            }
            if signed {
                llvm!(core::LLVMSetNSW(self.0, 1));
            }
        }
    }

    /// Marks a `zext` as `nneg`. Any other value stays as it is.
    pub(crate) fn promise_non_negative(self) {
        if self.is_instruction() && self.is(Opcode::ZExt) {
            llvm!(core::LLVMSetNNeg(self.0, 1));
        }
    }

    /// How many of an integer's low bits are certainly clear, by a short look at how it is made.
    pub fn known_trailing_zeros(self) -> u32 {
        fn count(value: Value, depth: u32) -> u32 {
            use Opcode::*;
            let of = |index| count(value.operand(index), depth - 1);
            match value.opcode().filter(|_| depth > 0) {
                Some(Shl) => of(0) + value.operand(1).as_u64().map_or(0, |by| by.min(64) as u32),
                Some(Mul) => of(0) + of(1),
                Some(And) => of(0).max(of(1)),
                Some(Add | Sub | Or | Xor) => of(0).min(of(1)),
                Some(ZExt | SExt | Trunc) => of(0),
                _ => value.as_u64().map_or(0, u64::trailing_zeros),
            }
        }
        count(self, 4)
    }

    /// Drops the promises, such as `nuw`, whose breach would make an integer result poison.
    pub fn drop_poison_flags(self) {
        use Opcode::*;
        match self.opcode() {
            Some(Add | Sub | Mul | Shl | Trunc) => {
                llvm!(core::LLVMSetNUW(self.0, 0));
                llvm!(core::LLVMSetNSW(self.0, 0));
            }
            Some(UDiv | SDiv | LShr | AShr) => llvm!(core::LLVMSetExact(self.0, 0)),
            Some(ZExt | UIToFP) => llvm!(core::LLVMSetNNeg(self.0, 0)),
            Some(Or) => llvm!(core::LLVMSetIsDisjoint(self.0, 0)),
            Some(ICmp) => llvm!(core::LLVMSetICmpSameSign(self.0, 0)),
            Some(GetElementPtr) => llvm!(core::LLVMGEPSetNoWrapFlags(self.0, 0)),
            _ => {}
        }
    }

    /// Drops the attributes by which a poison operand or result of a call is undefined behaviour.
    /// They may rest on the branches that lead to it, so a call that is speculated loses them.
    pub(crate) fn drop_undefined_behaviour(self) {
        if self.called().is_none() {
            return;
        }
        for name in ["noundef", "dereferenceable", "dereferenceable_or_null"] {
            let kind = super::function::attribute_kind(name);
            // The result has index 0, and the arguments follow.
            for index in 0..=self.arguments().len() as u32 {
                llvm!(core::LLVMRemoveCallSiteEnumAttribute(self.0, index, kind));
            }
        }
    }

    /// Lets a float operation be fused, reordered and approximated. NaN and infinity still count.
    pub fn allow_fast_math(self) {
        use llvm_sys::*;
        if llvm!(core::LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            let flags = LLVMFastMathAllowReassoc | LLVMFastMathNoSignedZeros;
            let flags = flags | LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract;
            llvm!(core::LLVMSetFastMathFlags(self.0, flags | LLVMFastMathApproxFunc));
        }
    }

    /// Whether a float operation may be fused and approximated.
    pub fn allows_fast_math(self) -> bool {
        self.is_instruction()
            && llvm!(core::LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(core::LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathApproxFunc != 0
    }

    /// The type that an `alloca` holds.
    pub fn allocated_type(self) -> Type {
        Type(llvm!(core::LLVMGetAllocatedType(self.0)))
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let (start, len) =
            (llvm!(core::LLVMGetIndices(self.0)), llvm!(core::LLVMGetNumIndices(self.0)));
        unsafe { std::slice::from_raw_parts(start, len as usize) }.to_vec()
    }

    /// Which element of its two operands a `shufflevector` takes for each of its own.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        let element = |index| u32::try_from(llvm!(core::LLVMGetMaskValue(self.0, index))).ok();
        (0..llvm!(core::LLVMGetNumMaskElements(self.0))).map(element).collect()
    }

    /// The values of a `phi`, with the blocks that they come from.
    pub fn incoming(self) -> Vec<(Self, Block)> {
        let pair = |index| {
            let value = Self(llvm!(core::LLVMGetIncomingValue(self.0, index)));
            (value, Block(llvm!(core::LLVMGetIncomingBlock(self.0, index))))
        };
        (0..llvm!(core::LLVMCountIncoming(self.0))).map(pair).collect()
    }

    /// Gives a `phi` its value from `block`.
    pub fn add_incoming(self, mut value: Self, mut block: Block) {
        llvm!(core::LLVMAddIncoming(self.0, &raw mut value.0, &raw mut block.0, 1));
    }

    /// The condition of a conditional branch, or the value that a `switch` is on.
    pub fn condition(self) -> Option<Self> {
        match self.opcode()? {
            Opcode::Br if llvm!(core::LLVMGetNumSuccessors(self.0)) == 2 => {
                Some(Self(llvm!(core::LLVMGetCondition(self.0))))
            }
            Opcode::Switch => Some(self.operand(0)),
            _ => None,
        }
    }

    /// Gives an instruction metadata of the kind `name`, or removes it. Copies of it have that too.
    pub(crate) fn set_mark(self, name: &str, is_marked: bool) {
        let empty = llvm!(core::LLVMMDNodeInContext2(context(), std::ptr::null_mut(), 0));
        let node = llvm!(core::LLVMMetadataAsValue(context(), empty));
        let node = if is_marked { node } else { std::ptr::null_mut() };
        llvm!(core::LLVMSetMetadata(self.0, metadata_kind(name), node));
    }

    pub(crate) fn has_mark(self, name: &str) -> bool {
        !llvm!(core::LLVMGetMetadata(self.0, metadata_kind(name))).is_null()
    }

    /// A number that the result of a call is promised to be below, by a `range` attribute.
    pub(crate) fn promised_limit(self) -> Option<u64> {
        let kind = super::function::attribute_kind("range");
        let callee = self.callee()?;
        let own = llvm!(core::LLVMGetCallSiteEnumAttribute(self.0, 0, kind));
        let range = match own.is_null() {
            true => llvm!(core::LLVMGetEnumAttributeAtIndex(callee.value().0, 0, kind)),
            false => own,
        };
        // The C API cannot read a range, but equal attributes are one object.
        let bits = self.ty().bits().filter(|_| !range.is_null())?;
        let limits = (1..bits.min(32)).flat_map(|power| [1 << power, (1 << power) - 1]);
        limits.into_iter().find(|&limit| {
            (0..2.min(limit)).any(|low| super::function::range(self.ty(), low, limit) == range)
        })
    }

    /// Asks for the loop that the branches `latches` close to be unrolled `times` times, or wholly
    /// if that is zero.
    pub(crate) fn unroll_loop(latches: &[Self], times: u32) {
        let text = |text: &str| {
            llvm!(core::LLVMMDStringInContext2(context(), text.as_ptr().cast(), text.len()))
        };
        let node = |parts: &mut [_]| {
            llvm!(core::LLVMMDNodeInContext2(context(), parts.as_mut_ptr(), parts.len()))
        };
        let request = match times {
            0 => node(&mut [text("llvm.loop.unroll.full")]),
            _ => node(&mut [
                text("llvm.loop.unroll.count"),
                llvm!(core::LLVMValueAsMetadata(Self::u32(times).0)),
            ]),
        };
        // A loop's node starts with itself.
        let placeholder = llvm!(debuginfo::LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        let id = node(&mut [placeholder, request]);
        llvm!(debuginfo::LLVMMetadataReplaceAllUsesWith(placeholder, id));
        let kind = metadata_kind("llvm.loop");
        for latch in latches {
            llvm!(core::LLVMSetMetadata(
                latch.0,
                kind,
                llvm!(core::LLVMMetadataAsValue(context(), id))
            ));
        }
    }
}
