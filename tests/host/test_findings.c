// Each claim's verdict follows the data, and says why when the data gives none.
#include "forum/findings/findings.h"
#include "forum/findings/rules.h"

#include <setjmp.h>

#include <cmocka.h>

#include "forum/posted/named_runs.h"
#include "made_up_runs.h"
#include "made_up_suite.h"

#define CHANGES(...)                                                                                                   \
    (const struct made_up_change[]){__VA_ARGS__}, GT_COUNT(((const struct made_up_change[]){__VA_ARGS__}))
#define TO(id_, name_, value_)                                                                                         \
    { .id = (id_), .name = (name_), .value = (value_) }

static const char short_kernel[] = "overheads/clocks/spin/us=10", long_kernel[] = "overheads/clocks/spin/us=1000";
static const char multiply[] = "sgemm/multiply/cublas/n=2048", chain[] = "reduce/chain/tuned/n=4096";

static struct findings findings;

static const struct finding *finding(const char *id) {
    size_t i = 0;
    while (i < findings.count && strcmp(findings.items[i].claim->id, id) != 0) i++;
    assert_true(i < findings.count);
    return &findings.items[i];
}

// Closes the runs, so that a finding which still points into one is caught.
static void evaluate(struct run *runs, size_t count, size_t which) {
    findings = test_claims(runs, count, which);
    for (size_t i = 0; i < count; i++) gt_result_free(&runs[i].result);
}

static void judge_suite(size_t rounds, const struct made_up_change *changes, size_t count) {
    struct run run = made_up_suite(rounds, changes, count);
    evaluate(&run, 1, 0);
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("'%s' is not in '%s'", part, text);
}

static void assert_outcome(const char *id, enum outcome outcome, const char *reason) {
    const struct finding *found = finding(id);
    if (found->outcome != outcome)
        fail_msg("%s: '%s', not '%s'. %s %s", id, outcome_name(found->outcome), outcome_name(outcome), found->today,
                 found->reason);
    assert_int_equal(*found->reason != '\0', outcome == FINDING_UNCLEAR || outcome == FINDING_NOT_MEASURED);
    assert_int_equal(*found->today == '\0', outcome == FINDING_NOT_MEASURED);
    assert_has(found->reason, reason);
}

static enum outcome usual_outcome(const char *id) {
    if (strcmp(id, "4d") == 0) return FINDING_NOT_MEASURED;
    return strstr("1d 2d 4a", id) ? FINDING_DOES_NOT_HOLD : FINDING_HOLDS;
}

// ---- Flips ----

static const struct flip {
    const char *claim;
    struct made_up_change changes[2];
} flips[] = {
    {"1a", {TO(short_kernel, "wall", 9)}},
    {"1a", {TO(long_kernel, "wall", 1200)}},
    {"1a", {TO(long_kernel, "wall", 800)}},
    {"1b", {TO(long_kernel, "submit", 1008)}},
    {"1c", {TO("overheads/observer/traced", "wall", 4)}},
    {"1d", {TO("overheads/observer/traced", "sm_clock_mhz", 1750)}},
    {"1e", {TO("overheads/copy/d2h-pinned/bytes=10485760", "wall", 10)}},
    {"2a", {TO("overheads/clocks/empty", "submit", 0.2), TO(long_kernel, "submit", 0.2)}},
    {"2a", {TO(long_kernel, "submit", 50)}},
    {"2b", {TO("spectrum/resident/cufft/n=1024", "submit", 610)}},
    {"2c", {TO(long_kernel, "cpu-busy", 60)}},
    {"2c", {TO("spectrum/stream/per-frame/n=512", "cpu-busy", 1e6)}},
    {"2d", {TO("overheads/copy/d2h-pageable/bytes=1024", "submit", 2.2)}},
    {"3a", {TO(multiply, "submit", 345)}},
    {"3b", {TO("sgemm/end-to-end/cublas/n=2048", "download", 1800)}},
    {"3b", {TO("sgemm/end-to-end/cublas/n=2048", "multiply", 450)}},
    {"3c", {TO(multiply, "device", 250)}},
    {"3c", {TO(multiply, "device", 450)}},
    {"4a", {TO(chain, "wall", 200)}},
    {"4b", {TO("reduce/sum/grid/n=1048576", "gated", 1000)}},
    {"4c", {TO("reduce/threads/sum/threads=64", "gated", 6)}},
    {"4e", {TO("reduce/chain/threads-16/n=4096", "event", 0.9e6)}},
    {"4e", {TO("reduce/chain/threads-16/n=4096", "event", 1.1e6)}},
    {"5a", {TO("training/fixed/every-epoch", "wall", 22)}},
    {"5b", {TO("training/fixed/batched-256", "wall", 24)}},
    {"5c", {TO("overheads/queue/depth", "queue_depth", 16)}},
    {"5c", {TO("overheads/queue/unsynced", "finished_at_stop", 1990)}},
    {"5d", {TO("training/fixed/device-flag", "wall", 40)}},
    {"5e", {TO("training/fixed/zero-copy", "wall", 24)}},
};

