;; case: each built-in function calls the intrinsic of its name, and a barrier has its order
define i32 @"khal_backend_webgpu::intrinsics::built_in::local_index"() {
  unreachable
}
define void @"khal_backend_webgpu::intrinsics::built_in::full_subgroup_barrier"() {
  unreachable
}
define void @"khal_backend_webgpu::intrinsics::built_in::subgroup_ballot"(ptr %mask, i1 %predicate) {
  unreachable
}
define void @kernel() {
  ret void
}
; check: call i32 @khal.shader.local_index()
; check: call void @khal.shader.subgroup_barrier.workgroup.0x6148()
; check: $(mask=$V) = call i128 @khal.shader.subgroup_ballot.i128(i1 %predicate)
; nextln: store i128 $mask, ptr %mask
