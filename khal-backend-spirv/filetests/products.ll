; run: guard
; After the addresses come the shape, the orientations, the pitches and the rows between slabs.
declare void @khal.spirv.matrix_product(ptr, ptr, ptr, i32, i32, i32, i32, i1, i1, i1, i32, i32, i32, i32)
declare i32 @khal.shader.local_index() memory(none) speculatable willreturn nounwind
declare void @khal.fault(i32) noreturn
declare void @khal.report_fault(i64, i32)

;; case: the sums pass through registers, and a subgroup that is surely whole asks nothing
define void @kernel(ptr %sums, ptr %left, ptr %right) {
  call void @khal.spirv.matrix_product(ptr %sums, ptr %left, ptr %right, i32 1, i32 1, i32 16, i32 1, i1 false, i1 true, i1 false, i32 10, i32 11, i32 12, i32 13)
  ret void
}
; check: load float
; not: subgroup_ballot
; check: @khal.shader.matrix_product.1.1.16.1.0(float
; sameln: i1 true, ptr %right, i1 false, i32 10, i32 11, ptr %left, i1 true, i32 10, i32 12, i32 13)
; check: store float

;; case: one whose lanes may have faulted multiplies only if all are there
define void @kernel(ptr %sums, ptr %left, ptr %right, i32 %len) {
  %lane = call i32 @khal.shader.local_index()
  %ok = icmp ult i32 %lane, %len
  br i1 %ok, label %next, label %fault
next:
  call void @khal.spirv.matrix_product(ptr %sums, ptr %left, ptr %right, i32 1, i32 1, i32 16, i32 1, i1 false, i1 true, i1 false, i32 10, i32 11, i32 12, i32 13)
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: subgroup_ballot
; check: $(is_whole=$V) = icmp eq i32 $V, -1
; nextln: i1 $is_whole, ptr %right

;; case: a kernel with a product starts by trying the layout in both orientations
; run: check_layout
define void @kernel(ptr %sums, ptr %left, ptr %right, ptr addrspace(1) %faults, i64 %launch) {
  call void @khal.spirv.matrix_product(ptr %sums, ptr %left, ptr %right, i32 1, i32 1, i32 16, i32 1, i1 false, i1 true, i1 false, i32 10, i32 11, i32 12, i32 13)
  ret void
}
; check: @khal.shader.matrix_product.1.1.16.1.1(
; check: @khal.shader.matrix_product.1.1.16.1.1(
; check: fcmp une
; check: @khal.shader.matrix_product.1.1.16.1.0(
; check: set KHAL_VULKAN_MATRICES=0

;; case: any other pays nothing
; run: check_layout
define void @kernel() {
  ret void
}
; not: matrix_layout
