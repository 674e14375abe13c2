declare void @"khal.panic.core::panicking::panic_bounds_check x"(i64, i64, ptr) noreturn
declare void @"khal.panic.core::panicking::panic_fmt x"(ptr, ptr, ptr) noreturn
declare i1 @"<u16 as core::fmt::Display>::fmt"(ptr, ptr)
declare i1 @"<[u8; 31] as core::fmt::Debug>::fmt"(ptr, ptr)
@two = internal constant [5 x i8] c"\C0\01 \C0\00"

;; case: a failed bounds check has its length and its index
define void @kernel(i64 %i, i64 %len) {
  call void @"khal.panic.core::panicking::panic_bounds_check x"(i64 %i, i64 %len, ptr null)
  unreachable
}
; check: call void @khal.fault_with(i32 0, i64 %len, i64 %i, i64 undef, i64 undef)
; check: site 0 at :0:0: index out of bounds
; check: Text("index out of bounds: the len is ")

;; case: a value for which the words have no room is left out
define void @kernel(ptr %x, ptr %bytes) {
  %array = alloca [32 x i8]
  store ptr %x, ptr %array
  %a = getelementptr i8, ptr %array, i64 8
  store ptr @"<u16 as core::fmt::Display>::fmt", ptr %a
  %b = getelementptr i8, ptr %array, i64 16
  store ptr %bytes, ptr %b
  %c = getelementptr i8, ptr %array, i64 24
  store ptr @"<[u8; 31] as core::fmt::Debug>::fmt", ptr %c
  call void @"khal.panic.core::panicking::panic_fmt x"(ptr @two, ptr %array, ptr null)
  unreachable
}
; check: load i16, ptr %x
; not: %bytes
; check: @khal.fault_with(i32 0, i64 $V, i64 undef,
; check: Text(" {}")], arguments: [Unsigned(2)]

;; case: a 32-bit index fills its word
; wasm32
define void @kernel(i32 %i, i32 %len) {
  call void @"khal.panic.core::panicking::panic_bounds_check y"(i32 %i, i32 %len, ptr null)
  unreachable
}
declare void @"khal.panic.core::panicking::panic_bounds_check y"(i32, i32, ptr) noreturn
; check: $(len=$V) = zext i32 %len to i64
; check: $(i=$V) = zext i32 %i to i64
; check: @khal.fault_with(i32 0, i64 $len, i64 $i,
