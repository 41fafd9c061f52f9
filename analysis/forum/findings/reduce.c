// Tests the claims of forum thread 4, about a chain of three kernels that ran on 16 threads. rules.h has the helpers.
#include "forum/findings/rules.h"

#include "profile/json.h"
#include "result/json.h"

#include <stdlib.h>

static const char forum_chain[] = "reduce/chain/threads-16/n=4096", tuned_chain[] = "reduce/chain/tuned/n=4096";
static const char c1060[] = "reduce/chain/threads-16/card=c1060", c2050[] = "reduce/chain/threads-16/card=c2050";

// ---- 4a ----

// The part of one item's wall time in which nothing ran on the GPU: the gap between the kernels.
static struct figure unexplained(struct claim_test *test, const char *id) {
    const struct figure wall = per_item(need(test, id, GT_CLOCK_WALL));
    return difference(wall, per_item(need(test, id, GT_CLOCK_DEVICE)));
}

static void say_traced_budget(struct claim_test *test) {
    const struct gt_case *entry = gt_result_find(&test->run->result, forum_chain);
    if (!entry) return;
    const struct budget budget = budget_of_profile_json(profile_of(entry));
    const double wall_us = budget.wall_us / entry->items;
    const double idle_us = wall_us - (budget.parts_us[BUDGET_KERNELS] + budget.parts_us[BUDGET_COPIES]) / entry->items;
    if (isfinite(idle_us))
        say_today(test, "In one trace of the 16-thread chain the GPU is idle for %s of each run's %s.",
                  format_time(idle_us), format_time(wall_us));
}

// The counters are evidence only, since many hosts forbid them.
static void say_what_counters_saw(struct claim_test *test) {
    json_t *json = profile_of(gt_result_find(&test->run->result, forum_chain));
    const struct profile profile = json ? profile_from_json(json) : (struct profile){0};
    const struct use *use = profile.method_count ? &profile.methods->use : &unknown_use;
    if (use->memory_bytes >= 0)
        say_today(
            test,
            "By the GPU's counters its longest kernel uses %s of the memory's rate and %s of the multiprocessors.",
            format_percent(use->memory), format_percent(use->busy));
}

// The gap is measured on the tuned chain, which has the same launches, memory and wait around short kernels. In the
// 16-thread chain it is a small difference of two long times from different processes, and is lost in their noise.
static void the_gap_is_memory_access(struct claim_test *test) {
    const struct figure chain = unexplained(test, tuned_chain), empty = unexplained(test, "overheads/launch/sync-each");
    const struct estimate chain_us = signed_estimate(chain), empty_us = signed_estimate(empty);
    require(test, "an empty kernel's gap / the chain's", quotient(empty, chain), -UNBOUNDED, 1.0 / 3);

    say_forum(test, "The kernels left %s of a run's %s unexplained on the C1060, and %s of %s on the C2050.",
              posted_time(test, c1060, GT_CLOCK_UNEXPLAINED), posted_time(test, c1060, GT_CLOCK_WALL),
              posted_time(test, c2050, GT_CLOCK_UNEXPLAINED), posted_time(test, c2050, GT_CLOCK_WALL));
    say_today(test,
              "Three tuned kernels leave %s of a run unexplained. One empty kernel, with no memory access, "
              "leaves %s.",
              show(format_time, chain_us), show(format_time, empty_us));
    say_traced_budget(test);
    say_what_counters_saw(test);
    say_briefly(test, "%s; with no memory access, %s", brief(format_time, chain_us), format_time(empty_us.value));
}

// ---- 4b ----

static void more_threads_are_faster(struct claim_test *test) {
    const struct figure few = need(test, "reduce/sum/threads-16/n=1048576", GT_CLOCK_GATED);
    const struct figure many = need(test, "reduce/sum/grid/n=1048576", GT_CLOCK_GATED);
    require(test, "16 threads / the whole GPU", ratio(few, many), 10, UNBOUNDED);

    say_forum(test, "Advised, and not tried. On 16 threads the sum took %s on the C1060 and %s on the C2050.",
              posted_time(test, "reduce/sum/threads-16/card=c1060", GT_CLOCK_DEVICE),
              posted_time(test, "reduce/sum/threads-16/card=c2050", GT_CLOCK_DEVICE));
    say_today(test, "A sum of 2^20 floats takes %s on 16 threads and %s on the whole GPU: %s.", show_time(few),
              show_time(many), show(format_times, ratio(few, many)));
    const struct estimate small = ratio(extra(test, "reduce/sum/threads-16/n=4096", GT_CLOCK_GATED),
                                        extra(test, "reduce/sum/grid/n=4096", GT_CLOCK_GATED));
    if (!isnan(small.value)) say_today(test, "For 4096 floats the ratio is %s.", show(format_times, small));
    say_briefly(test, "%s as fast on 2^20 floats", brief(format_times, ratio(few, many)));
}

