// The report's sweeps: pictures of one run with a line for each variant, and the size of the work along x.
#include "report/pictures.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_SIZES = 3, // fewer sizes make no curve
    MOST_NAMES = 6,   // of variants that are left out
};

static int by_size(const void *first, const void *second) {
    const struct gt_case *a = *(const struct gt_case *const *)first, *b = *(const struct gt_case *const *)second;
    return id_size(a->id) != id_size(b->id) ? ORDER(id_size(a->id), id_size(b->id)) : ORDER(a, b);
}

// The parameters after the first.
static const char *other_parameters(const struct gt_case *entry) {
    return strchrnul(parameters_of(entry), '/');
}

static struct axis axis_for_size(const struct gt_case *entry) {
    const char *key = phrase("%.*s", (int)strcspn(parameters_of(entry), "="), parameters_of(entry));
    return (struct axis){key, gt_ends_with(key, "bytes") ? UNIT_BYTES : UNIT_COUNT, true};
}

// The size is the id's first parameter. Only cases whose other parameters equal those of the first such case are kept.
struct selection start_sweep(struct chart *chart, const struct picture_request *request, const char *variant) {
    const struct selection attempts = attempts_of(request->report, request->run, request->experiment);
    struct selection sweep = {0};
    for (EACH_CASE(entry, attempts))
        if (main_clock(entry) && isfinite(id_size(entry->id)) && (!variant || same_text(variant_of(entry), variant)) &&
            (sweep.count == 0 || same_text(other_parameters(entry), other_parameters(sweep.cases[0]))))
            APPEND(sweep.cases, sweep.count, entry);
    if (group_cases(sweep, parameters_of).count < FEWEST_SIZES) sweep.count = 0;
    if (sweep.count) qsort((void *)sweep.cases, sweep.count, sizeof(void *), by_size);

    chart->kind = CHART_LINES;
    chart->x =
        request->picture->size_axis.title || !sweep.count ? request->picture->size_axis : axis_for_size(sweep.cases[0]);
    chart->y = request->picture->measure ? request->picture->value_axis
                                         : (struct axis){"time", UNIT_TIME, .logarithmic = true};
    chart->subtitle = phrase("%s, %s%s%s%s.", chart->subtitle, request->experiment, variant ? "/" : "",
                             variant ? variant : "", sweep.count ? other_parameters(sweep.cases[0]) : "");
    return sweep;
}

// The colour of the series with this name, or the next free one. COLOR_COUNT if none is left; grey is kept for limits.
static enum color color_for(const struct chart *chart, const char *name) {
    size_t taken = 0;
    for (EACH(series, chart->series, chart->series_count)) {
        if (same_text(series->name, name)) return series->color;
        taken += !series->dashed;
    }
    return taken < COLOR_GREY ? (enum color)taken : COLOR_COUNT;
}

void add_point(struct chart *chart, const char *name, const struct gt_case *entry, const char *what,
               struct estimate value) {
    const enum color color = color_for(chart, name);
    if (isnan(value.value) || color == COLOR_COUNT) return;
    add_mark(chart,
             (struct chart_mark){.series = solid_series(chart, name, color),
                                 .x = id_size(entry->id),
                                 .value = value,
                                 .doubts = doubts_of(entry),
                                 .hover = phrase("%s, %s: %s", entry->id, what, describe_value(chart->y.unit, value))});
}

void add_dashed_point(struct chart *chart, const char *name, enum color color, double x, double value) {
    if (value > 0)
        add_mark(chart,
                 (struct chart_mark){.series = find_series_for(chart, (struct series){name, color, .dashed = true}),
                                     .x = x,
                                     .value = value_alone(value)});
}

// The least time that the limit allows any variant of the size at `*place`, which moves on to the next size.
static double least_allowed_us(const struct rates *rates, enum gt_limit limit, struct selection sweep, size_t *place) {
    const double size = id_size(sweep.cases[*place]->id);
    double least_us = NAN;
    for (; *place < sweep.count && id_size(sweep.cases[*place]->id) == size; ++*place) {
        const struct gt_case *entry = sweep.cases[*place];
        if (gt_named_limit(entry) == limit) least_us = fmin(least_us, drawn_limit_us(entry, limit_of(rates, entry)));
    }
    return least_us;
}

