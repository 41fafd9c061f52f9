// The steps that a worker process takes for one case: its set-up, its samples, its check and the answer.
#include "base/core.h"
#include "base/text.h"
#include "harness/worker.h"
#include "measure/comparison.h"
#include "measure/outputs.h"
#include "measure/round.h"
#include "measure/watch.h"
#include "trace/inject.h"

#include <math.h>

void gt_open_job_case(struct gt_job_case *job_case) {
    struct gt_harness *harness = job_case->worker->harness;
    const json_t *behaviour = json_array_get(json_object_get(job_case->worker->job, "behaviour"), job_case->number);
    gt_need_memory(gt_describe_case(harness, job_case->planned, &job_case->entry));
    job_case->running =
        (struct gt_running){.timer = &harness->timer, .entry = &job_case->entry, .variant = job_case->planned->variant};
    job_case->sampler = (struct gt_sampler){.behaviour = (unsigned)json_integer_value(behaviour)};
}

// Under `gputime ab` the supervisor knows which case is at work, and the worker's cores are chosen turn by turn.
static bool has_partner(const struct gt_job_case *job_case) {
    return gt_job_has(job_case->worker, "in_turns");
}

static void say_which_case(const struct gt_job_case *job_case) {
    if (job_case->planned->flags & GT_IN_TURNS && gt_job_has(job_case->worker, "in_groups"))
        gt_answer(job_case->worker, json_pack("{s:I}", "now", (json_int_t)job_case->number));
}

bool gt_step(struct gt_job_case *job_case, void (*step)(struct gt_running *running, void *job_case)) {
    say_which_case(job_case);
    if (job_case->running.gpu || job_case->planned->flags & GT_CPU)
        gt_stay_near(has_partner(job_case) ? NULL : job_case->running.gpu);
    return gt_enter_case(&job_case->running, step, job_case);
}

bool gt_close_job_case(struct gt_job_case *job_case) {
    say_which_case(job_case);
    return gt_close_case(&job_case->running);
}

void gt_answer_for(struct gt_job_case *job_case) {
    const struct gt_timer *timer = job_case->running.timer;
    gt_answer(job_case->worker,
              json_pack("{s:o,s:i,s:O?,s:O?}", "case", gt_case_to_json(&job_case->entry), "behaviour",
                        (int)job_case->sampler.behaviour, "libraries", timer->libraries, "warnings", timer->warnings));
    gt_case_free(&job_case->entry);
    job_case->is_answered = true;
}

// ---- Set-up ----

static void start_gpu(struct gt_job_case *job_case) {
    struct gt_gpu *gpu = job_case->running.gpu = gt_gpu_start(job_case->planned->variant->process);
    if (!has_partner(job_case)) gt_stay_near(gpu);
    if (!job_case->worker->clock_is_up) gt_gpu_settle_clock(gpu);
    job_case->worker->clock_is_up = true;
}

static void end_range(void *timer) {
    gt_mark(timer, NULL);
}

// A short kernel's time varies by a few percent with where its buffers lie in GPU memory. Allocating spacers of random
// size first moves the buffers to new addresses.
static void add_spacers(const struct gt_worker *worker) {
    const json_t *sizes = json_object_get(worker->job, "spacers");
    for (size_t i = 0; i < json_array_size(sizes); i++)
        gt_gpu_add_spacer((size_t)json_integer_value(json_array_get(sizes, i)));
}

void gt_set_up_case(struct gt_running *running, void *argument) {
    struct gt_job_case *job_case = argument;
    struct gt_worker *worker = job_case->worker;
    const struct gt_planned_case *planned = job_case->planned;
    const struct gt_variant *variant = planned->variant;
    const bool is_traced = gt_job_has(worker, "for_tracer") || variant->process == GT_TRACED_PROCESS ||
                           variant->process == GT_SERIALIZED_PROCESS;
    if (!(planned->flags & GT_CPU) && variant->process != GT_COLD_PROCESS) start_gpu(job_case);
    if (!variant->run) gt_fail("the variant has no run function");
    if (worker->tracer_problem.message[0] || (is_traced && !gt_tracer_is_recording(&worker->tracer_problem)))
        gt_skip("%s", worker->tracer_problem.message);
    gt_mark(running->timer, planned->id);
    gt_defer(end_range, running->timer);

    // A slow case may be traced by its shortened run, which gives the same mean for each CUDA call. Its output is then
    // incomplete, and is not checked.
    job_case->is_brief =
        variant->warm_up && json_is_true(json_object_get(json_object_get(worker->job, "briefly"), planned->id));
    struct gt_sampler *sampler = &job_case->sampler;
    *sampler = (struct gt_sampler){.running = running,
                                   .run = job_case->is_brief ? variant->warm_up : variant->run,
                                   .warm_up = variant->warm_up,
                                   .state = gt_host_memory(planned->experiment->state_bytes),
                                   .flags = planned->flags,
                                   .behaviour = sampler->behaviour,
                                   .holds_load = gt_job_has(worker, "holds_load"),
                                   .is_traced = is_traced};
    if (gt_job_has(worker, "may_shorten"))
        running->counts.plan = sampler->behaviour & GT_BEHAVIOUR_KNOWN ? GT_SHORT_THIS_ROUND : GT_FULL_THIS_ROUND;
    running->timer->neighbours.partners = has_partner(job_case);
    if (running->gpu) add_spacers(worker);
    if (planned->experiment->setup) planned->experiment->setup(sampler->state);
    if (variant->setup) variant->setup(sampler->state);
    // A GT_COLD_PROCESS case was set up with CUDA untouched. Unless it times a one-off cost, it needs the GPU now.
    if (!running->gpu && !(sampler->flags & (GT_CPU | GT_ONE_OFF))) start_gpu(job_case);
    if (running->gpu) gt_gpu_await_recovery(running->gpu);
}

