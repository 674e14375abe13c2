; run: supply

;; case: functions go to the library under their C names
declare float @tanhf(float)
define void @kernel(float %x, double %y, i32 %n) {
  %a = call float @llvm.sin.f32(float %x)
  %b = call double @llvm.pow.f64(double %y, double %y)
  %c = call float @llvm.powi.f32.i32(float %x, i32 %n)
  %d = call float @tanhf(float %x)
  %e = frem float %x, 3.0
  %f = frem double %y, 3.0
  ret void
}
; check: call float @khal.math.sinf(float %x)
; nextln: @khal.math.pow(double %y, double %y)
; nextln: @khal.math.powif(float %x, i32 %n)
; nextln: @khal.math.tanhf(float %x)
; nextln: @khal.math.fmodf(float %x,
; nextln: @khal.math.fmod(double %y,

;; case: Microsoft's names are known too
declare float @_hypotf(float, float)
define void @kernel(float %x) {
  %a = call float @_hypotf(float %x, float %x)
  ret void
}
; check: call float @khal.math.hypotf(float %x, float %x)

;; case: what every GPU does exactly stays
define void @kernel(float %x, i64 %n) {
  %a = call float @llvm.floor.f32(float %x)
  %b = fdiv float %x, %x
  %c = udiv i64 %n, %n
  %d = uitofp i64 %n to float
  ret void
}
; not: khal.math

;; case: a target can ask for more
; run: supply-division
define void @kernel(float %x) {
  %b = fdiv float 1.0, %x
  ret void
}
; check: @khal.math.divf(float 1.000000e+00, float %x)

;; case: a function of the program that has a C name is the program's
define float @cbrtf(float %x) {
  ret float %x
}
define void @kernel(float %x) {
  %a = call float @cbrtf(float %x)
  ret void
}
; check: %a = call float @cbrtf(

;; case: 128-bit division and conversions
define void @kernel(i128 %n, float %x) {
  %a = urem i128 %n, 7
  %b = sitofp i128 %n to double
  %c = call i128 @llvm.fptoui.sat.i128.f32(float %x)
  %d = fptosi float %x to i128
  ret void
}
; check: @khal.math.urem128(i128 %n, i128 7)
; nextln: @khal.math.i128_to_f64(i128 %n)
; nextln: @khal.math.f32_to_u128(float %x)
; nextln: @khal.math.f32_to_i128(float %x)

;; case: an odd width is extended by the sign of the operation
define void @kernel(i96 %n) {
  %a = sdiv i96 %n, -3
  %b = udiv i96 %n, 3
  %c = sitofp i96 %n to float
  ret void
}
; check: $(signed=$V) = sext i96 %n to i128
; nextln: $(quotient=$V) = call i128 @khal.math.sdiv128(i128 $signed, i128 -3)
; nextln: trunc i128 $quotient to i96
; nextln: zext i96 %n to i128
; nextln: @khal.math.udiv128
; check: sext i96 %n to i128
; nextln: @khal.math.i128_to_f32

;; case: the library's code is inlined, and gets what it needs in turn
define internal float @khal.math.tanf(float %x) alwaysinline {
  %r = frem float %x, 3.0
  ret float %r
}
define float @kernel(float %x) {
  %a = call float @llvm.tan.f32(float %x)
  ret float %a
}
; check: $(r=$V) = call float @khal.math.fmodf(float %x,
; nextln: ret float $r

;; case: fast maths brings `f32` exponentials and logarithms to base two, and leaves them to the target
; run: relax supply
define void @kernel(float %x) {
  %a = call float @llvm.exp.f32(float %x)
  %b = call float @llvm.log10.f32(float %x)
  ret void
}
; check: $(scaled=$V) = fmul reassoc nsz arcp contract afn float %x, 0x3FF7154760000000
; nextln: @llvm.exp2.f32(float $scaled)
; nextln: @llvm.log2.f32(float %x)
; nextln: fmul
; sameln: 0x3FD3441360000000
; not: khal.math

;; case: it does not approximate `f64`, nor assume that there is no NaN or infinity
; run: relax supply
define void @kernel(double %x) {
  %a = call double @llvm.exp.f64(double %x)
  %b = fadd double %a, %x
  ret void
}
; check: @khal.math.exp(double %x)
; nextln: fadd reassoc nsz arcp contract afn double

;; case: LLVM would take a root ahead of its test
; run: function(simplifycfg)
define float @kernel(float %x) {
entry:
  %is_real = fcmp oge float %x, 0.0
  br i1 %is_real, label %real, label %join
real:
  %root = call float @llvm.sqrt.f32(float %x)
  br label %join
join:
  %result = phi float [ %root, %real ], [ 0.0, %entry ]
  ret float %result
}
; not: br i1
; check: select

;; case: but not once that is forbidden
; run: forbid-speculation function(simplifycfg)
define float @kernel(float %x) {
entry:
  %is_real = fcmp oge float %x, 0.0
  br i1 %is_real, label %real, label %join
real:
  %root = call float @llvm.sqrt.f32(float %x)
  br label %join
join:
  %result = phi float [ %root, %real ], [ 0.0, %entry ]
  ret float %result
}
; check: br i1 %is_real
; check: @llvm.sqrt

;; case: a 128-bit result that comes through a pointer is returned directly
; wasm32
; run: return-directly
define void @khal.math.udiv128(ptr %result, i128 %a, i128 %b) {
  ret void
}
define void @kernel() {
  ret void
}
; check: i128 @khal.math.udiv128(i128 $(a=$V), i128 $(b=$V))
; check: call void @indirect.khal.math.udiv128(ptr $(result=$V), i128 $a, i128 $b)
; nextln: load i128, ptr $result
