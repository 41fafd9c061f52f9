// The audit for the doubt `changing-work`: it compares the times of a case's earliest calls with those of later ones.
// Only a change in time counts. The data may change, as it does under an optimizer, if the time stays the same.
#include "measure/changes.h"

#include "base/clock.h"
#include "base/text.h"
#include "measure/first_calls.h"
#include "measure/task.h"
#include "result/doubts.h"

#include <math.h>
#include <unistd.h>

enum {
    EARLY_CALLS = 5,
    RECENT_CALLS = 3,
    SETTLING_CALLS = 10,
    MOST_LATE_CALLS = 32,
    REST_US = 120000, // long enough for the power limit to let the GPU's clock rise again
};

// Compiling, tuning, allocating and capturing all take the host far longer than a launch does.
static bool is_setting_up(const struct gt_sampler *sampler, double submit_us) {
    return submit_us > 3 * gt_logged_quantile(sampler->log, GT_SUBMIT_ROW, 0.5) + 500;
}

// The index of the first logged call after the last one that compiled or tuned. Earlier ones may run other kernels.
static size_t first_settled(const struct gt_sampler *sampler) {
    size_t first = 0;
    for (size_t i = 0; i < sampler->log->count && i < SETTLING_CALLS; i++) {
        const struct gt_call *call = &sampler->log->calls[i];
        if (is_setting_up(sampler, call->us[GT_SUBMIT_ROW]) ||
            (call->stalled && !(sampler->behaviour & GT_STALLS_GATE)))
            first = i + 1;
    }
    return first;
}

// ---- The earliest calls against the latest ----

// One clock's times for the first few and the last few calls in the log.
struct ends {
    double early_us[EARLY_CALLS], recent_us[RECENT_CALLS];
    size_t early_count, recent_count;
};

static struct ends find_ends(const struct gt_sampler *sampler, enum gt_clock_row row) {
    const struct gt_call_log *log = sampler->log;
    struct ends ends = {0};
    size_t first = first_settled(sampler), end = log->count;
    while (first < end && (ends.early_count < EARLY_CALLS || ends.recent_count < RECENT_CALLS)) {
        const bool is_early = ends.early_count < EARLY_CALLS &&
                              (ends.early_count <= ends.recent_count || ends.recent_count == RECENT_CALLS);
        const double call_us = log->calls[is_early ? first++ : --end].us[row];
        if (!isnan(call_us))
            *(is_early ? &ends.early_us[ends.early_count++] : &ends.recent_us[ends.recent_count++]) = call_us;
    }
    return ends;
}

// The times between which a call counts as unchanged.
struct range {
    double low_us, high_us;
};

// Makes further calls to confirm a change, and returns their median. NaN if they fall back into `range`, as when the
// change came from the power limit or the work is cyclic. Noise can only lengthen a call, so one call in range refutes
// growth, while it takes two to refute shrinking.
static double confirm_us(const struct gt_sampler *sampler, enum gt_clock_row row, struct range range, bool has_grown) {
    const struct gt_stopping_rule rule = {5, MOST_LATE_CALLS, 200000, 3e6};
    // A few long, heavy calls reach the power limit too, and NVML reports that only later.
    const bool may_be_at_power_limit = has_grown || sampler->holds_load || sampler->flags & GT_SUSTAINED;
    double late_us[MOST_LATE_CALLS];
    size_t count = 0, inside = 0;
    for (const double started_us = gt_now_us(); gt_wants_more(rule, count, started_us); count++) {
        if (count == 1 && may_be_at_power_limit) usleep(REST_US);
        const struct gt_sample sample = gt_take_sample(sampler, row == GT_GATED_ROW ? GT_BEHIND_GATE : 0);
        late_us[count] = sample.us[row];
        inside += sample.stalled || (has_grown ? late_us[count] <= range.high_us : late_us[count] >= range.low_us);
        if (inside > !has_grown) return NAN;
    }
    return count > 2 ? gt_median(late_us, count) : (double)NAN;
}

static bool doubt_if_changed(const struct gt_sampler *sampler, enum gt_clock_row row, const struct ends *ends,
                             struct range range) {
    const bool has_grown = gt_quantile(ends->recent_us, ends->recent_count, 0) > range.high_us;
    if (ends->early_count < 2 || !(has_grown || gt_median(ends->recent_us, ends->recent_count) < range.low_us))
        return false;
    const double late_us = confirm_us(sampler, row, range, has_grown);
    if (isnan(late_us)) return false;
    gt_need_memory(gt_add_doubt(
        sampler->running->entry, GT_CHANGING_WORK, "the %s needed %s for the first calls, and %s for later ones",
        row == GT_GATED_ROW ? "GPU" : "host", gt_format_us(gt_median(ends->early_us, ends->early_count)).text,
        gt_format_us(late_us).text));
    return true;
}

