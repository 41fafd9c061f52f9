// A profile says where the time went, in one traced sample of a benchmark or on one GPU of a traced process. It holds a
// table of methods (kernels, copies and calls), a time budget, a timeline and diagnoses of likely mistakes.
//
// A number that is not known is NaN. A profile lies in the pool (util/pool.h), and points into the trace or the JSON
// that it was made from. docs/profile.md gives the meaning of each figure.
#ifndef GT_PROFILE_PROFILE_H
#define GT_PROFILE_PROFILE_H

#include "profile/spans/bounds.h"
#include "profile/spans/names.h"
#include "profile/spans/span.h"
#include "profile/window.h"
#include "util/pool.h"

// A row of the table: a kernel, a kind of copy, or a call that queued nothing. Times and sizes are means for one call.
struct method {
    const char *name;
    const char *symbol; // tells two kernels of one name apart; empty for the rest
    enum activity kind;
    double calls, gpu_us, cpu_us, gpu_share, serialized_gpu_us, serialized_cpu_us;
    double size_bytes;                                                      // for a copy or memset
    double grid[3], block[3], registers, shared_bytes, occupancy, gpu_fill; // for a kernel, of its longest launch
    bool shape_varies;
    double calls_per_step; // NaN without a loop
    struct use use;        // of a kernel: means over its launches, and the bound of most of its time
};
bool was_serialized(const struct method *method);

// The methods' names, shortened to about `most_bytes` so that no two are equal.
const char *const *label_methods(const struct method *methods, size_t count, size_t most_bytes);

// The GPU's work of one operator, module, phase or range, in total.
struct owner {
    const char *name;
    const char *type; // a module's class; for an operator, "operator" or what stands in for one: "range" or "function"
    double calls;     // of an operator or a range: those that queued work. Otherwise the kernels and copies.
    double gpu_us;
};

struct owners {
    struct owner *items; // the costliest first, but phases in the order of a step
    size_t count;
};

// The parts of a time budget. Each moment belongs to the first part that applies, so from BUDGET_LOADING on the GPU is
// idle.
enum budget_part {
    BUDGET_KERNELS,
    BUDGET_COMMUNICATION, // shown only where there is any
    BUDGET_COPIES,
    BUDGET_LOADING, // counts as start-up: it is no part of the wall time, and is neither stored nor shown
    BUDGET_LAUNCHING,
    BUDGET_RETURNING,
    BUDGET_OTHER_CALLS,
    BUDGET_HOST_CODE,
    BUDGET_PARTS,
};

struct budget {
    double wall_us, parts_us[BUDGET_PARTS];
};
double budget_busy_us(const struct budget *budget); // the time in which the GPU works
bool budget_shows(const struct budget *budget, size_t part);

// A source line at which a diagnosed mistake occurs.
struct costly_site {
    struct code_line line;
    double count, share; // its calls, and its share of the mistake's cost
};

struct diagnosis {
    const char *id, *title, *evidence, *advice;
    const char *example; // a filter for `gputime run` that shows the fix measured, or ""
    double count, at_stake_us, gain_us;
    const char *gain_bias;     // "low" or "high" if the prediction is known to err that way; otherwise empty or NULL
    struct costly_site *sites; // the costliest first
    size_t site_count;
};

// The GPU's idle time while the host ran its own code, between a CUDA call on the line `after` and the next call, on
// the line `before`.
struct stretch {
    struct code_line after, before;
    double count, idle_us;
};

// One call, kernel or copy in a timeline.
struct bar {
    const char *name;
    enum activity kind;
    double start_us, duration_us;
    double lane; // the host's thread, or the GPU's stream
    double call; // on the GPU: the position among the host's bars of the call that queued it
};

enum {
    STEP_MOST_BARS = 600 // the most bars for the host, and for the GPU, in the timeline of one step
};

// An excerpt of the trace, small enough to store in a result and to draw.
struct timeline {
    double offset_us, duration_us;
    bool whole;
    struct bar *host, *gpu;
    size_t host_count, gpu_count;
};

struct profile {
    struct method *methods;      // the GPU's work by its total time, then the other calls by theirs
    struct diagnosis *diagnoses; // the largest gain first; NULL if a file does not say
    const char **remarks;        // about things that were noticed but are no mistakes
    struct stretch *stretches;   // the longest first
    size_t method_count, diagnosis_count, remark_count, stretch_count;
    const char *bottleneck;      // what the wall time is mostly due to
    double untraced_us, gain_us; // predicted: the wall time without the tracer, and what all fixes together save
    struct budget budget;
    double traced_calls, traced_graph_nodes;
    struct timeline timeline; // of a sample, or of a process's typical step
    struct window window;     // what the page draws; it is not stored

    double startup_us, afterwards_us, device; // only for a process; NaN for a sample
    double steps;                             // the loop's iterations within the budget; NaN if no loop was found
    const char *step;                         // what one step is, in words; empty or NULL without steps
    double warm_up_steps;                     // the steps before those, which are set apart
    double waiting_us;                        // the GPU's idle time while the host waited for input
    double work_us;                           // the sum of the times of all kernels and copies
    struct owners operators, modules, phases, ranges;
    const char *scope; // the part of the program that the user chose, in words; empty or NULL for all
    const char *gpu;   // NULL if the trace does not name it
    bool shared;       // another process worked on the GPU, so there are counts and a wall time, and no other times
};

// False if the GPU was shared or records were lost. There are then no diagnoses or timeline either.
bool profile_has_budget(const struct profile *profile);

struct process_profile {
    const char *program;
    double process_id, traced_calls;
    const char **warnings; // on what went wrong in recording it
    struct profile *gpus;
    size_t warning_count, gpu_count;
};

// The profile of one traced sample of a benchmark's case. The span must hold some work.
struct profile profile_sample(const struct span *sample);
// The profile of a traced process, with one for each GPU that it used. `all` has the traces of the program's processes,
// and may include this one.
struct process_profile profile_process(const struct gt_trace *trace, const struct gt_trace_set *all,
                                       const struct code_line *lines, const struct scope *scope);

// Adds to each method its times from a second trace of the same sample, in which each launch waited for its kernel.
// That trace has the counters too, so this also adds what each kernel used.
void add_serialized_times(struct profile *profile, const struct span *serialized);

// Returns a filter for `gputime run` that picks a benchmark in which the fix for this diagnosis is measured, or "".
typedef const char *example_finder(const char *diagnosis_id);

void add_examples(struct profile *profile, example_finder *find_example);

#endif
