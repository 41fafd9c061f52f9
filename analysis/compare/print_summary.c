// Puts the summary of a comparison into words and small tables.
#include "compare/print_summary.h"

#include "render/numbers.h"
#include "runs/runs.h"

#include <string.h>

enum {
    FEW_CASES = 5, // up to this many, the verdict names a case and not a kind of work
    MOST_ODD_CASES = 5,
    MOST_ROWS = 16, // of kinds and odd cases together, so that they fit one screen with the examples
    MOST_NAME_BYTES = 28,
};

// A run as a sentence names it: by its card, unless both runs have the same model.
static const char *name_run(const struct summary *summary, const struct run_stats *run) {
    const char *gpu = machine_text(run->result, "gpu");
    return summary->explanation.same_model || !gpu ? run->name : phrase("the %s", skip_prefix(gpu, "NVIDIA "));
}

static bool is_changed(const struct work_kind *kind) {
    return kind->verdict == FASTER || kind->verdict == SLOWER;
}

static bool is_beyond_margin(const struct work_kind *kind) {
    return fabs(log(kind->speed)) > log1p(kind->margin);
}

// ---- Kinds of work ----

const char *name_kind(const struct work_kind *kind) {
    static const char *const names[CAUSE_COUNT] = {[CAUSE_MEMORY] = "memory-bound work",
                                                   [CAUSE_ARITHMETIC] = "arithmetic",
                                                   [CAUSE_PARTLY_MEMORY] = "partly memory-bound work",
                                                   [CAUSE_OTHER_GPU] = "other GPU work",
                                                   [CAUSE_LINK] = "link-bound copies",
                                                   [CAUSE_PARTLY_LINK] = "partly link-bound copies",
                                                   [CAUSE_HOST] = "launches and small copies",
                                                   [CAUSE_CPU] = "code that uses no GPU"};
    if (!kind->is_split) return names[kind->cause];
    if (kind->cause == CAUSE_ARITHMETIC) return phrase("%s arithmetic", resource_name(kind->resource));
    if (kind->cause == CAUSE_LINK) return phrase("link-bound %ss", resource_name(kind->resource));
    return kind->resource == RESOURCE_READ ? "memory-bound reading" : "memory-bound copying";
}

// "4.60 TB/s against 3.20 TB/s", as measured, or else as the data sheets give it. NULL if the runs have neither.
static const char *describe_rates(const struct summary *summary, enum resource resource) {
    const struct case_group *group = &summary->explanation.groups[resource];
    const struct capacity base = summary->comparison->base->card.capacities[resource];
    const struct capacity other = summary->comparison->other->card.capacities[resource];
    const char *unit = limit_of_resource(resource)->unit;
    if (group->measured > 0 && resource == RESOURCE_ROUNDTRIP)
        return phrase("%s against %s", format_time(1e6 / other.per_s), format_time(1e6 / base.per_s));
    if (group->measured > 0)
        return phrase("%s against %s", format_rate(other.per_s, unit), format_rate(base.per_s, unit));
    if (group->basis != BASIS_SHEET) return NULL;
    return phrase("%s against %s on the data sheets", format_rate(other.sheet_per_s, unit),
                  format_rate(base.sheet_per_s, unit));
}

static const char *describe_card_cause(const struct summary *summary, const struct work_kind *kind) {
    enum resource resource = kind->resource;
    // If the runs share only one of the memory's two rates, it stands for both.
    if (kind->cause == CAUSE_MEMORY && !describe_rates(summary, resource))
        resource = resource == RESOURCE_READ ? RESOURCE_COPY : RESOURCE_READ;
    const char *name =
        kind->cause == CAUSE_MEMORY ? "memory bandwidth" : phrase("the %s rate", resource_name(resource));
    const char *rates = describe_rates(summary, resource);
    if (fabs(kind->residual - 1) > EXPLAINED_WITHIN)
        return phrase("not %s alone: %s %s", name,
                      summary->explanation.groups[kind->resource].basis == BASIS_SHEET ? "the data sheets predict"
                                                                                       : "its rate predicts",
                      format_times(kind->expected));
    return rates ? phrase("%s: %s", name, rates) : name;
}

const char *describe_cause(const struct summary *summary, const struct work_kind *kind) {
    const char *rates = NULL;
    switch (kind->cause) {
    case CAUSE_MEMORY:
    case CAUSE_ARITHMETIC: return describe_card_cause(summary, kind);
    case CAUSE_PARTLY_MEMORY: return "the caches, and in part memory bandwidth";
    case CAUSE_LINK:
        rates = describe_rates(summary, kind->resource);
        return rates ? phrase("the link: at best %s", rates) : "the link";
    case CAUSE_PARTLY_LINK: return "the link, latency, and staging of pageable memory";
    case CAUSE_HOST:
        rates = describe_rates(summary, RESOURCE_ROUNDTRIP);
        return rates ? phrase("the host: one launch and wait, %s", rates) : "the host";
    case CAUSE_CPU: return "the host's CPU";
    case CAUSE_OTHER_GPU:
    case CAUSE_COUNT: break;
    }
    return "no one rate: short kernels, small grids, latency";
}

