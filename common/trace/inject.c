// Finds the tracer's shared object, and gets it loaded into a process: by the CUDA driver as that starts, or later.
#include "trace/inject.h"

#include "trace/environment.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define TRACER_FILE "libgputime-trace.so"

// A user's own benchmark program lies outside the installation, but gputime.pc gave it the run path PREFIX/lib/gputime.
static bool find_above_run_path(struct gt_path *tracer) {
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    Dl_serinfo *search = program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    if (search) *search = size;
    const unsigned count = search && dlinfo(program, RTLD_DI_SERINFO, search) == 0 ? search->dls_cnt : 0;
    bool found = false;
    for (unsigned i = 0; i < count && !found; i++) {
        const Dl_serpath *folders = search->dls_serpath;
        struct gt_path folder = gt_path("%s", folders[i].dls_name);
        found = strcmp(basename(folder.text), "gputime") == 0 &&
                realpath(gt_path("%s/" TRACER_FILE, dirname(folder.text)).text, tracer->text);
    }
    free(search);
    if (program) dlclose(program);
    return found;
}

bool gt_find_tracer(struct gt_path *tracer, struct gt_error *error) {
    const char *other = getenv(GT_CUDA_INJECTION_VARIABLE);
    if (other && *other)
        return gt_error_set(
            error,
            "another profiler is set up already, and CUDA allows one at a time: " GT_CUDA_INJECTION_VARIABLE
            " names %s. Run without it, or unset that.",
            other);
    // The path must be absolute, since the traced program may change its folder.
    if (realpath(gt_beside_program("../lib/" TRACER_FILE).text, tracer->text) || find_above_run_path(tracer))
        return true;
    return gt_error_set(error, "this build has no tracer (lib/" TRACER_FILE "). Rebuild with a CUDA Toolkit that "
                               "includes CUPTI: make CUDA_HOME=/path/to/cuda");
}

void gt_trace_this_process(const struct gt_path *tracer, const struct gt_path *folder, bool serialize) {
    if (serialize) setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
    if (!tracer) return;
    unsetenv(GT_WHOLE_PROGRAM_VARIABLE);
    setenv(GT_CUDA_INJECTION_VARIABLE, tracer->text, 1);
    setenv(GT_NVTX_INJECTION_VARIABLE, tracer->text, 1);
    setenv(GT_TRACE_FOLDER_VARIABLE, folder->text, 1);
}

gt_marker *gt_trace_from_now(const char *tracer, const char *folder, struct gt_error *error) {
    unsetenv(GT_WHOLE_PROGRAM_VARIABLE);
    setenv(GT_CUDA_INJECTION_VARIABLE, tracer, 1);
    setenv(GT_TRACE_FOLDER_VARIABLE, folder, 1);
    void *library = dlopen(tracer, RTLD_NOW);
    int (*start)(void) = (int (*)(void))gt_find_function(library, "InitializeInjection");
    if (start) start();
    return gt_tracer_is_recording(error) ? (gt_marker *)gt_find_function(library, "gt_tracer_mark") : NULL;
}

void gt_sample_counters(bool on) {
    void *library = dlopen(getenv(GT_CUDA_INJECTION_VARIABLE), RTLD_NOW);
    void (*count)(bool) = (void (*)(bool))gt_find_function(library, "gt_tracer_count");
    if (count) count(on);
    if (library) dlclose(library);
}

bool gt_tracer_is_recording(struct gt_error *error) {
    const char *path = getenv(GT_CUDA_INJECTION_VARIABLE);
    if (!path || !*path) return gt_error_set(error, "this process was not started under the tracer");
    // If the driver could not load the tracer, it said nothing. Loading it here finds out why.
    void *library = dlopen(path, RTLD_NOW);
    if (!library) return gt_error_set(error, "the tracer cannot be loaded: %s", dlerror());
    const char *(*ask)(void) = (const char *(*)(void))gt_find_function(library, "gt_tracer_problem");
    const char *problem = ask ? ask() : "another profiler has taken the tracer's place";
    if (problem) gt_error_set(error, "%s", problem);
    dlclose(library);
    return !problem;
}
