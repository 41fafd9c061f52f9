// The model that predicts work on another card, the work that operators' shapes give, and the replay of a program.
#include "predict/cases.h"
#include "predict/kernels.h"
#include "predict/programs.h"
#include "support/traces.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

// A card of 2 TB/s, 100 TFLOP/s in BF16 and 20 in FP32, with 100 multiprocessors at 1 GHz and 40 MiB of L2, but for
// the values in `changes` that are above zero.
static struct known_card *made_up(const double changes[FIGURE_COUNT]) {
    static const double usual[FIGURE_COUNT] = {
        [FIGURE_CAPABILITY] = 9, [FIGURE_MULTIPROCESSORS] = 100, [FIGURE_CLOCK_MHZ] = 1000, [FIGURE_L2] = 40 << 20,
        [FIGURE_READ] = 2e12,    [FIGURE_FP32] = 20e12,          [FIGURE_BF16] = 100e12,    [FIGURE_FP8] = 200e12,
        [FIGURE_PCIE] = 5,       [FIGURE_SHORTEST_KERNEL] = 3,   [FIGURE_MEMORY] = 0x1p36};
    struct known_card *card = new_known_card("made-up", "Made up");
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        add_figure(card, figure,
                   (struct sourced){changes[figure] > 0 ? changes[figure] : usual[figure], "", ORIGIN_OTHERS});
    return card;
}
#define CARD(...) made_up((const double[FIGURE_COUNT]){__VA_ARGS__})

static struct prediction on(const struct known_card *card, struct work work, double measured_us) {
    const struct card_pair pair = pair_cards(CARD(0), card, BASIS_BURST);
    return predict_work(&pair, work, measured_us);
}

static double width_of(struct prediction prediction) {
    return prediction.us.high / prediction.us.low;
}

static const struct work streaming = {.bytes = 20e9};
static const struct work product = {.flops = 1e13, .type = FIGURE_BF16, .bytes = 1e8};

static void work_scales_by_its_own_bound_and_by_no_other(void **state) {
    (void)state;
    const struct known_card *more_memory = CARD([FIGURE_READ] = 4e12), *more_tensor = CARD([FIGURE_BF16] = 400e12);
    assert_near(on(more_memory, streaming, 12000).us.value, 6000, 20);
    assert_near(on(more_tensor, streaming, 12000).us.value, 12000, 1e-6);
    assert_near(on(more_tensor, product, 110e3).us.value, 27500, 50);
    assert_near(on(more_memory, product, 110e3).us.value, 110e3, 1);
    assert_int_equal(on(more_memory, streaming, 12000).bound, BOUND_MEMORY);
    assert_int_equal(on(more_tensor, product, 110e3).bound, BOUND_TENSOR);
}

static void the_bound_may_change_on_the_other_card(void **state) {
    (void)state;
    const struct prediction starved = on(CARD([FIGURE_READ] = 0.2e9), product, 101e3);
    assert_int_equal(starved.bound, BOUND_MEMORY);
    assert_near(starved.us.value, 510e3, 10e3);
}

static void a_short_kernel_keeps_its_fixed_cost(void **state) {
    (void)state;
    const struct prediction prediction = on(CARD([FIGURE_READ] = 20e12), (struct work){.bytes = 4096}, 3.2);
    assert_near(prediction.us.value, 3.2, 0.01);
    assert_int_equal(prediction.bound, BOUND_LATENCY);
}

static void a_small_grid_gains_nothing_from_a_larger_card(void **state) {
    (void)state;
    const struct known_card *larger =
        CARD([FIGURE_MULTIPROCESSORS] = 200, [FIGURE_READ] = 4e12, [FIGURE_FP32] = 40e12, [FIGURE_BF16] = 200e12);
    const struct work few = {.flops = 1e12, .type = FIGURE_BF16, .blocks = 10};
    assert_near(on(larger, few, 100e3).us.value, 100e3, 1);
    assert_int_equal(on(larger, few, 100e3).bound, BOUND_SMALL_GRID);
    assert_near(on(larger, (struct work){.blocks = 10}, 1000).us.value, 1000, 1e-6);
    assert_near(on(larger, (struct work){.blocks = 1e4}, 1000).us.value, 500, 2);
}