static void every_verdict_flips_with_its_data(void **state) {
    (void)state;
    judge_suite(5, NULL, 0);
    assert_int_equal(findings.count, 22);
    for (size_t i = 0; i < findings.count; i++) {
        const char *id = findings.items[i].claim->id;
        assert_outcome(id, usual_outcome(id), "");
        bool has_flip = strcmp(id, "4d") == 0; // it has a test of its own
        for (size_t j = 0; j < GT_COUNT(flips); j++) has_flip = has_flip || strcmp(flips[j].claim, id) == 0;
        assert_true(has_flip);
    }
    for (size_t i = 0; i < GT_COUNT(flips); i++) {
        const char *id = flips[i].claim;
        judge_suite(5, flips[i].changes, GT_COUNT(flips[i].changes));
        assert_outcome(id, usual_outcome(id) == FINDING_HOLDS ? FINDING_DOES_NOT_HOLD : FINDING_HOLDS, "");
    }
}

static void a_lone_memcpy_is_preferred_to_the_forums_loop(void **state) {
    (void)state;
    struct run run = made_up_suite(5, NULL, 0);
    add_steady(&run.result, "overheads/wait/memcpy", "wall", 1000);
    add_steady(&run.result, "overheads/wait/memcpy", "cpu-busy", 50);
    evaluate(&run, 1, 0);
    assert_outcome("2c", FINDING_DOES_NOT_HOLD, "");
}

// ---- Two GPUs ----

// The second run is of a GPU of this capability, and has these times for the chain; the first has 12 and 22.
static void judge_two(size_t which, const char *capability, double kernels_us, double loop_us) {
    struct run runs[] = {made_up_suite(5, NULL, 0),
                         made_up_suite(5, CHANGES(TO(chain, "device", kernels_us), TO(chain, "wall", loop_us)))};
    json_object_set_new(runs[1].result.machine, "gpu", json_string("Other GPU"));
    json_object_set_new(runs[1].result.machine, "compute_capability", json_string(capability));
    evaluate(runs, 2, which);
}

static void a_newer_gpu_is_set_against_an_older_one(void **state) {
    (void)state;
    for (size_t which = 0; which < 2; which++) {
        judge_two(which, "10.0", 10, 25);
        assert_outcome("4d", FINDING_HOLDS, "");
        assert_has(finding("4d")->today, "From Made-up GPU to Other GPU the kernels of the tuned chain take 0.83x");
    }
    judge_two(0, "10.0", 10, 20);
    assert_outcome("4d", FINDING_DOES_NOT_HOLD, "");
    judge_two(0, "10.0", 14, 25);
    assert_outcome("4d", FINDING_DOES_NOT_HOLD, "");
    judge_two(0, "8.0", 10, 25);
    assert_outcome("4d", FINDING_DOES_NOT_HOLD, "");
    const char *const older[] = {"6.1", "7.5", "8.6"}, *const newer[] = {"8.9", "12.0", "13.0"};
    for (size_t i = 0; i < GT_COUNT(older); i++) {
        judge_two(0, older[i], 14, 20);
        assert_has(finding("4d")->today, "From Other GPU to Made-up GPU");
        judge_two(0, newer[i], 10, 25);
        assert_has(finding("4d")->today, "From Made-up GPU to Other GPU");
    }
    judge_two(0, "9.5", 10, 25);
    assert_outcome("4d", FINDING_NOT_MEASURED, "an older or a newer GPU");
    judge_two(0, "10.0", 10, 22);
    assert_outcome("4d", FINDING_UNCLEAR, "the newer GPU's loop");
    judge_two(0, "9.0", 10, 25);
    assert_outcome("4d", FINDING_NOT_MEASURED, "an older or a newer GPU");
}

