// The rules that name a kernel's bound.
#include "profile/spans/bounds.h"

#include "profile/spans/occupancy.h"
#include "render/numbers.h"

const char *const bound_names[] = {
    [BOUND_UNKNOWN] = "unknown",
    [BOUND_MEMORY] = "memory",
    [BOUND_CACHE] = "cache",
    [BOUND_TENSOR] = "tensor",
    [BOUND_ARITHMETIC] = "arithmetic",
    [BOUND_SMALL_GRID] = "small-grid",
    [BOUND_LATENCY] = "latency",
    [BOUND_LINK] = "link",
    [BOUND_HOST] = "host",
};

const struct use unknown_use = {
    .memory = NAN,
    .l2 = NAN,
    .l1 = NAN,
    .tensor = NAN,
    .arithmetic = NAN,
    .busy = NAN,
    .memory_bytes = NAN,
    .written_bytes = NAN,
};

enum {
    SHORT_KERNEL_NS = 5000,     // starting and ending take most of this, whatever the grid
    SCHEDULER_THREADS = 4 * 32, // a warp for each of a multiprocessor's schedulers
};

#define BOUNDING_SHARE 0.45 // of a unit's rate; below it the kernel mostly waits
#define TENSOR_WEIGHT 1.35  // feeding the tensor cores keeps the caches and the issue about as busy as they are
#define MEMORY_WEIGHT 1.1   // the memory's peak cannot be reached, and all its traffic also passes through L2

#define STEADY_MEMORY_SHARE 0.1 // at this rate a window's traffic is many times the size of L2

// The unit that is nearest to its peak, if that is near enough.
static enum bound busiest_unit(const struct use *use) {
    const double shares[] = {[BOUND_UNKNOWN] = BOUNDING_SHARE,
                             [BOUND_MEMORY] = MEMORY_WEIGHT * use->memory,
                             [BOUND_CACHE] = fmax(use->l1, use->l2),
                             [BOUND_TENSOR] = TENSOR_WEIGHT * use->tensor,
                             [BOUND_ARITHMETIC] = use->arithmetic};
    enum bound busiest = BOUND_UNKNOWN;
    for (enum bound unit = BOUND_MEMORY; unit < GT_COUNT(shares); unit++)
        if (shares[unit] > shares[busiest]) busiest = unit;
    return busiest;
}

// Whether the grid has blocks for under half of the multiprocessors, or no more than a warp for each scheduler.
static bool is_small(const struct gt_launch_shape *shape, double multiprocessors) {
    const double blocks = blocks_in_grid(shape);
    return blocks > 0 &&
           (blocks < multiprocessors / 2 || blocks * threads_in_block(shape) <= multiprocessors * SCHEDULER_THREADS);
}

// A kernel that seldom goes to memory does so in bursts, as when it fills L2, so a part of it does not give its bytes.
static bool shows_bytes(const struct gt_usage *usage) {
    return !usage->is_estimated && (usage->launches >= 0.9 || usage->rates[GT_COUNTER_MEMORY] >= STEADY_MEMORY_SHARE);
}

static struct use read_usage(const struct gt_usage *usage, double length_ns, double context_share) {
    const double *rates = usage->rates;
    double arithmetic = NAN;
    for (enum gt_counter unit = GT_COUNTER_ISSUE; unit <= GT_COUNTER_SPECIAL; unit++)
        arithmetic = fmax(arithmetic, rates[unit]);
    // A launch that is only a little longer or shorter than those sampled ran at another clock, and moved the same
    // bytes.
    const double same_work = fabs(log(length_ns / usage->length_ns)) < 0.2 ? usage->length_ns / length_ns : 1;
    const double bytes_ns = shows_bytes(usage) ? same_work * length_ns : (double)NAN;
    return (struct use){.memory = same_work * rates[GT_COUNTER_MEMORY],
                        .l2 = rates[GT_COUNTER_L2],
                        .l1 = rates[GT_COUNTER_L1] / context_share,
                        .tensor = rates[GT_COUNTER_TENSOR] / context_share,
                        .arithmetic = arithmetic / context_share,
                        .busy = rates[GT_COUNTER_BUSY] / context_share,
                        .memory_bytes = (rates[GT_COUNTER_READ] + rates[GT_COUNTER_WRITTEN]) * bytes_ns,
                        .written_bytes = rates[GT_COUNTER_WRITTEN] * bytes_ns,
                        .is_estimated = usage->is_estimated};
}

struct use use_of(const struct span *span, const struct gt_trace_work *work) {
    if (work->kind != GT_WORK_KERNEL || work->communicates || !work->start_ns) return unknown_use;
    const double multiprocessors = gpu_of_work(span, work).multiprocessors;
    const struct gt_usage *usage = work->usage ? &span->trace->usages[work->usage - 1] : NULL;
    const double context_share = multiprocessors > 0 && work->multiprocessors && span->gpu->multiprocessors
                                     ? multiprocessors / span->gpu->multiprocessors
                                     : 1;
    struct use use = usage ? read_usage(usage, work_ns(work), context_share) : unknown_use;
    use.bound = busiest_unit(&use);
    if (use.bound) return use;
    const bool is_short = work_ns(work) < SHORT_KERNEL_NS, is_counted = usage && !usage->is_estimated;
    // With no counters a product on few, large blocks may well be at the peak, so only a tiny grid is called small.
    if (!is_short && is_small(&work->shape, is_counted ? multiprocessors : multiprocessors / 2))
        use.bound = BOUND_SMALL_GRID;
    else if (is_counted && (is_short || !isnan(usage->rates[GT_COUNTER_FP64]))) // or an uncounted unit may be the cause
        use.bound = BOUND_LATENCY;
    return use;
}

double useful_share(const struct use *use) {
    return fmax(use->memory, fmax(use->tensor, use->arithmetic));
}

const char *describe_useful_share(const struct use *use) {
    const double share = useful_share(use);
    return phrase("%s of the %s rate", format_percent(fmin(share, 1)),
                  share == use->memory   ? "memory's"
                  : share == use->tensor ? "tensor cores'"
                                         : "arithmetic units'");
}
