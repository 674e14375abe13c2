; The operands are constants, and the results are those of the instructions on an AArch64 processor.
; tests/platforms compares many more with one.
declare void @show(...)

;; case: a sum adds neighbours first
define void @kernel() {
  %r0 = call float @llvm.aarch64.neon.faddv(<4 x float> <float 1.000000e+08, float 1.000000e+00, float -1.000000e+08, float 1.000000e+00>)
  call void (...) @show(float %r0)
  %r1 = call <2 x float> @llvm.aarch64.neon.faddp(<2 x float> <float 1.000000e+00, float 2.000000e+00>, <2 x float> <float 3.000000e+00, float 4.000000e+00>)
  call void (...) @show(<2 x float> %r1)
  ret void
}
; check: @show(float 0.000000e+00)
; check: @show(<2 x float> <float 3.000000e+00, float 7.000000e+00>)

;; case: `fmax` and `fmin` give a NaN, a signalling one first, and order the zeros
define void @kernel() {
  %r0 = call <4 x float> @llvm.aarch64.neon.fmax(<4 x float> <float -1.000000e+00, float 0x7FF8000020000000, float 0x7FF8000020000000, float -0.000000e+00>, <4 x float> <float -2.000000e+00, float 0x7FF8000040000000, float 0x7FF0000060000000, float 0.000000e+00>)
  call void (...) @show(<4 x float> %r0)
  %r1 = call <4 x float> @llvm.aarch64.neon.fmin(<4 x float> <float -1.000000e+00, float 1.000000e+00, float 0x7FF0000060000000, float 0.000000e+00>, <4 x float> <float -2.000000e+00, float 0x7FF8000040000000, float 1.000000e+00, float -0.000000e+00>)
  call void (...) @show(<4 x float> %r1)
  ret void
}
; check: @show(<4 x float> <float -1.000000e+00, float 0x7FF8000020000000, float 0x7FF8000060000000, float 0.000000e+00>)
; check: @show(<4 x float> <float -2.000000e+00, float 0x7FF8000040000000, float 0x7FF8000060000000, float -0.000000e+00>)

;; case: `fmaxnm` and `fminnm` prefer a number to a quiet NaN
define void @kernel() {
  %r0 = call <4 x float> @llvm.aarch64.neon.fmaxnm(<4 x float> <float 0x7FF8000020000000, float 1.000000e+00, float 0x7FF8000020000000, float 1.000000e+00>, <4 x float> <float -2.000000e+00, float 0x7FF8000020000000, float 0x7FF8000040000000, float 0x7FF0000060000000>)
  call void (...) @show(<4 x float> %r0)
  %r1 = call <2 x float> @llvm.aarch64.neon.fminnm(<2 x float> <float 0x7FF8000020000000, float 3.000000e+00>, <2 x float> <float 2.000000e+00, float 1.000000e+00>)
  call void (...) @show(<2 x float> %r1)
  ret void
}
; check: @show(<4 x float> <float -2.000000e+00, float 1.000000e+00, float 0x7FF8000020000000, float 0x7FF8000060000000>)
; check: @show(<2 x float> <float 2.000000e+00, float 1.000000e+00>)

;; case: extremes across a vector
define void @kernel() {
  %r0 = call float @llvm.aarch64.neon.fmaxv(<4 x float> <float 1.000000e+00, float 0x7FF8000020000000, float 3.000000e+00, float 2.000000e+00>)
  call void (...) @show(float %r0)
  %r1 = call float @llvm.aarch64.neon.fmaxnmv(<4 x float> <float 1.000000e+00, float 0x7FF8000020000000, float 3.000000e+00, float 2.000000e+00>)
  call void (...) @show(float %r1)
  %r2 = call float @llvm.aarch64.neon.fminnmv(<4 x float> <float 4.000000e+00, float 0x7FF8000020000000, float 3.000000e+00, float 2.000000e+00>)
  call void (...) @show(float %r2)
  %r3 = call i32 @llvm.aarch64.neon.umaxv(<8 x i8> <i8 1, i8 -1, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>)
  call void (...) @show(i32 %r3)
  %r4 = call i32 @llvm.aarch64.neon.sminv(<4 x i16> <i16 1, i16 -7, i16 3, i16 4>)
  call void (...) @show(i32 %r4)
  %r5 = call i32 @llvm.vector.reduce.umax(<4 x i32> <i32 1, i32 -1, i32 3, i32 4>)
  call void (...) @show(i32 %r5)
  ret void
}
; check: @show(float 0x7FF8000020000000)
; check: @show(float 3.000000e+00)
; check: @show(float 2.000000e+00)
; check: @show(i32 255)
; check: @show(i32 -7)
; check: @show(i32 -1)