bool has_useful_kinds(const struct summary *summary) {
    for (EACH(kind, summary->kinds, summary->kind_count))
        if (kind->resource < RESOURCE_COUNT) return true;
    return summary->explanation.compared_count > FEW_CASES;
}

// ---- The verdict ----

static const char *describe_speed(double speed, enum verdict verdict) {
    if (verdict == SAME) return "at the same speed";
    const char *figure = speed >= 0.1 && speed < 9.995 ? phrase("%.2f", speed) : format_number(speed);
    const char *doubt = verdict == UNCLEAR ? "perhaps " : "";
    return speed >= 1 ? phrase("%s%s times as fast", doubt, figure) : phrase("%sat %s times the speed", doubt, figure);
}

static const char *describe_kind_speed(const struct work_kind *kind) {
    const bool is_close = kind->verdict == UNCLEAR && !is_beyond_margin(kind);
    return phrase("%s %s", name_kind(kind),
                  is_close ? "at about the same speed" : describe_speed(kind->speed, kind->verdict));
}

// For two runs of one model: the bound within which all work that the card's rates bound is the same. NaN if there is
// no such work, or if some of it or one of those rates may have changed.
static double bound_on_card(const struct summary *summary) {
    const struct comparison *comparison = summary->comparison;
    if (!summary->explanation.same_model || comparison->base->round_count < 2 || comparison->other->round_count < 2)
        return NAN;
    double percent = NAN;
    for (EACH(kind, summary->kinds, summary->kind_count)) {
        if (kind->cause > CAUSE_ARITHMETIC) continue;
        const double change = fabs(kind->speed - 1);
        if (change > EXPLAINED_WITHIN || fabs(kind->expected - 1) > EXPLAINED_WITHIN) return NAN;
        percent = fmax(percent, fmax(ceil(100 * change), fmax(round(100 * fmin(kind->margin, EXPLAINED_WITHIN)), 1)));
    }
    return percent / 100;
}

// Of the kinds of one cause, the one that changed most. NULL if there is none.
static const struct work_kind *find_leading_kind(const struct summary *summary, enum cause cause) {
    const struct work_kind *leading = NULL;
    for (EACH(kind, summary->kinds, summary->kind_count))
        if (kind->cause == cause && (!leading || fabs(log(kind->speed)) > fabs(log(leading->speed)))) leading = kind;
    return leading;
}

static const char *describe_same_card(const struct summary *summary) {
    const char *card = phrase("The card is the same within %.0f%%", 100 * bound_on_card(summary));
    const char *name = summary->comparison->other->name;
    const struct work_kind *link = find_leading_kind(summary, CAUSE_LINK), *second = NULL;
    if (!link || !is_beyond_margin(link)) return phrase("%s.", card);
    for (EACH(kind, summary->kinds, summary->kind_count))
        if (kind->cause == CAUSE_LINK && kind != link && is_changed(kind) && kind->verdict == link->verdict)
            second = kind;
    const char *change = phrase("%s %s", format_percent(fabs(link->speed - 1)), link->speed > 1 ? "faster" : "slower");
    if (second)
        return phrase("%s. In %s the link is %s to %s.", card, name, format_percent(fabs(second->speed - 1)), change);
    return phrase("%s, but in %s the link %s %s%s.", card, name, is_changed(link) ? "is" : "may be", change,
                  link->is_split ? phrase(" for %ss", resource_name(link->resource)) : "");
}

// Names the parts of the machine beside the card whose work is all the same. NULL if there are none.
static const char *describe_same_host(const struct summary *summary) {
    size_t counts[2] = {0}, same[2] = {0};
    for (EACH(kind, summary->kinds, summary->kind_count)) {
        if (kind->cause != CAUSE_LINK && kind->cause != CAUSE_HOST) continue;
        counts[kind->cause == CAUSE_HOST]++;
        same[kind->cause == CAUSE_HOST] += kind->verdict == SAME;
    }
    const bool link = counts[0] && same[0] == counts[0], host = counts[1] && same[1] == counts[1];
    if (link && host) return "The link and the launches are the same within their margins.";
    if (host) return "The launches are the same within their margin.";
    return link ? "The link is the same within its margin." : NULL;
}

