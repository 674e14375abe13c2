declare float @llvm.exp2.f32(float)
declare void @barrier() convergent

;; case: a load and its address move up across an `if` with no effect
define float @kernel(ptr %p, i64 %i) {
entry:
  %x = load float, ptr %p
  %is_large = fcmp ogt float %x, 1.0
  br i1 %is_large, label %slow, label %join
slow:
  %power = call float @llvm.exp2.f32(float %x)
  br label %join
join:
  %first = phi float [ %x, %entry ], [ %power, %slow ]
  %q = getelementptr float, ptr %p, i64 %i
  %y = load float, ptr %q
  ret float %y
}
; check: entry:
; nextln: $(q=$V) = getelementptr
; nextln: load float, ptr $q
; nextln: %x = load

;; case: but not across a store or a barrier
define void @kernel(ptr %p, ptr %q, i1 %c) {
  %x = load float, ptr %p
  br i1 %c, label %write, label %join
write:
  store float %x, ptr %q
  br label %join
join:
  %y = load float, ptr %q
  call void @barrier()
  %z = load float, ptr %q
  ret void
}
; check: store
; check: %y = load
; nextln: @barrier
; nextln: %z = load

;; case: nor out of its `if`, nor above what its address needs
define void @kernel(ptr %p, ptr %q, i1 %c) {
  %address = load ptr, ptr %p
  %x = load float, ptr %address
  br i1 %c, label %read, label %exit
read:
  %y = load float, ptr %q
  br label %exit
exit:
  ret void
}
; check: %address = load
; nextln: %x = load
; check: read:
; nextln: %y = load

;; case: nor above a loop, which may not end, or out of one
define void @kernel(ptr %p, ptr %q, i1 %c) {
  %x = load float, ptr %p
  br label %loop
loop:
  %y = load float, ptr %q
  br i1 %c, label %loop, label %exit
exit:
  %z = load float, ptr %q
  ret void
}
; check: loop:
; nextln: %y = load
; check: exit:
; nextln: %z = load

;; case: an atomic load keeps the others after it
define void @kernel(ptr %p, ptr %q) {
  %x = load i32, ptr %p
  %flag = load atomic i32, ptr %p acquire, align 4
  %y = load i32, ptr %q
  ret void
}
; check: %x = load
; nextln: %flag = load
; nextln: %y = load
