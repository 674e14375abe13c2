@a = internal constant i32 1
@b = internal constant ptr @c
@c = internal constant i8 3

;; case: many objects become a local and a constant
define i32 @kernel(i64 %i, ptr addrspace(1) %status, i32 %launch) {
  %slots = alloca [4 x ptr]
  %x = alloca i8
  %y = alloca i64, align 8
  store ptr %x, ptr %slots
  store ptr %y, ptr %slots
  store ptr @a, ptr %slots
  store ptr @b, ptr %slots
  %p = load ptr, ptr %slots
  %r = load i32, ptr %p
  ret i32 %r
}
; not: @a =
; check: @pool = internal constant
; sameln: ptr getelementptr (i8, ptr @pool, i64 32)
; check: $(pool=$V) = alloca [16 x i8], align 8
; check: getelementptr i8, ptr $pool, i64 8
; check: %slots = alloca

;; case: a few stay apart
define i32 @kernel(i64 %i, ptr addrspace(1) %status, i32 %launch) {
  %slots = alloca [4 x ptr]
  store ptr @a, ptr %slots
  store ptr @b, ptr %slots
  %p = load ptr, ptr %slots
  %r = load i32, ptr %p
  ret i32 %r
}
; not: pool
; check: ret i32
