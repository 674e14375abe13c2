;; case: an f64 that is only moved needs nothing, and nor do 64-bit integers
define void @kernel(ptr %p, ptr %q, i1 %c) {
  %x = load double, ptr %p
  %y = select i1 %c, double %x, double 1.0
  %bits = bitcast double %y to i64
  %sum = add i64 %bits, 1
  store i64 %sum, ptr %q
  %old = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}
; check: requirements: []

;; case: a conversion to f64
define void @kernel(float %x) {
  %y = fpext float %x to double
  ret void
}
; check: requirements: [f64]

;; case: a comparison of them
define void @kernel(double %x) {
  %y = fcmp olt double %x, 1.0
  ret void
}
; check: requirements: [f64]

;; case: a wide atomic
define void @kernel(ptr %p) {
  store atomic i64 1, ptr %p monotonic, align 8
  ret void
}
; check: requirements: [64-bit-atomics]
