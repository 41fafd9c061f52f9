// Each diagnosis on a constructed trace that has its mistake, and on look-alikes that do not.
#include "support/traces.h"

#include <setjmp.h>

#include <cmocka.h>

// Ends the sketch. The stake is that of the first diagnosis, if there is one.
static void expect(struct sketch *sketch, const char *ids, double at_stake_us, const char *evidence) {
    json_t *process = sketch_to_process(sketch, 1e6);
    const json_t *gpu = json_at(process, "gpus/0");
    assert_string_equal(diagnosis_ids(gpu), ids);
    if (*ids) assert_figure(gpu, "diagnoses/0/at_stake_us", at_stake_us);
    assert_mentions(text_at(gpu, *ids ? "diagnoses/0/evidence" : "remarks/0"), evidence);
    json_decref(process);
}

static void expect_none(struct sketch *sketch) {
    expect(sketch, "", 0, "");
}

// From the end of one kernel to the start of the next, the GPU idles for 3 + 5 µs.
static void sketch_sync_loop(struct sketch *sketch, int count, double kernel_us) {
    sketch_begin(sketch);
    double now_us = 10;
    for (int i = 0; i < count; i++) {
        const double end_us = sketch_launch(sketch, "step", now_us, kernel_us);
        sketch_call(sketch, "cudaStreamSynchronize", now_us + 4, end_us + 3);
        now_us = end_us + 3;
    }
}

static void a_sync_in_every_iteration(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_sync_loop(&sketch, 21, 50);
    expect(&sketch, "wait-every-iteration", 20 * 8, "20 times (cudaStreamSynchronize)");
}

static void syncs_that_are_few_or_cheap_are_let_pass(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_sync_loop(&sketch, 5, 50);
    expect_none(&sketch);
    sketch_sync_loop(&sketch, 21, 3000);
    expect_none(&sketch);
}

// PyTorch's .item(), in a loop whose time goes to the host's own code: only the 12 µs of waiting can be saved.
static void a_readback_in_every_iteration(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    for (int i = 0; i < 21; i++) {
        const double now_us = sketch_launch(&sketch, "step", 1000 * i, 6) + 100;
        sketch_call(&sketch, "cudaMemcpyAsync", now_us, now_us + 5);
        sketch_copy(&sketch, GT_WORK_DOWNLOAD, 4, now_us + 6, now_us + 8);
        sketch_call(&sketch, "cudaStreamSynchronize", now_us + 5, now_us + 12);
    }
    expect(&sketch, "wait-every-iteration", 20 * 12, "20 of them to read back as little as 4 B");
}

static void a_wait_that_leaves_the_gpu_busy_is_let_pass(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    for (int i = 0; i < 30; i++) {
        sketch_call(&sketch, "cudaLaunchKernel", 100 * i, 100 * i + 4);
        sketch_kernel(&sketch, "step", 100 * i + 90, 100 * i + 190);
        sketch_call(&sketch, "cudaEventSynchronize", 100 * i + 4, 100 * i + 95);
    }
    expect_none(&sketch);
}

static void sketch_one_kernel(struct sketch *sketch, uint32_t blocks, uint16_t threads, uint32_t shared_bytes) {
    sketch_begin(sketch);
    sketch->shape = (struct gt_launch_shape){{blocks, 1, 1}, {threads, 1, 1}, 32, shared_bytes};
    sketch_launch(sketch, "sum", 10, 2600);
}

static void a_long_kernel_on_a_small_grid(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_one_kernel(&sketch, 1, 16, 40960);
    expect(&sketch, "small-grid", 2600, "sum ran for 2.60 ms as 1 × 16 threads");
    sketch_one_kernel(&sketch, 1, 1024, 4096);
    expect(&sketch, "small-grid", 2600, "1 × 1024");
    sketch_one_kernel(&sketch, 4, 416, 40960);
    expect(&sketch, "small-grid", 2600, "4 × 416");
    sketch_one_kernel(&sketch, 200, 1, 0);
    expect(&sketch, "small-grid", 2600, "200 × 1");
}

static void low_occupancy_on_every_multiprocessor_is_let_pass(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_one_kernel(&sketch, 128, 128, 100000);
    expect_none(&sketch);
}

