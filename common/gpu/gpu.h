// What the timing core needs from a GPU. cuda.c and describe.c implement it; none.c stands in without CUDA.
// The functions that return no error leave through gt_fail.
#ifndef GT_GPU_H
#define GT_GPU_H

#include "result/result.h"

struct gt_devices {
    int count;  // that CUDA shows
    int chosen; // CUDA's index
};

enum gt_probe {
    GT_GPU_READY,
    GT_GPU_UNAVAILABLE, // CUDA shows no GPU, whether or not the box has one
    GT_GPU_UNUSABLE,
    GT_GPU_UNKNOWN, // no visible GPU has that index or UUID
};

// Makes `device` (an index or a UUID) current, and adds its description and any warnings to `result`.
enum gt_probe gt_gpu_probe(const char *device, struct gt_devices *devices, struct gt_result *result,
                           struct gt_error *error);

// Adds the current device's description to `result`.
void gt_gpu_describe(struct gt_result *result);

// Fails the case with the cause, if CUDA shows no GPU. For callers that have not probed.
void gt_gpu_require(void);

// The stream, the events and the gate on the current device, which last as long as the process. Sets the way of waiting
// that `process` names, if any.
struct gt_gpu *gt_gpu_start(enum gt_process process);

// Makes `device` current, unless it is negative, and returns the one that was. Going back reports no error.
int gt_gpu_choose(int device);
void gt_gpu_go_back(int device);

// Where the events, the gate and gt_stream() are. Zeros stand for the library's own stream and the usual 0.25 s.
struct gt_gpu_place {
    struct CUstream_st *stream;
    double gate_timeout_us;
};
void gt_gpu_move(struct gt_gpu *gpu, struct gt_gpu_place place);
bool gt_gpu_is_capturing(struct CUstream_st *stream); // into a graph, so that nothing on it runs

// Waits for every stream, and reports any launch that failed.
void gt_gpu_wait(void);

void gt_gpu_add_spacer(size_t size_bytes); // holds that much of its memory, if it is free, until the case ends
void gt_gpu_flush_l2(struct gt_gpu *gpu);
void gt_gpu_launch_empty(const struct gt_gpu *gpu);
void gt_gpu_poison(void *device, size_t size_bytes);
void gt_gpu_rewrite(void *device, size_t size_bytes, unsigned char poison); // ORs it into each byte
void gt_gpu_download(void *host, const void *device, size_t size_bytes);

void gt_gpu_record_start(const struct gt_gpu *gpu);
void gt_gpu_record_stop(const struct gt_gpu *gpu);
double gt_gpu_between_events_us(const struct gt_gpu *gpu);

// Fences over all streams, of any thread, even those made later. Where the driver has none, they do nothing.
bool gt_gpu_can_fence(const struct gt_gpu *gpu);
void gt_gpu_hold_streams(const struct gt_gpu *gpu); // later work waits for the start event
void gt_gpu_join_streams(const struct gt_gpu *gpu); // our stream waits for all earlier work

double gt_gpu_tick_ns(const struct gt_gpu *gpu); // the measured step of the GPU's timer

// Keeps the GPU busy for about so long, and gives the share of that time in which something else had it.
double gt_gpu_share_lost(const struct gt_gpu *gpu, double length_us);

// The gate is a kernel that holds the stream until the host opens it, or until it gives up. Opening is always safe.
void gt_gpu_close_gate(struct gt_gpu *gpu);
void gt_gpu_open_gate(const struct gt_gpu *gpu);
bool gt_gpu_gate_gave_up(const struct gt_gpu *gpu); // after gt_gpu_wait

// Whether even an empty launch waits for the GPU, so that nothing can be queued behind the gate.
bool gt_gpu_launches_block(struct gt_gpu *gpu);

// NaN where NVML does not say.
struct gt_gpu_health {
    double sm_clock_mhz, memory_clock_mhz, throttle_reasons;
};
struct gt_gpu_health gt_gpu_health(const struct gt_gpu *gpu);
bool gt_gpu_clock_is_highest(const struct gt_gpu *gpu); // false if unknown

// These may be called from any thread.
int gt_gpu_processes(const struct gt_gpu *gpu); // that have a context on it, this one included; 0 if unknown
double gt_gpu_joules(const struct gt_gpu *gpu); // since some moment in the past; NaN if unknown

// Starts an NVTX range, or with NULL ends one. That costs nanoseconds unless a profiler listens.
void gt_nvtx_mark(const char *name);

#endif
