// The forum's three kernels (a sum, a maximum, and a field computed from both) in one launch of one block.
//
// The input is in host memory, so the limit is a launch and a wait, plus one trip across the link to read (about 1.5
// µs) and one to write. The block asks for 4096 values at once and keeps them in registers for the field, so that there
// is no other trip. Values beyond those are read twice. More blocks would be slower: agreeing on the sum costs them
// more than sharing 48 KB of traffic saves.
#include "block.cuh"

constexpr unsigned THREADS = 256, KEPT = 16;

static __device__ __forceinline__ void store_field(struct xy *cell, struct xy field) {
    *(float2 *)cell = make_float2(field.x, field.y);
}

// FULL says that there are exactly as many values as the block keeps, which spares it every bounds check.
template <bool FULL> static __global__ void __launch_bounds__(THREADS) fused_chain(const struct arrays a) {
    __shared__ float warp_sums[THREADS / WARP];
    __shared__ struct maximum warp_maxima[THREADS / WARP];
    const unsigned first_not_kept = KEPT * THREADS + threadIdx.x;
    float kept[KEPT];
    struct xy places[KEPT];
    for (unsigned k = 0, i = threadIdx.x; k < KEPT; k++, i += THREADS)
        kept[k] = FULL || i < a.n ? __ldg(&a.values[i]) : 0;

    // The divisions are free while the loads are under way. The empty asm keeps the compiler from putting them off.
    for (unsigned k = 0, i = threadIdx.x; k < KEPT; k++, i += THREADS) {
        places[k] = place_of(i, a.width);
        asm volatile("" : "+f"(places[k].x), "+f"(places[k].y));
    }

    float sum = 0;
    struct maximum best = no_maximum();
    for (unsigned k = 0, i = threadIdx.x; k < KEPT; k++, i += THREADS) {
        sum += kept[k];
        if (FULL || i < a.n) best = larger_in_order(best, {kept[k], i});
    }
    for (unsigned i = first_not_kept; !FULL && i < a.n; i += THREADS) {
        sum += a.values[i];
        best = larger_in_order(best, {a.values[i], i});
    }
    write_warp_sum(sum, warp_sums);
    write_warp_maximum(best, warp_maxima);
    __syncthreads();
    const struct summary summary = {maximum_of_warps(warp_maxima), sum_of_warps(warp_sums)};

    const struct xy peak = place_of(summary.maximum.index, a.width);
    const float per_sum = __fdividef(1, summary.sum);
    for (unsigned k = 0, i = threadIdx.x; k < KEPT; k++, i += THREADS)
        if (FULL || i < a.n) store_field(&a.field[i], field_at(places[k], kept[k] * per_sum, peak));
    for (unsigned i = first_not_kept; !FULL && i < a.n; i += THREADS)
        store_field(&a.field[i], field_at(place_of(i, a.width), a.values[i] * per_sum, peak));
    if (threadIdx.x == 0) *a.summary = summary;
}

void launch_fused_chain(const struct arrays *a, cudaStream_t stream) {
    (a->n == THREADS * KEPT ? fused_chain<true> : fused_chain<false>)<<<1, THREADS, 0, stream>>>(*a);
}