static void a_grid_that_was_sized_to_the_card_grows_with_it(void **state) {
    (void)state;
    const struct card_pair pair = pair_cards(CARD(0), CARD([FIGURE_MULTIPROCESSORS] = 200), BASIS_LOAD);
    assert_near(work_of_launch(100, 0, &pair).blocks, 0, 0);
    assert_near(work_of_launch(96, FIGURE_FP16, &pair).blocks, 0, 0);
    assert_near(work_of_launch(96, 0, &pair).blocks, 96, 0);
    assert_near(work_of_launch(16, FIGURE_FP16, &pair).blocks, 16, 0);
}

static void warm_data_that_leaves_the_cache_slows_down(void **state) {
    (void)state;
    const struct known_card *small_l2 = CARD([FIGURE_L2] = 2 << 20);
    struct work work = {.bytes = 2.9e9, .footprint_bytes = 10 << 20, .cache = CACHE_WARM};
    assert_int_equal(on(CARD(0), work, 1010).bound, BOUND_CACHE);
    assert_near(on(small_l2, work, 1010).us.value, 1450, 15);
    assert_true(on(small_l2, work, 1010).assumptions & ASSUMED_LEAVES_CACHE);
    work.cache = CACHE_FLUSHED;
    assert_near(on(small_l2, work, 1500).us.value, 1500, 1e-6);
}

static void a_type_that_the_card_lacks_runs_as_a_wider_one(void **state) {
    (void)state;
    const struct prediction old = on(CARD([FIGURE_CAPABILITY] = 7), product, 100.3e3);
    assert_near(old.us.value, 501e3, 2e3);
    assert_true(old.assumptions & ASSUMED_WIDER_TYPE);
    assert_true(width_of(old) > 1.3 * width_of(on(CARD([FIGURE_CAPABILITY] = 8), product, 100.3e3)));
    const struct work fp8 = {.flops = 2e13, .type = FIGURE_FP8}, fp64 = {.flops = 1e12, .type = FIGURE_FP64};
    assert_near(on(CARD([FIGURE_CAPABILITY] = 8), fp8, 100.2e3).us.value, 200.4e3, 1e3);
    assert_near(on(CARD([FIGURE_CAPABILITY] = 8.9), fp8, 100.2e3).us.value, 100.2e3, 1e3);
    assert_true(isnan(on(CARD(0), fp64, 1000).us.value)); // neither card has a rate for it
}

static void work_with_no_known_bound_says_so_and_has_a_wide_range(void **state) {
    (void)state;
    const struct known_card *card = CARD([FIGURE_READ] = 4e12);
    const struct work guessed = {.likely = FIGURE_READ}, works[] = {{0}, guessed, {.bytes = 1e6}};
    for (EACH(work, works, GT_COUNT(works))) {
        const struct prediction prediction = on(card, *work, 12000);
        assert_int_equal(prediction.bound, BOUND_UNKNOWN);
        assert_true(prediction.us.low < 6000 && prediction.us.high > 12000);
    }
    assert_near(on(card, guessed, 12000).us.value, 6000, 5);
    assert_true(width_of(on(card, streaming, 12000)) < 1.25);
}

static void only_an_older_link_changes_a_copy(void **state) {
    (void)state;
    const struct work copy = {.link_bytes = 55e6};
    assert_near(on(CARD([FIGURE_PCIE] = 3), copy, 1005).us.value, 4005, 1e-6);
    assert_near(on(CARD([FIGURE_PCIE] = 6), copy, 1005).us.value, 1005, 1e-6);
}

static double between(unsigned short seed[3], double low, double high) {
    return low * pow(high / low, erand48(seed));
}

static void any_work_on_the_catalogues_cards_keeps_the_models_laws(void **state) {
    (void)state;
    struct known_cards catalogue;
    struct gt_error error;
    assert_true(open_catalogue(&catalogue, &error));
    unsigned short seed[3] = {3, 1, 4};
    for (int trial = 0; trial < 20000; trial++) {
        const struct known_card *from = catalogue.items[nrand48(seed) % catalogue.count];
        const struct known_card *to = catalogue.items[nrand48(seed) % catalogue.count];
        const struct work work = {.flops = trial % 2 ? between(seed, 1, 1e15) : 0,
                                  .type = trial % 3 ? FIGURE_BF16 : FIGURE_FP32,
                                  .bytes = trial % 5 ? between(seed, 1, 1e11) : 0,
                                  .blocks = trial % 7 ? 0 : round(between(seed, 1, 1e4)),
                                  .cache = (enum cache_state)(nrand48(seed) % 3)};
        const enum basis basis = (enum basis)(nrand48(seed) % BASIS_COUNT);
        const struct card_pair pair = pair_cards(from, to, basis), same = pair_cards(from, from, basis);
        const double measured_us = between(seed, 0.1, 1e7);
        const struct estimate us = predict_work(&pair, work, measured_us).us;
        assert_true(0 < us.low && us.low < us.value && us.value < us.high && isfinite(us.high));
        assert_true(predict_work(&pair, work, 1.5 * measured_us).us.value > us.value);
        assert_near(predict_work(&same, work, measured_us).us.value / measured_us, 1, 1e-9);
    }
}