// The verdict names only the type of arithmetic that changed most. This speaks for the others, if none of them changed.
static const char *describe_other_arithmetic(const struct summary *summary) {
    const struct work_kind *leading = find_leading_kind(summary, CAUSE_ARITHMETIC);
    const char *text = NULL;
    for (EACH(kind, summary->kinds, summary->kind_count)) {
        if (kind->cause != CAUSE_ARITHMETIC || kind == leading) continue;
        if (is_changed(kind) || fabs(kind->speed - 1) > EXPLAINED_WITHIN) return NULL;
        text = "Other arithmetic runs at about the same speed.";
    }
    return text;
}

static void add_unchanged(const char **text, const struct summary *summary, bool same_card) {
    const char *arithmetic = same_card ? NULL : describe_other_arithmetic(summary);
    const char *host = describe_same_host(summary);
    if (arithmetic) extend_with(text, " ", arithmetic);
    if (host) extend_with(text, " ", host);
}

// The card's two causes are always named, and the others if they changed. Work that a cause bounds in part goes unsaid
// if the cause itself is named as changed.
static const char *describe_kinds(const struct summary *summary) {
    const bool same_card = !isnan(bound_on_card(summary));
    const char *text = same_card ? describe_same_card(summary) : NULL;
    const char *other = name_run(summary, summary->comparison->other), *clauses[CAUSE_COUNT];
    size_t count = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct work_kind *kind = find_leading_kind(summary, cause);
        const struct work_kind *whole = cause == CAUSE_PARTLY_MEMORY ? find_leading_kind(summary, CAUSE_MEMORY)
                                        : cause == CAUSE_PARTLY_LINK ? find_leading_kind(summary, CAUSE_LINK)
                                                                     : NULL;
        if (!kind || (whole && is_changed(whole)) || (same_card && cause == CAUSE_LINK)) continue;
        if (cause <= CAUSE_ARITHMETIC ? !same_card : is_changed(kind)) clauses[count++] = describe_kind_speed(kind);
    }
    for (size_t i = 0; i < count; i += 2) {
        const char *pair = i + 1 < count ? phrase("%s, and %s", clauses[i], clauses[i + 1]) : clauses[i];
        if (i > 0)
            extend(&text, " ", "It runs %s.", pair);
        else
            extend(&text, " ", "Against %s, %s runs %s.", name_run(summary, summary->comparison->base), other, pair);
    }
    if (text) add_unchanged(&text, summary, same_card);
    return text;
}

static const char *describe_cases(const struct summary *summary) {
    const struct comparison *comparison = summary->comparison;
    const char *base = name_run(summary, comparison->base), *other = name_run(summary, comparison->other);
    const size_t faster = comparison->case_verdicts[FASTER], slower = comparison->case_verdicts[SLOWER];
    const struct row *largest = summary->explanation.largest_change;
    if (faster + slower == 0) return phrase("Against %s, %s is not clearly faster or slower in any case.", base, other);
    const char *counts = phrase("faster in %s and slower in %zu", count_of(faster, "case"), slower);
    if (!largest) return phrase("Against %s, %s is %s.", base, other, counts);
    const char *text = phrase("Against %s, %s runs %s %s.", base, other, largest->id,
                              describe_speed(speed_of(largest), largest->verdict));
    return faster + slower == 1 ? text : phrase("%s In all, it is %s.", text, counts);
}

static const char *describe_losses(const struct summary *summary) {
    size_t lost = 0;
    for (EACH(row, summary->comparison->rows, summary->comparison->row_count))
        lost += row->verdict == UNMATCHED &&
                (is_regression(row, 0) || (row->is_main && row->other && is_failed(row->other->entry)));
    const size_t doubtful = summary->explanation.doubtful_count;
    const char *text = lost ? phrase("%s failed or no longer ran.", count_of(lost, "case")) : NULL;
    if (doubtful) extend(&text, " ", "This leaves out %s that either run doubts.", count_of(doubtful, "case"));
    return text;
}

const char *describe_change(const struct summary *summary) {
    const char *text = summary->explanation.compared_count > FEW_CASES ? describe_kinds(summary) : NULL;
    if (!text) {
        text = describe_cases(summary);
    } else if (summary->odd_count && summary->explanation.same_model) {
        // Between two models many cases part from their kind. On one model, such a case is news.
        const struct row *row = summary->odd_cases->row;
        extend(&text, " ", "%s %s runs %s.",
               summary->odd_count == 1 ? "One case stands apart:"
                                       : phrase("%zu cases stand apart. For example,", summary->odd_count),
               row->id, describe_speed(speed_of(row), row->verdict));
    }
    return text;
}

const char *describe_verdict(const struct summary *summary) {
    if (is_one_run_twice(summary->comparison)) return "Both are the same run, so this comparison shows nothing.";
    const char *losses = describe_losses(summary);
    return losses ? phrase("%s %s", describe_change(summary), losses) : describe_change(summary);
}