;; case: a sum across a vector wraps, unless it is long
define void @kernel() {
  %r0 = call i32 @llvm.aarch64.neon.uaddv(<4 x i16> <i16 -1, i16 2, i16 3, i16 4>)
  call void (...) @show(i32 %r0)
  %r1 = call i32 @llvm.aarch64.neon.uaddlv(<4 x i16> <i16 -1, i16 2, i16 3, i16 4>)
  call void (...) @show(i32 %r1)
  %r2 = call i32 @llvm.aarch64.neon.saddlv(<4 x i16> <i16 -1, i16 2, i16 3, i16 4>)
  call void (...) @show(i32 %r2)
  %r3 = call i32 @llvm.vector.reduce.add(<4 x i32> <i32 1, i32 2, i32 3, i32 4>)
  call void (...) @show(i32 %r3)
  ret void
}
; check: @show(i32 8)
; check: @show(i32 65544)
; check: @show(i32 8)
; check: @show(i32 10)

;; case: pairs come from the first operand, and then the second
define void @kernel() {
  %r0 = call <2 x i32> @llvm.aarch64.neon.umaxp(<2 x i32> <i32 1, i32 -1>, <2 x i32> <i32 4, i32 3>)
  call void (...) @show(<2 x i32> %r0)
  %r1 = call <2 x i32> @llvm.aarch64.neon.addp(<2 x i32> <i32 1, i32 2>, <2 x i32> <i32 3, i32 4>)
  call void (...) @show(<2 x i32> %r1)
  %r2 = call <2 x i32> @llvm.aarch64.neon.saddlp(<4 x i16> <i16 -1, i16 -2, i16 32767, i16 1>)
  call void (...) @show(<2 x i32> %r2)
  ret void
}
; check: @show(<2 x i32> <i32 -1, i32 4>)
; check: @show(<2 x i32> <i32 3, i32 7>)
; check: @show(<2 x i32> <i32 -3, i32 32768>)

;; case: conversions round as their letter says, and saturate
define void @kernel() {
  %r0 = call <4 x i32> @llvm.aarch64.neon.fcvtzs(<4 x float> <float -2.500000e+00, float 1.000000e+10, float 0x7FF8000020000000, float 2.500000e+00>)
  call void (...) @show(<4 x i32> %r0)
  %r1 = call <2 x i32> @llvm.aarch64.neon.fcvtns(<2 x float> <float -2.500000e+00, float 3.500000e+00>)
  call void (...) @show(<2 x i32> %r1)
  %r2 = call <2 x i32> @llvm.aarch64.neon.fcvtms(<2 x float> <float -2.500000e+00, float 3.500000e+00>)
  call void (...) @show(<2 x i32> %r2)
  %r3 = call <2 x i32> @llvm.aarch64.neon.fcvtpu(<2 x float> <float -2.500000e+00, float 3.500000e+00>)
  call void (...) @show(<2 x i32> %r3)
  %r4 = call <2 x i32> @llvm.aarch64.neon.fcvtas(<2 x float> <float -2.500000e+00, float 2.500000e+00>)
  call void (...) @show(<2 x i32> %r4)
  ret void
}
; check: @show(<4 x i32> <i32 -2, i32 2147483647, i32 0, i32 2>)
; check: @show(<2 x i32> <i32 -2, i32 4>)
; check: @show(<2 x i32> <i32 -3, i32 3>)
; check: @show(<2 x i32> <i32 0, i32 4>)
; check: @show(<2 x i32> <i32 -3, i32 3>)

;; case: differences and comparisons of magnitudes
define void @kernel() {
  %r0 = call <2 x float> @llvm.aarch64.neon.fabd(<2 x float> <float 1.000000e+00, float 5.000000e+00>, <2 x float> <float 3.000000e+00, float 1.000000e+00>)
  call void (...) @show(<2 x float> %r0)
  %r1 = call <2 x i32> @llvm.aarch64.neon.facgt(<2 x float> <float -3.000000e+00, float 0x7FF8000020000000>, <2 x float> <float 2.000000e+00, float 1.000000e+00>)
  call void (...) @show(<2 x i32> %r1)
  %r2 = call <2 x i32> @llvm.aarch64.neon.sabd(<2 x i32> <i32 -2147483648, i32 1>, <2 x i32> <i32 2147483647, i32 3>)
  call void (...) @show(<2 x i32> %r2)
  ret void
}
; check: @show(<2 x float> <float 2.000000e+00, float 4.000000e+00>)
; check: @show(<2 x i32> <i32 -1, i32 0>)
; check: @show(<2 x i32> <i32 -1, i32 2>)

