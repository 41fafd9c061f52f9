// Measures the patterns in a trace that may be mistakes, such as a wait in every iteration, and predicts what fixing
// them would save. diagnose.c decides which are worth reporting. A span (spans/span.h) is what one process did with one
// GPU over a stretch of time.
#ifndef GT_PROFILE_PATTERNS_PATTERNS_H
#define GT_PROFILE_PATTERNS_PATTERNS_H

#include "profile/spans/span.h"
#include "profile/spans/tally.h"
#include "render/numbers.h"

// ---- Predicting a fix's gain, in replay.c ----

enum fix {
    FIX_WAITS = 1 << 0,
    FIX_SMALL_GRIDS = 1 << 1,
    FIX_SMALL_COPIES = 1 << 2,
    FIX_PAGEABLE = 1 << 3,
    FIX_LAUNCHES = 1 << 4,
    FIX_ALLOCATIONS = 1 << 5,
    FIX_ARITHMETIC = 1 << 6,
    FIX_MIGRATIONS = 1 << 7,
    FIX_LAYOUT = 1 << 8,
    FIX_INPUT = 1 << 9,
    FIX_ROOM = 1 << 10,
};

// Which fixes would change one CUDA call, as sets of enum fix.
struct call_fixes {
    uint16_t fixes;
    uint16_t handovers; // those that also remove the host's time before it, spent by a framework's threads
};

// When the host waited for input. The periods lie in the pool (util/pool.h).
struct input_waits {
    struct periods all;
    struct periods paced; // those for a producer that runs by itself, and so would not end sooner if they began sooner
};

bool is_for_input(const struct span *span, const struct gt_trace_wait *wait);
struct input_waits list_input_waits(const struct span *span);

struct replayed {
    double counted_ns; // the predicted wall time, of the periods that the time budget covers
    double total_ns;   // the same with the time between those periods, where a fix may also take effect
};

// Predicts the span's length without the tracer, and with the set `fixes` made. `marks` has an item for each of the
// span's calls.
struct replayed replay(const struct span *chosen, const struct call_fixes *marks, const struct input_waits *waits,
                       unsigned fixes);

// The same with no fix, if the work took `lengths_ns`. That has an item for each piece of work of the span's `around`,
// or of the span itself if it has none.
struct replayed replay_with_lengths(const struct span *chosen, const struct input_waits *waits,
                                    const double *lengths_ns);

// ---- Finding the patterns, in patterns.c, kernels.c, room.c and input.c ----

// What a find_ function measured. The caller sets `fix` and `marks`, and zeroes the rest.
struct pattern {
    uint16_t fix;             // the enum fix for this pattern
    struct call_fixes *marks; // one for each of the span's calls; `fix` is added to those that it would change
    size_t count;             // how often it occurs
    double at_stake_ns;       // what it costs by itself, in the trace
    struct tally lines;       // that cost, split by the id of the source line
    const char *evidence;
    const char *advice; // in place of the rule's; usually NULL
    const char *remark; // about something that looks like the mistake but is not; usually NULL
    bool is_paced;      // the fix is to speed up a producer of input
    bool has_handovers; // some of the cost is time in which a framework's threads wake each other
};

void find_waits(const struct span *span, struct pattern *found);
void find_small_copies(const struct span *span, struct pattern *found);
void find_pageable_copies(const struct span *span, struct pattern *found);
void find_short_kernels(const struct span *span, struct pattern *found);
void find_allocations(const struct span *span, struct pattern *found);
void find_input_waits(const struct span *span, struct pattern *found);

enum {
    SHORTEST_KERNEL_NS = 3000 // the least that a kernel takes if it does real work on the whole GPU
};

// The patterns within kernels. Each length_ function says how long a kernel would take after the fix, which is its own
// length unless it has the mistake.
void find_small_grids(const struct span *span, struct pattern *found);
void find_plain_products(const struct span *span, struct pattern *found);
void find_migrations(const struct span *span, struct pattern *found);
void find_transposes(const struct span *span, struct pattern *found);
void find_room(const struct span *span, struct pattern *found);
bool is_transpose(const struct span *span, const struct gt_trace_work *work);
double length_without_transposes_ns(const struct span *span, const struct gt_trace_work *work);
double length_on_full_grid_ns(const struct span *span, const struct gt_trace_work *work);
double length_on_tensor_cores_ns(const struct span *span, const struct gt_trace_work *work);
double length_at_limit_ns(const struct span *span, const struct gt_trace_work *work);
double length_without_faults_ns(const struct span *span, const struct gt_trace_work *work);

// Advice that fits the library in which a line makes this mistake, and the library that owns the loop of launches.
// NULL if the framework's usual advice fits.
const char *advise_on_line(enum fix fix, struct code_line line);
const char *advise_on_launches(const struct span *span);

// For the find_ functions. mark_call() notes that the fix would change the call. charge_call() does that too, and adds
// a cost to the call's source line. The call may be NULL.
void mark_call(struct pattern *found, const struct span *span, const struct gt_trace_call *call);
void charge_call(struct pattern *found, const struct span *span, const struct gt_trace_call *call, double cost_ns);

static inline const char *format_each(double total_ns, size_t count) {
    return format_time(total_ns / 1e3 / (double)count);
}

static inline const char *format_count(size_t count) {
    return format_number((double)count);
}

#endif
