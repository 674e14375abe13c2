// Bare loops of launches.
#include <cuda.h>
#include <dlfcn.h>

#include "peer.cuh"

__global__ void increment(uint32_t* counts) { counts[threadIdx.x] += 1; }

PEER(launch) {
    static decltype(&cuLaunchKernel) launch;
    static cudaFunction_t function;
    if (!launch) {
        check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(increment)));
        void* driver = dlopen("libcuda.so.1", RTLD_NOW);
        if (driver) launch = reinterpret_cast<decltype(launch)>(dlsym(driver, "cuLaunchKernel"));
        if (!launch) throw "cuLaunchKernel is not in libcuda.so.1";
    }
    void* counts = call.buffers[0];
    void* arguments[] = {&counts};
    for (uint32_t i = 0; i < call.values[0]; i++) {
        if (launch(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr) != CUDA_SUCCESS)
            throw "cuLaunchKernel failed";
    }
}

PEER(round_trip) {
    uint32_t counts[32];
    for (uint32_t i = 0; i < call.values[0]; i++) {
        increment<<<1, 32, 0, stream>>>(call.at<uint32_t>(0));
        check(cudaMemcpyAsync(counts, call.buffers[0], sizeof counts, cudaMemcpyDeviceToHost, stream));
        check(cudaStreamSynchronize(stream));
    }
}
