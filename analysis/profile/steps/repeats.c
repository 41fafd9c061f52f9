// Marks the steps of a loop by the order of its kernels and copies alone.
//
// All the work between one launch of a kernel and its next launch from the same place is a candidate for a step.
// Candidates are compared by the sum of their work's hashes, which is the same wherever in the step they begin. A
// candidate's time is its count times the geometric mean of its lengths, which a few long pauses, as for an autotuner's
// compiler, hardly move. Loops nest, as layers, steps and epochs do, so several candidates may each fill the time.
#include "profile/spans/ranges.h"
#include "profile/spans/tally.h"
#include "profile/steps/steps.h"

#include <math.h>

enum {
    LEAST_STEPS = 10,
    LEAST_OUTER_REPEATS = 3,
    MOST_LAYERS = 128,
    MOST_CANDIDATES = 100000, // a program that never repeats itself must not fill the memory
};

#define REGULAR_SHARE 0.7 // a kernel opens a loop only if the same work follows it in this share of its launches
#define MINOR_SHARE 0.03  // of the GPU's time: an outer loop with less work of its own only logs or checks

uint64_t identify(const struct gt_trace_work *work) {
    const struct gt_trace_call *origin = work->origin;
    return scramble(scramble((uint64_t)work->name << 8 | work->kind) +
                    (origin ? (uint64_t)origin->module << 32 | origin->site : 0)) |
           1;
}

// The hash of each piece of work, or 0 if one call of the program queued it together with the piece before. That is so
// in a graph, and in a function that JAX has compiled.
static const uint64_t *identify_calls(const struct span *span) {
    uint64_t *ids = pooled_array(span->work_count, sizeof *ids);
    const size_t level = pool_level();
    const struct nesting nesting = nest_ranges(span->trace);
    const bool *is_jitted = match_names(span->trace, "XlaModule:*");
    const void *last = NULL;
    struct ranges_around around;
    for (size_t i = 0; i < span->work_count; i++) {
        const struct gt_trace_work *work = span->work[i];
        const struct gt_trace_range *function = NULL;
        find_ranges_around(&around, &nesting, work);
        for (size_t k = around.captured_count; k < around.count; k++)
            if (is_jitted[around.items[k]->name]) function = around.items[k];
        const void *call = function ? (const void *)function : work->call;
        if (call && call != last) ids[i] = function ? scramble(function->name) | 1 : identify(work);
        if (call) last = call;
    }
    drain_pool(level);
    return ids;
}

struct search {
    const struct span *span;
    const uint64_t *ids;
    struct tally kinds, candidates;
};

static size_t count_of_kind(struct search *search, uint64_t id) {
    return tally_find(&search->kinds, id)->count;
}

static void rank_candidates(struct search *search) {
    uint64_t sum = 0;
    size_t last_load = 0;
    for (size_t i = 0; i < search->span->work_count && search->candidates.used + search->kinds.used < MOST_CANDIDATES;
         i++) {
        const uint64_t id = search->ids[i];
        if (!id) continue;
        // A kind's `first` keeps `sum` at its last launch, and `last` that launch's position.
        struct tally_entry *kind = tally_add(&search->kinds, id, 0);
        if (kind->count > 1 && kind->last >= last_load) {
            struct tally_entry *candidate = tally_add(&search->candidates, scramble(sum - kind->first) + id,
                                                      log1p(distance_ns(search->span, kind->last, i)));
            if (candidate->count == 1) candidate->first = kind->last;
            candidate->last = i;
        }
        kind->first = sum;
        kind->last = i;
        sum += id;
        if (search->span->work[i]->call->loads) last_load = i + 1;
    }
    for (EACH(entry, search->candidates.entries, search->candidates.size))
        if (entry->count) entry->total_ns = (double)entry->count * exp(entry->total_ns / (double)entry->count);
    tally_rank(&search->candidates);
}

// The innermost regular loop that repeats from `least` to `most` times and takes `least_ns` or more. Every kernel that
// an iteration launches once gives a candidate with the same content. Of those, the one whose last occurrence ends
// earliest opens the iteration.
static const struct tally_entry *find_level(struct search *search, size_t least, size_t most, double least_ns) {
    const struct tally_entry *best = NULL;
    for (EACH(entry, search->candidates.entries, search->candidates.used)) {
        const uint64_t id = search->ids[entry->last];
        if (entry->total_ns < least_ns) break;
        if (entry->count + 2 < least || entry->count > most ||
            (double)entry->count + 2 < REGULAR_SHARE * (double)count_of_kind(search, id))
            continue;
        const bool is_same_loop = best && entry->key - id == best->key - search->ids[best->last];
        if (!best || (is_same_loop ? entry->count + 1 >= best->count && entry->last < best->last
                                   : 2 * entry->count > 3 * best->count))
            best = entry;
    }
    return best;
}

