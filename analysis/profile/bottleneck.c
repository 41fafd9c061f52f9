// Says what a profile's wall time is mostly due to, whether or not that is a mistake, and finds the lines between which
// the GPU waits for the host's own code.
#include "profile/parts.h"
#include "profile/patterns/patterns.h"
#include "profile/spans/tally.h"
#include "render/numbers.h"

#include <math.h>

enum {
    MOST_STRETCHES = 5,
    NAME_BYTES = 60,
    LONGEST_START_NS = 100000, // the longest that a queued kernel should take to start on an idle GPU
};

#define BUSY_SHARE 0.85     // a GPU that is busy for this share of the time is the bottleneck
#define HOST_CODE_SHARE 0.1 // host code that takes more of the wall time than this is traced to its lines
#define STRETCH_SHARE 0.02
#define UNSEEN_SHARE 0.1
#define TRACERS_SHARE 0.67 // of the idle time; with more, the rest is not worth explaining

// Adds up the GPU's idle time between each CUDA call and the next, by the source lines of the two. A call with no known
// line, such as one that records an event, does not end such a stretch. Waits for input that are diagnosed do not
// count.
void find_stretches(struct profile *profile, const struct span *span) {
    const double wall_us = profile->budget.wall_us;
    if (!span->lines || !(profile->budget.parts_us[BUDGET_HOST_CODE] > HOST_CODE_SHARE * wall_us)) return;
    struct tally tally = {0};
    const struct periods waits = profile->waiting_us > 0 ? list_input_waits(span).all : (struct periods){0};
    uint64_t after = 0;
    int64_t since_ns = span->start_ns, idle_ns = 0;
    for (EACH(call, span->calls, span->call_count)) {
        const uint32_t before = span_line(span, call).id;
        idle_ns += later(
            span_idle_ns(span, since_ns, call->start_ns) - periods_within_ns(&waits, since_ns, call->start_ns), 0);
        if (periods_within_ns(&span->left_out, since_ns, call->start_ns) || !span_holds(span, call)) after = 0;
        since_ns = later(since_ns, call->end_ns);
        if (!before) continue;
        if (after) tally_add(&tally, after << 32 | before, (double)idle_ns);
        after = span_holds(span, call) ? before : 0;
        idle_ns = 0;
    }
    tally_rank(&tally);
    for (size_t i = 0; i < tally.used && i < MOST_STRETCHES; i++) {
        const struct tally_entry *entry = &tally.entries[i];
        const struct stretch stretch = {span->lines[entry->key >> 32], span->lines[(uint32_t)entry->key],
                                        (double)entry->count, entry->total_ns / 1e3};
        if (stretch.idle_us > STRETCH_SHARE * wall_us) APPEND(profile->stretches, profile->stretch_count, stretch);
    }
}

static const char *describe_bound(const struct profile *profile, const char *symbol) {
    for (EACH(method, profile->methods, profile->method_count)) {
        const struct use *use = &method->use;
        if (!same_text(method->symbol, symbol) || !use->bound || isnan(useful_share(use))) continue;
        if (useful_share(use) >= LIMIT_SHARE)
            return phrase(" It runs at %s, so only less work or a narrower type would make it faster.",
                          describe_useful_share(use));
        return phrase(" Its bound is `%s`, and it reaches %s.", bound_names[use->bound], describe_useful_share(use));
    }
    return "";
}

static const char *name_longest_kernel(const struct profile *profile, const struct span *span) {
    struct tally tally = {0};
    double all_ns = 0;
    for (size_t i = 0; i < span->work_count; i++) {
        const struct gt_trace_work *work = span->work[i];
        if (work->kind != GT_WORK_KERNEL || work->communicates) continue;
        tally_add(&tally, work->name, work_ns(work))->last = i;
        all_ns += work_ns(work);
    }
    tally_rank(&tally);
    if (!(all_ns > 0)) return "";
    return phrase(" %s takes %s of their time.%s",
                  shorten_name(name_method(span->trace, span->work[tally.entries->last]), NAME_BYTES),
                  format_percent(tally.entries->total_ns / all_ns),
                  describe_bound(profile, span->trace->names[tally.entries->key]));
}

// The time in which the GPU was probably busy with work that the trace lacks: nothing is on record, yet a queued kernel
// did not start or a wait did not end. CUPTI does not record a kernel that another kernel launched, though the stream
// waits for it.
static double unseen_ns(const struct span *span) {
    int64_t sum_ns = 0;
    for (size_t i = 1; i < span->work_count; i++) {
        const struct gt_trace_work *before = span->work[i - 1], *work = span->work[i];
        if (work->kind != GT_WORK_KERNEL && work->kind != GT_WORK_DOWNLOAD) continue;
        if (before->kind != GT_WORK_KERNEL || before->stream != work->stream || !work->call || work->in_graph) continue;
        const int64_t queued_ns = call_waits(work->call) ? work->call->start_ns : work->call->end_ns;
        const int64_t idle_ns = span_idle_ns(span, later(before->end_ns, queued_ns), work->start_ns);
        if (idle_ns > LONGEST_START_NS) sum_ns += idle_ns;
    }
    size_t queued = 0;
    for (EACH(call, span->calls, span->call_count)) {
        while (queued < span->work_count && span->work[queued]->queued_ns < call->start_ns) queued++;
        const struct gt_trace_work *last = queued ? span->work[queued - 1] : NULL;
        if (call->kind != GT_CALL_SYNC || !last || last->kind != GT_WORK_KERNEL || !span_holds(span, call)) continue;
        const int64_t idle_ns = span_idle_ns(span, later(last->end_ns, call->start_ns), call->end_ns);
        if (idle_ns > LONGEST_START_NS) sum_ns += idle_ns;
    }
    return (double)sum_ns;
}

