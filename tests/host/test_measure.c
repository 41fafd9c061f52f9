// gt_measure in its caller's process. Whatever happens in the function, the caller gets control back.
// Runs alone: it judges timings.
#include "base/clock.h"
#include "gputime.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void sleep_3_ms(void *calls) {
    ++*(int *)calls;
    usleep(3000);
}

static void count_release(void *releases) {
    ++*(int *)releases;
}

static void give_up(void *releases) {
    gt_defer(count_release, releases);
    gt_phase("left open");
    gt_fail("gave up after %d tries", 3);
}

static void miss_check(void *unused) {
    (void)unused;
    gt_check("the sum", NAN, 1);
}

static void assert_fails(void (*run)(void *state), void *state, unsigned flags, const char *reason) {
    struct gt_timing timing;
    assert_false(gt_measure(run, state, flags, &timing));
    assert_true(isnan(timing.wall_us));
    if (!strstr(timing.error, reason)) fail_msg("expected '%s' in '%s'", reason, timing.error);
}

static void a_sleep_takes_wall_time_and_little_cpu_time(void **state) {
    (void)state;
    struct gt_timing timing;
    int calls = 0;
    assert_true(gt_measure(sleep_3_ms, &calls, GT_CPU, &timing));
    assert_true(timing.wall_us >= 3000 && timing.cpu_busy_us < 1500 && calls > 1);
    assert_true(isnan(timing.submit_us) && isnan(timing.event_us) && isnan(timing.gated_us) && isnan(timing.net_us));
    assert_string_equal(timing.error, "");
}

static void spin(double length_us) {
    for (const double start_us = gt_now_us(); gt_now_us() - start_us < length_us;) continue;
}

struct cycle {
    int calls, period;
    double short_us, long_us;
};

static void run_cycle(void *state) {
    struct cycle *cycle = state;
    spin(++cycle->calls % cycle->period == 0 ? cycle->long_us : cycle->short_us);
}

static void uneven_calls_give_their_mean_and_mildly_uneven_ones_no_doubt(void **state) {
    (void)state;
    const struct cycle cycles[] = {{0, 2, 20, 200},   {0, 5, 10, 500},  {0, 100, 5, 3000},
                                   {0, 3, 300, 2000}, {0, 5, 100, 220}, {0, 1, 0, 50}};
    for (size_t i = 0; i < GT_COUNT(cycles); i++) {
        struct cycle cycle = cycles[i];
        struct gt_timing timing;
        const double mean_us = cycle.short_us + (cycle.long_us - cycle.short_us) / cycle.period;
        assert_true(gt_measure(run_cycle, &cycle, GT_CPU, &timing));
        assert_true(timing.loop_us > 0.8 * mean_us);
        assert_int_equal(timing.doubts, i < 4 ? 1 << GT_UNEVEN_CALLS : 0);
        if (timing.doubts) assert_true(fabs(timing.mean_us / mean_us - 1) < 0.3 && strstr(timing.note, "uneven-calls"));
    }
}

static void pause_often_until(void *state) {
    static int calls;
    const double *end_us = state;
    spin(++calls % 4 == 0 && gt_now_us() < *end_us ? 200 : 20);
}

static void pauses_that_end_soon_after_the_samples_give_no_doubt(void **state) {
    (void)state;
    struct gt_timing timing;
    double end_us = 0;
    const double started_us = gt_now_us();
    assert_true(gt_measure(pause_often_until, &end_us, GT_CPU, &timing));
    const double measuring_us = gt_now_us() - started_us;
    end_us = gt_now_us() + measuring_us + 60000;
    assert_true(gt_measure(pause_often_until, &end_us, GT_CPU, &timing));
    assert_int_equal(timing.doubts, 0);
}

static void work_unless_done(void *state) {
    int *answer = state;
    gt_output(answer, NULL, sizeof *answer);
    if (*answer != 42) spin(200);
    *answer = 42;
}

static void forget(void *answer) {
    *(int *)answer = 0;
}

static void work_after_a_reset(void *answer) {
    gt_before_sample(forget);
    work_unless_done(answer);
}

static void a_reused_output_is_wiped_and_the_remedy_lifts_the_doubt(void **state) {
    (void)state;
    struct gt_timing timing;
    int answer = 0;
    assert_true(gt_measure(work_unless_done, &answer, GT_CPU, &timing));
    assert_true(timing.doubts == 1 << GT_REUSED_OUTPUT && timing.wall_us >= 200);
    assert_true(gt_measure(work_after_a_reset, &answer, GT_CPU, &timing));
    assert_true(timing.doubts == 0 && timing.wall_us >= 200);
}

static void a_one_off_runs_once(void **state) {
    (void)state;
    struct gt_timing timing;
    int calls = 0;
    assert_true(gt_measure(sleep_3_ms, &calls, GT_CPU | GT_ONE_OFF, &timing));
    assert_int_equal(calls, 1);
}

static void a_failure_returns_and_leaves_the_library_usable(void **state) {
    int releases = 0;
    assert_fails(give_up, &releases, GT_CPU, "gave up after 3 tries");
    assert_fails(give_up, &releases, GT_CPU | GT_ONE_OFF, "gave up");
    assert_int_equal(releases, 2);
    assert_fails(miss_check, NULL, GT_CPU, "wrong result");
    assert_fails(NULL, NULL, GT_CPU, "needs a function");
    a_sleep_takes_wall_time_and_little_cpu_time(state);
}

static void fail_to_release(void *releases) {
    count_release(releases);
    gt_fail("the handle would not close");
}

static void defer_a_failure(void *releases) {
    gt_defer(count_release, releases);
    gt_defer(fail_to_release, releases);
    gt_defer(fail_to_release, releases);
}

static void a_release_that_fails_fails_the_case_and_the_others_run_once(void **state) {
    (void)state;
    int releases = 0;
    assert_fails(defer_a_failure, &releases, GT_CPU | GT_ONE_OFF, "the handle would not close");
    assert_int_equal(releases, 3);
}

static void gpu_work_without_cuda_is_an_error_and_is_not_run(void **state) {
    (void)state;
    int calls = 0;
    assert_fails(sleep_3_ms, &calls, 0, "no CUDA");
    assert_int_equal(calls, 0);
}

static void gt_main_returns_from_a_benchmark_that_is_incomplete(void **state) {
    (void)state;
    assert_int_equal(gt_main(1, (char *[]){"test", NULL}, &(struct gt_benchmark){.name = "test"}), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_takes_wall_time_and_little_cpu_time),
        cmocka_unit_test(uneven_calls_give_their_mean_and_mildly_uneven_ones_no_doubt),
        cmocka_unit_test(pauses_that_end_soon_after_the_samples_give_no_doubt),
        cmocka_unit_test(a_reused_output_is_wiped_and_the_remedy_lifts_the_doubt),
        cmocka_unit_test(a_one_off_runs_once),
        cmocka_unit_test(a_failure_returns_and_leaves_the_library_usable),
        cmocka_unit_test(a_release_that_fails_fails_the_case_and_the_others_run_once),
        cmocka_unit_test(gpu_work_without_cuda_is_an_error_and_is_not_run),
        cmocka_unit_test(gt_main_returns_from_a_benchmark_that_is_incomplete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