// ---- Operators ----

static void shapes_give_an_operators_work(void **state) {
    (void)state;
    struct work work = work_of_operator("aten::addmm", "[[64], [8, 32], [32, 64], [], []]",
                                        "[c10::BFloat16, c10::BFloat16, c10::BFloat16, Scalar, Scalar]", "nvjet_tst");
    assert_near(work.flops, 2 * 8 * 32 * 64, 0);
    assert_near(work.bytes, 2 * (8 * 32 + 32 * 64 + 8 * 64), 0);
    assert_int_equal(work.type, FIGURE_BF16);
    work =
        work_of_operator("aten::bmm", "[[5, 8, 32], [5, 32, 64]]", "[float, float]", "sm80_xmma_gemm_f32f32_tf32f32");
    assert_near(work.flops, 5 * 2 * 8 * 32 * 64, 0);
    assert_int_equal(work.type, FIGURE_TF32);
    assert_int_equal(work_of_operator("aten::mm", "[[8, 8], [8, 8]]", "[float, float]", "ampere_sgemm").type,
                     FIGURE_FP32);
    const char *const elementwise = "vectorized_elementwise_kernel";
    assert_near(work_of_operator("aten::add", "[[10, 10], [10], []]", "[float, float, Scalar]", elementwise).bytes, 840,
                0);
    assert_near(work_of_operator("aten::copy_", "[[100], [100]]", "[c10::Half, float]", elementwise).bytes, 600, 0);
    assert_near(work_of_operator("aten::sum", "[[100]]", "[double]", "reduce_kernel").bytes, 800, 0);
    work = work_of_operator("aten::_flash_attention_forward", "[[2, 100, 4, 64], [2, 50, 4, 64], [2, 50, 4, 64]]",
                            "[c10::Half, c10::Half, c10::Half]", "flash_fwd");
    assert_near(work.flops, 4 * 2 * 4 * 100 * 50 * 64, 0);
}

static void shapes_that_do_not_show_the_work_give_none(void **state) {
    (void)state;
    assert_near(work_of_operator("aten::index", "[[9999], [2]]", "[float, int]", "index_elementwise_kernel").bytes, 0,
                0);
    assert_near(work_of_operator("mine::op", "[[9999]]", "[float]", "mine").bytes, 0, 0);
    assert_near(work_of_operator("aten::mm", "[[8, 8], [8, …", "[float, float]", "sgemm").bytes, 0, 0);
    assert_near(work_of_operator("aten::mm", "[[8, 8], [8, 8]]", "[new, new]", "sgemm").bytes, 0, 0);
}

// ---- Cases ----

// A case of 1 ms that states 0.2 GB, on a card with twice the memory's rate. Its profile has one kernel.
static struct outlook predict_counted_case(double kernel_us, double memory_bytes) {
    struct gt_result result;
    assert_true(gt_result_init(&result));
    const struct gt_case *cases[] = {gt_result_add_case(&result, "demo/gather/plain")};
    assert_true(gt_series_add_round(&result.cases->clocks, GT_CLOCK_GATED, &(double){1000}, 1));
    result.cases->bytes = 0.2e9;
    result.cases->profile =
        json_pack("{s:[{s:s,s:s,s:f,s:s,s:f,s:i,s:f,s:f,s:i,s:f}]}", "table", "method", "gather", "kind", "kernel",
                  "gpu_us", kernel_us, "bound", "memory", "memory_bytes", memory_bytes, "written_bytes", 0,
                  "memory_share", 0.9, "l2_share", 0.4, "tensor_share", 0, "arithmetic_share", 0.02);
    struct known_card *faster = CARD([FIGURE_READ] = 4e12);
    struct forecast forecast = {.from = CARD(0), .cards = {&faster, 1}};
    forecast_cases(&forecast, (struct selection){.cases = cases, .count = 1}, true);
    gt_result_free(&result);
    assert_int_equal(forecast.subject_count, 1);
    return forecast.subjects->outlooks[0];
}

