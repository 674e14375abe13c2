declare void @use(i32)
declare i32 @personality(...)
declare void @may_unwind()

;; case: a call is inlined whatever its attributes ask, and the host's attributes go
define internal i32 @double(i32 %x) noinline optnone "target-features"="+avx2" {
  %y = add i32 %x, %x
  ret i32 %y
}
define i32 @kernel(i32 %x) {
  %y = call i32 @double(i32 %x) noinline
  ret i32 %y
}
; not: @double
; check: add i32 %x, %x
; not: target-features
; not: alwaysinline

;; case: the paths for unwinding go
define internal void @guarded() personality ptr @personality {
  invoke void @may_unwind() to label %done unwind label %drop
done:
  ret void
drop:
  %panic = landingpad { ptr, i32 } cleanup
  call void @use(i32 0)
  resume { ptr, i32 } %panic
}
define void @kernel() {
  call void @guarded()
  ret void
}
; check: call void @may_unwind()
; nextln: ret void
; not: @use

;; case: a call through a vtable that is known is inlined
@vtable = internal constant ptr @method
define internal void @method() {
  call void @use(i32 7)
  ret void
}
define internal void @dispatch(ptr %vtable) {
  %method = load ptr, ptr %vtable
  call void %method()
  ret void
}
define void @kernel() {
  call void @dispatch(ptr @vtable)
  ret void
}
; check: @kernel()
; nextln: call void @use(i32 7)
; nextln: ret void

;; case: `black_box` and `compiler_fence` go, and a real fence stays
define void @kernel(ptr %p) {
  call void asm sideeffect "", "r,~{memory}"(ptr %p)
  fence syncscope("singlethread") seq_cst
  fence acquire
  ret void
}
; check: @kernel(
; nextln: fence acquire
; nextln: ret void

;; case: assembly that does something stays to be refused, and any other passes its values through
define i32 @kernel(i32 %x) {
  call void asm sideeffect "/* a */ # b\0A nop", ""()
  %y = call i32 asm sideeffect "/* ${0:e} */", "=&r,r,0,~{memory}"(i32 1, i32 %x)
  ret i32 %y
}
; check: nop"
; nextln: ret i32 %x

;; case: `volatile` goes from a local, and stays on other memory
define void @kernel(ptr %p) {
  %local = alloca ptr
  store volatile ptr %p, ptr %local
  store volatile ptr %local, ptr %p
  ret void
}
; check: store ptr %p, ptr %local
; nextln: store volatile ptr %local, ptr %p

;; case: MSVC's funclets go as landing pads do
declare i32 @__CxxFrameHandler3(...)
declare void @may_panic()
declare void @destructor()
define void @kernel() personality ptr @__CxxFrameHandler3 {
  invoke void @may_panic() to label %next unwind label %funclet
next:
  ret void
funclet:
  %pad = cleanuppad within none []
  call void @destructor() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
}
; not: personality
; check: call void @may_panic()
; nextln: ret void
; not: cleanuppad
