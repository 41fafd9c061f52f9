// The GPU of a build without CUDA. Whatever needs it skips the case.
#include "gpu/gpu.h"

#include <math.h>

static const char reason[] = "this build has no CUDA, because no CUDA toolkit was found";

enum gt_probe gt_gpu_probe(const char *device, struct gt_devices *devices, struct gt_result *result,
                           struct gt_error *error) {
    (void)device, (void)devices, (void)result;
    gt_error_set(error, "%s", reason);
    return GT_GPU_UNAVAILABLE;
}

static void __attribute__((noreturn)) skip(void) {
    gt_skip("%s", reason);
}

void gt_gpu_require(void) {
    skip();
}

void gt_gpu_start(enum gt_process process) {
    (void)process;
    skip();
}

void gt_check_cuda(int status, const char *call) {
    if (status != 0) gt_fail("%s failed with status %d", call, status);
}

void *gt_pinned_memory(size_t size_bytes) {
    (void)size_bytes;
    skip();
}

void *gt_device_memory(size_t size_bytes) {
    (void)size_bytes;
    skip();
}

void gt_gpu_poison(void *device, size_t size_bytes) {
    (void)device, (void)size_bytes;
    skip();
}

void gt_gpu_download(void *host, const void *device, size_t size_bytes) {
    (void)host, (void)device, (void)size_bytes;
    skip();
}

struct CUstream_st *gt_stream(void) {
    skip();
}

double gt_gpu_between_events_us(void) {
    skip();
}

bool gt_gpu_gate_gave_up(void) {
    skip();
}

struct gt_gpu_health gt_gpu_health(void) {
    return (struct gt_gpu_health){NAN, NAN, NAN};
}

void gt_range_push(const char *name) {
    (void)name;
}

void gt_range_pop(void) {}
void gt_gpu_wait(void) {}
void gt_gpu_flush_l2(void) {}
void gt_gpu_launch_empty(void) {}
void gt_gpu_record_start(void) {}
void gt_gpu_record_stop(void) {}
void gt_gpu_close_gate(void) {}
void gt_gpu_open_gate(void) {}
