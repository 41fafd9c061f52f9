// The second half of `gputime profile`: reads the traces, prints the report and writes the files that were asked for.
#ifndef GT_PROFILE_OUTPUT_FROM_TRACES_H
#define GT_PROFILE_OUTPUT_FROM_TRACES_H

#include "base/files.h"
#include "profile/output/print.h"

struct profile_request {
    const char *traces_path;
    bool is_saved; // the traces are from an earlier run, so the program's files may be gone
    struct scope scope;
    example_finder *find_example;
    void (*estimate_usages)(struct gt_trace *trace); // for traces with no counters
    const struct program_profile *earlier;           // for --against, or NULL
    struct gt_new_file chrome, json, html;           // each is open if it was asked for
    int interrupted_status;                          // set to 128 plus the signal, if one ended the analysis
};

// Reads what --json or --save wrote. The profile lies in the pool (util/pool.h). NULL on failure.
const struct program_profile *read_earlier_profile(const char *path, const struct scope *scope, struct gt_error *error);

enum report_outcome {
    REPORT_WHOLE,
    REPORT_FAILED,
    REPORT_WITHOUT_RANGE, // --range or --step matches nothing, so the report does without it
    REPORT_PARTIAL,       // it covers as much of the traces as fits in memory
};

// Prints the report and writes its files, or prints why it cannot. It leaves the traces as they are.
enum report_outcome report_on_traces(struct profile_request *request);

#endif
