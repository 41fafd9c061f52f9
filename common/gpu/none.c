// The GPU of a build without CUDA. Whatever needs it skips the case.
#include "gpu/gpu.h"

static const char reason[] = "this build has no CUDA, because no CUDA toolkit was found";

enum gt_probe gt_gpu_probe(const char *device, struct gt_devices *devices, struct gt_result *result,
                           struct gt_error *error) {
    (void)device, (void)devices, (void)result;
    gt_error_set(error, "%s", reason);
    return GT_GPU_UNAVAILABLE;
}

void gt_check_cuda(int status, const char *call) {
    if (status != 0) gt_fail("%s failed with status %d", call, status);
}

void gt_nvtx_mark(const char *name) {
    (void)name;
}

void gt_gpu_wait(void) {}

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NEEDS_GPU(signature)                                                                                           \
    signature {                                                                                                        \
        gt_skip("%s", reason);                                                                                         \
    }

// NOLINTBEGIN(misc-unused-parameters)
NEEDS_GPU(void gt_gpu_require(void))
NEEDS_GPU(struct gt_gpu *gt_gpu_start(enum gt_process process))
NEEDS_GPU(int gt_gpu_choose(int device))
NEEDS_GPU(void gt_gpu_go_back(int device))
NEEDS_GPU(void gt_gpu_move(struct gt_gpu *gpu, struct gt_gpu_place place))
NEEDS_GPU(bool gt_gpu_is_capturing(struct CUstream_st *stream))
NEEDS_GPU(struct CUstream_st *gt_stream(void))
NEEDS_GPU(void *gt_pinned_memory(size_t size_bytes))
NEEDS_GPU(void *gt_device_memory(size_t size_bytes))
NEEDS_GPU(void gt_gpu_poison(void *device, size_t size_bytes))
NEEDS_GPU(void gt_gpu_download(void *host, const void *device, size_t size_bytes))
NEEDS_GPU(void gt_gpu_add_spacer(size_t size_bytes))
NEEDS_GPU(void gt_gpu_flush_l2(struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_launch_empty(const struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_record_start(const struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_record_stop(const struct gt_gpu *gpu))
NEEDS_GPU(double gt_gpu_between_events_us(const struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_close_gate(struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_open_gate(const struct gt_gpu *gpu))
NEEDS_GPU(bool gt_gpu_gate_gave_up(const struct gt_gpu *gpu))
NEEDS_GPU(bool gt_gpu_launches_block(struct gt_gpu *gpu))
NEEDS_GPU(struct gt_gpu_health gt_gpu_health(const struct gt_gpu *gpu))
NEEDS_GPU(bool gt_gpu_clock_is_highest(const struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_describe(struct gt_result *result))
NEEDS_GPU(void gt_gpu_rewrite(void *device, size_t size_bytes, unsigned char poison))
NEEDS_GPU(bool gt_gpu_can_fence(const struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_hold_streams(const struct gt_gpu *gpu))
NEEDS_GPU(void gt_gpu_join_streams(const struct gt_gpu *gpu))
NEEDS_GPU(double gt_gpu_tick_ns(const struct gt_gpu *gpu))
NEEDS_GPU(double gt_gpu_share_lost(const struct gt_gpu *gpu, double length_us))
NEEDS_GPU(int gt_gpu_processes(const struct gt_gpu *gpu))
NEEDS_GPU(double gt_gpu_joules(const struct gt_gpu *gpu))
// NOLINTEND(misc-unused-parameters)
