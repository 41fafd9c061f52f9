// Whatever a busy machine does to a run, nothing impossible is printed, and the answer still fits one screen. Each
// trial disturbs a reference run at random.
#include "base/table.h"
#include "compare/print.h"
#include "compare/print_summary.h"
#include "forum/posted/named_runs.h"
#include "forum/suite.h"
#include "profile/output/case_profile.h"
#include "report/tables.h"
#include "tables/print.h"

#include <regex.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "made_up_runs.h"

enum {
    TRIALS = 4,
    LINK_TRIALS = 25,  // within each of those
    SCREEN_LINES = 50, // an undisturbed run needs under 40; here every rate has a row of its own, and cases fail
    SCREEN_COLUMNS = 120,
};

// ---- Disturbing a run ----

static double up_to(gsl_rng *random, double factor) {
    return pow(factor, gsl_rng_uniform(random));
}

static void scale_round(struct gt_numbers *round, double factor) {
    for (EACH(sample, round->values, round->count)) *sample *= factor;
}

// Each case and each clock gets a factor of its own, and one round in thirty is wild.
static void disturb_times(struct gt_case *entry, double most, gsl_rng *random) {
    const double factor = up_to(random, most) / sqrt(most);
    for (EACH(series, entry->clocks.items, entry->clocks.count)) {
        const double own = factor * up_to(random, 1.1);
        for (EACH(round, series->rounds, series->round_count))
            scale_round(round, own * (gsl_rng_uniform_int(random, 30) ? 1 : up_to(random, 100)));
    }
}

static bool is_link_copy(const struct gt_case *entry) {
    return entry->traits & GT_COPY && gt_limit_of(entry)->part == GT_LINK_PART;
}

static void disturb_case(struct gt_case *entry, gsl_rng *random) {
    disturb_times(entry, gt_limit_of(entry)->part == GT_LINK_PART ? 4 : 1.3, random);
    for (EACH(metric, entry->metrics, entry->metric_count))
        if (same_text(metric->name, GT_METRIC_THROTTLE) && gsl_rng_uniform_int(random, 40) == 0)
            metric->rounds.values[0] = 4;
    if (gsl_rng_uniform_int(random, 60) == 0) assert_true(gt_add_doubt(entry, GT_ABOVE_PEAK, "a test"));
    if (gsl_rng_uniform_int(random, 200) == 0) assert_true(gt_case_end(entry, GT_FAILED, "a test"));
}

static struct run *open_or_fail(const char *name) {
    struct gt_error error;
    struct run *run = open_run(name, &error);
    if (!run) fail_msg("%s", error.message);
    return need_memory(run);
}

// The run is saved and opened again, as a user's is. Its stored warnings count the cases as they were before.
static struct run *disturbed_run(const char *reference, gsl_rng *random) {
    struct run *run = open_or_fail(reference);
    for (EACH(entry, run->result.cases, run->result.case_count)) disturb_case(entry, random);
    assert_true(gt_result_warn(&run->result, "The figures of 1 of the cases are doubtful. Their tables say why."));
    char path[] = "/tmp/gputime-perturbed-XXXXXX";
    FILE *file = need_memory(fdopen(mkstemp(path), "w"));
    assert_true(gt_result_write(&run->result, file));
    fclose(file);
    run = open_or_fail(path);
    unlink(path);
    run->name = "busy.json";
    return run;
}

// ---- Reading what is printed ----

static char *printed;
static size_t printed_bytes;

static struct page start_page(void) {
    return (struct page){.out = need_memory(open_memstream(&printed, &printed_bytes))};
}

static const char *end_page(struct page *page) {
    fclose(page->out);
    return pooled(printed);
}

static size_t count_matches(const char *text, const char *pattern) {
    regex_t regex;
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED), 0);
    size_t count = 0;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line != '\0')
        count += regexec(&regex, phrase("%.*s", (int)strcspn(line, "\n"), line), 0, NULL, 0) == 0;
    regfree(&regex);
    return count;
}

static size_t number_after(const char *text, const char *words) {
    const char *place = strstr(text, words);
    if (!place) fail_msg("no \"%s\" in:\n%.3000s", words, text);
    return place ? strtoul(place + strlen(words), NULL, 10) : 0;
}

static void assert_one_screen(const char *text) {
    size_t lines = 0;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        if (++lines > SCREEN_LINES || gt_text_width(line, strcspn(line, "\n")) > SCREEN_COLUMNS)
            fail_msg("line %zu is off the screen: %.200s", lines, line);
}

