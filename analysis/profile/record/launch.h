// Starts the child processes of `gputime profile` and waits for them. Signals are passed on to the child, so that
// gputime survives Ctrl-C and can still print its report.
#ifndef GT_PROFILE_RECORD_LAUNCH_H
#define GT_PROFILE_RECORD_LAUNCH_H

#include "base/files.h"
#include "profile/record/gpu_users.h"

struct traced_program {
    const char *const *argv;
    struct gt_path tracer, folder;
    bool serialize, without_lines, without_counters;
};

struct child_exit {
    int exit_status;   // as a shell gives it: 128 plus the signal, or 126 or 127 if the program could not be started
    int signal_number; // that ended it, or 0
    double elapsed_us;
};

// Each returns when the child has ended. False, with the error, if it could not be started.

// Runs the user's program under the tracer, with its input, output and signals as they would be without it. Meanwhile
// it samples which other processes use the GPUs.
bool run_traced(const struct traced_program *program, struct gpu_users *users, struct child_exit *ending,
                struct gt_error *error);

// Runs `job` in a copy of this process, which exits with what that returns.
bool run_in_child(int (*job)(void *context), void *context, struct child_exit *ending, struct gt_error *error);

#endif
