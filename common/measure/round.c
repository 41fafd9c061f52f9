#include "measure/round.h"

#include "base/clock.h"
#include "gpu/gpu.h"
#include "measure/audit.h"
#include "measure/watch.h"

#include <math.h>
#include <string.h>

enum {
    MAX_SAMPLES = 256,
    WARM_UP_US = 1000,
    LEAST_GATE_US = 10000,
    MAX_BATCH = 32,
    HEATING_US = 700000,    // until the power limit has set the clock
    SUSTAINED_US = 1500000, // fifteen steps of the energy counter
    SUSTAINED_SAMPLE_US = 20000,
};

// Medians differ far more between processes than within one, so time is better spent on rounds than on samples.
static const struct gt_stopping_rule rules[] = {
    [GT_QUICK] = {3, 32, 1000, 10000},
    [GT_DEFAULT] = {3, 32, 1500, 10000},
    [GT_FULL] = {5, MAX_SAMPLES, 8000, 100000},
};
static const struct gt_stopping_rule traced_rule = {3, 16, 500, 2000}, baseline_rule = {3, 24, 1000, 3000},
                                     once = {1, 1, 0, 0};
// A shared core changes its speed within milliseconds, so the shorter two turns are, the more alike they find it.
static const struct gt_stopping_rule turn_rule = {1, 8, 500, 0};

struct samples {
    double us[GT_SAMPLED_ROWS][MAX_SAMPLES], phases_us[GT_MAX_PHASES][MAX_SAMPLES];
    size_t count;
};

// Each sample is the mean of `batch` separate ones. False if the gate stalls.
static bool take(const struct gt_sampler *sampler, unsigned clocks, struct gt_stopping_rule rule, int batch,
                 struct samples *all) {
    *all = (struct samples){0};
    for (const double started_us = gt_now_us(); gt_wants_more(rule, all->count, started_us); all->count++)
        for (int taken = 0; taken < batch; taken++) {
            const struct gt_sample sample = gt_take_sample(sampler, clocks);
            if (sample.stalled) return false;
            for (size_t row = 0; row < GT_SAMPLED_ROWS; row++) all->us[row][all->count] += sample.us[row] / batch;
            for (size_t i = 0; i < GT_MAX_PHASES; i++) all->phases_us[i][all->count] += sample.phases_us[i] / batch;
        }
    return true;
}

static bool take_and_store(const struct gt_sampler *sampler, unsigned clocks, struct gt_stopping_rule rule, int batch) {
    struct samples all;
    if (!take(sampler, clocks, rule, batch, &all)) return false;
    struct gt_case *entry = sampler->running->entry;
    for (size_t row = 0; row < GT_SAMPLED_ROWS; row++)
        if (clocks & 1U << row)
            gt_need_memory(gt_series_add_round(&entry->clocks, gt_clocks[row].name, all.us[row], all.count));
    if (!(clocks & GT_CPU_CLOCKS)) return true;
    const struct gt_phases *phases = &sampler->running->phases;
    for (size_t i = 0; i < phases->count; i++)
        gt_need_memory(gt_series_add_round(&entry->phases, phases->names[i], all.phases_us[i], all.count));
    gt_report(GT_METRIC_SAMPLES, (double)all.count);
    return true;
}

// Takes the first-time costs out of the way: loading kernels, touching pages, a library choosing its algorithm. Returns
// the shortest run's time.
static double warm_up(const struct gt_sampler *sampler) {
    struct gt_sampler brief = *sampler;
    if (sampler->warm_up) brief.run = sampler->warm_up;
    const double started_us = gt_now_us(), length_us = fmax(sampler->warm_up_us, WARM_UP_US);
    double least_us = gt_take_sample(&brief, 0).us[GT_WALL_ROW];
    // A slow first run may be all first-time costs, so it takes a second one to know, and a third if one pause of the
    // host could explain that too. On the CPU it does not matter.
    const bool may_be_short = !(sampler->habits & GT_RUNS_LONG) && !(sampler->flags & GT_CPU);
    for (int runs = 1; !sampler->warm_up; runs++) {
        const bool is_unsure = runs == 1 || (runs == 2 && least_us > GT_LONG_RUN_US && least_us < 3 * GT_LONG_RUN_US);
        if (!(may_be_short && is_unsure) && gt_now_us() - started_us >= length_us) break;
        least_us = fmin(least_us, gt_take_sample(&brief, 0).us[GT_WALL_ROW]);
    }
    return least_us;
}

