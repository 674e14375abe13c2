; regex: N=v\d+
@shared = addrspace(3) global [5 x i32] undef, align 16
@table = constant [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 255]
@tiny = constant [2 x i32] [i32 7, i32 9]
declare i32 @khal.shader.local_index()
declare i32 @khal.shader.subgroup_size()

;; case: only the buffers that are used have bindings, each by its place among the arguments
define void @kernel(ptr addrspace(1) %unused, i64 %l, ptr addrspace(1) %in, i64 %m, ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %x = load i32, ptr addrspace(1) %in, align 4
  store i32 %x, ptr addrspace(1) %out, align 4
  ret void
}
; check: @binding(0) var<uniform> launch: array<vec4u, 7>;
; nextln: @binding(5) var<storage, read> buffer5: array<u32>;
; nextln: @binding(6) var<storage, read_write> buffer6: array<u32>;
; not: @binding

;; case: a byte's store cannot disturb its neighbours, or undo an equal store
define void @kernel(ptr addrspace(1) %out, i64 %n, i8 %byte, ptr addrspace(1) %status, i32 %launch) {
  store i8 %byte, ptr addrspace(1) %out, align 1
  ret void
}
; check: array<atomic<u32>>
; check: $(value=$N) = $N << $(bit=$N);
; nextln: $(kept=$N) = $N | $value;
; nextln: atomicAnd(&buffer4[$N], $kept);
; nextln: atomicOr(&buffer4[$N], $value);

;; case: elements are vectors only if every store is of a whole one
define void @kernel(ptr addrspace(1) %in, i64 %l, ptr addrspace(1) %wide, i64 %m, ptr addrspace(1) %mixed, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %four = load <4 x i32>, ptr addrspace(1) %in, align 16
  %one = load i32, ptr addrspace(1) %in, align 4
  store <4 x i32> %four, ptr addrspace(1) %wide, align 16
  store <4 x i32> %four, ptr addrspace(1) %mixed, align 16
  store i32 %one, ptr addrspace(1) %mixed, align 4
  ret void
}
; check: buffer4: array<vec4u>;
; nextln: buffer5: array<vec4u>;
; nextln: buffer6: array<u32>;

;; case: a pointer into either of two arrays picks by its address
define void @kernel(ptr addrspace(1) %a, i64 %m, ptr addrspace(1) %b, i64 %n, i1 %which, ptr addrspace(1) %status, i32 %launch) {
  %p = select i1 %which, ptr addrspace(1) %a, ptr addrspace(1) %b
  store i32 7, ptr addrspace(1) %p, align 4
  ret void
}
; check: $(tag=$N) = select(2113929221u, 2113929220u, $N);
; check: $(first=$N) = $tag < 2113929221u;
; nextln: if $first {
; check: buffer4[$N] = 7u;
; check: buffer5[$N] = 7u;

;; case: a table is in a binding, and a tiny constant in each lane
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %p = getelementptr i32, ptr @table, i64 %n
  %q = getelementptr i32, ptr @tiny, i64 %n
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
; check: @binding(2) var<storage, read> tables: array<u32>;
; nextln: var<private> constant4 = array(7u, 9u);
; check: // tables: 1 2 3 4 5 6 7 8 ff

;; case: exact sums and products go through constants that no compiler knows, and fast ones do not
define void @kernel(ptr addrspace(1) %out, i64 %n, float %x, ptr addrspace(1) %status, i32 %launch) {
  %product = fmul float %x, 3.0
  %sum = fadd float %product, 0.0
  %fast = fadd fast float %sum, %x
  store float %fast, ptr addrspace(1) %out
  ret void
}
; check: $(product=$N) = fma($(x=$N), (3.0f), $N);
; check: $(rounded=$N) = bitcast<f32>(bitcast<u32>($product) ^ $N);
; check: $(sum=$N) = fma($rounded, $N, bitcast<f32>(launch[0].y ^ 0x0u));
; nextln: $(kept=$N) = bitcast<f32>(bitcast<u32>($sum) ^ $N);
; nextln: = $kept + $x;

;; case: WGSL never sees a constant that it would refuse
define void @kernel(ptr addrspace(1) %out, i64 %n, i32 %x, float %y, ptr addrspace(1) %status, i32 %launch) {
  %quotient = udiv i32 %x, 0
  %shifted = shl i32 %x, 33
  %sum = add i32 %quotient, %shifted
  store i32 %sum, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i32 8)
  %large = fcmp olt float %y, 0x7FF0000000000000
  store i1 %large, ptr addrspace(1) %out
  %root = call fast float @llvm.sqrt.f32(float -1.0)
  store float %root, ptr addrspace(3) @shared
  ret void
}
; not: / 0u
; check: << 1u;
; check: $(index=$N) = launch[0].y ^ 8u;
; check: workgroup4[$index] =
; check: < bitcast<f32>(launch[0].y ^ 0x7f800000u);
; check: $(one=$N) = bitcast<f32>(launch[0].y ^ 3212836864u);
; nextln: sqrt($one)
; check: workgroup memory: 32

