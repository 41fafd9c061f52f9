// Finds out whether another process worked on the same GPU as a traced one. Processes take turns on a GPU, a few
// milliseconds each, and a kernel's recorded time includes the other's turns. docs/profile-method.md states the rules.
#include "profile/parts.h"

#include "profile/spans/tally.h"
#include "render/numbers.h"

#include <math.h>

enum {
    SHORTEST_TURN_NS = 500000,  // the shortest delay taken for another's turn, which lasts about 2 ms
    LISTED_FOR_NS = 1000000000, // NVML may list a process for this long before and after its trace
    SAMPLE_NS = GT_GPU_USERS_PERIOD_MS * 1000000,
    WINDOW_NS = GT_WORKING_WINDOW_MS * 1000000,
};

#define SHARED_SHARE 0.02 // sharing for less of the time is ignored, as by the doubt `shared-gpu`
#define STALLED_SHARE 0.1 // the same for stalls; higher, since they may have other causes
#define NO_DEVICE UINT32_MAX

// ---- The program's other processes ----

static bool hides_a_gpu(const struct gt_trace *trace) {
    for (EACH(device, trace->devices, trace->device_count))
        if (!device->visible) return true;
    return false;
}

// The device number that the process of `other` uses for the span's GPU. GPUs are matched by their keys. Traces of
// earlier releases have none, and then the numbers are trusted only if both processes could see every GPU.
static uint32_t same_gpu_in(const struct gt_trace *other, const struct span *span) {
    const uint32_t key = span->gpu ? span->gpu->key : 0;
    for (size_t i = 0; key && i < other->device_count; i++)
        if (other->devices[i].key == key && other->devices[i].visible) return other->devices[i].id;
    return key || hides_a_gpu(other) || hides_a_gpu(span->trace) ? NO_DEVICE : span->device;
}

// Copies between host and GPU compete for the link, and all other work for the multiprocessors.
struct busy_times {
    struct periods gpu, link;
};

static void add_work(struct busy_times *times, const struct gt_trace_work *work, int64_t from_ns) {
    if (work->kind != GT_WORK_HOST_COPY)
        periods_add(crosses_link(work) ? &times->link : &times->gpu, from_ns, work->end_ns);
}

static struct busy_times finish(struct busy_times times) {
    return (struct busy_times){pooled_periods(times.gpu), pooled_periods(times.link)};
}

// The program's other traced processes that were alive on this GPU during the span. The two counts include the span's
// own process.
struct peers {
    struct busy_times busy;
    unsigned may_be_present, working;
};

static struct peers find_peers(const struct span *span, const struct gt_trace_set *all) {
    struct peers peers = {.may_be_present = 1, .working = 1};
    for (EACH(other, all->items, all->count)) {
        const uint32_t device = same_gpu_in(other, span);
        if (other == span->trace || device == NO_DEVICE || !other->work_count ||
            other->end_ns + LISTED_FOR_NS < span->start_ns || other->start_ns - LISTED_FOR_NS > span->end_ns)
            continue;
        bool works = false;
        for (EACH(work, other->work, other->work_count)) {
            if (work->device != device) continue;
            add_work(&peers.busy, work, work->start_ns);
            works = true;
        }
        peers.may_be_present++;
        peers.working += works;
    }
    peers.busy = finish(peers.busy);
    return peers;
}

// The periods in which the span had work queued or running. A first launch queues its work only after it has loaded the
// kernel and waited for the counters.
static struct busy_times find_demand(const struct span *span) {
    struct busy_times demand = {0};
    for (EACH_WORK(work, span)) {
        const int64_t queued_ns = work->call && work->call->loads ? work->call->end_ns : work->queued_ns;
        add_work(&demand, work, earlier(queued_ns, work->start_ns));
    }
    return finish(demand);
}

static double overlap_ns(const struct periods *ours, const struct periods *theirs) {
    double sum_ns = 0;
    for (EACH(period, ours->items, ours->count))
        sum_ns += (double)periods_within_ns(theirs, period->start_ns, period->end_ns);
    return sum_ns;
}

static double length_ns(const struct busy_times *times) {
    return (double)periods_within_ns(&times->gpu, 0, INT64_MAX) + (double)periods_within_ns(&times->link, 0, INT64_MAX);
}

static double share_with_peers(const struct span *span, const struct peers *peers) {
    const size_t level = pool_level();
    const struct busy_times demand = find_demand(span);
    const double share =
        (overlap_ns(&demand.gpu, &peers->busy.gpu) + overlap_ns(&demand.link, &peers->busy.link)) / length_ns(&demand);
    drain_pool(level);
    return share;
}

