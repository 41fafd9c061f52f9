// Keeping the calling thread on one core for a while.
#ifndef GT_CORE_H
#define GT_CORE_H

#include <sched.h>

// Returns the cores that the thread had before. If it may not use `core`, or that is negative, nothing changes.
static inline cpu_set_t gt_stay_on_core(int core) {
    cpu_set_t earlier = {0}, one = {0};
    if (sched_getaffinity(0, sizeof earlier, &earlier) == 0 && CPU_ISSET((size_t)core, &earlier)) {
        CPU_SET((size_t)core, &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    return earlier;
}

static inline void gt_leave_core(const cpu_set_t *earlier) {
    sched_setaffinity(0, sizeof *earlier, earlier);
}

#endif