// If most of the GPU's idle time is what tracing adds, the bottleneck says so.
static void blame_tracer(struct profile *profile) {
    const double untraced_us = profile->untraced_us;
    const double wall_us = profile->budget.wall_us, busy_us = budget_busy_us(&profile->budget);
    if (!(busy_us < BUSY_SHARE * wall_us && wall_us - untraced_us > TRACERS_SHARE * (wall_us - busy_us))) return;
    profile->bottleneck = phrase(
        "Most of the GPU's idle time is the tracer's, which adds about %s to the wall time. Without it the GPU is idle "
        "for about %s of the time.",
        format_percent(wall_us / untraced_us - 1), format_percent(fmax(1 - busy_us / untraced_us, 0)));
}

// Waits for input are most of the idle time, or would be if the tracer did not slow the rest of the host's work.
static bool is_input_bound(const struct profile *profile) {
    const double idle_us = profile->budget.wall_us - budget_busy_us(&profile->budget);
    if (profile->waiting_us > idle_us / 2) return true;
    return profile->diagnosis_count && same_text(profile->diagnoses->id, "input-bound") &&
           profile->diagnoses->gain_us > idle_us / 2;
}

void name_bottleneck(struct profile *profile, const struct span *span) {
    static const char *const causes[BUDGET_PARTS] = {
        [BUDGET_LAUNCHING] = "the host is queueing its next piece of work",
        [BUDGET_RETURNING] = "the host is returning from a wait",
        [BUDGET_OTHER_CALLS] = "the host is in CUDA calls that queue nothing, which the table lists",
        [BUDGET_HOST_CODE] = "the host runs code of its own or of a library"};
    const double *parts_us = profile->budget.parts_us, wall_us = profile->budget.wall_us;
    const double busy = budget_busy_us(&profile->budget) / wall_us;
    size_t most = BUDGET_LAUNCHING;
    for (size_t part = most; part < BUDGET_PARTS; part++)
        if (parts_us[part] > parts_us[most]) most = part;
    const double unseen = unseen_ns(span) / 1e3 / wall_us;
    if (unseen > UNSEEN_SHARE)
        REMARK(profile,
               "For %s of the time the GPU counts as idle, yet a stream or a wait was held up after a kernel. It may "
               "have run child kernels, which CUPTI does not record, or another process. Or it waited for a callback.",
               format_percent(fmin(unseen, 1)));
    if (!(wall_us > 0))
        profile->bottleneck = "";
    else if (unseen > (1 - busy) / 2 && unseen > UNSEEN_SHARE)
        profile->bottleneck = "Most of what this budget calls idle is probably work that the trace cannot see.";
    else if (busy < BUSY_SHARE && is_input_bound(profile))
        profile->bottleneck = phrase(
            "This is input-bound: the GPU is idle for %s of the time, and for %s of that the host waits for its input.",
            format_percent(1 - busy), format_percent(fmin(profile->waiting_us / wall_us / (1 - busy), 1)));
    else if (busy < BUSY_SHARE)
        profile->bottleneck =
            phrase("The GPU is idle for %s of the time, and for %s of that %s.", format_percent(1 - busy),
                   format_percent(parts_us[most] / wall_us / (1 - busy)), causes[most]);
    else if (parts_us[BUDGET_COMMUNICATION] > fmax(parts_us[BUDGET_KERNELS], parts_us[BUDGET_COPIES]))
        profile->bottleneck =
            phrase("This is bound by communication: for %s of the time the GPU only exchanges data with other GPUs, or "
                   "waits for them to get there.",
                   format_percent(parts_us[BUDGET_COMMUNICATION] / wall_us));
    else if (parts_us[BUDGET_KERNELS] >= 2 * parts_us[BUDGET_COPIES])
        profile->bottleneck = phrase("This is GPU-bound: the GPU works for %s of the time, mostly in kernels.%s",
                                     format_percent(busy), name_longest_kernel(profile, span));
    else
        profile->bottleneck =
            phrase("This is bound by %scopies: the GPU works for %s of the time, and only copies for %s.",
                   parts_us[BUDGET_KERNELS] >= parts_us[BUDGET_COPIES] ? "kernels and " : "", format_percent(busy),
                   format_percent(parts_us[BUDGET_COPIES] / wall_us));
    if (span->lines) blame_tracer(profile);
}
