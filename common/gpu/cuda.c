// The timing core's stream, events, gate and memory, on the CUDA runtime.
#include "base/files.h"
#include "gpu/gpu.h"

#include "gpu/kernels.h"
#include "gpu/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef GT_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

enum {
    GATE_TIMEOUT_US = 250000, // far above any launch, and far below a display's watchdog of about 2 s
    TICK_WATCH_US = 20,
    MAX_DEVICES = 64,
};

// cuCtxRecordEvent and cuCtxWaitEvent. They came with CUDA 12.5, and the runtime has no form of them, so they are
// looked up.
typedef int context_call(void *context, cudaEvent_t event);

// Kept for the life of the process, one for each device, since a caller of gt_measure may change devices.
struct gt_gpu {
    bool ready;
    int blocked_launches; // in a row; -1 once a launch has been seen not to wait
    cudaStream_t own_stream, stream;
    double gate_timeout_us;
    cudaEvent_t start, stop, everything;
    void *context;
    context_call *record_context, *hold_context; // both NULL, or neither
    double tick_ns;
    struct gt_gate *gate;
    struct gt_witness *witness;
    unsigned ticket;
    void *flush_buffer;
    size_t flush_bytes;
    char pci_id[32];
};

static struct gt_gpu per_device[MAX_DEVICES];
static cudaStream_t latest_stream; // for gt_stream, which takes no handle

// For a message on a lack of memory.
static const char *other_holders(void) {
    int device = 0;
    char pci_id[32] = "";
    const bool has_context =
        cudaGetDevice(&device) == cudaSuccess && device < MAX_DEVICES && per_device[device].own_stream;
    cudaDeviceGetPCIBusId(pci_id, sizeof pci_id, device);
    return gt_nvml_processes(pci_id) > has_context ? ". Another process holds memory on this GPU: nvidia-smi names it"
                                                   : "";
}

void gt_check_cuda(int status, const char *call) {
    if (status == cudaSuccess) return;
    cudaGetLastError(); // so that it is not reported again
    if (status == cudaErrorMemoryAllocation)
        gt_skip("it does not fit in the memory that is free: %s%s", call, other_holders());
    if (status == cudaErrorLaunchTimeout) gt_skip("the display's watchdog stopped a kernel that ran too long for it");
    if (status == cudaErrorNotSupported) gt_skip("this GPU or its driver does not support %s", call);
    gt_fail("%s: %s", call, cudaGetErrorString((cudaError_t)status));
}

static void choose_way_of_waiting(enum gt_process process) {
    if (process == GT_SPIN_PROCESS) GT_CUDA(cudaSetDeviceFlags(cudaDeviceScheduleSpin));
    if (process == GT_YIELD_PROCESS) GT_CUDA(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    if (process == GT_BLOCKING_PROCESS) GT_CUDA(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
}

static void find_fences(struct gt_gpu *gpu) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*get_context)(void **) = (int (*)(void **))gt_find_function(driver, "cuCtxGetCurrent");
    context_call *record = (context_call *)gt_find_function(driver, "cuCtxRecordEvent");
    context_call *hold = (context_call *)gt_find_function(driver, "cuCtxWaitEvent");
    if (!get_context || !record || !hold || get_context(&gpu->context) != 0 ||
        record(gpu->context, gpu->everything) != 0)
        return;
    gpu->record_context = record;
    gpu->hold_context = hold;
}

struct gt_gpu *gt_gpu_start(enum gt_process process) {
    choose_way_of_waiting(process);
    int device = 0, l2_bytes = 0;
    GT_CUDA(cudaGetDevice(&device));
    if (device >= MAX_DEVICES) gt_fail("device %d is beyond the %d that gputime can time", device, MAX_DEVICES);
    struct gt_gpu *gpu = &per_device[device];
    latest_stream = gpu->stream;
    if (gpu->ready) return gpu;

