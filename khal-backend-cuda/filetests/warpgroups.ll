; run: unpack_products promote lower_products
; After the addresses come the format, the slabs, the columns, the steps, whether the left factor is in
; registers, and whether each factor's lines run along the inner dimension.
declare void @khal.cuda.warpgroup_product(ptr, ptr, ptr, i32, i32, i32, i32, i1, i1, i1)

;; case: each step is an instruction on the same sums, and one statement holds them with their wait
define void @kernel(ptr %sums, ptr %lefts, ptr %rights) {
  call void @khal.cuda.warpgroup_product(ptr %sums, ptr %lefts, ptr %rights, i32 1, i32 1, i32 8, i32 2, i1 false, i1 true, i1 false)
  ret void
}
; check: asm sideeffect "wgmma.fence
; sameln: m64n8k16.f32.bf16.bf16 {$$0, $$1, $$2, $$3}, $$4, $$6, 1, 1, 1, 0, 1;
; sameln: m64n8k16.f32.bf16.bf16 {$$0, $$1, $$2, $$3}, $$5, $$7, 1, 1, 1, 0, 1;
; sameln: commit_group
; sameln: wait_group.sync.aligned 0;", "=&f,=&f,=&f,=&f,l,l,l,l,0,1,2,3,~{memory}"

;; case: sums of zero are not read, and a left factor in registers has no orientation
define void @kernel(ptr %lefts, ptr %rights) {
  %sums = alloca [4 x float]
  store [4 x float] zeroinitializer, ptr %sums
  call void @khal.cuda.warpgroup_product(ptr %sums, ptr %lefts, ptr %rights, i32 0, i32 1, i32 8, i32 1, i1 true, i1 true, i1 true)
  ret void
}
; check: m64n8k16.f32.f16.f16 {$$0, $$1, $$2, $$3}, {$$4, $$5, $$6, $$7}, $$8, 0, 1, 1, 0;
; sameln: "=&f,=&f,=&f,=&f,r,r,r,r,l,~{memory}"

;; case: a shape that is not a constant is refused
define void @kernel(ptr %p, i32 %columns) {
  call void @khal.cuda.warpgroup_product(ptr %p, ptr %p, ptr %p, i32 1, i32 1, i32 %columns, i32 1, i1 false, i1 true, i1 true)
  ret void
}
; check: error:
; sameln: the shape of this product of tiles is not known at compile time
