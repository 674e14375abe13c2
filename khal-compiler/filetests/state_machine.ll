@shared = addrspace(3) externally_initialized global i32 undef
declare void @khal.shader.workgroup_barrier.workgroup.0x6108() convergent
declare i32 @khal.shader.local_index() memory(none) speculatable willreturn nounwind
declare void @khal.fault(i32) noreturn
declare void @khal.report_fault(i64, i32)
declare void @khal.shader.workgroup_barrier.device.0x6148() convergent

;; case: barriers that a lane may return before become one, which the last to return ends
; workgroup_size = 8 4
define void @kernel(i32 %len, ptr addrspace(1) %status, i32 %launch) {
  %lane = call i32 @khal.shader.local_index()
  %stays = icmp ult i32 %lane, %len
  br i1 %stays, label %work, label %done
work:
  %kept = load i32, ptr addrspace(3) @shared
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 1, ptr addrspace(3) @shared
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 %kept, ptr addrspace(3) @shared
  br label %done
done:
  ret void
}
; check: store atomic i32 -1, ptr addrspace(3) @last_round
; check: call i32 @khal.shader.zero()
; check: @khal.shader.workgroup_barrier.workgroup.0x6108()
; not: workgroup_barrier
; check: call void @khal.shader.workgroup_barrier.workgroup.0x6108()
; check: load atomic i32, ptr addrspace(3) @last_round
; not: workgroup_barrier
; check: $(before=$V) = atomicrmw add ptr addrspace(3) @returned, i32 1
; nextln: icmp eq i32 $before, 31
; check: atomicrmw umin ptr addrspace(3) @last_round
; not: workgroup_barrier
; check: form: Some(StateMachine)

;; case: the one barrier has the widest scope and semantics, and a fault is recorded at once
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %flag = load i32, ptr addrspace(1) %out
  %set = icmp ne i32 %flag, 0
  br i1 %set, label %work, label %done
work:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %x = load i32, ptr addrspace(3) @shared
  %ok = icmp ne i32 %x, 0
  br i1 %ok, label %more, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
more:
  call void @khal.shader.workgroup_barrier.device.0x6148()
  store i32 %x, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; not: @khal.fault(
; check: call void @khal.shader.workgroup_barrier.device.0x6148()
; check: call void @khal.report_fault(i64 0, i32 7)
; check: form: Some(StateMachine)

;; case: with no subgroup barrier, a lane stays at a workgroup barrier until a round has had none of those
; no subgroup barriers
declare void @khal.shader.subgroup_barrier.workgroup.0x6108() convergent
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  %lane = call i32 @khal.shader.local_index()
  %is_first = icmp ult i32 %lane, 32
  br i1 %is_first, label %exchange, label %all
exchange:
  call void @khal.shader.subgroup_barrier.workgroup.0x6108()
  br label %all
all:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 1, ptr addrspace(3) @shared
  ret void
}
; not: subgroup_barrier
; check: atomicrmw umax ptr addrspace(3) @even_stragglers
; check: atomicrmw umax ptr addrspace(3) @odd_stragglers
; check: load atomic i32, ptr addrspace(3) @even_stragglers
; not: subgroup_barrier
; check: form: Some(StateMachine)

;; case: one that the whole workgroup reaches together becomes a workgroup barrier
; no subgroup barriers
declare void @khal.shader.subgroup_barrier.workgroup.0x6108() convergent
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  call void @khal.shader.subgroup_barrier.workgroup.0x6108()
  ret void
}
; check: call void @khal.shader.workgroup_barrier.workgroup.0x6108()
; not: subgroup_barrier
; check: form: Some(Skeleton)
