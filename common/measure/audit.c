// The audits for GPU work that escapes the timed stream, for work that is skipped when its output is already there, for
// attached profilers, and for uneven calls. Each raises a doubt, or changes how the case is sampled.
#include "measure/audit.h"

#include "base/clock.h"
#include "base/text.h"
#include "measure/first_calls.h"
#include "measure/outputs.h"
#include "result/doubts.h"
#include "trace/environment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    TOO_SLOW_US = 1000000, // a call that takes longer is not run again for an audit
    EXTRA_CALLS_US = 3000,
    TAIL_TRIES = 3,
    REUSE_TRIES = 8,
    MAX_WINDOW_CALLS = 16384,
    BETWEEN_WINDOWS_US = 200000, // a shared host can pause a process again and again for tens of milliseconds
};

// ---- GPU work that escapes the timed stream ----

// A tail is the GPU time of work that runs after the timed stream has finished. Noise can only lengthen it, so this
// returns the shortest of a few tries, and stops at one within `enough_us`. NaN if the gate stalls.
static double least_tail_us(const struct gt_sampler *sampler, enum gt_tail tail, double enough_us) {
    double least_us = gt_take_tail_us(sampler, tail);
    for (int tries = 1; tries < TAIL_TRIES && !(least_us <= enough_us); tries++)
        least_us = fmin(least_us, gt_take_tail_us(sampler, tail));
    return least_us;
}

// The longest tail that still means that no work escaped: an empty kernel's tail, plus noise and a timer tick. The
// empty kernel's is capped, since other threads' work may have lengthened it.
static double usual_tail_us(const struct gt_sampler *sampler) {
    const struct gt_sampler empty = gt_empty_sampler(sampler);
    return fmin(least_tail_us(&empty, GT_TAIL_BEHIND_GATE, 0), sampler->running->place.other_devices ? 30 : 6) + 1.5 +
           gt_gpu_tick_ns(sampler->running->gpu) / 1000;
}

// Whether a tail appears even when the host only sleeps in place of the call, which means that other threads queue
// work. Two tries of three must show it, since one may be left over from an earlier call.
static bool has_work_without_call(const struct gt_sampler *sampler, enum gt_tail tail, double sleep_us,
                                  double usual_us) {
    const struct gt_sampler idle = gt_own_sampler(sampler, gt_sleep_us, &sleep_us);
    int with_work = 0, without = 0;
    while (with_work < 2 && without < 2) ++*(gt_take_tail_us(&idle, tail) <= usual_us ? &without : &with_work);
    return with_work == 2;
}

// Whether the call leaves a tail after each of three different delays. Another thread may happen to queue work just as
// the call is made, sample after sample, but not once the call's moment shifts.
static bool always_leaves_tail(struct gt_sampler sampler, double usual_us) {
    for (int wait = 0; wait < 3; wait++) {
        sampler.gathering_us = 3000 * wait;
        if (!(least_tail_us(&sampler, GT_TAIL_BEHIND_GATE, usual_us) > usual_us)) return false;
    }
    return true;
}

// While other threads keep the GPU busy, a sample can wait only for the timed stream. If the call puts work on any
// other stream, that work goes untimed, so the case gets the doubt `escaped-stream`.
static void audit_beside_background(struct gt_sampler *sampler, struct gt_sampler *brief, double usual_us) {
    brief->behaviour = sampler->behaviour |= GT_HAS_BACKGROUND;
    gt_note("other threads keep the GPU busy, so only the timed stream and those that rejoin it are waited for");
    if (brief->flags & (GT_NO_GATE | GT_GATED_ONLY) || sampler->behaviour & GT_STALLS_GATE) return;
    if (!always_leaves_tail(*brief, usual_us) ||
        has_work_without_call(sampler, GT_TAIL_BEHIND_GATE, gt_logged_quantile(sampler->log, GT_SUBMIT_ROW, 0.5),
                              usual_us))
        return;
    sampler->has_uncovered_work = true;
    gt_need_memory(gt_add_doubt(sampler->running->entry, GT_ESCAPED_STREAM,
                                "it is on another stream, where it cannot be told from other threads' work"));
}

