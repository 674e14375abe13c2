;; case: the counter of a `for` loop rises by one
define void @kernel(i64 %n, i1 %odd) {
entry:
  br label %header
header:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i64 %k, %n
  %step = zext i1 %more to i64
  %next = add nuw i64 %k, %step
  br i1 %more, label %body, label %done
body:
  br i1 %odd, label %arm, label %latch
arm:
  br label %latch
latch:
  br label %header
done:
  ret void
}
; check: %k = phi i64 [ 0, %entry ], [ $(up=$V), %latch ]
; check: $up = add nuw i64 %k, 1

;; case: so does that of an inclusive range, which leaves on the opposite condition
define void @kernel(i64 %last, i1 %empty) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %more = icmp ult i64 %k, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %k, %step
  %exhausted = icmp uge i64 %k, %last
  %ends = select i1 %exhausted, i1 true, i1 %empty
  br i1 %ends, label %done, label %loop
done:
  ret void
}
; check: %k = phi i64 [ 0, %entry ], [ $(up=$V), %loop ]
; check: $up = add nuw i64 %k, 1

;; case: a condition that only some iterations meet says nothing
define void @kernel(i64 %n, i1 %again) {
entry:
  br label %header
header:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i64 %k, %n
  %step = zext i1 %more to i64
  %next = add nuw i64 %k, %step
  br i1 %more, label %arm, label %latch
arm:
  br label %latch
latch:
  %either = or i1 %more, %again
  br i1 %either, label %header, label %done
done:
  ret void
}
; check: [ %next, %latch ]

;; case: a counter that falls to zero needs no saturation
define void @kernel(i64 %n) {
entry:
  br label %header
header:
  %k = phi i64 [ %n, %entry ], [ %next, %body ]
  %is_done = icmp eq i64 %k, 0
  %next = call i64 @llvm.usub.sat.i64(i64 %k, i64 1)
  br i1 %is_done, label %done, label %body
body:
  br label %header
done:
  ret void
}
; check: %k = phi i64 [ %n, %entry ], [ $(down=$V), %body ]
; check: $down = add i64 %k, -1
