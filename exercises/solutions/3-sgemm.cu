// An event is stamped when its own stream reaches it, so both belong on the stream that does the work. The first then
// also waits for the upload. A host timer would need a sync before it starts, as well as before it stops.
#include "../exercise.h"

#include <cublas_v2.h>

double square_matrix_us(cublasHandle_t cublas, cudaStream_t stream, const float *a, float *device_a, float *device_c,
                        int n) {
    const float one = 1, zero = 0;
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));

    CHECK(cudaMemcpyAsync(device_a, a, sizeof(float) * n * n, cudaMemcpyHostToDevice, stream));
    CHECK(cudaEventRecord(start, stream));
    if (cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, device_a, n, device_a, n, &zero, device_c, n))
        errx(1, "cublasSgemm failed");
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaDeviceSynchronize());

    float multiply_ms;
    CHECK(cudaEventElapsedTime(&multiply_ms, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return multiply_ms * 1000;
}
