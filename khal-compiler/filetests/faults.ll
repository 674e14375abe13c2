declare void @khal.fault(i32) noreturn
declare void @record(i64, i32)

define void @khal.report_fault(i64 %shader, i32 %site) alwaysinline {
  call void @record(i64 %shader, i32 %site)
  ret void
}

define i1 @khal.has_faulted() alwaysinline {
  ret i1 false
}

;; case: all faults go to one block, which records the site and returns
define void @kernel(i1 %c) {
  br i1 %c, label %one, label %other
one:
  call void @khal.fault(i32 3)
  unreachable
other:
  call void @khal.fault(i32 4)
  unreachable
}
; not: unreachable
; check: $(site=$V) = phi i32 [ 3, %one ], [ 4, %other ]
; nextln: call void @record(i64 0, i32 $site)
; nextln: ret void

;; case: with no fault nothing is recorded, and the helpers go
define void @kernel() {
  ret void
}
; not: @khal.
; not: @record
