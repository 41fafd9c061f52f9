// Asks NVML which processes are on each GPU while a program is being traced, since a trace shows only its own work.
#ifndef GT_PROFILE_RECORD_GPU_USERS_H
#define GT_PROFILE_RECORD_GPU_USERS_H

#include "trace/format.h"

#include <stdbool.h>
#include <stddef.h>

// Starts as zeros, with the folder of the traces. The records lie in the pool (util/pool.h).
struct gpu_users {
    const char *folder;
    struct gt_gpu_users_record *records;
    size_t count;
    uint64_t link_bytes_per_s; // the raw rate of the fastest GPU's PCIe link, or 0
    void *nvml;                // NULL if it is missing or did not start
    bool started;
};

// Call every GT_GPU_USERS_PERIOD_MS. It adds a record for each GPU that has several processes, or a single one
// that holds more memory than before. It also notes the link's rate. NVML is not loaded until the program has started
// CUDA.
void sample_gpu_users(struct gpu_users *users);

void stop_sampling_gpu_users(struct gpu_users *users);

#endif
