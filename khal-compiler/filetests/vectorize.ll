declare void @use(i32, i32)

;; case: neighbours become one access, and the index is left as it was
define void @kernel(ptr addrspace(1) %table, i32 %raw) {
  %key = shl i32 %raw, 1
  %other = or disjoint i32 %key, 1
  %i = zext i32 %key to i64
  %j = zext i32 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 4
  call void @use(i32 %x, i32 %y)
  ret void
}
; check: %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
; nextln: load <2 x i32>, ptr addrspace(1) %a
; not: load

;; case: so do neighbours whose index is a loop's counter
define void @kernel(ptr addrspace(1) %table, i32 %start, i32 %rows) {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = shl i32 %row, 5
  %run = add i32 %step, %start
  %key = shl i32 %run, 3
  %other = or disjoint i32 %key, 1
  %i = zext i32 %key to i64
  %j = zext i32 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 4
  call void @use(i32 %x, i32 %y)
  %next = add i32 %row, 1
  %more = icmp ult i32 %next, %rows
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; check: load <2 x i32>, ptr addrspace(1) %a
; not: load

;; case: a sum that may wrap is not next door
define void @kernel(ptr addrspace(1) %table, i8 %key) {
  %other = add i8 %key, 1
  %i = zext i8 %key to i64
  %j = zext i8 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 4
  call void @use(i32 %x, i32 %y)
  ret void
}
; check: load i32, ptr addrspace(1) %a
; check: load i32, ptr addrspace(1) %b

;; case: 256 bytes apart is not the same place
define void @kernel(ptr addrspace(1) %table, i8 %raw) {
  %key = urem i8 %raw, 50
  %other = add nuw i8 %key, 64
  %i = zext i8 %key to i64
  %j = zext i8 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 8
  call void @use(i32 %x, i32 %y)
  ret void
}
; check: load i32, ptr addrspace(1) %a
; check: load i32, ptr addrspace(1) %b

;; case: 260 bytes apart is not next door
define void @kernel(ptr addrspace(1) %table, i8 %raw) {
  %key = urem i8 %raw, 50
  %other = add nuw i8 %key, 65
  %i = zext i8 %key to i64
  %j = zext i8 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 8
  call void @use(i32 %x, i32 %y)
  ret void
}
; check: load i32, ptr addrspace(1) %a
; check: load i32, ptr addrspace(1) %b

;; case: nor is it for stores
define void @kernel(ptr addrspace(1) %table, i8 %raw) {
  %key = urem i8 %raw, 50
  %other = add nuw i8 %key, 65
  %i = zext i8 %key to i64
  %j = zext i8 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  store i32 1, ptr addrspace(1) %a, align 8
  store i32 2, ptr addrspace(1) %b, align 8
  ret void
}
; check: store i32 1, ptr addrspace(1) %a
; check: store i32 2, ptr addrspace(1) %b

;; case: nor with a sign
define void @kernel(ptr addrspace(1) %table, i8 %raw) {
  %key = urem i8 %raw, 50
  %other = add nsw i8 %key, 65
  %i = sext i8 %key to i64
  %j = sext i8 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 8
  call void @use(i32 %x, i32 %y)
  ret void
}
; check: load i32, ptr addrspace(1) %a
; check: load i32, ptr addrspace(1) %b

;; case: 16-bit indices wrap at 64 KiB
define void @kernel(ptr addrspace(1) %table, i16 %raw) {
  %key = urem i16 %raw, 50
  %other = add nuw i16 %key, 16385
  %i = zext i16 %key to i64
  %j = zext i16 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  %x = load i32, ptr addrspace(1) %a, align 8
  %y = load i32, ptr addrspace(1) %b, align 8
  call void @use(i32 %x, i32 %y)
  ret void
}
; check: load i32, ptr addrspace(1) %a
; check: load i32, ptr addrspace(1) %b

;; case: 32-bit indices wrap at 4 GiB
define void @kernel(ptr addrspace(1) %table, i32 %raw) {
  %key = urem i32 %raw, 50
  %other = add nuw i32 %key, 1073741825
  %i = zext i32 %key to i64
  %j = zext i32 %other to i64
  %a = getelementptr i32, ptr addrspace(1) %table, i64 %i
  %b = getelementptr i32, ptr addrspace(1) %table, i64 %j
  store i32 1, ptr addrspace(1) %a, align 8
  store i32 2, ptr addrspace(1) %b, align 8
  ret void
}
; check: store i32 1, ptr addrspace(1) %a
; check: store i32 2, ptr addrspace(1) %b
