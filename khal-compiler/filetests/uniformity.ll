; In each case, copies of a call stand in both arms of a branch on `%c`, which is uniform if no copies are listed.
declare i32 @lane()
declare i32 @width()
declare i32 @group()
declare i32 @sum(i32) convergent
declare i32 @shuffle(i32) convergent
declare i32 @shuffle2(i32, i32) convergent
declare void @barrier() convergent
declare i1 @own_choice()
attributes #1 = { "khal.source"="one" }
attributes #2 = { "khal.source"="two" }

;; case: the lane's index differs
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %c = icmp eq i32 %l, 0
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: the index over the width is uniform
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %q = lshr i32 %l, 5
  %c = icmp eq i32 %q, %n
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: the index over half the width is not
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %q = lshr i32 %l, 4
  %c = icmp eq i32 %q, %n
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a global index over the width is uniform
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %g = call i32 @group()
  %first = shl i32 %g, 8
  %i = or i32 %first, %l
  %wide = zext i32 %i to i64
  %q = udiv i64 %wide, 64
  %c = icmp eq i64 %q, 3
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: not if workgroups can start within a group
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %g = call i32 @group()
  %first = mul i32 %g, 48
  %i = add i32 %first, %l
  %q = lshr i32 %i, 5
  %c = icmp eq i32 %q, 3
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: the width may be known only at run time
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %w = call i32 @width()
  %bits = call i32 @llvm.cttz.i32(i32 %w, i1 true)
  %q = lshr i32 %l, %bits
  %r = udiv i32 %l, %w
  %c = icmp eq i32 %q, %r
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a frozen width is a width
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %w = call i32 @width()
  %frozen = freeze i32 %w
  %bits = call i32 @llvm.cttz.i32(i32 %frozen, i1 true)
  %q = lshr i32 %l, %bits
  %c = icmp eq i32 %q, %n
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a bound that is a multiple of the width
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %c = icmp ult i32 %l, 64
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a bound that is not
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %c = icmp ult i32 %l, 48
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: the same bound, the other way round
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %c = icmp ugt i32 %l, 63
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a mask that drops the lane
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %q = and i32 %l, -32
  %c = icmp eq i32 %q, %n
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a mask that keeps it
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %q = and i32 %l, 63
  %c = icmp eq i32 %q, %n
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a load from a uniform address
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %c = load i1, ptr %p
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: an atomic load can change between lanes
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %v = load atomic i32, ptr %p monotonic, align 4
  %c = icmp eq i32 %v, 0
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a local is each lane's own
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %own = alloca i1
  %c = load i1, ptr %own
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a sum is uniform
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %v = call i32 @sum(i32 %l) #2
  %c = icmp eq i32 %v, 0
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a shuffle is not
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %v = call i32 @shuffle(i32 %l) #2
  %c = icmp eq i32 %v, 0
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a phi after a divergent branch
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %d = call i1 @own_choice()
  br i1 %d, label %arm, label %join
arm:
  br label %join
join:
  %c = phi i1 [ true, %arm ], [ false, %entry ]
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a phi after a uniform branch
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  %d = icmp eq i32 %n, 0
  br i1 %d, label %arm, label %join
arm:
  br label %join
join:
  %c = phi i1 [ true, %arm ], [ false, %entry ]
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []

;; case: a counter after a loop that lanes leave at different times
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  br label %loop
loop:
  %c = phi i1 [ false, %entry ], [ true, %loop ]
  %d = call i1 @own_choice()
  br i1 %d, label %loop, label %after
after:
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: [a b]

;; case: a counter after a loop that they leave together
define void @kernel(i32 %n, ptr %p) {
entry:
  %l = call i32 @lane()
  br label %loop
loop:
  %c = phi i1 [ false, %entry ], [ true, %loop ]
  %d = load i1, ptr %p
  br i1 %d, label %loop, label %after
after:
  br i1 %c, label %then, label %else
then:
  %a = call i32 @sum(i32 1) #1
  ret void
else:
  %b = call i32 @sum(i32 2) #1
  ret void
}
; check: copies: []
