// From samples of the counters to each kernel's bytes and bound, on made-up timelines whose truth is known.
#include "base/clock.h"
#include "profile/json.h"
#include "profile/output/print.h"
#include "support/traces.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct kernel {
    const char *name;
    double length_us, gap_us; // the gap follows it, and is negative if the next kernel overlaps it
    float rates[GT_COUNTERS]; // bytes a nanosecond, and shares
};

struct loop {
    const struct kernel *kernels;
    size_t count;
    double shift_us;  // of the samples' clock
    float other_busy; // what another process adds to every sample
};

enum {
    STEPS = 40
};

// The samples lie wherever they fall, from before the first kernel to after the last.
static json_t *profile_of(struct loop loop) {
    static struct sketched_use uses[STEPS * 8];
    struct sketch sketch;
    sketch_begin(&sketch);
    size_t count = 0;
    double at_us = 1000;
    for (; count < STEPS * loop.count; count++) {
        const struct kernel *kernel = &loop.kernels[count % loop.count];
        sketch.gpu_stream = 7 + count % 2;
        sketch_call(&sketch, "cudaLaunchKernel", 900 + 0.1 * (double)count, 900.05 + 0.1 * (double)count);
        sketch_kernel(&sketch, kernel->name, at_us, at_us + kernel->length_us);
        uses[count] = (struct sketched_use){at_us, at_us + kernel->length_us, kernel->rates};
        at_us += kernel->length_us + kernel->gap_us + 0.013 * (double)(count % 7);
    }
    const float other[GT_COUNTERS] = {loop.other_busy};
    uses[count++] = (struct sketched_use){0, 1e9, other};
    sketch_samples(&sketch, uses, count, 500, at_us + 500, loop.shift_us);
    sketch_event(&sketch, GT_RECORD_END, NULL, at_us + 1000, 0);
    struct gt_trace trace = sketch_to_trace(&sketch);
    json_t *process = part_to_process(&trace, &(struct scope){.whole = true});
    gt_trace_free(&trace);
    return process;
}

static const json_t *row_of(const json_t *process, const char *name) {
    const json_t *table = json_at(process, "gpus/0/table");
    for (size_t i = 0; i < json_array_size(table); i++)
        if (strcmp(text_at(json_array_get(table, i), "method"), name) == 0) return json_array_get(table, i);
    fail_msg("no row for %s", name);
    return NULL;
}

static double between(double least, double most) {
    return least + (most - least) * drand48();
}

static void bytes_are_recovered_whatever_the_neighbours_and_the_clocks_shift(void **state) {
    (void)state;
    srand48(32);
    for (int trial = 0; trial < 40; trial++) {
        struct kernel kernels[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};
        for (size_t i = 0; i < GT_COUNT(kernels); i++) {
            kernels[i].length_us = between(12, 90);
            kernels[i].gap_us = trial % 2 ? between(1, 2) : between(1, 40);
            kernels[i].rates[GT_COUNTER_BUSY] = 1;
            kernels[i].rates[GT_COUNTER_READ] = (float)exp(between(log(100), log(3000)));
        }
        const double shift_us = trial % 4 < 2 ? between(-3, 3) : between(-40, 40);
        json_t *process = profile_of((struct loop){kernels, GT_COUNT(kernels), .shift_us = shift_us});
        for (size_t i = 0; i < GT_COUNT(kernels); i++) {
            const double bytes = 1e3 * kernels[i].length_us * kernels[i].rates[GT_COUNTER_READ];
            assert_near(number_at(row_of(process, kernels[i].name), "memory_bytes"), bytes, 0.03 * bytes);
        }
        json_decref(process);
    }
}

#define USES(...) .rates = {[GT_COUNTER_BUSY] = 1, [GT_COUNTER_READ] = 1000, __VA_ARGS__}

static void a_short_kernel_has_figures_only_if_it_is_alone_or_repeats(void **state) {
    (void)state;
    const struct kernel crowded[] = {{"long", 50, 0.2, USES()}, {"short", 1.5, 0.2, USES()}};
    const struct kernel alone[] = {{"long", 50, 12, USES()}, {"short", 1.5, 12, USES()}};
    const struct loop loops[] = {{.kernels = crowded, 2}, {.kernels = alone, 2}, {.kernels = crowded + 1, 1}};
    for (size_t i = 0; i < GT_COUNT(loops); i++) {
        json_t *process = profile_of(loops[i]);
        if (i == 0) assert_null(json_at(row_of(process, "short"), "memory_bytes"));
        if (i > 0) assert_near(number_at(row_of(process, "short"), "memory_bytes"), 1.5e6, 0.05e6);
        json_decref(process);
    }
}

