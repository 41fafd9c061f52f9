// The environment variables and the functions that the tracer and the process that injects it both use.
#ifndef GT_TRACE_ENVIRONMENT_H
#define GT_TRACE_ENVIRONMENT_H

#include <stdbool.h>

// The CUDA driver loads the library named in CUDA_INJECTION64_PATH as it starts. NVTX does so with its own variable.
#define GT_CUDA_INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define GT_NVTX_INJECTION_VARIABLE "NVTX_INJECTION64_PATH"
#define GT_TRACE_FOLDER_VARIABLE "GPUTIME_TRACE_FOLDER"

// Set by `gputime profile` alone. The tracer then also watches _exit, other profilers and managed memory, and with the
// value GT_WITH_LINES it notes where each call was made.
#define GT_WHOLE_PROGRAM_VARIABLE "GPUTIME_TRACE_PROGRAM"
#define GT_WITH_LINES "lines"

// Set by `gputime profile` unless it was given --no-counters. The tracer then samples the GPU's counters throughout.
#define GT_COUNTERS_VARIABLE "GPUTIME_TRACE_COUNTERS"

// Exported by the tracer: why it is not recording, or NULL if it is.
const char *gt_tracer_problem(void);

// Exported too: turns sampling of the GPU's counters on or off. Off returns when the samples are in the trace.
void gt_tracer_count(bool on);

#endif
