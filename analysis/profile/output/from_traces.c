// The second half of `gputime profile`: reads the traces, prints the report and writes its files. A trace may not fit
// in memory, so each attempt runs in a child process, and the next attempt reads less.
#include "profile/output/from_traces.h"

#include "base/claims.h"
#include "profile/json.h"
#include "profile/record/folder.h"
#include "profile/record/launch.h"
#include "profile/torch_trace/torch_trace.h"
#include "result/json.h"
#include "util/memory_limit.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_PROFILE_BYTES = 64 << 20,
    SHORTEST_PART_BYTES = 64 << 10,
    EXIT_NO_MEMORY = 100, // an attempt's exit status, if it is not an enum report_outcome
};

static void release_traces(void *traces) {
    gt_trace_set_free(traces);
    free(traces);
}

// Reads up to `most_bytes` of each trace. Profiles point into their traces, so those are kept in the pool (util/pool.h)
// too. NULL on failure.
static struct gt_trace_set *read_traces(const char *path, bool is_saved, uint64_t most_bytes, struct gt_error *error) {
    struct gt_trace_set *traces = pooled_with(new_array(1, sizeof *traces), release_traces);
    const struct gt_list imported = is_saved ? list_torch_traces(path) : (struct gt_list){0};
    if (imported.count && most_bytes < UINT64_MAX) {
        gt_error_set(error, "%s does not fit in memory. Record fewer steps, or load it on another machine.", path);
        return NULL;
    }
    if (imported.count) return read_torch_traces(traces, imported, error) ? traces : NULL;
    if (!gt_trace_set_read_start(traces, path, most_bytes, error)) return errno == ENOMEM ? need_memory(NULL) : NULL;
    if (traces->count || !is_saved) return traces;
    gt_error_set(error, "%s holds no trace. `gputime profile --save FOLDER` writes those.", path);
    return NULL;
}

static struct program_profile *analyse(const struct gt_trace_set *traces, const struct scope *scope, bool is_saved) {
    struct program_profile *program = pooled_array(1, sizeof *program);
    *program = (struct program_profile){pooled_array(traces->count, sizeof *program->processes), traces->count};
    for (size_t i = 0; i < traces->count; i++) {
        const struct gt_trace *trace = &traces->items[i];
        const struct code_line *lines = is_saved ? load_lines(trace) : find_lines(trace);
        struct gt_error error;
        program->processes[i] = profile_process(trace, traces, lines, scope);
        if (!is_saved && !save_named_lines(trace, lines, &program->processes[i], &error))
            gt_complain(0, "%s", error.message);
    }
    return program;
}

static bool has_range(const struct gt_trace_set *traces, const struct scope *scope, struct gt_error *error) {
    struct choice choice = {0};
    bool is_partial = false;
    for (size_t i = 0; scope->range_count && i < traces->count && !choice.periods.count; i++) {
        choice = choose_periods(&traces->items[i], scope);
        is_partial |= traces->items[i].read_bytes < traces->items[i].file_bytes;
    }
    if (!choice.words || choice.periods.count) return true;
    const char *names = list_ranges(traces);
    return gt_error_set(error, "%s was never opened%s. The program's ranges: %s.", choice.words,
                        is_partial ? " in the part of the trace that fits in memory" : "", names ? names : "none");
}

static bool has_step(const struct program_profile *program, const struct gt_trace_set *traces,
                     const struct scope *scope, struct gt_error *error) {
    const char *name = scope->step;
    bool is_missing = false;
    for (EACH(process, program->processes, program->count))
        for (EACH(gpu, process->gpus, process->gpu_count)) {
            if (!name || gpu->steps > 0) return true;
            is_missing = true;
        }
    if (!is_missing) return true;
    const char *names = list_ranges(traces);
    return gt_error_set(error,
                        "--step: no range, operator, module or FILE:LINE that matches \"%s\" queued GPU work%s. The "
                        "program's ranges: %s.",
                        name, scope->range_count ? " in step with --range" : "", names ? names : "none");
}

// ---- --against ----

