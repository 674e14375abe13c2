declare void @khal.fault(i32) noreturn
declare void @barrier() convergent
declare i64 @llvm.umin.i64(i64, i64)
declare void @llvm.assume(i1)

;; case: two checks become one branch, and the fault finds the first that failed
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault0
first:
  %x = load i32, ptr %p
  br i1 %b, label %fault1, label %second
second:
  store i32 %x, ptr %p
  ret void
fault0:
  call void @khal.fault(i32 10)
  unreachable
fault1:
  call void @khal.fault(i32 11)
  unreachable
}
; check: $(not_b=$V) = xor i1 %b, true
; nextln: $(ok=$V) = select i1 %a, i1 $not_b, i1 false
; nextln: br i1 $ok, label %entry, label $V
; not: br i1
; check: $(site=$V) = select i1 %a, i32 11, i32 10
; nextln: call void @khal.fault(i32 $site)

;; case: a condition is hoisted with its arithmetic, which loses `noundef`
define void @kernel(i64 %i, i64 %len) {
entry:
  %a = icmp ule i64 %i, %len
  br i1 %a, label %first, label %fault
first:
  %rest = sub nuw i64 %len, %i
  %n = call noundef i64 @llvm.umin.i64(i64 noundef %rest, i64 8)
  %b = icmp ugt i64 %n, 2
  br i1 %b, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: $(rest=$V) = sub nuw i64 %len, %i
; nextln: $(n=$V) = call i64 @llvm.umin.i64(i64 $rest, i64 8)
; nextln: $(b=$V) = icmp ugt i64 $n, 2
; nextln: select i1 $V, i1 $b, i1 false

;; case: a check on a loaded value stays
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  %c = load i1, ptr %p
  br i1 %c, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %c, label %second, label %fault

;; case: a division that the first check guards is not speculated
define void @kernel(i32 %n, i1 %a) {
entry:
  br i1 %a, label %first, label %fault
first:
  %q = udiv i32 7, %n
  %c = icmp ult i32 %q, 3
  br i1 %c, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %c, label %second, label %fault

;; case: a signed division by -1 is not speculated
define void @kernel(i32 %n, i1 %a) {
entry:
  br i1 %a, label %first, label %fault
first:
  %q = sdiv i32 %n, -1
  %c = icmp ult i32 %q, 3
  br i1 %c, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %c, label %second, label %fault

;; case: a `freeze` is not copied, since the copy could differ
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  %c = freeze i1 %b
  br i1 %c, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %c, label %second, label %fault

;; case: no check moves above a barrier
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  call void @barrier()
  br i1 %b, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %b, label %second, label %fault

;; case: no check moves above an atomic
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  store atomic i32 1, ptr %p release, align 4
  br i1 %b, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %b, label %second, label %fault

;; case: a check moves above a plain store and a hint
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  store i32 1, ptr %p
  call void @llvm.assume(i1 %a)
  br i1 %b, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: select i1 %a, i1 %b, i1 false

;; case: a check in a short `if` is guarded by the condition of the `if`
define void @kernel(ptr %p, i1 %a, i1 %skip, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  br i1 %skip, label %join, label %then
then:
  br i1 %b, label %join, label %fault
join:
  store i32 0, ptr %p
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: $(taken=$V) = xor i1 %skip, true
; nextln: $(edge=$V) = select i1 true, i1 $taken, i1 false
; nextln: $(reached=$V) = select i1 $edge, i1 true, i1 false
; nextln: $(passes=$V) = select i1 $reached, i1 %b, i1 true
; nextln: select i1 %a, i1 $passes, i1 false

;; case: a check stays in an `if` whose condition is loaded
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  %skip = load i1, ptr %p
  br i1 %skip, label %join, label %then
then:
  br i1 %b, label %join, label %fault
join:
  store i32 0, ptr %p
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %b, label %join, label %fault

;; case: a check stays behind an early return
define void @kernel(i1 %a, i1 %done, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  br i1 %done, label %exit, label %rest
rest:
  br i1 %b, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %b, label %exit, label %fault

;; case: a check that `continue` skips is guarded, though it post-dominates the branch
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br label %header
header:
  %skip = load i1, ptr %p
  br i1 %skip, label %latch, label %first
first:
  br i1 %a, label %second, label %fault
second:
  br i1 %b, label %test, label %fault
test:
  %done = load i1, ptr %p
  br i1 %done, label %exit, label %latch
latch:
  br label %header
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: $(skip=$V) = load i1
; nextln: xor i1 $skip, true
; check: $(a=$V) = select i1 $V, i1 %a, i1 true
; nextln: $(b=$V) = select i1 $V, i1 %b, i1 true
; nextln: select i1 $a, i1 $b, i1 false

;; case: a lane that enters an endless loop does not fail the check on the other side
define void @kernel(ptr %p, i1 %a, i1 %forever, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  br i1 %forever, label %spin, label %rest
spin:
  store volatile i32 0, ptr %p
  br label %spin
rest:
  br i1 %b, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: xor i1 %forever, true
; check: $(b=$V) = select i1 $V, i1 %b, i1 true
; nextln: select i1 %a, i1 $b, i1 false

;; case: a check after a loop stays out of it
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br label %header
header:
  br i1 %a, label %latch, label %fault
latch:
  %more = load i1, ptr %p
  br i1 %more, label %header, label %after
after:
  br i1 %b, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; not: select
; check: br i1 %b, label %exit, label %fault

;; case: a check on the back edge still goes to the start of a header that was split
define void @kernel(ptr %p, i1 %a, i1 %b, i1 %d) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ 1, %latch ]
  br i1 %a, label %first, label %fault
first:
  br i1 %b, label %test, label %fault
test:
  %done = load i1, ptr %p
  br i1 %done, label %exit, label %second
second:
  %c = load i1, ptr %p
  br i1 %c, label %latch, label %fault
latch:
  br i1 %d, label %header, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: entry:
; nextln: br label $(start=$V)
; check: select i1 %a, i1 %b, i1 false
; check: select i1 $V, i1 %d, i1 false
; check: latch:
; nextln: br label $start

;; case: no check overtakes the fault of a `switch`
define void @kernel(i32 %kind, i1 %a, i1 %b) {
entry:
  switch i32 %kind, label %fault [ i32 0, label %first
                                   i32 70, label %first ]
first:
  br i1 %a, label %second, label %fault
second:
  br i1 %b, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: entry:
; nextln: switch i32 %kind
; check: select i1 %a, i1 %b, i1 false

;; case: no check overtakes a fault whose site is not a constant
define void @kernel(i32 %site, i1 %fine, i1 %a, i1 %b) {
entry:
  br i1 %fine, label %first, label %other
first:
  br i1 %a, label %second, label %fault
second:
  br i1 %b, label %exit, label %fault
exit:
  ret void
other:
  call void @khal.fault(i32 %site)
  unreachable
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: entry:
; nextln: br i1 %fine, label $V, label %other
; check: select i1 %a, i1 %b, i1 false

;; case: the lowest and the highest index into a buffer imply those between
define void @kernel(ptr addrspace(1) %buffer, i64 %len, i64 %i, ptr %status, i32 %launch) {
entry:
  %ok0 = icmp ult i64 %i, %len
  br i1 %ok0, label %check1, label %fault
check1:
  %i1 = add nuw i64 %i, 1
  %ok1 = icmp ult i64 %i1, %len
  br i1 %ok1, label %check2, label %fault
check2:
  %i2 = add nuw i64 %i, 2
  %ok2 = icmp ult i64 %i2, %len
  br i1 %ok2, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: $(low=$V) = icmp ult i64 %i, %len
; nextln: $(high=$V) = add i64 %i, 2
; nextln: $(ok=$V) = icmp ult i64 $high, %len
; nextln: $(all=$V) = select i1 $low, i1 $ok, i1 false
; nextln: br i1 $all

;; case: they are tested before a condition that may rely on the check that they replace
define void @kernel(ptr addrspace(1) %buffer, i64 %len, i64 %i, i1 %other, ptr %status, i32 %launch) {
entry:
  %ok0 = icmp ult i64 %i, %len
  br i1 %ok0, label %check1, label %fault
check1:
  %i1 = add nuw i64 %i, 1
  %ok1 = icmp ult i64 %i1, %len
  br i1 %ok1, label %check2, label %fault
check2:
  br i1 %other, label %check3, label %fault
check3:
  %i2 = add nuw i64 %i, 2
  %ok2 = icmp ult i64 %i2, %len
  br i1 %ok2, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: add i64 %i, 2
; nextln: $(ok=$V) = icmp
; nextln: $(bounds=$V) = select i1 $V, i1 $ok, i1 false
; nextln: select i1 $bounds, i1 %other, i1 false

;; case: they lose `nuw`, which may rest on the check that they replace
define void @kernel(ptr addrspace(1) %buffer, i64 %len, i64 %i, ptr %status, i32 %launch) {
entry:
  %i2 = add nuw i64 %i, 2
  %ok2 = icmp ult i64 %i2, %len
  br i1 %ok2, label %check1, label %fault
check1:
  %i3 = add nuw i64 %i, 3
  %ok3 = icmp ult i64 %i3, %len
  br i1 %ok3, label %check2, label %fault
check2:
  %i1 = add nuw i64 %i, 1
  %ok1 = icmp ult i64 %i1, %len
  br i1 %ok1, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: add i64 %i, 1
; nextln: icmp
; nextln: add i64 %i, 3

;; case: any other length may be near 2^64, so every check against it stays
define void @kernel(i64 %len, i64 %i, ptr %status, i32 %launch) {
entry:
  %ok0 = icmp ult i64 %i, %len
  br i1 %ok0, label %check1, label %fault
check1:
  %i1 = add nuw i64 %i, 1
  %ok1 = icmp ult i64 %i1, %len
  br i1 %ok1, label %check2, label %fault
check2:
  %i2 = add nuw i64 %i, 2
  %ok2 = icmp ult i64 %i2, %len
  br i1 %ok2, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: add nuw i64 %i, 1
; check: add nuw i64 %i, 2
; check: select
; nextln: select
; nextln: br i1

;; case: a check passes an `if` on a loaded value that has no check, and arithmetic that is not speculated
declare float @costly(float) memory(none) willreturn
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fault
first:
  %x = load float, ptr %p
  %is_large = fcmp ogt float %x, 1.0
  br i1 %is_large, label %slow, label %join
slow:
  %y = call float @costly(float %x)
  %is_huge = fcmp ogt float %y, 1.0
  br i1 %is_huge, label %slower, label %inner_join
slower:
  br label %inner_join
inner_join:
  br label %join
join:
  br i1 %b, label %second, label %fault
second:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: select i1 %a, i1 %b, i1 false
; not: br i1 %b

;; case: a check stays if its path condition would need that loaded value
define void @kernel(ptr %p, i1 %a, i1 %b, i1 %c, i1 %d) {
entry:
  br i1 %a, label %first, label %fault
first:
  br i1 %c, label %inner, label %exit
inner:
  br i1 %d, label %read, label %other
other:
  br i1 %c, label %check, label %exit
read:
  %loaded = load i1, ptr %p
  br i1 %loaded, label %left, label %right
left:
  br label %check
right:
  br label %check
check:
  br i1 %b, label %exit, label %fault
exit:
  store i8 0, ptr %p
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: check:
; nextln: br i1 %b

;; case: the merged fault has the words of the first check that fails, through a phi too
declare void @khal.fault_with(i32, i64, i64, i64, i64)
define void @kernel(i64 %i, i64 %j, i64 %n, ptr addrspace(1) %status, i32 %launch) {
start:
  %first = icmp ult i64 %i, %n
  br i1 %first, label %next, label %fault
next:
  %second = icmp ult i64 %j, %n
  br i1 %second, label %end, label %fault
fault:
  %index = phi i64 [%i, %start], [%j, %next]
  %twice = shl i64 %index, 1
  call void @khal.fault_with(i32 3, i64 %twice, i64 undef, i64 undef, i64 undef)
  unreachable
end:
  ret void
}
; check: $(later=$V) = shl i64 %j, 1
; check: $(earlier=$V) = shl i64 %i, 1
; check: $(word=$V) = select i1 $V, i64 $later, i64 $earlier
; nextln: , i64 $word, i64 undef

;; case: a fault that follows a print's store is not merged
define void @kernel(i1 %a, i1 %b, ptr addrspace(1) %status, i32 %launch) {
  br i1 %a, label %next, label %fault
next:
  br i1 %b, label %end, label %printing
fault:
  call void @khal.fault(i32 1)
  unreachable
printing:
  store atomic i32 1, ptr addrspace(1) %status monotonic, align 4
  call void @khal.fault(i32 2)
  unreachable
end:
  ret void
}
; check: br i1 %b, label %end, label %printing

;; case: with a 32-bit length, a check of `i - 1` does not stand for that of `i + 1`
; wasm32
define void @kernel(ptr addrspace(1) %buffer, i32 %len, i32 %i, ptr %status, i32 %launch) {
entry:
  %before = add i32 %i, -1
  %ok0 = icmp ult i32 %before, %len
  br i1 %ok0, label %check1, label %fault
check1:
  %ok1 = icmp ult i32 %i, %len
  br i1 %ok1, label %check2, label %fault
check2:
  %after = add i32 %i, 1
  %ok2 = icmp ult i32 %after, %len
  br i1 %ok2, label %exit, label %fault
exit:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: $(after=$V) = add i32 %i, 1
; check: icmp ult i32 $after, %len
; check: br i1