static void one_block_that_works_in_shared_memory_gets_only_a_remark(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_one_kernel(&sketch, 1, 416, 40960);
    expect(&sketch, "", 0, "single block of 416 threads that works in 40 KiB");
}

static void sketch_cooperative_kernel(struct sketch *sketch, uint32_t shared_bytes) {
    sketch_begin(sketch);
    sketch->shape = (struct gt_launch_shape){{9, 1, 1}, {448, 1, 1}, 32, shared_bytes};
    sketch_call(sketch, "cudaLaunchCooperativeKernel", 10, 14);
    sketch_kernel(sketch, "train", 15, 2615);
}

static void cooperating_blocks_get_only_a_remark_if_they_work_in_shared_memory(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_cooperative_kernel(&sketch, 14336);
    expect(&sketch, "", 0, "only 9 blocks. They are launched to cooperate");
    sketch_cooperative_kernel(&sketch, 0);
    expect(&sketch, "small-grid", 2600, "9 × 448");
}

static void small_grids_that_fill_the_gpu_together_are_let_pass(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_one_kernel(&sketch, 16, 256, 0);
    for (int i = 1; i < 8; i++) {
        sketch.gpu_stream++;
        sketch_launch(&sketch, "sum", 10 + 5 * i, 2600);
    }
    expect_none(&sketch);
}

// Each call takes 6 µs more than its copy, and 2 µs lie between calls.
static void sketch_copies(struct sketch *sketch, int count, uint64_t size_bytes, double copy_us, uint8_t flags) {
    sketch_begin(sketch);
    sketch->flags = flags;
    for (int i = 0; i < count; i++) {
        const double now_us = 10 + i * (copy_us + 8);
        sketch_call(sketch, "cudaMemcpy", now_us, now_us + copy_us + 6);
        sketch_copy(sketch, i % 2 ? GT_WORK_DOWNLOAD : GT_WORK_UPLOAD, size_bytes, now_us + 4, now_us + 4 + copy_us);
    }
}

static void many_small_copies(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_copies(&sketch, 50, 2048, 2, 0);
    expect(&sketch, "small-copies", 50 * 8, "50, averaging 2 KiB and 8.00 µs each, which is 256 MB/s");
    sketch_copies(&sketch, 4, 2048, 2, 0);
    expect_none(&sketch);
}

static void large_pageable_copies(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_copies(&sketch, 4, 16 << 20, 1500, GT_WORK_PAGEABLE);
    expect(&sketch, "pageable-copies", 4 * 1506, "4, averaging 16 MiB");
    sketch_copies(&sketch, 40, 16 << 20, 320, 0);
    expect_none(&sketch);
}

static void a_copy_is_not_blamed_for_the_kernel_that_it_waits_for(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    const double end_us = sketch_launch(&sketch, "multiply", 10, 50000);
    sketch.flags = GT_WORK_PAGEABLE;
    sketch_call(&sketch, "cudaMemcpy", 15, end_us + 200);
    sketch_copy(&sketch, GT_WORK_DOWNLOAD, 2 << 20, end_us, end_us + 150);
    expect_none(&sketch);
}

static void kernels_shorter_than_their_launch(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    for (int i = 0; i < 101; i++) sketch_launch(&sketch, "tiny", 6 * i, 1);
    expect(&sketch, "short-kernels", 100 * 4, "100 of 101 kernels ran for 1.00 µs on average, and took 4.00 µs");
}

// Their launches take 400 µs, which the long kernel hides.
static void sketch_short_kernels_behind(struct sketch *sketch, double long_us) {
    sketch_begin(sketch);
    const double end_us = sketch_launch(sketch, "long", 0, long_us);
    for (int i = 0; i < 100; i++) {
        sketch_call(sketch, "cudaLaunchKernel", 6 + 4 * i, 10 + 4 * i);
        sketch_kernel(sketch, "tiny", end_us + 2 * i, end_us + 2 * i + 1);
    }
}

