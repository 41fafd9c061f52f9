// Rung 2: still a thread for each entry of C, but a warp takes 32 rows of one column, and not 32 columns of one row.
//
// Its floats of A are now adjacent, so their loads are coalesced into one of 128 bytes. All 32 threads want the same
// float of B. The limit is still the L1 cache, at about one load a cycle: two loads feed 32 multiply-adds, which is 16
// a cycle where an H100's multiprocessor could do 128. That is 8 TFLOP/s for the card.
#include "sgemm.h"
#include "shared/device.cuh"

constexpr int BLOCK_COLUMNS = 32;

static __global__ void sgemm_coalesced(const float *a, const float *b, float *c, int n) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x; // threadIdx.x counts along a warp
    const int column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[k * n + row] * b[column * n + k];
    c[column * n + row] = sum;
}

void launch_coalesced(const float *a, const float *b, float *c, int n, cudaStream_t stream) {
    const dim3 block(WARP, BLOCK_COLUMNS), grid(blocks_for(n, block.x), blocks_for(n, block.y));
    sgemm_coalesced<<<grid, block, 0, stream>>>(a, b, c, n);
}
