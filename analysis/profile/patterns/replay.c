// Predicts how long a span of a trace would take without the tracer's cost, and with some mistakes fixed, by replaying
// its calls and its GPU work. docs/profile-method.md states the model.
//
// The host's calls are taken as one sequence, since a trace does not show how threads wait for each other. A kernel or
// copy starts once it has reached the GPU and the work before it is done. A wait ends when its work is done.

#include "profile/patterns/patterns.h"

#include <stdlib.h>

enum {
    // What tracing adds. docs/profile-method.md gives the measurements.
    TRACER_NS_A_LAUNCH = 2000,
    TRACER_NS_A_CALL = 300,
    TRACER_NS_A_NODE = 1500,
    TRACER_NS_OF_OPERATORS = 5000, // for those that lead up to one call, but at most a quarter of the time before it

    // Typical costs, assumed because a trace shows them only where they happen to be the bottleneck.
    BACK_TO_BACK_NS = 1000, // the gap between two pieces of work that are both queued
    GRAPH_GAP_NS = 200,     // the same in a graph
    QUEUEING_NS = 5000,     // a call that queues work
    GRAPH_NODE_NS = 100,    // a node's share of a graph's launch

    HANDOVER_NS = 500000,     // the longest that a framework's threads are assumed to take to wake each other
    STAGING_BYTES_PER_NS = 4, // the slowest rate at which they are assumed to copy into a pinned buffer

    DEEP_QUEUE = 256,            // with this much work outstanding, a slow launch is waiting for room in the queue
    LONG_HOST_CODE_NS = 1000000, // host code longer than this between two launches would remain with a graph
    PREFETCH_FACTOR = 40, // a producer that is waited for less than once in so many lengths of the wait has caught up
    STREAM_SLOTS = 251,
    REMOVING = FIX_WAITS | FIX_SMALL_COPIES | FIX_ALLOCATIONS | FIX_LAUNCHES,
};

// Moments in the replay are doubles, and count from the span's start. Those named was_ are the trace's own.
struct replay_state {
    const struct span *span;
    const double *lengths_ns; // of each piece of work, in place of the trace's; or NULL
    double *ends_ns;          // when each piece of work that has been queued ends
    size_t queued, done;
    double host_ns, done_ns, gpu_ns;     // the host's clock; the end of the work it knows is done; of all work
    int64_t was_done_ns, was_gpu_ns;     // `done_ns` and `gpu_ns` as the trace recorded them
    size_t last_in_stream[STREAM_SLOTS]; // each stream's latest work, counted from 1
    size_t paced;                        // how many waits for a producer have ended
    struct moment {
        double ns;
        int64_t was_ns;
    } last_wait, last_paced; // the end of the last of them, and of the last that the producer's pace decided
};

static double untraced_ns(double traced_ns, double tracer_ns) {
    return fmax(traced_ns - tracer_ns, traced_ns / 2);
}

static double length_ns(const struct replay_state *state, const struct gt_trace_work *work, unsigned fixes) {
    const double at_link_rate_ns = span_link_ns(state->span, work->size_bytes);
    double length = state->lengths_ns ? state->lengths_ns[state->queued] : work_ns(work);
    if (fixes & (FIX_SMALL_COPIES | FIX_PAGEABLE)) length = fmin(length, at_link_rate_ns);
    if (fixes & FIX_PAGEABLE && !work->pageable) length = 0; // the framework uploaded it; the fix keeps it on the GPU
    if (fixes & FIX_MIGRATIONS) length = fmin(length, length_without_faults_ns(state->span, work));
    if (fixes & FIX_SMALL_GRIDS) length = fmin(length, length_on_full_grid_ns(state->span, work));
    if (fixes & FIX_ARITHMETIC) length = fmin(length, length_on_tensor_cores_ns(state->span, work));
    if (fixes & FIX_LAYOUT) length = fmin(length, length_without_transposes_ns(state->span, work));
    if (fixes & FIX_ROOM) length = fmin(length, length_at_limit_ns(state->span, work));
    return length;
}

