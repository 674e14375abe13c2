declare float @khal.cuda.f16_to_f32(i16) speculatable memory(none) nounwind willreturn
declare i16 @khal.cuda.f32_to_f16(float) speculatable memory(none) nounwind willreturn
declare float @khal.cuda.bf16_to_f32(i16) speculatable memory(none) nounwind willreturn
declare i16 @khal.cuda.f32_to_bf16(float) speculatable memory(none) nounwind willreturn
; run: halves

;; case: neighbouring products of f16 become one on a pair
define void @kernel(ptr %p) {
  %q = getelementptr i16, ptr %p, i64 1
  %a = load i16, ptr %p, align 4
  %b = load i16, ptr %q
  %x = call float @khal.cuda.f16_to_f32(i16 %a)
  %y = call float @khal.cuda.f16_to_f32(i16 %b)
  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %c = call i16 @khal.cuda.f32_to_f16(float %xx)
  %d = call i16 @khal.cuda.f32_to_f16(float %yy)
  store i16 %c, ptr %p, align 4
  store i16 %d, ptr %q
  ret void
}
; not: float
; check: fmul <2 x half>

;; case: an operand that is not a half keeps the operation wide
define i16 @kernel(i16 %a, float %y) {
  %x = call float @khal.cuda.f16_to_f32(i16 %a)
  %sum = fadd float %x, %y
  %c = call i16 @khal.cuda.f32_to_f16(float %sum)
  ret i16 %c
}
; check: fpext half
; nextln: %sum = fadd float
; nextln: fptrunc float %sum to half

;; case: so does one of the other format
define i16 @kernel(i16 %a) {
  %x = call float @khal.cuda.bf16_to_f32(i16 %a)
  %sum = fadd float %x, %x
  %c = call i16 @khal.cuda.f32_to_f16(float %sum)
  ret i16 %c
}
; check: shl i32 $V, 16
; check: %sum = fadd float

;; case: bf16 has its own arithmetic
define i16 @kernel(i16 %a, i16 %b) {
  %x = call float @khal.cuda.bf16_to_f32(i16 %a)
  %y = call float @khal.cuda.bf16_to_f32(i16 %b)
  %difference = fsub float %x, %y
  %c = call i16 @khal.cuda.f32_to_bf16(float %difference)
  ret i16 %c
}
; check: fsub bfloat

;; case: rounding to bf16 asks for sm_80
; run: bind
declare i16 @"half::bfloat::convert::f32_to_bf16"(float)
define i16 @kernel(float %x) {
  %c = call i16 @"half::bfloat::convert::f32_to_bf16"(float %x)
  ret i16 %c
}
; check: c"sm_80"
; check: @khal.f32_to_bf16
; check: @khal.has_feature
; check: @khal.cuda.f32_to_bf16

;; case: two conversions that make up a word are one
define i32 @kernel(float %x, float %y) {
  %a = call i16 @khal.cuda.f32_to_bf16(float %x)
  %b = call i16 @khal.cuda.f32_to_bf16(float %y)
  %low = zext i16 %a to i32
  %wide = zext i16 %b to i32
  %high = shl i32 %wide, 16
  %word = or i32 %high, %low
  ret i32 %word
}
; check: $(first=$V) = insertelement <2 x float> undef, float %x
; nextln: $(both=$V) = insertelement <2 x float> $first, float %y
; nextln: fptrunc <2 x float> $both to <2 x bfloat>
