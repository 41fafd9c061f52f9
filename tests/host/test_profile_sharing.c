// When two traced processes count as sharing a GPU, and what else leaves a profile without a budget.
#include "profile/profile.h"
#include "support/traces.h"

#include <setjmp.h>

#include <cmocka.h>

// 50 pieces of work of 100 µs, one every 300 µs. Sketches have no keys, like the traces of earlier releases.
static struct gt_trace sketch_process(double start_us, uint16_t device, enum gt_work_kind kind) {
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch.device = device;
    for (int i = 0; i < 50; i++) {
        const double call_us = start_us + 300 * i;
        if (kind == GT_WORK_KERNEL) {
            sketch_launch(&sketch, "work", call_us, 100);
        } else {
            sketch_call(&sketch, "cudaMemcpyAsync", call_us, call_us + 4);
            sketch_copy(&sketch, kind, 1 << 20, call_us + 5, call_us + 105);
        }
    }
    sketch_event(&sketch, GT_RECORD_END, NULL, start_us + 15000, 0);
    return sketch_to_trace(&sketch);
}

static bool is_shared(struct gt_trace own, struct gt_trace other) {
    struct gt_trace both[] = {own, other};
    struct process_profile process =
        profile_process(both, &(struct gt_trace_set){both, 2}, load_lines(both), &(struct scope){0});
    gt_trace_free(&own);
    gt_trace_free(&other);
    return process.gpus->shared;
}

static struct gt_trace kernels(double start_us, uint16_t device) {
    return sketch_process(start_us, device, GT_WORK_KERNEL);
}

static void only_work_at_the_same_time_counts(void **state) {
    (void)state;
    assert_true(is_shared(kernels(10, 0), kernels(60, 0)));
    assert_false(is_shared(kernels(10, 0), kernels(160, 0)));
    assert_false(is_shared(kernels(10, 0), kernels(20000, 0)));
}

static void a_first_launch_that_waits_for_the_counters_is_no_work(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_call(&sketch, "cudaLaunchKernel", 10, 20000);
    sketch_kernel(&sketch, "work", 20005, 20105);
    for (int i = 1; i < 50; i++) sketch_launch(&sketch, "work", 20000 + 300 * i, 100);
    sketch_event(&sketch, GT_RECORD_END, NULL, 35000, 0);
    assert_false(is_shared(sketch_to_trace(&sketch), kernels(10, 0)));
}

static void copies_compete_with_copies_and_not_with_kernels(void **state) {
    (void)state;
    assert_false(is_shared(kernels(10, 0), sketch_process(10, 0, GT_WORK_UPLOAD)));
    assert_true(is_shared(sketch_process(10, 0, GT_WORK_UPLOAD), sketch_process(10, 0, GT_WORK_UPLOAD)));
}

static struct gt_trace with_key(struct gt_trace trace, uint32_t device, uint32_t key) {
    trace.devices[device].key = key;
    return trace;
}

static void a_gpu_is_told_by_its_key_and_else_by_a_number_that_all_agree_on(void **state) {
    (void)state;
    assert_true(is_shared(with_key(kernels(10, 0), 0, 7), with_key(kernels(10, 1), 1, 7)));
    assert_false(is_shared(with_key(kernels(10, 0), 0, 7), with_key(kernels(10, 0), 0, 9)));
    assert_false(is_shared(kernels(10, 0), kernels(10, 1)));
    struct gt_trace sees_one = kernels(10, 0);
    sees_one.devices[1].visible = 0;
    assert_false(is_shared(kernels(10, 0), sees_one));
}

static void dropped_records_leave_the_kernels_times_and_no_gains(void **state) {
    (void)state;
    struct gt_trace trace = kernels(10, 0);
    trace.dropped_records = 5;
    json_t *process = trace_to_process(&trace);
    assert_figure(process, "gpus/0/table/0/gpu_us", 100);
    assert_true(json_is_null(json_at(process, "gpus/0/budget/host_code_us")));
    assert_true(json_is_null(json_at(process, "gpus/0/gain_us")));
    json_decref(process);
    gt_trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_work_at_the_same_time_counts),
        cmocka_unit_test(a_first_launch_that_waits_for_the_counters_is_no_work),
        cmocka_unit_test(copies_compete_with_copies_and_not_with_kernels),
        cmocka_unit_test(a_gpu_is_told_by_its_key_and_else_by_a_number_that_all_agree_on),
        cmocka_unit_test(dropped_records_leave_the_kernels_times_and_no_gains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
