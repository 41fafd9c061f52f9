// The trace file, which the tracer writes and the reader reads. docs/profile-method.md describes it.
//
// A header, then records in the order of delivery, which is not that of time. Numbers are little-endian. A reader
// skips records of an unknown type and bytes past the fields that it knows, so both may be added within a version.
#ifndef GT_TRACE_FORMAT_H
#define GT_TRACE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define GT_TRACE_MAGIC "gputrace"
#define GT_TRACE_SUFFIX ".trace"

enum {
    GT_TRACE_VERSION = 1,
    GT_TRACE_LONGEST_NAME = 16000,
    GT_GPU_USERS_PERIOD_MS = 100,
    GT_WORKING_WINDOW_MS = 1000,
};

struct gt_trace_header {
    char magic[8];
    uint32_t version, process_id;
};

enum gt_record_type {
    GT_RECORD_NAME = 1, // the head, then text, which may end in zeros. Names count from 1; 0 is "no name".
    GT_RECORD_START,    // struct gt_event_record: CUDA has started; `name` is the program's
    GT_RECORD_PROBLEM,  // struct gt_event_record: `name` says why records are missing
    GT_RECORD_DROPPED,  // struct gt_event_record: CUPTI lost `count` records
    GT_RECORD_END,      // struct gt_event_record: everything has been delivered
    GT_RECORD_DEVICE,
    GT_RECORD_CALL,
    GT_RECORD_WORK,
    GT_RECORD_RANGE_START, // struct gt_range_record
    GT_RECORD_RANGE_END,
    GT_RECORD_FRAME,
    GT_RECORD_MIGRATION,
    GT_RECORD_FRAMEWORK, // struct gt_event_record: `name` is "PyTorch", "JAX" or "CuPy"
    GT_RECORD_RIVAL,     // struct gt_event_record: the program asked CUPTI for a profile of its own
    GT_RECORD_LINK,      // struct gt_event_record: a GPU's PCIe link can carry `count` bytes a second, each way
    GT_RECORD_GPU_USERS,
    GT_RECORD_OPERATOR,
    GT_RECORD_NO_OPERATORS, // struct gt_event_record: `name` says why the framework's operators are not recorded
    GT_RECORD_MODULE,
    GT_RECORD_WAIT,
    GT_RECORD_NODE,
    GT_RECORD_CONTEXT,
    GT_RECORD_COUNTERS,
    GT_RECORD_NO_COUNTERS, // struct gt_event_record: `name` says why the GPU's counters are not sampled
};

struct gt_record_head {
    uint16_t type, size_bytes; // the size includes the head
};

struct gt_event_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t time_ns, count;
};

// A GPU's properties. The record may end before `key`, which is then 0.
struct gt_device_record {
    struct gt_record_head head;
    uint32_t name, id, visible;
    uint32_t major, minor, multiprocessors;
    uint32_t warps, blocks, registers, shared_bytes; // the most that one multiprocessor holds
    uint32_t key;                                    // see gt_gpu_key; 0 if it is not known
};

// Identifies a GPU across the traces of one profile, since each process numbers its GPUs in its own way. The key is a
// hash of the UUID and the traces' folder, so it does not identify the card outside that profile.
static inline uint32_t gt_gpu_key(const char *folder, const unsigned char uuid[16]) {
    uint32_t hash = 2166136261U, any_bits = 0; // FNV-1a
    for (; *folder; folder++) hash = (hash ^ (unsigned char)*folder) * 16777619U;
    for (int i = 0; i < 16; i++) {
        hash = (hash ^ uuid[i]) * 16777619U;
        any_bits |= uuid[i];
    }
    return any_bits ? hash | 1 : 0;
}

// How many processes NVML saw on a GPU, at a moment when there were several, or when a single one's memory had grown.
// `gputime profile` appends these. The record may end before `memory_bytes`, which is then 0.
struct gt_gpu_users_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t time_ns;
    uint32_t key;
    uint16_t present;      // those with a context
    uint16_t working;      // those of them that ran kernels in the last GT_WORKING_WINDOW_MS; 0 if NVML does not say
    uint64_t memory_bytes; // what a single process held
};

// A call to the runtime or the driver. The record may end before `site` or `module`, and then the rest is 0.
struct gt_call_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t start_ns, end_ns;
    uint32_t correlation, thread;
    uint32_t site, result; // the number of the stack that it was made from, and CUDA's error code
    uint32_t module, unused;
};

// One call of a framework's operator that made a CUDA call, itself or through another operator.
struct gt_operator_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t start_ns, end_ns;
    uint32_t thread, has_gradient;
};

