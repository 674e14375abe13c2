declare void @use(...)

;; case: 8 KiB stay
define void @kernel() {
  %table = alloca [8192 x i8]
  ret void
}
; check: %table = alloca
; check: requirements: []

;; case: the largest move, each aligned, and a dispatch that does not fit faults
define void @kernel() {
  %largest = alloca [16384 x i8], align 64
  %small = alloca [5000 x i8]
  %large = alloca [5001 x i8]
  call void @llvm.lifetime.start.p0(ptr %large)
  call void (...) @use(ptr %small, ptr %large, ptr %largest)
  ret void
}
; check: $(small=$V) = alloca [5000 x i8]
; nextln: $(large=$V) = call ptr @khal.shader.private_array(i64 0, i64 1372160, i64 21440)
; nextln: $(largest=$V) = call ptr @khal.shader.private_array(i64 5056, i64 1372160, i64 21440)
; nextln: $(total=$V) = call i64 @khal.shader.workgroups_dispatched()
; nextln: icmp ugt i64 $total, 195
; not: lifetime
; check: @use(ptr $small, ptr $large, ptr $largest)
; check: call void @khal.fault(i32 0)
; check: at most 195 workgroups
; check: requirements: [private-memory]
