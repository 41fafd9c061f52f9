// The functions that profile.c puts a profile together from, each in a file of this folder. A span (spans/span.h) is
// what one process did with one GPU over a stretch of time.
#ifndef GT_PROFILE_PARTS_H
#define GT_PROFILE_PARTS_H

#include "profile/profile.h"

enum {
    TIMELINE_MOST_WORK = 36,
    TIMELINE_MOST_CALLS = 128,
};

// Splits the span's length into the parts of a time budget. Unless `loading_apart` is set, BUDGET_LOADING is 0.
void split_budget(const struct span *span, bool loading_apart, int64_t parts_ns[BUDGET_PARTS]);

// Where a whole program's start-up ends, and where it has finished with the GPU. `whole` must hold some work.
int64_t end_of_startup_ns(const struct span *whole);
int64_t end_of_work_ns(const struct span *whole);

// Each fills its part of the profile. diagnose(), find_stretches() and name_bottleneck() need the budget first.
// tabulate_methods() needs the steps, and name_bottleneck() the diagnoses.
void tabulate_methods(struct profile *profile, const struct span *span);
void tabulate_owners(struct profile *profile, const struct span *span);
void diagnose(struct profile *profile, const struct span *span);
void find_stretches(struct profile *profile, const struct span *span);
void name_bottleneck(struct profile *profile, const struct span *span);
void excerpt_timeline(struct profile *profile, const struct span *span);
// `starts` has the position in the span's work at which each step starts. There is at least one.
void excerpt_steps(struct profile *profile, const struct span *span, const size_t *starts, size_t step_count);

// Each adds to the process's warnings: about what its trace lacks, and about work on one GPU that has no times.
void warn_of_gaps(struct process_profile *process, const struct gt_trace *trace);
void warn_of_lost_work(struct process_profile *process, const struct span *whole);

// Says why kernels have no figures from the counters, unless an earlier trace in `all` has the same reason.
void warn_of_counters(struct process_profile *process, const struct gt_trace *trace, const struct gt_trace_set *all);

// That sentence, for a trace that has a `counters_problem`.
const char *describe_counters_problem(const struct gt_trace *trace);

// The first call that reported a fault on the GPU, or NULL.
const struct gt_trace_call *find_fault(const struct gt_trace *trace);

#define REMARK(profile, ...) APPEND((profile)->remarks, (profile)->remark_count, phrase(__VA_ARGS__))
#define WARN(process, ...) APPEND((process)->warnings, (process)->warning_count, phrase(__VA_ARGS__))

// ---- Whether another process used the GPU ----

// Texts lie in the pool (util/pool.h).
struct sharing {
    const char *evidence; // why the GPU is known to have been shared, as a clause; otherwise NULL
    const char *remark;   // a sentence, if another process was there and it is not known whether it worked
};

// `shown` is the span that the profile's table covers, and `working` the one that its budget covers. `all` has the
// traces of the program's processes, and may include the spans' own.
struct sharing find_sharing(const struct span *shown, const struct span *working, const struct gt_trace_set *all);

#endif
