@shared = addrspace(3) externally_initialized global i32 undef
declare void @khal.shader.workgroup_barrier.workgroup.0x6108() convergent
declare i32 @khal.shader.local_index() memory(none) speculatable willreturn nounwind
declare void @khal.fault(i32) noreturn
declare void @khal.report_fault(i64, i32)

;; case: a lane that faults alone records that at once, joins the barrier, and skips what follows
define void @kernel(i32 %len, ptr addrspace(1) %status, i32 %launch) {
  %lane = call i32 @khal.shader.local_index()
  %ok = icmp ult i32 %lane, %len
  br i1 %ok, label %next, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
next:
  store i32 1, ptr addrspace(3) @shared
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 2, ptr addrspace(3) @shared
  ret void
}
; check: store i32 1
; check: $(faulted=$V) = phi i32 [ 0, $V ], [ 1, $V ]
; nextln: call void @khal.shader.workgroup_barrier.workgroup.0x6108()
; nextln: $(skips=$V) = icmp ne i32 $faulted, 0
; nextln: br i1 $skips
; check: store i32 2
; check: call void @khal.report_fault(i64 0, i32 7)
; check: form: Some(Skeleton)

;; case: a check that all lanes fail together stays an exit
define void @kernel(i1 %ok, ptr addrspace(1) %status, i32 %launch) {
  br i1 %ok, label %next, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
next:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 2, ptr addrspace(3) @shared
  ret void
}
; check: call void @khal.fault(i32 7)
; not: @khal.report_fault
; check: form: Some(Skeleton)

;; case: so does one after the last barrier
define void @kernel(i32 %len, ptr addrspace(1) %status, i32 %launch) {
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 2, ptr addrspace(3) @shared
  %lane = call i32 @khal.shader.local_index()
  %ok = icmp ult i32 %lane, %len
  br i1 %ok, label %next, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
next:
  ret void
}
; check: call void @khal.fault(i32 7)
; not: @khal.report_fault
; check: form: Some(Skeleton)

;; case: in a loop, lanes vote every 1,024 rounds on leaving after a fault
define void @kernel(i32 %len, i32 %rounds, ptr addrspace(1) %status, i32 %launch) {
entry:
  %lane = call i32 @khal.shader.local_index()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %after, %next ]
  %at = add i32 %i, %lane
  %ok = icmp ult i32 %at, %len
  br i1 %ok, label %next, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
next:
  store i32 1, ptr addrspace(3) @shared
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %after = add i32 %i, 1
  %more = icmp ult i32 %after, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}
; check: and i32 $V, 1023
; check: atomicrmw or ptr addrspace(3) @any_faulted
; check: form: Some(Skeleton)

;; case: a branch on a value that was broadcast through workgroup memory is uniform
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %flag = load i32, ptr addrspace(3) @shared
  %set = icmp ne i32 %flag, 0
  br i1 %set, label %again, label %done
again:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 0, ptr addrspace(3) @shared
  br label %done
done:
  ret void
}
; check: form: Some(Skeleton)

;; case: so is one on a value from an input, if it is read before any lane can fault alone
define void @kernel(ptr addrspace(1) %in, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %len = load i32, ptr addrspace(1) %in
  %set = icmp ne i32 %len, 0
  br i1 %set, label %check, label %done
check:
  %lane = call i32 @khal.shader.local_index()
  %ok = icmp ult i32 %lane, %len
  br i1 %ok, label %again, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
again:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 0, ptr addrspace(3) @shared
  br label %done
done:
  ret void
}
; check: form: Some(Skeleton)

;; case: a lane that has faulted must not read it, since the check may have been the load's
define void @kernel(ptr addrspace(1) %in, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %lane = call i32 @khal.shader.local_index()
  %wide = zext i32 %lane to i64
  %ok = icmp ult i64 %wide, %n
  br i1 %ok, label %read, label %fault
fault:
  call void @khal.fault(i32 7)
  unreachable
read:
  %len = load i32, ptr addrspace(1) %in
  %set = icmp ne i32 %len, 0
  br i1 %set, label %again, label %done
again:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 0, ptr addrspace(3) @shared
  br label %done
done:
  ret void
}
; check: form: Some(StateMachine)

;; case: one on a value from an output may not be uniform
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %flag = load i32, ptr addrspace(1) %out
  %set = icmp ne i32 %flag, 0
  br i1 %set, label %again, label %done
again:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 0, ptr addrspace(3) @shared
  br label %done
done:
  ret void
}
; check: form: Some(StateMachine)

;; case: a kernel with no barrier is left alone
define void @kernel() {
  call void @khal.fault(i32 7)
  unreachable
}
; check: call void @khal.fault(i32 7)
; check: form: Some(NoBarriers)