// The tracer holds a kernel's first launch until the counters run, or until it finds that they cannot.
static bool may_await_counters(const struct span *span, const struct gt_trace_call *call) {
    return call && call->loads && call->work && span->lines &&
           (span->trace->sample_count || span->trace->counters_problem);
}

// Replays the next piece of work. If in the trace it began after all earlier work had ended, it is assumed to depend on
// all of that. Otherwise it depends only on its own stream.
static void queue_work(struct replay_state *state, unsigned fixes, double tracer_ns) {
    const struct gt_trace_work *work = state->span->work[state->queued];
    size_t *last = &state->last_in_stream[work->stream % STREAM_SLOTS];
    const struct gt_trace_work *before = *last ? state->span->work[*last - 1] : NULL;
    const bool after_all = work->start_ns >= state->was_gpu_ns;
    const bool in_order = before && (before->end_ns <= work->start_ns || work->started_early);
    const int64_t was_free_ns = after_all ? state->was_gpu_ns : in_order ? before->end_ns : 0;
    const double free_ns = after_all ? state->gpu_ns : in_order ? state->ends_ns[*last - 1] : 0;

    int64_t arrived_ns = work->call ? earlier(work->call->end_ns, work->start_ns) : work->queued_ns;
    if (work->kind == GT_WORK_DOWNLOAD)
        arrived_ns = earlier(arrived_ns, work->queued_ns + QUEUEING_NS); // a download's call may go on to wait
    const bool was_behind = was_free_ns >= arrived_ns || !work->call;
    double way_ns = untraced_ns((double)later(work->start_ns - work->queued_ns, 0), tracer_ns);
    double gap_ns = (double)(work->start_ns - was_free_ns);
    if (was_behind)
        way_ns = work->call ? fmin(way_ns, QUEUEING_NS) : 0;
    else
        gap_ns = fmin(gap_ns, BACK_TO_BACK_NS);
    if (fixes & FIX_PAGEABLE || may_await_counters(state->span, work->call)) way_ns = fmin(way_ns, QUEUEING_NS);
    if (fixes & FIX_PAGEABLE) gap_ns = fmin(gap_ns, BACK_TO_BACK_NS);
    if (fixes & FIX_LAUNCHES) gap_ns = fmin(gap_ns, GRAPH_GAP_NS);
    if (fixes & REMOVING) way_ns = 0;
    if (fixes & FIX_SMALL_COPIES) gap_ns = 0;

    const double end_ns =
        fixes & FIX_WAITS ? free_ns : fmax(state->host_ns + way_ns, free_ns + gap_ns) + length_ns(state, work, fixes);
    state->ends_ns[state->queued] = end_ns;
    *last = ++state->queued;
    state->gpu_ns = fmax(state->gpu_ns, end_ns);
    state->was_gpu_ns = later(state->was_gpu_ns, work->end_ns);
}

static void note_what_is_done(struct replay_state *state, int64_t moment_ns) {
    for (; state->done < state->queued && state->span->work[state->done]->end_ns <= moment_ns; state->done++) {
        state->done_ns = fmax(state->done_ns, state->ends_ns[state->done]);
        state->was_done_ns = later(state->was_done_ns, state->span->work[state->done]->end_ns);
    }
}

static double tracer_share_ns(const struct gt_trace_call *call) {
    if (!call->work) return TRACER_NS_A_CALL;
    return TRACER_NS_A_LAUNCH + (call->work->in_graph ? (double)call->work_count * TRACER_NS_A_NODE : 0);
}

static bool is_removed(const struct span *span, const struct gt_trace_call *call, unsigned fixes) {
    return fixes & REMOVING || (fixes & FIX_LAYOUT && call->work && is_transpose(span, call->work));
}

// The time of a call up to `end_ns`, without the tracer's cost and without what counts as start-up.
static double own_time_ns(const struct span *span, const struct gt_trace_call *call, int64_t end_ns, double tracer_ns) {
    double own_ns = untraced_ns((double)(end_ns - call->start_ns), tracer_ns);
    if (call->loads && span->lines) own_ns = fmax(own_ns - (double)span_idle_ns(span, call->start_ns, end_ns), 0);
    return may_await_counters(span, call) ? fmin(own_ns, QUEUEING_NS) : own_ns;
}

