// An FP32 product from three FP16 products, on tensor cores that are 15 times as fast.
//
// FP16 has 11 bits, so x = high + low keeps 22 of FP32's 24, and a × b = high × high + high × low + low × high, short
// of a term that is 2^-22 of the whole. FP16 has little range, so each line (a row of A or a column of B) is first
// scaled by a power of two, which is exact. A number keeps its 22 bits down to 2^-17 of the largest in its line, and
// none below 2^-40.
//
// This file splits, and split_portable.cu or split_hopper.cu multiplies. The limit here is the memory: 16n² bytes are
// read and written, which takes 89 µs for n = 4096 at an H100's 3 TB/s. A line's scale is known only once all of it has
// been read. So that it need not be read again, a block keeps the first 4096 floats of its 8 lines in registers.
#include "split.cuh"

#include <cuda_fp16.h>

constexpr int PIECE = TILE_DEPTH / PIECES;
constexpr int LINES = 8, THREADS = 1024, THREADS_PER_LINE = THREADS / LINES;
constexpr int KEPT = 4; // pieces in a thread's registers

struct input {
    const float *entries;
    int n;
};

struct piece {
    float values[PIECE];
};

// Eight rows are only 32 adjacent bytes, which is too few for the memory. This load brings the 128 around them to L2,
// where the next blocks find theirs.
static __device__ __forceinline__ float load_with_neighbours(const float *from) {
#if __CUDA_ARCH__ >= 800
    float value;
    asm volatile("ld.global.nc.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(from));
    return value;
#else
    return *from;
#endif
}

template <bool LINES_ARE_COLUMNS>
static __device__ __forceinline__ struct piece read_piece(const struct input in, int line, int index) {
    const int n = in.n, first = index * PIECE;
    if (LINES_ARE_COLUMNS && n % PIECE == 0 && line < n && first < n) {
        const float4 *from = (const float4 *)&in.entries[line * n + first];
        const float4 x = from[0], y = from[1];
        return {{x.x, x.y, x.z, x.w, y.x, y.y, y.z, y.w}};
    }
    struct piece piece;
    for (int i = 0, k = first; i < PIECE; i++, k++) {
        const float *from = &in.entries[LINES_ARE_COLUMNS ? line * n + k : k * n + line];
        piece.values[i] = line < n && k < n ? load_with_neighbours(from) : 0;
    }
    return piece;
}

static __device__ __forceinline__ float largest_in(const struct piece &piece, float largest) {
    for (const float value : piece.values) largest = fmaxf(largest, fabsf(value));
    return largest;
}

// `tiles` are those that hold the line.
static __device__ __forceinline__ void write_piece(struct tile *tiles, int line, int index, const struct piece &piece,
                                                   float scale) {
    __align__(16) __half2 high[PIECE / 2], low[PIECE / 2];
    for (int i = 0; i < PIECE / 2; i++) {
        const float x = piece.values[2 * i] * scale, y = piece.values[2 * i + 1] * scale;
        high[i] = __floats2half2_rn(x, y);
        low[i] = __floats2half2_rn(x - __low2float(high[i]), y - __high2float(high[i]));
    }
    uint4 *pieces = tiles[index / PIECES].pieces[line % TILE_LINES];
    pieces[swizzled(line, index % PIECES)] = *(const uint4 *)high;
    pieces[swizzled(line, LOW + index % PIECES)] = *(const uint4 *)low;
}

// For an exponent from -126 to 127.
static __device__ __forceinline__ float power_of_two(int exponent) {
    return __int_as_float((exponent + 127) << 23);
}

// The exponent of the scale that brings a line's largest number just under 2^15. FP16 ends at 2^16. Each thread gives
// the largest that it has seen. Without their signs, floats are in the same order as their bits.
static __device__ __forceinline__ int scale_exponent(int line, float largest) {
    __shared__ int largest_bits[LINES];
    if (threadIdx.x < LINES) largest_bits[threadIdx.x] = 0;
    __syncthreads();
    for (int distance = 1; distance < PIECES; distance *= 2)
        largest = fmaxf(largest, __shfl_xor_sync(WHOLE_WARP, largest, distance));
    if (threadIdx.x % PIECES == 0) atomicMax(&largest_bits[line % LINES], __float_as_int(largest));
    __syncthreads();
    return min(14 - ((largest_bits[line % LINES] >> 23) - 127), 126); // even FP32's last bit, 2^-149, survives 126
}

// A warp takes 8 lines by 32 floats at a time, which is whole 32-byte sectors whichever way the lines run.
template <bool LINES_ARE_COLUMNS>
static __device__ __forceinline__ void split_lines(const struct input in, const struct split_matrix out) {
    const int line = blockIdx.x * LINES + threadIdx.x % WARP / PIECES, end = tiles_deep(in.n) * PIECES;
    const int first = threadIdx.x / WARP * PIECES + threadIdx.x % PIECES, rest = first + KEPT * THREADS_PER_LINE;

    struct piece kept[KEPT];
    float largest = 0;
#pragma unroll
    for (int i = 0; i < KEPT; i++) kept[i] = read_piece<LINES_ARE_COLUMNS>(in, line, first + i * THREADS_PER_LINE);
    for (const struct piece &piece : kept) largest = largest_in(piece, largest);
    for (int index = rest; index < end; index += THREADS_PER_LINE)
        largest = largest_in(read_piece<LINES_ARE_COLUMNS>(in, line, index), largest);

    const int exponent = scale_exponent(line, largest);
    const float scale = power_of_two(exponent);
    if (first == 0) out.units[line] = power_of_two(-exponent);

    struct tile *tiles = &out.tiles[line / TILE_LINES * tiles_deep(in.n)];
#pragma unroll
    for (int i = 0, index = first; i < KEPT; i++, index += THREADS_PER_LINE)
        if (index < end) write_piece(tiles, line, index, kept[i], scale);
    for (int index = rest; index < end; index += THREADS_PER_LINE)
        write_piece(tiles, line, index, read_piece<LINES_ARE_COLUMNS>(in, line, index), scale);
}

static __global__ void __launch_bounds__(THREADS)
    split_matrices(const float *a, const float *b, int n, const struct split_inputs out) {
    if (blockIdx.y == 0)
        split_lines<false>({a, n}, out.a);
    else
        split_lines<true>({b, n}, out.b);
}

static size_t tile_count(int n) {
    return (size_t)tiles_across(n) * blocks_for(n, TILE_DEPTH);
}

size_t split_workspace_bytes(int n) {
    return 2 * (tile_count(n) * sizeof(struct tile) + (size_t)tiles_across(n) * TILE_LINES * sizeof(float));
}

struct split_inputs split_inputs_in(void *workspace, int n) {
    struct tile *tiles = (struct tile *)workspace;
    float *units = (float *)(tiles + 2 * tile_count(n));
    return {{tiles, units}, {tiles + tile_count(n), units + tiles_across(n) * TILE_LINES}};
}

void launch_split(const float *a, const float *b, int n, void *workspace, cudaStream_t stream) {
    const dim3 grid(tiles_across(n) * TILE_LINES / LINES, 2);
    split_matrices<<<grid, THREADS, 0, stream>>>(a, b, n, split_inputs_in(workspace, n));
}