// ---- Processes that were not traced ----

// What NVML saw of processes other than the traced ones.
struct untraced {
    bool present;
    double working_share; // the share of the span in which one of them worked
    bool known_idle;      // NVML showed this process at work, and no other
};

static struct untraced find_untraced(const struct span *span, const struct peers *peers) {
    struct untraced found = {0};
    const int64_t span_ns = span->end_ns - span->start_ns;
    for (EACH(users, span->trace->gpu_users, span->trace->gpu_users_count)) {
        const int64_t time_ns = (int64_t)users->time_ns;
        if (!span->gpu || users->key != span->gpu->key || time_ns < span->start_ns - 2L * SAMPLE_NS ||
            time_ns > span->end_ns + 2L * SAMPLE_NS)
            continue;
        found.present |= users->present > peers->may_be_present;
        // NVML reports on a window of the recent past, and lags. Use only records whose window lies well inside the
        // span.
        if (time_ns - WINDOW_NS - 2L * SAMPLE_NS < span->start_ns || time_ns > span->end_ns) continue;
        if (users->working > peers->working) found.working_share += SAMPLE_NS / (double)span_ns;
        found.known_idle |= users->working == peers->working &&
                            periods_within_ns(&span->busy, time_ns - WINDOW_NS, time_ns) > WINDOW_NS / 10;
    }
    found.known_idle &= found.working_share == 0;
    return found;
}

// A hash that is equal for launches that should take the same time: those of one kernel, with one grid, after the same
// piece of work.
static uint64_t kind_of_launch(const struct span *span, size_t index) {
    const struct gt_trace_work *work = span->work[index];
    uint64_t key = scramble((uint64_t)work->name << 32 | (index ? span->work[index - 1]->name : 0));
    for (size_t i = 0; i < 3; i++) key = scramble(key ^ ((uint64_t)work->shape.grid[i] << 16 | work->shape.block[i]));
    return key;
}

// The share of the span's GPU time that looks lost to another process. Its turn either delays the start of a kernel on
// an idle GPU, or makes one launch take much longer than the shortest of its kind.
static double stalled_share(const struct span *span) {
    struct tally kinds = {0};
    for (size_t i = 0; i < span->work_count; i++) {
        struct tally_entry *kind = tally_add(&kinds, kind_of_launch(span, i), 0);
        if (kind->count == 1 || work_ns(span->work[i]) < work_ns(span->work[kind->first])) kind->first = i;
    }
    double stalled_ns = 0;
    int64_t done_ns = 0;
    for (size_t i = 0; i < span->work_count; done_ns = later(done_ns, span->work[i++]->end_ns)) {
        const struct gt_trace_work *work = span->work[i];
        if (work->kind != GT_WORK_KERNEL || !work->call || (work->call->loads && !work->in_graph)) continue;
        const int64_t delay_ns = span_idle_ns(span, later(done_ns, work->call->end_ns), work->start_ns);
        const double shortest_ns = work_ns(span->work[tally_add(&kinds, kind_of_launch(span, i), 0)->first]);
        const double excess_ns = work_ns(work) - shortest_ns;
        if (delay_ns > SHORTEST_TURN_NS) stalled_ns += (double)delay_ns;
        if (excess_ns > fmax(2 * SHORTEST_TURN_NS, shortest_ns / 2)) stalled_ns += excess_ns;
    }
    const struct busy_times demand = find_demand(span);
    return fmin(stalled_ns / length_ns(&demand), 1);
}

struct sharing find_sharing(const struct span *shown, const struct span *working, const struct gt_trace_set *all) {
    const struct peers peers = find_peers(shown, all);
    const double overlap =
        peers.working > 1 ? fmax(share_with_peers(shown, &peers), share_with_peers(working, &peers)) : 0;
    if (overlap > SHARED_SHARE)
        return (struct sharing){
            .evidence = phrase("another process of this program worked on it for %s of the time in which this one did",
                               format_percent(overlap))};
    const struct untraced untraced = find_untraced(working, &peers);
    if (untraced.working_share > SHARED_SHARE)
        return (struct sharing){.evidence = "the driver saw another process at work on it"};
    if (!untraced.present || untraced.known_idle || !working->work_count) return (struct sharing){0};
    const double stalled = stalled_share(working);
    if (stalled > STALLED_SHARE)
        return (struct sharing){
            .evidence = phrase("another process was on it, and this one's kernels were held up for %s of their time",
                               format_percent(stalled))};
    return (struct sharing){.remark = "Another process was on this GPU, and no kernel shows that it worked. If it did, "
                                      "kernels of over 2 ms may all have been slowed alike."};
}