;; case: saturating arithmetic
define void @kernel() {
  %r0 = call <2 x i32> @llvm.aarch64.neon.sqadd(<2 x i32> <i32 2147483647, i32 -1>, <2 x i32> <i32 1, i32 -2147483648>)
  call void (...) @show(<2 x i32> %r0)
  %r1 = call <2 x i32> @llvm.aarch64.neon.uqsub(<2 x i32> <i32 1, i32 5>, <2 x i32> <i32 2, i32 3>)
  call void (...) @show(<2 x i32> %r1)
  %r2 = call <2 x i32> @llvm.aarch64.neon.sqabs(<2 x i32> <i32 -2147483648, i32 -2>)
  call void (...) @show(<2 x i32> %r2)
  %r3 = call <2 x i32> @llvm.aarch64.neon.usqadd(<2 x i32> <i32 1, i32 -1>, <2 x i32> <i32 -2, i32 1>)
  call void (...) @show(<2 x i32> %r3)
  %r4 = call <2 x i32> @llvm.aarch64.neon.sqrdmulh(<2 x i32> <i32 -2147483648, i32 3>, <2 x i32> <i32 -2147483648, i32 1073741824>)
  call void (...) @show(<2 x i32> %r4)
  %r5 = call <4 x i16> @llvm.aarch64.neon.sqxtun(<4 x i32> <i32 -1, i32 70000, i32 5, i32 40000>)
  call void (...) @show(<4 x i16> %r5)
  ret void
}
; check: @show(<2 x i32> <i32 2147483647, i32 -2147483648>)
; check: @show(<2 x i32> <i32 0, i32 2>)
; check: @show(<2 x i32> <i32 2147483647, i32 2>)
; check: @show(<2 x i32> <i32 0, i32 -1>)
; check: @show(<2 x i32> <i32 2147483647, i32 2>)
; check: @show(<4 x i16> <i16 0, i16 -1, i16 5, i16 -25536>)

;; case: halving keeps the carry
define void @kernel() {
  %r0 = call <2 x i32> @llvm.aarch64.neon.urhadd(<2 x i32> <i32 -1, i32 1>, <2 x i32> <i32 -1, i32 2>)
  call void (...) @show(<2 x i32> %r0)
  %r1 = call <2 x i32> @llvm.aarch64.neon.shsub(<2 x i32> <i32 -2147483648, i32 0>, <2 x i32> <i32 2147483647, i32 1>)
  call void (...) @show(<2 x i32> %r1)
  ret void
}
; check: @show(<2 x i32> <i32 -1, i32 2>)
; check: @show(<2 x i32> <i32 -2147483648, i32 -1>)

;; case: a negative count shifts right, and any count is defined
define void @kernel() {
  %r0 = call <4 x i32> @llvm.aarch64.neon.ushl(<4 x i32> <i32 1, i32 -1, i32 1, i32 8>, <4 x i32> <i32 32, i32 -31, i32 257, i32 -100>)
  call void (...) @show(<4 x i32> %r0)
  %r1 = call <2 x i32> @llvm.aarch64.neon.sshl(<2 x i32> <i32 -8, i32 -8>, <2 x i32> <i32 -100, i32 -1>)
  call void (...) @show(<2 x i32> %r1)
  %r2 = call <2 x i32> @llvm.aarch64.neon.urshl(<2 x i32> <i32 -1, i32 3>, <2 x i32> <i32 -32, i32 -1>)
  call void (...) @show(<2 x i32> %r2)
  %r3 = call <2 x i32> @llvm.aarch64.neon.uqshl(<2 x i32> <i32 -1, i32 1>, <2 x i32> <i32 100, i32 2>)
  call void (...) @show(<2 x i32> %r3)
  %r4 = call <4 x i16> @llvm.aarch64.neon.sqrshrn(<4 x i32> <i32 2147483647, i32 6, i32 -6, i32 5>, i32 2)
  call void (...) @show(<4 x i16> %r4)
  ret void
}
; check: @show(<4 x i32> <i32 0, i32 1, i32 2, i32 0>)
; check: @show(<2 x i32> <i32 -1, i32 -4>)
; check: @show(<2 x i32> <i32 1, i32 2>)
; check: @show(<2 x i32> <i32 -1, i32 4>)
; check: @show(<4 x i16> <i16 32767, i16 2, i16 -1, i16 1>)

