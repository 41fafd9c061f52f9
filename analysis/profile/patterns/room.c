// Finds the kernels that the counters show to be far from the card's limits, and how long they would take at them.
#include "profile/patterns/patterns.h"
#include "profile/spans/bounds.h"
#include "profile/spans/names.h"
#include "profile/spans/occupancy.h"

enum {
    LONG_KERNEL_NS = 10000, // a shorter kernel cannot reach a limit, since starting and ending take too much of it
    MOST_KERNELS = 3,
    NAME_BYTES = 60,
};

#define FAR_SHARE 0.6      // a kernel with less useful share than this is far from its limit
#define LEAST_TRAFFIC 0.02 // a kernel that uses neither the memory nor a cache is there to wait
#define LEAST_L1 0.0005    // with less, the traffic is not the kernel's: the driver clears freed memory meanwhile
#define LEAST_ROOM 0.02    // of all the GPU's work, for one kernel

// Other diagnoses cover a small grid, a transpose, a product in FP32 and page faults. A kernel on the tensor cores is
// nearly always a library's, and as good as that gets for its shapes.
static bool has_room(const struct span *span, const struct gt_trace_work *work, const struct use *use) {
    const double length_ns = work_ns(work);
    return work->usage && !use->is_estimated && length_ns >= LONG_KERNEL_NS && useful_share(use) < FAR_SHARE &&
           use->bound && use->bound != BOUND_SMALL_GRID && use->tensor < 0.1 &&
           fmax(use->memory, fmax(use->l1, use->l2)) > LEAST_TRAFFIC && !(use->l1 < LEAST_L1) &&
           !is_transpose(span, work) && length_on_tensor_cores_ns(span, work) >= length_ns &&
           length_without_faults_ns(span, work) >= length_ns;
}

double length_at_limit_ns(const struct span *span, const struct gt_trace_work *work) {
    const struct use use = use_of(span, work);
    if (!has_room(span, work, &use)) return work_ns(work);
    return fmax(work_ns(work) * useful_share(&use) / REACHABLE_SHARE, SHORTEST_KERNEL_NS);
}

static const char *describe_cause(const struct use *use) {
    if (use->bound == BOUND_LATENCY) return ", and mostly waits";
    if (use->bound != BOUND_CACHE) return "";
    return phrase(", and is held up by %s", use->l1 > use->l2 ? "L1 and shared memory" : "L2");
}

static const char *advise(const struct span *span, enum bound bound) {
    if (span->trace->framework)
        return bound == BOUND_CACHE
                   ? "Such a kernel often reads across the rows of a tensor. Work along the last dimension, or on a "
                     "contiguous copy that is made once. In a kernel of your own, let neighbouring threads read "
                     "neighbouring addresses."
                   : "Let a compiler fuse the operation with its neighbours, or try another shape or layout. In a "
                     "kernel of your own, try other sizes of block and numbers of warps.";
    return bound == BOUND_CACHE
               ? "Let neighbouring threads read neighbouring addresses, avoid bank conflicts in shared memory, and "
                 "keep values that are used again in registers."
               : "Keep more work in flight: more warps on each multiprocessor, wider loads, and several independent "
                 "loads before the first is used. Avoid barriers and atomics on one address.";
}

// The table gives a kernel's means over all of its launches, so one of several grids is named.
static const char *describe_room(const struct span *span, const struct gt_trace_work *example) {
    const struct use use = use_of(span, example);
    const double blocks = blocks_in_grid(&example->shape), best_ns = length_at_limit_ns(span, example);
    bool varies = false;
    for (EACH_WORK(work, span)) varies |= work->name == example->name && blocks_in_grid(&work->shape) != blocks;
    return phrase("%s%s reaches %s%s. At %s it would take %s in place of %s.",
                  shorten_name(name_method(span->trace, example), NAME_BYTES),
                  varies ? phrase(", on %s blocks,", format_number(blocks)) : "", describe_useful_share(&use),
                  describe_cause(&use), best_ns > SHORTEST_KERNEL_NS ? "90%" : "best", format_each(best_ns, 1),
                  format_each(work_ns(example), 1));
}

void find_room(const struct span *span, struct pattern *found) {
    struct tally kernels = {0};
    double all_ns = 0;
    for (size_t i = 0; span->trace->usages && i < span->work_count; i++) {
        const struct gt_trace_work *work = span->work[i];
        const double room_ns = work_ns(work) - length_at_limit_ns(span, work);
        all_ns += work_ns(work);
        if (!(room_ns > 0)) continue;
        struct tally_entry *entry = tally_add(&kernels, work->name, room_ns);
        if (entry->count <= 2 || work_ns(work) > 1.5 * work_ns(span->work[entry->last])) entry->last = i;
    }
    tally_rank(&kernels);
    for (size_t i = 0; i < kernels.used && i < MOST_KERNELS; i++) {
        const struct tally_entry *entry = &kernels.entries[i];
        if (entry->total_ns < LEAST_ROOM * all_ns) break;
        for (EACH_WORK(work, span)) {
            const double room_ns = work->name == entry->key ? work_ns(work) - length_at_limit_ns(span, work) : 0;
            if (room_ns > 0) charge_call(found, span, work->call, room_ns);
        }
        const struct gt_trace_work *example = span->work[entry->last];
        extend(&found->evidence, " ", "%s", describe_room(span, example));
        if (!i) found->advice = advise(span, use_of(span, example).bound);
        found->count += entry->count;
        found->at_stake_ns += entry->total_ns;
    }
}
