// Rung 4: a thread keeps 8 × 8 entries of C in its registers, and a block has 128 × 128.
//
// For each k a thread loads 8 floats of A and 8 of B from shared memory, four at a time, and makes 64 multiply-adds of
// them. The limit is at last the arithmetic. Those are 64 of every 68 instructions, which allows 63 of an H100's 67
// TFLOP/s. Small matrices fall far short: n = 1024 is only 64 blocks, for 132 multiprocessors that can each hold two.
#include "sgemm.h"
#include "shared/device.cuh"

constexpr int TILE = 128, DEPTH = 16; // a step multiplies 128 × 16 of A with 16 × 128 of B
constexpr int THREAD_ROWS = 8, THREAD_COLUMNS = 8;
constexpr int THREADS_DOWN = TILE / THREAD_ROWS, THREADS_ACROSS = TILE / THREAD_COLUMNS;
constexpr int THREADS = THREADS_DOWN * THREADS_ACROSS, LOADS = TILE * DEPTH / 4 / THREADS;

// B's tile is transposed, so that a thread's floats are adjacent in both. The padding spreads stores over the banks.
struct __align__(16) tiles {
    float a[DEPTH][TILE], b[DEPTH][TILE + 4];
};

// Four floats down a column, with zeros past the matrix's edge. If n is a multiple of the tile, one load gets them all.
template <bool WHOLE_TILES> static __device__ float4 load_four(const float *matrix, int row, int column, int n) {
    const auto load = [=](int i) { return row + i < n && column < n ? matrix[column * n + row + i] : 0; };
    return WHOLE_TILES ? *(const float4 *)&matrix[column * n + row] : float4{load(0), load(1), load(2), load(3)};
}

// Where a thread's `i`th row or column lies in the tile. Each thread has two runs of four, so that a warp's loads from
// shared memory are adjacent. With one run of eight, two threads would want the same bank at once.
static __device__ int place_in_tile(int i, int thread, int threads) {
    return (i / 4 * threads + thread) * 4 + i % 4;
}

template <bool WHOLE_TILES> // NOLINTNEXTLINE(readability-function-cognitive-complexity): short, unrolled loops
static __global__ void __launch_bounds__(THREADS, 2) sgemm_registers(const float *a, const float *b, float *c, int n) {
    __shared__ struct tiles buffers[2]; // with two, fast warps can fill the next while slow ones still read the last
    const int first_row = blockIdx.x * TILE, first_column = blockIdx.y * TILE;
    const int thread = threadIdx.x, x = thread % THREADS_DOWN, y = thread / THREADS_DOWN;

    // What this thread copies: four floats at [a_row, a_k] and four at [b_k, b_column], and the same further on.
    const int a_row = thread * 4 % TILE, a_k = thread * 4 / TILE;
    const int b_k = thread * 4 % DEPTH, b_column = thread * 4 / DEPTH;
    float4 next_a[LOADS], next_b[LOADS];
    const auto load_tiles = [&](int first_k) {
        for (int i = 0; i < LOADS; i++) {
            next_a[i] = load_four<WHOLE_TILES>(a, first_row + a_row, first_k + a_k + i * DEPTH / LOADS, n);
            next_b[i] = load_four<WHOLE_TILES>(b, first_k + b_k, first_column + b_column + i * TILE / LOADS, n);
        }
    };

    float sums[THREAD_COLUMNS][THREAD_ROWS] = {};
    load_tiles(0);
    for (int first_k = 0, turn = 0; first_k < n; first_k += DEPTH, turn ^= 1) {
        struct tiles &tiles = buffers[turn];
        for (int i = 0; i < LOADS; i++) {
            *(float4 *)&tiles.a[a_k + i * DEPTH / LOADS][a_row] = next_a[i];
            for (int k = 0; k < 4; k++) tiles.b[b_k + k][b_column + i * TILE / LOADS] = (&next_b[i].x)[k];
        }
        __syncthreads();
        if (first_k + DEPTH < n) load_tiles(first_k + DEPTH); // they arrive during the arithmetic
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            float of_a[THREAD_ROWS], of_b[THREAD_COLUMNS];
            for (int i = 0; i < THREAD_ROWS; i++) of_a[i] = tiles.a[k][place_in_tile(i, x, THREADS_DOWN)];
            for (int j = 0; j < THREAD_COLUMNS; j++) of_b[j] = tiles.b[k][place_in_tile(j, y, THREADS_ACROSS)];
            for (int j = 0; j < THREAD_COLUMNS; j++)
                for (int i = 0; i < THREAD_ROWS; i++) sums[j][i] += of_a[i] * of_b[j];
        }
    }

#pragma unroll
    for (int j = 0; j < THREAD_COLUMNS; j++)
        for (int i = 0; i < THREAD_ROWS; i++) {
            const int row = first_row + place_in_tile(i, x, THREADS_DOWN);
            const int column = first_column + place_in_tile(j, y, THREADS_ACROSS);
            if (WHOLE_TILES || (row < n && column < n)) c[column * n + row] = sums[j][i];
        }
}

void launch_registers(const float *a, const float *b, float *c, int n, cudaStream_t stream) {
    const dim3 grid(blocks_for(n, TILE), blocks_for(n, TILE));
    if (n % TILE == 0)
        sgemm_registers<true><<<grid, THREADS, 0, stream>>>(a, b, c, n);
    else
        sgemm_registers<false><<<grid, THREADS, 0, stream>>>(a, b, c, n);
}
