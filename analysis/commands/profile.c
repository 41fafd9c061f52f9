// `gputime profile`: traces an unmodified program, and says where its time went.
#include "base/claims.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/flags.h"
#include "forum/suite.h"
#include "predict/estimates.h"
#include "profile/output/from_traces.h"
#include "profile/record/folder.h"
#include "profile/record/launch.h"
#include "trace/inject.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct request {
    const char *chrome_path, *json_path, *html_path, *save_folder, *load_path, *against_path;
    bool serialize, overwrite, without_lines, without_counters;
    struct gt_list program, ranges;
    struct profile_request report;
};

// Makes the folder for --save. It must hold no traces yet, since they would be taken for this run's child processes.
static bool prepare_save_folder(const char *path, struct gt_path *folder, struct gt_error *error) {
    if (!gt_make_folders(path, error)) return false;
    if (!realpath(path, folder->text) || access(gt_path("%s/.", path).text, W_OK) != 0)
        return gt_error_set(error, "cannot write into %s: %s", path, strerror(errno));
    if (!gt_folder_has_traces(folder->text)) return true;
    return gt_error_set(error, "%s holds traces already. Choose another folder, or remove them.", path);
}

static void say_how_it_ended(const char *program, const struct child_exit *ending) {
    const struct gt_short_text elapsed = gt_format_us(ending->elapsed_us);
    if (ending->signal_number)
        gt_complain(0, "%s was ended by signal %d (%s) after %s. What follows was recorded until then.", program,
                    ending->signal_number, strsignal(ending->signal_number), elapsed.text);
    else
        gt_complain(0, "%s ran for %s and exited with status %d.", program, elapsed.text, ending->exit_status);
}

// Deletes the traces, unless the user asked to save them or the report did not cover all of them. Traces that stay may
// be shared with others, so private paths are taken out of them.
static void keep_or_delete(const struct request *request, const struct gt_path *folder, bool is_reported) {
    struct gt_error error;
    if (!request->save_folder && (is_reported || !gt_folder_has_traces(folder->text))) {
        gt_remove_scratch_folder(folder);
        return;
    }
    if (!make_traces_public(folder->text, &error)) gt_complain(0, "%s. It still holds whole paths.", error.message);
    if (!is_reported && gt_folder_has_traces(folder->text))
        gt_complain(0, "the whole trace is kept in %s. `gputime profile --load` reports on it.", folder->text);
}

static int profile_program(struct request *request) {
    struct traced_program program = {.argv = request->program.items,
                                     .serialize = request->serialize,
                                     .without_lines = request->without_lines,
                                     .without_counters = request->without_counters};
    struct gt_error error;
    if (!gt_find_tracer(&program.tracer, &error) ||
        !(request->save_folder ? prepare_save_folder(request->save_folder, &program.folder, &error)
                               : gt_make_scratch_folder(&program.folder, &error)))
        return gt_complain(GT_EXIT_USAGE, "%s", error.message);

    struct child_exit ending;
    struct gpu_users users = {.folder = program.folder.text};
    enum report_outcome outcome = REPORT_FAILED;
    if (run_traced(&program, &users, &ending, &error)) {
        say_how_it_ended(program.argv[0], &ending);
        if (!add_gpu_users(program.folder.text, &users, &error))
            gt_complain(0, "%s. So the report cannot tell whether another process used the GPU.", error.message);
        request->report.traces_path = phrase("%s", program.folder.text);
        outcome = report_on_traces(&request->report);
    } else {
        gt_complain(0, "%s", error.message);
    }
    keep_or_delete(request, &program.folder, outcome == REPORT_WHOLE || outcome == REPORT_WITHOUT_RANGE);
    if (ending.exit_status) return ending.exit_status;
    return outcome == REPORT_WHOLE || outcome == REPORT_PARTIAL ? GT_EXIT_OK : GT_EXIT_FAILED;
}

static bool claim_inputs(const struct request *request, struct gt_error *error) {
    if (request->load_path) return claim_traces(request->load_path, error);
    bool claimed = gt_claim_program(request->program.items[0], error);
    for (size_t i = 1; claimed && i < request->program.count; i++)
        claimed = gt_claim_argument(request->program.items[i], error);
    return claimed;
}

static bool open_output(struct gt_new_file *file, const char *path, bool overwrite, struct gt_error *error) {
    if (!path || gt_new_file_open(file, path, overwrite, error)) return true;
    return errno == EEXIST ? gt_error_set(error, "%s already exists. Choose another name, or add --overwrite.", path)
                           : false;
}

