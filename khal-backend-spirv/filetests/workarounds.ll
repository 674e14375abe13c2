; What `emit` does about bugs of drivers. `spec2` is the level for lavapipe, and a right shift by 31
; makes the zero that drivers cannot constant-fold.
declare void @khal.shader.workgroup_barrier.workgroup.0x6108()
declare void @khal.shader.workgroup_barrier.workgroup.0x6148()
declare void @khal.shader.subgroup_barrier.subgroup.0x6108()
declare void @khal.shader.fence.device.0x6148()

;; case: NVIDIA's flags are on by default, and each idiom has its own
declare i1 @khal.shader.must_hide_three_way_comparison()
declare i1 @khal.shader.must_hide_saturation()
declare i1 @khal.shader.must_hide_byte_swap()
define void @kernel(i64 %x, ptr addrspace(1) %status, i32 %launch) {
  %large = alloca [1020 x i32]
  %a = call i1 @khal.shader.must_hide_three_way_comparison()
  %b = call i1 @khal.shader.must_hide_saturation()
  %rest = urem i64 %x, 1021
  %c = call i1 @khal.shader.must_hide_byte_swap()
  ret void
}
; not: spec2
; check: spec10 defaults to 1
; check: ClearLargeLocals = INotEqual spec10 0
; check: spec6 defaults to 1
; nextln: HideThreeWayComparisons = INotEqual spec6 0
; check: spec7 defaults to 1
; nextln: HideSaturation = INotEqual spec7 0
; check: spec8 defaults to 1
; nextln: HideDivisions = INotEqual spec8 0
; check: spec9 defaults to 1
; nextln: HideByteSwaps = INotEqual spec9 0
; not: spec2

;; case: lavapipe's flags are off by default, and each level turns on those of its versions
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  store i32 1, ptr addrspace(1) %out
  call void @khal.shader.subgroup_barrier.subgroup.0x6108()
  ret void
}
; check: spec16 defaults to 0
; check: DivergentAddresses = INotEqual spec16 0
; nextln: spec2 defaults to 0
; nextln: $(new=$V) = SpecConstantOp IEqual spec2 1
; nextln: DivergentAddresses = LogicalOr DivergentAddresses $new
; not: DivergentAddresses
; check: spec11 defaults to 0
; nextln: FenceForSubgroupBarrier = INotEqual spec11 0
; nextln: FenceForSubgroupBarrier = LogicalOr FenceForSubgroupBarrier $new
; nextln: $(old=$V) = SpecConstantOp IEqual spec2 2
; nextln: FenceForSubgroupBarrier = LogicalOr FenceForSubgroupBarrier $old
; nextln: spec15 defaults to 0
; nextln: OmitFences = INotEqual spec15 0
; nextln: OmitFences = LogicalOr OmitFences $old
; nextln: !OmitFences = LogicalNot OmitFences

;; case: lavapipe: each loop has its own exit that is never taken, and only the outermost records a cut
define void @kernel(i1 %a, i1 %b, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %a, label %inner, label %latch
latch:
  br i1 %b, label %outer, label %done
done:
  ret void
}
; check: $(token=$V) = IAdd $V 1
; check: LoopMerge
; check: Store $(left=$V) 0
; check: $(never=$V) = IEqual $V 2147483648
; nextln: LogicalAnd KeepLoopExitPhis $never
; check: Store $left $token
; check: IEqual $V 2147483649
; not: AtomicExchange
; check: Store $left 0
; not: AtomicExchange
; check: $(last=$V) = Load $left
; nextln: $(is_cut=$V) = INotEqual $last $token
; nextln: LogicalAnd DetectLoopLimit $is_cut
; check: AtomicExchange
; check: AtomicIAdd
; check: Return

;; case: lavapipe: with barriers, an inner loop records its own cut
define void @kernel(i1 %a, i1 %b, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %a, label %inner, label %latch
latch:
  call void @khal.shader.workgroup_barrier.workgroup.0x6148()
  br i1 %b, label %outer, label %done
done:
  ret void
}
; check: AtomicExchange
; check: ControlBarrier
; check: AtomicExchange

;; case: lavapipe: a compare-exchange loop is guarded like any other
@sum = addrspace(3) global float undef
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  %old = atomicrmw fadd ptr addrspace(3) @sum, float 1.0 syncscope("block") monotonic
  ret void
}
; check: IEqual $V 2147483648
; check: AtomicCompareExchange
; check: AtomicExchange

;; case: a kernel with no loop, no buffer and whole subgroups has nothing for lavapipe
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  ret void
}
; not: spec

;; case: lavapipe: the spare lanes of a partial subgroup return
; workgroup_size = 20
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  ret void
}
; check: $(spare=$V) = UGreaterThanEqual $V 20
; nextln: $(leaves=$V) = LogicalAnd ReturnPaddingLanes $spare
; check: BranchConditional $leaves
; nextln: Label
; nextln: Return

;; case: lavapipe: a subgroup barrier is a fence
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  call void @khal.shader.subgroup_barrier.subgroup.0x6108()
  ret void
}
; check: BranchConditional FenceForSubgroupBarrier
; check: MemoryBarrier 3 24840
; check: ControlBarrier 3 3 24840

;; case: Mesa 22: a fence is left out, and a barrier orders all memory
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  call void @khal.shader.fence.device.0x6148()
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  ret void
}
; check: BranchConditional !OmitFences
; check: MemoryBarrier 1 24904
; check: BranchConditional !OmitFences
; check: ControlBarrier 2 2 24840
; check: ControlBarrier 2 2 24904

