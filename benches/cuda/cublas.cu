// cuBLAS's products. Its default math mode does not use TF32. Its matrices are column-major, so it
// is given the factors in the other order.
#include <cublas_v2.h>

#include "peer.cuh"

static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw cublasGetStatusString(status);
}

static cublasHandle_t on(cudaStream_t stream) {
    static cublasHandle_t handle;
    if (!handle) {
        check(cublasCreate(&handle));
        check(cublasSetStream(handle, stream));
    }
    return handle;
}

PEER(sgemm) {
    const int rows = call.values[0], inner = call.values[1], columns = call.values[2];
    const float one = 1, zero = 0;
    check(cublasSgemm(on(stream), CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, inner, &one, call.at<float>(1), columns,
                      call.at<float>(0), inner, &zero, call.at<float>(2), columns));
}

PEER(gemm_bf16) {
    const int rows = call.values[0], inner = call.values[1], columns = call.values[2];
    const float one = 1, zero = 0;
    check(cublasGemmEx(on(stream), CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, inner, &one, call.buffers[1], CUDA_R_16BF,
                       columns, call.buffers[0], CUDA_R_16BF, inner, &zero, call.buffers[2], CUDA_R_16BF, columns,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}
