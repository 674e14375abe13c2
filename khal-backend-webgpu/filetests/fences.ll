declare void @khal.shader.fence.workgroup.0x6148()
declare void @khal.shader.workgroup_barrier.workgroup.0x6108() convergent

;; case: with no atomic that is read, a barrier that orders all memory does a fence's work
define void @kernel(ptr %p, ptr %status, i32 %launch) {
  %unused = atomicrmw add ptr %p, i32 1 monotonic
  call void @khal.shader.fence.workgroup.0x6148()
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  ret void
}
; not: fence
; check: @khal.shader.workgroup_barrier.workgroup.0x6148()
; check: requirements: []

;; case: with one, the fence is needed
define void @kernel(ptr %p, ptr %q, ptr %status, i32 %launch) {
  %flag = load atomic i32, ptr %p monotonic, align 4
  call void @khal.shader.fence.workgroup.0x6148()
  store i32 %flag, ptr %q
  ret void
}
; check: requirements: [fences-and-ordered-atomics]

;; case: the atomics of a local, and those of a print, see no other lane's work
define void @kernel(ptr %p, ptr %status, i32 %launch) {
  %count = alloca i32
  %old = atomicrmw sub ptr %count, i32 1 monotonic
  %place = atomicrmw add ptr %status, i32 %old monotonic
  call void @khal.shader.fence.workgroup.0x6148()
  store i32 %place, ptr %p
  ret void
}
; check: requirements: []

;; case: one that may be of a buffer does
define void @kernel(ptr %p, i1 %c, ptr %status, i32 %launch) {
  %count = alloca i32
  %either = select i1 %c, ptr %count, ptr %p
  %old = atomicrmw sub ptr %either, i32 1 monotonic
  call void @khal.shader.fence.workgroup.0x6148()
  store i32 %old, ptr %p
  ret void
}
; check: requirements: [fences-and-ordered-atomics]

;; case: with no fence, barriers keep their order
define void @kernel(ptr %p, ptr %q, ptr %status, i32 %launch) {
  %flag = load atomic i32, ptr %p monotonic, align 4
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 %flag, ptr %q
  ret void
}
; check: @khal.shader.workgroup_barrier.workgroup.0x6108()
; check: requirements: []
