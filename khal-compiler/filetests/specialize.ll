declare i32 @lane() speculatable memory(none)
declare i32 @workgroup() speculatable memory(none)
declare i32 @workgroups() speculatable memory(none)
declare void @khal.fault(i32) noreturn

;; case: a check moves to the precondition
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %end
body:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %i
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: checks
; launch = 100 100 in 2
; launch = 99 100 in 2
; launch = 64 100 in 1
; check: br i1 true, label %load
; check: admits 100 100 in 2.
; nextln: refuses 99 100 in 2.
; nextln: admits 64 100 in 1.

;; case: a check of loaded data stays
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %end
body:
  %byte = load i8, ptr addrspace(1) %input
  %j = zext i8 %byte to i64
  %ok = icmp ult i64 %j, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %j
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: checks
; launch = 1 100
; check: br i1 %ok, label %load
; check: admits

;; case: a buffer that a flag switches off may be empty
define void @kernel(ptr addrspace(1) %input, i64 %len, i32 %flag, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %on = icmp ne i32 %flag, 0
  br i1 %on, label %body, label %end
body:
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %i
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: checks
; launch = 0 0
; launch = 0 1
; check: br i1 true, label %load
; check: admits 0 0.
; nextln: refuses 0 1.

;; case: an index is computed in 32 bits, up to their limit
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %pitch, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %at = mul i64 %i, %pitch
  %ok = icmp ult i64 %at, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %at
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: narrow
; launch = 5 34087042
; launch = 5 34087043
; launch = 5 -3
; launch = 2147483648 1
; check: $(at=$V) = mul nsw i32
; check: icmp ult i32
; check: admits 5 34087042.
; nextln: refuses 5 34087043.
; nextln: admits 5 -3.
; nextln: refuses 2147483648 1.

;; case: a seed is left alone
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %seed, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %key = add i64 %i, %seed
  %hash = mul i64 %key, 7046029254386353131
  %at = lshr i64 %hash, 50
  %ok = icmp ult i64 %at, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %at
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: narrow
; launch = 5 1234567890123
; check: %key = add i64
; check: admits

;; case: a field in the high half of a word does not limit the word
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %pair, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %pitch = lshr i64 %pair, 32
  %at = mul i64 %i, %pitch
  %ok = icmp ult i64 %at, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %at
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: narrow
; launch = 5 42949672963
; check: %pitch = lshr i64
; check: mul nuw nsw i32
; check: admits

;; case: arithmetic on 32 bits is marked where it does not wrap
define void @kernel(ptr addrspace(1) %input, i64 %len, i32 %base, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %sum = add i32 %own, %base
  %at = zext i32 %sum to i64
  %ok = icmp ult i64 %at, %len
  br i1 %ok, label %load, label %fault
load:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %at
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; run: narrow
; launch = 5 100
; launch = 5 2147483640
; check: %sum = add nsw i32
; check: admits
; nextln: refuses

;; case: a loop with a step ends by its value, unless that could wrap
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %step, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %distance = call i64 @llvm.usub.sat.i64(i64 %n, i64 %i)
  %whole = udiv i64 %distance, %step
  %rest = urem i64 %distance, %step
  %has_rest = icmp ne i64 %rest, 0
  %extra = zext i1 %has_rest to i64
  %count = add i64 %whole, %extra
  br label %loop
loop:
  %left = phi i64 [ %count, %entry ], [ %fewer, %body ]
  %at = phi i64 [ %i, %entry ], [ %next, %body ]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %end, label %body
body:
  store volatile i64 %at, ptr addrspace(1) %input
  %fewer = add i64 %left, -1
  %next = add i64 %at, %step
  br label %loop
end:
  ret void
}
; run: steps
; launch = 1 1000 64
; launch = 1 -10 64
; not: udiv
; check: $(done=$V) = icmp uge i64 %at, %n
; nextln: br i1 $done, label %end
; check: admits
; nextln: refuses

;; case: a loop over a slice gets a counter
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %start = addrspacecast ptr addrspace(1) %input to ptr
  %stop = getelementptr i32, ptr %start, i64 %len
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %body ]
  %is_done = icmp eq ptr %p, %stop
  br i1 %is_done, label %end, label %body
body:
  store volatile i32 0, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  br label %loop
end:
  ret void
}
; run: pointers
; not: phi ptr
; check: $(k=$V) = phi i64 [ 0, %entry ]
; check: getelementptr [4 x i8], ptr %start, i64 $k
; check: icmp uge i64 $k, %len

;; case: but not if it could step over its end
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %start = addrspacecast ptr addrspace(1) %input to ptr
  %stop = getelementptr i8, ptr %start, i64 %len
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %body ]
  %is_done = icmp eq ptr %p, %stop
  br i1 %is_done, label %end, label %body
body:
  store volatile i32 0, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  br label %loop
end:
  ret void
}
; run: pointers
; check: %p = phi ptr