// A figure is a word that starts with a digit.
static void assert_two_figures_a_sentence(const char *text) {
    size_t figures = 0;
    for (const char *word = text; *word; word += strcspn(word, " "), word += *word != '\0') {
        figures += *word >= '0' && *word <= '9' && strncmp(word, "80GB", 4) != 0;
        if (figures > 2) fail_msg("a sentence has too many figures: %s", text);
        if (word[strcspn(word, " ") - 1] == '.') figures = 0;
    }
}

// ---- The properties ----

static void assert_no_copy_beats_its_link(const struct gt_result *result) {
    const struct rates rates = rates_of(result);
    const struct card card = card_of(result);
    size_t checked = 0;
    for (EACH(entry, result->cases, result->case_count)) {
        const double share = limit_of(&rates, entry).share.value;
        if (!is_link_copy(entry) || isnan(share)) continue;
        const double card_per_s = card.capacities[resource_of(entry)].per_s;
        if (!(share <= 1 + 1e-9 && throughput_of(entry).per_s.value <= card_per_s * (1 + 1e-9)))
            fail_msg("%s is at %g of its limit, and the card's rate is %g", entry->id, share, card_per_s);
        checked++;
    }
    assert_true(checked > 20);
}

static void assert_budgets_add_up(const struct gt_result *result) {
    for (EACH(entry, result->cases, result->case_count)) {
        if (!entry->profile || !has_clock(entry, GT_CLOCK_WALL)) continue;
        const struct budget budget = budget_of_case(entry);
        double sum_us = 0;
        for (size_t part = 0; part < BUDGET_PARTS; part++) {
            assert_false(budget.parts_us[part] < 0);
            sum_us += fmax(budget.parts_us[part], 0);
        }
        assert_near(sum_us, clock_timing(entry, GT_CLOCK_WALL).us.value, 1e-3);
    }
}

static void assert_tables_are_possible(const struct run *run) {
    struct page page = start_page();
    print_statistics(&page, &run->result, NULL, USUAL_DETAIL);
    const char *text = end_page(&page);
    assert_true(count_matches(text, "^Profile of") > 10 && count_matches(text, "too noisy") > 0);
    assert_int_equal(count_matches(text, " -[0-9]"), 0);                       // no negative overhead or time
    assert_int_equal(count_matches(text, "[0-9] µs to [0-9.]+ s( |$)"), 0);    // no interval of a thousand times
    assert_int_equal(count_matches(text, " 1/[0-9.,]+ to [1-9][0-9.,]*x"), 0); // nor such a ratio
    assert_int_equal(number_after(text, "power or heat in "), count_matches(text, "  throttled"));
    assert_int_equal(number_after(text, "The figures of "), count_matches(text, "  above-peak$"));

    const struct rates rates = rates_of(&run->result);
    for (EACH(entry, run->result.cases, run->result.case_count))
        assert_true(strtod(describe_share(&rates, entry), NULL) <= 100);
}

// "Throttled: a, b, c, d, e and 6 more"
static void assert_report_lists_what_it_counts(const struct run *run) {
    struct page page = start_page();
    print_problems(&page, gather_suite_report(run, 1));
    const char *text = end_page(&page), *list = strstr(text, "Throttled: ");
    assert_non_null(list);
    char *line = phrase("%s", list);
    for (char *letter = strchr(line, '\n'); letter; letter = strchr(letter, '\n')) *letter = ' ';
    assert_int_equal(number_after(text, "power or heat in "), 5 + number_after(line, " and "));
}

static void assert_comparison_adds_up(const struct run *base, const struct run *run) {
    const struct run_stats runs[] = {stats_of_run(base->name, &base->result, NULL),
                                     stats_of_run(run->name, &run->result, NULL)};
    const struct run_set set = compare_run_set(runs, 2, DEFAULT_MARGINS, suite_headlines);
    const struct summary summary = summarize_comparison(set.comparisons);
    size_t in_kinds = 0;
    for (EACH(kind, summary.kinds, summary.kind_count)) in_kinds += kind->case_count;
    assert_int_equal(in_kinds + set.comparisons->case_verdicts[UNMATCHED], run->result.case_count);
    assert_two_figures_a_sentence(describe_verdict(&summary));

    struct page page = start_page();
    print_run_set(&page, &set, ONE_SCREEN);
    print_run_set_key(&page, &set, ONE_SCREEN);
    assert_one_screen(end_page(&page));
}

