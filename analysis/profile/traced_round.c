// Reads the trace of a traced round of `gputime run`, and adds the `device` clock and the profiles to the run's cases.
// The benchmark marks each case, and each sample within it, as a range in the trace.
#include "profile/traced_round.h"

#include "profile/json.h"
#include "profile/parts.h"
#include "render/numbers.h"
#include "result/clocks.h"
#include "result/json.h"
#include "result/limits.h"
#include "trace/inject.h"

#include <stdlib.h>
#include <string.h>

#define SPARE_BYTES 8e6

// The samples of one case in one trace.
struct traced_case {
    const struct gt_traced_round *round;
    example_finder *find_example;
    const struct gt_trace *trace;
    const struct gt_trace_range *range;
    const struct gt_trace_range *samples[GT_MAX_STORED_SAMPLES];
    double device_us[GT_MAX_STORED_SAMPLES];
    size_t count;
    json_int_t flags;
    const struct gt_case *entry; // the case so far
    double l2_bytes;
    bool has_work, has_gaps, has_conditional_graph;
};

static struct span span_of_sample(const struct gt_trace *trace, const struct gt_trace_range *sample) {
    return span_between(trace, FIRST_DEVICE_USED, sample->start_ns, sample->end_ns);
}

// `device` is the time in which at least one of the sample's kernels and copies was running.
static void measure_sample(struct traced_case *traced, const struct gt_trace_range *sample) {
    const size_t level = pool_level();
    const struct span span = span_of_sample(traced->trace, sample);
    traced->samples[traced->count] = sample;
    traced->device_us[traced->count++] = to_us(periods_within_ns(&span.busy, 0, INT64_MAX));
    traced->has_work |= span.work_count > 0;
    traced->has_gaps |= span.untimed_count > 0;
    traced->has_conditional_graph |= span_has_conditional_graph(&span, traced->range->start_ns);
    drain_pool(level);
}

static void measure_samples(struct traced_case *traced) {
    const struct gt_trace *trace = traced->trace;
    const struct gt_trace_range *end = trace->ranges + trace->range_count;
    for (const struct gt_trace_range *range = traced->range + 1; range < end; range++) {
        if (range->start_ns >= traced->range->end_ns || traced->count == GT_COUNT(traced->samples)) break;
        if (range->end_ns && strcmp(trace->names[range->name], GT_SAMPLE_RANGE) == 0) measure_sample(traced, range);
    }
}

static int by_length(const void *left, const void *right) {
    const struct gt_trace_range *a = *(const struct gt_trace_range *const *)left;
    const struct gt_trace_range *b = *(const struct gt_trace_range *const *)right;
    return ORDER(a->end_ns - a->start_ns, b->end_ns - b->start_ns);
}

// Holds the bytes that the case says it needs against those that its kernels moved. Some of those may be left over from
// the kernel before, so a few megabytes prove nothing. Fewer than stated are no fault if L2 can hold the difference.
// The stated bytes are not those of a case's shortened form.
static void compare_bytes(struct profile *profile, const struct traced_case *traced) {
    const struct gt_case *entry = traced->entry;
    double moved = 0, counted_share = 0;
    for (EACH(method, profile->methods, profile->method_count)) {
        if (!(method->use.memory_bytes >= 0)) continue;
        moved += method->calls * method->use.memory_bytes;
        counted_share += method->gpu_share;
    }
    if (!(entry->bytes > 0) || counted_share < 0.95 || gt_limit_of(entry)->part == GT_LINK_PART) return;
    const char *verdict = "as much as it needs";
    if (moved > 1.25 * entry->bytes + SPARE_BYTES)
        verdict = phrase("%.1f times the bytes that it needs", moved / entry->bytes);
    else if (entry->bytes - moved > 0.1 * entry->bytes + 2 * traced->l2_bytes)
        verdict = "less than it states, by more than L2 can explain: check the case's `bytes`";
    else if (moved < 0.8 * entry->bytes)
        verdict = "less than it needs, since L2 holds the rest";
    else if (moved > 1.25 * entry->bytes)
        return;
    REMARK(profile, "It moves %s. The counters saw %s, and the case states %s.", verdict, format_size(moved),
           format_size(entry->bytes));
}