static const char *describe_energy(const struct summary *summary) {
    const struct shared_loads loads = find_shared_loads(summary->comparison);
    double lowest = NAN, highest = NAN;
    for (EACH(both, loads.items, loads.count)) {
        lowest = fmin(lowest, both->other->per_joule / both->base->per_joule);
        highest = fmax(highest, both->other->per_joule / both->base->per_joule);
    }
    if (loads.count == 0) return NULL;
    return phrase("Under load, %s does %.2f%s times the work per joule. Energy is measured to about 10%%.",
                  name_run(summary, summary->comparison->other), lowest,
                  highest - lowest >= 0.01 ? phrase(" to %.2f", highest) : "");
}

// A type that only one of the cards has may be their largest difference, and no case can show it.
static const char *describe_lone_types(const struct summary *summary) {
    const struct run_stats *const runs[] = {summary->comparison->base, summary->comparison->other};
    const char *text = NULL;
    for (size_t own = 0; own < GT_COUNT(runs) && !summary->explanation.same_model; own++) {
        const char *names = NULL;
        bool shares_any = false;
        for (enum resource type = RESOURCE_FP64; type <= RESOURCE_INT8; type++) {
            shares_any |= summary->explanation.groups[type].measured > 0;
            if (runs[own]->card.capacities[type].per_s > 0 && isnan(runs[1 - own]->card.capacities[type].per_s))
                extend(&names, ", ", "%s", resource_name(type));
        }
        if (names && shares_any) extend(&text, " ", "Only %s has a rate in %s.", name_run(summary, runs[own]), names);
    }
    return text;
}

const char *describe_remarks(const struct summary *summary) {
    const char *text = describe_lone_types(summary);
    if (describe_energy(summary)) extend(&text, " ", "%s", describe_energy(summary));
    return text;
}

// ---- The tables ----

static void set_speed(struct table *table, const char *speed, enum verdict verdict, double margin) {
    set_figure(table, "speed", speed);
    set_text(table, "verdict", verdict_name(verdict));
    set_figure(table, "margin", format_percent(margin));
    if (verdict == FASTER || verdict == SLOWER) set_tone(table, verdict == FASTER ? TONE_FASTER : TONE_SLOWER);
}

// The times' columns have the runs' names, unless those are long paths.
static void set_case_speed(struct table *table, const struct comparison *comparison, const struct row *row) {
    const char *base = comparison->base->name, *other = comparison->other->name;
    const bool by_name = strlen(base) + strlen(other) <= MOST_NAME_BYTES && !same_text(base, other);
    set_figure(table, phrase("%s's time", by_name ? base : "base"), format_time(row->base_us));
    set_figure(table, phrase("%s's time", by_name ? other : "other"), format_time(row->other_us));
    set_speed(table, format_ratio(divide_by_estimate(1, row->ratio.estimate)), row->verdict, row->margin);
}

struct table tabulate_kinds(const struct summary *summary) {
    struct table table = {0};
    for (EACH(kind, summary->kinds, has_useful_kinds(summary) ? summary->kind_count : 0)) {
        add_row(&table);
        set_text(&table, "kind of work", name_kind(kind));
        set_figure(&table, "cases", format_number((double)kind->case_count));
        set_speed(&table, format_times(kind->speed), kind->verdict, kind->margin);
        set_text(&table, "what accounts for it", describe_cause(summary, kind));
    }
    return table;
}

struct table tabulate_examples(const struct summary *summary, const struct headline *headlines) {
    struct table table = {0};
    for (const struct headline *headline = headlines; headline->id && !summary->explanation.same_model; headline++)
        for (EACH(row, summary->comparison->rows, summary->comparison->row_count)) {
            if (!row->is_main || !same_text(row->id, headline->id) || !can_explain(row)) continue;
            add_row(&table);
            set_text(&table, "for example", headline->work);
            set_case_speed(&table, summary->comparison, row);
        }
    return table;
}

struct table tabulate_odd_cases(const struct summary *summary) {
    struct table table = {0};
    // Between two models many cases part from their kind, and the examples need the room.
    const double room = fmin(MOST_ODD_CASES - 2, fmax(MOST_ROWS - (double)summary->kind_count, 1));
    const size_t most = summary->explanation.same_model ? MOST_ODD_CASES : (size_t)room;
    const char *title = summary->odd_count > most
                            ? phrase("unlike the rest of their kind: %zu of %zu cases", most, summary->odd_count)
                            : "unlike the rest of their kind";
    for (size_t i = 0; i < summary->odd_count && i < most; i++) {
        add_row(&table);
        set_text(&table, title, summary->odd_cases[i].row->id);
        set_case_speed(&table, summary->comparison, summary->odd_cases[i].row);
    }
    return table;
}