// Variants and sizes may have different limits, so each limit has a line of its own. That of launches, which bounds the
// smallest sizes, comes first. The lines look alike, so with several the subtitle tells them apart.
static void add_limits(struct chart *chart, const struct rates *rates, struct selection sweep) {
    const char *names = NULL;
    size_t count = 0;
    for (size_t order = 0; order < GT_LIMIT_COUNT; order++) {
        const enum gt_limit limit = order ? (enum gt_limit)order : GT_ROUNDTRIP_LIMIT;
        const size_t first_mark = chart->mark_count;
        for (size_t place = 0; order != GT_ROUNDTRIP_LIMIT && place < sweep.count;) {
            const double size = id_size(sweep.cases[place]->id);
            add_dashed_point(chart, phrase("limit: %s", rates->limits[limit].legend), COLOR_GREY, size,
                             least_allowed_us(rates, limit, sweep, &place));
        }
        if (chart->mark_count == first_mark) continue;
        const struct chart_mark *last = &chart->marks[chart->mark_count - 1];
        extend(&names, ", ", "%s at %s", rates->limits[limit].legend, format_time(last->value.value));
        count++;
    }
    if (count > 1) extend(&chart->subtitle, " ", "The dashed lines end as follows: %s.", names);
}

static void add_fit(struct chart *chart, const struct copy_fit *fit, double smallest_size) {
    const enum color color = color_for(chart, variant_of(fit->largest));
    const double largest_size = id_size(fit->largest->id);
    for (int point = 0; point <= 40 && color != COLOR_COUNT; point++) {
        // The fit counts the bytes moved. For a copy within the GPU those are twice the size: read and written.
        const double size = smallest_size * pow(largest_size / smallest_size, point / 40.0);
        const double moved_bytes = fit->largest->bytes * size / largest_size;
        add_dashed_point(chart, NULL, color, size, fit->latency_us.value + 1e6 * moved_bytes / fit->bytes_per_s.value);
    }
}

// There are only so many colours, so the variants with the fewest sizes give way, and the subtitle names them.
static struct selection keep_longest_lines(struct chart *chart, struct selection sweep) {
    const struct groups variants = group_cases(sweep, variant_of);
    struct selection kept = {0};
    bool *is_left_out = pooled_array(variants.count, sizeof *is_left_out);
    const char *names = NULL;
    size_t left_out = 0;
    for (size_t i = 0; i < variants.count; i++) {
        size_t ahead = 0;
        for (size_t k = 0; k < variants.count && ahead < COLOR_GREY; k++)
            ahead += variants.items[k].count + (k < i) > variants.items[i].count;
        is_left_out[i] = ahead == COLOR_GREY;
        if (is_left_out[i] && left_out++ <= MOST_NAMES)
            extend(&names, ", ", "%s", left_out > MOST_NAMES ? "and others" : variant_of(variants.items[i].cases[0]));
    }
    if (!names) return sweep;
    extend(&chart->subtitle, " ", "Not drawn: %s.", names);
    for (size_t i = 0; i < variants.count; i++)
        for (EACH_CASE(entry, variants.items[i]))
            if (!is_left_out[i]) APPEND(kept.cases, kept.count, entry);
    qsort((void *)kept.cases, kept.count, sizeof(void *), by_size);
    return kept;
}

// Draws a line for each variant. Copies also get their fitted line, and other work the line of its limit.
void draw_sweep(struct chart *chart, const struct picture_request *request) {
    const struct picture *picture = request->picture;
    const struct selection sweep = keep_longest_lines(chart, start_sweep(chart, request, NULL));
    if (sweep.count == 0) return;
    const struct copy_fits fits = fit_each_copy(sweep);
    struct clock_notes clocks = {0};
    for (EACH_CASE(entry, sweep)) {
        const char *name = variant_of(entry);
        if (entry->summary && fits.count == 0) extend(&name, ": ", "%s", entry->summary);
        add_point(chart, name, entry, main_clock(entry),
                  picture->measure ? picture->measure(entry) : clock_timing(entry, main_clock(entry)).us);
        note_clock(&clocks, entry);
    }
    chart->y.title = name_clocks(chart, clocks, chart->y.title);
    for (EACH(fit, fits.items, fits.count)) add_fit(chart, fit, id_size(sweep.cases[0]->id));
    if (fits.count) find_series_for(chart, (struct series){"fit", COLOR_GREY, .dashed = true});
    if (!fits.count && !picture->measure) add_limits(chart, &request->report->rates[request->run], sweep);
}