;; case: a barrier that orders all memory needs no second form
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  call void @khal.shader.workgroup_barrier.workgroup.0x6148()
  ret void
}
; not: spec
; check: ControlBarrier 2 2 24904
; not: ControlBarrier

;; case: Mesa 26: a buffer's address seems to differ between lanes
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
; check: $(address=$V) = Select DivergentAddresses
; check: ConvertUToPtr $address

;; case: Mesa 22: a sign is extended to 64 bits by shifts
define void @kernel(i32 %x, ptr addrspace(1) %status, i32 %launch) {
  %wide = sext i32 %x to i64
  ret void
}
; not: SConvert
; check: ShiftRightArithmetic $V 32
; not: SConvert

;; case: Mesa 22: a zero is hidden in exact arithmetic alone
define void @kernel(float %x, ptr addrspace(1) %status, i32 %launch) {
  %exact = fadd float %x, 0.0
  %fast = fmul fast float %x, 0.0
  ret void
}
; check: ShiftRightLogical $V 31
; check: FAdd $V $V
; nextln: FMul $V 0

;; case: NVIDIA: the carry of a 64-bit sum is hidden, and so is the limit that it chooses
define void @kernel(i64 %x, i64 %y, ptr addrspace(1) %status, i32 %launch) {
  %sum = add i64 %x, %y
  %carry = icmp ult i64 %sum, %x
  %saturated = select i1 %carry, i64 -1, i64 %sum
  ret void
}
; check: $(carry=$V) = ULessThan
; check: $(opaque=$V) = ShiftRightLogical $V 31
; nextln: $(zero=$V) = Select HideSaturation $opaque 0
; nextln: $(never=$V) = INotEqual $zero 0
; nextln: $(hidden=$V) = LogicalNotEqual $carry $never
; check: Select HideSaturation
; check: $(limit=$V) = BitwiseXor 18446744073709551615
; nextln: Select $hidden $limit

;; case: at 32 bits neither is
define void @kernel(i32 %x, i32 %y, ptr addrspace(1) %status, i32 %launch) {
  %sum = add i32 %x, %y
  %carry = icmp ult i32 %sum, %x
  %saturated = select i1 %carry, i32 -1, i32 %sum
  ret void
}
; check: $(carry=$V) = ULessThan
; nextln: Select $carry 4294967295

;; case: NVIDIA: the result of a 64-bit division is hidden, and that of a 32-bit one is not
define void @kernel(i64 %x, i32 %y, ptr addrspace(1) %status, i32 %launch) {
  %rest = urem i64 %x, 1021
  %quotient = sdiv i64 %x, 7
  %narrow = udiv i32 %y, 7
  ret void
}
; check: $(rest=$V) = UMod
; check: Select HideDivisions
; check: BitwiseXor $rest
; check: $(quotient=$V) = SDiv
; check: Select HideDivisions
; check: BitwiseXor $quotient
; check: UDiv
; not: BitwiseXor

;; case: NVIDIA: a float's conversion to 64 bits is hidden, and one to 32 bits is not
define void @kernel(float %x, ptr addrspace(1) %status, i32 %launch) {
  %wide = fptoui float %x to i64
  %narrow = fptosi float %x to i32
  ret void
}
; check: $(wide=$V) = ConvertFToU
; check: $(zero=$V) = Select HideConversions
; check: ShiftRightLogical $wide $zero
; check: ConvertFToS
; not: ShiftRightLogical

;; case: NVIDIA: a 64-bit minimum is hidden in a difference, and nowhere else
define void @kernel(i64 %x, i64 %y, ptr addrspace(1) %status, i32 %launch) {
  %less = icmp ult i64 %y, %x
  %least = select i1 %less, i64 %y, i64 %x
  %rest = sub i64 %x, %least
  %most = select i1 %less, i64 %x, i64 %y
  %product = mul i64 %rest, %most
  ret void
}
; check: Select HideSaturation
; check: $(hidden=$V) = BitwiseXor
; nextln: ISub $V $hidden
; not: BitwiseXor

;; case: NVIDIA: a conversion to a half is hidden
declare i32 @khal.shader.pack_half(float)
define void @kernel(float %x, ptr addrspace(1) %status, i32 %launch) {
  %half = call i32 @khal.shader.pack_half(float %x)
  ret void
}
; check: $(half=$V) = ExtInst
; check: $(zero=$V) = Select HideHalves
; check: BitwiseXor $half $zero

;; case: NVIDIA: nothing is undefined, and an undefined 64-bit value is 1
define void @kernel(i1 %c, ptr addrspace(1) %status, i32 %launch) {
  %wide = select i1 %c, i64 poison, i64 5
  %narrow = select i1 %c, i32 undef, i32 5
  ret void
}
; not: Undef
; check: Select $V 1 5
; nextln: Select $V 0 5

;; case: NVIDIA: a small array starts as zeros by an initialiser, and a larger one by a loop
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  %small = alloca [4 x i32]
  %large = alloca [1020 x i32]
  ret void
}
; check: $(zeros=$V) = ConstantNull
; check: TypeArray $V 1024
; not: ConstantNull
; check: Variable Function $zeros
; nextln: $(large=$V) = Variable Function
; not: Function $zeros
; check: BranchConditional ClearLargeLocals
; check: LoopMerge
; check: $(word=$V) = AccessChain $large
; nextln: Store $word 0
; check: IEqual $V 4096
