// Inline PTX for instructions that every card has from Ampere (compute capability 8.0) on: asynchronous copies
// (cp.async), and tensor-core products by one warp (ldmatrix and mma). A line is a row of A or a column of B.
#ifndef SGEMM_AMPERE_CUH
#define SGEMM_AMPERE_CUH

#include "split.cuh"

// ---- Copies from global to shared memory, which do not pass through registers. ----

static __device__ __forceinline__ void start_copy(uint4 *to, const uint4 *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}

// Makes a batch of the copies that this thread has started since the last one. It may be empty.
static __device__ __forceinline__ void end_batch(void) {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int NEWEST> static __device__ __forceinline__ void wait_for_all_batches_but(void) {
    asm volatile("cp.async.wait_group %0;" ::"n"(NEWEST) : "memory");
}

// ---- Products by a warp: 16 lines of A times 8 lines of B, 16 deep, into 4 floats a thread. ----

constexpr int PRODUCT_ROWS = 16, PRODUCT_COLUMNS = 8, PRODUCT_FLOATS = 4;

// Loads four squares of 8 × 8 FP16 numbers. Each thread names one line of one square, and gets two numbers of each.
static __device__ __forceinline__ void load_squares(unsigned (&squares)[4], const uint4 *line) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(squares[0]), "=r"(squares[1]), "=r"(squares[2]), "=r"(squares[3])
                 : "r"(shared_address(line))
                 : "memory");
}

// d += a × b, for four squares of A and two of B.
static __device__ __forceinline__ void add_product(float (&d)[PRODUCT_FLOATS], const unsigned *a, const unsigned *b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Where a thread's `i`th float lies in the product: its line of A, and of B.
static __device__ __forceinline__ int product_row(int i) {
    return i / 2 * 8 + threadIdx.x % WARP / 4;
}

static __device__ __forceinline__ int product_column(int i) {
    return threadIdx.x % 4 * 2 + i % 2;
}

#endif
