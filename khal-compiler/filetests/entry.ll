; `@kernel` is the Rust side, which reads its arguments from a block. It is inlined into `@entry`.
declare void @use(...)

;; case: an input is read-only, has no alias, and has a length below 2^48
; parameter = data Input 4 4
define void @kernel(ptr %block) {
  %at = getelementptr i8, ptr %block, i64 8
  %x = load i64, ptr %at
  call void (...) @use(i64 %x)
  ret void
}
; check: @entry(ptr addrspace(1) noalias noundef nonnull readonly align 4 %data,
; sameln: i64 noundef range(i64 0, 281474976710656) $(len=$V),
; check: icmp ne ptr $V, null
; nextln: @llvm.assume
; check: @use(i64 $len)
; not: @kernel

;; case: other lanes write an output, so it promises neither
; parameter = out Output 8 8
define void @kernel(ptr %block) {
  %at = getelementptr i8, ptr %block, i64 0
  %x = load ptr, ptr %at
  call void (...) @use(ptr %x)
  ret void
}
; check: @entry(ptr addrspace(1) noundef nonnull align 8 %out,
; check: $(generic=$V) = addrspacecast ptr addrspace(1) %out to ptr
; check: @use(ptr $generic)

;; case: a value is words of its alignment, each value at its own offset
; parameter = flag Value 1 1
; parameter = pair Value 8 4
; parameter = wide Value 16 16
define void @kernel(ptr %block) {
  %at = getelementptr i8, ptr %block, i64 8
  %x = load i32, ptr %at
  call void (...) @use(i32 %x)
  ret void
}
; check: @entry(i8 noundef %flag, [2 x i32] noundef %pair, [2 x i64] noundef %wide,
; check: $(second=$V) = extractvalue [2 x i32] %pair, 1
; check: @use(i32 $second)

;; case: a value of no size has no parameter
; parameter = unit Value 0 1
; parameter = n Value 4 4
define void @kernel(ptr %block) {
  %at = getelementptr i8, ptr %block, i64 0
  %x = load i32, ptr %at
  call void (...) @use(i32 %x)
  ret void
}
; check: @entry(i32 noundef %n, ptr addrspace(1) $V, i32 $V)
; check: @use(i32 %n)

;; case: a value of over 128 bytes is passed by its address
; parameter = fits Value 128 8
; parameter = large Value 136 8
define void @kernel(ptr %block) {
  ret void
}
; check: @entry([16 x i64] noundef %fits, ptr noalias readonly byval([136 x i8]) align 8 %large,

;; case: workgroup memory is bounded, unless its elements have no size
; parameter = tile Workgroup 4 4
; parameter = units Workgroup 0 1
define void @kernel(ptr %block) {
  ret void
}
; check: @entry(i64 noundef range(i64 0, 16777216) %tile, i64 noundef range(i64 0, 16777216) $V,
; sameln: i64 noundef %units, i64 noundef $V,

;; case: the workgroup's size becomes constants
; workgroup_size = 8 4
declare i32 @khal.workgroup_width()
declare i32 @khal.workgroup_height()
define void @kernel(ptr %block) {
  %x = call i32 @khal.workgroup_width()
  %y = call i32 @khal.workgroup_height()
  call void (...) @use(i32 %x, i32 %y)
  ret void
}
; check: @use(i32 8, i32 4)

;; case: the status block and the launch's number are the last two parameters
; parameter = n Value 4 4
declare ptr @khal.status()
declare i32 @khal.launch_number()
define void @kernel(ptr %block) {
  %status = call ptr @khal.status()
  %launch = call i32 @khal.launch_number()
  call void (...) @use(ptr %status, i32 %launch)
  ret void
}
; check: ptr addrspace(1) $(status=$V), i32 $(launch=$V))
; check: $(generic=$V) = addrspacecast ptr addrspace(1) $status to ptr
; nextln: @use(ptr $generic, i32 $launch)

;; case: a 32-bit length is below 2^31, and fills its field
; wasm32
; parameter = data Input 4 4
define void @kernel(ptr %block) {
  %at = getelementptr i8, ptr %block, i64 8
  %x = load i64, ptr %at
  call void (...) @use(i64 %x)
  ret void
}
; check: i32 noundef range(i32 0, -2147483648) $(len=$V),
; check: $(wide=$V) = zext i32 $len to i64
; check: @use(i64 $wide)
