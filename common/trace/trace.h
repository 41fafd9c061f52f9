// One process's trace in memory, with each piece of GPU work joined to the call that queued it. Needs no CUDA.
//
// A reader leaves the fields that are marked "joined" at zero, and gt_trace_join (join.h) sets them. An operator, a
// module or a usage is referred to by its position in its array, counted from 1, and 0 stands for none.
#ifndef GT_TRACE_H
#define GT_TRACE_H

#include "base/error.h"
#include "trace/format.h"

#include <stdio.h>

enum gt_call_kind {
    GT_CALL_OTHER,
    GT_CALL_LAUNCH, // of a kernel or a graph
    GT_CALL_COPY,   // a copy or memset that may return before it is done
    GT_CALL_BLOCKING_COPY,
    GT_CALL_SYNC,
    GT_CALL_QUERY,    // whether an event or a stream is done
    GT_CALL_POLL,     // a query that is asked again at once. The last one, which gets a yes, is a GT_CALL_SYNC.
    GT_CALL_ALLOCATE, // but not from a stream's pool, which is cheap
    GT_CALL_FREE,
    GT_CALL_CALLBACK,       // queues a function that the host runs when the stream gets there
    GT_CALL_MAKE_CONDITION, // for a graph's IF or WHILE node
};

// The part of a training step that a call belongs to. Inference is GT_PHASE_FORWARD.
enum gt_phase {
    GT_PHASE_OTHER,
    GT_PHASE_FORWARD,
    GT_PHASE_BACKWARD,
    GT_PHASE_OPTIMIZER,
    GT_PHASES,
};

struct gt_trace_work;

struct gt_trace_call {
    int64_t start_ns, end_ns;
    const struct gt_trace_work *work; // the first piece of GPU work that it queued, or NULL
    uint32_t name, correlation;
    uint32_t thread;     // numbered from 1
    uint32_t work_count; // how many pieces of GPU work it queued
    uint32_t site;       // where it was made, or 0
    uint32_t op;         // joined: the innermost operator around it on its thread
    uint32_t module;     // the innermost module; joined if the reader leaves it 0
    uint32_t caller;     // joined: the thread whose code caused it. For autograd's thread, the one in backward().
    uint8_t phase;       // joined: an enum gt_phase
    uint16_t result;     // CUDA's error code
    uint8_t kind;        // an enum gt_call_kind; there may be millions of calls
    bool loads;          // it loaded code or made a context, or was the first launch of its kernel
};

struct gt_trace_work {
    int64_t start_ns, end_ns;         // both 0 if it has no timestamps
    int64_t queued_ns;                // the start of its call, or failing that its own
    const struct gt_trace_call *call; // NULL if that was not recorded
    // Joined: the call whose operator, module, phase, line and ranges own this work. For a graph's node it is the call
    // that was captured, if that is known, and otherwise it is `call`.
    const struct gt_trace_call *origin;
    uint64_t size_bytes;
    uint64_t node; // CUPTI's id of its node in a graph, or 0
    uint32_t name, correlation, stream, device;
    uint32_t context;         // CUPTI's id, or 0
    uint32_t multiprocessors; // of its context, if that has only a part of the GPU; otherwise 0
    uint32_t usage;           // joined: what it used of the card, if that is known
    enum gt_work_kind kind;
    bool pageable, in_graph;
    bool communicates;  // a kernel that exchanges data with other GPUs, and so may mostly wait for them
    bool started_early; // it overlapped the kernel before it in its stream, and `start_ns` is that one's end unless
                        // imported
    struct gt_launch_shape shape;
};

// An NVTX range, or one of PyTorch's `record_function` ("user_annotation" in a Chrome trace). Of those, the names
// "Optimizer.step#…" and "enumerate(DataLoader)#…" give the optimizer's phase, the steps and the waits for input.
struct gt_trace_range {
    int64_t start_ns, end_ns; // the end is 0 if the range was left open
    uint32_t name, id, thread;
    uint32_t site; // where it was opened, or 0
};

// One call of a framework's operator on the host ("cpu_op" in a Chrome trace). Those of one thread nest. An operator
// that made no CUDA call may be left out.
struct gt_trace_operator {
    int64_t start_ns, end_ns;
    uint32_t name, thread;
    uint32_t input_shapes, input_types; // names, such as "[[8, 64], [64, 64]]" and "[float, float]"; 0 if not known
    uint32_t module;   // if not 0, this is a call of that module and no operator, and it only gives calls their module
    uint32_t parent;   // joined: the item of this array that it lies directly inside
    bool has_gradient; // autograd recorded it for a backward pass
};