// The kernel takes 30 ms, and the samples cover the first `seen_us` of it. It reads 30 MB in its first millisecond.
static json_t *profile_of_long_kernel(double seen_us, float memory_share) {
    const float start[GT_COUNTERS] = {[GT_COUNTER_READ] = 30, [GT_COUNTER_MEMORY] = 0.01F};
    const float throughout[GT_COUNTERS] = {[GT_COUNTER_BUSY] = 1,
                                           [GT_COUNTER_L1] = 0.9F,
                                           [GT_COUNTER_READ] = 3000 * memory_share,
                                           [GT_COUNTER_MEMORY] = memory_share};
    const struct sketched_use uses[] = {{1000, 2000, start}, {1000, 31000, throughout}};
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_call(&sketch, "cudaLaunchKernel", 900, 905);
    sketch_kernel(&sketch, "long", 1000, 31000);
    sketch_samples(&sketch, uses, GT_COUNT(uses), 500, 1000 + seen_us, 0);
    return sketch_to_process(&sketch, 33000);
}

static void a_part_of_a_kernel_gives_its_bytes_only_if_it_uses_the_memory_steadily(void **state) {
    (void)state;
    json_t *part = profile_of_long_kernel(3500, 0), *whole = profile_of_long_kernel(30500, 0);
    json_t *steady = profile_of_long_kernel(3500, 0.5F);
    assert_true(json_is_null(json_at(row_of(part, "long"), "memory_bytes")));
    assert_string_equal(text_at(row_of(part, "long"), "bound"), "cache");
    assert_near(number_at(row_of(whole, "long"), "memory_bytes"), 30e6, 0.3e6);
    assert_near(number_at(row_of(steady, "long"), "memory_bytes"), 45.03e9, 0.45e9);
    json_decref(part);
    json_decref(whole);
    json_decref(steady);
}

static void kernels_that_overlap_have_no_figures(void **state) {
    (void)state;
    const struct kernel kernels[] = {{"one", 50, -49, USES()}, {"other", 50, 5, USES()}, {"third", 50, 5, USES()}};
    json_t *process = profile_of((struct loop){.kernels = kernels, 3});
    assert_null(json_at(row_of(process, "one"), "memory_bytes"));
    assert_null(json_at(row_of(process, "other"), "bound"));
    assert_near(number_at(row_of(process, "third"), "memory_bytes"), 50e6, 1e6);
    json_decref(process);
}

static void the_table_names_a_large_kernel_that_has_no_figures_and_reads_back_whole(void **state) {
    (void)state;
    const struct kernel kernels[] = {{"one", 50, -49, USES()}, {"other", 50, 5, USES()}, {"third", 50, 5, USES()}};
    json_t *process = profile_of((struct loop){.kernels = kernels, 3});
    const struct profile profile = profile_from_json(json_array_get(json_object_get(process, "gpus"), 0));
    assert_true(json_equal(json_at(profile_to_json(profile), "table"), json_at(process, "gpus/0/table")));
    char text[2000] = "";
    struct page page = {.out = fmemopen(text, sizeof text, "w")};
    print_uses(&page, &profile, false);
    fclose(page.out);
    assert_mentions(text, "too little of it alone: one; other.");
    json_decref(process);
}

// One kernel lasts throughout, so that no sample can skip the many short ones that have ended.
static void many_kernels_beside_a_long_one_take_linear_time(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_kernel(&sketch, "long", 1, 20000);
    sketch.gpu_stream = 8;
    for (int i = 0; i < 30000; i++) sketch_kernel(&sketch, "short", 2 + 0.01 * i, 2.005 + 0.01 * i);
    sketch_samples(&sketch, NULL, 0, 400, 3000, 0);
    const double start_us = gt_read_clock_us(CLOCK_PROCESS_CPUTIME_ID);
    struct gt_trace trace = sketch_to_trace(&sketch);
    assert_true(gt_read_clock_us(CLOCK_PROCESS_CPUTIME_ID) - start_us < 10e6); // looking at them all takes a minute
    assert_int_equal(trace.unfit_windows, 1);
    gt_trace_free(&trace);
}

static void samples_that_show_other_work_are_left_out(void **state) {
    (void)state;
    const struct kernel kernel = {"own", 50, 50, USES()};
    json_t *process = profile_of((struct loop){&kernel, 1, .other_busy = 0.5F});
    assert_null(json_at(row_of(process, "own"), "memory_bytes"));
    assert_mentions(text_at(process, "warnings/0"), "work that the trace lacks");
    json_decref(process);
}