// Looks for work on streams that do not rejoin the timed one, for work queued after the call has returned, and for
// other threads' work. `brief` is the sampler with the case's shortened run, if it has one.
static void audit_streams(struct gt_sampler *sampler, struct gt_sampler *brief) {
    const double usual_us = usual_tail_us(sampler);
    const bool only_gates = sampler->flags & GT_GATED_ONLY; // `gated` covers every stream anyway
    const bool can_gate = !(brief->flags & GT_NO_GATE) && !(sampler->behaviour & GT_STALLS_GATE);
    const double late_us = only_gates ? 0 : least_tail_us(brief, GT_TAIL_QUEUED_LATE, usual_us);
    double tail_us = only_gates ? 0 : can_gate ? least_tail_us(brief, GT_TAIL_BEHIND_GATE, usual_us) : (double)NAN;
    if (isnan(tail_us)) tail_us = least_tail_us(brief, GT_TAIL_AFTER_RUN, usual_us);
    // Looking for other threads' work takes 4 ms, so a benchmark of many small cases does it only after a tail.
    const bool may_have_background =
        sampler->is_only_round || sampler->running->task || !(late_us <= usual_us) || tail_us > usual_us;
    if (may_have_background && has_work_without_call(sampler, GT_TAIL_OF_ALL, 0, usual_us)) {
        audit_beside_background(sampler, brief, usual_us);
        return;
    }
    if (late_us > usual_us) {
        sampler->has_uncovered_work = true;
        gt_need_memory(gt_add_doubt(sampler->running->entry, GT_ESCAPED_STREAM,
                                    "another thread queued %s of it after the call had returned",
                                    gt_format_us(late_us).text));
    }
    if (!(tail_us > usual_us)) return;
    sampler->behaviour |= GT_LEAVES_STREAM;
    sampler->was_seen_leaving = !sampler->running->place.other_devices;
    if (sampler->was_seen_leaving)
        gt_note(
            "some of its work is on a stream that does not rejoin the timed one, so the events wait for every stream");
}

// ---- Work that is skipped when its output is already there ----

// Wiping an output and rewriting it unchanged both read and write every byte, so they leave the caches alike.
static double time_after_rewriting_us(const struct gt_sampler *brief, bool wipe, unsigned clocks) {
    gt_rewrite_outputs(brief->running, wipe);
    const struct gt_sample sample = gt_take_sample(brief, clocks);
    return sample.stalled ? (double)NAN : sample.us[clocks ? GT_GATED_ROW : GT_WALL_ROW];
}

// Raises `reused-output` if the call is slower after its outputs are wiped than after they are kept. The order of the
// two alternates, so that work which is slow on every second call is not mistaken for reuse.
static void audit_reuse(struct gt_sampler *sampler, const struct gt_sampler *brief, bool can_gate) {
    const unsigned clocks = can_gate ? GT_BEHIND_GATE : 0;
    double wiped_us[REUSE_TRIES], kept_us[REUSE_TRIES];
    int spare_misses = sampler->run_us < GT_LONG_RUN_US;
    for (int i = 0; i < REUSE_TRIES; i++) {
        if (i % 2) kept_us[i] = time_after_rewriting_us(brief, false, clocks);
        wiped_us[i] = time_after_rewriting_us(brief, true, clocks);
        if (i % 2 == 0) kept_us[i] = time_after_rewriting_us(brief, false, clocks);
        if (!(wiped_us[i] > (can_gate ? 1.1 : 1.25) * kept_us[i] + 1.5) && spare_misses-- == 0) return;
    }
    sampler->behaviour |= GT_NEEDS_WIPING;
    gt_need_memory(gt_add_doubt(
        sampler->running->entry, GT_REUSED_OUTPUT, "%s, against %s once it is wiped, as it was for these times",
        gt_format_us(gt_median(kept_us, REUSE_TRIES)).text, gt_format_us(gt_median(wiped_us, REUSE_TRIES)).text));
}

