// The SGEMM's portable kernels when they are built as compute_80 PTX alone, which the driver compiles for the card.
// make links this test with such a build, whatever CUDA_ARCH is.
#include "sgemm_entries.h"

#include <string.h>

static int compute_capability_major;

static void read_compute_capability(void *unused) {
    (void)unused;
    int device = 0;
    GT_CUDA(cudaGetDevice(&device));
    GT_CUDA(cudaDeviceGetAttribute(&compute_capability_major, cudaDevAttrComputeCapabilityMajor, device));
}

static void need_ampere_or_later(void) {
    assert_passes(run_on_gpu(read_compute_capability));
    if (compute_capability_major < 8) skip();
}

static void the_build_has_no_kernel_for_hopper(void **unused) {
    (void)unused;
    need_ampere_or_later();
    const struct verdict verdict =
        multiply_at(256, (struct gt_variant){.setup = set_up_split, multiply_split_inputs}, check_product);
    assert_int_equal(verdict.status, GT_SKIPPED);
    assert_non_null(strstr(verdict.reason, "compute capability 9.0"));
}

static void the_portable_split_is_more_accurate_than_a_plain_fp32_sum(void **unused) {
    (void)unused;
    need_ampere_or_later();
    const struct verdict split =
        multiply_at(4096, (struct gt_variant){.setup = set_up_split_portable, multiply_split_portably}, check_product);
    const struct verdict plain =
        multiply_at(4096, (struct gt_variant){.setup = make_device_matrices, multiply_in_registers}, check_product);
    assert_passes(split);
    assert_passes(plain);
    printf("split-portable %.2g, registers %.2g\n", split.error, plain.error);
    assert_true(split.error < plain.error);
}

static void the_portable_split_works_at_any_size(void **unused) {
    (void)unused;
    need_ampere_or_later();
    assert_right_at_any_size(set_up_split_portable, multiply_split_portably);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_build_has_no_kernel_for_hopper),
                                       cmocka_unit_test(the_portable_split_is_more_accurate_than_a_plain_fp32_sum),
                                       cmocka_unit_test(the_portable_split_works_at_any_size)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
