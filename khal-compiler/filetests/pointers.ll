; The first parameter is not `Pod`.
@table = internal constant i32 5

;; case: a pointer from an element is not followed, though it went through a local
define i32 @kernel(ptr addrspace(1) %in, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %copy = alloca [16 x i8]
  call void @llvm.memcpy.p0.p1.i64(ptr %copy, ptr addrspace(1) %in, i64 16, i1 false)
  %p = load ptr, ptr %copy
  %x = load i32, ptr %p
  ret i32 %x
}
; check: error: `` (``) holds a reference

;; case: nor is one that a recursion is given
define internal i32 @walk(ptr %p, i32 %n) {
  %x = load i32, ptr %p
  %y = call i32 @walk(ptr %p, i32 %x)
  ret i32 %y
}
define i32 @kernel(ptr addrspace(1) %in, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %p = load ptr, ptr addrspace(1) %in
  %x = call i32 @walk(ptr %p, i32 1)
  ret i32 %x
}
; check: error: `` (``) holds a reference

;; case: nor one that a recursion finds in an element
define internal i32 @walk(ptr %element, i32 %n) {
  %p = load ptr, ptr %element
  %x = load i32, ptr %p
  %y = call i32 @walk(ptr %element, i32 %x)
  ret i32 %y
}
define i32 @kernel(ptr addrspace(1) %in, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %element = addrspacecast ptr addrspace(1) %in to ptr
  %x = call i32 @walk(ptr %element, i32 1)
  ret i32 %x
}
; check: error: `` (``) holds a reference

;; case: nor is one that may be chosen
define i32 @kernel(i64 %value, i1 %c, ptr addrspace(1) %status, i32 %launch) {
  %p = inttoptr i64 %value to ptr
  %q = select i1 %c, ptr %p, ptr @table
  %x = load i32, ptr %q
  ret i32 %x
}
; check: error: `` (``) holds a reference

;; case: a number can share an enum's payload with a reference
define i32 @kernel(i64 %value, i1 %c, ptr addrspace(1) %status, i32 %launch) {
start:
  %p = inttoptr i64 %value to ptr
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %tag = phi i1 [false, %start], [true, %other]
  %q = phi ptr [%p, %start], [@table, %other]
  br i1 %tag, label %read, label %end
read:
  %x = load i32, ptr %q
  ret i32 %x
end:
  ret i32 0
}
; check: load i32, ptr %q

;; case: the kernel's own address is not stored
define void @kernel(ptr addrspace(1) %out, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  store ptr @table, ptr addrspace(1) %out
  ret void
}
; check: error: a kernel cannot store a reference

;; case: a pointer can be moved within a buffer
define void @kernel(ptr addrspace(1) %out, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %p = load ptr, ptr addrspace(1) %out
  %next = getelementptr i8, ptr addrspace(1) %out, i64 8
  store ptr %p, ptr addrspace(1) %next
  ret void
}
; check: store ptr %p

;; case: nor is a function's number
define void @kernel(ptr addrspace(1) %out, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  store ptr inttoptr (i64 u0x6b68616cf0000001 to ptr), ptr addrspace(1) %out
  ret void
}
; check: error: a kernel cannot store a reference

;; case: the field beside a reference is copied
@pairs = internal constant [2 x { [16 x i8], ptr }] [{ [16 x i8], ptr } { [16 x i8] zeroinitializer, ptr @table }, { [16 x i8], ptr } zeroinitializer]
define void @kernel(ptr addrspace(1) %out, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %pair = getelementptr [24 x i8], ptr @pairs, i64 %len
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %pair, i64 16, i1 false)
  ret void
}
; check: ret void

;; case: but not the whole
@pairs = internal constant [1 x { [16 x i8], ptr }] [{ [16 x i8], ptr } { [16 x i8] zeroinitializer, ptr @table }]
define void @kernel(ptr addrspace(1) %out, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %pair = getelementptr [24 x i8], ptr @pairs, i64 %len
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %out, ptr %pair, i64 24, i1 false)
  ret void
}
; check: error: a kernel cannot store a reference

;; case: a 32-bit number of a function is found in a table
; wasm32
@methods = internal constant [2 x i32] [i32 -1, i32 u0x7fb68001]
define void @kernel(ptr addrspace(1) %out, i32 %len, ptr addrspace(1) %status, i32 %launch) {
  %at = getelementptr i32, ptr @methods, i32 %len
  %method = load i32, ptr %at
  store i32 %method, ptr addrspace(1) %out
  ret void
}
; check: error: a kernel cannot store a reference