// A case's profile is made from one sample, that of median length. A mean over samples would not give a table, a budget
// and a timeline that agree with each other. False if there is no memory.
static bool make_profile(struct gt_case *entry, struct traced_case *traced) {
    const bool serialized = traced->round->serialized;
    if (!(traced->flags & GT_PROFILE) || (traced->entry->profile != NULL) != serialized) return true;
    qsort(traced->samples, traced->count, sizeof(const struct gt_trace_range *), by_length);
    const struct span span = span_of_sample(traced->trace, traced->samples[(traced->count - 1) / 2]);
    if (!span.work_count) return true;
    struct profile profile = serialized ? profile_from_json(traced->entry->profile) : profile_sample(&span);
    if (serialized) add_serialized_times(&profile, &span);
    if (serialized && !(traced->flags & GT_PROFILE_BRIEFLY)) compare_bytes(&profile, traced);
    add_examples(&profile, traced->find_example);
    entry->profile = serialized ? json_deep_copy(traced->entry->profile) : json_object();
    return json_object_update(entry->profile, profile_to_json(profile)) == 0;
}

static bool read_case(struct gt_result *found, struct gt_case *entry, struct traced_case *traced) {
    const struct gt_trace *trace = traced->trace;
    measure_samples(traced);
    if (trace->dropped_records || !trace->complete || traced->has_gaps)
        return gt_result_warn(found, "%s lacks a traced round, because %s", entry->id,
                              trace->dropped_records ? "CUPTI dropped records" : "its trace is incomplete");
    if (traced->has_conditional_graph)
        return gt_set_text(&entry->note, "no device time: CUPTI may not record every pass of a graph's WHILE node");
    if (!traced->has_work) return true;
    return (traced->round->serialized || traced->flags & GT_PROFILE_BRIEFLY ||
            gt_series_add_round(&entry->clocks, GT_CLOCK_DEVICE, traced->device_us, traced->count)) &&
           make_profile(entry, traced);
}

static bool read_trace(const struct gt_traced_round *round, const struct gt_trace *trace,
                       const struct gt_result *so_far, example_finder *find_example, struct gt_result *found) {
    for (size_t i = 0, level = pool_level(); i < trace->range_count; i++, drain_pool(level)) {
        const char *name = trace->names[trace->ranges[i].name];
        const json_t *flags = json_object_get(round->cases, name);
        const struct gt_case *earlier = flags ? gt_result_find(so_far, name) : NULL;
        if (!earlier || gt_result_find(found, name)) continue;
        struct gt_case *entry = gt_result_add_case(found, name);
        struct traced_case traced = {.round = round,
                                     .find_example = find_example,
                                     .trace = trace,
                                     .range = &trace->ranges[i],
                                     .flags = json_integer_value(flags),
                                     .entry = earlier,
                                     .l2_bytes = gt_json_get_number(so_far->machine, "l2_bytes")};
        if (!entry || !read_case(found, entry, &traced)) return false;
    }
    return !trace->counters_problem || gt_result_warn(found, "%s", describe_counters_problem(trace));
}

bool read_traced_round(const struct gt_traced_round *round, const struct gt_result *so_far,
                       example_finder *find_example, struct gt_result *found, struct gt_error *error) {
    struct gt_trace_set traces;
    if (!gt_trace_set_read(&traces, round->folder.text, error)) return false;
    bool is_read = traces.count > 0 || gt_error_set(error, "the traced process left no trace");
    for (size_t i = 0; i < traces.count && is_read; i++) {
        const struct gt_trace *trace = &traces.items[i];
        if (trace->problem && !trace->call_count)
            is_read = gt_error_set(error, "%s", trace->names[trace->problem]);
        else if (!read_trace(round, trace, so_far, find_example, found))
            is_read = gt_error_set(error, "the trace does not fit in memory");
    }
    gt_trace_set_free(&traces);
    return is_read;
}
