;; case: a short loop with a barrier is unrolled
define void @kernel(ptr %x, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %k, ptr %x
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %next = add nuw i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
; check: loop:
; check: call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
; not: br $()
; check: call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
; not: call void @khal.cuda
