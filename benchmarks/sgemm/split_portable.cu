// An FP32 product on the tensor cores of any card from Ampere on. split.cu has split the inputs into high and low FP16
// parts, and one kernel adds up high × high, high × low and low × high.
//
// Tensor cores round their sums toward zero, so the error of a long sum grows with its length, not with the root of it.
// Here they sum only 32 values of k at a time, and ordinary FP32 additions, which round to nearest, do the rest.
// Through cuBLAS each such addition would take all of C through memory. In a kernel of our own it stays in registers.
//
// The limit is the tensor cores: 3 × 2n³ operations, or 1.3 ms for n = 4096 at an A100's 312 TFLOP/s. On Hopper these
// instructions reach only part of the card's rate, and split_hopper.cu has those that reach all of it.
#include "split.cuh"

constexpr int THREADS = 4 * WARP; // each warp makes a quarter of the block's 128 × 128 entries
constexpr int STAGES = 3;         // 96 KB; the smallest cards allow a block 99

struct stage {
    struct tile a, b;
};
constexpr int SHARED_BYTES = STAGES * sizeof(struct stage);

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#include "ampere.cuh"

constexpr int WARP_LINES = TILE_LINES / 2, DOWN = WARP_LINES / PRODUCT_ROWS, ACROSS = WARP_LINES / PRODUCT_COLUMNS;

static __device__ __forceinline__ void start_tile_copy(struct tile *to, const struct tile *from) {
#pragma unroll
    for (int i = 0; i < TILE_LINES * 2 * PIECES; i += THREADS)
        start_copy((uint4 *)to + threadIdx.x + i, (const uint4 *)from + threadIdx.x + i);
}

// One warp's 16 lines of A, or its 8 lines of B, over the 32 values of k in a tile.
struct part_of_a {
    unsigned high[2][4], low[2][4];
};
struct part_of_b {
    unsigned high[4], low[4];
};

static __device__ __forceinline__ void load_part(struct part_of_a &part, const struct tile &tile, int first_line) {
    const int lane = threadIdx.x % WARP;
    const uint4 *pieces = tile.pieces[first_line + lane % 16];
    for (int k = 0; k < 2; k++) load_squares(part.low[k], &pieces[swizzled(lane, LOW + 2 * k + lane / 16)]);
    for (int k = 0; k < 2; k++) load_squares(part.high[k], &pieces[swizzled(lane, 2 * k + lane / 16)]);
}

static __device__ __forceinline__ void load_part(struct part_of_b &part, const struct tile &tile, int first_line) {
    const int lane = threadIdx.x % WARP;
    const uint4 *pieces = tile.pieces[first_line + lane % 8];
    load_squares(part.high, &pieces[swizzled(lane, lane / 8)]);
    load_squares(part.low, &pieces[swizzled(lane, LOW + lane / 8)]);
}

// The small high × low terms go first, while the running sum is still too small to round their bits away.
static __device__ __forceinline__ void add_parts(float *sums, const struct part_of_a &a, const struct part_of_b &b) {
    float product[PRODUCT_FLOATS] = {0};
    for (int k = 0; k < 2; k++) add_product(product, a.low[k], &b.high[2 * k]);
    for (int k = 0; k < 2; k++) add_product(product, a.high[k], &b.low[2 * k]);
    for (int k = 0; k < 2; k++) add_product(product, a.high[k], &b.high[2 * k]);
    for (int i = 0; i < PRODUCT_FLOATS; i++) sums[i] += product[i];
}

static __global__ void __launch_bounds__(THREADS, 2)
    multiply_split_portable(const struct split_inputs in, float *__restrict__ c, int n) {
    extern __shared__ struct stage stages[];
    const int tile_of_a = blockIdx.z * BAND + blockIdx.x, tile_of_b = blockIdx.y, steps = tiles_deep(n);
    const int warp = threadIdx.x / WARP, first_row = warp % 2 * WARP_LINES, first_column = warp / 2 * WARP_LINES;
    if (tile_of_a * TILE_LINES >= n) return;
    const auto fetch = [&](int step) {
        if (step < steps) {
            start_tile_copy(&stages[step % STAGES].a, &in.a.tiles[tile_of_a * steps + step]);
            start_tile_copy(&stages[step % STAGES].b, &in.b.tiles[tile_of_b * steps + step]);
        }
        end_batch();
    };

    float sums[ACROSS][DOWN][PRODUCT_FLOATS] = {};
    for (int step = 0; step < STAGES - 1; step++) fetch(step);
    for (int step = 0; step < steps; step++) {
        wait_for_all_batches_but<STAGES - 2>();
        __syncthreads(); // this step's tiles have arrived, and no warp still reads the last step's
        const struct stage &stage = stages[step % STAGES];
        struct part_of_a a[DOWN];
#pragma unroll
        for (int i = 0; i < DOWN; i++) load_part(a[i], stage.a, first_row + i * PRODUCT_ROWS);
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            struct part_of_b b;
            load_part(b, stage.b, first_column + j * PRODUCT_COLUMNS);
            if (j == 1) fetch(step + STAGES - 1); // not sooner: the tensor cores get work first
#pragma unroll
            for (int i = 0; i < DOWN; i++) add_parts(sums[j][i], a[i], b);
        }
    }

#pragma unroll
    for (int j = 0; j < ACROSS; j++)
#pragma unroll
        for (int i = 0; i < DOWN; i++)
#pragma unroll
            for (int f = 0; f < PRODUCT_FLOATS; f++) {
                const int row = tile_of_a * TILE_LINES + first_row + i * PRODUCT_ROWS + product_row(f);
                const int column = tile_of_b * TILE_LINES + first_column + j * PRODUCT_COLUMNS + product_column(f);
                store_entry(in, c, n, row, column, sums[j][i][f]);
            }
}
#else
static __global__ void multiply_split_portable(struct split_inputs, float *, int) {}
#endif

bool prepare_portable_product(void) {
    cudaFuncAttributes kernel;
    GT_CUDA(cudaFuncGetAttributes(&kernel, multiply_split_portable));
    if (kernel.ptxVersion < 80) return false; // the architecture that it was compiled for
    GT_CUDA(cudaFuncSetAttribute(multiply_split_portable, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
    return true;
}

void launch_portable_product(void *workspace, float *c, int n, cudaStream_t stream) {
    const unsigned across = blocks_for(n, TILE_LINES);
    const dim3 grid(BAND, across, blocks_for(across, BAND));
    multiply_split_portable<<<grid, THREADS, SHARED_BYTES, stream>>>(split_inputs_in(workspace, n), c, n);
}
