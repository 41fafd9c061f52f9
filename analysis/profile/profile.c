// Puts a profile together, for one traced sample or for each GPU of a traced process. For a process it first decides
// which part of the trace to cover: without start-up, and only the loop if there is one.
#include "profile/profile.h"

#include "profile/parts.h"
#include "profile/spans/ranges.h"
#include "profile/steps/steps.h"
#include "render/numbers.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MANY_LOADS = 20, // so many first launches before the loop mean that a compiler was tuning kernels
    MOST_STRAY_WORK = 8,
};

static struct profile new_profile(void) {
    return (struct profile){
        .startup_us = NAN, .afterwards_us = NAN, .steps = NAN, .warm_up_steps = NAN, .waiting_us = NAN, .work_us = NAN};
}

// Fills in the time budget, the diagnoses and the bottleneck.
static void explain_time(struct profile *profile, const struct span *span) {
    int64_t parts_ns[BUDGET_PARTS], wall_ns = 0;
    split_budget(span, span->lines, parts_ns);
    for (size_t part = 0; part < BUDGET_PARTS; part++) {
        profile->budget.parts_us[part] = to_us(parts_ns[part]);
        if (part != BUDGET_LOADING) wall_ns += parts_ns[part];
    }
    profile->budget.wall_us = to_us(wall_ns);
    for (EACH(call, span->calls, span->call_count)) profile->traced_calls += span_holds(span, call);
    for (EACH_WORK(work, span)) profile->traced_graph_nodes += work->in_graph;
    diagnose(profile, span);
    find_stretches(profile, span);
    name_bottleneck(profile, span);
    if (span->trace->is_imported) profile->untraced_us = profile->budget.wall_us; // its profiler's cost is not known
}

struct profile profile_sample(const struct span *sample) {
    struct profile profile = new_profile();
    tabulate_methods(&profile, sample);
    excerpt_timeline(&profile, sample);
    explain_time(&profile, sample);
    return profile;
}

static int64_t loop_end_ns(const struct span *span, const struct loop *loop) {
    struct span until = *span;
    until.work_count = loop->end;
    const int64_t end_ns = end_of_work_ns(&until);
    const int64_t next_ns = loop->end < span->work_count ? span->work[loop->end]->start_ns : end_ns;
    return earlier(end_ns, later(next_ns, span->work[loop->end - 1]->end_ns));
}

// Narrows the span to the program's loop, since what lies before and after it would distort the figures per step. False
// if most of the GPU's real work lies outside the loop, unless the user has named the step.
static bool narrow_to_loop(struct profile *profile, struct span *working, const struct span *whole,
                           const struct loop *loop, bool is_named) {
    size_t first = loop->starts[loop->warm_up_count], end = loop->end, loads = 0;
    int64_t start_ns = whole->work[first]->queued_ns, end_ns = loop_end_ns(whole, loop);
    const int64_t length_ns = end_ns - start_ns;
    // The little that a program does around its loop stays in, so that the table of a simple program is complete.
    if (!loop->warm_up_count && start_ns - whole->work[0]->queued_ns < length_ns / 20 && first <= MOST_STRAY_WORK) {
        start_ns = whole->work[0]->queued_ns;
        first = 0;
    }
    if (working->end_ns - end_ns < length_ns / 20 && whole->work_count - end <= MOST_STRAY_WORK) {
        end_ns = working->end_ns;
        end = whole->work_count;
    }
    for (size_t i = 0; i < first; i++) loads += whole->work[i]->call && whole->work[i]->call->loads;
    const int64_t before_ns = periods_within_ns(&whole->busy, working->start_ns, start_ns);
    const int64_t after_ns = periods_within_ns(&whole->busy, end_ns, working->end_ns);
    if (!is_named && (loads < MANY_LOADS ? before_ns : 0) + after_ns > length_ns) return false;
    if (before_ns + after_ns > length_ns / 10)
        REMARK(profile, "Outside the loop the GPU worked for another %s. --whole takes it in.",
               format_time(to_us(before_ns + after_ns)));
    *working = span_of_work(whole, first, end, start_ns, end_ns);
    return true;
}

// Whether the loop has all of the chosen work, or takes at least 80% of the span's time.
static bool fills(const struct loop *loop, const struct span *shown, const struct span *working) {
    if (shown->choice.words && loop->starts[0] == 0 && loop->end == shown->work_count) return true;
    const int64_t from_ns = later(shown->work[loop->starts[0]]->queued_ns, working->start_ns);
    const int64_t to_ns = earlier(loop_end_ns(shown, loop), working->end_ns);
    return to_ns - from_ns >= (working->end_ns - working->start_ns) / 10 * 8;
}