// One of PyTorch's modules. They are numbered from 1 in the order written. A later record with the same number adds
// the name.
struct gt_module_record {
    struct gt_record_head head;
    uint32_t name; // its path in the model, or 0
    uint32_t number, parent, type;
};

enum gt_wait_cause {
    GT_WAIT_PRODUCER, // a queue, a pipe, a lock or another process, or something unknown
    GT_WAIT_FILE,
    GT_WAIT_SLEEP,
    // These three are in no record. They come from the ranges of PyTorch's DataLoader.
    GT_WAIT_LOADER,            // for a batch from its workers
    GT_WAIT_LOADER_START,      // for its workers to stop and to start, between epochs
    GT_WAIT_LOADER_IN_PROCESS, // it has no workers, and makes the batch itself
    GT_WAIT_CAUSES,
};

// A time in which all threads that queue work were asleep outside CUDA.
struct gt_wait_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t start_ns, end_ns;
    uint32_t site, cause;
};

// A node of a CUDA graph. It is a copy of the node `original`, or if that is 0 the call `correlation` made it.
struct gt_node_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t node, original;
    uint32_t correlation, unused;
};

// A context that has only a part of its GPU: a green context.
struct gt_context_record {
    struct gt_record_head head;
    uint32_t name, id, multiprocessors;
};

// What the GPU's performance counters measure. Two are bytes. Each of the others is a share of the peak rate of all
// such units on the card, from 0 to 1.
enum gt_counter {
    GT_COUNTER_BUSY, // multiprocessors that hold a warp
    GT_COUNTER_READ, // bytes from the GPU's memory, and not from a cache
    GT_COUNTER_WRITTEN,
    GT_COUNTER_MEMORY,
    GT_COUNTER_L2,
    GT_COUNTER_L1, // the path that L1 and shared memory have in common
    GT_COUNTER_TENSOR,
    GT_COUNTER_ISSUE, // instructions of any kind
    GT_COUNTER_FP32,
    GT_COUNTER_FP64,
    GT_COUNTER_INTEGER, // with logic and comparisons
    GT_COUNTER_SPECIAL, // exponentials, roots and conversions
    GT_COUNTERS,
};

static inline bool gt_counts_bytes(enum gt_counter counter) {
    return counter == GT_COUNTER_READ || counter == GT_COUNTER_WRITTEN;
}

// One sample of a whole GPU's counters. A value is NaN if the chip lacks it, or if no multiprocessor was busy.
struct gt_counters_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t start_ns, end_ns;
    uint32_t device, unused;
    float values[GT_COUNTERS];
};

// A site is a place in the program that calls CUDA, and this is one frame of its stack. Sites are numbered from 1 in
// the order written, and their frames follow one another, the innermost first.
struct gt_frame_record {
    struct gt_record_head head;
    uint32_t name; // of the source file, or for machine code of the program or library
    uint32_t site, function;
    uint64_t address; // of machine code, as an address within its ELF file
    uint32_t line;
    uint32_t in_library; // a Python frame that is not the user's
};

// Managed memory that the driver moved.
struct gt_migration_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t start_ns, end_ns, size_bytes;
    uint32_t device, to_gpu;
};

enum gt_work_kind {
    GT_WORK_KERNEL,
    GT_WORK_UPLOAD,
    GT_WORK_DOWNLOAD,
    GT_WORK_DEVICE_COPY,
    GT_WORK_PEER_COPY,
    GT_WORK_HOST_COPY,
    GT_WORK_MEMSET,
    GT_WORK_KINDS,
};

enum gt_work_flag {
    GT_WORK_PAGEABLE = 1 << 0,
    GT_WORK_IN_GRAPH = 1 << 1,
};

struct gt_launch_shape {
    uint32_t grid[3];
    uint16_t block[3];
    uint16_t registers;    // of a thread
    uint32_t shared_bytes; // of a block, static and dynamic
};

// A kernel, copy or memset, on the GPU's clock mapped to the host's. Both times are 0 if it never finished.
// The record may end before `node`.
struct gt_work_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t start_ns, end_ns;
    uint32_t correlation, stream;
    uint16_t device;
    uint8_t kind, flags;
    struct gt_launch_shape shape;
    uint32_t context; // CUPTI's id, or 0
    uint64_t size_bytes;
    uint64_t node; // CUPTI's id of its node in a graph
};

// One end of a range of NVTX or of PyTorch. The two ends share an id, and the first carries the name. The record may
// end before `site`.
struct gt_range_record {
    struct gt_record_head head;
    uint32_t name;
    uint64_t time_ns;
    uint32_t id, thread;
    uint32_t site, unused;
};

_Static_assert(sizeof(struct gt_call_record) == 48 && sizeof(struct gt_work_record) == 80, "records have no padding");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are written as they lie in memory");

#endif