static void a_case_of_one_kernel_does_the_work_that_its_counters_show(void **state) {
    (void)state;
    const struct outlook counted = predict_counted_case(1000, 1.95e9);
    assert_near(counted.us.value, 500, 15);
    assert_int_equal(counted.bound, BOUND_MEMORY);
    // The stated bytes explain a tenth of the time. They count if there are other kernels, or if L2 served the data.
    assert_int_equal(predict_counted_case(500, 1.95e9).bound, BOUND_UNKNOWN);
    assert_int_equal(predict_counted_case(1000, 0.01e9).bound, BOUND_UNKNOWN);
}

// ---- Programs ----

// A loop of copies within the card that take 1 ms each. The host asks for one every `period_us`, and waits at the end.
static struct outlook predict_loop(double period_us, struct known_card *card) {
    struct sketch sketch;
    sketch_begin(&sketch);
    double end_us = 0;
    for (int i = 0; i < 100; i++) {
        const double call_us = 10 + period_us * i, start_us = fmax(call_us + 5, end_us + 1);
        end_us = start_us + 1000;
        sketch_call(&sketch, "cudaMemcpyAsync", call_us, call_us + 4);
        sketch_copy(&sketch, GT_WORK_DEVICE_COPY, 990000000, start_us, end_us);
    }
    sketch_call(&sketch, "cudaDeviceSynchronize", 20 + period_us * 99, end_us + 2);
    sketch_event(&sketch, GT_RECORD_END, NULL, end_us + 5, 0);
    struct gt_trace trace = sketch_to_trace(&sketch);
    const struct process_profile process =
        profile_process(&trace, &(struct gt_trace_set){&trace, 1}, load_lines(&trace), &(struct scope){0});
    struct forecast forecast = {.from = CARD(0), .cards = {&card, 1}};
    forecast_processes(&forecast, &process, 1);
    gt_trace_free(&trace);
    assert_string_equal(forecast.subjects->clock, "step");
    return forecast.subjects->outlooks[0];
}

static void a_program_gains_until_the_host_sets_the_pace(void **state) {
    (void)state;
    struct known_card *twice = CARD([FIGURE_READ] = 4e12, [FIGURE_MULTIPROCESSORS] = 200);
    struct known_card *quarter = CARD([FIGURE_READ] = 0.5e12);
    assert_near(predict_loop(20, twice).us.value, 503, 5);
    assert_int_equal(predict_loop(20, twice).bound, BOUND_MEMORY);
    assert_int_equal(predict_loop(440, twice).bound, BOUND_MEMORY); // the host keeps just ahead
    assert_near(predict_loop(800, twice).us.value, 800, 10);
    assert_int_equal(predict_loop(800, twice).bound, BOUND_HOST);
    assert_near(predict_loop(3000, twice).us.value, 3000, 40);
    assert_near(predict_loop(3000, quarter).us.value, 3990, 40);
    assert_int_equal(predict_loop(3000, quarter).bound, BOUND_MEMORY);
    assert_mentions(predict_loop(20, CARD([FIGURE_MEMORY] = 0x1p29)).reason, "would not fit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_scales_by_its_own_bound_and_by_no_other),
        cmocka_unit_test(the_bound_may_change_on_the_other_card),
        cmocka_unit_test(a_short_kernel_keeps_its_fixed_cost),
        cmocka_unit_test(a_small_grid_gains_nothing_from_a_larger_card),
        cmocka_unit_test(a_grid_that_was_sized_to_the_card_grows_with_it),
        cmocka_unit_test(warm_data_that_leaves_the_cache_slows_down),
        cmocka_unit_test(a_type_that_the_card_lacks_runs_as_a_wider_one),
        cmocka_unit_test(work_with_no_known_bound_says_so_and_has_a_wide_range),
        cmocka_unit_test(only_an_older_link_changes_a_copy),
        cmocka_unit_test(any_work_on_the_catalogues_cards_keeps_the_models_laws),
        cmocka_unit_test(shapes_give_an_operators_work),
        cmocka_unit_test(shapes_that_do_not_show_the_work_give_none),
        cmocka_unit_test(a_case_of_one_kernel_does_the_work_that_its_counters_show),
        cmocka_unit_test(a_program_gains_until_the_host_sets_the_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