// Where the GPU's timer steps by a microsecond, a short kernel's medians snap to a step and agree in every round. Each
// run starts anywhere between two steps, so the mean of several resolves 1% of the time, or 50 ns.
static int batch_for(const struct gt_gpu *gpu, double elapsed_us) {
    return (int)fmin(fmax(ceil(gt_gpu_tick_ns(gpu) / fmax(10 * elapsed_us, 50)), 1), MAX_BATCH);
}

static void take_gated(struct gt_sampler *sampler, struct gt_stopping_rule rule, int batch) {
    struct gt_gpu *gpu = sampler->running->gpu;
    const struct gt_sampler empty = gt_empty_sampler(sampler);
    struct samples baseline;
    if (gt_gpu_launches_block(gpu) ||
        !take(&empty, GT_BEHIND_GATE, sampler->await_turn ? rule : baseline_rule, batch, &baseline)) {
        gt_note("no gated time: launches wait for the GPU here, as under CUDA_LAUNCH_BLOCKING or a profiler");
    } else if (sampler->habits & GT_STALLS_GATE || !take_and_store(sampler, GT_BEHIND_GATE, rule, batch)) {
        sampler->habits |= GT_STALLS_GATE;
        gt_note("no gated time: the work waits for the GPU or fills the launch queue");
    } else {
        gt_report(GT_METRIC_GATE_BASELINE, gt_median(baseline.us[GT_GATED_ROW], baseline.count));
    }
}

static void take_by_events(struct gt_sampler *sampler, struct gt_stopping_rule rule, bool has_event_time) {
    const int batch = batch_for(sampler->running->gpu, gt_median_us(GT_CLOCK_WALL) / 2); // the launch may be half of it
    if (batch > 1) gt_report(GT_METRIC_BATCH, batch);
    if (!has_event_time) take_and_store(sampler, GT_EVENTS, rule, batch);
    if (!(sampler->flags & GT_NO_GATE)) take_gated(sampler, rule, batch);
}

static void take_in_bursts(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    // Events get samples of their own, so that they add nothing to `wall`, unless the run is too long for that to show.
    const bool ride_along = sampler->habits & GT_RUNS_LONG;
    take_and_store(sampler, GT_HOST_CLOCKS | (ride_along ? GT_EVENTS : 0), rule, 1);
    take_by_events(sampler, rule, ride_along);
}

// Each turn is stored as a round. Its first run is not timed, since it finds the GPU and the caches in other hands.
// Nothing here may depend on GT_RUNS_LONG: two sides near its threshold would be timed in different ways. The host's
// clocks are the noisy ones, so they get every turn, and the GPU's only the first two unless one of them is the answer.
static void take_in_turns(struct gt_sampler *sampler) {
    struct gt_sampler untimed = *sampler;
    untimed.log = NULL;
    if (sampler->warm_up) untimed.run = sampler->warm_up;
    const bool on_cpu = sampler->flags & GT_CPU;
    const char *main_clock = sampler->running->entry->main_clock;
    const bool is_judged_on_host = !main_clock || strcmp(main_clock, GT_CLOCK_WALL) == 0;
    for (int turn = 0; sampler->await_turn(sampler->waiter); turn++) {
        gt_take_sample(&untimed, 0);
        take_and_store(sampler, on_cpu ? GT_CPU_CLOCKS : GT_HOST_CLOCKS, turn_rule, 1);
        if (!on_cpu && (turn < 2 || !is_judged_on_host)) take_by_events(sampler, turn_rule, false);
    }
}