// A validation between epochs, say, lies within some steps and raises the mean of all.
static void remark_on_long_steps(struct profile *profile, const struct span *span, const size_t *starts, size_t count) {
    double *sizes = pooled_array(count, sizeof *sizes), long_ns = 0;
    for (size_t i = 0; i + 1 < count; i++) sizes[i] = (double)(starts[i + 1] - starts[i]);
    const double usual = count > 1 ? gsl_stats_median(sizes, 1, count - 1) : 0;
    size_t long_count = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        if ((double)(starts[i + 1] - starts[i]) < 1.5 * usual) continue;
        long_ns += distance_ns(span, starts[i], starts[i + 1]);
        long_count++;
    }
    const double all_ns = distance_ns(span, starts[0], starts[count - 1]);
    const double others_ns = (all_ns - long_ns) / (double)(count - 1 - long_count);
    if (all_ns / (double)(count - 1) > 1.1 * others_ns)
        REMARK(profile,
               "Other work, such as validation, lies between %s of the steps, and counts in the figures for a step. A "
               "step "
               "without it takes %s.",
               format_number((double)long_count), format_time(others_ns / 1e3));
}

// Sets the profile's steps, which are the loop's from `first_step` on, and its timeline. The loop was found in `shown`.
static void take_steps(struct profile *profile, const struct span *working, const struct span *shown,
                       const struct loop *loop, size_t first_step) {
    const size_t count = loop->step_count - first_step, offset = (size_t)(working->work - shown->work);
    size_t *starts = pooled_array(count, sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[i] = loop->starts[first_step + i] - offset;
    profile->steps = (double)count;
    profile->warm_up_steps = (double)first_step;
    profile->step = loop->step;
    excerpt_steps(profile, working, starts, count);
    if (!working->choice.words || working->choice.periods.count == 1)
        remark_on_long_steps(profile, working, starts, count);
    const size_t warm_up = loop->warm_up_count - first_step;
    if (warm_up && warm_up < count &&
        distance_ns(working, starts[0], starts[warm_up]) > distance_ns(working, starts[warm_up], starts[count - 1]) / 4)
        REMARK(profile, "The figures for a step include the loop's slow warm-up, which takes %s.",
               count_of(warm_up, "step"));
}

// The user has chosen what an imported trace holds, so all of its work is covered, and the whole of each ProfilerStep
// that queued some. There are figures for a step only if nearly all of that is steps.
static struct span cover_imported(struct profile *profile, const struct span *whole, const struct loop *loop) {
    const int64_t first_ns = whole->work[0]->queued_ns, last_ns = whole->work[whole->work_count - 1]->queued_ns;
    int64_t start_ns = first_ns, end_ns = end_of_work_ns(whole);
    const bool *is_step = match_names(whole->trace, "ProfilerStep#*");
    for (EACH(range, whole->trace->ranges, whole->trace->range_count)) {
        if (!is_step[range->name] || range->end_ns < first_ns || range->start_ns > last_ns) continue;
        start_ns = earlier(start_ns, range->start_ns);
        end_ns = later(end_ns, range->end_ns);
    }
    const struct span working = span_part(whole, start_ns, end_ns);
    double all_ns = 0, in_steps_ns = 0;
    for (size_t i = 0; loop->step && i < whole->work_count; i++) {
        all_ns += work_ns(whole->work[i]);
        if (i >= loop->starts[loop->warm_up_count] && i < loop->end) in_steps_ns += work_ns(whole->work[i]);
    }
    const struct span own = span_part(whole, first_ns, end_of_work_ns(whole));
    if (loop->step && !loop->warm_up_count && in_steps_ns >= 0.95 * all_ns && fills(loop, whole, &own)) {
        take_steps(profile, &working, whole, loop, 0);
        return working;
    }
    excerpt_timeline(profile, &working);
    if (loop->step)
        REMARK(profile, "The trace holds more than a steady loop, such as a warm-up or work that was queued before "
                        "recording began, so there are no figures for a step. --step NAME covers only the loop.");
    return working;
}

// Returns the part of `shown` that the profile covers, and sets the steps and the timeline.
static struct span choose_stretch(struct profile *profile, const struct span *shown, const struct span *whole,
                                  const struct scope *scope) {
    const struct loop loop = find_loop_in_part(shown, whole, scope->step);
    if (shown->trace->is_imported && !shown->choice.words && !scope->step) return cover_imported(profile, shown, &loop);
    const bool is_all = shown->choice.words || scope->whole;
    struct span working = *shown;
    if (!shown->choice.words)
        working =
            span_part(shown, is_all ? shown->work[0]->queued_ns : end_of_startup_ns(shown), end_of_work_ns(shown));
    const bool loops = loop.step_count && (is_all ? scope->step || fills(&loop, shown, &working)
                                                  : narrow_to_loop(profile, &working, shown, &loop, scope->step));
    if (loops && loop.step)
        take_steps(profile, &working, shown, &loop, is_all ? 0 : loop.warm_up_count);
    else
        excerpt_timeline(profile, working.work_count ? &working : shown);
    if (loops && !loop.step)
        REMARK(profile, "One loop lies inside another, and either may be the step, so there are no figures for a step. "
                        "Name a range or a line of it with --step.");
    return working;
}

// Leaves the profile with a wall time but no time budget. The text that says why takes the place of the bottleneck.
static void withhold_budget(struct profile *profile, const struct span *working, const char *bottleneck) {
    for (size_t part = 0; part < BUDGET_PARTS; part++)
        if (part != BUDGET_LOADING) profile->budget.parts_us[part] = NAN;
    profile->budget.wall_us = to_us(working->end_ns - working->start_ns -
                                    periods_within_ns(&working->left_out, working->start_ns, working->end_ns));
    profile->untraced_us = profile->gain_us = profile->traced_calls = profile->traced_graph_nodes = NAN;
    profile->timeline = (struct timeline){0};
    profile->bottleneck = bottleneck;
}

// For a GPU that another process also used. Its time is hidden inside this process's kernels, waits and idle time, and
// cannot be told from them, so only the counts are kept.
static void withhold_times(struct profile *profile, const struct span *working, const char *evidence) {
    profile->shared = true;
    profile->step = NULL;
    for (EACH(method, profile->methods, profile->method_count)) {
        method->gpu_us = method->cpu_us = method->gpu_share = NAN;
        method->use = unknown_use;
    }
    withhold_budget(profile, working,
                    phrase("This GPU was shared: %s. The other's turns would count as this one's time, so there are no "
                           "kernel times, time budget or gains. Profile one process on a GPU of its own.",
                           evidence));
}

bool profile_has_budget(const struct profile *profile) {
    return !isnan(profile->budget.parts_us[BUDGET_KERNELS]);
}

static void add_gpu(struct process_profile *process, const struct span *whole, const struct gt_trace_set *all,
                    struct choice choice, const struct scope *scope) {
    warn_of_lost_work(process, whole);
    const struct span shown = choice.words ? span_choose(whole, choice) : *whole;
    if (!shown.work_count) return;
    APPEND(process->gpus, process->gpu_count, new_profile());
    struct profile *profile = &process->gpus[process->gpu_count - 1];
    const struct span working = choose_stretch(profile, &shown, whole, scope);
    profile->device = whole->device;
    profile->gpu = whole->gpu ? whole->trace->names[whole->gpu->name] : NULL;
    profile->scope = choice.words;
    const struct sharing sharing = find_sharing(&shown, &working, all);
    if (sharing.evidence) profile->steps = profile->warm_up_steps = NAN; // the warm-up is told by its times
    // Without steps, the calls of start-up stay in the table, as long as that brings in no kernel or copy.
    const bool is_all = sharing.evidence || (isnan(profile->steps) && working.work_count == shown.work_count);
    tabulate_methods(profile, is_all ? &shown : &working);
    if (sharing.remark) APPEND(profile->remarks, profile->remark_count, sharing.remark);
    if (!sharing.evidence) tabulate_owners(profile, &working);
    if (sharing.evidence)
        withhold_times(profile, &working, sharing.evidence);
    else if (whole->trace->dropped_records)
        withhold_budget(profile, &working,
                        "Work that CUPTI dropped would count as idle time, so there is no time budget, and no gains.");
    else if (!whole->trace->call_count)
        withhold_budget(
            profile, &working,
            "The trace has no CUDA calls, which would say why the GPU was idle. So there is no time budget, "
            "and there are no operators, diagnoses or gains.");
    else
        explain_time(profile, &working);
    profile->startup_us = to_us(working.start_ns - shown.start_ns) + profile->budget.parts_us[BUDGET_LOADING];
    if (!choice.words) profile->startup_us += to_us(periods_within_ns(&working.left_out, 0, INT64_MAX));
    profile->afterwards_us = to_us(shown.end_ns - working.end_ns);
}

// The lowest device number, from `least` on, that has work. UINT32_MAX if there is none.
static uint32_t next_device(const struct gt_trace *trace, uint32_t least) {
    uint32_t next = UINT32_MAX;
    for (EACH(work, trace->work, trace->work_count))
        if (work->device >= least && work->device < next) next = work->device;
    return next;
}

struct process_profile profile_process(const struct gt_trace *trace, const struct gt_trace_set *all,
                                       const struct code_line *lines, const struct scope *scope) {
    struct process_profile process = {.program = trace->names[trace->program],
                                      .process_id = trace->process_id,
                                      .traced_calls = (double)trace->call_count};
    warn_of_gaps(&process, trace);
    const struct choice choice = choose_periods(trace, scope);
    for (uint32_t id = next_device(trace, 0); id != UINT32_MAX; id = next_device(trace, id + 1)) {
        struct span whole = span_between(trace, id, trace->start_ns, trace->end_ns);
        whole.lines = lines;
        add_gpu(&process, &whole, all, choice, scope);
    }
    warn_of_counters(&process, trace, all);
    if (choice.words && trace->work_count && !process.gpu_count)
        WARN(&process, "None of its kernels and copies is in %s. Without --range, --whole shows them all.",
             choice.words);
    return process;
}