// For gt_audit_evenness, since a long call may be rare.
static void log_more_calls(const struct gt_sampler *sampler) {
    const struct gt_stopping_rule extra_calls = {2, GT_MAX_LOGGED_CALLS / 2, EXTRA_CALLS_US, 10 * EXTRA_CALLS_US};
    size_t calls = 0;
    for (const double started_us = gt_now_us(); gt_wants_more(extra_calls, calls, started_us); calls++)
        gt_take_sample(sampler, 0);
}

void gt_audit_behaviour(struct gt_sampler *sampler) {
    if (sampler->running->place.other_devices) sampler->behaviour |= GT_LEAVES_STREAM;
    // Assume the worst of a call that is too slow to audit. Waiting for every stream and wiping the outputs cost
    // nothing beside seconds of work.
    if (sampler->run_us > TOO_SLOW_US) {
        sampler->behaviour |= GT_LEAVES_STREAM | GT_NEEDS_WIPING;
        return;
    }
    struct gt_sampler brief = *sampler;
    brief.log = NULL;
    if (sampler->warm_up) {
        brief.run = sampler->warm_up;
        brief.flags |= GT_NO_GATE; // the shortened run may wait for the GPU where `run` does not
    }
    struct gt_gpu *gpu = sampler->running->gpu;
    const bool can_fence = !(sampler->flags & GT_CPU) && !gt_gpu_launches_block(gpu) && gt_gpu_can_fence(gpu);
    if (can_fence) audit_streams(sampler, &brief);
    if (sampler->running->outputs)
        audit_reuse(sampler, &brief, can_fence && gt_can_gate(&brief) && !(sampler->behaviour & GT_STALLS_GATE));
    if (!sampler->warm_up && !(sampler->flags & GT_GATED_ONLY) && sampler->run_us <= GT_LONG_RUN_US)
        log_more_calls(sampler);
}

// ---- Tools that change the times ----

static const char *attached_tool(const struct gt_sampler *sampler) {
    const struct gt_task *task = sampler->running->task;
    const char *injected = getenv(GT_CUDA_INJECTION_VARIABLE);
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, "NV_SANITIZER_", strlen("NV_SANITIZER_")) == 0) return "compute-sanitizer";
        if (strncmp(*variable, "NV_NSIGHT_INJECTION_", strlen("NV_NSIGHT_INJECTION_")) == 0) return "Nsight Compute";
    }
    if (task && task->interpreter.is_profiled) return "the framework's profiler";
    return injected && *injected && !sampler->is_traced ? "a profiler, through " GT_CUDA_INJECTION_VARIABLE : NULL;
}

void gt_audit_tools(const struct gt_sampler *sampler) {
    const struct gt_running *running = sampler->running;
    const char *tool = attached_tool(sampler);
    if (tool) gt_need_memory(gt_add_doubt(running->entry, GT_INSTRUMENTED, "%s", tool));
    if (running->gpu && gt_gpu_is_under_mps(running->gpu))
        gt_need_memory(gt_add_doubt(running->entry, GT_UNDER_MPS, "%s", ""));
}

// ---- Uneven calls ----

struct spread {
    double typical_us, longest_us, mean_us;
    size_t count;
};

// The typical call lies just below the median, so that it is a short one even where every second call is long.
static struct spread spread_of(double *calls_us, size_t count) {
    struct spread spread = {.count = count};
    for (size_t i = 0; i < count; i++) {
        spread.mean_us += calls_us[i] / (double)count;
        spread.longest_us = fmax(spread.longest_us, calls_us[i]);
    }
    spread.typical_us = gt_quantile(calls_us, count, 0.45);
    return spread;
}

static bool hides_cost(double mean_us, double typical_us) {
    return mean_us > 1.5 * typical_us + 1;
}

