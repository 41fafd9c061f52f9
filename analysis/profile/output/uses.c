// Shows what bounds a profile's kernels: as a table, and on the card's roofline.
#include "profile/output/print.h"

enum {
    MOST_KERNELS = 12,
    NAME_BYTES = 36,
};

#define LEAST_GPU_SHARE 0.005

struct kernels {
    struct method *items;
    const char *const *labels;
    size_t count;
};

// The kernels that matter and have figures.
static struct kernels pick_kernels(const struct profile *profile, size_t most) {
    struct kernels picked = {0};
    for (EACH(method, profile->methods, profile->method_count))
        if (useful_share(&method->use) >= 0 && method->gpu_share >= LEAST_GPU_SHARE && picked.count < most)
            APPEND(picked.items, picked.count, *method);
    picked.labels = label_methods(picked.items, picked.count, NAME_BYTES);
    return picked;
}

static const char *format_share(double share) {
    return isnan(share) ? "" : phrase("%.0f%%", 100 * fmin(share, 1));
}

void print_uses(struct page *page, const struct profile *profile) {
    const struct kernels kernels = pick_kernels(profile, page->format == FORMAT_HTML ? 4 * MOST_KERNELS : MOST_KERNELS);
    if (!kernels.count) return;
    struct table table = {0};
    bool is_any_at_limit = false;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct use *use = &kernels.items[i].use;
        const bool is_at_limit = useful_share(use) >= LIMIT_SHARE;
        is_any_at_limit |= is_at_limit;
        add_row(&table);
        set_text(&table, "kernel", kernels.labels[i]);
        set_text(&table, "bound by",
                 phrase("%s%s", use->bound ? bound_names[use->bound] : "", is_at_limit ? ", at the limit" : ""));
        set_figure(&table, "moves", format_size(use->memory_bytes));
        set_figure(&table, "memory", format_share(use->memory));
        set_figure(&table, "L2", format_share(use->l2));
        set_figure(&table, "L1", format_share(use->l1));
        set_figure(&table, "tensor", format_share(use->tensor));
        set_figure(&table, "arithmetic", format_share(use->arithmetic));
        set_figure(&table, "busy", format_share(use->busy));
    }
    if (page->format == FORMAT_TEXT) putc('\n', page->out);
    print_table(page, table);
    print_note(page, "%s%s",
               kernels.items->use.is_estimated
                   ? "These shares of the card's peak rates are estimated from the operators' shapes."
                   : "From the GPU's counters: the bytes that one call moves to and from memory, and shares of the "
                     "card's peak rates.",
               is_any_at_limit ? " For a kernel at the limit, only less work would help." : "");
}

// Both axes are relative to the card, so one roof serves every type of arithmetic.
void draw_uses(struct chart *chart, const struct profile *profile) {
    static const enum color colors[BOUND_COUNT] = {
        [BOUND_UNKNOWN] = COLOR_YELLOW, [BOUND_MEMORY] = COLOR_BLUE,       [BOUND_CACHE] = COLOR_SKY,
        [BOUND_TENSOR] = COLOR_GREEN,   [BOUND_ARITHMETIC] = COLOR_ORANGE, [BOUND_SMALL_GRID] = COLOR_PURPLE,
        [BOUND_LATENCY] = COLOR_RED};
    const double least = 1e-3; // lower shares are drawn here
    const struct kernels kernels = pick_kernels(profile, MOST_KERNELS);
    *chart = (struct chart){.kind = CHART_LINES,
                            .scattered = true,
                            .title = "The kernels on the card's roofline",
                            .subtitle = "Under the slope the memory is the limit, and under the level roof the "
                                        "arithmetic. A kernel far below both has another bound.",
                            .x = {"arithmetic for each byte, where 1 is the card's balance", UNIT_NUMBER, true},
                            .y = {"share of the peak of its arithmetic", UNIT_FRACTION, true}};
    double left = 0.1, right = 10;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct use *use = &kernels.items[i].use;
        const double y = fmin(fmax(fmax(use->tensor, use->arithmetic), least), 1), x = y / fmax(use->memory, least);
        left = fmin(left, x);
        right = fmax(right, x);
        add_mark(chart, (struct chart_mark){.series = solid_series(chart, bound_names[use->bound], colors[use->bound]),
                                            .x = x,
                                            .value = {y, NAN, NAN},
                                            .label = i < 4 ? shorten_name(kernels.labels[i], NAME_BYTES / 2) : NULL,
                                            .hover = phrase("%s: %s of the GPU's time, at %s", kernels.labels[i],
                                                            format_percent(kernels.items[i].gpu_share),
                                                            describe_useful_share(use))});
    }
    const double corners[] = {left, 1, right};
    for (EACH(x, corners, GT_COUNT(corners)))
        add_mark(chart, (struct chart_mark){.series = find_series_for(chart, (struct series){"roof", COLOR_GREY, true}),
                                            .x = *x,
                                            .value = {fmin(*x, 1), NAN, NAN}});
}
