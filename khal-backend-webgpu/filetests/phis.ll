; regex: N=v\d+

;; case: a value that goes round a loop unchanged is not copied
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %head
head:
  %x = phi i32 [ 55, %entry ], [ %y, %latch ]
  %word = load volatile i32, ptr addrspace(1) %out
  %changes = icmp eq i32 %word, %x
  br i1 %changes, label %two, label %latch
two:
  br label %latch
latch:
  %y = phi i32 [ %x, %head ], [ 77, %two ]
  store volatile i32 %y, ptr addrspace(1) %out
  %more = icmp ult i32 %word, 9
  br i1 %more, label %head, label %done
done:
  ret void
}
; check: $(shared=$N) = 55u;
; not: $shared = $N;
; check: $shared = 77u;
; not: $shared = $N;

;; case: a value is copied back if another phi may have had the variable meanwhile
define void @kernel(ptr addrspace(1) %out, i64 %n, i1 %a, i1 %b, i1 %c, ptr addrspace(1) %status, i32 %launch) {
entry:
  br i1 %a, label %one, label %first
one:
  br label %first
first:
  %x = phi i32 [ 55, %entry ], [ 66, %one ]
  br i1 %b, label %two, label %second
two:
  br label %second
second:
  %y = phi i32 [ %x, %first ], [ 77, %two ]
  store i32 %y, ptr addrspace(1) %out
  br i1 %c, label %three, label %third
three:
  br label %third
third:
  %z = phi i32 [ %x, %second ], [ 88, %three ]
  store i32 %z, ptr addrspace(1) %out
  ret void
}
; check: $(shared=$N) = 66u;
; check: let $(x=$N) = $shared;
; check: $shared = 77u;
; check: $shared = $x;
