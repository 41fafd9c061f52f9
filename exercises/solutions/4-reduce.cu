// More threads shorten a kernel, and one launch for all rows removes the gaps between kernels. It takes both.
#include "../exercise.h"

constexpr int THREADS = 1024;

static __global__ void sum_row(const float *values, unsigned columns, float *sums) {
    __shared__ float parts[THREADS];
    const float *row = values + blockIdx.x * columns;
    float part = 0;
    for (unsigned i = threadIdx.x; i < columns; i += THREADS) part += row[i];
    parts[threadIdx.x] = part;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = parts[0];
}

void sum_rows(const float *values, int rows, int columns, float *sums) {
    sum_row<<<rows, THREADS>>>(values, columns, sums);
}
