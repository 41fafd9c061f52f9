// The main loop of a run: takes each batch of cases from the schedule, has a worker process measure it, and reads the
// trace if the worker was traced.
#include "supervisor/rounds.h"

#include "base/clock.h"
#include "result/doubts.h"
#include "result/json.h"
#include "save/privacy.h"
#include "supervisor/merge.h"
#include "supervisor/receive.h"
#include "trace/inject.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EMPTY_TRACES = 2,
};

static bool must_stop(const struct gt_rounds *run) {
    return gt_interruption() || run->out_of_memory;
}

static const struct gt_chosen_case *in_batch(const struct gt_rounds *run, size_t i) {
    return &run->case_list->cases[run->batch.positions[i]];
}

// Takes the worker's answers until it has ended all cases of the batch, or one that is not ok. Returns whether all were
// ok. Each case is charged with the time for which the worker was at work on it.
static bool receive_cases(struct gt_rounds *run, double start_us) {
    for (size_t i = 0; i < run->batch.count; i++) run->schedule.states[run->batch.positions[i]].round_us = 0;
    for (size_t first_due = run->at_work = 0; first_due < run->batch.count;) {
        const size_t position = run->batch.positions[run->at_work];
        struct gt_case_state *state = &run->schedule.states[position];
        if (must_stop(run)) return false;
        gt_progress_show(&run->progress, &run->schedule, &run->batch, run->case_list->cases[position].id);
        struct gt_case round;
        const enum gt_received received = gt_receive(run, position, &round);
        state->round_us += gt_now_us() - start_us;
        start_us = gt_now_us();
        if (received == GT_RECEIVED_SWITCH) continue;
        if (received != GT_RECEIVED_CASE) return false;
        const bool is_ok = round.status == GT_OK;
        gt_record_round(run, position, &round, start_us - state->round_us);
        if (!is_ok) return false;
        while (first_due < run->batch.count && !gt_is_due(&run->schedule, run->batch.positions[first_due], &run->batch))
            first_due++;
        run->at_work = first_due;
    }
    return true;
}

// Records a failure or a skip for a case that no worker has answered for.
static void record_ending(struct gt_rounds *run, size_t position, enum gt_status status, const char *reason) {
    struct gt_case round;
    if (gt_make_ending(run, position, status, reason, &round)) gt_record_round(run, position, &round, gt_now_us());
}

// ---- Workers ----

static json_t *job_for(const struct gt_rounds *run) {
    json_t *indices = json_array(), *behaviour = json_array(), *briefly = json_object();
    for (size_t i = 0; i < run->batch.count; i++) {
        const struct gt_case_state *state = &run->schedule.states[run->batch.positions[i]];
        json_array_append_new(indices, json_integer((json_int_t)in_batch(run, i)->index));
        json_array_append_new(behaviour, json_integer(state->behaviour));
        if ((state->slow && run->batch.pass == GT_SERIALIZED_PASS) ||
            (in_batch(run, i)->flags & GT_PROFILE_BRIEFLY && run->batch.pass != GT_TIMED_PASS))
            json_object_set_new(briefly, in_batch(run, i)->id, json_true());
    }
    const bool is_timed = run->batch.pass == GT_TIMED_PASS;
    return json_pack("{s:s,s:o,s:o,s:o,s:b,s:b,s:b,s:b}", "task", "measure", "cases", indices, "behaviour", behaviour,
                     "briefly", briefly, "for_tracer", !is_timed, "counters", run->batch.pass == GT_SERIALIZED_PASS,
                     "in_groups", is_timed, "may_shorten", is_timed && run->asked->settings->preset != GT_FULL);
}

static void dismiss_worker(struct gt_rounds *run) {
    struct gt_error error;
    if (run->worker.pid > 0 && !gt_child_finish(&run->worker, &error) && !gt_interruption())
        gt_result_warn(run->result, "%s ended badly after its last case: %s.", basename(run->workers_program->items[0]),
                       error.message);
}

static struct gt_launch launch_for(const struct gt_rounds *run) {
    const struct gt_chosen_case *first = in_batch(run, 0);
    return (struct gt_launch){.argv = first->program->items,
                              .visible_device = run->visible_device,
                              .serialize =
                                  run->batch.pass == GT_SERIALIZED_PASS || first->process == GT_SERIALIZED_PROCESS};
}

void gt_keep_gpu_awake(struct gt_rounds *run, bool awake) {
    const json_t *minor = json_object_get(run->result->machine, "device_minor");
    if (awake && !run->device_file && json_is_integer(minor))
        run->device_file = fopen(gt_path("/dev/nvidia%d", (int)json_integer_value(minor)).text, "re");
    if (awake || !run->device_file) return;
    fclose(run->device_file);
    run->device_file = NULL;
}

