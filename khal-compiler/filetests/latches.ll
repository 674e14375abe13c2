;; case: two ways back to the header become one
define void @kernel(i1 %odd, i1 %more) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ 1, %header ], [ 2, %even ]
  br i1 %odd, label %header, label %even
even:
  br i1 %more, label %header, label %exit
exit:
  ret void
}
; check: header:
; nextln: phi i32 [ 0, %entry ], [ $(next=$V), $(latch=$V) ]
; nextln: br i1 %odd, label $latch, label %even
; check: $next = phi i32 [ 1, %header ], [ 2, %even ]
; nextln: br label %header
; check: br i1 %more, label $latch, label %exit

;; case: a loop with one latch stays as it is
define void @kernel(i1 %more) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ 1, %header ]
  br i1 %more, label %header, label %exit
exit:
  ret void
}
; check: %i = phi i32 [ 0, %entry ], [ 1, %header ]
; nextln: br i1 %more, label %header, label %exit

;; case: a split back edge joins again, and keeps the loop's metadata
define void @kernel(ptr %out, i32 %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %split ]
  store volatile i32 %i, ptr %out
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %split, label %exit, !llvm.loop !0
split:
  br label %header, !llvm.loop !0
exit:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.isvectorized", i32 1}
; check: br i1 %more, label %header, label %exit, !llvm.loop
