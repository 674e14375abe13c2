; An atomic's operands are its pointer, its scope (1 for the device, 2 for the workgroup) and its
; semantics, of which 32768 is Volatile.
@shared = addrspace(3) global [4 x i32] undef, align 16

;; case: atomic loads, stores and compare-exchanges are volatile
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %a = load atomic i32, ptr addrspace(1) %out syncscope("device") monotonic, align 4
  %b = load atomic i32, ptr addrspace(3) @shared syncscope("block") monotonic, align 4
  store atomic i32 1, ptr addrspace(1) %out syncscope("device") monotonic, align 4
  %c = cmpxchg ptr addrspace(1) %out, i32 5, i32 6 syncscope("device") monotonic monotonic
  ret void
}
; check: AtomicLoad $V 1 32768
; check: AtomicLoad $V 2 32768
; check: AtomicStore $V 1 32768 1
; check: AtomicCompareExchange $V 1 32768 32768 6 5

;; case: an update is volatile only where a loop can wait on its result
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %ticket = atomicrmw add ptr addrspace(1) %out, i32 7 monotonic
  br label %loop
loop:
  %unused = atomicrmw xor ptr addrspace(1) %out, i32 8 monotonic
  %seen = atomicrmw or ptr addrspace(1) %out, i32 0 monotonic
  %more = icmp ne i32 %seen, %ticket
  br i1 %more, label %loop, label %done
done:
  ret void
}
; check: AtomicIAdd $V 1 0 7
; check: AtomicXor $V 1 0 8
; check: AtomicOr $V 1 32768 0

;; case: a volatile access gets past the caches, and a plain one need not
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %a = load volatile i32, ptr addrspace(1) %out, align 4
  store volatile i32 %a, ptr addrspace(3) @shared, align 4
  %b = load volatile i8, ptr addrspace(3) @shared, align 1
  store i32 9, ptr addrspace(1) %out, align 4
  ret void
}
; check: Load $V MemoryAccess(VOLATILE | ALIGNED | MAKE_POINTER_VISIBLE | NON_PRIVATE_POINTER) 4 1
; check: MemoryAccess(VOLATILE | MAKE_POINTER_AVAILABLE | NON_PRIVATE_POINTER) 2
; check: AtomicLoad $V 2 32768
; check: MemoryAccess(ALIGNED | NON_PRIVATE_POINTER) 4

;; case: an atomic on a byte is a loop on the word around it
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %a = atomicrmw add ptr addrspace(1) %out, i8 1 monotonic, align 1
  ret void
}
; check: LoopMerge
; check: AtomicCompareExchange

;; case: an input is not writable, and its loads are private
define void @kernel(ptr addrspace(1) %in, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %a = load i32, ptr addrspace(1) %in, align 4
  ret void
}
; check: NonWritable
; check: MemoryAccess(ALIGNED) 4

;; case: bytes in a buffer need a feature
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  store i8 1, ptr addrspace(1) %out, align 1
  ret void
}
; check: requirements: [storageBuffer8BitAccess]

;; case: a byte of workgroup memory is written without touching its neighbours
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  store i8 1, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @shared, i32 1), align 1
  ret void
}
; check: ShiftLeftLogical 255 8
; check: AtomicAnd
; nextln: AtomicOr
; check: requirements: []
; nextln: workgroup memory: 16

;; case: a local in the driver's buffer is an array of words too
declare ptr @khal.shader.private_array(i64, i64, i64)
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  %table = call ptr @khal.shader.private_array(i64 0, i64 1048576, i64 16384)
  store i8 1, ptr %table, align 1
  ret void
}
; check: UConvert spec4
; nextln: UConvert spec5
; check: IMul $V 1048576
; check: IMul $V 16384
; check: Load $V MemoryAccess(ALIGNED) 4
; check: Store $V $V MemoryAccess(ALIGNED) 4
; check: requirements: []

;; case: a pointer with two origins is tested for each
define void @kernel(ptr addrspace(1) %out, i64 %n, i1 %c, ptr addrspace(1) %status, i32 %launch) {
  %local = alloca i32
  %buffer = addrspacecast ptr addrspace(1) %out to ptr
  %either = select i1 %c, ptr %local, ptr %buffer
  store i32 1, ptr %either, align 4
  ret void
}
; check: $(is_local=$V) = IEqual $V 2113929216
; check: BranchConditional $is_local
; not: ConvertUToPtr
; check: Store
; check: BranchConditional
; check: ConvertUToPtr

;; case: narrow integers are kept extended with zeros
define void @kernel(i8 %x, ptr addrspace(1) %status, i32 %launch) {
  %sum = add i8 %x, 3
  %less = icmp slt i8 %sum, 0
  ret void
}
; check: $(sum=$V) = IAdd $V 3
; nextln: $(kept=$V) = BitwiseAnd $sum 255
; nextln: ShiftLeftLogical $kept 24
; nextln: ShiftRightArithmetic $V 24
; check: SLessThan

;; case: a signed remainder is made from the quotient
define void @kernel(i32 %x, ptr addrspace(1) %status, i32 %launch) {
  %rest = srem i32 %x, 7
  ret void
}
; check: $(quotient=$V) = SDiv $(x=$V) 7
; nextln: $(multiple=$V) = IMul $quotient 7
; nextln: ISub $x $multiple

;; case: only exact arithmetic forbids contraction
define void @kernel(float %x, ptr addrspace(1) %status, i32 %launch) {
  %exact = fmul float %x, %x
  %fast = fadd fast float %x, %x
  ret void
}
; check: Decorate $(exact=$V) NoContraction
; not: NoContraction
; check: $exact = FMul

;; case: a table is read from the driver's buffer, if it gives one
@table = constant [64 x i32] zeroinitializer
define void @kernel(i32 %i, ptr addrspace(1) %status, i32 %launch) {
  %p = getelementptr i32, ptr @table, i32 %i
  %a = load i32, ptr %p
  ret void
}
; check: Name $V "khal.table"
; check: NonWritable
; check: spec21 defaults to 0
; check: Variable Private
; check: BranchConditional
; check: ConvertUToPtr
; check: requirements: []

;; case: a table over SPIR-V's limit needs that buffer
@table = constant [260004 x i8] zeroinitializer
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  %a = load i32, ptr @table
  ret void
}
; not: Variable Private
; check: requirements: [constant-tables]

;; case: the device's own multiply-add has a constant that says whether it is exact
declare i1 @khal.shader.is_fused()
declare float @khal.shader.multiply_add.float(float, float, float)
define void @kernel(float %x, ptr addrspace(1) %status, i32 %launch) {
  %is_fused = call i1 @khal.shader.is_fused()
  %minus = fneg float %x
  %sum = call float @khal.shader.multiply_add.float(float %minus, float %x, float %x)
  %kept = fneg float %sum
  %chosen = select i1 %is_fused, float %kept, float %x
  ret void
}
; check: spec18 defaults to 0
; check: INotEqual spec18 0
; check: FNegate
; check: BitwiseXor $V 2147483648
