;; case: a cosine and a later sine of one product share a call
define void @kernel(float %a, float %b, i1 %more, ptr %out) {
entry:
  %x = fmul float %a, %b
  %c = call float @llvm.cos.f32(float %x)
  store volatile float %c, ptr %out
  br i1 %more, label %then, label %end
then:
  %y = fmul float %a, %b
  %s = call float @llvm.sin.f32(float %y)
  store volatile float %s, ptr %out
  br label %end
end:
  ret void
}
; check: $(both=$V) = call i64 @khal.math.sincosf(float %x)
; nextln: $(high=$V) = lshr i64 $both, 32
; nextln: $(bits=$V) = trunc i64 $high to i32
; nextln: $(cos=$V) = bitcast i32 $bits to float
; check: store volatile float $cos
; not: call float

;; case: other angles, and the two arms of a branch, stay apart
define void @kernel(float %x, float %y, i1 %which, ptr %out) {
entry:
  %other = call float @llvm.sin.f32(float %y)
  store volatile float %other, ptr %out
  br i1 %which, label %left, label %right
left:
  %s = call float @llvm.sin.f32(float %x)
  store volatile float %s, ptr %out
  ret void
right:
  %c = call float @llvm.cos.f32(float %x)
  store volatile float %c, ptr %out
  ret void
}
; not: sincosf