// ---- 4c ----

enum {
    MOST_LAUNCH_SHAPES = 256, // each is compared with every other, so their number must be bounded
};

struct shape {
    const char *id;
    double threads, occupancy, gated_us;
};

static size_t list_shapes(const struct claim_test *test, struct shape shapes[static MOST_LAUNCH_SHAPES]) {
    const struct gt_result *result = &test->run->result;
    size_t count = 0;
    for (size_t i = 0; i < result->case_count && count < MOST_LAUNCH_SHAPES; i++) {
        const char *id = result->cases[i].id;
        if (!id_is_under(id, "reduce/threads")) continue;
        shapes[count] = (struct shape){id, id_size(id), extra(test, id, "occupancy").rounds.median,
                                       extra(test, id, GT_CLOCK_GATED).rounds.median};
        count += shapes[count].occupancy > 0 && shapes[count].gated_us > 0;
    }
    return count;
}

// Compares every two launches that differ in occupancy. The gain is the time at the lower occupancy over that at the
// higher.
struct occupancy_gains {
    struct shape lower, higher; // the two with the least gain; their ids are NULL if no two differ
    double least_at_equal_threads, most_at_equal_threads;
};

static struct occupancy_gains find_occupancy_gains(const struct claim_test *test) {
    struct shape shapes[MOST_LAUNCH_SHAPES];
    const size_t count = list_shapes(test, shapes);
    struct occupancy_gains gains = {.least_at_equal_threads = NAN, .most_at_equal_threads = NAN};
    for (EACH(lower, shapes, count))
        for (EACH(higher, shapes, count)) {
            if (!(higher->occupancy > lower->occupancy)) continue;
            const double gain = lower->gated_us / higher->gated_us;
            if (!gains.lower.id || gain < gains.lower.gated_us / gains.higher.gated_us) {
                gains.lower = *lower;
                gains.higher = *higher;
            }
            if (lower->threads != higher->threads) continue;
            gains.least_at_equal_threads = fmin(gains.least_at_equal_threads, gain);
            gains.most_at_equal_threads = fmax(gains.most_at_equal_threads, gain);
        }
    return gains;
}

static void occupancy_is_not_speed(struct claim_test *test) {
    say_forum(test, "The C2050 showed lower occupancy than the C1060, and its kernels took %s against %s.",
              posted_time(test, c2050, GT_CLOCK_DEVICE), posted_time(test, c1060, GT_CLOCK_DEVICE));
    const struct occupancy_gains gains = find_occupancy_gains(test);
    if (!gains.lower.id || !gains.higher.id) {
        const struct gt_result *result = &test->run->result;
        for (EACH(entry, result->cases, result->case_count))
            if (id_is_under(entry->id, "reduce/threads")) need(test, entry->id, GT_CLOCK_GATED);
        need(test, largest_id(test, "reduce/threads", UNBOUNDED), GT_CLOCK_GATED);
        mark_unmeasured(test, "its cases were left out",
                        "No two cases of reduce/threads in the run differ in occupancy.");
        return;
    }
    const struct figure lower = need(test, gains.lower.id, GT_CLOCK_GATED),
                        higher = need(test, gains.higher.id, GT_CLOCK_GATED);
    require(test, "the time at higher occupancy / at lower", ratio(higher, lower), 1 / A_REAL_CHANGE, UNBOUNDED);

    const char *low = format_percent(gains.lower.occupancy);
    const char *high = format_percent(gains.higher.occupancy);
    say_today(test, "The same sum takes %s at %s occupancy on %s threads, and %s at %s on %s threads.",
              show_time(higher), high, format_number(gains.higher.threads), show_time(lower), low,
              format_number(gains.lower.threads));
    if (!isnan(gains.least_at_equal_threads))
        say_today(test, "On equal numbers of threads, the higher occupancy is from %s to %s as fast.",
                  format_times(gains.least_at_equal_threads), format_times(gains.most_at_equal_threads));
    say_briefly(test, "%s (%s, %s threads), %s (%s, %s)", bare_time(higher), high, format_number(gains.higher.threads),
                bare_time(lower), low, format_number(gains.lower.threads));
}

// ---- 4d ----

