// CUB's radix sort, in a file of its own because it takes the longest to compile.
#include <cub/device/device_radix_sort.cuh>

#include "peer.cuh"

// The double buffer is CUB's way to sort in place, with no copy.
PEER(sort) {
    static uint32_t* spare;
    if (!spare) check(cudaMalloc(&spare, call.values[0] * sizeof *spare));
    cub::DoubleBuffer<uint32_t> keys(call.at<uint32_t>(0), spare);
    with_scratch([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, int(call.values[0]), 0, 32, stream);
    });
    // It ends in the spare buffer only if it chose an odd number of passes, as it may for few keys.
    if (keys.Current() == spare) {
        check(cudaMemcpyAsync(call.buffers[0], spare, call.values[0] * sizeof *spare,
                              cudaMemcpyDeviceToDevice, stream));
    }
}