static void short_kernels_behind_a_long_one_cost_only_the_gaps_between_them(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_short_kernels_behind(&sketch, 2000);
    expect_none(&sketch);
    sketch_short_kernels_behind(&sketch, 1000);
    json_t *process = sketch_to_process(&sketch, 1e6);
    assert_near(number_at(process, "gpus/0/diagnoses/0/gain_us"), 99 * (1 - 0.2), 2);
    json_decref(process);
}

static void sketch_allocations(struct sketch *sketch, const char *release) {
    sketch_begin(sketch);
    for (int i = 0; i < 12; i++) {
        sketch_call(sketch, "cudaMalloc", 400 * i, 400 * i + 100);
        const double end_us = sketch_launch(sketch, "step", 400 * i + 100, 95);
        sketch_call(sketch, release, 400 * i + 105, end_us + 150);
    }
}

static void allocation_inside_the_loop(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_allocations(&sketch, "cudaFree");
    expect(&sketch, "allocation-in-loop", 11 * (100 + 150), "again 11 times"); // the first cudaMalloc is start-up
    sketch_allocations(&sketch, "cudaEventQuery");
    expect_none(&sketch);
}

static void the_largest_stake_comes_first(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch.shape = (struct gt_launch_shape){{1, 1, 1}, {16, 1, 1}, 32, 0};
    for (int i = 0; i < 21; i++) {
        const double end_us = sketch_launch(&sketch, "sum", 100 * i, 90);
        sketch_call(&sketch, "cudaDeviceSynchronize", 100 * i + 4, end_us + 3);
    }
    expect(&sketch, "small-grid wait-every-iteration", 21 * 90, "Launches like it: 21");
}

// Between its occurrences the host waits for a long kernel, and then works for as long. The two could overlap.
static void waits_outside_a_range_add_nothing_to_its_gain(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    for (int round = 0; round < 2; round++) {
        const double start_us = 10 + 12000 * round;
        double now_us = start_us;
        for (int i = 0; i <= 20; i++) {
            if (i == 20) sketch_range(&sketch, "loop", start_us - 1, now_us - 1);
            const double end_us = sketch_launch(&sketch, i < 20 ? "step" : "long", now_us, i < 20 ? 50 : 5000);
            sketch_call(&sketch, "cudaStreamSynchronize", now_us + 4, end_us + 1);
            now_us = end_us + 3;
        }
    }
    sketch_event(&sketch, GT_RECORD_END, NULL, 1e6, 0);
    struct gt_trace trace = sketch_to_trace(&sketch);
    json_t *process = part_to_process(&trace, &(struct scope){(const char *[]){"loop"}, .range_count = 1});
    assert_string_equal(diagnosis_ids(json_at(process, "gpus/0")), "wait-every-iteration");
    assert_near(number_at(process, "gpus/0/diagnoses/0/gain_us"), 39 * 5, 40); // 8 µs idle, less the tracer and a gap
    json_decref(process);
    gt_trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sync_in_every_iteration),
        cmocka_unit_test(syncs_that_are_few_or_cheap_are_let_pass),
        cmocka_unit_test(a_readback_in_every_iteration),
        cmocka_unit_test(a_wait_that_leaves_the_gpu_busy_is_let_pass),
        cmocka_unit_test(a_long_kernel_on_a_small_grid),
        cmocka_unit_test(low_occupancy_on_every_multiprocessor_is_let_pass),
        cmocka_unit_test(one_block_that_works_in_shared_memory_gets_only_a_remark),
        cmocka_unit_test(cooperating_blocks_get_only_a_remark_if_they_work_in_shared_memory),
        cmocka_unit_test(small_grids_that_fill_the_gpu_together_are_let_pass),
        cmocka_unit_test(many_small_copies),
        cmocka_unit_test(large_pageable_copies),
        cmocka_unit_test(a_copy_is_not_blamed_for_the_kernel_that_it_waits_for),
        cmocka_unit_test(kernels_shorter_than_their_launch),
        cmocka_unit_test(short_kernels_behind_a_long_one_cost_only_the_gaps_between_them),
        cmocka_unit_test(allocation_inside_the_loop),
        cmocka_unit_test(the_largest_stake_comes_first),
        cmocka_unit_test(waits_outside_a_range_add_nothing_to_its_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
