// Takes one round of one case, in order: the warm-up and first audits, the samples of each clock, and the last audits.
#include "measure/round.h"

#include "base/clock.h"
#include "measure/audit.h"
#include "measure/changes.h"
#include "measure/first_calls.h"
#include "measure/loop.h"
#include "measure/no_work.h"
#include "measure/outputs.h"
#include "measure/passes.h"
#include "measure/watch.h"
#include "result/doubts.h"
#include "trace/inject.h"

#include <math.h>

enum {
    MAX_SAMPLES = 256,
    WARM_UP_US = 1000,
    LEAST_GATE_US = 10000,
    ATTEMPTS = 3,           // at the samples, while another process disturbs them
    HEATING_US = 700000,    // until the power limit has set the clock
    SUSTAINED_US = 1500000, // fifteen updates of NVML's energy counter
    SUSTAINED_SAMPLE_US = 20000,
};

// Medians differ far more between processes than within one, so time is better spent on rounds than on samples.
static const struct gt_stopping_rule rules[] = {
    [GT_QUICK] = {3, 32, 1000, 10000},
    [GT_DEFAULT] = {3, 32, 1500, 10000},
    [GT_FULL] = {5, MAX_SAMPLES, 8000, 100000},
};
static const struct gt_stopping_rule traced_rule = {3, 16, 500, 2000}, once = {1, 1, 0, 0},
                                     recent_rule = {3, 3, 0, 100000};

struct gt_stopping_rule gt_rule_for(enum gt_preset preset) {
    return rules[preset];
}

// ---- Before the samples ----

// Runs the work until its first-time costs are paid: loading kernels, touching pages, a library choosing its algorithm.
// `runs` is how many calls the round has made so far. A slow first call may be all first-time costs, so GPU work gets a
// second call, and a third if one pause of the host could explain the second's time too.
static void warm_up(struct gt_sampler *sampler, size_t runs) {
    struct gt_sampler brief = *sampler;
    if (sampler->warm_up) brief.run = sampler->warm_up, brief.log = NULL;
    const double end_us =
        gt_now_us() + fmax(sampler->warm_up_us, WARM_UP_US) - (runs ? sampler->run_us * !sampler->is_only_round : 0);
    const bool may_be_short =
        sampler->is_only_round || (!(sampler->behaviour & GT_RUNS_LONG) && !(sampler->flags & GT_CPU));
    if (runs == 0) sampler->run_us = gt_take_sample(&brief, 0).us[GT_WALL_ROW], runs++;
    for (; !sampler->warm_up; runs++) {
        const bool is_unsure =
            runs == 1 || (runs == 2 && sampler->run_us > GT_LONG_RUN_US && sampler->run_us < 3 * GT_LONG_RUN_US);
        if (!(may_be_short && is_unsure) && gt_now_us() >= end_us) break;
        gt_update_run_us(sampler, gt_take_sample(&brief, 0).us[GT_WALL_ROW]);
    }
}

// Queueing the work takes less time than running it, so a gate that is still closed well after that has stalled.
static void set_gate_timeout(const struct gt_sampler *sampler) {
    sampler->running->place.gate_timeout_us =
        LEAST_GATE_US + (sampler->run_us < LEAST_GATE_US ? 4 : 2) * sampler->run_us;
}

static void learn_behaviour(struct gt_sampler *sampler) {
    const bool is_on_gpu = !(sampler->flags & GT_CPU),
               wants_early_calls = !(sampler->flags & GT_GATED_ONLY) && !sampler->warm_up;
    if (is_on_gpu && sampler->holds_load) gt_gpu_settle_clock(sampler->running->gpu);
    if (!sampler->warm_up) gt_make_first_call(sampler);
    if (is_on_gpu) gt_find_other_gpus(sampler, sampler->may_change_gpu);
    if (wants_early_calls && gt_can_gate(sampler)) gt_time_early_calls(sampler);
    warm_up(sampler, sampler->warm_up ? 0 : 1 + sampler->log->count);
    set_gate_timeout(sampler);
    if (sampler->warm_up || sampler->run_us > GT_LONG_RUN_US) sampler->behaviour |= GT_RUNS_LONG;
    const unsigned before = sampler->behaviour;
    gt_audit_behaviour(sampler);
    // If the audit changed how calls are timed, the calls logged so far no longer compare with later ones: start again.
    if ((sampler->behaviour ^ before) & GT_HAS_BACKGROUND || sampler->running->entry->doubts[GT_REUSED_OUTPUT]) {
        sampler->log->count = 0;
        sampler->first_backlog_us = 0;
        sampler->run_us = fmin(gt_take_sample(sampler, 0).us[GT_WALL_ROW], gt_take_sample(sampler, 0).us[GT_WALL_ROW]);
        if (wants_early_calls && gt_can_gate(sampler)) gt_time_early_calls(sampler);
        set_gate_timeout(sampler);
    }
}

