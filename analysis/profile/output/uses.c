// Shows what bounds a profile's kernels: as a table, and on the card's roofline.
#include "profile/output/print.h"

enum {
    MOST_KERNELS = 12,
    NAME_BYTES = 48,
    MOST_NAMED = 3, // of the kernels without figures
};

#define LEAST_GPU_SHARE 0.005
#define MISSED_GPU_SHARE 0.05 // a kernel with this much of the GPU's time is named if it has no figures

struct kernel {
    const struct method *method;
    const char *label;
};

struct kernels {
    struct kernel *items;
    size_t count;
    const char *missed; // names those that matter most and have no figures, or is NULL
};

// The kernels that matter and have figures. Their labels also tell them apart from those that have none.
static struct kernels pick_kernels(const struct profile *profile, size_t most) {
    size_t count = 0, missed_count = 0;
    while (count < profile->method_count && profile->methods[count].gpu_share >= LEAST_GPU_SHARE) count++;
    const char *const *labels = label_methods(profile->methods, count, NAME_BYTES);
    struct kernels picked = {0};
    for (size_t i = 0; i < count && picked.count < most; i++) {
        const struct method *method = &profile->methods[i];
        if (useful_share(&method->use) >= 0)
            APPEND(picked.items, picked.count, ((struct kernel){method, labels[i]}));
        else if (method->kind == ACTIVITY_KERNEL && method->gpu_share >= MISSED_GPU_SHARE &&
                 missed_count++ < MOST_NAMED)
            extend(&picked.missed, "; ", "%s", labels[i]);
    }
    return picked;
}

bool has_uses(const struct profile *profile) {
    return pick_kernels(profile, 1).count;
}

static const char *format_share(double share) {
    return isnan(share) ? "" : phrase("%.0f%%", 100 * fmin(share, 1));
}

void print_uses(struct page *page, const struct profile *profile, bool is_numbered) {
    const struct kernels kernels = pick_kernels(profile, page->format == FORMAT_HTML ? 4 * MOST_KERNELS : MOST_KERNELS);
    if (!kernels.count) return;
    struct table table = {0};
    bool is_any_at_limit = false;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct use *use = &kernels.items[i].method->use;
        const bool is_at_limit = useful_share(use) >= LIMIT_SHARE;
        is_any_at_limit |= is_at_limit;
        add_row(&table);
        set_text(&table, "kernel", phrase("%s%s", is_numbered ? phrase("%zu. ", i + 1) : "", kernels.items[i].label));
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
    const bool is_estimated = kernels.items->method->use.is_estimated;
    print_note(page, "%s%s",
               is_estimated
                   ? "These shares of the card's peak rates are estimated from the operators' shapes."
                   : "From the GPU's counters: the bytes that one call moves to and from memory, and shares of the "
                     "card's peak rates.",
               is_any_at_limit ? " For a kernel at the limit, only less work or a narrower type would help." : "");
    if (kernels.missed && !is_estimated)
        print_note(page, "No figures, since the counters saw too little of it alone: %s.", kernels.missed);
}

const char *explain_use_column(const char *title) {
    static const struct {
        const char *title, *meaning;
    } columns[] = {
        {"kernel", "a kernel with at least half a percent of the GPU's time, and with figures"},
        {"bound by",
         "the unit that is nearest to its peak. If none is near: small-grid for too few blocks or warps, and "
         "otherwise latency, for a kernel that mostly waits"},
        {"moves",
         "the bytes that one call reads from and writes to the GPU's memory. What a cache serves does not count"},
        {"memory", "the share of the memory's peak rate. The best kernels reach about 90%"},
        {"L2", "the same for the L2 cache"},
        {"L1", "the same for the path to L1 and shared memory, which scattered addresses and bank conflicts fill"},
        {"tensor", "the share of the time in which the tensor cores work"},
        {"arithmetic", "the same for the busiest of the other units, or for the issue of instructions"},
        {"busy", "the share of the multiprocessors that hold a warp, on average"},
    };
    for (EACH(column, columns, GT_COUNT(columns)))
        if (same_text(column->title, title)) return column->meaning;
    return NULL;
}

// Both axes are relative to the card, so one roof serves every type of arithmetic. A kernel's shapes may give only one
// of its two shares, and it then has no place.
void draw_uses(struct chart *chart, const struct profile *profile) {
    static const enum color colors[BOUND_COUNT] = {
        [BOUND_UNKNOWN] = COLOR_YELLOW, [BOUND_MEMORY] = COLOR_BLUE,       [BOUND_CACHE] = COLOR_SKY,
        [BOUND_TENSOR] = COLOR_GREEN,   [BOUND_ARITHMETIC] = COLOR_ORANGE, [BOUND_SMALL_GRID] = COLOR_PURPLE,
        [BOUND_LATENCY] = COLOR_RED};
    const double least = 1e-3; // lower shares are drawn here
    const struct kernels kernels = pick_kernels(profile, MOST_KERNELS);
    *chart = (struct chart){
        .kind = CHART_LINES,
        .scattered = true,
        .has_short_labels = true,
        .title = "The kernels on the card's roofline",
        .subtitle = "Under the slope the memory is the limit, and under the level roof the "
                    "arithmetic. A kernel far below both has another bound. Each number is a row of the table.",
        .x = {"arithmetic for each byte, where 1 is the card's balance", UNIT_NUMBER, true},
        .y = {"share of the peak of its arithmetic", UNIT_FRACTION, true}};
    double left = 0.1, right = 10;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct use *use = &kernels.items[i].method->use;
        const double arithmetic = fmax(use->tensor, use->arithmetic);
        if (isnan(arithmetic) || isnan(use->memory)) continue;
        const double y = fmin(fmax(arithmetic, least), 1), x = y / fmax(use->memory, least);
        left = fmin(left, x / 1.2); // with room for its number
        right = fmax(right, 1.2 * x);
        add_mark(chart, (struct chart_mark){.series = solid_series(chart, bound_names[use->bound], colors[use->bound]),
                                            .x = x,
                                            .value = {y, NAN, NAN},
                                            .label = phrase("%zu", i + 1),
                                            .hover = phrase("%s: %s of the GPU's time, at %s", kernels.items[i].label,
                                                            format_percent(kernels.items[i].method->gpu_share),
                                                            describe_useful_share(use))});
    }
    const double corners[] = {left, 1, right};
    for (EACH(x, corners, GT_COUNT(corners)))
        add_mark(chart, (struct chart_mark){.series = find_series_for(chart, (struct series){"roof", COLOR_GREY, true}),
                                            .x = *x,
                                            .value = {fmin(*x, 1), NAN, NAN}});
}
