// The warnings of a profile: what its trace lacks and why, as after a fault on the GPU or when records were dropped.
#include "profile/parts.h"
#include "render/numbers.h"

#include <inttypes.h>

enum {
    NAME_BYTES = 80
};

// The name of an error with which a kernel destroys its context, or NULL for any other code. The runtime and the driver
// give these errors the same numbers, from 700 on.
static const char *name_fault(unsigned code) {
    static const char *const names[] = {[0] = "cudaErrorIllegalAddress",
                                        [2] = "cudaErrorLaunchTimeout",
                                        [10] = "cudaErrorAssert",
                                        [14] = "cudaErrorHardwareStackError",
                                        [15] = "cudaErrorIllegalInstruction",
                                        [16] = "cudaErrorMisalignedAddress",
                                        [17] = "cudaErrorInvalidAddressSpace",
                                        [18] = "cudaErrorInvalidPc",
                                        [19] = "cudaErrorLaunchFailure"};
    return code >= 700 && code - 700 < GT_COUNT(names) ? names[code - 700] : NULL;
}

const struct gt_trace_call *find_fault(const struct gt_trace *trace) {
    for (EACH(call, trace->calls, trace->call_count))
        if (name_fault(call->result)) return call;
    return NULL;
}

// Says which kernel faulted, as far as the trace tells. Kernels that were queued before a successful wait had finished,
// so they are ruled out.
static const char *name_faulted_kernel(const struct span *whole, const struct gt_trace_call *fault) {
    const struct gt_trace_call *last = NULL;
    size_t count = 0;
    for (const struct gt_trace_call *call = whole->trace->calls; call < fault; call++) {
        if (call_waits(call) && !call->result) count = 0;
        if (call->kind != GT_CALL_LAUNCH || !span_owns(whole, call) || call->work->start_ns) continue;
        last = call;
        count++;
    }
    if (!count) return "No kernel that was left unfinished is on record";
    const struct code_line line = span_line(whole, last);
    const char *kernel = phrase("%s%s%s%s", last->work_count > 1 ? "a graph with " : "",
                                shorten_name(name_method(whole->trace, last->work), NAME_BYTES),
                                line.id ? ", launched at " : "", line.id ? line.site : "");
    if (count == 1) return phrase("The kernel that faulted is %s", kernel);
    return phrase("It is one of the %zu launches since the last wait, which end with %s. --serialize tells which",
                  count, kernel);
}

void warn_of_lost_work(struct process_profile *process, const struct span *whole) {
    const struct gt_trace_call *fault = whole->untimed_count ? find_fault(whole->trace) : NULL;
    if (fault)
        WARN(process,
             "GPU %u faulted: %s returned %s. %s. Kernels and copies whose times were lost with it, and which the "
             "table counts but the budget lacks: %zu.",
             whole->device, whole->trace->names[fault->name], name_fault(fault->result),
             name_faulted_kernel(whole, fault), whole->untimed_count);
    else if (whole->untimed_count)
        WARN(process,
             "Kernels and copies on GPU %u that had not finished when the process ended, and are left out: %zu.",
             whole->device, whole->untimed_count);
    if (span_has_conditional_graph(whole, whole->start_ns))
        WARN(process, "It runs a graph with an IF or WHILE node. CUPTI may not record every pass through "
                      "such a node, so the table and the budget may miss some of the GPU's work.");
}

void warn_of_gaps(struct process_profile *process, const struct gt_trace *trace) {
    if (trace->read_bytes < trace->file_bytes)
        WARN(process,
             "The trace does not fit in memory, so this report covers only its first %s, at most %s of its records. "
             "For all of it, use --load on a machine with more memory.",
             format_time(to_us(trace->end_ns - trace->start_ns)),
             format_percent((double)trace->read_bytes / (double)trace->file_bytes));
    for (EACH(caveat, trace->caveats, trace->caveat_count)) WARN(process, "%s", trace->names[*caveat]);
    if (trace->dropped_records)
        WARN(process,
             "CUPTI dropped %" PRIu64 " records, so the counts are too low. Trace a shorter run, or leave the "
             "program more memory.",
             trace->dropped_records);
    if (trace->operators_problem)
        WARN(process, "There are no operators, and no modules or phases of a backward pass: %s.",
             trace->names[trace->operators_problem]);
    if (trace->has_rival)
        WARN(process, "It starts a profiler of its own, such as torch.profiler. CUPTI serves one at a time and gputime "
                      "came first, so the other has no GPU records, and its work on the host is in this budget. Run "
                      "them one by one.");
    if (trace->problem)
        WARN(process, "Not fully traced: %s", trace->names[trace->problem]);
    else if (!trace->complete)
        WARN(process, "The trace stops short, so its last records may be missing. The process was killed, skipped "
                      "its exit handlers or is still running, or the file could not grow.");
}

const char *describe_counters_problem(const struct gt_trace *trace) {
    return phrase(trace->sample_count ? "The counters stopped early: %s."
                                      : "There are no counters, which would say what bounds each kernel: %s.",
                  trace->names[trace->counters_problem]);
}

void warn_of_counters(struct process_profile *process, const struct gt_trace *trace, const struct gt_trace_set *all) {
    for (EACH(profile, process->gpus, process->gpu_count))
        if (profile->shared) return;
    if (2 * trace->unfit_windows > trace->window_count)
        WARN(process, "Most samples of the counters show work that the trace lacks, such as another process's or a "
                      "child kernel's, and are left out.");
    if (trace->sample_count && process->gpu_count > 1)
        WARN(process, "The counters cover one GPU of a process: GPU %u, which got the first launch.",
             trace->samples->device);
    if (!trace->counters_problem) return;
    const char *problem = trace->names[trace->counters_problem];
    for (const struct gt_trace *other = all->items; other < all->items + all->count && other != trace; other++)
        if (other->counters_problem && same_text(other->names[other->counters_problem], problem)) return;
    WARN(process, "%s", describe_counters_problem(trace));
}
