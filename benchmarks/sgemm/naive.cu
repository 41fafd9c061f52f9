// Rung 1: a thread for each entry of C, which runs the CPU's inner loop.
//
// The limit is the L1 cache. The 32 threads of a warp load together, and the cache serves them about 128 adjacent
// bytes a cycle. Here they take 32 different columns, so their floats of B lie n floats apart, and one load takes 32
// cycles. That feeds one multiply-add a cycle, where an H100's multiprocessor could do 128. Its 132 multiprocessors at
// 1.98 GHz then reach 0.5 TFLOP/s.
#include "sgemm.h"
#include "shared/device.cuh"

constexpr int BLOCK_ROWS = 32;

static __global__ void sgemm_naive(const float *a, const float *b, float *c, int n) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x; // threadIdx.x counts along a warp
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[k * n + row] * b[column * n + k];
    c[column * n + row] = sum;
}

void launch_naive(const float *a, const float *b, float *c, int n, cudaStream_t stream) {
    const dim3 block(WARP, BLOCK_ROWS), grid(blocks_for(n, block.x), blocks_for(n, block.y));
    sgemm_naive<<<grid, block, 0, stream>>>(a, b, c, n);
}