static const struct program_profile *read_earlier_json(const char *path, struct gt_error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        gt_error_set(error, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    char *text = new_array(LARGEST_PROFILE_BYTES, 1); // only the pages that are read into take memory
    const size_t size_bytes = fread(text, 1, LARGEST_PROFILE_BYTES, file);
    fclose(file);
    json_t *json = size_bytes < LARGEST_PROFILE_BYTES ? gt_json_parse(text, size_bytes, error) : NULL;
    free(text);
    struct program_profile *earlier = pooled_array(1, sizeof *earlier);
    if (json) earlier->processes = processes_from_json(pooled_json(json), &earlier->count);
    if (earlier->processes) return earlier;
    if (size_bytes == LARGEST_PROFILE_BYTES)
        gt_error_set(error, "%s is too large: --against reads up to %d MiB.", path, LARGEST_PROFILE_BYTES >> 20);
    else
        gt_error_set(error, "%s is no saved profile. --against takes what --json or --save wrote.", path);
    return NULL;
}

const struct program_profile *read_earlier_profile(const char *path, const struct scope *scope,
                                                   struct gt_error *error) {
    struct stat status;
    if (!gt_ends_with(path, GT_TRACE_SUFFIX) && !has_trace_events(path) &&
        !(stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return gt_claim_input(path, error) ? read_earlier_json(path, error) : NULL;
    const struct gt_trace_set *traces = claim_traces(path, error) ? read_traces(path, true, UINT64_MAX, error) : NULL;
    return traces && has_range(traces, scope, error) ? analyse(traces, scope, true) : NULL;
}

// ---- One attempt, in a child process ----

struct attempt {
    struct profile_request *request;
    uint64_t most_bytes; // to read of each trace
};

// Empties an output file, since an earlier attempt may have written a part of it. False if the file was not asked for.
static bool start_over(const struct gt_new_file *file) {
    if (file->stream && file->temporary.text[0] && ftruncate(fileno(file->stream), 0) == 0) rewind(file->stream);
    return file->stream;
}

static void write_files(const struct profile_request *request, const struct gt_trace_set *traces,
                        const struct program_profile *program) {
    if (start_over(&request->json)) {
        gt_json_write(processes_to_json(program->processes, program->count), request->json.stream);
        putc('\n', request->json.stream);
    }
    if (start_over(&request->html)) write_profile_page(program, request->earlier, request->html.stream);
    if (start_over(&request->chrome))
        write_chrome_trace(traces, program->processes, &request->scope, request->chrome.stream);
}

// Gives a finished file its name, and tells the user that `what` is in it, unless that is NULL.
static bool commit(struct gt_new_file *file, const char *what, const char *remark) {
    struct gt_error error;
    if (!file->stream) return true;
    if (!gt_new_file_commit(file, &error)) return gt_complain(0, "%s", error.message);
    if (what) gt_print_plainly(stderr, "\nThe %s is in %s%s.\n", what, file->given.text, remark);
    return true;
}

// All that needs much memory comes before the first word is printed, so that a second attempt repeats nothing.
static int attempt_report(void *context) {
    const struct attempt *attempt = context;
    struct profile_request *request = attempt->request;
    struct gt_error error;
    limit_to_available_memory();
    end_silently_without_memory(EXIT_NO_MEMORY);
    const struct gt_trace_set *traces =
        read_traces(request->traces_path, request->is_saved, attempt->most_bytes, &error);
    const bool found_range = traces && has_range(traces, &request->scope, &error);
    // If --range names no range of the trace, report on the whole program, so that a typo does not waste the run. Saved
    // traces can be loaded again, so there it is an error.
    if (!traces || (!found_range && request->is_saved)) return gt_complain(REPORT_FAILED, "%s", error.message);
    if (!found_range) request->scope.range_count = 0;
    for (size_t i = 0; i < traces->count; i++) request->estimate_usages(&traces->items[i]);
    const struct program_profile *program = analyse(traces, &request->scope, request->is_saved);
    struct gt_error step_error;
    const bool found_step = has_step(program, traces, &request->scope, &step_error);
    if (!found_step && request->is_saved) return gt_complain(REPORT_FAILED, "%s", step_error.message);
    for (EACH(process, program->processes, program->count))
        for (EACH(gpu, process->gpus, process->gpu_count)) add_examples(gpu, request->find_example);
    write_files(request, traces, program);

    if (traces->count == 0)
        gt_complain(0, "nothing was recorded: the program made no CUDA call, or found no NVIDIA driver. A program that "
                       "clears its environment or runs in a container hides its CUDA calls, and so does Nsight or "
                       "compute-sanitizer, which puts its own library in the tracer's place.");
    struct page page = {.out = stderr, .started = true};
    for (EACH(process, program->processes, program->count)) print_process_profile(&page, process);
    if (request->earlier) print_against(&page, request->earlier, program);
    bool written = commit(&request->json, NULL, NULL);
    written &= commit(&request->html, "page", "");
    written &= commit(&request->chrome, "timeline", ", which ui.perfetto.dev opens");
    if (!found_range) gt_complain(0, "%s This report is of the whole program.", error.message);
    if (!found_step) gt_complain(0, "%s", step_error.message);
    return !written ? REPORT_FAILED : found_range && found_step ? REPORT_WHOLE : REPORT_WITHOUT_RANGE;
}

// When memory runs out, the analysis exits or Linux kills it. So it runs in a child process, and each further attempt
// reads half as much of the traces.
enum report_outcome report_on_traces(struct profile_request *request) {
    struct attempt attempt = {request, UINT64_MAX};
    for (uint64_t part_bytes = largest_trace_bytes(request->traces_path);; attempt.most_bytes = part_bytes) {
        struct child_exit ending;
        struct gt_error error;
        if (!run_in_child(attempt_report, &attempt, &ending, &error))
            return (enum report_outcome)gt_complain(REPORT_FAILED, "%s", error.message);
        if (ending.exit_status == REPORT_FAILED) return REPORT_FAILED;
        if (ending.exit_status == REPORT_WHOLE || ending.exit_status == REPORT_WITHOUT_RANGE)
            return attempt.most_bytes == UINT64_MAX ? (enum report_outcome)ending.exit_status : REPORT_PARTIAL;
        if (ending.exit_status != EXIT_NO_MEMORY && ending.signal_number != SIGKILL) {
            request->interrupted_status = ending.exit_status;
            return (enum report_outcome)gt_complain(REPORT_FAILED, "the analysis was ended: %s",
                                                    strsignal(ending.signal_number));
        }
        part_bytes /= 2;
        if (part_bytes < SHORTEST_PART_BYTES)
            return (enum report_outcome)gt_complain(REPORT_FAILED, "out of memory, even for the start of the trace");
    }
}
