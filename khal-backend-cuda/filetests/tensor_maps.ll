; The arguments are an address, a shape, strides in bytes, the size of an element and a tile's shape.
declare i64 @khal.cuda.tensor_map(ptr, i64, i64, i64, i64, i32, i32, i32)
declare ptr @khal.cuda.buffer_start(ptr)

;; case: a shape that the arguments decide has one map, wherever in the buffer it starts
define i64 @kernel(ptr addrspace(1) %in, i64 %len, i32 %n, i64 %at, ptr addrspace(1) %faults, i64 %launch) {
  %all = addrspacecast ptr addrspace(1) %in to ptr
  %start = getelementptr i8, ptr %all, i64 %at
  %twice = shl i32 %n, 1
  %pitch = zext i32 %twice to i64
  %first = call i64 @khal.cuda.tensor_map(ptr %start, i64 %len, i64 64, i64 %pitch, i64 2, i32 2, i32 16, i32 64)
  %second = call i64 @khal.cuda.tensor_map(ptr %all, i64 %len, i64 64, i64 %pitch, i64 2, i32 2, i32 16, i32 64)
  %base = call ptr @khal.cuda.buffer_start(ptr %start)
  store i8 0, ptr %base
  ret i64 %second
}
; check: and.b32 made, made, 1;
; check: and.b32 made, made, 1;
; check: $(base=$V) = addrspacecast ptr addrspace(1) %in to ptr
; nextln: store i8 0, ptr $base
; check: buffer: 0, shape: [Argument(8, 8), Constant(64)]
; sameln: strides: [Apply(And, [Apply(ShiftLeft, [Argument(16, 4), Constant(1)]), Constant(4294967295)]), Constant(2)]
; not: buffer:

;; case: one that was loaded has none
define i64 @kernel(ptr addrspace(1) %in, i64 %len, ptr addrspace(1) %faults, i64 %launch) {
  %all = addrspacecast ptr addrspace(1) %in to ptr
  %rows = load i64, ptr %all
  %map = call i64 @khal.cuda.tensor_map(ptr %all, i64 %rows, i64 64, i64 128, i64 2, i32 2, i32 16, i32 64)
  ret i64 %map
}
; check: ret i64 0
; not: buffer:

;; case: nor has a matrix that may be in either of two buffers
define i64 @kernel(ptr addrspace(1) %in, i64 %len, ptr addrspace(1) %input, i64 %length, i32 %n, ptr addrspace(1) %faults, i64 %launch) {
  %which = icmp eq i32 %n, 0
  %either = select i1 %which, ptr addrspace(1) %in, ptr addrspace(1) %input
  %all = addrspacecast ptr addrspace(1) %either to ptr
  %map = call i64 @khal.cuda.tensor_map(ptr %all, i64 %len, i64 64, i64 128, i64 2, i32 2, i32 16, i32 64)
  ret i64 %map
}
; check: ret i64 0
; not: buffer:
