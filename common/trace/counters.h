// Joins the samples of the GPU's counters to the kernels that ran meanwhile. docs/counters.md states the method.
#ifndef GT_TRACE_COUNTERS_H
#define GT_TRACE_COUNTERS_H

#include "trace/trace.h"

// The part of gt_trace_join that gives each kernel its `usage`. False if there is no memory.
bool gt_trace_find_usages(struct gt_trace *trace);

// Samples that follow one another without a gap, and the work on their GPU at about that time, by its start.
struct gt_window {
    const struct gt_counters_record *samples;
    const struct gt_trace_work **work;
    size_t sample_count, work_count;
};

enum {
    GT_MOST_SHIFT_NS = 400000,
    GT_MOST_AT_ONCE = 64, // pieces of work that are looked at for one sample, so that the time stays linear
};

// Samples and kernels get their times in different ways, which can drift apart. This finds what to add to the samples'
// times so that the multiprocessors are busy just while kernels run. It starts from `*shift_ns`. False if no shift
// fits, as when another process used the GPU.
bool gt_align_window(const struct gt_window *window, int64_t *shift_ns);

static inline int64_t gt_overlap_ns(const struct gt_trace_work *work, int64_t start_ns, int64_t end_ns) {
    const int64_t length_ns =
        (work->end_ns < end_ns ? work->end_ns : end_ns) - (work->start_ns > start_ns ? work->start_ns : start_ns);
    return length_ns > 0 ? length_ns : 0;
}

#endif