static void compute_capability_is_not_age(void **state) {
    (void)state;
    struct run runs[] = {made_up_suite(5, NULL, 0),
                         made_up_suite(5, CHANGES(TO(chain, "device", 10), TO(chain, "wall", 25)))};
    json_object_set_new(runs[0].result.machine, "compute_capability", json_string("12.0"));
    json_object_set_new(runs[1].result.machine, "compute_capability", json_string("10.3"));
    json_object_set_new(runs[1].result.machine, "gpu", json_string("Other GPU"));
    evaluate(runs, 2, 0);
    assert_outcome("4d", FINDING_HOLDS, "");
}

static void faster_memory_marks_the_newer_gpu_and_the_work_must_match(void **state) {
    (void)state;
    for (int revision = 0; revision < 2; revision++) {
        struct run runs[] = {made_up_suite(5, NULL, 0),
                             made_up_suite(5, CHANGES(TO(chain, "device", 10), TO(chain, "wall", 25)))};
        json_object_set_new(runs[1].result.machine, "gpu", json_string("Other GPU"));
        for (size_t i = 0; i < 2; i++)
            json_object_set_new(runs[i].result.machine, "peak_memory_bytes_per_s", json_real(3e12 * (double)(i + 1)));
        gt_result_find(&runs[1].result, chain)->revision += revision;
        evaluate(runs, 2, 0);
        assert_outcome("4d", revision ? FINDING_NOT_MEASURED : FINDING_HOLDS, revision ? "different revisions" : "");
    }
}

// ---- No verdict ----

static void one_round_decides_nothing(void **state) {
    (void)state;
    judge_suite(1, NULL, 0);
    for (size_t i = 0; i < findings.count; i++)
        if (usual_outcome(findings.items[i].claim->id) != FINDING_NOT_MEASURED)
            assert_outcome(findings.items[i].claim->id, FINDING_UNCLEAR, "has one round");
    assert_has(finding("5a")->today, "2.00x.");
}

static void an_interval_across_the_limit_is_unclear(void **state) {
    (void)state;
    judge_suite(5, CHANGES({"training/fixed/every-epoch", "wall", 25, .spread = 0.2}));
    assert_outcome("5a", FINDING_UNCLEAR, "spans the rule's 1.20");
    judge_suite(5, CHANGES({"training/fixed/zero-copy", "wall", 21, .spread = 0.2}));
    assert_outcome("5e", FINDING_UNCLEAR, "spans the rule's 1.10");
    // One condition that fails outweighs another in doubt.
    judge_suite(5, CHANGES({"overheads/queue/depth", "queue_depth", 200, .spread = 0.2},
                           TO("overheads/queue/unsynced", "finished_at_stop", 1990)));
    assert_outcome("5c", FINDING_DOES_NOT_HOLD, "");
}

static void gated_stands_in_for_device_except_where_the_profiler_is_the_point(void **state) {
    (void)state;
    judge_suite(5, CHANGES({short_kernel, "device", 11, .rounds = 1}, {multiply, "device", 340, .rounds = 1},
                           TO(chain, "device", NAN)));
    assert_outcome("1a", FINDING_HOLDS, "");
    assert_has(finding("1a")->today, "(gated)");
    assert_outcome("3c", FINDING_UNCLEAR, "one traced round");
    assert_outcome("4a", FINDING_NOT_MEASURED, "needs the tracer");
}

static void the_counters_are_evidence_for_4a_and_do_not_decide_it(void **state) {
    (void)state;
    for (int has_counters = 0; has_counters < 2; has_counters++) {
        struct run run = made_up_suite(5, NULL, 0);
        json_t *row = json_pack("{s:s,s:s,s:s}", "method", "sum", "kind", "kernel", "bound", "small-grid");
        if (has_counters)
            json_object_update_new(
                row, json_pack("{s:i,s:f,s:f}", "memory_bytes", 4096, "memory_share", 0.95, "busy_share", 0.008));
        gt_result_find(&run.result, "reduce/chain/threads-16/n=4096")->profile = json_pack("{s:[o]}", "table", row);
        evaluate(&run, 1, 0);
        assert_outcome("4a", FINDING_DOES_NOT_HOLD, "");
        if (has_counters)
            assert_has(finding("4a")->today, "uses 95% of the memory's rate and 0.8% of the multiprocessors");
        else
            assert_null(strstr(finding("4a")->today, "counters"));
    }
}

