// A sum and a maximum, each in one launch, tuned for both large and small arrays.
//
// There are two limits. A large array costs its bytes: 2^28 floats at 3 TB/s take 358 µs. Reaching that rate takes
// about 30 KB of loads in flight on every multiprocessor, so each thread asks for four times 16 bytes before it uses
// any. A small array costs its launches, about 4 µs each, where 2^20 floats in L2 take 1 µs to read. So the second
// launch of the usual scheme must go: each block posts its result in a slot, and the last block collects them. It
// does so in a fixed order, so unlike atomicAdd it gives the same bits on every run.
#include "block.cuh"
#include "shared/gpu_toolbox.h"

#include <string.h>

constexpr unsigned THREADS = 512, LOADS = 4, VALUES_PER_TILE = THREADS * LOADS * 4;

// Calls take(value, index) for this thread's share of the array, in rising order of index. Places past the end read as
// `neutral`. Up to three values at each end lie outside the aligned groups of four.
template <class Take>
static __device__ __forceinline__ void read_share(const float *values, unsigned n, float neutral, Take take) {
    const unsigned head = min(n, (unsigned)(-(size_t)values / sizeof(float) % 4)), groups = (n - head) / 4;
    const unsigned thread = (unsigned)thread_in_grid(), tail = head + 4 * groups + thread;
    const float first = thread < head ? values[thread] : neutral, last = tail < n ? values[tail] : neutral;

    take(first, thread);
    for (unsigned start = blockIdx.x * blockDim.x * LOADS + threadIdx.x; start < groups;
         start += gridDim.x * blockDim.x * LOADS) {
        float4 loaded[LOADS];
#pragma unroll
        for (unsigned i = 0; i < LOADS; i++) {
            const unsigned group = start + i * blockDim.x;
            loaded[i] = group < groups ? __ldg((const float4 *)(values + head) + group)
                                       : make_float4(neutral, neutral, neutral, neutral);
        }
#pragma unroll
        for (unsigned i = 0; i < LOADS; i++) {
            const unsigned index = head + 4 * (start + i * blockDim.x);
            take(loaded[i].x, index);
            take(loaded[i].y, index + 1);
            take(loaded[i].z, index + 2);
            take(loaded[i].w, index + 3);
        }
    }
    take(last, tail);
}

// A slot is one 64-bit word, whose top bit says that it holds a result. A sum or a maximum fits in the other bits, so
// there is no fence and no counter, each of which would cost another trip to L2.
constexpr unsigned long long POSTED = 1ULL << 63;

template <class Result> static __device__ __forceinline__ void post(volatile unsigned long long *slot, Result result) {
    unsigned long long word = 0;
    memcpy(&word, &result, sizeof result);
    *slot = word | POSTED;
}

// Waits for a result, and empties its slot. Only the last block waits and none waits for it, so there is no deadlock.
template <class Result> static __device__ __forceinline__ Result collect(volatile unsigned long long *slot) {
    unsigned long long word;
    while ((word = *slot) == 0) {
    }
    *slot = 0;
    word &= ~POSTED;
    Result result;
    memcpy(&result, &word, sizeof result);
    return result;
}

static __global__ void __launch_bounds__(THREADS)
    tuned_sum(const float *values, unsigned n, unsigned long long *slots, float *result) {
    __shared__ float warps[2][THREADS / WARP];
    float sum = 0;
    read_share(values, n, 0, [&](float value, unsigned) { sum += value; });
    sum = block_sum(sum, warps[0]);

    const unsigned last_block = gridDim.x - 1;
    if (blockIdx.x != last_block) {
        if (threadIdx.x == 0) post(&slots[blockIdx.x], sum);
        return;
    }
    if (last_block > 0) {
        float others = 0;
        for (unsigned i = threadIdx.x; i < last_block; i += THREADS) others += collect<float>(&slots[i]);
        sum += block_sum(others, warps[1]);
    }
    if (threadIdx.x == 0) *result = sum;
}

static __global__ void __launch_bounds__(THREADS)
    tuned_find_max(const float *values, unsigned n, unsigned long long *slots, struct maximum *result) {
    __shared__ struct maximum warps[2][THREADS / WARP];
    struct maximum best = no_maximum();
    read_share(values, n, -INFINITY, [&](float value, unsigned i) { best = larger_in_order(best, {value, i}); });
    best = block_maximum(best, warps[0]);

    const unsigned last_block = gridDim.x - 1;
    if (blockIdx.x != last_block) {
        if (threadIdx.x == 0) post(&slots[blockIdx.x], best);
        return;
    }
    if (last_block > 0) {
        struct maximum others = no_maximum();
        for (unsigned i = threadIdx.x; i < last_block; i += THREADS)
            others = larger(others, collect<struct maximum>(&slots[i]));
        best = larger(best, block_maximum(others, warps[1]));
    }
    if (threadIdx.x == 0) *result = best;
}

unsigned tuned_full_blocks(void) {
    int for_sum = 0, for_max = 0;
    GT_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&for_sum, tuned_sum, THREADS, 0));
    GT_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&for_max, tuned_find_max, THREADS, 0));
    return (unsigned)(min(for_sum, for_max) * device_attribute(cudaDevAttrMultiProcessorCount));
}

// As many blocks as fit at once, less those that would leave the others an uneven number of tiles.
static unsigned blocks_of(const struct arrays *a) {
    const unsigned tiles = blocks_for(a->n, VALUES_PER_TILE);
    return blocks_for(tiles, blocks_for(tiles, a->full_blocks));
}

// A short array is done sooner by a block with fewer warps to start and to join.
static unsigned threads_of(const struct arrays *a) {
    return a->n <= VALUES_PER_TILE / 2 ? THREADS / 2 : THREADS;
}

void launch_tuned_sum(const struct arrays *a, cudaStream_t stream) {
    tuned_sum<<<blocks_of(a), threads_of(a), 0, stream>>>(a->values, a->n, (unsigned long long *)a->scratch,
                                                          &a->summary->sum);
}

void launch_tuned_find_max(const struct arrays *a, cudaStream_t stream) {
    tuned_find_max<<<blocks_of(a), threads_of(a), 0, stream>>>(a->values, a->n, (unsigned long long *)a->scratch,
                                                               &a->summary->maximum);
}
