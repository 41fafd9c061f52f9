// The sgemm benchmark's GPU variants: four kernels from plain to fast, cuBLAS alone and inside the forum's program, and
// FP32 from three FP16 products.
//
// The limit is arithmetic: 2n³ operations on 12n² bytes. An H100's 132 multiprocessors each finish 128 multiply-adds a
// cycle, which is 67 TFLOP/s at 1.98 GHz, so n = 2048 cannot take less than 257 µs in FP32.
#include "sgemm.h"

#include "shared/gpu_toolbox.h"

#include <cublas_v2.h>
#include <string.h>

// One handle serves the whole process, because making one takes longer than most cases.
static cublasHandle_t cublas_on(cudaStream_t stream) {
    static cublasHandle_t handle;
    if (!handle) CHECK_CUBLAS(cublasCreate(&handle));
    CHECK_CUBLAS(cublasSetStream(handle, stream));
    int version = 0;
    CHECK_CUBLAS(cublasGetVersion(handle, &version));
    gt_report_library("cublas", version / 10000, version / 100 % 100, version % 100);
    return handle;
}

static void require_precision(enum precision precision) {
    if (precision != FP32 && device_attribute(cudaDevAttrComputeCapabilityMajor) < 8)
        gt_skip("TF32 and BF16 need compute capability 8.0");
    if (precision != BF16) require_named_arithmetic(precision == TF32 ? GT_TF32_LIMIT : GT_FP32_LIMIT);
}

static void allocate_on_device(struct sgemm *s) {
    s->device_a = gt_device_memory(s->matrix_bytes);
    s->device_b = gt_device_memory(s->matrix_bytes);
    s->device_c = gt_device_memory(s->matrix_bytes);
}

static void fetch_excerpt(void *state) {
    struct sgemm *s = state;
    launch_take_excerpt(s->device_c, s->n, s->device_excerpt, gt_stream());
    GT_CUDA(cudaMemcpyAsync(&s->excerpt, s->device_excerpt, sizeof s->excerpt, cudaMemcpyDeviceToHost, gt_stream()));
    GT_CUDA(cudaStreamSynchronize(gt_stream()));
}

void make_device_matrices(void *state) {
    struct sgemm *s = state;
    allocate_on_device(s);
    launch_fill_matrix(s->device_a, MATRIX_A, s->matrix_bytes / sizeof(float), s->precision == BF16, gt_stream());
    launch_fill_matrix(s->device_b, MATRIX_B, s->matrix_bytes / sizeof(float), s->precision == BF16, gt_stream());
    s->device_excerpt = gt_device_memory(sizeof s->excerpt);
    gt_output(NULL, s->device_c, s->matrix_bytes);
    gt_before_check(fetch_excerpt);
}

void multiply_one_entry_each(void *state) {
    const struct sgemm *s = state;
    launch_naive(s->device_a, s->device_b, s->device_c, s->n, gt_stream());
}

void multiply_coalesced(void *state) {
    const struct sgemm *s = state;
    launch_coalesced(s->device_a, s->device_b, s->device_c, s->n, gt_stream());
}

void multiply_in_tiles(void *state) {
    const struct sgemm *s = state;
    launch_tiled(s->device_a, s->device_b, s->device_c, s->n, gt_stream());
}

void multiply_in_registers(void *state) {
    const struct sgemm *s = state;
    launch_registers(s->device_a, s->device_b, s->device_c, s->n, gt_stream());
}

void set_up_device_matrices(void *state) {
    struct sgemm *s = state;
    require_precision(s->precision);
    s->cublas = cublas_on(gt_stream());
    make_device_matrices(s);
}

void multiply_with_cublas(void *state) {
    const struct sgemm *s = state;
    const int n = s->n;
    const float one = 1, zero = 0;
    if (s->precision == FP32) {
        CHECK_CUBLAS(cublasSgemm(s->cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, s->device_a, n, s->device_b, n,
                                 &zero, s->device_c, n));
        return;
    }
    const cudaDataType input = s->precision == BF16 ? CUDA_R_16BF : CUDA_R_32F;
    const cublasComputeType_t arithmetic = s->precision == TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    CHECK_CUBLAS(cublasGemmEx(s->cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, s->device_a, input, n, s->device_b,
                              input, n, &zero, s->device_c, CUDA_R_32F, n, arithmetic, CUBLAS_GEMM_DEFAULT));
}

