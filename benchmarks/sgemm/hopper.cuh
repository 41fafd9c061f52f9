// Inline PTX for Hopper (compute capability 9.0) instructions that CUDA C++ has no syntax for: shared-memory barriers
// (mbarrier), bulk copies, and tensor-core products (wgmma). A line is a row of A or a column of B.
#ifndef SGEMM_HOPPER_CUH
#define SGEMM_HOPPER_CUH

#include "split.cuh"

#include <stdint.h>

// ---- A block's groups of four warps start with equal shares of its registers, and can pass them on. ----

template <int KEPT> static __device__ __forceinline__ void give_up_registers(void) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(KEPT));
}

template <int TOTAL> static __device__ __forceinline__ void take_registers(void) {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(TOTAL));
}

// ---- Barriers in shared memory. One opens once its threads and its bytes have arrived, and then starts again. ----

static __device__ __forceinline__ void set_up_barrier(uint64_t *barrier, unsigned arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(arrivals) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory"); // so that the copy engine sees it
}

static __device__ __forceinline__ void arrive(uint64_t *barrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

// Waits until the barrier has opened for the `turn`th time, counting from 0.
static __device__ __forceinline__ void wait_for(uint64_t *barrier, unsigned turn) {
    asm volatile("{ .reg .pred open;\n"
                 "again: mbarrier.try_wait.parity.shared.b64 open, [%0], %1;\n"
                 "@!open bra again; }" ::"r"(shared_address(barrier)),
                 "r"(turn % 2)
                 : "memory");
}

// Arrives at the barrier, and starts an asynchronous copy from global to shared memory, which the barrier waits for.
static __device__ __forceinline__ void start_copy(void *to, const void *from, unsigned size_bytes, uint64_t *barrier) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     shared_address(to)),
                 "l"(__cvta_generic_to_global(from)), "r"(size_bytes), "r"(shared_address(barrier))
                 : "memory");
}

// ---- Products by a group of four warps: 64 lines times 128 lines, 16 deep, into 64 floats a thread. ----

constexpr int GROUP_THREADS = 128, GROUP_LINES = 64, PRODUCT_FLOATS = 64;

// The wgmma descriptor of swizzled lines of 128 bytes, in sets of 8 that lie 1024 bytes apart. Adding 1 to it moves on
// by 16 bytes.
static __device__ __forceinline__ uint64_t describe_lines(const void *first) {
    return 1ULL << 62 | (1024ULL / 16) << 32 | 1ULL << 16 | (shared_address(first) & 0x3ffff) / 16;
}

static __device__ __forceinline__ void begin_products(void) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

#define FOUR(d, i) "+f"((d)[i]), "+f"((d)[(i) + 1]), "+f"((d)[(i) + 2]), "+f"((d)[(i) + 3])
#define SIXTEEN(d, i) FOUR(d, i), FOUR(d, (i) + 4), FOUR(d, (i) + 8), FOUR(d, (i) + 12)
#define ALL_OF(d) SIXTEEN(d, 0), SIXTEEN(d, 16), SIXTEEN(d, 32), SIXTEEN(d, 48)

// d = a × b, or d += a × b. `d` must be left alone until finish_products.
static __device__ __forceinline__ void start_product(float *d, uint64_t a, uint64_t b, bool adds) {
    asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %66, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, "
                 "%21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, "
                 "%40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, "
                 "%59, %60, %61, %62, %63}, "
                 "%64, %65, adds, 1, 1, 0, 0; }"
                 : ALL_OF(d)
                 : "l"(a), "l"(b), "r"((int)adds));
}

static __device__ __forceinline__ void finish_products(float *d) {
    asm volatile("wgmma.commit_group.sync.aligned;\n"
                 "wgmma.wait_group.sync.aligned 0;"
                 : ALL_OF(d)::"memory");
}

// Where a thread's `i`th float lies in the product: its line of `a`, and of `b`.
static __device__ __forceinline__ int product_row(int i) {
    return threadIdx.x % GROUP_THREADS / 32 * 16 + i / 2 % 2 * 8 + threadIdx.x % 32 / 4;
}

static __device__ __forceinline__ int product_column(int i) {
    return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
}

#endif