static bool can_start_early(const struct gt_rounds *run) {
    bool uses_gpu = false;
    for (size_t i = 0; i < run->batch.count; i++) uses_gpu |= !(in_batch(run, i)->flags & GT_CPU);
    return uses_gpu && in_batch(run, 0)->process != GT_COLD_PROCESS;
}

// Chooses the next batch. A worker that has just timed its cases goes on to trace them, since its libraries and
// reference results are ready. Otherwise the worker is ended, and its successor starts CUDA meanwhile.
static void prepare_next_batch(struct gt_rounds *run) {
    const bool can_trace =
        run->worker.pid > 0 && run->batch.pass == GT_TIMED_PASS && in_batch(run, 0)->process == GT_SHARED_PROCESS;
    run->finished = !gt_next_batch(&run->schedule, &run->batch);
    if (can_trace && !run->finished && run->batch.pass == GT_TRACED_PASS) return;
    struct gt_error ignored;
    const double start_us = gt_now_us();
    gt_child_finish(&run->successor, &ignored);
    gt_keep_gpu_awake(run, !run->finished && in_batch(run, 0)->process != GT_COLD_PROCESS);
    if (!run->finished && !must_stop(run) && can_start_early(run)) {
        const struct gt_launch launch = launch_for(run);
        gt_child_start(&run->successor, &launch, json_pack("{s:s}", "task", "start"), &ignored);
    }
    dismiss_worker(run);
    run->changeover_us = gt_now_us() - start_us;
}

// The successor could not start if the GPU allows one process at a time. A new worker is then started in its place.
static bool start_worker(struct gt_rounds *run, const struct gt_launch *launch, struct gt_error *error) {
    if (run->successor.pid > 0) {
        json_decref(gt_child_receive(&run->successor, (double)run->asked->settings->timeout_s, error));
        run->worker = run->successor;
        run->successor = (struct gt_child){0};
    }
    run->workers_program = in_batch(run, 0)->program;
    json_t *job = job_for(run);
    if (run->worker.pid <= 0) return gt_child_start(&run->worker, launch, job, error);
    if (launch->tracer) {
        json_object_set_new(job, "tracer", gt_json_text(launch->tracer->text));
        json_object_set_new(job, "folder", gt_json_text(launch->trace_folder->text));
    }
    gt_child_send(&run->worker, job);
    return true;
}

// The worker ends at the first case that is not ok. Those after it are still due, and make up a later batch.
static void run_worker(struct gt_rounds *run, const struct gt_launch *launch) {
    struct gt_error error;
    const double start_us = gt_now_us() - run->changeover_us; // the first case's cost includes the process's start
    run->changeover_us = 0;
    if (!start_worker(run, launch, &error)) {
        record_ending(run, run->batch.positions[0], GT_FAILED, error.message);
        return;
    }
    if (!receive_cases(run, start_us)) gt_child_finish(&run->worker, &error);
}

static void stop_tracing(struct gt_rounds *run, const char *reason) {
    gt_result_warn(run->result, "Tracing was given up, so `device` times and profiles are missing: %s", reason);
    run->schedule.traced_rounds = 0;
}

static void run_batch(struct gt_rounds *run) {
    const struct gt_chosen_case *first = in_batch(run, 0);
    const bool is_timed = run->batch.pass == GT_TIMED_PASS;
    struct gt_launch launch = launch_for(run);
    struct gt_path tracer;
    struct gt_error error;
    if (is_timed && first->process != GT_TRACED_PROCESS && first->process != GT_SERIALIZED_PROCESS) {
        run_worker(run, &launch);
    } else if (gt_find_tracer(&tracer, &error) && gt_make_scratch_folder(&run->traced.folder, &error)) {
        run->traced.index = run->batch.round;
        run->traced.serialized = launch.serialize;
        run->traced.cases = is_timed ? NULL : json_object();
        launch.tracer = &tracer;
        launch.trace_folder = &run->traced.folder;
        run_worker(run, &launch);
    } else if (is_timed) {
        record_ending(run, run->batch.positions[0], GT_SKIPPED, error.message);
    } else {
        stop_tracing(run, error.message);
    }
}

static void read_trace(struct gt_rounds *run) {
    const bool has_cases = json_object_size(run->traced.cases) > 0;
    struct gt_error problem = {"no case ran under the tracer"};
    struct gt_result found = {0};
    run->out_of_memory |= !gt_result_init(&found);
    const bool was_read =
        has_cases && !run->out_of_memory && run->asked->read_trace(&run->traced, run->result, &found, &problem);
    run->out_of_memory |= was_read && !gt_merge_traced_round(run->result, &found, run->traced.index);
    gt_result_free(&found);
    run->empty_traces = was_read ? 0 : run->empty_traces + 1;
    if (run->empty_traces == MAX_EMPTY_TRACES)
        stop_tracing(run, problem.message);
    else if (!was_read && has_cases)
        gt_result_warn(run->result, "A traced round was lost: %s", problem.message);
}