    // An ordinary stream, not a non-blocking one: work on the default stream then stays between our events too.
    GT_CUDA(cudaStreamCreate(&gpu->own_stream));
    gt_gpu_move(gpu, (struct gt_gpu_place){0});
    GT_CUDA(cudaEventCreate(&gpu->start));
    GT_CUDA(cudaEventCreate(&gpu->stop));
    GT_CUDA(cudaEventCreateWithFlags(&gpu->everything, cudaEventDisableTiming));
    struct {
        struct gt_gate gate;
        struct gt_witness witness;
    } *mapped = NULL;
    GT_CUDA(cudaHostAlloc((void **)&mapped, sizeof *mapped, cudaHostAllocMapped));
    memset(mapped, 0, sizeof *mapped);
    gpu->gate = &mapped->gate;
    gpu->witness = &mapped->witness;
    GT_CUDA(cudaDeviceGetPCIBusId(gpu->pci_id, sizeof gpu->pci_id, device));
    GT_CUDA(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device));
    gpu->flush_bytes = 2 * (size_t)l2_bytes; // twice, because the cache does not evict in strict order

    // Kernels load on their first launch, and loading waits for the GPU: behind the gate that would be a deadlock.
    gt_gpu_launch_empty(gpu);
    find_fences(gpu);
    gt_gpu_share_lost(gpu, TICK_WATCH_US);
    if (gpu->witness->lost_ns > 0) gt_gpu_share_lost(gpu, TICK_WATCH_US); // it may have seen nothing but the leap
    gpu->tick_ns = (double)gpu->witness->tick_ns;
    gpu->ready = true;
    return gpu;
}

int gt_gpu_choose(int device) {
    int earlier = 0, count = 0;
    GT_CUDA(cudaGetDevice(&earlier));
    if (device < 0 || device == earlier) return earlier;
    GT_CUDA(cudaGetDeviceCount(&count));
    if (device >= count) gt_fail("there is no device %d here: give an index from 0 to %d", device, count - 1);
    GT_CUDA(cudaSetDevice(device));
    return earlier;
}

void gt_gpu_go_back(int device) {
    int current = 0;
    if (cudaGetDevice(&current) == cudaSuccess && current != device) cudaSetDevice(device);
}

void gt_gpu_move(struct gt_gpu *gpu, struct gt_gpu_place place) {
    latest_stream = gpu->stream = place.stream ? place.stream : gpu->own_stream;
    gpu->gate_timeout_us = place.gate_timeout_us > 0 ? fmin(place.gate_timeout_us, GATE_TIMEOUT_US) : GATE_TIMEOUT_US;
}

bool gt_gpu_is_capturing(struct CUstream_st *stream) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    gt_check_cuda(cudaStreamIsCapturing(stream, &capture), "asking about the given stream");
    return capture != cudaStreamCaptureStatusNone;
}

struct CUstream_st *gt_stream(void) {
    return latest_stream;
}

void gt_gpu_wait(void) {
    gt_check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
    gt_check_cuda(cudaGetLastError(), "launching a kernel");
}

void gt_gpu_flush_l2(struct gt_gpu *gpu) {
    if (!gpu->flush_buffer) {
        GT_CUDA(cudaMalloc(&gpu->flush_buffer, gpu->flush_bytes));
        GT_CUDA(cudaMemsetAsync(gpu->flush_buffer, 0, gpu->flush_bytes, gpu->stream));
    }
    if (cudaCtxResetPersistingL2Cache() != cudaSuccess) cudaGetLastError(); // before Ampere no line persists
    gt_launch_flush(gpu->flush_buffer, gpu->flush_bytes, gpu->stream);
}

void gt_gpu_launch_empty(const struct gt_gpu *gpu) {
    gt_launch_empty(gpu->stream);
}

void gt_gpu_poison(void *device, size_t size_bytes) {
    GT_CUDA(cudaMemset(device, 0xff, size_bytes));
    gt_gpu_wait(); // what comes next may be on any stream
}

void gt_gpu_rewrite(void *device, size_t size_bytes, unsigned char poison) {
    gt_launch_rewrite(device, size_bytes, poison);
    gt_gpu_wait();
}

void gt_gpu_download(void *host, const void *device, size_t size_bytes) {
    GT_CUDA(cudaMemcpy(host, device, size_bytes, cudaMemcpyDeviceToHost));
}

void gt_gpu_record_start(const struct gt_gpu *gpu) {
    GT_CUDA(cudaEventRecord(gpu->start, gpu->stream));
}

void gt_gpu_record_stop(const struct gt_gpu *gpu) {
    GT_CUDA(cudaEventRecord(gpu->stop, gpu->stream));
}

double gt_gpu_between_events_us(const struct gt_gpu *gpu) {
    float elapsed_ms = 0;
    GT_CUDA(cudaEventElapsedTime(&elapsed_ms, gpu->start, gpu->stop));
    return (double)elapsed_ms * 1000;
}