// The split product delivers one product's operations, and pays for three in FP16, which runs at BF16's rate.
static void set_up_workspace(struct sgemm *s) {
    make_device_matrices(s);
    s->split_workspace = gt_device_memory(split_workspace_bytes(s->n));
    const double flops = 2.0 * s->n * s->n * s->n;
    gt_set_work((struct gt_work){
        .flops = flops, .bytes = 3 * (double)s->matrix_bytes, .limit = GT_BF16_LIMIT, .limit_amount = 3 * flops});
}

void set_up_split_portable(void *state) {
    if (!prepare_portable_product())
        gt_skip("needs the tensor cores of compute capability 8.0 or later, and a build whose CUDA_ARCH has them");
    set_up_workspace(state);
}

void multiply_split_portably(void *state) {
    const struct sgemm *s = state;
    launch_split(s->device_a, s->device_b, s->n, s->split_workspace, gt_stream());
    launch_portable_product(s->split_workspace, s->device_c, s->n, gt_stream());
}

void set_up_split(void *state) {
    if (!prepare_hopper_product())
        gt_skip("needs the tensor cores of compute capability 9.0, and a build whose CUDA_ARCH has 90");
    set_up_workspace(state);
}

void multiply_split_inputs(void *state) {
    const struct sgemm *s = state;
    launch_split(s->device_a, s->device_b, s->n, s->split_workspace, gt_stream());
    launch_hopper_product(s->split_workspace, s->device_c, s->n, gt_stream());
}

// The end-to-end case that is set up already, while two take turns. The second uses the first's matrices: a pageable
// copy's time depends on where its pages lie, by more than the multiply takes.
static const struct sgemm *first_end_to_end;

static void forget_end_to_end(void *state) {
    (void)state;
    first_end_to_end = NULL;
}

// As in the forum's program: pageable memory, and the default stream.
void set_up_end_to_end(void *state) {
    struct sgemm *s = state;
    require_precision(s->precision);
    if (first_end_to_end) {
        *s = *first_end_to_end;
        gt_output(s->c, NULL, s->matrix_bytes);
    } else {
        allocate_on_device(s);
        set_up_host_matrices(s);
        s->first_c = memcpy(gt_host_memory(s->matrix_bytes), s->a, s->matrix_bytes);
        first_end_to_end = s;
        gt_defer(forget_end_to_end, s);
    }
    s->cublas = cublas_on(NULL);
    gt_set_work((struct gt_work){.flops = 2.0 * s->n * s->n * s->n,
                                 .bytes = 4 * (double)s->matrix_bytes,
                                 .limit = GT_UPLOAD_LIMIT,
                                 .limit_amount = 3 * (double)s->matrix_bytes});
}

static void upload(const struct sgemm *s) {
    gt_phase("upload");
    GT_CUDA(cudaMemcpy(s->device_a, s->a, s->matrix_bytes, cudaMemcpyHostToDevice));
    GT_CUDA(cudaMemcpy(s->device_b, s->b, s->matrix_bytes, cudaMemcpyHostToDevice));
    GT_CUDA(cudaMemcpy(s->device_c, s->first_c, s->matrix_bytes, cudaMemcpyHostToDevice));
}

static void download(const struct sgemm *s) {
    gt_phase("download");
    GT_CUDA(cudaMemcpy(s->c, s->device_c, s->matrix_bytes, cudaMemcpyDeviceToHost));
}

// The forum's program. The multiply has only been queued when its phase ends, so the download waits for it.
void multiply_end_to_end(void *state) {
    upload(state);
    gt_phase("multiply");
    multiply_with_cublas(state);
    download(state);
}

// With a sync after each phase the total is the same, but each part of it is charged to the phase that caused it.
void multiply_end_to_end_with_sync(void *state) {
    upload(state);
    GT_CUDA(cudaDeviceSynchronize()); // a pageable upload returns before its last bytes arrive
    gt_phase("multiply");
    multiply_with_cublas(state);
    GT_CUDA(cudaDeviceSynchronize());
    download(state);
}
