// Every way of training passes the benchmark's check: the CPU's gradient and first weights, the right stopping point,
// and the same bits where kernels are shared.
#include "support/trial.h"
#include "training/training.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

static const struct gt_variant variants[] = {
    {.setup = set_up_on_gpu, .run = train_reading_every_epoch, .detail = SHARES_KERNELS | STOPS_EXACTLY},
    {.setup = set_up_on_gpu, .run = train_reading_in_batches, .detail = SHARES_KERNELS},
    {.setup = set_up_zero_copy, .run = train_polling_mapped_rms, .detail = SHARES_KERNELS},
    {.setup = set_up_device_flag, .run = train_reading_in_batches, .detail = SHARES_KERNELS | STOPS_EXACTLY},
    {.setup = set_up_graph_while, .run = train_in_graph, .detail = SHARES_KERNELS | STOPS_EXACTLY},
    {.setup = set_up_on_gpu, .run = train_in_one_kernel, .detail = STOPS_EXACTLY},
};

static void set_up_few_epochs(void *state) {
    set_up_fixed(state);
    ((struct training *)state)->max_epochs = 11;
}

static void set_up_easy_target(void *state) {
    set_up_converge(state);
    ((struct training *)state)->target_rms = 0.5F;
}

static void check_reached_target(void *state) {
    const struct training *t = state;
    gt_check("reaching the target", t->host.progress->lowest_rms > t->target_rms, 0);
    check_training(state);
}

static struct verdict train(const char *id, void (*setup)(void *), struct gt_variant variant) {
    void (*const check)(void *) = setup == set_up_easy_target ? check_reached_target : check_training;
    return run_trial((struct trial){id, sizeof(struct training), setup, variant, NULL, check});
}

static void each_variant_stops_at_its_cap(void **unused) {
    (void)unused;
    for (size_t i = 0; i < GT_COUNT(variants); i++) assert_passes(train("t/every=7", set_up_few_epochs, variants[i]));
}

static void each_variant_stops_at_its_target(void **unused) {
    (void)unused;
    for (size_t i = 0; i < GT_COUNT(variants); i++) assert_passes(train("t/every=7", set_up_easy_target, variants[i]));
}

static void any_width_works(void **unused) {
    (void)unused;
    assert_passes(train("t/width=1", set_up_few_epochs, variants[0]));
    assert_passes(train("t/width=77", set_up_few_epochs, variants[0]));
}

// The parts of the points are added in the same order whichever block took them, so the bits must not change.
static void check_on_fewer_multiprocessors(void *state) {
    struct training *t = state;
    const size_t size_bytes = (size_t)weight_count(FORUM_WIDTH) * sizeof(struct rprop);
    const struct rprop *expected = memcpy(gt_host_memory(size_bytes), t->host.rprop, size_bytes);
    for (t->multiprocessors = 1; t->multiprocessors <= 4; t->multiprocessors++) {
        t->restart(t);
        train_in_one_kernel(t);
        t->fetch(t);
        gt_check("the bits of the last gradients", memcmp(t->host.rprop, expected, size_bytes) != 0, 0);
    }
}

static void the_persistent_kernel_gives_the_same_on_a_small_gpu(void **unused) {
    (void)unused;
    assert_passes(run_trial((struct trial){"t", sizeof(struct training), set_up_few_epochs, variants[5], NULL,
                                           check_on_fewer_multiprocessors}));
}

static void a_batch_that_claims_to_stop_exactly_fails(void **unused) {
    (void)unused;
    struct gt_variant batched = variants[1];
    batched.detail |= STOPS_EXACTLY;
    assert_fails_with(train("t/every=29", set_up_easy_target, batched), "the epoch it stopped at");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variant_stops_at_its_cap),
        cmocka_unit_test(each_variant_stops_at_its_target),
        cmocka_unit_test(any_width_works),
        cmocka_unit_test(the_persistent_kernel_gives_the_same_on_a_small_gpu),
        cmocka_unit_test(a_batch_that_claims_to_stop_exactly_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