// A number that orders GPUs by their release. A result holds no release date, and a higher compute capability is not
// always a later one, so those from 7.0 on are listed in the order of their release. Those before and after the list go
// by their number. NaN for one in between that is not listed.
static double place_in_time(const struct gt_result *result) {
    static const double in_order[] = {7.0, 7.2, 7.5, 8.0, 8.6, 8.7, 9.0, 8.9, 10.0, 12.0, 10.3, 10.1, 11.0, 12.1};
    const char *text = machine_text(result, "compute_capability");
    const double capability = text ? strtod(text, NULL) : (double)NAN;
    for (size_t i = 0; i < GT_COUNT(in_order); i++)
        if (capability == in_order[i]) return in_order[0] + (double)i / 100;
    return capability < in_order[0] || capability > in_order[GT_COUNT(in_order) - 1] ? capability : (double)NAN;
}

// Positive if `a` has the newer GPU, negative if `b` has, and zero if nothing tells them apart.
static double compare_ages(const struct gt_result *a, const struct gt_result *b) {
    const double later = place_in_time(a) - place_in_time(b);
    if (isnan(later) || same_text(machine_text(a, "gpu"), machine_text(b, "gpu"))) return 0;
    if (later != 0) return later;
    const double faster = gt_json_get_number(a->machine, "peak_memory_bytes_per_s") -
                          gt_json_get_number(b->machine, "peak_memory_bytes_per_s");
    return isnan(faster) ? 0 : faster;
}

// One variant of the chain on two GPUs. The ratios are the newer one's time over the older one's.
struct gpu_comparison {
    const struct gt_result *newer, *older;
    const char *id;
    struct estimate kernels, loop;
    int rank; // how well it supports the claim, from 1 to 4; 0 if the work differs, -1 if a figure is missing
};

static struct estimate newer_over_older(const struct gpu_comparison *gpus, const char *clock) {
    const struct figure newer = per_item(find_figure(gpus->newer, gpus->id, clock));
    const struct figure older = per_item(find_figure(gpus->older, gpus->id, clock));
    const bool same_work = newer.entry && older.entry && newer.entry->revision == older.entry->revision;
    return same_work ? ratio(newer, older) : NO_ESTIMATE;
}

static struct gpu_comparison compare_gpus(const struct gt_result *newer, const struct gt_result *older,
                                          const char *id) {
    struct gpu_comparison gpus = {.newer = newer, .older = older, .id = id};
    gpus.kernels = newer_over_older(&gpus, GT_CLOCK_DEVICE);
    gpus.loop = newer_over_older(&gpus, GT_CLOCK_WALL);
    gpus.rank =
        exists(find_figure(newer, id, GT_CLOCK_DEVICE)) && exists(find_figure(older, id, GT_CLOCK_DEVICE)) ? 0 : -1;
    if (isnan(gpus.kernels.value) || isnan(gpus.loop.value)) return gpus;
    const enum outcome faster = outcome_of(gpus.kernels, -UNBOUNDED, 1);
    const enum outcome slower = outcome_of(gpus.loop, 1, UNBOUNDED);
    const bool refuted = faster == FINDING_DOES_NOT_HOLD || slower == FINDING_DOES_NOT_HOLD;
    gpus.rank = refuted ? 1 : 2 + (faster == FINDING_HOLDS) + (slower == FINDING_HOLDS);
    return gpus;
}

// One example proves the claim, so this returns the comparison that supports it best. Its id is NULL if no run has a
// second GPU.
static struct gpu_comparison find_best_comparison(const struct claim_test *test) {
    static const char *const chains[] = {forum_chain, tuned_chain, "reduce/chain/graph/n=4096",
                                         "reduce/chain/fused/n=4096"};
    struct gpu_comparison best = {0};
    for (EACH(run, test->runs, test->run_count)) {
        const struct gt_result *own = &test->run->result, *other = &run->result;
        const double age = is_reported(other) ? 0 : compare_ages(own, other);
        for (size_t j = 0; age != 0 && j < GT_COUNT(chains); j++) {
            const struct gpu_comparison gpus =
                age > 0 ? compare_gpus(own, other, chains[j]) : compare_gpus(other, own, chains[j]);
            const bool slower_loop = gpus.rank == best.rank && gpus.loop.value > best.loop.value;
            if (!best.id || gpus.rank > best.rank || slower_loop) best = gpus;
        }
    }
    return best;
}

