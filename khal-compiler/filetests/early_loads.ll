declare void @barrier()

;; case: a load from an input moves above a store, with its address
define void @kernel(ptr addrspace(1) %input, i64 %n, ptr addrspace(1) %out, i64 %m, ptr addrspace(1) %status, i32 %launch) {
  store i32 0, ptr addrspace(1) %out
  %i = add i64 %n, -1
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %i
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %out
  ret void
}
; check: = add
; nextln: = getelementptr
; nextln: = load
; nextln: store i32 0

;; case: a load from an output stays, and so does one whose address needs it
define void @kernel(ptr addrspace(1) %input, i64 %n, ptr addrspace(1) %out, i64 %m, ptr addrspace(1) %status, i32 %launch) {
  store i64 0, ptr addrspace(1) %out
  %i = load i64, ptr addrspace(1) %out
  %p = getelementptr i32, ptr addrspace(1) %input, i64 %i
  %a = load i32, ptr addrspace(1) %p
  ret void
}
; check: store i64 0
; nextln: %i = load
; check: %a = load

;; case: a pointer that may be into an output stays
define void @kernel(ptr addrspace(1) %input, i64 %n, ptr addrspace(1) %out, i64 %m, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %p = phi ptr addrspace(1) [ %input, %entry ], [ %out, %loop ]
  store i32 0, ptr addrspace(1) %out
  %a = load i32, ptr addrspace(1) %p
  br label %loop
}
; check: store i32 0
; nextln: %a = load

;; case: no load crosses a call
define void @kernel(ptr addrspace(1) %input, i64 %n, ptr addrspace(1) %out, i64 %m, ptr addrspace(1) %status, i32 %launch) {
  store i32 0, ptr addrspace(1) %out
  call void @barrier()
  %a = load i32, ptr addrspace(1) %input
  ret void
}
; check: call void @barrier
; nextln: %a = load

;; case: only so many bytes move
define void @kernel(ptr addrspace(1) %input, i64 %n, ptr addrspace(1) %out, i64 %m, ptr addrspace(1) %status, i32 %launch) {
  store i32 0, ptr addrspace(1) %out
  %a = load <16 x i32>, ptr addrspace(1) %input
  %b = load i32, ptr addrspace(1) %input
  ret void
}
; check: = load <16 x i32>
; nextln: store i32 0
; nextln: %b = load
