// CUPTI's PM sampling: the GPU writes its performance counters into a buffer every few microseconds, whatever runs.
// One thread at a time calls these. Each that can fail returns why, as a clause with the remedy, or else NULL.
#ifndef GT_TRACER_COUNTERS_SAMPLING_H
#define GT_TRACER_COUNTERS_SAMPLING_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

enum {
    GT_SAMPLE_NS = 5000
};

// Takes the counters of a GPU, given by CUDA's index, which no other process can then use.
const char *gt_sampling_open(uint32_t device);
void gt_sampling_close(void);

const char *gt_sampling_start(void);

// Stops, and writes the samples of up to `most_ns` since the start to the trace. `*last_busy` is the share of the
// multiprocessors that was at work in the last of them.
const char *gt_sampling_finish(uint64_t most_ns, float *last_busy);

#pragma GCC visibility pop
#endif
