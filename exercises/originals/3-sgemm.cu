// Exercise 3. This timer uses events and waits for them, and still reads too little. Make it right to within 15%.
#include "../exercise.h"

#include <cublas_v2.h>

// Uploads the n × n matrix `a`, and leaves its square in `device_c`. Returns the time of the multiply alone.
// `cublas` works on `stream`, which is a non-blocking one.
double square_matrix_us(cublasHandle_t cublas, cudaStream_t stream, const float *a, float *device_a, float *device_c,
                        int n) {
    const float one = 1, zero = 0;
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));

    CHECK(cudaMemcpyAsync(device_a, a, sizeof(float) * n * n, cudaMemcpyHostToDevice, stream));
    CHECK(cudaEventRecord(start));
    if (cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, device_a, n, device_a, n, &zero, device_c, n))
        errx(1, "cublasSgemm failed");
    CHECK(cudaEventRecord(stop));
    CHECK(cudaDeviceSynchronize());

    float multiply_ms;
    CHECK(cudaEventElapsedTime(&multiply_ms, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return multiply_ms * 1000;
}