static void a_case_that_did_not_run_gives_its_reason(void **state) {
    (void)state;
    struct run run = made_up_suite(5, CHANGES(TO("training/fixed/zero-copy", "wall", NAN),
                                              TO("overheads/observer/off", "sm_clock_mhz", NAN),
                                              TO("overheads/copy/d2h-pinned/bytes=10485760", "wall", NAN)));
    gt_case_end(gt_result_find(&run.result, multiply), GT_FAILED, "a wrong product");
    gt_case_end(gt_result_find(&run.result, "reduce/sum/grid/n=1048576"), GT_SKIPPED, "no memory");
    gt_case_end(gt_result_find(&run.result, "reduce/threads/sum/threads=64"), GT_FAILED, "a wrong sum");
    evaluate(&run, 1, 0);
    assert_outcome("1d", FINDING_NOT_MEASURED, "no sm_clock_mhz");
    assert_outcome("1e", FINDING_NOT_MEASURED, "1 MiB or more");
    assert_outcome("3a", FINDING_NOT_MEASURED, "n=2048 failed: a wrong product");
    assert_outcome("3c", FINDING_NOT_MEASURED, "n=2048 failed: a wrong product");
    assert_outcome("4b", FINDING_NOT_MEASURED, "was skipped: no memory");
    assert_outcome("4c", FINDING_NOT_MEASURED, "threads=64 failed: a wrong sum");
    assert_outcome("5e", FINDING_NOT_MEASURED, "left out training/fixed/zero-copy");
    assert_outcome("5a", FINDING_HOLDS, "");
}

static void assert_none_measured(const char *reason) {
    for (size_t i = 0; i < findings.count; i++)
        if (strcmp(findings.items[i].claim->id, "4d") != 0)
            assert_outcome(findings.items[i].claim->id, FINDING_NOT_MEASURED, reason);
    assert_outcome("4d", FINDING_NOT_MEASURED, "");
}

static void runs_that_measured_nothing_say_so(void **state) {
    (void)state;
    struct run run = {"empty", empty_run()};
    json_object_set_new(run.result.machine, "gpu_unavailable", json_string("no driver"));
    evaluate(&run, 1, 0);
    assert_none_measured("no GPU: no driver");

    run = (struct run){"interrupted", empty_run()};
    json_object_set_new(run.result.machine, "gpu", json_string("Made-up GPU"));
    run.result.partial = true;
    evaluate(&run, 1, 0);
    assert_none_measured("stopped early");
}

// ---- Figures and words ----

static void the_figures_are_the_runs_own(void **state) {
    (void)state;
    struct run run = made_up_suite(5, NULL, 0);
    gt_result_find(&run.result, "training/fixed/no-readback")->items = 2;
    gt_metric_add_round(gt_result_find(&run.result, multiply), "throttle_reasons", 4);
    evaluate(&run, 1, 0);
    assert_has(finding("1a")->today, "adds 9.00 µs ±");
    assert_has(finding("1e")->today, "Below 8 KiB ±");
    assert_has(finding("3b")->today, "takes 340 µs ±");
    assert_has(finding("3a")->today, "throttled");
    assert_null(strstr(finding("3b")->today, "throttled"));
    assert_has(finding("5a")->today, "and 10.0 µs ±0.2% with no readback: 4.00x ±");
    assert_has(finding("1d")->claim->why, "Only our own tracer");
    assert_has(finding("4a")->claim->why, "We assume that the host waits after each run");
    const char *counts = count_outcomes(&findings);
    assert_string_equal(counts, "16 hold, 5 do not hold, 1 not measured"); // the shorter epoch sinks 5b and 5e
}

