; run: check

;; case: intrinsics, constant tables and workgroup memory are accepted
@inner = internal constant i32 1
@table = internal constant [2 x ptr] [ptr @inner, ptr @table]
@shared = internal addrspace(3) global i32 undef
declare void @khal.barrier()
declare void @llvm.assume(i1)
define void @kernel(i1 %c) {
  %local = alloca [8 x i32]
  call void @khal.barrier()
  call void @llvm.assume(i1 %c)
  %p = load ptr, ptr @table
  store i32 0, ptr addrspace(3) @shared
  ret void
}
; check: define void @kernel

;; case: allocation with no arena is refused
declare ptr @khal.arena()
define void @kernel() {
  call ptr @khal.arena()
  ret void
}
; check: error:
; sameln: sets no `heap_bytes`

;; case: printing is refused
declare void @"std::io::stdio::_print"()
define void @kernel() {
  call void @"std::io::stdio::_print"()
  ret void
}
; check: error:
; sameln: cannot print

;; case: the operating system is refused
declare void @"std::process::id"()
define void @kernel() {
  call void @"std::process::id"()
  ret void
}
; check: error:
; sameln: `std::process::id`, which needs an operating system

;; case: foreign code is refused
declare void @"getpid"()
define void @kernel() {
  call void @"getpid"()
  ret void
}
; check: error:
; sameln: `getpid`, which is not Rust code

;; case: a function that the maths library did not supply is refused
declare void @"khal.math.unknown"()
define void @kernel() {
  call void @"khal.math.unknown"()
  ret void
}
; check: error:
; sameln: cannot call `khal.math.unknown`

;; case: an instruction of the host is refused
declare void @"llvm.x86.sse.sfence"()
define void @kernel() {
  call void @"llvm.x86.sse.sfence"()
  ret void
}
; check: error:
; sameln: the host's instruction `llvm.x86.sse.sfence`

;; case: assembly is refused
define void @kernel() {
  call void asm "nop", ""()
  ret void
}
; check: error:
; sameln: cannot run the host's assembly

;; case: an indirect call is refused
define void @kernel(ptr %f) {
  call void %f()
  ret void
}
; check: error:
; sameln: cannot call through this function pointer

;; case: a direct call is named before an indirect one
declare void @getpid()
define void @kernel(ptr %f) {
  call void %f()
  call void @getpid()
  ret void
}
; check: error:
; sameln: `getpid`

;; case: a call that is left to a function with a body is recursion
define void @again() {
  call void @again()
  ret void
}
define void @kernel() {
  call void @again()
  ret void
}
; check: error:
; sameln: `again` is recursive

;; case: a thread-local is refused
@last = thread_local global i32 0
define void @kernel() {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @last)
  ret void
}
; check: error:
; sameln: cannot use a thread-local

;; case: a local of run-time size is refused
define void @kernel(i64 %n) {
  %local = alloca i8, i64 %n
  ret void
}
; check: error:
; sameln: no fixed size

;; case: a pointer to a function in a table is refused
declare void @method()
@vtable = internal constant { i64, ptr } { i64 0, ptr @method }
define void @kernel(ptr %p) {
  store ptr @vtable, ptr %p
  ret void
}
; check: error:
; sameln: a pointer to the function `method`

;; case: a mutable static is found behind an offset and a constant table
@COUNT = internal global [2 x i32] zeroinitializer
@table = internal constant ptr getelementptr (i8, ptr @COUNT, i64 4)
define void @kernel() {
  %p = load ptr, ptr @table
  ret void
}
; check: error:
; sameln: the static `COUNT`, which can change

;; case: a static that the kernel only reads is not folded to its first value, since the host may write it
; run: optimize
@SCALE = internal global i32 1
define void @kernel(ptr %out, i32 %launch) {
  %x = load atomic i32, ptr @SCALE monotonic, align 4
  store i32 %x, ptr %out
  ret void
}
; check: error:
; sameln: the static `SCALE`, which can change

;; case: the level of `log` is, so that a library's logging goes
; run: optimize
@"log::MAX_LOG_LEVEL_FILTER" = internal global i64 0
define void @kernel(ptr %out, i32 %launch) {
  %level = load atomic i64, ptr @"log::MAX_LOG_LEVEL_FILTER" monotonic, align 8
  store i64 %level, ptr %out
  ret void
}
; check: store i64 0, ptr %out

;; case: a store to a static that the kernel never reads is not dropped
; run: optimize
@DONE = internal global i32 0
define void @kernel(ptr %out, i32 %launch) {
  store atomic i32 1, ptr @DONE monotonic, align 4
  ret void
}
; check: error:
; sameln: the static `DONE`, which can change

;; case: a mutable static in code that cannot be reached does not count
; run: optimize
@COUNT = internal global i32 0
define void @kernel(ptr %status, i32 %launch) {
  br i1 false, label %never, label %exit
never:
  store i32 1, ptr @COUNT
  br label %exit
exit:
  ret void
}
; not: @COUNT

;; case: a 32-bit program is refused by a target whose machine has 64-bit pointers
; wasm32
; run: optimize
define void @kernel(ptr %out, i32 %launch) {
  ret void
}
; check: error:
; sameln: cannot compile a 32-bit program