void gt_begin_round(struct gt_sampler *sampler) {
    sampler->log = gt_host_memory(sizeof *sampler->log);
    sampler->is_first_round = !(sampler->behaviour & GT_BEHAVIOUR_KNOWN);
    if (sampler->is_first_round) {
        learn_behaviour(sampler);
        sampler->behaviour |= GT_BEHAVIOUR_KNOWN;
    } else {
        warm_up(sampler, 0);
        set_gate_timeout(sampler);
    }
    gt_poison_outputs(sampler->running);
}

// ---- The samples ----

// A `loop` in a burst is taken first, so that the output check sees a call that was waited for. A `loop` under lasting
// load is taken last, so that the other clocks are read before the power limit slows the card.
static void take_bursts(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    const bool stands_in = gt_wall_can_stand_in(sampler), is_on_gpu = !(sampler->flags & GT_CPU);
    // Events get samples of their own, so that they add nothing to `wall`, unless the run is too long for that to show.
    const bool events_ride_along = is_on_gpu && sampler->behaviour & GT_RUNS_LONG;
    if (!stands_in && !sampler->holds_load) gt_take_burst_loop(sampler, rule.budget_us);
    gt_take_host_pass(sampler, (events_ride_along ? GT_EVENTS : 0) | (stands_in ? GT_WALL_AS_LOOP : 0), rule);
    if (is_on_gpu && !events_ride_along) gt_take_event_pass(sampler, rule);
    gt_take_gated_pass(sampler, rule);
    if (stands_in || !sampler->holds_load) return;
    if (sampler->is_first_round) gt_audit_changes(sampler); // before a long loop of growing work fills the memory
    if (!gt_has_wrong_times(sampler->running->entry)) gt_take_steady_loop(sampler, false);
}

// Times a GT_SUSTAINED case. Its calls run back to back with no wait, unless each needs preparation.
static void take_under_load(const struct gt_sampler *sampler, struct gt_watch *watch) {
    struct gt_sampler loaded = *sampler;
    const double runs = fmin(ceil(SUSTAINED_SAMPLE_US / gt_take_sample(sampler, 0).us[GT_WALL_ROW]), 10000);
    loaded.extra_runs = gt_needs_preparation(sampler) ? 0 : (unsigned)runs - 1;
    loaded.log = NULL;
    for (const double started_us = gt_now_us(); gt_now_us() - started_us < HEATING_US;) gt_take_sample(&loaded, 0);
    const double sample_us = gt_take_sample(&loaded, 0).us[GT_WALL_ROW] * (1 + loaded.extra_runs);
    gt_start_meter(watch);
    gt_take_pass(&loaded, GT_HOST_CLOCKS | GT_EVENTS | GT_WALL_AS_LOOP,
                 (struct gt_stopping_rule){1, MAX_SAMPLES, SUSTAINED_US, 0},
                 (int)fmax(round(SUSTAINED_SAMPLE_US / sample_us), 1));
}

// Times a GT_GATED_ONLY case. If its work cannot be gated, `event` is the nearest clock, and is taken instead.
static void take_gated_only(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    if (gt_can_gate(sampler) && gt_logged_quantile(sampler->log, GT_SUBMIT_ROW, 0.5) > LEAST_GATE_US)
        gt_handle_stall(sampler);
    gt_take_gated_pass(sampler, rule);
    if (sampler->running->entry->clocks.count == 0) gt_take_event_pass(sampler, rule);
}