static void a_disturbed_run_prints_nothing_impossible(void **state) {
    (void)state;
    gsl_rng *random = seeded_random(30);
    const struct run *base = open_or_fail("h100");
    for (size_t trial = 0, level = pool_level(); trial < TRIALS; trial++, drain_pool(level)) {
        struct run *run = disturbed_run(trial % 2 ? "h200" : "h100", random);
        assert_budgets_add_up(&run->result);
        assert_tables_are_possible(run);
        assert_report_lists_what_it_counts(run);
        assert_comparison_adds_up(base, run);
        assert_two_figures_a_sentence(describe_run_verdict(run));
        struct page page = start_page();
        print_stats_summary(&page, run);
        assert_one_screen(end_page(&page));
        for (size_t i = 0; i < LINK_TRIALS; i++) {
            assert_no_copy_beats_its_link(&run->result);
            for (EACH(entry, run->result.cases, run->result.case_count))
                if (is_link_copy(entry)) disturb_times(entry, 2, random);
        }
    }
    gsl_rng_free(random);
}

// ---- Known faults ----

#define FROZEN_RUN "tests/data/released/5e227c8/h100.json"

static void slow_down(struct run *run, const char *id, double factor) {
    const struct gt_case *entry = need_memory(gt_result_find(&run->result, id));
    for (EACH(series, entry->clocks.items, entry->clocks.count))
        for (EACH(round, series->rounds, series->round_count)) scale_round(round, factor);
}

static void the_link_has_the_rate_of_its_best_sound_copy(void **state) {
    (void)state;
    struct run *run = open_or_fail(FROZEN_RUN);
    slow_down(run, "overheads/copy/d2h-pinned/bytes=268435456", 2);
    slow_down(run, "overheads/copy/d2h-pinned/bytes=67108864", 2);
    assert_near(card_of(&run->result).capacities[RESOURCE_DOWNLOAD].per_s, 54.2e9, 0.002);
    assert_true(gt_add_doubt(gt_result_find(&run->result, "overheads/copy/d2h-pinned/bytes=16777216"), GT_ABOVE_PEAK,
                             "a test"));
    assert_near(card_of(&run->result).capacities[RESOURCE_DOWNLOAD].per_s, 50.6e9, 0.002);
    slow_down(run, "overheads/copy/d2d/bytes=67108864", 0.5); // it fits in the cache
    assert_near(card_of(&run->result).capacities[RESOURCE_COPY].per_s, 3.09e12, 0.002);
}

static const char *profile_of(const struct run *run, const char *id) {
    struct page page = start_page();
    print_case_profile(&page, gt_result_find(&run->result, id));
    return end_page(&page);
}

static void the_tracers_idle_time_is_not_the_hosts(void **state) {
    (void)state;
    const char *text = profile_of(open_or_fail(FROZEN_RUN), "overheads/launch/graph");
    assert_int_equal(count_matches(text, "^  wall time +487 µs +100%"), 1);
    assert_int_equal(number_after(text, "The GPU is idle for "), 15);
    assert_non_null(strstr(text, "The host is not the cause"));
    assert_non_null(strstr(profile_of(open_or_fail("h200"), "overheads/launch/graph"), "GPU-bound"));
}

static void a_profile_has_one_total(void **state) {
    (void)state;
    const struct run *run = open_or_fail(FROZEN_RUN);
    const char *text = profile_of(run, "overheads/launch/sync-each");
    assert_int_equal(count_matches(text, "should save about .* of 4.67 ms|^  wall time +4.67 ms"), 4);
    text = profile_of(run, "spectrum/stream/per-frame/n=1024");
    assert_int_equal(count_matches(text, "should save about .* of 3.32 s|^  wall time +3.32 s"), 4);
    assert_non_null(strstr(text, "shortened run"));
    // This sample's copies were slow, which is not the tracer's doing.
    assert_null(strstr(profile_of(run, "sgemm/end-to-end/cublas/n=1024"), "tracer made"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_disturbed_run_prints_nothing_impossible),
        cmocka_unit_test(the_link_has_the_rate_of_its_best_sound_copy),
        cmocka_unit_test(the_tracers_idle_time_is_not_the_hosts),
        cmocka_unit_test(a_profile_has_one_total),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    drain_pool(0);
    return failed;
}