bool gt_gpu_can_fence(const struct gt_gpu *gpu) {
    return gpu->record_context != NULL;
}

// The runtime's error codes are the driver's.
void gt_gpu_hold_streams(const struct gt_gpu *gpu) {
    if (gt_gpu_can_fence(gpu)) gt_check_cuda(gpu->hold_context(gpu->context, gpu->start), "cuCtxWaitEvent");
}

void gt_gpu_join_streams(const struct gt_gpu *gpu) {
    if (!gt_gpu_can_fence(gpu)) return;
    gt_check_cuda(gpu->record_context(gpu->context, gpu->everything), "cuCtxRecordEvent");
    GT_CUDA(cudaStreamWaitEvent(gpu->stream, gpu->everything, 0));
}

double gt_gpu_tick_ns(const struct gt_gpu *gpu) {
    return gpu->tick_ns;
}

double gt_gpu_share_lost(const struct gt_gpu *gpu, double length_us) {
    gt_launch_witness(gpu->witness, (unsigned)(1000 * length_us), gpu->stream);
    gt_gpu_wait();
    return (double)gpu->witness->lost_ns / (double)gpu->witness->seen_ns;
}

void gt_gpu_close_gate(struct gt_gpu *gpu) {
    gt_launch_gate(gpu->gate, ++gpu->ticket, (unsigned)(1000 * gpu->gate_timeout_us), gpu->stream);
}

void gt_gpu_open_gate(const struct gt_gpu *gpu) {
    __atomic_store_n(&gpu->gate->opened, gpu->ticket, __ATOMIC_SEQ_CST);
}

bool gt_gpu_gate_gave_up(const struct gt_gpu *gpu) {
    return __atomic_load_n(&gpu->gate->gave_up, __ATOMIC_ACQUIRE) == gpu->ticket;
}

// Found out once, since each attempt lasts until the gate gives up. A pause of this process can spoil one.
bool gt_gpu_launches_block(struct gt_gpu *gpu) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && strcmp(blocking, "1") == 0) return true;
    while (gpu->blocked_launches >= 0 && gpu->blocked_launches < 3) {
        gt_gpu_close_gate(gpu);
        gt_gpu_launch_empty(gpu);
        gt_gpu_open_gate(gpu);
        gt_gpu_wait();
        gpu->blocked_launches = gt_gpu_gate_gave_up(gpu) ? gpu->blocked_launches + 1 : -1;
    }
    return gpu->blocked_launches > 0;
}

struct gt_gpu_health gt_gpu_health(const struct gt_gpu *gpu) {
    return gt_nvml_health(gpu->pci_id);
}

bool gt_gpu_clock_is_highest(const struct gt_gpu *gpu) {
    return gt_gpu_health(gpu).sm_clock_mhz >= gt_nvml_highest_clock_mhz(gpu->pci_id);
}

int gt_gpu_processes(const struct gt_gpu *gpu) {
    return gt_nvml_processes(gpu->pci_id);
}

double gt_gpu_joules(const struct gt_gpu *gpu) {
    return gt_nvml_joules(gpu->pci_id);
}

static void free_pinned(void *memory) {
    cudaFreeHost(memory);
}

static void free_device(void *memory) {
    cudaFree(memory);
}

static void check_allocation(cudaError_t status, const char *kind, size_t size_bytes) {
    char request[64];
    snprintf(request, sizeof request, "%zu MiB of %s memory", (size_bytes >> 20) + 1, kind);
    gt_check_cuda((int)status, request);
}

void *gt_pinned_memory(size_t size_bytes) {
    void *memory = NULL;
    check_allocation(cudaHostAlloc(&memory, size_bytes, cudaHostAllocMapped), "pinned", size_bytes);
    gt_defer(free_pinned, memory);
    return memory;
}

void *gt_device_memory(size_t size_bytes) {
    void *memory = NULL;
    check_allocation(cudaMalloc(&memory, size_bytes), "GPU", size_bytes);
    gt_defer(free_device, memory);
    return memory;
}

void gt_gpu_add_spacer(size_t size_bytes) {
    void *memory = NULL;
    if (cudaMalloc(&memory, size_bytes) == cudaSuccess) gt_defer(free_device, memory);
    cudaGetLastError();
}

void gt_nvtx_mark(const char *name) {
#ifdef GT_HAVE_NVTX
    (void)(name ? nvtxRangePushA(name) : nvtxRangePop());
#else
    (void)name;
#endif
}
