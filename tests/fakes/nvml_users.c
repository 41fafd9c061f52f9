// A libnvidia-ml.so.1 with one GPU, whose UUID is that of tests/fakes/cupti.c. Each digit of FAKE_USERS is a process on
// it, and tells how busy that is, in tens of percent. With FAKE_ONE_PID they all have one id, as in some containers.
// Each holds FAKE_HELD_GIB of memory. Its link has 8 lanes of the generation FAKE_PCIE, if that is set.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
};

struct process {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
};

struct utilization {
    unsigned pid;
    unsigned long long time_us;
    unsigned sm_percent, other_percents[3];
};

static const char *users(void) {
    const char *digits = getenv("FAKE_USERS");
    return digits ? digits : "";
}

static unsigned pid_of(unsigned index) {
    return getenv("FAKE_ONE_PID") ? 1 : 100 + index;
}

int nvmlInit_v2(void) {
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = 1;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    static int cards[1];
    *device = &cards[index];
    return SUCCESS;
}

int nvmlDeviceGetUUID(void *device, char *uuid, unsigned size_bytes) {
    (void)device;
    snprintf(uuid, size_bytes, "GPU-30313233-3435-3637-3839-616263646566"); // "0123456789abcdef"
    return SUCCESS;
}

int nvmlDeviceGetMaxPcieLinkGeneration(void *device, unsigned *generation) {
    (void)device;
    const char *digit = getenv("FAKE_PCIE");
    *generation = digit ? (unsigned)(*digit - '0') : 5;
    return digit ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxPcieLinkWidth(void *device, unsigned *lanes) {
    (void)device;
    *lanes = 8;
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, struct process *processes) {
    (void)device;
    const char *held_gib = getenv("FAKE_HELD_GIB");
    for (*count = 0; *count < strlen(users()); ++*count)
        processes[*count] =
            (struct process){.pid = pid_of(*count), .memory_bytes = held_gib ? strtoull(held_gib, NULL, 10) << 30 : 0};
    return SUCCESS;
}

int nvmlDeviceGetProcessUtilization(void *device, struct utilization *samples, unsigned *count,
                                    unsigned long long since_us) {
    (void)device;
    for (*count = 0; *count < strlen(users()); ++*count)
        samples[*count] = (struct utilization){
            .pid = pid_of(*count), .time_us = since_us + 1, .sm_percent = 10 * (users()[*count] - '0')};
    return SUCCESS;
}
