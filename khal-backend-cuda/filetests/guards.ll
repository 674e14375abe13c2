; run: guards
; workgroup_size = 128
declare { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float, float, float, float, i1, i1, i64, i64) convergent
declare void @llvm.nvvm.barrier.cta.sync.all(i32) convergent
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare void @khal.fault(i32) noreturn

;; case: where some lanes may have faulted, the others count themselves before a product
define void @kernel(i32 %len) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ok = icmp ult i32 %lane, %len
  br i1 %ok, label %next, label %fault
next:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  ret void
fault:
  call void @khal.fault(i32 0)
  unreachable
}
; check: $(count=$V) = call i32 asm
; sameln: barrier.red.popc
; nextln: icmp eq i32 $count, 128
; check: %sums = call
; check: some lanes of the workgroup returned before a product

;; case: they do so at a barrier that is on the way, and so not in the loop after it
define void @kernel(i32 %len, i1 %again) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ok = icmp ult i32 %lane, %len
  br i1 %ok, label %next, label %exit
next:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  br label %loop
loop:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; check: barrier.red.popc
; check: barrier.cta.sync.all
; not: barrier.red.popc

;; case: a workgroup that leaves as one needs no guard
define void @kernel(i32 %len) {
  %workgroup = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %ok = icmp ult i32 %workgroup, %len
  br i1 %ok, label %next, label %exit
next:
  %sums = call { float, float, float, float } @khal.cuda.wgmma.1.1.8.1.0(float 0.0, float 0.0, float 0.0, float 0.0, i1 true, i1 true, i64 0, i64 0)
  br label %exit
exit:
  ret void
}
; not: barrier.red.popc
