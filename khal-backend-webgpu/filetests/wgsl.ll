; regex: N=v\d+
@shared = addrspace(3) global [4 x i32] undef, align 16
declare i32 @khal.shader.local_index()
declare void @khal.shader.workgroup_barrier.workgroup.0x6108() convergent

;; case: an input can decide whether a barrier runs
define void @kernel(ptr addrspace(1) %in, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %x = load i32, ptr addrspace(1) %in
  %set = icmp ne i32 %x, 0
  br i1 %set, label %wait, label %done
wait:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  br label %done
done:
  ret void
}
; check: workgroupBarrier();

;; case: an output cannot
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %x = load i32, ptr addrspace(1) %out
  %set = icmp ne i32 %x, 0
  br i1 %set, label %wait, label %done
wait:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  br label %done
done:
  ret void
}
; check: not uniform

;; case: workgroup memory can, through a uniform load; other loads stay as they are
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %x = load i32, ptr addrspace(3) @shared
  %y = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i32 1)
  %set = icmp ne i32 %x, 0
  br i1 %set, label %wait, label %done
wait:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  store i32 %y, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; check: = workgroupUniformLoad(&workgroup4[0u]);
; nextln: = workgroup4[1u];

;; case: but not at an index of the lane's own
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
  %lane = call i32 @khal.shader.local_index()
  %p = getelementptr i32, ptr addrspace(3) @shared, i32 %lane
  %x = load i32, ptr addrspace(3) %p
  %set = icmp ne i32 %x, 0
  br i1 %set, label %wait, label %done
wait:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  br label %done
done:
  ret void
}
; check: not uniform

;; case: a divergent exit from a loop makes the barrier before it divergent
define void @kernel(ptr addrspace(1) %status, i32 %launch) {
entry:
  %lane = call i32 @khal.shader.local_index()
  br label %loop
loop:
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %more = icmp ne i32 %lane, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
; check: not uniform

;; case: a counter that divergent paths assign is not uniform
; without joins
define void @kernel(ptr addrspace(1) %out, i64 %n, i32 %rounds, ptr addrspace(1) %status, i32 %launch) {
entry:
  %lane = call i32 @khal.shader.local_index()
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %first], [%next, %others]
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %work, label %done
work:
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %first, label %others
first:
  store i32 1, ptr addrspace(1) %out
  br label %loop
others:
  br label %loop
done:
  ret void
}
; check: not uniform

;; case: with a join it is
define void @kernel(ptr addrspace(1) %out, i64 %n, i32 %rounds, ptr addrspace(1) %status, i32 %launch) {
entry:
  %lane = call i32 @khal.shader.local_index()
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %first], [%next, %others]
  call void @khal.shader.workgroup_barrier.workgroup.0x6108()
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %work, label %done
work:
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %first, label %others
first:
  store i32 1, ptr addrspace(1) %out
  br label %loop
others:
  br label %loop
done:
  ret void
}
; check: workgroupBarrier();

