// The shared object that the CUDA driver loads into a traced program. It never ends that program.
//
// NVTX is pointed at it too, and looks up InitializeInjectionNvtx2. That name is found in CUPTI, which this object
// links, so both always use the same copy of CUPTI.
#include "activity.h"
#include "calls.h"
#include "counters/windows.h"
#include "flush.h"
#include "imports.h"
#include "output.h"
#include "pytorch.h"
#include "trace/edit.h"
#include "trace/environment.h"
#include "waits.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int InitializeInjection(void);
EXPORTED void gt_tracer_mark(const char *name);
EXPORTED const char *gt_tracer_resume(const char *folder);
EXPORTED void gt_tracer_pause(void);

static char problem[512] = "the CUDA driver has not started the tracer";

EXPORTED const char *gt_tracer_problem(void) {
    return problem[0] ? problem : NULL;
}

EXPORTED void gt_tracer_count(bool on) {
    gt_windows_enable(on);
}

// Starts a range, or with NULL ends one, for a benchmark's worker that loaded the tracer too late for NVTX. Only one
// thread calls it, outside the timed work.
EXPORTED void gt_tracer_mark(const char *name) {
    static uint32_t open_ids[2], depth, next_id = 1U << 31; // a case and a sample; the ids lie far from CUPTI's own
    gt_activity_catch_up();
    if (depth == (name ? sizeof open_ids / sizeof *open_ids : 0)) return;
    struct gt_range_record record = {.id = name ? (open_ids[depth++] = next_id++) : open_ids[--depth],
                                     .thread = (uint32_t)pthread_self()};
    if (!name) cuptiGetTimestamp(&record.time_ns);
    record.name = gt_output_name(name);
    if (name) cuptiGetTimestamp(&record.time_ns);
    gt_output_record(name ? GT_RECORD_RANGE_START : GT_RECORD_RANGE_END, &record.head, sizeof record);
}

// Replaces _exit, which skips exit handlers. Python's multiprocessing ends its workers that way.
static void flush_and_exit(int status) {
    gt_flush_last();
    _exit(status);
}

// Replaces cuptiSubscribe, to record that the program starts its own profiler. CUPTI would refuse it too.
static CUptiResult refuse_rival(void) {
    gt_output_event(GT_RECORD_RIVAL, NULL, 0);
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

static struct gt_watching watch_whole_program(bool with_lines) {
    static const struct gt_import imports[] = {
        {"_exit", (gt_any_function *)flush_and_exit},
        {"_Exit", (gt_any_function *)flush_and_exit},
        {"cuptiSubscribe", (gt_any_function *)refuse_rival},
        {"cuptiSubscribe_v2", (gt_any_function *)refuse_rival},
    };
    gt_redirect_imports(imports, GT_COUNT(imports));
    const char *framework = gt_loaded_framework();
    if (framework) gt_output_event(GT_RECORD_FRAMEWORK, framework, 0);
    return (struct gt_watching){.whole_program = true, .lines = with_lines, .framework = framework != NULL};
}

static const char *remedy_for(CUptiResult status) {
    switch (status) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        return "Another profiler or debugger is attached already, and CUPTI allows one at a time. Run without it.";
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        return "The driver keeps profiling for administrators. Ask for NVreg_RestrictProfilingToAdminUsers=0, or in a "
               "container for CAP_SYS_ADMIN.";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "This is a virtual GPU. Ask its host's administrator to enable profiling for it.";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
        return "This kind of virtual GPU cannot be traced. `gputime run --no-trace` needs no tracer.";
    default: return "Rebuild with a CUDA Toolkit that supports this GPU and driver.";
    }
}

static void describe_failure(CUptiResult status) {
    const char *name = NULL;
    if (cuptiGetResultString(status, &name) != CUPTI_SUCCESS) name = "an unknown error";
    snprintf(problem, sizeof problem, "CUPTI did not start (%s). %s", name, remedy_for(status));
}

// The driver calls this from cuInit. It returns success in any case, so that the program runs, traced or not.
int InitializeInjection(void) {
    static atomic_flag called = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&called)) return 1;
    const char *folder = getenv(GT_TRACE_FOLDER_VARIABLE);
    if (!folder || !gt_output_create(folder)) {
        snprintf(problem, sizeof problem, "the tracer cannot write its file: %s",
                 folder ? strerror(errno) : GT_TRACE_FOLDER_VARIABLE " is not set");
        fprintf(stderr, "gputime: %s\n", problem);
        return 1;
    }
    gt_output_event(GT_RECORD_START, program_invocation_short_name, 0);
    CUptiResult status = gt_calls_subscribe();
    if (status == CUPTI_SUCCESS) status = gt_activity_start();
    if (status == CUPTI_SUCCESS) {
        problem[0] = '\0';
        gt_flush_start();
        const char *whole_program = getenv(GT_WHOLE_PROGRAM_VARIABLE);
        gt_calls_start(whole_program ? watch_whole_program(strcmp(whole_program, GT_WITH_LINES) == 0)
                                     : (struct gt_watching){0});
        if (whole_program) gt_pytorch_start();
        if (whole_program) gt_waits_start();
        if (whole_program && getenv(GT_COUNTERS_VARIABLE)) gt_windows_enable(true);
    } else {
        describe_failure(status);
        gt_output_event(GT_RECORD_PROBLEM, problem, 0);
    }
    return 1;
}

// ---- Tracing single calls, for the Python package ----

// Starts recording in a process that was not started under the tracer. The first call makes the trace in `folder`, and
// later ones start it over. Returns why it cannot record, or NULL.
const char *gt_tracer_resume(const char *folder) {
    if (!problem[0]) return "the tracer is recording this process already";
    const char *framework = gt_loaded_framework();
    static struct gt_error error;
    if (*gt_output_path()) {
        gt_output_flush();
        if (!gt_trace_forget_events(gt_output_path(), &error)) return error.message;
    } else {
        if (!gt_output_create(folder)) return strerror(errno);
        gt_output_event(GT_RECORD_START, program_invocation_short_name, 0);
    }
    CUptiResult status = gt_calls_subscribe();
    if (status == CUPTI_SUCCESS && (status = gt_activity_start()) != CUPTI_SUCCESS) gt_calls_unsubscribe();
    if (status != CUPTI_SUCCESS) {
        describe_failure(status);
        return problem;
    }
    gt_activity_catch_up();
    if (framework) gt_output_event(GT_RECORD_FRAMEWORK, framework, 0);
    gt_calls_start((struct gt_watching){.lines = true, .framework = framework != NULL});
    gt_pytorch_start();
    return NULL;
}

// Writes out what was recorded, and leaves CUPTI to other profilers. The GPU's work must have finished.
void gt_tracer_pause(void) {
    gt_pytorch_stop();
    gt_activity_stop();
    gt_flush_once();
    gt_calls_unsubscribe();
}
