// Asks NVML which processes are on each GPU while a program is being traced, since a trace shows only its own work.
#include "profile/record/gpu_users.h"

#include "base/files.h"
#include "trace/trace.h"
#include "util/pool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

// Some toolkits lack nvml.h, so these are its values and structs.
enum {
    NVML_OK = 0,
    NVML_UUID_BYTES = 96,
};

struct nvml_process {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
};

struct nvml_utilization {
    unsigned pid;
    unsigned long long time_us;
    unsigned sm_percent, memory_percent, encoder_percent, decoder_percent;
};

enum {
    MOST_PROCESSES = 256,
    LEAST_WORKING_PERCENT = 2,
};

struct processes {
    struct nvml_process items[MOST_PROCESSES];
    unsigned count;
};

static void list_processes(void *nvml, const char *function, void *gpu, struct processes *processes) {
    int (*list)(void *, unsigned *, struct nvml_process *) =
        (int (*)(void *, unsigned *, struct nvml_process *))gt_find_function(nvml, function);
    processes->count = MOST_PROCESSES;
    if (!list || list(gpu, &processes->count, processes->items) != NVML_OK) processes->count = 0;
}

// How many of the processes did work on the GPU lately. 0 if that is not known, as in containers where all processes
// show the same id.
static unsigned count_working(void *nvml, void *gpu, const struct processes *processes, uint64_t now_ns) {
    int (*read)(void *, struct nvml_utilization *, unsigned *, unsigned long long) =
        (int (*)(void *, struct nvml_utilization *, unsigned *, unsigned long long))gt_find_function(
            nvml, "nvmlDeviceGetProcessUtilization");
    struct nvml_utilization samples[MOST_PROCESSES];
    unsigned sample_count = MOST_PROCESSES, working = 0;
    if (!read || read(gpu, samples, &sample_count, now_ns / 1000 - 1000ULL * GT_WORKING_WINDOW_MS) != NVML_OK) return 0;
    for (unsigned i = 0; i < processes->count; i++) {
        bool works = false;
        for (unsigned k = 0; k < i; k++)
            if (processes->items[k].pid == processes->items[i].pid) return 0;
        for (unsigned k = 0; k < sample_count; k++)
            works |= samples[k].pid == processes->items[i].pid && samples[k].sm_percent >= LEAST_WORKING_PERCENT;
        working += works;
    }
    return working;
}

// NVML writes a UUID as "GPU-" and 32 hexadecimal digits, with dashes between some pairs.
static uint32_t read_key(const struct gpu_users *users, void *gpu) {
    int (*read)(void *, char *, unsigned) =
        (int (*)(void *, char *, unsigned))gt_find_function(users->nvml, "nvmlDeviceGetUUID");
    char text[NVML_UUID_BYTES] = "";
    unsigned char uuid[16] = {0};
    if (!read || read(gpu, text, sizeof text) != NVML_OK) return 0;
    const char *at = text + 4;
    for (size_t i = 0; i < sizeof uuid; i++, at += 2) {
        at += *at == '-';
        uuid[i] = (unsigned char)strtoul((const char[]){at[0], at[1], '\0'}, NULL, 16);
    }
    return gt_gpu_key(users->folder, uuid);
}

// NVML gives the largest number there is for a size that it does not know.
static bool is_new_peak(const struct gpu_users *users, uint32_t key, unsigned long long memory_bytes) {
    for (size_t i = users->count; i-- > 0;)
        if (users->records[i].key == key && users->records[i].memory_bytes >= memory_bytes) return false;
    return memory_bytes > 0 && memory_bytes != ULLONG_MAX;
}

// Under MPS the clients are in a list of their own, and NVML charges their work to the server.
static void sample_gpu(struct gpu_users *users, void *gpu) {
    struct processes processes, clients;
    list_processes(users->nvml, "nvmlDeviceGetComputeRunningProcesses_v3", gpu, &processes);
    if (processes.count == 0) return;
    list_processes(users->nvml, "nvmlDeviceGetMPSComputeRunningProcesses_v3", gpu, &clients);
    const unsigned present = clients.count ? clients.count : processes.count;
    const uint32_t key = read_key(users, gpu);
    const unsigned long long memory_bytes = present == 1 && !clients.count ? processes.items[0].memory_bytes : 0;
    if (present < 2 && !is_new_peak(users, key, memory_bytes)) return;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now); // CUPTI's clock
    struct gt_gpu_users_record record = {.head = {GT_RECORD_GPU_USERS, sizeof record},
                                         .time_ns = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec,
                                         .key = key,
                                         .memory_bytes = memory_bytes,
                                         .present = (uint16_t)present};
    if (present > 1 && !clients.count)
        record.working = (uint16_t)count_working(users->nvml, gpu, &processes, record.time_ns);
    if (record.key) APPEND(users->records, users->count, record);
}

static unsigned read_number(void *nvml, const char *function, void *gpu) {
    int (*read)(void *, unsigned *) = (int (*)(void *, unsigned *))gt_find_function(nvml, function);
    unsigned number = 0;
    return read && read(gpu, &number) == NVML_OK ? number : 0;
}

// An idle link drops to a lower generation, so this takes the highest that the GPU and its slot allow. A lane of the
// third carries 1 GB/s, and each generation doubles that.
static void note_link(struct gpu_users *users, void *gpu) {
    const unsigned generation = read_number(users->nvml, "nvmlDeviceGetMaxPcieLinkGeneration", gpu);
    const uint64_t lanes = read_number(users->nvml, "nvmlDeviceGetMaxPcieLinkWidth", gpu);
    const uint64_t bytes_per_s = generation >= 1 && generation <= 7 ? lanes * 125000000 << generation : 0;
    if (bytes_per_s > users->link_bytes_per_s) users->link_bytes_per_s = bytes_per_s;
}

void sample_gpu_users(struct gpu_users *users) {
    const bool starts = !users->started && gt_folder_has_traces(users->folder);
    if (starts) {
        users->started = true;
        void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
        int (*start)(void) = (int (*)(void))gt_find_function(library, "nvmlInit_v2");
        if (start && start() == NVML_OK) users->nvml = library;
    }
    int (*count_gpus)(unsigned *) = (int (*)(unsigned *))gt_find_function(users->nvml, "nvmlDeviceGetCount_v2");
    int (*find_gpu)(unsigned, void **) =
        (int (*)(unsigned, void **))gt_find_function(users->nvml, "nvmlDeviceGetHandleByIndex_v2");
    unsigned count = 0;
    if (!count_gpus || !find_gpu || count_gpus(&count) != NVML_OK) return;
    for (unsigned i = 0; i < count; i++) {
        void *gpu = NULL;
        if (find_gpu(i, &gpu) != NVML_OK) continue;
        if (starts) note_link(users, gpu);
        sample_gpu(users, gpu);
    }
}

void stop_sampling_gpu_users(struct gpu_users *users) {
    int (*stop)(void) = (int (*)(void))gt_find_function(users->nvml, "nvmlShutdown");
    if (stop) stop();
    users->nvml = NULL;
}
