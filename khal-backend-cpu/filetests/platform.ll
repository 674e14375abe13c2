@table = constant i64 0
define float @kernel(float %x) {
  %y = call float @llvm.roundeven.f32(float %x)
  ret float %y
}

;; case: Linux probes the stack inline
; triple = x86_64-unknown-linux-gnu
; check: @table = weak_odr constant i64 0
; not: comdat
; check: "probe-stack"="inline-asm" "target-cpu"="x86-64"

;; case: Windows has a COMDAT, unwind tables and its own probes, and no `roundevenf`
; triple = x86_64-pc-windows-msvc
; check: @table = weak_odr constant i64 0, comdat
; check: call float @llvm.rint.f32(float %x)
; check: { uwtable "target-cpu"="x86-64"

;; case: Apple wants frame pointers, and can have no COMDAT
; triple = arm64-apple-macosx11.0.0
; not: comdat
; check: "frame-pointer"="non-leaf" "probe-stack"="inline-asm" "target-cpu"="apple-m1"
