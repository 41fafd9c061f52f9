// Exercise 4. Time is lost both inside these kernels and between them. Make the whole 100 times as fast.
#include "../exercise.h"

constexpr int THREADS = 16;

static __global__ void sum_row(const float *row, unsigned columns, float *sum) {
    __shared__ float parts[THREADS];
    float part = 0;
    for (unsigned i = threadIdx.x; i < columns; i += THREADS) part += row[i];
    parts[threadIdx.x] = part;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    if (threadIdx.x == 0) *sum = parts[0];
}

// Adds up each row of `values`. Both arrays are on the GPU. It need not wait for the last sum.
void sum_rows(const float *values, int rows, int columns, float *sums) {
    for (int row = 0; row < rows; row++) {
        sum_row<<<1, THREADS>>>(values + row * columns, columns, sums + row);
        CHECK(cudaDeviceSynchronize());
    }
}