static void the_busiest_unit_is_the_bound_and_only_a_kernel_far_from_its_limit_has_room(void **state) {
    (void)state;
    const struct {
        struct kernel kernel;
        const char *diagnoses;
        double gain_us; // for one call
    } cases[] = {
        {{"memory", 100, 1, USES([GT_COUNTER_MEMORY] = 0.9F, [GT_COUNTER_L2] = 0.95F)}, "", 0},
        {{"memory", 100, 1, USES([GT_COUNTER_MEMORY] = 0.45F, [GT_COUNTER_L1] = 0.05F)}, "below-limit", 50},
        {{"cache", 100, 1, USES([GT_COUNTER_MEMORY] = 0.09F, [GT_COUNTER_L1] = 0.98F)}, "below-limit", 90},
        {{"tensor", 100, 1, USES([GT_COUNTER_TENSOR] = 0.48F, [GT_COUNTER_ISSUE] = 0.5F)}, "", 0},
        {{"arithmetic", 100, 1, USES([GT_COUNTER_FP64] = 0.9F, [GT_COUNTER_L1] = 0.5F)}, "", 0},
        {{"latency", 100, 1, USES([GT_COUNTER_MEMORY] = 0.3F, [GT_COUNTER_L1] = 0.03F)}, "below-limit", 66.7},
        {{"latency", 100, 1, USES([GT_COUNTER_MEMORY] = 0.09F)}, "", 0}, // the driver's traffic, which passes no L1
        {{"latency", 100, 1, USES()}, "", 0},                            // it only waits, as a spinning kernel does
    };
    for (size_t i = 0; i < GT_COUNT(cases); i++) {
        json_t *process = profile_of((struct loop){.kernels = &cases[i].kernel, 1});
        assert_string_equal(text_at(process, "gpus/0/table/0/bound"), cases[i].kernel.name);
        assert_string_equal(diagnosis_ids(json_at(process, "gpus/0")), cases[i].diagnoses);
        assert_near(number_at(process, "gpus/0/gain_us") / STEPS, cases[i].gain_us, 1);
        if (i == 0) assert_mentions(text_at(process, "gpus/0/verdict"), "only less work or a narrower type would");
        json_decref(process);
    }
}

static void the_room_names_the_grid_if_a_kernel_has_several(void **state) {
    (void)state;
    for (int varies = 0; varies < 2; varies++) {
        const float rates[GT_COUNTERS] = {1, [GT_COUNTER_MEMORY] = 0.3F, [GT_COUNTER_L1] = 0.03F};
        struct sketch sketch;
        sketch_begin(&sketch);
        sketch.shape.grid[0] = 4000;
        sketch_launch(&sketch, "work", 100, 300);
        sketch.shape.grid[0] = varies ? 500 : 4000;
        sketch_launch(&sketch, "work", 500, 30);
        sketch_samples(&sketch, &(struct sketched_use){105, 405, rates}, 1, 50, 450, 0);
        json_t *process = sketch_to_process(&sketch, 600);
        assert_mentions(text_at(process, "gpus/0/diagnoses/0/evidence"),
                        varies ? "work, on 4,000 blocks, reaches 30%" : "work reaches 30%");
        json_decref(process);
    }
}

static void samples_without_work_give_no_warning(void **state) {
    (void)state;
    struct sketch sketch;
    sketch_begin(&sketch);
    sketch_samples(&sketch, &(struct sketched_use){0, 500, (const float[GT_COUNTERS]){1}}, 1, 50, 450, 0);
    struct gt_trace trace = sketch_to_trace(&sketch);
    assert_true(trace.sample_count > 0);
    assert_int_equal(trace.unfit_windows, 0);
    gt_trace_free(&trace);
}

static void without_counters_only_a_tiny_grid_is_a_bound(void **state) {
    (void)state;
    for (uint32_t blocks = 4; blocks <= 400; blocks *= 100) {
        struct sketch sketch;
        sketch_begin(&sketch);
        sketch.shape.grid[0] = blocks;
        sketch_launch(&sketch, "work", 10, 100);
        json_t *process = sketch_to_process(&sketch, 200);
        assert_string_equal(text_at(process, "gpus/0/table/0/bound"), blocks == 4 ? "small-grid" : "");
        json_decref(process);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_are_recovered_whatever_the_neighbours_and_the_clocks_shift),
        cmocka_unit_test(a_short_kernel_has_figures_only_if_it_is_alone_or_repeats),
        cmocka_unit_test(a_part_of_a_kernel_gives_its_bytes_only_if_it_uses_the_memory_steadily),
        cmocka_unit_test(kernels_that_overlap_have_no_figures),
        cmocka_unit_test(the_table_names_a_large_kernel_that_has_no_figures_and_reads_back_whole),
        cmocka_unit_test(many_kernels_beside_a_long_one_take_linear_time),
        cmocka_unit_test(samples_that_show_other_work_are_left_out),
        cmocka_unit_test(the_busiest_unit_is_the_bound_and_only_a_kernel_far_from_its_limit_has_room),
        cmocka_unit_test(the_room_names_the_grid_if_a_kernel_has_several),
        cmocka_unit_test(samples_without_work_give_no_warning),
        cmocka_unit_test(without_counters_only_a_tiny_grid_is_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