// Arithmetic on NaN or zeros draws less power, and so runs a few percent faster. Noise could do that too, so the result
// must also have become NaN, infinite or zero. That can happen by the third call, so the first two are the reference.
static void doubt_if_data_is_lost(const struct gt_sampler *sampler, const struct ends *ends) {
    const double first_us = fmin(ends->early_us[0], ends->early_us[1]);
    const struct range range = {(first_us - 1) / 1.04, INFINITY};
    const bool looks_faster = gt_median(ends->recent_us, ends->recent_count) < range.low_us;
    const bool is_throttled = sampler->load_slowdown > 0 || sampler->flags & GT_SUSTAINED; // either can hide the gain
    if (ends->early_count < 2 || !(looks_faster || is_throttled) || !gt_has_lost_data(sampler->running)) return;
    if (is_throttled) usleep(REST_US);
    const double late_us = confirm_us(sampler, GT_GATED_ROW, range, false);
    if (!isnan(late_us))
        gt_need_memory(gt_add_doubt(sampler->running->entry, GT_CHANGING_WORK,
                                    "its result has become NaN, infinite or zero, and its time went from %s to %s",
                                    gt_format_us(first_us).text, gt_format_us(late_us).text));
}

// On the host only a large rise counts, since a host's speed can halve by itself and its first calls are always slow.
// The GPU's time is not judged for copies, because it varies with the host's memory.
void gt_audit_changes(const struct gt_sampler *sampler) {
    if (gt_has_wrong_times(sampler->running->entry)) return;
    const struct ends on_host = find_ends(sampler, GT_SUBMIT_ROW), on_gpu = find_ends(sampler, GT_GATED_ROW);
    if (doubt_if_changed(sampler, GT_SUBMIT_ROW, &on_host,
                         (struct range){0, 2.5 * gt_median(on_host.early_us, on_host.early_count) + 2}) ||
        !gt_can_gate(sampler) || sampler->running->entry->traits & (GT_HOST_BOUND | GT_LINK_BOUND))
        return;
    const double early_us = gt_median(on_gpu.early_us, on_gpu.early_count);
    const double slack_us = 1.5 + gt_gpu_tick_ns(sampler->running->gpu) / 1000 + 3 * sampler->gate_cost_us +
                            fmin(sampler->thread_lag_us, 100);
    // A card that has lowered its clock makes later calls longer by itself.
    const bool is_throttled = gt_gpu_health(sampler->running->gpu).throttle_reasons > 0;
    const double factor = is_throttled ? 1.5 : sampler->behaviour & GT_STALLS_GATE ? 1.15 : 1.08;
    if (!doubt_if_changed(sampler, GT_GATED_ROW, &on_gpu,
                          (struct range){(early_us - slack_us) / 1.15, factor * early_us + slack_us}))
        doubt_if_data_is_lost(sampler, &on_gpu);
}

// ---- The very first call ----

// A kernel that converges in place may do all its work in the first call. That call may also compile and tune, so only
// the work still queued on the GPU when it returned counts. The first call also found the cache cold, so later calls
// must be shorter even after an L2 flush.
void gt_audit_first_call(const struct gt_sampler *sampler) {
    struct gt_case *entry = sampler->running->entry;
    if (gt_is_doubtful(entry) || entry->traits & (GT_HOST_BOUND | GT_LINK_BOUND) || first_settled(sampler) > 0) return;
    const double factor = is_setting_up(sampler, sampler->first_submit_us) ? 2 : 1.5;
    const double shorter_us = (sampler->first_backlog_us - 10) / factor;
    const double later_us = gt_logged_quantile(sampler->log, GT_GATED_ROW, 0.9);
    const bool has_rare_long_calls = gt_median_us(GT_CLOCK_LOOP) > 1.5 * gt_median_us(GT_CLOCK_WALL);
    if (!(later_us < shorter_us) || has_rare_long_calls || !gt_can_gate(sampler)) return;
    struct gt_sampler flushed = *sampler;
    flushed.flags |= GT_FLUSH_L2;
    if (!isnan(confirm_us(&flushed, GT_GATED_ROW, (struct range){shorter_us, INFINITY}, false)))
        gt_need_memory(gt_add_doubt(entry, GT_CHANGING_WORK,
                                    "the GPU needed over %s for the first call, and %s for later ones",
                                    gt_format_us(sampler->first_backlog_us).text, gt_format_us(later_us).text));
}
