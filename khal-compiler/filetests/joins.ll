declare i32 @khal.shader.local_index()
declare void @khal.shader.workgroup_barrier.workgroup.0x6108() convergent

;; case: the divergent edges to a block are joined, apart from the uniform one
define void @kernel(i1 %uniform, i32 %same, ptr addrspace(1) %status, i32 %launch) {
entry:
  br i1 %uniform, label %work, label %next
work:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %lane = call i32 @khal.shader.local_index()
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %a, label %b
a:
  br label %next
b:
  br label %next
next:
  %x = phi i32 [0, %entry], [%same, %a], [%same, %b]
  %y = phi i32 [0, %entry], [1, %a], [2, %b]
  ret void
}
; check: a:
; nextln: br label $(join=$V)
; check: $(y=$V) = phi i32 [ 1, %a ], [ 2, %b ]
; nextln: br label %next
; check: phi i32 [ 0, %entry ], [ %same, $join ]
; nextln: phi i32 [ 0, %entry ], [ $y, $join ]

;; case: a block that only one region leads to is its join already
define void @kernel(i1 %c, ptr addrspace(1) %status, i32 %launch) {
entry:
  br i1 %c, label %a, label %next
a:
  br label %next
next:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  ret void
}
; check: br i1 %c, label %a, label %next
; check: br label %next