// One of PyTorch's nn.Module objects.
struct gt_trace_module {
    uint32_t name;   // its path in the model, such as "layer1.0.bn1"; 0 if that is not known
    uint32_t type;   // the name of its class
    uint32_t parent; // the module that called it, which comes earlier in the array
};

// A time in which the host queued nothing because it was waiting, and not for the GPU. Waits do not overlap.
struct gt_trace_wait {
    int64_t start_ns, end_ns;
    uint32_t site; // where it waited, or 0
    enum gt_wait_cause cause;
};

// What a kernel used of the card, as means over its time: bytes a nanosecond, and shares of the peak rates. NaN where
// that is not known. Launches that are alike have one in common.
struct gt_usage {
    double rates[GT_COUNTERS];
    double length_ns;  // the mean of the launches that were sampled
    double launches;   // how many were sampled; a part of one counts as a fraction
    bool is_estimated; // from its operator's shapes, and not from the counters
};

// Owns its arrays. Every `name` is a valid index into `names`, whose texts are UTF-8 without control characters.
struct gt_trace {
    uint32_t process_id;
    uint32_t program, problem;  // names; `problem` is 0 unless the tracer could not record everything
    int64_t start_ns, end_ns;   // from when CUDA started to the last thing recorded
    bool complete;              // the tracer made its last flush
    bool has_rival;             // the program started a profiler of its own
    uint32_t framework;         // a name, or 0
    uint32_t operators_problem; // a name that says why the framework's operators were not recorded, or 0
    uint32_t counters_problem;  // the same for the GPU's counters
    bool is_imported;           // torch.profiler recorded it, over a stretch that the user chose
    uint32_t *caveats;          // names: sentences on what an imported trace lacks
    size_t caveat_count;
    uint64_t dropped_records, link_bytes_per_s;
    uint64_t gpu_memory_bytes, most_allocated_bytes; // of an imported trace: a GPU's size, and its tensors' peak; or 0
    char *path;                                      // of the file, if it was read as one of a set
    uint64_t file_bytes, read_bytes; // `read_bytes` is less if calls and work after that offset were left out

    char **names;
    struct gt_device_record *devices;
    struct gt_trace_call *calls;            // by start; calls made inside another call are folded into it
    struct gt_trace_work *work;             // by `queued_ns`, then by start
    struct gt_trace_range *ranges;          // by start
    struct gt_frame_record *frames;         // by site
    struct gt_migration_record *migrations; // by start
    struct gt_trace_operator *operators;    // by start, the outer first
    struct gt_trace_module *modules;
    struct gt_trace_wait *waits; // by start; those for a DataLoader are joined, from the ranges
    struct gt_node_record *nodes;
    struct gt_context_record *contexts;
    struct gt_gpu_users_record *gpu_users;
    struct gt_counters_record *samples;
    struct gt_usage *usages;            // joined
    size_t window_count, unfit_windows; // joined: unbroken series of samples, and those that do not match the kernels
    size_t sample_count, operator_count, module_count, wait_count, node_count, context_count, gpu_users_count;
    size_t name_count, device_count, call_count, work_count, range_count, frame_count, migration_count;
    uint32_t site_count;   // no call's `site` is higher
    uint32_t thread_count; // joined
};

// A file that stops short gives what it holds, and is not `complete`. On failure there is nothing to free,
// and errno is ENOMEM only if memory ran out.
bool gt_trace_read(struct gt_trace *trace, FILE *stream, const char *name, struct gt_error *error);
void gt_trace_free(struct gt_trace *trace);

// Like gt_trace_read, but takes only the calls and work in the first `most_bytes` of the file.
bool gt_trace_read_start(struct gt_trace *trace, FILE *stream, const char *name, uint64_t most_bytes,
                         struct gt_error *error);

struct gt_trace_set {
    struct gt_trace *items; // in the order in which the processes started CUDA
    size_t count;
};

// Reads one trace file, or every one in a folder, which may hold none.
bool gt_trace_set_read(struct gt_trace_set *set, const char *path, struct gt_error *error);

// Like gt_trace_set_read, but takes only the calls and work in the first `most_bytes` of each file. Such a trace ends
// where the first piece of work that it lacks was queued.
bool gt_trace_set_read_start(struct gt_trace_set *set, const char *path, uint64_t most_bytes, struct gt_error *error);

void gt_trace_set_free(struct gt_trace_set *set);

bool gt_folder_has_traces(const char *path);

// The innermost operator of a call, or NULL. The call may be NULL.
static inline const struct gt_trace_operator *gt_operator_of(const struct gt_trace *trace,
                                                             const struct gt_trace_call *call) {
    return call && call->op ? &trace->operators[call->op - 1] : NULL;
}

// NULL if the device was not described.
const struct gt_device_record *gt_trace_device(const struct gt_trace *trace, uint32_t id);

#endif