;; case: a value that is used outside its block is a variable of the block around both
define void @kernel(ptr addrspace(1) %out, i64 %n, i1 %a, i1 %b, ptr addrspace(1) %status, i32 %launch) {
entry:
  br i1 %a, label %inner, label %other
inner:
  %x = load i32, ptr addrspace(1) %out
  br label %done
other:
  br label %done
done:
  %y = phi i32 [%x, %inner], [5, %other]
  store i32 %y, ptr addrspace(1) %out
  ret void
}
; check: var $(y=$N): u32;
; check: let $(x=$N) = buffer4[
; nextln: $y = $x;
; check: $y = 5u;

;; case: ifs are nested no deeper than 33 levels
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %b0
b0:
  %x0 = load i32, ptr addrspace(1) %out
  %c0 = icmp eq i32 %x0, 0
  br i1 %c0, label %b1, label %done
b1:
  %x1 = load i32, ptr addrspace(1) %out
  %c1 = icmp eq i32 %x1, 1
  br i1 %c1, label %b2, label %done
b2:
  %x2 = load i32, ptr addrspace(1) %out
  %c2 = icmp eq i32 %x2, 2
  br i1 %c2, label %b3, label %done
b3:
  %x3 = load i32, ptr addrspace(1) %out
  %c3 = icmp eq i32 %x3, 3
  br i1 %c3, label %b4, label %done
b4:
  %x4 = load i32, ptr addrspace(1) %out
  %c4 = icmp eq i32 %x4, 4
  br i1 %c4, label %b5, label %done
b5:
  %x5 = load i32, ptr addrspace(1) %out
  %c5 = icmp eq i32 %x5, 5
  br i1 %c5, label %b6, label %done
b6:
  %x6 = load i32, ptr addrspace(1) %out
  %c6 = icmp eq i32 %x6, 6
  br i1 %c6, label %b7, label %done
b7:
  %x7 = load i32, ptr addrspace(1) %out
  %c7 = icmp eq i32 %x7, 7
  br i1 %c7, label %b8, label %done
b8:
  %x8 = load i32, ptr addrspace(1) %out
  %c8 = icmp eq i32 %x8, 8
  br i1 %c8, label %b9, label %done
b9:
  %x9 = load i32, ptr addrspace(1) %out
  %c9 = icmp eq i32 %x9, 9
  br i1 %c9, label %b10, label %done
b10:
  %x10 = load i32, ptr addrspace(1) %out
  %c10 = icmp eq i32 %x10, 10
  br i1 %c10, label %b11, label %done
b11:
  %x11 = load i32, ptr addrspace(1) %out
  %c11 = icmp eq i32 %x11, 11
  br i1 %c11, label %b12, label %done
b12:
  %x12 = load i32, ptr addrspace(1) %out
  %c12 = icmp eq i32 %x12, 12
  br i1 %c12, label %b13, label %done
b13:
  %x13 = load i32, ptr addrspace(1) %out
  %c13 = icmp eq i32 %x13, 13
  br i1 %c13, label %b14, label %done
b14:
  %x14 = load i32, ptr addrspace(1) %out
  %c14 = icmp eq i32 %x14, 14
  br i1 %c14, label %b15, label %done
b15:
  %x15 = load i32, ptr addrspace(1) %out
  %c15 = icmp eq i32 %x15, 15
  br i1 %c15, label %b16, label %done
b16:
  %x16 = load i32, ptr addrspace(1) %out
  %c16 = icmp eq i32 %x16, 16
  br i1 %c16, label %b17, label %done
b17:
  %x17 = load i32, ptr addrspace(1) %out
  %c17 = icmp eq i32 %x17, 17
  br i1 %c17, label %b18, label %done
b18:
  %x18 = load i32, ptr addrspace(1) %out
  %c18 = icmp eq i32 %x18, 18
  br i1 %c18, label %b19, label %done
b19:
  %x19 = load i32, ptr addrspace(1) %out
  %c19 = icmp eq i32 %x19, 19
  br i1 %c19, label %b20, label %done
b20:
  %x20 = load i32, ptr addrspace(1) %out
  %c20 = icmp eq i32 %x20, 20
  br i1 %c20, label %b21, label %done
b21:
  %x21 = load i32, ptr addrspace(1) %out
  %c21 = icmp eq i32 %x21, 21
  br i1 %c21, label %b22, label %done
b22:
  %x22 = load i32, ptr addrspace(1) %out
  %c22 = icmp eq i32 %x22, 22
  br i1 %c22, label %b23, label %done
b23:
  %x23 = load i32, ptr addrspace(1) %out
  %c23 = icmp eq i32 %x23, 23
  br i1 %c23, label %b24, label %done
b24:
  %x24 = load i32, ptr addrspace(1) %out
  %c24 = icmp eq i32 %x24, 24
  br i1 %c24, label %b25, label %done
b25:
  %x25 = load i32, ptr addrspace(1) %out
  %c25 = icmp eq i32 %x25, 25
  br i1 %c25, label %b26, label %done
b26:
  %x26 = load i32, ptr addrspace(1) %out
  %c26 = icmp eq i32 %x26, 26
  br i1 %c26, label %b27, label %done
b27:
  %x27 = load i32, ptr addrspace(1) %out
  %c27 = icmp eq i32 %x27, 27
  br i1 %c27, label %b28, label %done
b28:
  %x28 = load i32, ptr addrspace(1) %out
  %c28 = icmp eq i32 %x28, 28
  br i1 %c28, label %b29, label %done
b29:
  %x29 = load i32, ptr addrspace(1) %out
  %c29 = icmp eq i32 %x29, 29
  br i1 %c29, label %b30, label %done
b30:
  %x30 = load i32, ptr addrspace(1) %out
  %c30 = icmp eq i32 %x30, 30
  br i1 %c30, label %b31, label %done
b31:
  %x31 = load i32, ptr addrspace(1) %out
  %c31 = icmp eq i32 %x31, 31
  br i1 %c31, label %b32, label %done
b32:
  %x32 = load i32, ptr addrspace(1) %out
  %c32 = icmp eq i32 %x32, 32
  br i1 %c32, label %b33, label %done
b33:
  %x33 = load i32, ptr addrspace(1) %out
  %c33 = icmp eq i32 %x33, 33
  br i1 %c33, label %b34, label %done
b34:
  store i32 77, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; regex: STORE_WITHIN_33=\n {68}buffer4\[v\d+\] = 77u;
; regex: DEEPER=\n {69}
; not: $DEEPER
; check: $STORE_WITHIN_33
; not: $DEEPER

;; case: a long run of ifs in a loop is put in groups
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %b0
b0:
  %x0 = load volatile i32, ptr addrspace(1) %out
  %c0 = icmp eq i32 %x0, 0
  br i1 %c0, label %t0, label %b1
t0:
  store volatile i32 100, ptr addrspace(1) %out
  br label %b1
b1:
  %x1 = load volatile i32, ptr addrspace(1) %out
  %c1 = icmp eq i32 %x1, 1
  br i1 %c1, label %t1, label %b2
t1:
  store volatile i32 101, ptr addrspace(1) %out
  br label %b2
b2:
  %x2 = load volatile i32, ptr addrspace(1) %out
  %c2 = icmp eq i32 %x2, 2
  br i1 %c2, label %t2, label %b3
t2:
  store volatile i32 102, ptr addrspace(1) %out
  br label %b3
b3:
  %x3 = load volatile i32, ptr addrspace(1) %out
  %c3 = icmp eq i32 %x3, 3
  br i1 %c3, label %t3, label %b4
t3:
  store volatile i32 103, ptr addrspace(1) %out
  br label %b4
b4:
  %x4 = load volatile i32, ptr addrspace(1) %out
  %c4 = icmp eq i32 %x4, 4
  br i1 %c4, label %t4, label %b5
t4:
  store volatile i32 104, ptr addrspace(1) %out
  br label %b5
b5:
  %x5 = load volatile i32, ptr addrspace(1) %out
  %c5 = icmp eq i32 %x5, 5
  br i1 %c5, label %t5, label %b6
t5:
  store volatile i32 105, ptr addrspace(1) %out
  br label %b6
b6:
  %x6 = load volatile i32, ptr addrspace(1) %out
  %c6 = icmp eq i32 %x6, 6
  br i1 %c6, label %t6, label %b7
t6:
  store volatile i32 106, ptr addrspace(1) %out
  br label %b7
b7:
  %x7 = load volatile i32, ptr addrspace(1) %out
  %c7 = icmp eq i32 %x7, 7
  br i1 %c7, label %t7, label %b8
t7:
  store volatile i32 107, ptr addrspace(1) %out
  br label %b8
b8:
  %x8 = load volatile i32, ptr addrspace(1) %out
  %c8 = icmp eq i32 %x8, 8
  br i1 %c8, label %t8, label %b9
t8:
  store volatile i32 108, ptr addrspace(1) %out
  br label %b9
b9:
  %x9 = load volatile i32, ptr addrspace(1) %out
  %c9 = icmp eq i32 %x9, 9
  br i1 %c9, label %t9, label %b10
t9:
  store volatile i32 109, ptr addrspace(1) %out
  br label %b10
b10:
  br i1 %c9, label %b0, label %done
done:
  ret void
}
; check: $(first=$N) = (groups_branches == 0u) | (launch[0].y == 0u);
; nextln: if $first {
; check: , 100u);
; check: $(second=$N) = (groups_branches == 0u) | (launch[0].y == 0u);
; nextln: if $second {
; check: , 109u);
