// Starting a process under the tracer. Needs neither CUDA nor CUPTI.
#ifndef GT_TRACE_INJECT_H
#define GT_TRACE_INJECT_H

#include "base/files.h"

// Finds the tracer's shared object. If it was not built, or another profiler is set up already, the error says so.
bool gt_find_tracer(struct gt_path *tracer, struct gt_error *error);

// Call between fork and exec. This process and each descendant that uses CUDA then write a trace file into `folder`,
// unless `tracer` is NULL. With `serialize`, every launch waits for its kernel.
void gt_trace_this_process(const struct gt_path *tracer, const struct gt_path *folder, bool serialize);

// Call in the traced process once CUDA has started. If the tracer is not recording, the error says why.
bool gt_tracer_is_recording(struct gt_error *error);

// Turns sampling of the GPU's counters on or off, in a process whose tracer is recording.
void gt_sample_counters(bool on);

// The NVTX range around each timed sample of a traced round. It lies inside a range named with the case's id.
#define GT_SAMPLE_RANGE "sample"

// Starts the tracer in a process that has used CUDA already. NVTX can no longer reach it then, so ranges go through the
// function that this returns; NULL as the name ends one. On failure it returns NULL, with the error.
typedef void gt_marker(const char *name);
gt_marker *gt_trace_from_now(const char *tracer, const char *folder, struct gt_error *error);

#endif
