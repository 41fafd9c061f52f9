// Prints the results of `gputime ab`: sentences for people, CSV and JSON for programs, and the regression check.
#include "ab/print.h"

#include "base/files.h"
#include "compare/print.h"
#include "render/chart.h"
#include "render/json.h"
#include "render/notes.h"
#include "render/numbers.h"
#include "runs/runs.h"
#include "save/privacy.h"

#include <unistd.h>

// ---- Sentences ----

static int pairs_of(const struct answer *answer) {
    return (int)answer->judgement.units;
}

static const char *state_problem(const struct answer *answer) {
    const struct row *row = answer->main;
    if (!answer->match) return row->base ? "only the base has this case" : "only the other side has this case";
    const struct gt_case *entries[] = {row->base->entry, row->other->entry};
    static const char *const sides[] = {"the base", "the other side"};
    if (entries[0]->status != GT_OK && entries[0]->status == entries[1]->status &&
        !same_text(entries[0]->reason, GT_NOT_REACHED) && same_text(entries[0]->reason, entries[1]->reason))
        return phrase("both sides %s: %s", entries[0]->status == GT_FAILED ? "failed" : "were skipped",
                      reason_of(entries[0]));
    for (enum gt_status status = GT_FAILED; status > GT_OK; status--)
        for (int side = GT_OTHER_SIDE; side >= GT_BASE_SIDE; side--)
            if (entries[side]->status == status && !same_text(entries[side]->reason, GT_NOT_REACHED))
                return phrase("%s %s: %s", sides[side], status == GT_FAILED ? "failed" : "was skipped",
                              reason_of(entries[side]));
    for (int side = GT_OTHER_SIDE; side >= GT_BASE_SIDE; side--)
        if (gt_is_doubtful(entries[side]))
            return phrase("no verdict, since %s is doubtful. %s", sides[side], explain_doubts(entries[side]));
    return answer->is_settled ? phrase("no verdict: %s", row->reason)
                              : "cannot tell yet: there was no time to measure it";
}

const char *state_answer(const struct answer *answer) {
    return answer->main->verdict == UNMATCHED ? state_problem(answer)
                                              : phrase("%s", gt_word_judgement(&answer->judgement).text);
}

static const char *name_of(const struct answer *answer) {
    const char *id = answer->main->id;
    return answer->other_id && !same_text(id, answer->other_id) ? phrase("%s against %s", answer->other_id, id) : id;
}

static const char *state_whole(const struct answer *answer) {
    const char *sentence = state_answer(answer);
    if (answer->has_other_work && answer->main->verdict != UNMATCHED)
        extend(&sentence, "; ", "%s", "but the sides state different work");
    return sentence;
}

// ---- For people ----

static const char *state_times(struct gt_change change) {
    return isnan(change.ratio) ? NULL : phrase("%s to %s", format_time(change.base_us), format_time(change.other_us));
}

static void print_in_sentences(struct page *page, const struct answer *answer) {
    const struct gt_judgement *judgement = &answer->judgement;
    print_paragraph(page, "%s: %s", name_of(answer), state_whole(answer));
    if (pairs_of(answer) == 0) return;
    const char *on_gpu = state_times(judgement->gpu.change);
    print_note(page, "%s %s%s, in %s", gt_clocks[judgement->asked_clock].name, state_times(judgement->asked.change),
               on_gpu ? phrase(", gated %s", on_gpu) : "", count_of(answer->judgement.units, "pair"));
}

static void print_answers(struct page *page, const struct answers *answers) {
    struct table table = {0};
    for (EACH(answer, answers->items, answers->count)) {
        const struct row *row = answer->main;
        const bool has_times = pairs_of(answer) > 0;
        if (page->format == FORMAT_TEXT) {
            print_in_sentences(page, answer);
            continue;
        }
        add_row(&table);
        set_text(&table, "case", name_of(answer));
        set_text(&table, "answer", state_whole(answer));
        set_text(&table, "clock", has_times ? row->clock : NULL);
        set_figure(&table, "base", has_times ? format_time(row->base_us) : NULL);
        set_figure(&table, "other", has_times ? format_time(row->other_us) : NULL);
        set_figure(&table, "pairs", has_times ? phrase("%d", pairs_of(answer)) : NULL);
    }
    print_table(page, table);
}