// A call's `wall` time, or its CPU time if the thread was preempted during it.
static double time_call_us(const struct gt_sampler *sampler) {
    struct rusage before = {0}, after = {0};
    getrusage(RUSAGE_THREAD, &before);
    const struct gt_sample sample = gt_take_sample(sampler, GT_CPU_CLOCKS);
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_nivcsw == before.ru_nivcsw ? sample.us[GT_WALL_ROW]
                                               : fmin(sample.us[GT_WALL_ROW], sample.us[GT_CPU_BUSY_ROW]);
}

// Tells long calls that recur from a chance pause, by watching further calls for 16 times the longest seen. Long calls
// that are frequent enough to matter come five times in that window. The mean is over whole cycles, from the first long
// call to the last. It is NaN unless it stays high with the longest call left out.
static struct spread watch_pattern(const struct gt_sampler *sampler, double longest_us, double *calls_us) {
    const double window_us = fmin(fmax(16 * longest_us, 5000), 10e6);
    const struct gt_stopping_rule limit = {0, MAX_WINDOW_CALLS, 4 * window_us, 0}; // a busy host needs up to 4x
    size_t count = 0, long_calls = 0, first = 0, last = 0;
    for (double started_us = gt_now_us(), seen_us = 0; seen_us < window_us && gt_wants_more(limit, count, started_us);
         count++)
        seen_us += calls_us[count] = time_call_us(sampler);
    const double typical_us = spread_of(calls_us, count).typical_us;
    for (size_t i = 0; i < count; i++) {
        if (calls_us[i] <= 2 * typical_us + 1) continue;
        if (long_calls++ == 0) first = i;
        last = i;
    }
    struct spread cycles = spread_of(calls_us + first + 1, last - first);
    cycles.typical_us = typical_us;
    const double excess_us = (cycles.mean_us - typical_us) * (double)(last - first) - (cycles.longest_us - typical_us);
    // Without the longest call there is a cycle fewer.
    const double calls = (double)(last - first) * (1 - 1 / fmax((double)long_calls - 1, 2));
    if (long_calls < 4 || !hides_cost(typical_us + excess_us / calls, typical_us)) cycles.mean_us = NAN;
    return cycles;
}

size_t gt_audit_evenness(const struct gt_sampler *sampler) {
    // Work that was taken for long by its first call has had few calls, and may be short but for one in many.
    if (sampler->run_us > GT_LONG_RUN_US && gt_logged_quantile(sampler->log, GT_WALL_ROW, 0.5) < GT_LONG_RUN_US / 10.0)
        log_more_calls(sampler);
    double walls_us[GT_MAX_LOGGED_CALLS];
    size_t count = 0;
    // A later round has logged its first call too, which loads kernels and libraries and does not recur.
    for (size_t i = !sampler->is_first_round; i < sampler->log->count; i++)
        if (!isnan(sampler->log->calls[i].us[GT_WALL_ROW])) walls_us[count++] = sampler->log->calls[i].us[GT_WALL_ROW];
    const struct spread seen = spread_of(walls_us, count);
    if (!hides_cost(seen.mean_us, seen.typical_us)) return 0;
    double *calls_us = gt_host_memory(MAX_WINDOW_CALLS * sizeof *calls_us);
    if (isnan(watch_pattern(sampler, seen.longest_us, calls_us).mean_us)) return 0;
    for (const double started_us = gt_now_us(); gt_now_us() - started_us < BETWEEN_WINDOWS_US;)
        gt_take_sample(sampler, 0);
    const struct spread again = watch_pattern(sampler, seen.longest_us, calls_us);
    if (isnan(again.mean_us)) return 0;
    gt_report(GT_METRIC_MEAN, again.mean_us);
    gt_need_memory(gt_add_doubt(sampler->running->entry, GT_UNEVEN_CALLS,
                                "the mean is %s by `wall`, and a typical call takes %s",
                                gt_format_us(again.mean_us).text, gt_format_us(again.typical_us).text));
    return again.count;
}
