;; case: a short copy reads every piece before it writes any, so it serves for overlap too
define void @kernel(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %to, ptr align 4 %from, i64 8, i1 false)
  ret void
}
; check: $(a=$V) = load i32, ptr $V, align 4
; check: $(b=$V) = load i32, ptr $V, align 4
; check: store i32 $a, ptr $V, align 8
; check: store i32 $b, ptr $V, align 4
; not: br

;; case: the lesser alignment limits the pieces
define void @kernel(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 2 %from, i64 4, i1 false)
  ret void
}
; check: load i16
; check: load i16
; not: load

;; case: so does an odd length
define void @kernel(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 3, i1 false)
  ret void
}
; check: load i8
; check: load i8
; check: load i8
; not: load

;; case: a fill repeats its byte across a word
define void @kernel(ptr %to) {
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 -128, i64 4, i1 false)
  ret void
}
; check: store i32 -2139062144

;; case: a length that is known to be whole words moves words, and zero skips the loop
define void @kernel(ptr %to, ptr %from, i64 %count) {
  %len = mul i64 %count, 12
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 %len, i1 false)
  ret void
}
; check: icmp eq i64 $(len=$V), 0
; check: $(next=$V) = add i64 $V, 4
; not: select
; check: load i32
; check: icmp ult i64 $next, $len

;; case: any other length moves bytes
define void @kernel(ptr %to, ptr %from, i64 %count) {
  %words = shl i64 %count, 2
  %len = add i64 %words, 1
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 %len, i1 false)
  ret void
}
; check: load i8

;; case: a move to a higher address starts at the end
define void @kernel(ptr %to, ptr %from, i64 %len) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %len, i1 false)
  ret void
}
; check: $(backwards=$V) = icmp ugt ptr %to, %from
; check: $(done=$V) = phi i64
; nextln: $(next=$V) = add i64 $done, 1
; nextln: $(last=$V) = sub i64 %len, $next
; nextln: select i1 $backwards, i64 $last, i64 $done

;; case: a long fill of a local writes 16 words in a round, and its odd bytes apart
define void @kernel() {
  %local = alloca [4099 x i8], align 1
  call void @llvm.memset.p0.i64(ptr align 1 %local, i8 9, i64 4099, i1 false)
  ret void
}
; check: $(local=$V) = alloca [4099 x i8], align 4
; check: $local, i64 4096
; check: $local, i64 4098
; nextln: store i8 9
; not: store
; check: $(next=$V) = add i64 $(done=$V), 64
; check: add i64 $done, 60
; check: store i32 151587081
; check: icmp ult i64 $next, 4096

;; case: a long move that may overlap stays one piece to a round
define void @kernel(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 8192, i1 false)
  ret void
}
; check: add i64 $V, 4
; check: load i32
; not: load

;; case: a function of that name that is not LLVM's stays
declare void @khal.memset.like(ptr, i8, i64)
define void @kernel(ptr %to) {
  call void @khal.memset.like(ptr %to, i8 0, i64 4)
  ret void
}
; check: call void @khal.memset.like

;; case: a loop counts in 32 bits where pointers have 32
; wasm32
define void @kernel(ptr %to, ptr %from, i32 %n) {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 %n, i1 false)
  ret void
}
; check: @kernel
; not: i64
; check: phi i32
; not: i64
