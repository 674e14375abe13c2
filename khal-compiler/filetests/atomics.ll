; regex: FENCE=call void @khal.shader.fence.device

;; case: a release has a fence before it, and an acquire one after it
define i32 @kernel(ptr addrspace(1) %p, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  store atomic i32 1, ptr addrspace(1) %p release, align 4
  %x = load atomic i32, ptr addrspace(1) %p acquire, align 4
  ret i32 %x
}
; check: $FENCE
; nextln: store atomic i32 1, ptr addrspace(1) %p monotonic
; nextln: load atomic i32, ptr addrspace(1) %p monotonic
; nextln: $FENCE
; nextln: ret

;; case: an exchange has the order of its failure too, and sequential consistency updates the status block
define void @kernel(ptr addrspace(1) %p, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %x = cmpxchg ptr addrspace(1) %p, i8 0, i8 1 monotonic seq_cst
  ret void
}
; check: $FENCE
; check: atomicrmw add
; nextln: $FENCE
; nextln: i8 1 monotonic monotonic
; nextln: $FENCE

;; case: a nand becomes a loop
define i32 @kernel(ptr addrspace(1) %p, i64 %len, ptr addrspace(1) %status, i32 %launch) {
  %x = atomicrmw nand ptr addrspace(1) %p, i32 6 monotonic
  ret i32 %x
}
; not: $FENCE
; check: phi i32
; check: cmpxchg
; not: nand
