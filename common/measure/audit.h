// Audits that check what timing assumes of a case's work, and raise a doubt where that is false. Their extra calls are
// not stored as samples.
#ifndef GT_AUDIT_H
#define GT_AUDIT_H

#include "measure/sample.h"

// Call between the warm-up and the samples. Finds out whether work escapes the timed stream, or is shorter when its
// output is already there, and sets the remedies in the sampler's `behaviour`. Only the first round needs to ask.
void gt_audit_behaviour(struct gt_sampler *sampler);

// Raises a doubt if a profiler or compute-sanitizer is attached, or if the GPU runs under MPS.
void gt_audit_tools(const struct gt_sampler *sampler);

// Call after the samples. Raises `uneven-calls` if recurring long calls put the mean far above the median.
// It then returns a number of calls that makes several whole cycles, and otherwise 0.
size_t gt_audit_evenness(const struct gt_sampler *sampler);

#endif
