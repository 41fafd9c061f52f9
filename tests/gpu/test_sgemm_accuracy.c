// Both products of split inputs are as accurate as cuBLAS's FP32, on inputs that would show their weaknesses.
#include "sgemm/sgemm.h"
#include "support/trial.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>

enum {
    SAMPLED_ENTRIES = 1024
};

// A's rows and B's columns are scaled by up to 10^±outer_digits, and A's columns by up to 10^±inner_digits.
struct inputs {
    const char *name;
    bool positive;
    float outer_digits, inner_digits;
};
static struct inputs inputs;

static float scale_of(uint32_t seed, size_t line, float digits) {
    return digits == 0 ? 1 : powf(10, digits * (2 * gt_random(seed, (uint32_t)line) - 1));
}

static float outer_scale(enum matrix matrix, size_t line) {
    return scale_of(10 + matrix, line, inputs.outer_digits);
}

// gt_random's numbers are multiples of 2^-24, which flatters the small ones. The factor fills their low bits.
static float unscaled_entry(enum matrix matrix, size_t index) {
    const float first = 1 - gt_random(matrix, (uint32_t)index), second = gt_random(20 + matrix, (uint32_t)index);
    return inputs.positive ? first * 0.999F : sqrtf(-2 * logf(first)) * cosf(2 * (float)M_PI * second);
}

static double fill_columns(const void *context, size_t first, size_t end) {
    const struct sgemm *s = context;
    const size_t n = (size_t)s->n;
    for (size_t column = first; column < end; column++) {
        const float inner = scale_of(30, column, inputs.inner_digits), outer = outer_scale(MATRIX_B, column);
        for (size_t row = 0, i = column * n; row < n; row++, i++) {
            s->a[i] = unscaled_entry(MATRIX_A, i) * outer_scale(MATRIX_A, row) * inner;
            s->b[i] = unscaled_entry(MATRIX_B, i) * outer;
        }
    }
    return 0;
}

// The norm of the difference from FP64, over its norm. The scales are divided out, so that small rows count too.
static double error_of(struct sgemm *s, void (*multiply)(void *state)) {
    GT_CUDA(cudaMemsetAsync(s->device_c, 0xff, s->matrix_bytes, gt_stream()));
    multiply(s);
    GT_CUDA(cudaDeviceSynchronize());
    const size_t n = (size_t)s->n;
    double squared_error = 0, squared_size = 0;
    for (uint32_t i = 0; i < SAMPLED_ENTRIES; i++) {
        const size_t row = i / 32 * (n - 1) / 31, column = (size_t)(gt_random(40, i) * (float)n);
        double exact = 0;
        for (size_t k = 0; k < n; k++) exact += (double)s->a[k * n + row] * s->b[column * n + k];
        float found = 0;
        GT_CUDA(cudaMemcpy(&found, &s->device_c[column * n + row], sizeof found, cudaMemcpyDeviceToHost));
        const double scale = (double)outer_scale(MATRIX_A, row) * outer_scale(MATRIX_B, column);
        squared_error += pow((found - exact) / scale, 2);
        squared_size += pow(exact / scale, 2);
    }
    return sqrt(squared_error / squared_size);
}

static void compare_with_cublas(void *state) {
    struct sgemm *s = state;
    set_up_device_matrices(s);
    s->a = gt_host_memory(s->matrix_bytes);
    s->b = gt_host_memory(s->matrix_bytes);
    gt_in_parallel((size_t)s->n, 64, fill_columns, s);
    GT_CUDA(cudaDeviceSynchronize());
    GT_CUDA(cudaMemcpy(s->device_a, s->a, s->matrix_bytes, cudaMemcpyHostToDevice));
    GT_CUDA(cudaMemcpy(s->device_b, s->b, s->matrix_bytes, cudaMemcpyHostToDevice));
    GT_CUDA(cudaDeviceSynchronize());
    const double cublas = error_of(s, multiply_with_cublas), portable = error_of(s, multiply_split_portably);
    printf("n = %d, %s: cublas %.2g, split-portable %.2g\n", s->n, inputs.name, cublas, portable);
    gt_check("the portable product", portable, 2 * cublas);
    if (!prepare_hopper_product()) return;
    const double split = error_of(s, multiply_split_inputs);
    printf("n = %d, %s: split %.2g\n", s->n, inputs.name, split);
    gt_check("the product", split, 2 * cublas);
    gt_check("the portable product, against Hopper's", portable, 1.05 * split);
}

static void the_error_is_at_most_twice_that_of_cublas(void **unused) {
    (void)unused;
    const char *const ids[] = {"s/n=2100", "s/n=4096", "s/n=4099", "s/n=8192"};
    const struct inputs kinds[] = {{"normal", false, 0, 0},
                                   {"positive", true, 0, 0},
                                   {"scaled", false, 10, 0},
                                   {"scaled along k too", false, 10, 10}};
    for (size_t i = 0; i < GT_COUNT(ids) * GT_COUNT(kinds); i++) {
        inputs = kinds[i % GT_COUNT(kinds)];
        const struct verdict verdict =
            run_trial((struct trial){ids[i / GT_COUNT(kinds)],
                                     sizeof(struct sgemm),
                                     set_up_sgemm,
                                     {.setup = set_up_split_portable, .run = compare_with_cublas},
                                     NULL,
                                     NULL});
        if (verdict.status == GT_SKIPPED) skip();
        assert_passes(verdict);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_error_is_at_most_twice_that_of_cublas)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
