// Receives CUPTI's activity records, such as kernels, copies and NVTX ranges, and writes them to the trace file.
#include "activity.h"

#include "gputime.h"
#include "output.h"

#include <stdatomic.h>
#include <stdlib.h>

// CUPTI fills only its newest structs, but each version extends the one before, so the fields of these stay in place.
// That also covers a program such as PyTorch, which has loaded its own release of CUPTI before the tracer arrives.
typedef CUpti_ActivityKernel9 kernel_activity;
typedef CUpti_ActivityMemcpy5 copy_activity;
typedef CUpti_ActivityMemcpyPtoP4 peer_activity;
typedef CUpti_ActivityMemset4 memset_activity;
typedef CUpti_ActivityDevice4 device_activity;
typedef CUpti_ActivityMarker2 marker_activity;
typedef CUpti_ActivityUnifiedMemoryCounter2 migration_activity;

enum {
    // About 2000 launches. A buffer is held back until all of its work has finished, so a crash may lose one.
    BUFFER_BYTES = 512 * 1024,
    CUPTI_OF_CUDA_12_6 = 24,
};

static atomic_int buffers_lent;

// The fields that CUPTI's four kinds of GPU work share by name, though not by position.
#define WORK_RECORD(activity, work_kind)                                                                               \
    {                                                                                                                  \
        .start_ns = (activity)->start, .end_ns = (activity)->end, .correlation = (activity)->correlationId,            \
        .stream = (activity)->streamId, .device = (uint16_t)(activity)->deviceId, .kind = (work_kind),                 \
        .flags = (activity)->graphId ? GT_WORK_IN_GRAPH : 0, .context = (activity)->contextId,                         \
        .node = (activity)->graphNodeId,                                                                               \
    }

static void write_work(struct gt_work_record *record) {
    gt_output_record(GT_RECORD_WORK, &record->head,
                     record->node ? sizeof *record : offsetof(struct gt_work_record, node));
}

static void write_kernel(const kernel_activity *kernel) {
    struct gt_work_record record = WORK_RECORD(kernel, GT_WORK_KERNEL);
    record.name = gt_output_name(kernel->name);
    record.shape = (struct gt_launch_shape){
        .grid = {(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ},
        .block = {(uint16_t)kernel->blockX, (uint16_t)kernel->blockY, (uint16_t)kernel->blockZ},
        .registers = kernel->registersPerThread,
        .shared_bytes = (uint32_t)kernel->staticSharedMemory + (uint32_t)kernel->dynamicSharedMemory,
    };
    write_work(&record);
}

static uint8_t copy_direction(uint8_t copy_kind) {
    switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return GT_WORK_UPLOAD;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return GT_WORK_DOWNLOAD;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return GT_WORK_HOST_COPY;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return GT_WORK_PEER_COPY;
    default: return GT_WORK_DEVICE_COPY;
    }
}

static void write_transfer(struct gt_work_record record, uint64_t size_bytes) {
    record.size_bytes = size_bytes;
    write_work(&record);
}

