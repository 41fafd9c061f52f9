// Device functions that take a sum or a maximum across a block.
//
// A block reduces in two stages. Each warp writes its result to `warps`, which is shared memory that nothing else uses.
// After a barrier every warp combines those results, so every thread gets the block's.
#ifndef REDUCE_BLOCK_CUH
#define REDUCE_BLOCK_CUH

#include "maximum.cuh"
#include "shared/device.cuh"

static __device__ __forceinline__ void write_warp_sum(float mine, float *warps) {
    mine = warp_sum(mine);
    if (threadIdx.x % WARP == 0) warps[threadIdx.x / WARP] = mine;
}

static __device__ __forceinline__ float sum_of_warps(const float *warps) {
    const unsigned lane = threadIdx.x % WARP;
    return warp_sum(lane < blockDim.x / WARP ? warps[lane] : 0);
}

static __device__ __forceinline__ float block_sum(float mine, float *warps) {
    write_warp_sum(mine, warps);
    __syncthreads();
    return sum_of_warps(warps);
}

// The largest value first, and then the lowest index among the lanes that hold it.
static __device__ __forceinline__ struct maximum warp_maximum(struct maximum mine) {
    float best = mine.value;
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        best = fmaxf(best, __shfl_xor_sync(WHOLE_WARP, best, distance));
    unsigned index = mine.value == best ? mine.index : ~0U;
#if __CUDA_ARCH__ >= 800
    index = __reduce_min_sync(WHOLE_WARP, index);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        index = min(index, __shfl_xor_sync(WHOLE_WARP, index, distance));
#endif
    return {best, index};
}

static __device__ __forceinline__ void write_warp_maximum(struct maximum mine, struct maximum *warps) {
    mine = warp_maximum(mine);
    if (threadIdx.x % WARP == 0) warps[threadIdx.x / WARP] = mine;
}

static __device__ __forceinline__ struct maximum maximum_of_warps(const struct maximum *warps) {
    const unsigned lane = threadIdx.x % WARP;
    return warp_maximum(lane < blockDim.x / WARP ? warps[lane] : no_maximum());
}

static __device__ __forceinline__ struct maximum block_maximum(struct maximum mine, struct maximum *warps) {
    write_warp_maximum(mine, warps);
    __syncthreads();
    return maximum_of_warps(warps);
}

#endif
