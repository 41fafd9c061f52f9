// The state and functions of the sgemm benchmark: C = A × B for square, column-major matrices of floats.
#ifndef SGEMM_H
#define SGEMM_H

#include "gputime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum matrix {
    MATRIX_A = 1,
    MATRIX_B,
};

// A random entry in ±1. Zeros would be faster than real data: they draw less power, so the GPU keeps a higher clock.
static inline GT_HOST_AND_DEVICE float matrix_entry(enum matrix matrix, size_t index) {
    return 2 * gt_random((uint32_t)matrix, (uint32_t)index) - 1;
}

// What the inputs are rounded to before they are multiplied. The sums are always FP32.
enum precision {
    FP32,
    TF32,
    BF16,
};

// The entries of a product that the check looks at. At n = 8192, fetching them all would take longer than the timing.
enum {
    CHECKED_ENTRIES = 258
};
struct excerpt {
    float entries[CHECKED_ENTRIES];
    int not_finite; // some entry of the whole product is NaN or infinite
};

// Where the `i`th checked entry lies in the product: first two corners, and the rest at random.
static inline GT_HOST_AND_DEVICE size_t checked_index(uint32_t i, size_t n) {
    if (i < 2) return i * (n * n - 1);
    return (size_t)((double)gt_random(4, i - 2) * (double)n) * n + (size_t)((double)gt_random(3, i - 2) * (double)n);
}

struct sgemm {
    int n;
    size_t matrix_bytes;
    enum precision precision;
    float *a, *b, *c, *first_c; // on the host, if the case starts there; `first_c` is uploaded as C
    void *device_a, *device_b;
    float *device_c;
    struct excerpt excerpt, *device_excerpt;
    void *split_workspace;
    struct cublasContext *cublas;
};

// cpu.c
void set_up_sgemm(void *state);
void set_up_host_matrices(void *state);
void multiply_naively(void *state);
void multiply_one_column(void *state);
void multiply_with_gsl(void *state);
void check_product(void *state);

// openblas.c
void set_up_openblas(void *state);
void multiply_with_openblas(void *state);

// gpu.c
void make_device_matrices(void *state);
void multiply_one_entry_each(void *state);
void multiply_coalesced(void *state);
void multiply_in_tiles(void *state);
void multiply_in_registers(void *state);
void set_up_device_matrices(void *state);
void multiply_with_cublas(void *state);
void set_up_split(void *state);
void multiply_split_inputs(void *state);
void set_up_split_portable(void *state);
void multiply_split_portably(void *state);
void set_up_end_to_end(void *state);
void multiply_end_to_end(void *state);
void multiply_end_to_end_with_sync(void *state);

// kernels.cu
void launch_fill_matrix(void *device, enum matrix matrix, size_t count, bool as_bf16, struct CUstream_st *stream);
void launch_take_excerpt(const float *c, int n, struct excerpt *excerpt, struct CUstream_st *stream);

// naive.cu, coalesced.cu, tiled.cu and registers.cu. They index with an int, which holds n² up to n = 32768.
void launch_naive(const float *a, const float *b, float *c, int n, struct CUstream_st *stream);
void launch_coalesced(const float *a, const float *b, float *c, int n, struct CUstream_st *stream);
void launch_tiled(const float *a, const float *b, float *c, int n, struct CUstream_st *stream);
void launch_registers(const float *a, const float *b, float *c, int n, struct CUstream_st *stream);

// split.cu splits A and B into the workspace.
size_t split_workspace_bytes(int n);
void launch_split(const float *a, const float *b, int n, void *workspace, struct CUstream_st *stream);

// split_portable.cu and split_hopper.cu multiply from the workspace. Preparing fails if the program has no such kernel
// for this GPU.
bool prepare_portable_product(void);
void launch_portable_product(void *workspace, float *c, int n, struct CUstream_st *stream);
bool prepare_hopper_product(void);
void launch_hopper_product(void *workspace, float *c, int n, struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif
#endif