static void write_copy(const copy_activity *copy) {
    struct gt_work_record record = WORK_RECORD(copy, copy_direction(copy->copyKind));
    if (copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
        record.flags |= GT_WORK_PAGEABLE;
    write_transfer(record, copy->bytes);
}

static void write_peer_copy(const peer_activity *copy) {
    write_transfer((struct gt_work_record)WORK_RECORD(copy, GT_WORK_PEER_COPY), copy->bytes);
}

static void write_memset(const memset_activity *fill) {
    write_transfer((struct gt_work_record)WORK_RECORD(fill, GT_WORK_MEMSET), fill->bytes);
}

static void write_device(const device_activity *device) {
    const CUuuid *uuid = device->isMigEnabled ? &device->migUuid : &device->uuid;
    struct gt_device_record record = {
        .name = gt_output_name(device->name),
        .id = device->id,
        .visible = device->isCudaVisible,
        .major = device->computeCapabilityMajor,
        .minor = device->computeCapabilityMinor,
        .multiprocessors = device->numMultiprocessors,
        .warps = device->maxWarpsPerMultiprocessor,
        .blocks = device->maxBlocksPerMultiprocessor,
        .registers = device->maxRegistersPerMultiprocessor,
        .shared_bytes = device->maxSharedMemoryPerMultiprocessor,
        .key = gt_gpu_key(gt_output_folder(), (const unsigned char *)uuid->bytes),
    };
    gt_output_record(GT_RECORD_DEVICE, &record.head, sizeof record);
}

// The CUPTI of CUDA 12.6 gives a green context's multiprocessors. That of 12.4 has only padding there.
static void write_context(const void *activity) {
#if CUDA_VERSION >= 12060
    const CUpti_ActivityContext2 *context = activity;
    uint32_t version = 0;
    if (cuptiGetVersion(&version) != CUPTI_SUCCESS || version < CUPTI_OF_CUDA_12_6 || !context->isGreenContext) return;
    struct gt_context_record record = {.id = context->contextId, .multiprocessors = context->numMultiprocessors};
    gt_output_record(GT_RECORD_CONTEXT, &record.head, sizeof record);
#else
    (void)activity;
#endif
}

static void write_marker(const marker_activity *marker) {
    const bool starts = marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_START;
    if (!starts && !(marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_END)) return;
    struct gt_range_record record = {
        .name = starts ? gt_output_name(marker->name) : 0,
        .time_ns = marker->timestamp,
        .id = marker->id,
        .thread = marker->objectId.pt.threadId,
    };
    gt_output_record(starts ? GT_RECORD_RANGE_START : GT_RECORD_RANGE_END, &record.head,
                     offsetof(struct gt_range_record, site));
}

static void write_migration(const migration_activity *moved) {
    const bool to_gpu = moved->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
    struct gt_migration_record record = {
        .start_ns = moved->start,
        .end_ns = moved->end,
        .size_bytes = moved->value,
        .device = to_gpu ? moved->dstId : moved->srcId,
        .to_gpu = to_gpu,
    };
    gt_output_record(GT_RECORD_MIGRATION, &record.head, sizeof record);
}

static void write_activity(const CUpti_Activity *activity) {
    const void *record = activity;
    switch (activity->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: write_kernel(record); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY: write_copy(record); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2: write_peer_copy(record); break;
    case CUPTI_ACTIVITY_KIND_MEMSET: write_memset(record); break;
    case CUPTI_ACTIVITY_KIND_DEVICE: write_device(record); break;
    case CUPTI_ACTIVITY_KIND_CONTEXT: write_context(record); break;
    case CUPTI_ACTIVITY_KIND_MARKER: write_marker(record); break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: write_migration(record); break;
    default: break;
    }
}

// CUPTI refuses these counters until the driver has finished starting.
void gt_activity_count_migrations(void) {
    static atomic_flag asked = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&asked)) return;
    CUpti_ActivityUnifiedMemoryCounterConfig counters[] = {
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
         CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 0, 1},
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
         CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 0, 1},
    };
    if (cuptiActivityConfigureUnifiedMemoryCounter(counters, GT_COUNT(counters)) == CUPTI_SUCCESS)
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void gt_activity_note_dropped(void) {
    size_t dropped = 0;
    if (cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
        gt_output_event(GT_RECORD_DROPPED, NULL, dropped);
}

bool gt_activity_buffers_returned(void) {
    return buffers_lent == 0;
}

// With no buffer, CUPTI drops records and counts them.
static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size_bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size_bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    if (*buffer) buffers_lent++;
}

// Runs on CUPTI's own thread or on the one that flushes.
static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size_bytes,
                                 size_t used_bytes) {
    (void)context, (void)stream, (void)size_bytes;
    CUpti_Activity *activity = NULL;
    while (used_bytes && cuptiActivityGetNextRecord(buffer, used_bytes, &activity) == CUPTI_SUCCESS)
        write_activity(activity);
    if (buffer) buffers_lent--;
    free(buffer);
    gt_activity_note_dropped();
}

// KIND_KERNEL would serialize the kernels. KIND_PCIE would start CUPTI's old profiler, which rules out the counters.
static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_MARKER,
};

CUptiResult gt_activity_start(void) {
    CUptiResult status = cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; i < GT_COUNT(kinds) && status == CUPTI_SUCCESS; i++) status = cuptiActivityEnable(kinds[i]);
    return status;
}

void gt_activity_catch_up(void) {
    static atomic_flag done = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&done)) cuptiActivityEnableAndDump(CUPTI_ACTIVITY_KIND_DEVICE);
}

void gt_activity_stop(void) {
    for (size_t i = 0; i < GT_COUNT(kinds); i++) cuptiActivityDisable(kinds[i]);
}