;; case: an index beyond the table gives zero, or keeps the element
define void @kernel() {
  %r0 = call <8 x i8> @llvm.aarch64.neon.tbl1(<16 x i8> <i8 10, i8 11, i8 12, i8 13, i8 14, i8 15, i8 16, i8 17, i8 18, i8 19, i8 20, i8 21, i8 22, i8 23, i8 24, i8 25>, <8 x i8> <i8 0, i8 5, i8 15, i8 16, i8 -1, i8 3, i8 4, i8 12>)
  call void (...) @show(<8 x i8> %r0)
  %r1 = call <8 x i8> @llvm.aarch64.neon.tbx2(<8 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>, <16 x i8> <i8 10, i8 11, i8 12, i8 13, i8 14, i8 15, i8 16, i8 17, i8 18, i8 19, i8 20, i8 21, i8 22, i8 23, i8 24, i8 25>, <16 x i8> <i8 50, i8 51, i8 52, i8 53, i8 54, i8 55, i8 56, i8 57, i8 58, i8 59, i8 60, i8 61, i8 62, i8 63, i8 64, i8 65>, <8 x i8> <i8 0, i8 16, i8 31, i8 32, i8 -1, i8 21, i8 4, i8 12>)
  call void (...) @show(<8 x i8> %r1)
  ret void
}
; check: @show(<8 x i8> <i8 10, i8 15, i8 25, i8 0, i8 0, i8 13, i8 14, i8 22>)
; check: @show(<8 x i8> <i8 10, i8 50, i8 65, i8 4, i8 5, i8 55, i8 14, i8 22>)

;; case: checksums, and products of polynomials
define void @kernel() {
  %r0 = call i32 @llvm.aarch64.crc32b(i32 0, i32 1)
  call void (...) @show(i32 %r0)
  %r1 = call i32 @llvm.aarch64.crc32cb(i32 0, i32 1)
  call void (...) @show(i32 %r1)
  %r2 = call <8 x i16> @llvm.aarch64.neon.pmull(<8 x i8> <i8 3, i8 -1, i8 0, i8 1, i8 2, i8 4, i8 5, i8 7>, <8 x i8> <i8 3, i8 2, i8 9, i8 1, i8 2, i8 4, i8 5, i8 7>)
  call void (...) @show(<8 x i16> %r2)
  ret void
}
; check: @show(i32 1996959894)
; check: @show(i32 -227835133)
; check: @show(<8 x i16> <i16 5, i16 510, i16 0, i16 1, i16 4, i16 16, i16 17, i16 21>)

;; case: dot products
define void @kernel() {
  %r0 = call <2 x i32> @llvm.aarch64.neon.sdot(<2 x i32> <i32 100, i32 0>, <8 x i8> <i8 1, i8 2, i8 3, i8 -4, i8 1, i8 1, i8 1, i8 1>, <8 x i8> <i8 1, i8 1, i8 1, i8 1, i8 -128, i8 -128, i8 0, i8 0>)
  call void (...) @show(<2 x i32> %r0)
  ret void
}
; check: @show(<2 x i32> <i32 102, i32 -256>)

;; case: a load of several vectors takes turns among them, and so does a store
@words = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
define void @kernel(ptr %to) {
  %both = call { <2 x i32>, <2 x i32> } @llvm.aarch64.neon.ld2(ptr @words)
  %odd = extractvalue { <2 x i32>, <2 x i32> } %both, 1
  call void (...) @show(<2 x i32> %odd)
  call void @llvm.aarch64.neon.st2(<2 x i32> %odd, <2 x i32> zeroinitializer, ptr %to)
  ret void
}
; check: @show(<2 x i32> <i32 2, i32 4>)
; nextln: store i32 2, ptr %to
; nextln: $(third=$V) = getelementptr i8, ptr %to, i64 8
; nextln: store i32 4, ptr $third

;; case: the hint of `spin_loop` goes, and an estimate is left to be refused
define float @kernel(float %x) {
  call void @llvm.aarch64.isb(i32 15)
  %y = call float @llvm.aarch64.neon.frecpe(float %x)
  ret float %y
}
; check: @kernel
; nextln: %y = call float @llvm.aarch64.neon.frecpe

;; case: blake3 is told to use its portable code
define i1 @"<blake3::platform::Platform>::detect"() {
  ret i1 true
}
; check: ret i1 false

;; case: the assembly of `half` computes in `f32`
define i16 @"half::binary16::arch::aarch64::add_f16_fp16"(i16 %a, i16 %b) {
  %sum = call i16 asm "fadd ${0:h}, ${1:h}, ${2:h}", "=&w,w,w"(i16 %a, i16 %b)
  ret i16 %sum
}
; check: $(a=$V) = call float @khal.f16_to_f32(i16 %a)
; nextln: $(b=$V) = call float @khal.f16_to_f32(i16 %b)
; nextln: $(sum=$V) = fadd float $a, $b
; nextln: call i16 @khal.f32_to_f16(float $sum)

;; case: an `f64` just above a tie between two `f16` stays above it
define i16 @"half::binary16::arch::aarch64::f64_to_f16_fp16"() {
  %half = call i16 asm "fcvt ${0:h}, ${1:d}", "=&w,w"(double 0x3FF0020000000001)
  ret i16 %half
}
; check: @khal.f32_to_f16(float 0x3FF0020020000000)