static void print_for_people(struct page *page, const struct answers *answers, const struct ab_summary *summary) {
    const struct run_stats *base = answers->comparison.base, *other = answers->comparison.other;
    const char *gpu = machine_text(base->result, "gpu");
    print_heading(page, "%s against %s, on %s", other->name, base->name, gpu ? gpu : "the CPU");
    print_answers(page, answers);
    if (summary->pairs)
        print_paragraph(page, "%s of processes took turns for %.1f s%s. Each interval holds with 99%% confidence.",
                        count_of((size_t)summary->pairs, "pair"), summary->seconds,
                        base->result->partial ? ", until they were stopped" : "");
    json_t *reasons = new_lookup();
    bool any_unclear = false;
    for (EACH(answer, answers->items, answers->count)) {
        any_unclear |= answer->main->verdict == UNCLEAR;
        const char *why = pairs_of(answer) > 0 ? answer->match->why_apart : NULL;
        if (why) count_key(reasons, why);
    }
    for (void *item = json_object_iter(reasons); item; item = json_object_iter_next(reasons, item))
        print_note(page,
                   "In %.0f of the cases the sides took whole rounds in turn, which cancels less drift, because %s.",
                   json_number_value(json_object_iter_value(item)), json_object_iter_key(item));
    if (any_unclear) print_note(page, "For a narrower interval, raise --seconds or choose fewer cases with --filter.");
    if (page->format == FORMAT_TEXT && summary->paths[GT_BASE_SIDE] && summary->paths[GT_OTHER_SIDE])
        print_note(page, "The samples are in %s and %s.", summary->paths[GT_BASE_SIDE], summary->paths[GT_OTHER_SIDE]);
}

bool draw_history(const struct ab_summary *summary, const char *gpu, FILE *out) {
    struct chart chart = {.kind = CHART_LINES,
                          .title = "The smallest change that would be found, by the time spent",
                          .subtitle = phrase("Half the width of the 99%% interval after each pair of processes, on %s.",
                                             gpu ? gpu : "the CPU"),
                          .x = {"seconds", .unit = UNIT_NUMBER},
                          .y = {"change", UNIT_FRACTION, .logarithmic = true}};
    json_t *colors = new_lookup();
    for (size_t i = 0; i < json_array_size(summary->history); i++) {
        const json_t *point = json_array_get(summary->history, i), *ratio = json_object_get(point, "ratio");
        const char *id = json_string_value(json_object_get(point, "case"));
        const size_t color = look_up_or_add(colors, id, json_object_size(colors));
        const double reach = gt_json_get_number(ratio, "ci_high") / gt_json_get_number(ratio, "value") - 1;
        if (color >= COLOR_COUNT || !(reach > 0 && reach < 1)) continue;
        add_mark(&chart, (struct chart_mark){.series = solid_series(&chart, id, (enum color)color),
                                             .x = gt_json_get_number(point, "seconds"),
                                             .value = {reach, NAN, NAN}});
    }
    if (has_picture(&chart)) write_chart(&chart, CHART_FILE_WIDTH_PX, true, out);
    return has_picture(&chart);
}

// ---- For programs ----

static const char *cause_name(const struct answer *answer) {
    static const char *const names[] = {
        [GT_GPU_CAUSE] = "gpu", [GT_HOST_CAUSE] = "host", [GT_POWER_CAUSE] = "power", [GT_OVERLAP_CAUSE] = "overlap"};
    return names[answer->judgement.cause];
}

static double finite_or_nan(double value) {
    return value > 0 && isfinite(value) ? value : (double)NAN;
}

static void write_csv(struct page *page, const struct answers *answers) {
    struct table table = {0};
    const struct answer *answer = answers->items;
    for (size_t i = 0; i < answers->comparison.row_count; i++) {
        struct row row = answers->comparison.rows[i];
        if (answer->main->id != row.id) answer++; // the first row of the next case
        row.ratio.estimate.low = finite_or_nan(row.ratio.estimate.low);
        row.ratio.estimate.high = finite_or_nan(row.ratio.estimate.high);
        add_csv_row(&table, &row, answers->comparison.other->name);
        set_number(&table, "main", row.is_main);
        set_number(&table, "base_us", row.base_us);
        set_number(&table, "other_us", row.other_us);
        set_number(&table, "pairs", pairs_of(answer));
        set_text(&table, "in", row.is_main ? cause_name(answer) : NULL);
        set_text(&table, "turns", pairs_of(answer) == 0 ? NULL : answer->match->why_apart ? "whole-rounds" : "short");
    }
    print_table(page, table);
}

