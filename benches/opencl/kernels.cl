// The kernels of src/cpu/kernels.rs. UNROLL stands before each loop, and the benchmark keeps
// whichever of its meanings runs fastest.

#if UNROLLING == 1
#define UNROLL _Pragma("unroll")
#elif UNROLLING == 2
#define UNROLL _Pragma("nounroll")
#else
#define UNROLL
#endif

#define KERNEL(name, x, y) \
    __attribute__((reqd_work_group_size(x, y, 1))) kernel void name( \
        global const float *restrict a, global const float *restrict b, \
        global float *restrict out, ulong size)

KERNEL(saxpy, 256, 1) {
    size_t i = get_global_id(0);
    if (i < size) out[i] = 0.75f * a[i] + out[i];
}

KERNEL(tree_reduce, 256, 1) {
    local float partial[256];
    size_t own = get_local_id(0);
    partial[own] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (size_t stride = 128; stride > 0; stride /= 2) {
        if (own < stride) partial[own] += partial[own + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0) out[get_group_id(0)] = partial[0];
}

KERNEL(block_scan, 256, 1) {
    local float partial[256];
    size_t own = get_local_id(0);
    partial[own] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (size_t step = 1; step < 256; step *= 2) {
        float before = own >= step ? partial[own - step] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        partial[own] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = partial[own];
}

KERNEL(matmul, 16, 16) {
    local float a_tile[256], b_tile[256];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (size_t start = 0; start < size; start += 16) {
        a_tile[y * 16 + x] = a[row * size + start + x];
        b_tile[y * 16 + x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (size_t k = 0; k < 16; k++) sum += a_tile[y * 16 + k] * b_tile[k * 16 + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * size + column] = sum;
}

KERNEL(stencil, 32, 8) {
    size_t x = get_global_id(0), y = get_global_id(1), last = size - 1;
    if (x < size && y < size) {
        float across = a[y * size + (x > 0 ? x - 1 : 0)] + a[y * size + min(x + 1, last)];
        float down = a[(y > 0 ? y - 1 : 0) * size + x] + a[min(y + 1, last) * size + x];
        out[y * size + x] = 0.5f * a[y * size + x] + 0.125f * (across + down);
    }
}

KERNEL(nbody, 256, 1) {
    size_t own = get_global_id(0);
    float x = a[4 * own], y = a[4 * own + 1], z = a[4 * own + 2];
    float px = 0.0f, py = 0.0f, pz = 0.0f;
    UNROLL for (size_t other = 0; other < size; other++) {
        float dx = a[4 * other] - x, dy = a[4 * other + 1] - y, dz = a[4 * other + 2] - z;
        float inverse = 1.0f / sqrt(0.01f + dx * dx + dy * dy + dz * dz);
        float strength = a[4 * other + 3] * inverse * inverse * inverse;
        px += dx * strength;
        py += dy * strength;
        pz += dz * strength;
    }
    vstore4((float4)(px, py, pz, 0.0f), own, out);
}
