declare i32 @lane() speculatable memory(none)
declare i32 @workgroup() speculatable memory(none)
declare i32 @workgroups() speculatable memory(none)
declare void @khal.fault(i32) noreturn
declare void @show(...)

;; case: a guard bounds the lane's index, and the sums that contain it
define void @kernel(i64 %n, i64 %pitch, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  call void (...) @show(i64 %i)
  %row = mul i64 %pitch, 3
  %part = add i64 %row, %first
  %regrouped = add i64 %part, %own64
  %next = add i64 %i, 1
  %inside = icmp ult i64 %next, %n
  br i1 %inside, label %body, label %end
body:
  call void (...) @show(i64 %next)
  call void (...) @show(i64 %regrouped)
  br label %end
end:
  ret void
}
; launch = 100 1000 in 2
; check: %i in [0, 127].
; nextln: %next in [1, 99].
; nextln: %regrouped in [3000, 3098].

;; case: an unsigned test rules out negative values, and an inequality only an end
define void @kernel(i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %before = add i64 %i, -1
  %inside = icmp ult i64 %before, %n
  br i1 %inside, label %body, label %end
body:
  %not_middle = icmp ne i64 %i, 5
  %not_last = icmp ne i64 %i, %n
  %both = and i1 %not_middle, %not_last
  br i1 %both, label %inner, label %end
inner:
  call void (...) @show(i64 %before)
  br label %end
end:
  ret void
}
; launch = 10
; launch = -1
; launch = 0
; check: %before in [0, 8]
; nextln: %before in [0, 62]
; nextln: %before is not reached

;; case: arithmetic that wraps in 32 bits has the whole range
define void @kernel(i32 %seed, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %mixed = mul i32 %own, %seed
  %wide = zext i32 %mixed to i64
  call void (...) @show(i64 %wide)
  ret void
}
; launch = 1000
; launch = 100000000
; check: %wide in [0, 63000]
; nextln: %wide in [0, 4294967295]

;; case: a limit need not be reached by values with gaps, or under a guard that is not understood
define void @kernel(ptr addrspace(1) %input, i64 %len, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %four = shl i64 %i, 2
  %last = add i64 %four, 3
  %next = add i64 %i, 1
  %inside = icmp ult i64 %four, %n
  br i1 %inside, label %body, label %other
body:
  call void (...) @show(i64 %last)
  ret void
other:
  %flag = load i32, ptr addrspace(1) %input
  %is_set = icmp ne i32 %flag, 0
  br i1 %is_set, label %flagged, label %end
flagged:
  call void (...) @show(i64 %next)
  br label %end
end:
  ret void
}
; launch = 1 8
; check: %last in [3, 10], loosely.
; nextln: %next in [1, 64], loosely.

;; case: the operands of a difference can be in order
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  %a = load i32, ptr addrspace(1) %input
  %b = load volatile i32, ptr addrspace(1) %input
  %low = zext i32 %a to i64
  %high = zext i32 %b to i64
  %count = sub i64 %high, %low
  call void (...) @show(i64 %count)
  %backwards = icmp ult i32 %b, %a
  br i1 %backwards, label %fault, label %body
body:
  call void (...) @show(i64 %count)
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; launch = 1
; check: %count in [-4294967295, 4294967295]
; nextln: %count in [0, 4294967295]

;; case: a counter stops at its last step, and takes others with it
define void @kernel(i64 %n, i64 %stride, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 2, %entry ], [ %next, %loop ]
  %at = phi i64 [ 7, %entry ], [ %on, %loop ]
  call void (...) @show(i64 %k)
  call void (...) @show(i64 %at)
  %on = add i64 %at, %stride
  %next = add i64 %k, 4
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
; launch = 14 100
; check: %k in [2, 10].
; nextln: %at in [7, 207].

;; case: a step that can pass the limit by wrapping gives no count
define void @kernel(i64 %n, i64 %step, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %rounds = phi i64 [ 0, %entry ], [ %on, %loop ]
  call void (...) @show(i64 %k)
  call void (...) @show(i64 %rounds)
  %on = add i64 %rounds, 1
  %next = add i64 %k, %step
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
; launch = 10 3
; launch = -2 4
; check: %rounds in [0, 3]
; check: %rounds has no bound

;; case: a test for equality bounds a counter that starts before its limit
define void @kernel(i64 %start, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ %start, %entry ], [ %next, %loop ]
  call void (...) @show(i64 %k)
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
; launch = 3 10
; launch = 10 10
; check: %k in [3, 9].
; nextln: %k has no bound

;; case: or not at all, if its steps can miss the limit
define void @kernel(i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void (...) @show(i64 %k)
  %next = add i64 %k, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
; launch = 10
; check: %k has no bound

;; case: a falling counter, and one that trails it
define void @kernel(i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %last = add i64 %n, -1
  br label %loop
loop:
  %k = phi i64 [ %last, %entry ], [ %next, %loop ]
  %before = phi i64 [ %n, %entry ], [ %k, %loop ]
  call void (...) @show(i64 %k)
  call void (...) @show(i64 %before)
  %next = add i64 %k, -1
  %more = icmp ne i64 %k, 0
  br i1 %more, label %loop, label %end
end:
  ret void
}
; launch = 10
; check: %k in [0, 9].
; nextln: %before in [1, 10].

;; case: a binary search stays within what it has checked
define void @kernel(ptr addrspace(1) %input, i64 %len, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %new, %probe ]
  %middle = load i64, ptr addrspace(1) %input
  call void (...) @show(i64 %low)
  %ok = icmp ult i64 %middle, %len
  br i1 %ok, label %probe, label %fault
probe:
  %is_less = load i1, ptr addrspace(1) %input
  %after = add i64 %middle, 1
  %new = select i1 %is_less, i64 %after, i64 %low
  br i1 %is_less, label %loop, label %end
end:
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; launch = 50
; check: %low in [0, 50], loosely.

;; case: each arm of a choice knows its condition
define void @kernel(i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  %group = call i32 @workgroup()
  %own = call i32 @lane()
  %group64 = zext i32 %group to i64
  %own64 = zext i32 %own to i64
  %first = shl i64 %group64, 6
  %i = or disjoint i64 %first, %own64
  %is_first = icmp ult i64 %i, 3
  %back = add i64 %i, -3
  %last = add i64 %n, -1
  %limited = call i64 @llvm.umin.i64(i64 %back, i64 %last)
  %clamped = select i1 %is_first, i64 0, i64 %limited
  call void (...) @show(i64 %clamped)
  %is_wide = icmp ugt i64 %n, 20
  %pitch = select i1 %is_wide, i64 %n, i64 5
  call void (...) @show(i64 %pitch)
  ret void
}
; launch = 10
; launch = 100
; check: %clamped in [0, 9].
; nextln: %pitch in [5, 5].
; nextln: %clamped in [0, 60].
; nextln: %pitch in [100, 100].