// What happens within a loop's extent. The outer loop's own work is what occurs less often than the iterations.
struct contents {
    size_t iterations, exchanges; // uploads and waits
    size_t outer_kernels, outer_uploads;
    double outer_share;
};

static struct contents survey(struct search *search, const struct tally_entry *loop) {
    const struct span *span = search->span;
    struct contents contents = {0};
    const double regular = REGULAR_SHARE * (double)count_of_kind(search, search->ids[loop->last]);
    double all_ns = 0, outer_ns = 0;
    bool is_outer = false;
    for (size_t i = loop->first; i < loop->last; i++) {
        const struct gt_trace_work *work = span->work[i];
        if (search->ids[i]) is_outer = (double)count_of_kind(search, search->ids[i]) < regular;
        contents.iterations += search->ids[i] == search->ids[loop->last];
        contents.exchanges += crosses_link(work) && !is_outer;
        contents.outer_kernels += is_outer && work->kind == GT_WORK_KERNEL;
        contents.outer_uploads += is_outer && work->kind == GT_WORK_UPLOAD;
        all_ns += work_ns(work);
        outer_ns += is_outer && work->kind == GT_WORK_KERNEL ? work_ns(work) : 0;
    }
    for (const struct gt_trace_call *call = span->work[loop->first]->call; call < span->work[loop->last]->call; call++)
        contents.exchanges += call->kind == GT_CALL_SYNC;
    contents.outer_share = outer_ns / all_ns;
    return contents;
}

enum verdict {
    INNER_IS_STEP,
    INNER_IS_LAYER,
    UNCLEAR,
};

// Layers in a step look just like steps in an epoch. But a layer exchanges nothing with the host, a step has more to it
// than its layers, and a program runs more steps than its model has layers.
static enum verdict judge(struct search *search, const struct tally_entry *inner, const struct tally_entry *outer) {
    const struct contents contents = survey(search, inner);
    const size_t repeats = count_of_kind(search, search->ids[outer->last]), each = contents.iterations / repeats;
    const bool is_minor = contents.outer_share < MINOR_SHARE;
    if (contents.exchanges >= contents.iterations) return is_minor || each > MOST_LAYERS ? INNER_IS_STEP : UNCLEAR;
    if (each > MOST_LAYERS || (!contents.outer_kernels && !contents.outer_uploads)) return INNER_IS_STEP;
    const bool has_more = !is_minor || 2 * contents.outer_uploads > repeats;
    return has_more && repeats >= LEAST_STEPS && repeats > each ? INNER_IS_LAYER : UNCLEAR;
}

static bool has_kernel(const struct span *span, size_t first, size_t end) {
    while (first < end && span->work[first]->kind != GT_WORK_KERNEL) first++;
    return first < end;
}

struct marks mark_repeats(const struct span *span) {
    struct search search = {span, identify_calls(span), {0}, {0}};
    struct marks marks = {.step = "one pass through the kernels that repeat"};
    rank_candidates(&search);
    double most_ns = 0;
    for (EACH(entry, search.candidates.entries, search.candidates.used))
        if (entry->count + 2 >= LEAST_STEPS) most_ns = fmax(most_ns, entry->total_ns);
    const struct tally_entry *loop = find_level(&search, LEAST_STEPS, SIZE_MAX, most_ns / 3);
    while (loop) {
        const struct tally_entry *outer =
            find_level(&search, LEAST_OUTER_REPEATS + 1, loop->count / 2, loop->total_ns / 2);
        const bool surrounds = outer && outer->first < loop->last && loop->first < outer->last;
        const enum verdict verdict = surrounds ? judge(&search, loop, outer) : INNER_IS_STEP;
        if (verdict == UNCLEAR) marks.step = NULL;
        if (verdict != INNER_IS_LAYER) break;
        loop = outer;
    }
    for (size_t i = 0; loop && i < span->work_count; i++)
        if (search.ids[i] == search.ids[loop->last]) APPEND(marks.items, marks.count, (struct mark){i, i});
    if (marks.count >= LEAST_STEPS && has_kernel(span, 0, span->work_count)) {
        if (!has_kernel(span, marks.items[marks.count - 2].first, marks.items[marks.count - 1].first))
            return (struct marks){0}; // it only loads the weights, say
        // In a trace without lines, the uploads of the set-up look like the one that opens a step.
        while (!has_kernel(span, marks.items[0].first, marks.items[1].first)) marks.items++, marks.count--;
    }
    return marks.count >= LEAST_STEPS ? marks : (struct marks){0};
}
