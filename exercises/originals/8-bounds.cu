// Exercise 8. A transpose moves the same bytes as a copy, and this one takes far longer. Make it reach 70% of the rate
// at which your card copies memory.
#include "../exercise.h"

constexpr int TILE = 32, WARPS = 4;

// A block turns one tile over. A warp's threads differ in threadIdx.x.
static __global__ void transpose_tile(const float *in, float *out, unsigned rows, unsigned columns) {
    const unsigned top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;
    for (unsigned i = 0; i < TILE; i += WARPS) {
        const unsigned y = threadIdx.y + i;
        out[(left + x) * rows + top + y] = in[(top + y) * columns + left + x];
    }
}

// Both matrices are on the GPU, stored row by row, and their sides are multiples of 64.
void transpose(const float *in, float *out, int rows, int columns) {
    transpose_tile<<<dim3(columns / TILE, rows / TILE), dim3(TILE, WARPS)>>>(in, out, rows, columns);
}