;; case: a sum's operand counts as the value that it has, and not as one that is congruent to it
define void @kernel(ptr addrspace(1) %input, i64 %len, i32 %e, i32 %d, i32 %c, ptr addrspace(1) %status, i32 %launch) {
entry:
  %own = call i32 @lane()
  %sum = add i32 %own, %e
  %by = and i32 %d, 31
  %u = shl i32 %sum, %by
  %positive = icmp sgt i32 %u, -1
  br i1 %positive, label %body, label %end
body:
  %v = add i32 %u, %c
  %i = sext i32 %v to i64
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %i
  store volatile i32 0, ptr addrspace(1) %p
  br label %end
end:
  ret void
}
; run: narrow
; launch = 8 3 1 -5
; launch = 8 -1610612736 1 1610612736
; check: %v = add nsw i32
; check: admits
; nextln: refuses

;; case: a loop over a small local array is to be unrolled in full
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %w = alloca [64 x i32]
  br label %loop
loop:
  %t = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load i64, ptr addrspace(1) %input
  %p = getelementptr i32, ptr %w, i64 %t
  store volatile i32 0, ptr %p
  %next = add nuw i64 %t, 1
  %more = icmp ult i64 %t, 63
  br i1 %more, label %loop, label %end
end:
  ret void
}
; run: local_arrays
; check: "llvm.loop.unroll.count", i32 64

;; case: one over a large array is not
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %w = alloca [200 x i32]
  br label %loop
loop:
  %t = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load i64, ptr addrspace(1) %input
  %p = getelementptr i32, ptr %w, i64 %t
  store volatile i32 0, ptr %p
  %next = add nuw i64 %t, 1
  %more = icmp ult i64 %t, 199
  br i1 %more, label %loop, label %end
end:
  ret void
}
; run: local_arrays
; not: llvm.loop

;; case: nor is one whose index is data
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %w = alloca [64 x i32]
  br label %loop
loop:
  %t = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load i64, ptr addrspace(1) %input
  %p = getelementptr i32, ptr %w, i64 %data
  store volatile i32 0, ptr %p
  %next = add nuw i64 %t, 1
  %more = icmp ult i64 %t, 63
  br i1 %more, label %loop, label %end
end:
  ret void
}
; run: local_arrays
; not: llvm.loop

;; case: groups of four words ask for an aligned buffer
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %start = addrspacecast ptr addrspace(1) %input to ptr
  %p = getelementptr [4 x i32], ptr %start, i64 %i
  %q = getelementptr i8, ptr %p, i64 8
  store volatile i32 0, ptr %p, align 4
  store volatile i32 0, ptr %q, align 4
  ret void
}
; run: alignment
; launch = @272 1
; launch = @264 1
; check: align 16 %input
; check: ptr %p, align 16
; nextln: ptr %q, align 8
; check: admits
; nextln: refuses

;; case: a pointer that walks by chunks is as aligned as its step
define void @kernel(ptr addrspace(1) %input, i64 %len, i1 %more, ptr addrspace(1) %status, i32 %launch) {
entry:
  %own = call i32 @lane()
  %i = zext i32 %own to i64
  %start = addrspacecast ptr addrspace(1) %input to ptr
  %row = getelementptr [64 x i32], ptr %start, i64 %i
  br label %loop
loop:
  %p = phi ptr [ %row, %entry ], [ %next, %loop ]
  %q = getelementptr i8, ptr %p, i64 4
  store volatile i32 0, ptr %p, align 4
  store volatile i32 0, ptr %q, align 4
  %next = getelementptr i8, ptr %p, i64 24
  br i1 %more, label %loop, label %end
end:
  ret void
}
; run: alignment
; check: align 8 %input
; check: ptr %p, align 8
; nextln: ptr %q, align 4

;; case: groups of three do not
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %start = addrspacecast ptr addrspace(1) %input to ptr
  %p = getelementptr [3 x i32], ptr %start, i64 %i
  %q = getelementptr i8, ptr %p, i64 8
  store volatile i32 0, ptr %p, align 4
  store volatile i32 0, ptr %q, align 4
  ret void
}
; run: alignment
; launch = @4 1
; check: ptr %p, align 4
; check: admits

;; case: a freeze goes with the flags before it, unless it freezes memory
define void @kernel(ptr addrspace(1) %input, i64 %len, i1 %some, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %chosen = select i1 %some, i64 %i, i64 undef
  %next = add nuw i64 %chosen, 1
  %frozen = freeze i64 %next
  store volatile i64 %frozen, ptr addrspace(1) %input
  %loaded = load i64, ptr addrspace(1) %input
  %kept = freeze i64 %loaded
  store volatile i64 %kept, ptr addrspace(1) %input
  ret void
}
; run: undefined
; not: disjoint
; check: select i1 %some, i64 $V, i64 0
; nextln: %next = add i64
; nextln: store volatile i64 %next
; check: %kept = freeze

;; case: a counter has the width of the pointer that it replaces
; wasm32
define void @kernel(ptr addrspace(1) %input, i32 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %start = addrspacecast ptr addrspace(1) %input to ptr
  %stop = getelementptr i32, ptr %start, i32 %len
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %body ]
  %is_done = icmp eq ptr %p, %stop
  br i1 %is_done, label %end, label %body
body:
  store volatile i32 0, ptr %p
  %next = getelementptr i8, ptr %p, i32 4
  br label %loop
end:
  ret void
}
; run: pointers
; not: phi ptr
; check: $(k=$V) = phi i32 [ 0, %entry ]
; check: getelementptr [4 x i8], ptr %start, i32 $k
; check: icmp uge i32 $k, %len
