; run: lower_products
declare { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float, float, float, float, i1, i1, i64, i64) convergent
declare void @llvm.nvvm.barrier.cta.sync.all(i32) convergent

;; case: the wait comes at the end of the loop's body
define void @kernel(ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  store i32 0, ptr %p
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; check: commit_group
; not: wait_group
; check: store i32 0
; nextln: wgmma.wait_group
; nextln: br i1 %again

;; case: but before a use of the sums
define void @kernel(ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  %sum = extractvalue { float, float, float, float } %sums, 0
  store float %sum, ptr %p
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; check: commit_group
; sameln: wait_group
; not: wait_group

;; case: before a barrier, after which its tiles may change
define void @kernel(i1 %again) {
entry:
  br label %loop
loop:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; check: commit_group
; sameln: wait_group
; not: wait_group

;; case: and before another way out of the loop
define void @kernel(i1 %stay) {
entry:
  br label %loop
loop:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  br i1 %stay, label %latch, label %exit
latch:
  br label %loop
exit:
  ret void
}
; check: commit_group
; sameln: wait_group
; not: wait_group
