// cuBLAS's FP32 product. Its default math mode does not use TF32.
#include <cublas_v2.h>

#include "peer.cuh"

static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw cublasGetStatusString(status);
}

PEER(sgemm) {
    static cublasHandle_t handle;
    if (!handle) {
        check(cublasCreate(&handle));
        check(cublasSetStream(handle, stream));
    }
    const int side = call.values[0];
    const float one = 1, zero = 0;
    // Its matrices are column-major, so it is given the factors in the other order.
    check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, call.at<float>(1), side,
                      call.at<float>(0), side, &zero, call.at<float>(2), side));
}