// ---- The check ----

static void scale_times(const struct gt_series_set *set, double factor) {
    for (const struct gt_series *series = set->items; series && series < set->items + set->count; series++)
        for (const struct gt_numbers *round = series->rounds; round < series->rounds + series->round_count; round++)
            for (size_t i = 0; i < round->count; i++) round->values[i] *= factor;
}

// For a case that has called gt_count_for_round: scales a shortened round up, or notes the time of the full one.
static void account_for_count(const struct gt_running *running) {
    const struct gt_counts counts = running->counts;
    const double factor = counts.plan == GT_SHORT_THIS_ROUND ? (double)counts.full / (double)counts.shortened : 1;
    scale_times(&running->entry->clocks, factor);
    scale_times(&running->entry->phases, factor);
    gt_report(GT_METRIC_SCALE, factor);
    if (counts.plan == GT_FULL_THIS_ROUND && gt_median_us(GT_CLOCK_WALL) > 0)
        gt_note("all %lld ran once, in %s; later rounds run %lld and are scaled up", counts.full,
                gt_format_us(gt_median_us(GT_CLOCK_WALL)).text, counts.shortened);
}

void gt_check_case(struct gt_running *running, void *argument) {
    const struct gt_job_case *job_case = argument;
    const struct gt_sampler *sampler = &job_case->sampler;
    if (job_case->is_brief) return;
    if (sampler->flags & GT_PROFILE_BRIEFLY && sampler->warm_up) gt_note("its profile is of a shortened run");
    gt_collect_outputs(running, sampler->state);
    if (job_case->planned->experiment->check) job_case->planned->experiment->check(sampler->state);
    const double unwritten = gt_unwritten_share(sampler);
    if (unwritten > 0) gt_fail_unwritten(unwritten);
    if (isnan(running->entry->check_error)) gt_note("its output was not checked");
    if (running->counts.full) account_for_count(running);
}

// ---- Taking turns with another process ----

// Sends `report`, frees it, and waits for the next turn. Returns false when the turns are over. Cores differ in speed
// from moment to moment, so both sides wait on the same one. Their work may then run on any.
static bool await_turn(const struct gt_worker *worker, json_t *report, struct gt_sampler *sampler, bool *is_long) {
    const json_t *core = json_object_get(worker->job, "core");
    const cpu_set_t cores = gt_stay_on_core(core ? (int)json_integer_value(core) : -1);
    json_object_set_new(report, "waiting", json_true());
    gt_answer(worker, report);
    json_t *message = json_loadfd(worker->socket, JSON_DISABLE_EOF_CHECK, NULL);
    gt_leave_core(&cores);
    const bool is_turn = json_is_true(json_object_get(message, "turn"));
    *is_long = json_is_true(json_object_get(message, "long"));
    if (is_turn) sampler->load_slowdown = json_number_value(json_object_get(message, "slowdown"));
    json_decref(message);
    return is_turn;
}

// Clocks that give no verdict are taken only in the first two turns. The verdict needs the GPU's time, so GT_NO_GATE is
// ignored, unless the work takes so long that it has a shortened run.
static void take_turns(const struct gt_worker *worker, struct gt_sampler *sampler) {
    struct gt_turn turn = {0};
    if (!await_turn(worker, json_object(), sampler, &turn.is_long)) gt_fail("its turns were called off");
    if (!sampler->warm_up) sampler->flags &= ~(unsigned)GT_NO_GATE;
    gt_begin_round(sampler);
    struct gt_watch *watch = sampler->flags & GT_CPU ? NULL : gt_start_watch(sampler);
    const struct gt_load load = sampler->is_first_round ? gt_try_load(sampler) : (struct gt_load){0};
    json_t *report = sampler->is_first_round
                         ? json_pack("{s:f,s:f}", "slowdown", load.slowdown, "held_us", load.held_us)
                         : json_object();
    for (int number = 0; await_turn(worker, number ? json_object() : report, sampler, &turn.is_long); number++) {
        turn.clocks = number < 2 ? GT_HOST_CLOCKS | GT_EVENTS : 1U << gt_asked_clock(sampler->running->entry);
        gt_take_turn(sampler, turn);
    }
    if (watch) gt_report_card(sampler, gt_gpu_health(sampler->running->gpu), (struct gt_watched){0});
    if (watch) gt_doubt_if_disturbed(sampler->running->entry, gt_end_watch(watch));
    gt_end_round(sampler);
}

// ---- A case by itself ----

static void measure_case(struct gt_running *running, void *argument) {
    struct gt_job_case *job_case = argument;
    gt_set_up_case(running, job_case);
    if (gt_job_has(job_case->worker, "for_tracer"))
        gt_take_traced_round(&job_case->sampler);
    else if (has_partner(job_case))
        take_turns(job_case->worker, &job_case->sampler);
    else
        gt_take_round(&job_case->sampler, gt_rule_for(running->timer->preset));
    if (gt_job_has(job_case->worker, "counters")) gt_run_under_counters(&job_case->sampler);
    gt_check_case(running, job_case);
}

bool gt_measure_alone(struct gt_job_case *job_case) {
    gt_open_job_case(job_case);
    gt_step(job_case, measure_case);
    const bool is_ok = gt_close_job_case(job_case);
    gt_answer_for(job_case);
    return is_ok;
}
