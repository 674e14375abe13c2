; run: unpack_statements promote lower_statements
declare void @khal.assembly(ptr, i64, ptr, i64, ptr)
@text = constant [18 x i8] c"add.u32 %0, %1, 1;"
@one = constant [3 x i8] c"r:r"
@two = constant [4 x i8] c"fh:b"
@immediate = constant [3 x i8] c"r:n"
@backwards = constant [3 x i8] c"n:r"

;; case: the words become registers, and an output shares none with an input
define i64 @kernel(i64 %x) {
  %words = alloca [2 x i64]
  %input = getelementptr i64, ptr %words, i64 1
  store i64 %x, ptr %input
  call void @khal.assembly(ptr @text, i64 18, ptr @one, i64 3, ptr %words)
  %y = load i64, ptr %words
  ret i64 %y
}
; not: alloca
; check: $(low=$V) = trunc i64 %x to i32
; nextln: $(sum=$V) = call i32 asm sideeffect "add.u32 $${0}, $${1}, 1;", "=&r,r,~{memory}"(i32 $low)
; nextln: zext i32 $sum to i64
; check: convergent

;; case: each letter has its type
define void @kernel(ptr %words) {
  call void @khal.assembly(ptr @text, i64 18, ptr @two, i64 4, ptr %words)
  ret void
}
; check: call { float, i16 } asm
; sameln: "=&f,=&h,b,~{memory}"(i1

;; case: text that is not a constant is refused
define void @kernel(ptr %text, ptr %words) {
  call void @khal.assembly(ptr %text, i64 18, ptr @one, i64 3, ptr %words)
  ret void
}
; check: error:
; sameln: the text of this inline PTX is not a constant

;; case: so is a number with no operand
define void @kernel(ptr %words) {
  call void @khal.assembly(ptr @text, i64 18, ptr @one, i64 2, ptr %words)
  ret void
}
; check: error:
; sameln: names `%1`, and has 1 operands

;; case: and an immediate that is not a constant
define void @kernel(ptr %words) {
  call void @khal.assembly(ptr @text, i64 18, ptr @immediate, i64 3, ptr %words)
  ret void
}
; check: error:
; sameln: an `Immediate` of inline PTX is not a constant

;; case: or that is an output
define void @kernel(ptr %words) {
  call void @khal.assembly(ptr @text, i64 18, ptr @backwards, i64 3, ptr %words)
  ret void
}
; check: error:
; sameln: an output of inline PTX is an `Immediate`
