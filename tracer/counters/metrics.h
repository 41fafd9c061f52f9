// The names that CUPTI has for our counters (enum gt_counter) on each chip.
#ifndef GT_TRACER_COUNTERS_METRICS_H
#define GT_TRACER_COUNTERS_METRICS_H

#include "trace/format.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

struct gt_chip_metrics {
    const char *chips;              // a pattern for CUPTI's names of chips, such as GH100
    const char *why_none;           // set if these chips have no usable metrics
    bool counts_cycles;             // they have no timer to pace the samples, only their system clock
    const char *names[GT_COUNTERS]; // NULL where one pass cannot hold the counter
};

// NULL for a chip that the table lacks.
const struct gt_chip_metrics *gt_metrics_of(const char *chip);

#pragma GCC visibility pop
#endif