static int carry_out(struct request *request) {
    if (request->load_path && (request->program.count || request->save_folder || request->serialize ||
                               request->without_lines || request->without_counters))
        return gt_complain(
            GT_EXIT_USAGE,
            "--load runs nothing, so it takes no program, --save, --serialize, --no-lines or --no-counters");
    if (!request->load_path && !request->program.count)
        return gt_complain(GT_EXIT_USAGE, "name the program to profile: gputime profile -- PROGRAM [ARG]...");
    struct profile_request *report = &request->report;
    if (report->scope.whole && request->ranges.count)
        return gt_complain(GT_EXIT_USAGE, "--whole and --range contradict each other. Give one of them.");
    report->scope.ranges = request->ranges.items;
    report->scope.range_count = request->ranges.count;
    struct gt_error error;
    if (request->against_path) report->earlier = read_earlier_profile(request->against_path, &report->scope, &error);
    if ((request->against_path && !report->earlier) || !claim_inputs(request, &error) ||
        !open_output(&report->html, request->html_path, request->overwrite, &error) ||
        !open_output(&report->chrome, request->chrome_path, request->overwrite, &error) ||
        !open_output(&report->json, request->json_path, request->overwrite, &error))
        return gt_complain(GT_EXIT_USAGE, "%s", error.message);
    if (!request->load_path) return profile_program(request);
    report->traces_path = request->load_path;
    report->is_saved = true;
    return report_on_traces(report) == REPORT_FAILED ? GT_EXIT_USAGE : GT_EXIT_OK;
}

int command_profile(int argc, char **argv) {
    struct request request = {.report.find_example = find_suite_example, .report.estimate_usages = estimate_usages};
    const struct gt_option options[] = {
        {"range", GT_OPTION_LIST, &request.ranges, "NAME",
         .help = "only ranges that match this glob; repeat it for a range inside those"},
        {"step", GT_OPTION_TEXT, &request.report.scope.step, "NAME",
         .help = "the range, operator, module or FILE:LINE that runs once a step"},
        {"whole", GT_OPTION_FLAG, &request.report.scope.whole, NULL,
         .help = "all of the program, not only its loop or what it marks"},
        {"against", GT_OPTION_TEXT, &request.against_path, "SAVED",
         .help = "compare with what --json or --save wrote earlier"},
        {"html", GT_OPTION_TEXT, &request.html_path, "FILE", .help = "write the report as one offline page"},
        {"out", GT_OPTION_TEXT, &request.chrome_path, "TRACE.json", .help = "write the timeline, for Perfetto"},
        {"json", GT_OPTION_TEXT, &request.json_path, "FILE",
         .help = "write the whole table, budget and diagnoses as JSON"},
        {"overwrite", GT_OPTION_FLAG, &request.overwrite, NULL, .help = "let --html, --out and --json replace a file"},
        {"serialize", GT_OPTION_FLAG, &request.serialize, NULL, .help = "make each launch wait for its kernel"},
        {"no-lines", GT_OPTION_FLAG, &request.without_lines, NULL, .help = "take no stacks, and so name no lines"},
        {"no-counters", GT_OPTION_FLAG, &request.without_counters, NULL,
         .help = "leave the GPU's counters alone, and so name no kernel's bound"},
        {"save", GT_OPTION_TEXT, &request.save_folder, "FOLDER", .help = "keep the traces, one for each process"},
        {"load", GT_OPTION_TEXT, &request.load_path, "PATH",
         .help = "report on saved traces, or on torch.profiler's; needs no GPU"},
        {0},
    };
    const struct gt_command_line command = {
        .usage = "gputime profile [OPTION]... -- PROGRAM [ARG]...",
        .summary = "Runs a CUDA program as it is, then prints its profiler table, its time budget and its likely\n"
                   "mistakes, with their lines and what fixing them should save, on standard error.\nThe exit status "
                   "is the program's.",
        .tables = {options},
        .operands = &request.program,
        .operand_ends_flags = true,
    };
    int status = parse_flags(&command, argc, argv);
    if (status == GT_PROCEED) status = carry_out(&request);
    if (request.report.interrupted_status) status = request.report.interrupted_status;
    gt_new_file_discard(&request.report.chrome);
    gt_new_file_discard(&request.report.json);
    gt_new_file_discard(&request.report.html);
    return status;
}
