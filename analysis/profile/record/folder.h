// The folder that a traced program writes its traces into, one for each process, and what is done to them afterwards.
#ifndef GT_PROFILE_RECORD_FOLDER_H
#define GT_PROFILE_RECORD_FOLDER_H

#include "profile/profile.h"
#include "profile/record/gpu_users.h"

// The paths of the traces in a folder, or else the path itself. They lie in the pool (util/pool.h).
struct gt_list list_traces(const char *path);

// Registers those traces, and their files of source lines, as inputs, so that no output of the command overwrites them.
bool claim_traces(const char *path, struct gt_error *error);

uint64_t largest_trace_bytes(const char *path);

// Appends NVML's records of the GPU's users and its link to every trace, so that each trace can be loaded alone.
bool add_gpu_users(const char *folder, const struct gpu_users *users, struct gt_error *error);

// Saves the source lines of a trace in a file beside it. Only the lines that its profile names are saved with their
// text.
bool save_named_lines(const struct gt_trace *trace, const struct code_line *lines,
                      const struct process_profile *process, struct gt_error *error);

// Takes private folders out of the paths and range names in the traces. Source lines cannot be found after that.
bool make_traces_public(const char *folder, struct gt_error *error);

#endif
