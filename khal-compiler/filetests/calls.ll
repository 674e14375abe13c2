declare i32 @one(i32)
declare i32 @two(i32)
declare i32 @three(i32)
declare i64 @wide(i64)
declare void @use(ptr)
declare void @barrier() convergent
!0 = !{}

;; case: a pointer from a table chooses among that table's functions
@near = internal constant [2 x ptr] [ptr @one, ptr @two]
@far = internal constant [1 x ptr] [ptr @three]
define i32 @kernel(i64 %i) {
  call void @use(ptr @far)
  %at = getelementptr ptr, ptr @near, i64 %i
  %f = load ptr, ptr %at
  %r = call i32 %f(i32 7)
  ret i32 %r
}
; check: @near = internal constant [2 x ptr] [ptr inttoptr
; not: @three(
; unordered: call i32 @one(i32 7)
; unordered: call i32 @two(i32 7)
; not: @three(
; check: a function pointer is not to the kernel's code

;; case: a method is chosen by its slot and its signature
@a = internal constant [3 x ptr] [ptr null, ptr @one, ptr @two]
@b = internal constant [3 x ptr] [ptr null, ptr @wide, ptr @three]
define i32 @kernel(ptr %vtable) {
  call void @use(ptr @a)
  call void @use(ptr @b)
  %at = getelementptr i8, ptr %vtable, i64 8
  %f = load ptr, ptr %at, !invariant.load !0
  %r = call i32 %f(i32 7)
  ret i32 %r
}
; regex: OTHER=@(two|three|wide)\(
; not: $OTHER
; check: call i32 @one(i32 7)
; not: $OTHER

;; case: a destructor with no target is a fault
define void @kernel(ptr %vtable) {
  %f = load ptr, ptr %vtable, !invariant.load !0
  call void %f(ptr null)
  ret void
}
; check: call void @khal.fault(i32 0)

;; case: any other call with no target is left
define void @kernel(ptr %f) {
  call void %f(ptr null)
  ret void
}
; check: call void %f(

;; case: a frame has the state and what is live across the call, but no parameter that is only passed on
define internal i32 @walk(ptr %scene, i32 %n) {
  %last = icmp eq i32 %n, 0
  br i1 %last, label %end, label %more
more:
  %own = call i32 @one(i32 %n)
  %less = call i32 @two(i32 %n)
  %inner = call i32 @walk(ptr %scene, i32 %less)
  call void @use(ptr %scene)
  %both = sub i32 %own, %inner
  %r = call i32 @three(i32 %both)
  ret i32 %r
end:
  ret i32 5
}
define i32 @kernel(ptr %scene, i32 %n) {
  %r = call i32 @walk(ptr %scene, i32 %n)
  ret i32 %r
}
; not: @walk
; check: alloca [32 x i8]
; check: call void @use(ptr %scene)
; check: recursion is over 4 calls deep

;; case: a local is in each frame only if a call comes within its lifetime
define internal void @walk(i32 %n) {
  %kept = alloca [12 x i8], align 4
  %brief = alloca [100 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %brief)
  call void @use(ptr %brief)
  call void @llvm.lifetime.end.p0(ptr %brief)
  call void @use(ptr %kept)
  %less = call i32 @two(i32 %n)
  %last = icmp eq i32 %less, 0
  br i1 %last, label %end, label %more
more:
  call void @walk(i32 %less)
  call void @use(ptr %kept)
  br label %end
end:
  ret void
}
define void @kernel(i32 %n) {
  call void @walk(i32 %n)
  ret void
}
; unordered: alloca [64 x i8]
; unordered: alloca [100 x i8]

;; case: a recursion with a barrier is refused
define internal void @walk(i32 %n) {
  %less = call i32 @two(i32 %n)
  %last = icmp eq i32 %less, 0
  br i1 %last, label %end, label %more
more:
  call void @walk(i32 %less)
  call void @barrier()
  br label %end
end:
  ret void
}
define void @kernel(i32 %n) {
  call void @walk(i32 %n)
  ret void
}
; check: error: a recursive function cannot have a barrier

;; case: the number of a function fits a 32-bit pointer
; wasm32
@near = internal constant [2 x ptr] [ptr @one, ptr @two]
define i32 @kernel(i32 %i) {
  %at = getelementptr ptr, ptr @near, i32 %i
  %f = load ptr, ptr %at
  %r = call i32 %f(i32 7)
  ret i32 %r
}
; check: [ptr inttoptr (i32 2142666752 to ptr), ptr inttoptr (i32 2142666753 to ptr)]
