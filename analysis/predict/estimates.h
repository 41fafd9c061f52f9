// Estimates what kernels used of the card from their operators' shapes, for a trace that has no counters.
#ifndef GT_PREDICT_ESTIMATES_H
#define GT_PREDICT_ESTIMATES_H

#include "trace/trace.h"

// Gives a usage to each kernel whose work the shapes show. It does nothing unless the trace has shapes, and
// the catalogue knows its card.
void estimate_usages(struct gt_trace *trace);

#endif
