// Lines a window of counter samples up with the kernels' records.
#include "trace/counters.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEAR_NS = 4000, // how far the shift is expected to move from one window to the next
    NEAR_STEP_NS = 250,
    FAR_STEP_NS = 1000,
    EDGE_NS = 500,        // of a kernel's recorded time, in which no multiprocessor works yet, or any longer
    FAILURE_SHARE = 25,   // a fit may leave one part in so many of the busy time unexplained
    SHIFT_COST_SHARE = 50 // moving by so many nanoseconds must explain one more
};

struct fit {
    double unexplained_ns; // busy time with no work on record, and kernels' time in idle samples
    double allowed_ns;
};

static struct fit try_shift(const struct gt_window *window, int64_t shift_ns) {
    struct fit fit = {0};
    size_t first = 0;
    for (size_t i = 0; i < window->sample_count; i++) {
        const struct gt_counters_record *sample = &window->samples[i];
        const int64_t start_ns = (int64_t)sample->start_ns + shift_ns, end_ns = (int64_t)sample->end_ns + shift_ns;
        const double busy_ns = (double)sample->values[GT_COUNTER_BUSY] * (double)(end_ns - start_ns);
        double work_ns = 0;
        while (first < window->work_count && window->work[first]->end_ns <= start_ns) first++;
        for (size_t k = first; k < window->work_count && window->work[k]->start_ns < end_ns; k++) {
            const struct gt_trace_work *work = window->work[k];
            const double overlap_ns = (double)gt_overlap_ns(work, start_ns, end_ns);
            work_ns += overlap_ns;
            if (!(busy_ns > 0) && work->kind == GT_WORK_KERNEL) fit.unexplained_ns += fmax(overlap_ns - EDGE_NS, 0);
            if (k - first >= GT_MOST_AT_ONCE && (busy_ns > 0 || work->start_ns < start_ns)) break;
        }
        fit.unexplained_ns += fmax(busy_ns - work_ns, 0);
        if (busy_ns > 0) fit.allowed_ns += fmin(work_ns, (double)(end_ns - start_ns)) / FAILURE_SHARE;
    }
    return fit;
}

// The best of the shifts up to `reach_ns` from `middle_ns`. Among equals it is the nearest.
static int64_t search(const struct gt_window *window, int64_t middle_ns, int64_t reach_ns, int64_t step_ns) {
    int64_t best_ns = middle_ns;
    double least = INFINITY;
    for (int64_t change_ns = -reach_ns; change_ns <= reach_ns; change_ns += step_ns) {
        const double cost =
            try_shift(window, middle_ns + change_ns).unexplained_ns + (double)llabs(change_ns) / SHIFT_COST_SHARE;
        if (cost >= least || llabs(middle_ns + change_ns) > GT_MOST_SHIFT_NS) continue;
        least = cost;
        best_ns = middle_ns + change_ns;
    }
    return best_ns;
}

// Kernels that follow each other closely leave little to tell shifts apart. So unless a near shift fits almost exactly,
// all are tried, and a far one wins if it fits much better.
bool gt_align_window(const struct gt_window *window, int64_t *shift_ns) {
    int64_t found_ns = search(window, *shift_ns, NEAR_NS, NEAR_STEP_NS);
    struct fit fit = try_shift(window, found_ns);
    if (fit.unexplained_ns > fit.allowed_ns / 20) {
        const int64_t far_ns =
            search(window, search(window, *shift_ns, GT_MOST_SHIFT_NS, FAR_STEP_NS), FAR_STEP_NS, NEAR_STEP_NS);
        const struct fit far = try_shift(window, far_ns);
        if (far.unexplained_ns < fit.unexplained_ns / 3) found_ns = far_ns, fit = far;
    }
    if (fit.unexplained_ns > fit.allowed_ns) return false;
    *shift_ns = found_ns;
    return true;
}
