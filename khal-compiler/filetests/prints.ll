declare void @khal.print(ptr, ptr, i1, ptr, ptr)
declare i32 @begin(i64, i64)
declare i32 @append(i32, ptr, i64)
declare i1 @"<&[f32] as core::fmt::Debug>::fmt"(ptr, ptr)
declare i1 @"<own::Cell as core::fmt::Debug>::fmt"(ptr, ptr)
@template = internal constant [5 x i8] c"\02x=\C0\00"

;; case: a slice is sent as its bytes
define void @kernel(ptr %x) {
  %array = alloca [16 x i8]
  store ptr %x, ptr %array
  %a = getelementptr i8, ptr %array, i64 8
  store ptr @"<&[f32] as core::fmt::Debug>::fmt", ptr %a
  call void @khal.print(ptr @begin, ptr @append, i1 true, ptr @template, ptr %array)
  ret void
}
; check: $(start=$V) = load ptr, ptr %x
; check: $(bytes=$V) = mul i64 $V, 4
; check: @khal.require_feature
; check: $(at=$V) = call i32 @begin(
; nextln: call i32 @append(i32 $at, ptr $start, i64 $bytes)
; check: is_error: true
; sameln: Text("x=")
; sameln: Slice(Float(4))

;; case: a type that the host does not know is marked
define void @kernel(ptr %x) {
  %array = alloca [16 x i8]
  store ptr %x, ptr %array
  %a = getelementptr i8, ptr %array, i64 8
  store ptr @"<own::Cell as core::fmt::Debug>::fmt", ptr %a
  call void @khal.print(ptr @begin, ptr @append, i1 false, ptr @template, ptr %array)
  ret void
}
; check: a value of type `own::Cell`
; check: call void @khal.unprintable(
; check: [] []

;; case: arguments, slices and `usize` have the width of a 32-bit program
; wasm32
declare i32 @short_begin(i64, i32)
declare i32 @short_append(i32, ptr, i32)
declare i1 @"<&[usize] as core::fmt::Debug>::fmt"(ptr, ptr)
define void @kernel(ptr %x) {
  %array = alloca [8 x i8]
  store ptr %x, ptr %array
  %a = getelementptr i8, ptr %array, i32 4
  store ptr @"<&[usize] as core::fmt::Debug>::fmt", ptr %a
  call void @khal.print(ptr @short_begin, ptr @short_append, i1 true, ptr @template, ptr %array)
  ret void
}
; check: $(second=$V) = getelementptr i8, ptr %x, i64 4
; check: $(len=$V) = load i32, ptr $second
; check: mul i32 $len, 4
; check: Slice(Unsigned(4))