// Replays one call of the host. It counts as lasting until `end_ns`, which is early if another thread's call began
// then.
static void play_call(struct replay_state *state, const struct gt_trace_call *call, int64_t end_ns, unsigned fixes) {
    const struct span *span = state->span;
    const double tracer_ns = tracer_share_ns(call);
    const bool queue_is_deep = state->queued - state->done >= DEEP_QUEUE;
    while (state->queued < span->work_count && span->work[state->queued]->queued_ns < later(end_ns, call->start_ns + 1))
        queue_work(state, span->work[state->queued]->call == call ? fixes : 0, tracer_ns);
    note_what_is_done(state, end_ns);

    const bool waits = end_ns == call->end_ns && (call_waits(call) || call->kind == GT_CALL_FREE);
    const double own_ns = own_time_ns(span, call, end_ns, tracer_ns);
    if (is_removed(span, call, fixes))
        state->host_ns += fixes & FIX_LAUNCHES && call->work ? GRAPH_NODE_NS : 0;
    else if (fixes & FIX_PAGEABLE && !(call->work && call->work->kind == GT_WORK_DOWNLOAD))
        state->host_ns += call->work ? QUEUEING_NS : 0;
    else if (waits && state->was_done_ns > call->start_ns)
        state->host_ns = fmax(state->host_ns + fmin(own_ns, QUEUEING_NS),
                              state->done_ns + fmin((double)(end_ns - state->was_done_ns),
                                                    fixes & FIX_PAGEABLE ? QUEUEING_NS : INFINITY));
    else if (waits)
        state->host_ns = fmax(state->host_ns, state->done_ns) + own_ns;
    else if (call->kind != GT_CALL_POLL)
        state->host_ns += queue_is_deep && call->work ? fmin(own_ns, QUEUEING_NS) : own_ns;
}

static double handover_ns(const struct replay_state *state, unsigned fixes) {
    const struct span *span = state->span;
    const uint64_t staged_bytes =
        fixes & FIX_PAGEABLE && state->queued < span->work_count ? span->work[state->queued]->size_bytes : 0;
    return fixes ? HANDOVER_NS + (double)staged_bytes / STAGING_BYTES_PER_NS : 0;
}

// A producer delivers at its own pace. So two waits for it end as far apart as they did, however little the host has to
// do between them. This plays those that had ended by a moment of the trace.
static void keep_pace(struct replay_state *state, const struct periods *paced, int64_t moment_ns) {
    for (; state->paced < paced->count && paced->items[state->paced].end_ns <= moment_ns; state->paced++) {
        const struct period wait = paced->items[state->paced];
        const int64_t earliest_ns =
            wait.end_ns - PREFETCH_FACTOR * earlier(wait.end_ns - wait.start_ns, INT64_MAX / 128);
        const struct moment *from = state->last_paced.was_ns > earliest_ns ? &state->last_paced : &state->last_wait;
        const bool is_paced = from->was_ns > earliest_ns;
        if (is_paced) state->host_ns = fmax(state->host_ns, from->ns + (double)(moment_ns - from->was_ns));
        state->last_wait = (struct moment){state->host_ns - (double)(moment_ns - wait.end_ns), wait.end_ns};
        if (is_paced) state->last_paced = state->last_wait;
    }
}

// The steps after the last wait run on batches that were ready. In a longer run they would be followed by another wait,
// so they count at the producer's pace too, if they are no more than lie between two long waits.
static double paced_end_ns(const struct replay_state *state, const struct periods *paced) {
    int64_t longest_ns = 0, since_ns = state->span->start_ns, apart_ns = 0;
    for (EACH(wait, paced->items, state->paced)) longest_ns = later(longest_ns, wait->end_ns - wait->start_ns);
    for (EACH(wait, paced->items, state->paced)) {
        if (wait->end_ns - wait->start_ns < longest_ns / 4) continue;
        apart_ns = wait->end_ns - since_ns;
        since_ns = wait->end_ns;
    }
    const int64_t rest_ns = state->span->end_ns - since_ns;
    const bool is_paced =
        state->last_paced.was_ns >= since_ns && rest_ns < 2 * apart_ns && rest_ns / PREFETCH_FACTOR < longest_ns;
    return is_paced ? state->last_paced.ns + (double)(state->span->end_ns - state->last_paced.was_ns) : 0;
}