// Makes the path relative to the current folder, so that a script can open it and it does not reveal the user's name.
static json_t *path_to_json(const char *path) {
    struct gt_path here;
    if (!path || *path != '/' || !getcwd(here.text, sizeof here.text))
        return TEXT(path ? gt_public_path(path).text : NULL);
    const char *folder = phrase("%s/", here.text[1] ? here.text : ""), *up = "";
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == path[i]; i++)
        if (folder[i] == '/') shared = i + 1;
    for (const char *at = folder + shared; *at; at++)
        if (*at == '/') up = phrase("../%s", up);
    return TEXT(gt_public_path(phrase("%s%s", up, path + shared)).text);
}

static void write_json(FILE *out, const struct answers *answers, const struct ab_summary *summary) {
    json_t *cases = json_array(), *rows = json_array();
    for (EACH(answer, answers->items, answers->count))
        append_json(cases,
                    OBJECT({"case", TEXT(answer->main->id)}, {"other_case", TEXT(answer->other_id)},
                           {"answer", TEXT(state_whole(answer))},
                           {"verdict", TEXT(verdict_name(answer->main->verdict))}, {"clock", TEXT(answer->main->clock)},
                           {"ratio", estimate_to_json(answer->main->ratio.estimate)}, {"in", TEXT(cause_name(answer))},
                           {"pairs", NUMBER(pairs_of(answer))}, {"other_work", json_boolean(answer->has_other_work)},
                           {"whole_rounds_because", TEXT(answer->match ? answer->match->why_apart : NULL)}));
    for (EACH(row, answers->comparison.rows, answers->comparison.row_count))
        append_json(rows, row_to_json(row, answers->comparison.other->name));
    write_json_document(OBJECT({"format", TEXT("gputime-ab")}, {"version", NUMBER(1)},
                               {"base", path_to_json(summary->paths[GT_BASE_SIDE])},
                               {"other", path_to_json(summary->paths[GT_OTHER_SIDE])},
                               {"partial", json_boolean(answers->comparison.base->result->partial)},
                               {"pairs", NUMBER(summary->pairs)}, {"seconds", NUMBER(summary->seconds)},
                               {"resolution", NUMBER(answers->rule.resolution)}, {"cases", cases}, {"rows", rows},
                               {"steps", json_incref(summary->history)}),
                        out);
}

void print_ab(struct page *page, const struct answers *answers, const struct ab_summary *summary) {
    switch (page->format) {
    case FORMAT_CSV: write_csv(page, answers); break;
    case FORMAT_JSON: write_json(page->out, answers, summary); break;
    default: print_for_people(page, answers, summary);
    }
}

// Lists the cases that have this result in the regression check, and returns how many there are.
static size_t list_cases(struct page *page, const struct answers *answers, enum gt_check_result result,
                         const char *heading) {
    size_t count = 0;
    for (EACH(answer, answers->items, answers->count)) {
        if (answer->check != result) continue;
        if (count++ == 0) print_heading(page, "%s", heading);
        print_note(page, "%s: %s", name_of(answer), state_answer(answer));
    }
    return count;
}

// The overall outcome is printed last, so that it stands at the end of a CI log.
int print_ab_check(const struct answers *answers) {
    const double percent = 100 * answers->rule.threshold;
    struct page page = {.out = stderr, .started = true};
    fflush(stdout);
    const size_t undecided = list_cases(&page, answers, GT_CHECK_UNDECIDED,
                                        phrase("A regression beyond %g%% could not be ruled out in time:", percent));
    if (list_cases(&page, answers, GT_CHECK_FAILS, "These do not pass:") > 0) return GT_EXIT_FAILED;
    size_t judged = 0;
    for (EACH(answer, answers->items, answers->count)) judged += answer->main->verdict != UNMATCHED;
    if (undecided > 0)
        print_paragraph(&page, "The check cannot tell. Raise --seconds, or choose fewer cases with --filter.");
    else if (judged == 0)
        print_paragraph(&page, "No case ran on both sides, so nothing was checked.");
    else
        print_paragraph(&page, "No regression beyond %g%%.", percent);
    return undecided > 0 || judged == 0 ? GT_EXIT_UNDECIDED : GT_EXIT_OK;
}
