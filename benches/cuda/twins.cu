// The twins of src/twins/: the same algorithms and launch shapes, with 32-bit indices and no checks.
#include <cfloat>
#include <cstring>

#include "peer.cuh"

#define KERNEL __global__ void __launch_bounds__(256)

// Combines a value from each of 256 threads, and gives all of them the result.
template <class Combine> __device__ float across_block(float value, float* totals, Combine combine) {
#pragma unroll
    for (int step = 16; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(~0u, value, step));
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    value = totals[0];
#pragma unroll
    for (int warp = 1; warp < 8; warp++) value = combine(value, totals[warp]);
    return value;
}

struct Add {
    __device__ float operator()(float a, float b) const { return a + b; }
};
struct Max {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

KERNEL saxpy(float a, const float* __restrict__ x, float* __restrict__ y, unsigned len) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i < len) y[i] = a * x[i] + y[i];
}

PEER(saxpy) {
    float a;
    memcpy(&a, &call.values[1], sizeof a);
    saxpy<<<call.grid(), 256, 0, stream>>>(a, call.at<float>(0), call.at<float>(1), call.values[0]);
}

KERNEL reduce(const float* __restrict__ input, float* __restrict__ sums, int len) {
    __shared__ float totals[8];
    int first = blockIdx.x * 4096 + threadIdx.x;
    float own = 0;
#pragma unroll
    for (int step = 0; step < 16; step++) own += first + step * 256 < len ? input[first + step * 256] : 0;
    float total = across_block(own, totals, Add());
    if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

PEER(reduce) {
    reduce<<<call.grid(), 256, 0, stream>>>(call.at<float>(0), call.at<float>(1), call.values[0]);
}

KERNEL transpose(const float* __restrict__ input, float* __restrict__ output, int width, int height) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
#pragma unroll
    for (int step = 0; step < 4; step++) {
        int row = y + step * 8;
        if (left + x < width && top + row < height) tile[row][x] = input[(top + row) * width + left + x];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 4; step++) {
        int row = y + step * 8;
        if (top + x < height && left + row < width) output[(left + row) * height + top + x] = tile[x][row];
    }
}

PEER(transpose) {
    transpose<<<call.grid(), dim3(32, 8), 0, stream>>>(call.at<float>(0), call.at<float>(1),
                                                       call.values[0], call.values[1]);
}

KERNEL stencil(const float* __restrict__ input, float* __restrict__ output, int width, int height) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= width || y >= height) return;
    float across = input[y * width + max(x - 1, 0)] + input[y * width + min(x + 1, width - 1)];
    float down = input[max(y - 1, 0) * width + x] + input[min(y + 1, height - 1) * width + x];
    output[y * width + x] = 0.5f * input[y * width + x] + 0.125f * (across + down);
}

PEER(stencil) {
    stencil<<<call.grid(), dim3(32, 8), 0, stream>>>(call.at<float>(0), call.at<float>(1),
                                                     call.values[0], call.values[1]);
}

KERNEL histogram(const uint32_t* __restrict__ input, uint32_t* __restrict__ counts, int len) {
    __shared__ uint32_t own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    int first = blockIdx.x * 8192 + threadIdx.x;
    uint32_t words[32];
#pragma unroll
    for (int step = 0; step < 32; step++) words[step] = first + step * 256 < len ? input[first + step * 256] : 0;
#pragma unroll
    for (int step = 0; step < 32; step++) {
        if (first + step * 256 < len) atomicAdd(&own[words[step] >> 24], 1);
    }
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

PEER(histogram) {
    histogram<<<call.grid(), 256, 0, stream>>>(call.at<uint32_t>(0), call.at<uint32_t>(1), call.values[0]);
}

KERNEL softmax(const float* __restrict__ input, float* __restrict__ output, int width) {
    __shared__ float maxima[8], sums[8];
    input += blockIdx.x * width;
    output += blockIdx.x * width;
    float most = -FLT_MAX, sum = 0;
    for (int x = threadIdx.x; x < width; x += 256) most = fmaxf(most, input[x]);
    most = across_block(most, maxima, Max());
    for (int x = threadIdx.x; x < width; x += 256) sum += __expf(input[x] - most);
    float scale = __fdividef(1, across_block(sum, sums, Add()));
    for (int x = threadIdx.x; x < width; x += 256) output[x] = __expf(input[x] - most) * scale;
}

PEER(softmax) {
    softmax<<<call.grid(), 256, 0, stream>>>(call.at<float>(0), call.at<float>(1), call.values[0]);
}

KERNEL nbody(const float4* __restrict__ bodies, float4* __restrict__ pulls, int len) {
    __shared__ float4 tile[256];
    float4 own = bodies[blockIdx.x * 256 + threadIdx.x], pull = {0, 0, 0, 0};
    for (int start = 0; start < len; start += 256) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
#pragma unroll 32
        for (int index = 0; index < 256; index++) {
            float4 other = tile[index];
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float inverse = rsqrtf(0.01f + dx * dx + dy * dy + dz * dz);
            float strength = other.w * inverse * inverse * inverse;
            pull.x += dx * strength;
            pull.y += dy * strength;
            pull.z += dz * strength;
        }
        __syncthreads();
    }
    pulls[blockIdx.x * 256 + threadIdx.x] = pull;
}

PEER(nbody) {
    nbody<<<call.grid(), 256, 0, stream>>>(call.at<float4>(0), call.at<float4>(1), call.values[0]);
}

KERNEL matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int side) {
    __shared__ __align__(16) float a_tile[16][16], b_tile[16][16];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (int start = 0; start < side; start += 16) {
        a_tile[y][x] = a[row * side + start + x];
        b_tile[y][x] = b[(start + y) * side + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

PEER(matmul) {
    matmul<<<call.grid(), dim3(16, 16), 0, stream>>>(call.at<float>(0), call.at<float>(1),
                                                     call.at<float>(2), call.values[0]);
}
