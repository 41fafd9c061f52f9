// The SGEMM's GPU variants at sizes that fill no tile.
#include "sgemm_entries.h"

#include <string.h>

static struct verdict multiply(const char *id, struct gt_variant variant, void (*tamper)(void *)) {
    return run_trial((struct trial){id, sizeof(struct sgemm), set_up_sgemm, variant, tamper, check_product});
}

static void any_size_works(void **unused) {
    (void)unused;
    const char *const ids[] = {"s/n=1", "s/n=131"};
    for (size_t i = 0; i < GT_COUNT(ids); i++) {
        assert_passes(
            multiply(ids[i], (struct gt_variant){.setup = set_up_device_matrices, multiply_with_cublas}, NULL));
        assert_passes(multiply(ids[i], (struct gt_variant){.setup = set_up_end_to_end, multiply_end_to_end}, NULL));
    }
}

static void the_rungs_work_at_any_size(void **unused) {
    (void)unused;
    assert_right_at_any_size(make_device_matrices, multiply_one_entry_each);
    assert_right_at_any_size(make_device_matrices, multiply_coalesced);
    assert_right_at_any_size(make_device_matrices, multiply_in_tiles);
    assert_right_at_any_size(make_device_matrices, multiply_in_registers);
}

static void the_portable_split_works_at_any_size(void **unused) {
    (void)unused;
    assert_right_at_any_size(set_up_split_portable, multiply_split_portably);
}

static void the_split_for_hopper_works_at_any_size(void **unused) {
    (void)unused;
    assert_right_at_any_size(set_up_split, multiply_split_inputs);
}

static int exponent_of_a;

static void scale_matrix(const struct sgemm *s, void *device, int exponent) {
    float *entries = host_copy(device, s->matrix_bytes);
    for (int i = 0; i < s->n * s->n; i++) entries[i] = ldexpf(entries[i], exponent);
    GT_CUDA(cudaMemcpyAsync(device, entries, s->matrix_bytes, cudaMemcpyHostToDevice, gt_stream()));
}

static void scale_apart_and_multiply(void *state) {
    const struct sgemm *s = state;
    scale_matrix(s, s->device_a, exponent_of_a);
    scale_matrix(s, s->device_b, -exponent_of_a);
    multiply_split_portably(state);
}

// One matrix reaches FP32's largest numbers, and the other is all subnormal. Their product is the same as before.
static void splitting_works_at_both_ends_of_the_range(void **unused) {
    (void)unused;
    const struct gt_variant variant = {.setup = set_up_split_portable, scale_apart_and_multiply};
    for (exponent_of_a = -126; exponent_of_a <= 126; exponent_of_a += 2 * 126) {
        const struct verdict verdict = multiply_at(33, variant, check_every_entry);
        if (verdict.status == GT_SKIPPED) skip();
        assert_passes(verdict);
    }
}

static size_t spoilt_index;
static float spoilt_value;

static void multiply_and_spoil(void *state) {
    multiply_with_cublas(state);
    float *entry = ((struct sgemm *)state)->device_c + spoilt_index;
    GT_CUDA(cudaMemcpyAsync(entry, &spoilt_value, sizeof *entry, cudaMemcpyHostToDevice, gt_stream()));
}

static void a_wrong_product_on_the_gpu_fails(void **unused) {
    (void)unused;
    const struct gt_variant variant = {.setup = set_up_device_matrices, multiply_and_spoil};
    spoilt_index = 131 * 131 - 2, spoilt_value = INFINITY;
    assert_fails_with(multiply("s/n=131", variant, NULL), "nan");
    spoilt_index = checked_index(CHECKED_ENTRIES - 1, 131), spoilt_value = 100;
    assert_fails_with(multiply("s/n=131", variant, NULL), "the product");
    spoilt_index = 131 * 131 - 2;
    assert_fails_with(multiply_at(131, variant, check_every_entry), "every entry");
}

static void claim_fp32(void *state) {
    ((struct sgemm *)state)->precision = FP32;
}

static void the_tensor_cores_cannot_pass_for_fp32(void **unused) {
    (void)unused;
    for (int precision = TF32; precision <= BF16; precision++) {
        const struct gt_variant variant = {.setup = set_up_device_matrices, multiply_with_cublas, .detail = precision};
        const struct verdict verdict = multiply("s/n=256", variant, NULL);
        if (verdict.status == GT_SKIPPED) skip();
        assert_passes(verdict);
        assert_fails_with(multiply("s/n=256", variant, claim_fp32), "the product");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_size_works),
                                       cmocka_unit_test(a_wrong_product_on_the_gpu_fails),
                                       cmocka_unit_test(splitting_works_at_both_ends_of_the_range),
                                       cmocka_unit_test(the_rungs_work_at_any_size),
                                       cmocka_unit_test(the_portable_split_works_at_any_size),
                                       cmocka_unit_test(the_split_for_hopper_works_at_any_size),
                                       cmocka_unit_test(the_tensor_cores_cannot_pass_for_fp32)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
