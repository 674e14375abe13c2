@file = constant [6 x i8] c"lib.rs"
@place = constant <{ ptr, i64, i32, i32 }> <{ ptr @file, i64 6, i32 12, i32 5 }>
@other_place = constant <{ ptr, i64, i32, i32 }> <{ ptr @file, i64 6, i32 30, i32 9 }>
@text = constant [9 x i8] c"no {luck}"
@template = constant [13 x i8] c"\0Abad token \C0\00"

declare void @_RNvNtC4core9panicking5panic(ptr, i64, ptr) noreturn
declare void @_RNvNtC4core9panicking9panic_fmt(ptr, ptr, ptr) noreturn
declare void @_RINvNtC4core9panicking13assert_failedmmE(i8, ptr, ptr, ptr, ptr, ptr) noreturn
; panic_display::<&str>
declare void @_RINvNtC4core9panicking13panic_displayReE(ptr, ptr) noreturn

;; case: a panic becomes a fault with its place and text
define void @kernel() {
  call void @_RNvNtC4core9panicking5panic(ptr @text, i64 9, ptr @place)
  unreachable
}
; check: call void @khal.fault(i32 0)
; nextln: unreachable
; check: site 0 at lib.rs:12:5: no {luck}$(=\n)

;; case: panics share a site only if both place and text agree
define void @kernel(i32 %n) {
  switch i32 %n, label %a [ i32 1, label %b
                            i32 2, label %c
                            i32 3, label %d ]
a:
  call void @_RNvNtC4core9panicking5panic(ptr @text, i64 9, ptr @place)
  unreachable
b:
  call void @_RNvNtC4core9panicking5panic(ptr @text, i64 2, ptr @place)
  unreachable
c:
  call void @_RNvNtC4core9panicking5panic(ptr @text, i64 9, ptr @other_place)
  unreachable
d:
  call void @_RNvNtC4core9panicking5panic(ptr @text, i64 9, ptr @place)
  unreachable
}
; check: @khal.fault(i32 0)
; check: @khal.fault(i32 1)
; check: @khal.fault(i32 2)
; check: @khal.fault(i32 0)
; check: site 1 at lib.rs:12:5: no$(=\n)
; check: site 2 at lib.rs:30:9: no {luck}
; not: site 3