// Reads and removes the trace. Call it after the traced worker has ended, so that the trace is whole.
static void close_trace(struct gt_rounds *run) {
    const struct gt_traced_round *traced = &run->traced;
    if (traced->cases && !must_stop(run)) read_trace(run);
    if (traced->folder.text[0]) gt_remove_scratch_folder(&traced->folder);
    json_decref(traced->cases);
    run->traced = (struct gt_traced_round){0};
}

// ---- The run ----

// Between two rounds, asks the analysis what is still undecided. The last trace is whole only once its worker has
// ended.
static void ask_what_is_open(void *argument) {
    struct gt_rounds *run = argument;
    dismiss_worker(run);
    close_trace(run);
    enum gt_wish *wishes = calloc(run->case_list->count + 1, sizeof *wishes);
    run->out_of_memory |= !wishes;
    if (!must_stop(run)) run->asked->find_open_questions(run->result, wishes);
    if (!must_stop(run)) gt_grant_wishes(&run->schedule, wishes);
    free(wishes);
}

void gt_rounds_start(struct gt_rounds *run) {
    const size_t count = run->case_list->count;
    const int traced_rounds = run->asked->settings->preset == GT_QUICK ? 1 : 3;
    run->schedule = (struct gt_schedule){.case_list = run->case_list,
                                         .states = calloc(count, sizeof(struct gt_case_state)),
                                         .rule = gt_round_rule(run->asked->settings),
                                         .traced_rounds = run->asked->read_trace ? traced_rounds : 0,
                                         .ask = run->asked->find_open_questions ? ask_what_is_open : NULL,
                                         .asker = run};
    run->batch.positions = calloc(count, sizeof *run->batch.positions);
    run->progress = gt_progress_start();
    run->out_of_memory = !run->schedule.states || !run->batch.positions;
    if (run->out_of_memory) return;
    gt_schedule_start(&run->schedule);
    for (size_t i = 0; i < count; i++) run->schedule.states[i].has_ended = run->result->cases[i].status != GT_OK;
}

static void sum_up(struct gt_rounds *run) {
    run->result->duration_s = round((gt_now_us() - run->start_us) / 1e3) / 1e3;
    gt_make_result_public(run->result);
}

// If a save takes over 0.5 s, later ones are skipped so that saving takes at most a tenth of the run's time.
void gt_save_checkpoint(struct gt_rounds *run) {
    const double start_us = gt_now_us();
    run->saved_round = run->schedule.round;
    if (!run->destination || start_us < run->next_save_us) return;
    gt_progress_show_warnings(&run->progress, run->result);
    run->result->partial = true;
    sum_up(run);
    const double saving_start_us = gt_now_us();
    gt_destination_checkpoint(run->destination, run->result);
    const double saving_us = gt_now_us() - saving_start_us;
    run->next_save_us = saving_us > 500000 ? gt_now_us() + 9 * saving_us : 0;
}

void gt_measure_rounds(struct gt_rounds *run) {
    if (!run->out_of_memory) prepare_next_batch(run);
    while (!run->finished && !must_stop(run)) {
        gt_progress_show_warnings(&run->progress, run->result);
        if (run->schedule.round > run->saved_round) gt_save_checkpoint(run);
        if (run->batch.pass == GT_TIMED_PASS || run->schedule.traced_rounds > 0) run_batch(run);
        prepare_next_batch(run);
        close_trace(run);
    }
}

void gt_rounds_end(struct gt_rounds *run) {
    struct gt_result *result = run->result;
    struct gt_error ignored;
    dismiss_worker(run);
    gt_child_finish(&run->successor, &ignored);
    gt_keep_gpu_awake(run, false);
    close_trace(run);
    size_t throttled = 0, doubtful = 0;
    for (size_t i = 0; i < result->case_count; i++) {
        struct gt_case *entry = &result->cases[i];
        throttled += gt_was_throttled(entry);
        gt_cross_check(entry, result->machine);
        doubtful += gt_is_doubtful(entry);
        if (entry->status == GT_OK && entry->clocks.count == 0) gt_case_end(entry, GT_SKIPPED, GT_NOT_REACHED);
    }
    if (throttled > 0)
        gt_result_warn(result, "The GPU slowed itself down for power or heat in %zu of the cases.", throttled);
    if (doubtful > 0)
        gt_result_warn(result, "The figures of %zu of the cases are doubtful. Their tables say why.", doubtful);
    result->partial = !run->finished;
    if (result->partial)
        gt_result_warn(result, "The run %s, so it is partial.",
                       gt_interruption() ? "was interrupted" : "ran out of memory");
    gt_progress_clear(&run->progress);
    gt_progress_show_warnings(&run->progress, result);
    sum_up(run);
    free(run->batch.positions);
    free(run->schedule.states);
}
