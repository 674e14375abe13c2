declare void @khal.fault(i32) noreturn
declare void @barrier() convergent

;; case: the check moves before the loop, and a rolled copy keeps it
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %index = mul i64 %k, %stride
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; check: %ok = icmp
; nextln: br label %latch
; check: $(within=$V) = icmp ult i64 $V, %len
; check: $(passes=$V) = and i1 $V, $within
; nextln: br i1 $passes, label %loop, label $V
; not: label %fault
; check: = phi i32 [ %total, %latch ], [ $V, $V ]
; check: label %fault
; check: !llvm.loop
; check: "llvm.loop.unroll.count", i32 1

;; case: an invariant that may be poison is frozen
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  %twice = shl nuw i64 %stride, 1
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %index = mul i64 %k, %twice
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; check: freeze i64 %twice

;; case: a check that LLVM has made an inequality moves too
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %index = add i64 %k, 0
  %out = icmp eq i64 %k, %len
  br i1 %out, label %fault, label %latch
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; check: icmp ult i64 $V, %len
; check: !prof

;; case: a test for zero stays, since every bound would fail it
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %index = add i64 %k, 1
  %out = icmp eq i64 %index, 0
  br i1 %out, label %fault, label %latch
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; not: !prof

;; case: so does a check under a test of the counter
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %index = add i64 %k, -1
  %later = icmp ne i64 %k, 0
  br i1 %later, label %check, label %latch
check:
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; not: !prof

;; case: a loop with a barrier is not copied
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  call void @barrier()
  %index = mul i64 %k, %stride
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; not: !prof

;; case: nor one that reads an atomic
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %seen = load atomic i32, ptr addrspace(1) %status acquire, align 4
  store i32 %seen, ptr addrspace(1) %status
  %index = mul i64 %k, %stride
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; not: !prof

;; case: the load of an index is marked, and its check stays
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %q = getelementptr i32, ptr addrspace(1) %input, i64 %k
  %c = load i32, ptr addrspace(1) %q, align 4
  %index = zext i32 %c to i64
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; check: %c = load i32, ptr addrspace(1) %q, align 4, !khal.safe
; check: br i1 %ok, label %latch, label %fault
; check: !prof
; not: !khal.safe

;; case: its address is tested for alignment
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %q = getelementptr i8, ptr addrspace(1) %input, i64 %k
  %c = load i32, ptr addrspace(1) %q, align 4
  %index = zext i32 %c to i64
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; check: and i1 $V, false

;; case: one that needs more alignment than its buffer has is not marked
define i32 @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %q = getelementptr i64, ptr addrspace(1) %input, i64 %k
  %c = load i32, ptr addrspace(1) %q, align 8
  %index = zext i32 %c to i64
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; not: !khal.safe

;; case: nor one of a buffer that lanes write
define i32 @kernel(ptr addrspace(1) %output, i64 %len, i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %q = getelementptr i32, ptr addrspace(1) %output, i64 %k
  %c = load i32, ptr addrspace(1) %q, align 4
  %index = zext i32 %c to i64
  %ok = icmp ult i64 %index, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %output, i64 %index
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; not: !khal.safe

;; case: the size of a buffer with a 32-bit length is computed in 64 bits
; wasm32
define i32 @kernel(ptr addrspace(1) %input, i32 %len, i32 %n, i32 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %q = getelementptr i32, ptr addrspace(1) %input, i32 %k
  %c = load i32, ptr addrspace(1) %q, align 4
  %ok = icmp ult i32 %c, %len
  br i1 %ok, label %latch, label %fault
latch:
  %p = getelementptr i32, ptr addrspace(1) %input, i32 %c
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add i32 %k, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
fault:
  call void @khal.fault(i32 7)
  unreachable
}
; check: !khal.safe
; check: $(len=$V) = zext i32 %len to i64
; nextln: mul i64 $len, 4