;; case: a format string with no values has its length in the second word
define void @kernel() {
  call void @_RNvNtC4core9panicking9panic_fmt(ptr @text, ptr inttoptr (i64 19 to ptr), ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: no {luck}$(=\n)

;; case: a template is found behind the pair that inlining leaves
define void @kernel(ptr %values) {
  %pair = insertvalue { ptr, ptr } { ptr @template, ptr poison }, ptr %values, 1
  %first = extractvalue { ptr, ptr } %pair, 0
  %second = extractvalue { ptr, ptr } %pair, 1
  call void @_RNvNtC4core9panicking9panic_fmt(ptr %first, ptr %second, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: bad token {}$(=\n)

;; case: options are skipped, and a long piece has two bytes of length
@options = constant [23 x i8] c"\CF\20\00\00\60\06\00\03\00\01\00\80\05\00 and \C8\00\00\00"
define void @kernel(ptr %values) {
  call void @_RNvNtC4core9panicking9panic_fmt(ptr @options, ptr %values, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {} and {}$(=\n)

;; case: a template that is cut short gives no text
@short = constant [4 x i8] c"\7Fabc"
define void @kernel(ptr %values) {
  call void @_RNvNtC4core9panicking9panic_fmt(ptr @short, ptr %values, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {}$(=\n)

;; case: nor does one that is chosen at run time
define void @kernel(i1 %which, ptr %values) {
  %chosen = select i1 %which, ptr @template, ptr @text
  call void @_RNvNtC4core9panicking9panic_fmt(ptr %chosen, ptr %values, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {}$(=\n)

;; case: assert_eq! with no message
define void @kernel(ptr %p) {
  call void @_RINvNtC4core9panicking13assert_failedmmE(i8 0, ptr %p, ptr %p, ptr null, ptr undef, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: assertion `left == right` failed$(=\n)
; check: left: {}
; nextln: right: {}

;; case: assert_ne! with one
define void @kernel(ptr %p) {
  call void @_RINvNtC4core9panicking13assert_failedmmE(i8 1, ptr %p, ptr %p, ptr @template, ptr %p, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: assertion `left != right` failed: bad token {}$(=\n)

;; case: expect on a Result has a place for the error
declare void @_RNvNtC4core6result13unwrap_failed(ptr, i64, ptr, ptr, ptr) noreturn
define void @kernel(ptr %p) {
  call void @_RNvNtC4core6result13unwrap_failed(ptr @text, i64 9, ptr %p, ptr %p, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: no {luck}: {}$(=\n)

;; case: a displayed string is read from a constant
@string = constant { ptr, i64 } { ptr @text, i64 9 }
define void @kernel() {
  call void @_RINvNtC4core9panicking13panic_displayReE(ptr @string, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: no {luck}$(=\n)

;; case: but not from a static that can change
@string = global { ptr, i64 } { ptr @text, i64 9 }
define void @kernel() {
  call void @_RINvNtC4core9panicking13panic_displayReE(ptr @string, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {}$(=\n)

;; case: nor is another type taken for a string
@string = constant { ptr, i64 } { ptr @text, i64 9 }
declare void @_RINvNtC4core9panicking13panic_displayRmE(ptr, ptr) noreturn
define void @kernel() {
  call void @_RINvNtC4core9panicking13panic_displayRmE(ptr @string, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {}$(=\n)

;; case: it is read from a local that is set once
define void @kernel() {
  %local = alloca [16 x i8]
  %len = getelementptr i8, ptr %local, i64 8
  store ptr @text, ptr %local
  store i64 9, ptr %len
  call void @_RINvNtC4core9panicking13panic_displayReE(ptr %local, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: no {luck}$(=\n)

;; case: but not from one that is set again
define void @kernel() {
  %local = alloca [16 x i8]
  %len = getelementptr i8, ptr %local, i64 8
  store ptr @text, ptr %local
  store i64 9, ptr %len
  store i64 2, ptr %len
  call void @_RINvNtC4core9panicking13panic_displayReE(ptr %local, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {}$(=\n)

;; case: nor from one whose address escapes
define void @kernel(ptr %out) {
  %local = alloca [16 x i8]
  %len = getelementptr i8, ptr %local, i64 8
  store ptr @text, ptr %local
  store i64 9, ptr %len
  store ptr %local, ptr %out
  call void @_RINvNtC4core9panicking13panic_displayReE(ptr %local, ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: {}$(=\n)

;; case: a function of core with a message of its own loses its body
define void @_RNvNtC4core9panicking18panic_bounds_check(i64 %at, i64 %len, ptr %place) noreturn {
  store volatile i64 %at, ptr %place
  unreachable
}
define void @kernel() {
  call void @_RNvNtC4core9panicking18panic_bounds_check(i64 1, i64 1, ptr @place)
  unreachable
}
; not: store volatile
; check: site 0 at lib.rs:12:5: index out of bounds$(=\n)

;; case: one that is not known is named
declare void @_RNvNtC4core4time8too_late(ptr) noreturn
define void @kernel() {
  call void @_RNvNtC4core4time8too_late(ptr @place)
  unreachable
}
; check: site 0 at lib.rs:12:5: panicked in `core::time::too_late`$(=\n)

;; case: a trap is a panic with no place
define void @kernel() {
  call void @llvm.trap()
  unreachable
}
; check: @khal.fault(i32 0)
; check: site 0 at :0:0: panicked in `abort`

;; case: a function that returns, or is not the standard library's, is no panic
declare void @_RNvNtC4core9panicking5count()
declare void @_RNvNtC4mine9panicking4halt() noreturn
define void @kernel() {
  call void @_RNvNtC4core9panicking5count()
  call void @_RNvNtC4mine9panicking4halt()
  unreachable
}
; check: call void @_RNvNtC4core9panicking5count()
; nextln: call void @_RNvNtC4mine9panicking4halt()
; not: site

;; case: a location and a `&str` have 32-bit lengths where pointers have 32 bits
; wasm32
@short_place = constant <{ ptr, i32, i32, i32 }> <{ ptr @file, i32 6, i32 12, i32 5 }>
@message = constant <{ ptr, i32 }> <{ ptr @text, i32 9 }>
define void @kernel() {
  call void @_RINvNtC4core9panicking13panic_displayReE(ptr @message, ptr @short_place)
  unreachable
}
; check: site 0 at lib.rs:12:5: no {luck}$(=\n)