// Takes the samples while watching for other processes. If one came or went meanwhile, all samples are taken again. If
// it takes the GPU only briefly, as a desktop does, the passes retake just the disturbed samples.
static void take_on_gpu(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    for (int attempt = 1;; attempt++) {
        struct gt_watch *watch = gt_start_watch(sampler);
        if (sampler->flags & GT_GATED_ONLY)
            take_gated_only(sampler, rule);
        else if (sampler->flags & GT_SUSTAINED)
            take_under_load(sampler, watch);
        else
            take_bursts(sampler, rule);
        const struct gt_gpu_health health = gt_gpu_health(sampler->running->gpu);
        const struct gt_watched watched = gt_end_watch(watch);
        if (watched.is_disturbed && !watched.was_disturbed_throughout && attempt < ATTEMPTS) {
            gt_case_drop_times(sampler->running->entry);
            gt_wait_for_quiet();
            continue;
        }
        gt_report_card(sampler, health, watched);
        if (!(sampler->flags & GT_GATED_ONLY)) gt_doubt_if_disturbed(sampler->running->entry, watched);
        return;
    }
}

void gt_take_samples(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    (sampler->flags & GT_CPU ? take_bursts : take_on_gpu)(sampler, rule);
}

// ---- After the samples ----

// A burst can miss the long calls, or hold too many of them, so uneven work gets its `loop` again over whole cycles.
static void check_evenness(const struct gt_sampler *sampler) {
    const size_t calls = gt_audit_evenness(sampler);
    if (!calls || sampler->holds_load || sampler->warm_up || sampler->flags & GT_SUSTAINED) return;
    gt_retake_burst_loop(sampler, calls);
    gt_take_sample(sampler, 0); // for the output check, as in take_bursts
}

void gt_end_round(struct gt_sampler *sampler) {
    struct gt_case *entry = sampler->running->entry;
    const bool is_on_gpu = !(sampler->flags & GT_CPU), may_doubt = !(sampler->flags & GT_GATED_ONLY);
    if (is_on_gpu) entry->all_streams = gt_gpu_can_fence(sampler->running->gpu) && !sampler->has_uncovered_work;
    if (is_on_gpu && may_doubt) gt_audit_tools(sampler);
    if (gt_has_wrong_times(entry)) return;
    if (may_doubt && sampler->sharing.share_lost == 0)
        check_evenness(sampler); // another process makes any calls uneven
    if (!sampler->is_first_round || sampler->warm_up) return;
    if (gt_can_gate(sampler)) gt_audit_no_work(sampler);
    if (!may_doubt) return;
    const bool has_looped_last =
        (sampler->holds_load && !gt_wall_can_stand_in(sampler)) || sampler->flags & GT_SUSTAINED;
    size_t count = 0;
    for (const double started_us = gt_now_us(); has_looped_last && gt_wants_more(recent_rule, count, started_us);
         count++)
        gt_take_sample(sampler, gt_can_gate(sampler) ? GT_BEHIND_GATE : 0);
    gt_audit_changes(sampler);
    gt_audit_first_call(sampler);
}

// ---- Whole rounds ----

static void take_host_pass_alone(struct gt_sampler *sampler, unsigned clocks, struct gt_stopping_rule rule) {
    struct gt_watch *watch = sampler->running->gpu ? gt_start_watch(sampler) : NULL;
    gt_poison_outputs(sampler->running);
    gt_take_pass(sampler, clocks, rule, 1);
    if (watch) gt_doubt_if_disturbed(sampler->running->entry, gt_end_watch(watch));
}

void gt_take_round(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    if (sampler->flags & GT_ONE_OFF) {
        take_host_pass_alone(sampler, GT_CPU_CLOCKS, once);
        if (!(sampler->flags & GT_CPU)) gt_audit_tools(sampler);
        return;
    }
    gt_begin_round(sampler);
    gt_take_samples(sampler, rule);
    gt_end_round(sampler);
}

void gt_take_traced_round(struct gt_sampler *sampler) {
    warm_up(sampler, 0);
    take_host_pass_alone(sampler, GT_HOST_CLOCKS, traced_rule);
}

// The calls get no range, so they feed no clock. They go on for 1 ms, so that a short kernel has many samples.
void gt_run_under_counters(const struct gt_sampler *sampler) {
    gt_sample_counters(true);
    gt_take_sample(sampler, 0);
    for (const double end_us = gt_now_us() + 1000; sampler->run_us < GT_LONG_RUN_US && gt_now_us() < end_us;)
        gt_take_sample(sampler, 0);
    gt_sample_counters(false);
}
