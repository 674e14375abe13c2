; Each case names its target as its step.

declare i32 @_RNvNtCs1_9khal_core6chosen6target()
declare void @cuda()
declare void @spirv()
declare void @other(ptr)
declare ptr @khal.backend()
declare ptr @khal.backend.toy()

;; case: a built-in target keeps the call of its own backend
; run: spirv
define void @kernel() {
  %target = call i32 @_RNvNtCs1_9khal_core6chosen6target()
  switch i32 %target, label %other [i32 0, label %cuda
                                    i32 1, label %spirv]
cuda:
  call void @cuda()
  ret void
spirv:
  call void @spirv()
  ret void
other:
  call void @other(ptr null)
  ret void
}
; check: define void @kernel
; not: @cuda
; check: call void @spirv()
; nextln: ret void
; nextln: }

;; case: any other target calls the table that its crate exports
; run: toy
define void @kernel() {
  %target = call i32 @_RNvNtCs1_9khal_core6chosen6target()
  switch i32 %target, label %other [i32 0, label %cuda]
cuda:
  call void @cuda()
  ret void
other:
  %table = call ptr @khal.backend()
  call void @other(ptr %table)
  ret void
}
; check: define void @kernel
; not: @cuda
; check: call ptr @khal.backend.toy()