// The differences are 1, 2 and 3, and Student's t for two degrees of freedom is 4.302653.
static void only_figures_of_the_same_rounds_are_paired(void **state) {
    (void)state;
    struct gt_result run = empty_run();
    add_rounds(&run, "a/b/c", "wall", LIST(11, 22, 33));
    add_rounds(&run, "a/b/c", "event", LIST(10, 20, 30));
    add_rounds(&run, "a/b/c", "device", LIST(10, 20, 30));
    const struct figure wall = find_figure(&run, "a/b/c", "wall"), event = find_figure(&run, "a/b/c", "event");
    assert_near(ratio(wall, event).low, 1.1, 1e-9);
    assert_near(signed_estimate(difference(wall, event)).high, 2 + 4.302653 / sqrt(3), 1e-6);
    assert_true(ratio(wall, find_figure(&run, "a/b/c", "device")).low < 0.5);
    // 1, 2 and 3 over 10, 20 and 30: each varies threefold, and their quotient not at all.
    const struct estimate share = quotient(difference(wall, event), event);
    assert_near(share.low, 0.1, 1e-9);
    assert_near(share.high, 0.1, 1e-9);
    assert_true(isnan(quotient(event, difference(event, wall)).low));
    run.cases[0].clocks.items[1].indices[2] = 7; // as many rounds, but the last in another process
    assert_true(ratio(wall, find_figure(&run, "a/b/c", "event")).low < 0.5);
    assert_near(signed_estimate(difference(wall, find_figure(&run, "a/b/c", "event"))).value, 1.5, 1e-9);
    gt_result_free(&run);
}

// With the truth exactly at the rule's limit, a 95% interval lies wholly on one side in one run of twenty.
static void noise_seldom_makes_a_verdict(void **state) {
    (void)state;
    gsl_rng *random = seeded_random(7);
    const struct noise noise = {.rounds = 5, .samples = 8, .between = 0.03, .within = 0.005};
    int verdicts = 0;
    for (int i = 0; i < 200; i++) {
        struct run run = {"noisy", empty_run()};
        json_object_set_new(run.result.machine, "gpu", json_string("Made-up GPU"));
        add_noisy(gt_result_add_case(&run.result, "training/fixed/no-readback"), "wall", 100, noise, random);
        add_noisy(gt_result_add_case(&run.result, "training/fixed/every-epoch"), "wall", 120, noise, random);
        evaluate(&run, 1, 0);
        verdicts += finding("5a")->outcome != FINDING_UNCLEAR;
    }
    assert_in_range(verdicts, 2, 20);
    gsl_rng_free(random);
}

static void any_damage_leaves_a_finding_that_explains_itself(void **state) {
    (void)state;
    static const double values[] = {NAN, 0, 0.001, 1, 1e9};
    gsl_rng *random = seeded_random(11);
    for (int i = 0; i < 200; i++) {
        struct made_up_change changes[12];
        for (size_t j = 0; j < GT_COUNT(changes); j++) {
            const struct made_up_figure *usual = &suite_figures[gsl_rng_uniform_int(random, GT_COUNT(suite_figures))];
            changes[j] =
                (struct made_up_change){usual->id, usual->name, values[gsl_rng_uniform_int(random, GT_COUNT(values))],
                                        gsl_rng_uniform(random), gsl_rng_uniform_int(random, 70)};
        }
        judge_suite(3, changes, GT_COUNT(changes));
        for (const struct finding *found = findings.items; found < findings.items + findings.count; found++) {
            assert_outcome(found->claim->id, found->outcome, "");
            assert_true(*found->brief);
            if (strstr(found->today, "nan") || strstr(found->today, "inf")) fail_msg("%s", found->today);
        }
    }
    gsl_rng_free(random);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_verdict_flips_with_its_data),
        cmocka_unit_test(a_lone_memcpy_is_preferred_to_the_forums_loop),
        cmocka_unit_test(a_newer_gpu_is_set_against_an_older_one),
        cmocka_unit_test(compute_capability_is_not_age),
        cmocka_unit_test(faster_memory_marks_the_newer_gpu_and_the_work_must_match),
        cmocka_unit_test(one_round_decides_nothing),
        cmocka_unit_test(an_interval_across_the_limit_is_unclear),
        cmocka_unit_test(gated_stands_in_for_device_except_where_the_profiler_is_the_point),
        cmocka_unit_test(the_counters_are_evidence_for_4a_and_do_not_decide_it),
        cmocka_unit_test(a_case_that_did_not_run_gives_its_reason),
        cmocka_unit_test(runs_that_measured_nothing_say_so),
        cmocka_unit_test(the_figures_are_the_runs_own),
        cmocka_unit_test(only_figures_of_the_same_rounds_are_paired),
        cmocka_unit_test(noise_seldom_makes_a_verdict),
        cmocka_unit_test(any_damage_leaves_a_finding_that_explains_itself),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures;
}
