// What bounds a kernel: how much of each part of the card it used, and the one word for that. docs/counters.md states
// the rules.
#ifndef GT_PROFILE_SPANS_BOUNDS_H
#define GT_PROFILE_SPANS_BOUNDS_H

#include "profile/spans/span.h"

// What sets the time of a piece of work. The last two are for copies and whole programs.
enum bound {
    BOUND_UNKNOWN,
    BOUND_MEMORY,
    BOUND_CACHE,
    BOUND_TENSOR,
    BOUND_ARITHMETIC,
    BOUND_SMALL_GRID,
    BOUND_LATENCY, // no unit is kept busy: the kernel waits, or is too short to fill the card
    BOUND_LINK,
    BOUND_HOST,
    BOUND_COUNT,
};
extern const char *const bound_names[BOUND_COUNT];

// Shares of the card's peak rates, as means over a kernel's time. NaN where they are not known.
struct use {
    enum bound bound;
    double memory, l2, l1, tensor, arithmetic;
    double busy;                        // of the multiprocessors
    double memory_bytes, written_bytes; // of one launch; the first includes the second
    bool is_estimated;                  // from an operator's shapes, and so without bytes
};
extern const struct use unknown_use;

// Without counters or shapes, only a grid that is too small gives a bound.
struct use use_of(const struct span *span, const struct gt_trace_work *work);

// The highest share of the memory's, the tensor cores' and the arithmetic's rates. The caches do not count, since a
// kernel that keeps only them busy could read the same data in a better order.
double useful_share(const struct use *use);

// That share in words: "31% of the memory's rate".
const char *describe_useful_share(const struct use *use);

#define REACHABLE_SHARE 0.9 // of a peak rate, for the best kernels
#define LIMIT_SHARE 0.75    // a kernel with this useful share is at its limit

#endif