;; case: nor does it see the size of a subgroup as one, and no shift is by 32 or more
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %size = call i32 @khal.shader.subgroup_size()
  %mask = shl i32 1, %size
  store i32 %mask, ptr addrspace(1) %out
  ret void
}
; check: $(size=$N) = subgroup_size;
; nextln: $(amount=$N) = $size & 31u;
; nextln: 1u << $amount

;; case: a driver cannot take a comparison and a choice for a minimum, which would drop a NaN
define void @kernel(ptr addrspace(1) %out, i64 %n, float %x, ptr addrspace(1) %status, i32 %launch) {
  %is_less = fcmp olt float %x, 2.0
  %least = select i1 %is_less, float 2.0, float %x
  store float %least, ptr addrspace(1) %out
  ret void
}
; check: $(less=$N) = $N < (2.0f);
; check: $(hidden=$N) = $less != $N;
; check: , $hidden);

;; case: a test for NaN reads the bits
define void @kernel(ptr addrspace(1) %out, i64 %n, float %x, ptr addrspace(1) %status, i32 %launch) {
  %is_nan = fcmp uno float %x, 0.0
  %word = zext i1 %is_nan to i32
  store i32 %word, ptr addrspace(1) %out
  ret void
}
; check: $(magnitude=$N) = $N & 2147483647u;
; nextln: 2139095040u < $magnitude;

;; case: the high words of an index are dropped, and a wide product calls a function
define void @kernel(ptr addrspace(1) %out, i64 %n, i64 %i, ptr addrspace(1) %status, i32 %launch) {
  %index = mul i64 %i, %n
  %p = getelementptr i32, ptr addrspace(1) %out, i64 %index
  store i32 1, ptr addrspace(1) %p
  %square = mul i64 %i, %i
  store i64 %square, ptr addrspace(1) %out, align 4
  ret void
}
; not: multiply_wide
; check: = 1u;
; check: multiply_wide($N, $N)
; check: fn multiply_wide

;; case: a signed atomic is a loop, and a failed exchange is tried again
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
  %a = atomicrmw umin ptr addrspace(1) %out, i32 7 monotonic
  %b = atomicrmw min ptr addrspace(1) %out, i32 7 monotonic
  %c = cmpxchg ptr addrspace(1) %out, i32 5, i32 6 monotonic monotonic
  ret void
}
; check: atomicMin(&buffer4[$N], 7u);
; check: loop {
; check: < i32(7u);
; check: atomicCompareExchangeWeak(
; check: loop {
; check: $(result=$N) = atomicCompareExchangeWeak(&buffer4[$N], 5u, 6u);
; check: $(done=$N) = $result.exchanged;
; check: $(differs=$N) = $N != 5u;
; nextln: $done | $differs;

;; case: lavapipe gets an exit from each loop, a test of its limit, and a return for the lanes that pad a subgroup
; workgroup_size = 77
declare void @khal.shader.exit()
define void @kernel(ptr addrspace(1) %out, i64 %n, ptr addrspace(1) %status, i32 %launch) {
entry:
  br label %loop
loop:
  %x = load volatile i32, ptr addrspace(1) %out
  %more = icmp eq i32 %x, 0
  br i1 %more, label %loop, label %done
done:
  call void @khal.shader.exit()
  ret void
}
; check: // On lavapipe: if $N >= 77u { return; }
; check: = guards_loops;
; check: $(large=$N) = $N == 2147483648u;
; nextln: $(never=$N) = $large & $N;
; check: loop {
; check: if $never {
; check: atomicExchange(&status[0u]
