declare ptr @__rust_alloc_zeroed(i64, i64)
declare void @__rust_dealloc(ptr, i64, i64)

;; case: blocks come from one arena, and none is null
define void @kernel(i64 %size) {
  %p = call ptr @__rust_alloc_zeroed(i64 %size, i64 4)
  call void @__rust_dealloc(ptr %p, i64 %size, i64 4)
  ret void
}
; check: $(arena=$V) = alloca [112 x i8], align 16
; nextln: store i64 0, ptr $arena
; check: $(block=$V) = call ptr @khal.allocate(ptr $arena, i32 104, i64 %size, i64 4)
; check: call void @khal.fault(i32 0)
; check: @llvm.memset
; check: call void @khal.deallocate(ptr $arena, i32 104, ptr $block, i64 %size)
; check: raise the kernel's `heap_bytes`

;; case: a kernel that allocates nothing has no arena
define void @kernel() {
  ret void
}
; not: alloca
; check: ret void
