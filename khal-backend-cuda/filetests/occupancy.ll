; run: occupancy
; Only the names of these matter: they have 64 and 128 sums in each lane.
declare void @khal.cuda.wgmma.1.1.128.4.0()
declare void @khal.cuda.wgmma.1.1.256.4.0()

;; case: the registers hold two workgroups with 64 sums
; workgroup_size = 256
define void @kernel() {
  call void @khal.cuda.wgmma.1.1.128.4.0()
  ret void
}
; check: "nvvm.minctasm"="2"

;; case: and only one with 128
; workgroup_size = 256
define void @kernel() {
  call void @khal.cuda.wgmma.1.1.256.4.0()
  ret void
}
; not: minctasm

;; case: a kernel with no product is left alone
define void @kernel() {
  ret void
}
; not: minctasm
