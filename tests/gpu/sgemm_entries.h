// Runs an SGEMM kernel and compares every entry of its product with FP64, where the benchmark's check takes a sample.
#ifndef TESTS_SGEMM_ENTRIES_H
#define TESTS_SGEMM_ENTRIES_H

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

static double worst_in_columns(const void *state, size_t first, size_t end) {
    const struct sgemm *s = state;
    const size_t n = (size_t)s->n;
    double worst = 0;
    for (size_t i = first * n; i < end * n; i++) {
        double exact = 0;
        for (size_t k = 0; k < n; k++) exact += (double)s->a[k * n + i % n] * s->b[i / n * n + k];
        worst = gt_worse(worst, fabs(s->c[i] - exact));
    }
    return worst;
}

static float *host_copy(const void *device, size_t size_bytes) {
    float *host = gt_host_memory(size_bytes);
    GT_CUDA(cudaMemcpy(host, device, size_bytes, cudaMemcpyDeviceToHost));
    return host;
}

// The worst of so many entries may be twice as far off as the benchmark allows the worst of its sample to be.
static void check_every_entry(void *state) {
    struct sgemm *s = state;
    check_product(s);
    s->a = host_copy(s->device_a, s->matrix_bytes);
    s->b = host_copy(s->device_b, s->matrix_bytes);
    s->c = host_copy(s->device_c, s->matrix_bytes);
    gt_check("every entry", gt_in_parallel((size_t)s->n, 16, worst_in_columns, s) / (sqrt(s->n) / 3),
             ldexp(1 + sqrt(s->n), -20));
}

static struct verdict multiply_at(int n, struct gt_variant variant, void (*check)(void *state)) {
    char id[32];
    snprintf(id, sizeof id, "s/n=%d", n);
    return run_trial((struct trial){id, sizeof(struct sgemm), set_up_sgemm, variant, NULL, check});
}

// One entry; part of a tile; whole tiles; more than one block each way, with and without whole groups of four floats.
static void assert_right_at_any_size(void (*setup)(void *state), void (*run)(void *state)) {
    const int sizes[] = {1, 33, 256, 264, 301};
    for (size_t i = 0; i < GT_COUNT(sizes); i++) {
        const struct verdict verdict =
            multiply_at(sizes[i], (struct gt_variant){.setup = setup, run}, check_every_entry);
        if (verdict.status == GT_SKIPPED) skip();
        assert_passes(verdict);
    }
}

#endif