// Runs follow each other with no wait between them, unless each needs its own preparation.
static void take_under_load(const struct gt_sampler *sampler, struct gt_watch *watch) {
    struct gt_sampler loaded = *sampler;
    const double runs = fmin(ceil(SUSTAINED_SAMPLE_US / gt_take_sample(sampler, 0).us[GT_WALL_ROW]), 10000);
    const bool apart = sampler->running->reset || sampler->flags & GT_FLUSH_L2 || sampler->habits & GT_NEEDS_WIPING;
    loaded.extra_runs = apart ? 0 : (unsigned)runs - 1;
    loaded.log = NULL;
    for (const double started_us = gt_now_us(); gt_now_us() - started_us < HEATING_US;) gt_take_sample(&loaded, 0);
    const double sample_us = gt_take_sample(&loaded, 0).us[GT_WALL_ROW] * (1 + loaded.extra_runs);
    gt_start_meter(watch);
    take_and_store(&loaded, GT_HOST_CLOCKS | GT_EVENTS, (struct gt_stopping_rule){1, MAX_SAMPLES, SUSTAINED_US, 0},
                   (int)fmax(round(SUSTAINED_SAMPLE_US / sample_us), 1));
}

static void take_on_gpu(struct gt_sampler *sampler, struct gt_stopping_rule rule, struct gt_watch *watch) {
    const struct gt_gpu *gpu = sampler->running->gpu;
    if (sampler->flags & GT_SUSTAINED)
        take_under_load(sampler, watch);
    else if (sampler->await_turn)
        take_in_turns(sampler);
    else
        take_in_bursts(sampler, rule);
    const struct gt_gpu_health after = gt_gpu_health(gpu);
    gt_report(GT_METRIC_SM_CLOCK, after.sm_clock_mhz);
    gt_report(GT_METRIC_MEMORY_CLOCK, after.memory_clock_mhz);
    gt_report(GT_METRIC_THROTTLE, after.throttle_reasons);
    sampler->running->entry->all_streams = gt_gpu_can_fence(gpu);
}

static void report_meter(struct gt_metered metered) {
    gt_report(GT_METRIC_SM_CLOCK, metered.sm_clock_mhz);
    gt_report(GT_METRIC_WATTS, metered.watts);
    gt_report(GT_METRIC_JOULES, metered.watts * gt_median_us(GT_CLOCK_WALL) / 1e6);
    if (isnan(metered.watts)) gt_note("no watts or joules: NVML gives no energy counter here");
}

struct gt_stopping_rule gt_rule_for(enum gt_preset preset) {
    return rules[preset];
}

static void take_once(const struct gt_sampler *sampler) {
    struct gt_watch *watch = sampler->running->gpu ? gt_start_watch(sampler->running) : NULL;
    gt_poison_outputs(sampler->running);
    take_and_store(sampler, GT_CPU_CLOCKS, once, 1);
    if (watch) gt_end_watch(watch);
}

void gt_take_round(struct gt_sampler *sampler, struct gt_stopping_rule rule) {
    if (sampler->flags & GT_ONE_OFF) {
        take_once(sampler);
        return;
    }
    struct gt_case *entry = sampler->running->entry;
    struct gt_watch *watch = sampler->flags & GT_CPU ? NULL : gt_start_watch(sampler->running);
    const double run_us = warm_up(sampler);
    // Queueing the work takes less than running it and waiting, so a gate that is still shut by then has been waited
    // for.
    if (sampler->is_awaited) sampler->running->place.gate_timeout_us = LEAST_GATE_US + 4 * run_us;
    sampler->log = gt_host_memory(sizeof *sampler->log);
    if (!(sampler->habits & GT_HABITS_KNOWN)) {
        if (sampler->warm_up || run_us > GT_LONG_RUN_US) sampler->habits |= GT_RUNS_LONG;
        gt_audit_habits(sampler, run_us);
        sampler->habits |= GT_HABITS_KNOWN;
    }
    gt_poison_outputs(sampler->running);
    if (watch)
        take_on_gpu(sampler, rule, watch);
    else if (sampler->await_turn)
        take_in_turns(sampler);
    else
        take_and_store(sampler, GT_CPU_CLOCKS, rule, 1);
    const struct gt_metered metered = watch ? gt_end_watch(watch) : (struct gt_metered){0};
    if (watch && sampler->flags & GT_SUSTAINED) report_meter(metered);
    if (!entry->doubts[GT_SHARED_GPU]) gt_audit_evenness(sampler); // another process makes any calls uneven
}

void gt_take_traced_round(struct gt_sampler *sampler) {
    struct gt_watch *watch = gt_start_watch(sampler->running);
    warm_up(sampler);
    gt_poison_outputs(sampler->running);
    take_and_store(sampler, GT_HOST_CLOCKS, traced_rule, 1);
    gt_end_watch(watch);
}