static void a_newer_gpu_can_lose(struct claim_test *test) {
    say_forum(test, "From the C1060 to the C2050 the kernels took %s the time, and the loop %s.",
              format_times(posted(test, c2050, GT_CLOCK_DEVICE) / posted(test, c1060, GT_CLOCK_DEVICE)),
              format_times(posted(test, c2050, GT_CLOCK_WALL) / posted(test, c1060, GT_CLOCK_WALL)));
    const struct gpu_comparison gpus = find_best_comparison(test);
    if (!gpus.id) {
        mark_unmeasured(
            test, "it needs runs of two GPUs",
            "It needs a second run, of an older or a newer GPU: name both, as in \"gputime findings h100 h200\".");
        return;
    }
    static const char *const clocks[] = {GT_CLOCK_WALL, GT_CLOCK_DEVICE};
    for (size_t i = 0; i < GT_COUNT(clocks); i++) {
        rely_on(test, gpus.id, find_figure(gpus.newer, gpus.id, clocks[i]));
        rely_on(test, gpus.id, find_figure(gpus.older, gpus.id, clocks[i]));
    }
    if (gpus.rank <= 0)
        mark_unmeasured(test, "the runs' work differs", phrase("The runs have different revisions of %s.", gpus.id));
    require(test, "the newer GPU's kernels / the older one's", gpus.kernels, -UNBOUNDED, 1);
    require(test, "the newer GPU's loop / the older one's", gpus.loop, 1, UNBOUNDED);

    const char *older = machine_text(gpus.older, "gpu"), *newer = machine_text(gpus.newer, "gpu");
    say_today(test, "From %s to %s the kernels of the %s chain take %s the time, and its loop %s.",
              older ? older : "the older GPU", newer ? newer : "the newer one", id_variant(gpus.id),
              show(format_times, gpus.kernels), show(format_times, gpus.loop));
    if (gpus.rank == 1) say_today(test, "No other variant that both runs have shows it either.");
    say_briefly(test, "kernels %s, loop %s", brief(format_times, gpus.kernels), brief(format_times, gpus.loop));
}

// ---- 4e ----

static void events_agree_with_the_wall_clock(struct claim_test *test) {
    const struct figure wall = need(test, forum_chain, GT_CLOCK_WALL), event = need(test, forum_chain, GT_CLOCK_EVENT);
    require(test, "event / wall", ratio(event, wall), 0.98, 1.02);
    say_forum(test, "No time by events. By the wall clock the loop took %s on the C1060 and %s on the C2050.",
              posted_time(test, "reduce/chain/all-runs/card=c1060", GT_CLOCK_WALL),
              posted_time(test, "reduce/chain/all-runs/card=c2050", GT_CLOCK_WALL));
    say_today(test, "The 16-thread loop takes %s by events and %s by the wall clock: %s.", show_time(event),
              show_time(wall), show(format_times, ratio(event, wall)));
    say_briefly(test, "events %s, wall clock %s", brief_time(event), bare_time(wall));
}

const struct claim reduce_claims[] = {
    {"4a", "The time between kernels is memory access", .statement = "The unexplained time is global memory access.",
     .rule = "Holds if launching an empty kernel and waiting for it leaves at most a third as much unexplained (wall "
             "less device time) as a run of the tuned chain does.",
     .why =
         "A kernel's memory access, zero-copy included, is inside its own time. Launching and waiting are outside it. "
         "We assume that the host waits after each run, which the thread does not say.",
     .evaluate = the_gap_is_memory_access},
    {"4b", "Many more than 16 threads are much faster", .statement = "Many more threads make the kernels much faster.",
     .rule =
         "Holds if the same plain sum of 2^20 floats is at least 10 times as fast on the whole GPU as on 16 threads.",
     .why = "A GPU hides the latency of memory behind other threads' work, and 16 threads are half a warp on one "
            "multiprocessor. The gain depends on the data's size, which the thread does not give.",
     .evaluate = more_threads_are_faster},
    {"4c", "Higher occupancy is not always faster",
     .statement = "Higher occupancy does not always mean a faster kernel.",
     .rule = "Holds if some launch of the sum is at most 2% faster than another with a lower occupancy.",
     .why = "Occupancy is the share of one multiprocessor's warps that a kernel's blocks could hold. It does not say "
            "how many multiprocessors have work, or whether more warps are needed.",
     .evaluate = occupancy_is_not_speed},
    {"4d", "A newer GPU: faster kernels, yet a slower loop",
     .statement = "A newer GPU can have faster kernels and a slower loop.",
     .rule = "Holds if some variant of the chain has less device time and more wall time on the newer GPU: the one "
             "whose compute capability came out later, or else the faster memory.",
     .why = "A loop of short kernels also times the host, its driver and the link, which change with the machine. A "
            "verdict against speaks only for the machines compared.",
     .evaluate = a_newer_gpu_can_lose},
    {"4e", "Events around a loop agree with the wall clock",
     .statement = "Events around the whole loop agree with the wall clock.",
     .rule = "Holds if the two are within 2% on the 16-thread chain.",
     .why = "Two events time all that lies between them, the GPU's idle gaps included. They do not add up the kernels' "
            "times, as a profiler's table does.",
     .evaluate = events_agree_with_the_wall_clock},
    {0},
};
