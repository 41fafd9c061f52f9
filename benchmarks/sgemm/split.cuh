// The memory layout of matrices that are split into high and low FP16 parts. split.cu writes it, and split_portable.cu
// and split_hopper.cu multiply from it.
//
// A line is a row of A or a column of B. A tile is 128 lines by 32 values of k, and is stored just as the tensor cores
// want it in shared memory, so that one plain copy fetches it. Tiles are padded with zeros.
#ifndef SGEMM_SPLIT_CUH
#define SGEMM_SPLIT_CUH

#include "sgemm.h"
#include "shared/device.cuh"

constexpr int TILE_LINES = 128, TILE_DEPTH = 32;
constexpr int BAND = 16; // blocks that run together take this many tiles of A, so that L2 serves most of their reads

// A piece is 8 FP16 numbers. A line has four pieces of high parts, and then four of low parts.
constexpr int PIECES = 4, LOW = PIECES;
struct tile {
    uint4 pieces[TILE_LINES][2 * PIECES];
};

struct split_matrix {
    struct tile *tiles; // all of the first 128 lines, then of the next
    float *units;       // for each line, the power of two that it was divided by
};

struct split_inputs {
    struct split_matrix a, b;
};

// Where the two lie in the workspace.
struct split_inputs split_inputs_in(void *workspace, int n);

// An even number, since a block of split_hopper.cu takes two tiles of B.
static inline unsigned tiles_across(int n) {
    return 2 * blocks_for(n, 2 * TILE_LINES);
}

static __device__ __forceinline__ int tiles_deep(int n) {
    return (n + TILE_DEPTH - 1) / TILE_DEPTH;
}

// Each line shuffles its pieces in its own way, so that the same piece of 8 lines lies in 8 different sets of banks.
static __device__ __forceinline__ int swizzled(int line, int piece) {
    return piece ^ (line % 8);
}

static __device__ __forceinline__ unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}

// Undoes the scaling of a sum, and stores it in C. The smaller unit goes first, so that only a true overflow overflows.
static __device__ __forceinline__ void store_entry(const struct split_inputs &in, float *__restrict__ c, int n, int row,
                                                   int column, float sum) {
    const float of_a = __ldg(&in.a.units[row]), of_b = __ldg(&in.b.units[column]);
    const float entry = sum * fminf(of_a, of_b) * fmaxf(of_a, of_b);
    if (row < n && column < n) c[column * n + row] = entry;
}

#endif
