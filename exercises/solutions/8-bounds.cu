// The tile turns over in shared memory, so a warp both reads and writes along a row of global memory.
#include "../exercise.h"

constexpr int TILE = 32, WARPS = 4;

static __global__ void transpose_tile(const float *in, float *out, unsigned rows, unsigned columns) {
    __shared__ float tile[TILE][TILE + 1]; // without the spare column, a whole column would lie in one bank
    const unsigned top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;
    for (unsigned i = 0; i < TILE; i += WARPS) {
        const unsigned y = threadIdx.y + i;
        tile[y][x] = in[(top + y) * columns + left + x];
    }
    __syncthreads();
    for (unsigned i = 0; i < TILE; i += WARPS) {
        const unsigned y = threadIdx.y + i;
        out[(left + y) * rows + top + x] = tile[x][y];
    }
}

void transpose(const float *in, float *out, int rows, int columns) {
    transpose_tile<<<dim3(columns / TILE, rows / TILE), dim3(TILE, WARPS)>>>(in, out, rows, columns);
}
