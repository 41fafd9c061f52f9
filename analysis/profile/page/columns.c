// Explains the columns of a profile's tables, for the key under each table on its page.
#include "profile/output/print.h"
#include "profile/page/parts.h"
#include "util/text.h"

static const struct {
    const char *title, *meaning;
} columns[] = {
    {"method", "a kernel, a kind of copy, or a CUDA call that queued nothing"},
    {"calls", "how often it ran"},
    {"a step", "the same for one step of the program's loop, on average"},
    {"GPU time", "the mean time from its start to its end on the GPU"},
    {"CPU time",
     "the mean time that the host spent in the call. For a blocking copy that includes the wait for earlier work"},
    {"% of GPU", "its share of the sum of all GPU times"},
    {"occupancy", "the most of one multiprocessor's warps that this kernel's blocks can hold, given their threads, "
                  "registers and shared memory"},
    {"GPU fill", "the share of the whole GPU's threads that its grid can hold at once. \"full\" means that a larger "
                 "grid would fill no more"},
    {"shape", "blocks × threads of the kernel's longest launch, or a copy's mean size"},
    {"phase", "the part of a training step. Inference counts as forward"},
    {"operator", "the innermost operator that queued the work. Outside any, the innermost range or the function"},
    {"function", "the function of the line that queued the work"},
    {"innermost range", "the innermost range in which the work was queued"},
    {"innermost range or function",
     "the innermost range in which the work was queued, or else the function of its line"},
    {"module", "the class of the innermost module that queued the work, in the forward pass or for its backward pass"},
    {"costliest of its class", "the module of this class with the most GPU time"},
    {"range", "a range of NVTX or of record_function, with all the work that the code inside it causes"},
    {"GPU total", "the sum of the times of its kernels and copies"},
    {"time budget", "what the GPU was doing, or else why it was idle. What is set apart is no part of the wall time"},
    {"time", "the total over all that the profile covers"},
    {"share", "of the wall time"},
    {"before", "in the saved profile"},
    {"now", "in this profile"},
    {"change", "from before to now"},
};

const char *explain_profile_column(const char *title) {
    for (EACH(column, columns, GT_COUNT(columns)))
        if (same_text(column->title, title)) return column->meaning;
    return explain_use_column(title);
}
