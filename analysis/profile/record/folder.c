// Lists the traces in a folder, and prepares them for saving: adds what NVML saw, and removes private paths.
#include "profile/record/folder.h"

#include "base/claims.h"
#include "profile/torch_trace/torch_trace.h"
#include "runs/runs.h"
#include "trace/edit.h"

#include <string.h>
#include <sys/stat.h>

struct gt_list list_traces(const char *path) {
    struct stat status;
    struct gt_list traces = list_files(path, "*" GT_TRACE_SUFFIX);
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode)) APPEND(traces.items, traces.count, path);
    return traces;
}

bool claim_traces(const char *path, struct gt_error *error) {
    const struct gt_list traces = list_traces(path);
    for (size_t i = 0; i < traces.count; i++)
        if (!gt_claim_input(traces.items[i], error) || !gt_claim_input(lines_path(traces.items[i]), error))
            return false;
    const struct gt_list imported = list_torch_traces(path);
    for (size_t i = 0; i < imported.count; i++)
        if (!gt_claim_input(imported.items[i], error)) return false;
    return true;
}

uint64_t largest_trace_bytes(const char *path) {
    const struct gt_list traces = list_traces(path);
    off_t most_bytes = 0;
    for (size_t i = 0; i < traces.count; i++) {
        struct stat status;
        if (stat(traces.items[i], &status) == 0 && status.st_size > most_bytes) most_bytes = status.st_size;
    }
    return (uint64_t)most_bytes;
}

bool add_gpu_users(const char *folder, const struct gpu_users *users, struct gt_error *error) {
    const struct gt_list traces = list_traces(folder);
    bool added = true;
    const struct gt_event_record link = {.head = {GT_RECORD_LINK, sizeof link}, .count = users->link_bytes_per_s};
    const size_t users_bytes = users->count * sizeof *users->records,
                 size_bytes = users_bytes + (link.count ? sizeof link : 0);
    char *records = pooled_array(users_bytes + sizeof link, 1);
    if (users_bytes) memcpy(records, users->records, users_bytes);
    memcpy(records + users_bytes, &link, sizeof link);
    for (size_t i = 0; size_bytes && i < traces.count; i++)
        added &= gt_trace_append(traces.items[i], records, size_bytes, error);
    return added;
}

bool save_named_lines(const struct gt_trace *trace, const struct code_line *lines,
                      const struct process_profile *process, struct gt_error *error) {
    bool *is_named = pooled_array(trace->site_count + 1, sizeof *is_named);
    for (EACH(gpu, process->gpus, process->gpu_count)) {
        for (EACH(stretch, gpu->stretches, gpu->stretch_count))
            is_named[stretch->after.id] = is_named[stretch->before.id] = true;
        for (EACH(diagnosis, gpu->diagnoses, gpu->diagnosis_count))
            for (EACH(site, diagnosis->sites, diagnosis->site_count)) is_named[site->line.id] = true;
    }
    return save_lines(trace, lines, is_named, error);
}

// A trace may have millions of names, so the previous one is freed first.
static const char *rename_publicly(const char *name, void *pool_level_before) {
    drain_pool(*(const size_t *)pool_level_before);
    return public_name(name);
}

bool make_traces_public(const char *folder, struct gt_error *error) {
    const struct gt_list traces = list_traces(folder);
    size_t level = pool_level();
    bool renamed = true;
    for (size_t i = 0; i < traces.count; i++)
        renamed &= gt_trace_rename(traces.items[i], rename_publicly, &level, error);
    return renamed;
}
