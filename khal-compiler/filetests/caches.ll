declare i1 @std_detect__is_feature_detected_avx2()
@CACHE = internal global i8 0

;; case: a cache of a feature test is a local that starts empty
define i8 @kernel() {
  %known = load atomic i8, ptr @CACHE monotonic, align 1
  %has = call i1 @std_detect__is_feature_detected_avx2()
  store atomic i8 1, ptr @CACHE monotonic, align 1
  ret i8 %known
}
; check: $(local=$V) = alloca i8
; nextln: store i8 0, ptr $local
; nextln: load i8, ptr $local
; check: store i8 1, ptr $local

;; case: a flag with no test near it stays
define i8 @kernel() {
  %known = load atomic i8, ptr @CACHE monotonic, align 1
  store atomic i8 1, ptr @CACHE monotonic, align 1
  ret i8 %known
}
; not: alloca
; check: atomic i8

;; case: a counter stays
define i8 @kernel() {
  %known = load atomic i8, ptr @CACHE monotonic, align 1
  %has = call i1 @std_detect__is_feature_detected_avx2()
  %next = add i8 %known, 1
  store atomic i8 %next, ptr @CACHE monotonic, align 1
  ret i8 %known
}
; not: alloca
; check: atomic i8

;; case: a setting that only the host writes stays
define i8 @kernel() {
  %known = load atomic i8, ptr @CACHE monotonic, align 1
  %has = call i1 @std_detect__is_feature_detected_avx2()
  ret i8 %known
}
; not: alloca
; check: atomic i8

;; case: a flag that only the host reads stays
define void @kernel() {
  %has = call i1 @std_detect__is_feature_detected_avx2()
  store atomic i8 1, ptr @CACHE monotonic, align 1
  ret void
}
; not: alloca
; check: atomic i8

;; case: assembly for a feature that is tested for is a panic
declare void @hash_avx2()
declare void @hash()
define void @kernel() {
  call void @hash()
  call void @hash_avx2()
  ret void
}
; check: call void @hash()
; nextln: call void @khal.panic.needs_host_feature()
; nextln: ret void

;; case: blake3's C code for NEON is a panic, though blake3 asks the system nothing
declare i1 @_RNvMNtCs1_6blake38platformNtB2_8Platform6detect()
declare void @blake3_hash_many_neon()
define void @kernel() {
  call void @blake3_hash_many_neon()
  ret void
}
; check: @kernel
; nextln: call void @khal.panic.needs_host_feature()
; nextln: ret void
