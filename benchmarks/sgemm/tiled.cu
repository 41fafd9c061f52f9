// Rung 3: a block copies 32 × 32 tiles of A and B to shared memory, and uses each float there 32 times.
//
// That leaves a 32nd of the loads from global memory. The limit is now shared memory, which also serves a warp about
// one load a cycle. The compiler loads four floats of B at once, so five loads feed 4 × 32 multiply-adds. That is 26 a
// cycle where an H100's multiprocessor could do 128, and 13 TFLOP/s for the card.
#include "sgemm.h"
#include "shared/device.cuh"

constexpr int TILE = 32;

static __global__ void sgemm_tiled(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_of_a[TILE][TILE], tile_of_b[TILE][TILE]; // [column][row], as in global memory
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.x * TILE + x, column = blockIdx.y * TILE + y;
    float sum = 0;
    for (int first = 0; first < n; first += TILE) {
        // Each thread copies one float of each tile. Zeros stand in for what lies past the matrix's edge.
        tile_of_a[y][x] = row < n && first + y < n ? a[(first + y) * n + row] : 0;
        tile_of_b[y][x] = column < n && first + x < n ? b[column * n + first + x] : 0;
        __syncthreads(); // the tiles are complete
        for (int k = 0; k < TILE; k++) sum += tile_of_a[k][x] * tile_of_b[y][k];
        __syncthreads(); // no thread still reads them
    }
    if (row < n && column < n) c[column * n + row] = sum;
}

void launch_tiled(const float *a, const float *b, float *c, int n, cudaStream_t stream) {
    const dim3 block(TILE, TILE), grid(blocks_for(n, TILE), blocks_for(n, TILE));
    sgemm_tiled<<<grid, block, 0, stream>>>(a, b, c, n);
}