static struct replayed play(const struct span *chosen, const struct call_fixes *marks, const struct input_waits *waits,
                            unsigned fixes, const double *lengths_ns) {
    const struct span *span = chosen->around ? chosen->around : chosen;
    struct replay_state state = {.span = span,
                                 .lengths_ns = lengths_ns,
                                 .ends_ns = new_array(span->work_count, sizeof(double)),
                                 .was_gpu_ns = span->start_ns,
                                 .last_wait.was_ns = span->start_ns,
                                 .last_paced.was_ns = span->start_ns};
    while (state.queued < span->work_count && span->work[state.queued]->queued_ns < span->start_ns) {
        state.was_gpu_ns = later(state.was_gpu_ns, span->work[state.queued]->end_ns);
        state.ends_ns[state.queued++] = state.gpu_ns = (double)(state.was_gpu_ns - span->start_ns);
    }
    double left_out_ns = 0;
    int64_t since_ns = span->start_ns;
    for (size_t i = 0; i < span->call_count; i++) {
        const struct gt_trace_call *call = &span->calls[i];
        const int64_t end_ns = earlier(call->end_ns, i + 1 < span->call_count ? call[1].start_ns : span->end_ns);
        const unsigned own_fixes = marks[i].fixes & fixes,
                       shared = i ? marks[i - 1].fixes & own_fixes & (REMOVING | FIX_PAGEABLE) : 0;
        const int64_t spared_ns = fixes & FIX_INPUT ? periods_within_ns(&waits->all, since_ns, call->start_ns) : 0;
        const int64_t traced_ns = call->start_ns - since_ns - spared_ns;
        const double gap_ns = (double)(traced_ns - (call->op ? earlier(TRACER_NS_OF_OPERATORS, traced_ns / 4) : 0)),
                     from_ns = state.host_ns;
        const int64_t outside_ns = periods_within_ns(&chosen->left_out, since_ns, end_ns);
        const bool polling = i && call[-1].kind == GT_CALL_POLL && call[-1].thread == call->thread;
        if (!polling && !(shared && gap_ns < LONG_HOST_CODE_NS && !outside_ns))
            state.host_ns += fmax(gap_ns - handover_ns(&state, marks[i].handovers & fixes), 0);
        if (!(fixes & FIX_INPUT)) keep_pace(&state, &waits->paced, call->start_ns);
        // Another thread's call during a wait for input, such as one that pins a batch, is gone with that wait.
        const bool is_beside_wait = !call->work && periods_within_ns(&waits->all, call->start_ns, call->start_ns + 1);
        play_call(&state, call, end_ns, fixes & FIX_INPUT && is_beside_wait ? FIX_ALLOCATIONS : own_fixes);
        if (outside_ns) left_out_ns += (state.host_ns - from_ns) * (double)outside_ns / (double)(end_ns - since_ns);
        since_ns = end_ns;
    }
    while (state.queued < span->work_count) queue_work(&state, 0, 0);
    free(state.ends_ns);
    const double total_ns =
        fmax(fmax(state.host_ns, state.gpu_ns) + (double)later(span->end_ns - later(since_ns, state.was_gpu_ns), 0),
             paced_end_ns(&state, &waits->paced));
    return (struct replayed){total_ns - left_out_ns, total_ns};
}

struct replayed replay(const struct span *chosen, const struct call_fixes *marks, const struct input_waits *waits,
                       unsigned fixes) {
    return play(chosen, marks, waits, fixes, NULL);
}

struct replayed replay_with_lengths(const struct span *chosen, const struct input_waits *waits,
                                    const double *lengths_ns) {
    struct call_fixes *marks = new_array((chosen->around ? chosen->around : chosen)->call_count, sizeof *marks);
    const struct replayed replayed = play(chosen, marks, waits, 0, lengths_ns);
    free(marks);
    return replayed;
}
