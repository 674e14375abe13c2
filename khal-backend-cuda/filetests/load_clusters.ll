; run: cluster_loads ptx

;; case: LLVM does not sink a load of a cluster to its use again
define float @kernel(ptr %p, ptr %q) {
  %x = load float, ptr %p
  %is_large = fcmp ogt float %x, 1.0
  br i1 %is_large, label %divide, label %join
divide:
  %inverse = fdiv float 1.0, %x
  %root = fdiv float %inverse, %x
  br label %join
join:
  %first = phi float [ %x, %0 ], [ %root, %divide ]
  %y = load float, ptr %q
  %sum = fadd float %first, %y
  ret float %sum
}
; check: ld.b32
; check: ld.b32
; check: div.rn
