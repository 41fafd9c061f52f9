// The second stage of reading a trace: classifies the CUDA calls, sorts the records by time, and joins each piece of
// GPU work to the call that queued it.
#include "trace/join.h"

#include "trace/counters.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    NOT_READY = 600,  // cudaErrorNotReady
    MOST_COPIES = 16, // of a graph's node, each of the one before
};

// ---- A map from ids to numbers above 0, with room fixed at the start ----

struct map {
    struct slot {
        uint32_t key, value;
    } * slots;
    size_t size;
};

static bool map_init(struct map *map, size_t most_keys) {
    map->size = 2 * most_keys + 1;
    map->slots = calloc(map->size, sizeof *map->slots);
    return map->slots;
}

// The value of a key that has not been given one is 0.
static uint32_t *map_value(const struct map *map, uint32_t key) {
    size_t at = (size_t)(key * 2654435761U) % map->size;
    while (map->slots[at].value && map->slots[at].key != key) at = (at + 1) % map->size;
    map->slots[at].key = key;
    return &map->slots[at].value;
}

// ---- What a call does, by its name ----

struct call_rule {
    const char *pattern;
    enum gt_call_kind kind;
    bool loads;
};

// The first match counts.
static const struct call_rule call_rules[] = {
    {"cu*LaunchHostFunc*", GT_CALL_CALLBACK, false},
    {"cu*StreamAddCallback", GT_CALL_CALLBACK, false},
    {"cu*GraphLaunch", GT_CALL_LAUNCH, false},
    {"*cudaLaunch*", GT_CALL_LAUNCH, false},
    {"cuLaunch*", GT_CALL_LAUNCH, false},
    {"cu*GraphConditionalHandleCreate", GT_CALL_MAKE_CONDITION, false},
    {"cu*Graph*", GT_CALL_OTHER, false},
    {"cu*Memcpy*Async", GT_CALL_COPY, false},
    {"cu*Memcpy*", GT_CALL_BLOCKING_COPY, false},
    {"cu*Memset*", GT_CALL_COPY, false},
    {"cu*Synchronize", GT_CALL_SYNC, false},
    {"cu*EventQuery", GT_CALL_QUERY, false},
    {"cu*StreamQuery", GT_CALL_QUERY, false},
    {"cu*Async", GT_CALL_OTHER, false},
    {"cudaMalloc*", GT_CALL_ALLOCATE, false},
    {"cuMemAlloc*", GT_CALL_ALLOCATE, false},
    {"cu*HostAlloc", GT_CALL_ALLOCATE, false},
    {"cu*HostRegister", GT_CALL_ALLOCATE, false},
    {"cudaFree*", GT_CALL_FREE, false},
    {"cuMemFree*", GT_CALL_FREE, false},
    {"cu*HostUnregister", GT_CALL_FREE, false},
    {"cuModuleLoad*", GT_CALL_OTHER, true},
    {"cu*LibraryLoad*", GT_CALL_OTHER, true},
    {"cuCtxCreate", GT_CALL_OTHER, true},
    {"cuDevicePrimaryCtxRetain", GT_CALL_OTHER, true},
    {"*", GT_CALL_OTHER, false},
};

static bool classify_calls(struct gt_trace *trace) {
    const struct call_rule **rules = calloc(trace->name_count, sizeof(const struct call_rule *));
    if (!rules) return false;
    for (size_t i = 0; i < trace->call_count; i++) {
        struct gt_trace_call *call = &trace->calls[i];
        const char *name = trace->names[call->name];
        if (!rules[call->name]) {
            const struct call_rule *rule = call_rules;
            while (rule + 1 < call_rules + GT_COUNT(call_rules) && fnmatch(rule->pattern, name, 0) != 0) rule++;
            rules[call->name] = rule;
        }
        call->kind = (uint8_t)rules[call->name]->kind;
        call->loads = rules[call->name]->loads;
    }
    free(rules);
    return true;
}

// Kernels that exchange data between GPUs: NCCL's, NVSHMEM's, and the all-reduces of PyTorch's symmetric
// memory, vLLM and FlashInfer. Each text is part of the name whether that is mangled or not.
static bool find_communication(struct gt_trace *trace) {
    static const char *const parts[] = {
        "ncclKernel",       "ncclDevKernel",       "ncclSym",         "nvshmem", "multimem_all_",
        "_shot_all_reduce", "cross_device_reduce", "allreduce_fusion"};
    bool *communicates = calloc(trace->name_count, sizeof *communicates);
    if (!communicates) return false;
    for (size_t name = 0; name < trace->name_count; name++)
        for (size_t i = 0; i < GT_COUNT(parts); i++) communicates[name] |= strstr(trace->names[name], parts[i]) != NULL;
    for (size_t i = 0; i < trace->work_count; i++)
        trace->work[i].communicates = trace->work[i].kind == GT_WORK_KERNEL && communicates[trace->work[i].name];
    free(communicates);
    return true;
}

// ---- Order ----

static int compare_times(int64_t left, int64_t right) {
    return (left > right) - (left < right);
}

// Of two calls that start together, the outer comes first.
static int compare_calls(const void *left, const void *right) {
    const struct gt_trace_call *a = left, *b = right;
    return a->start_ns != b->start_ns ? compare_times(a->start_ns, b->start_ns) : compare_times(b->end_ns, a->end_ns);
}

static int compare_work(const void *left, const void *right) {
    const struct gt_trace_work *a = left, *b = right;
    return a->queued_ns != b->queued_ns ? compare_times(a->queued_ns, b->queued_ns)
                                        : compare_times(a->start_ns, b->start_ns);
}

static int compare_ranges(const void *left, const void *right) {
    const struct gt_trace_range *a = left, *b = right;
    return a->start_ns != b->start_ns ? compare_times(a->start_ns, b->start_ns) : compare_times(a->id, b->id);
}

static int compare_operators(const void *left, const void *right) {
    const struct gt_trace_operator *a = left, *b = right;
    return a->start_ns != b->start_ns ? compare_times(a->start_ns, b->start_ns) : compare_times(b->end_ns, a->end_ns);
}

static int compare_nodes(const void *left, const void *right) {
    const struct gt_node_record *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node);
}

static int compare_contexts(const void *left, const void *right) {
    const struct gt_context_record *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_migrations(const void *left, const void *right) {
    const struct gt_migration_record *a = left, *b = right;
    return compare_times((int64_t)a->start_ns, (int64_t)b->start_ns);
}

// One thread's records mostly arrive in order already.
static void sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *)) {
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_bytes, bytes + i * item_bytes) <= 0) continue;
        qsort(items, count, item_bytes, compare);
        return;
    }
}

// ---- Joins ----

static uint32_t *thread_of_item(struct gt_trace *trace, size_t index) {
    if (index < trace->call_count) return &trace->calls[index].thread;
    index -= trace->call_count;
    return index < trace->range_count ? &trace->ranges[index].thread
                                      : &trace->operators[index - trace->range_count].thread;
}

static bool number_threads(struct gt_trace *trace) {
    const size_t items = trace->call_count + trace->range_count + trace->operator_count;
    struct map numbers;
    if (!map_init(&numbers, items)) return false;
    for (size_t i = 0; i < items; i++) {
        uint32_t *thread = thread_of_item(trace, i), *number = map_value(&numbers, *thread);
        if (!*number) *number = ++trace->thread_count;
        *thread = *number;
    }
    free(numbers.slots);
    return true;
}

// The runtime calls the driver. Only the outer call is kept, so that no time is counted twice, and `by_correlation`
// leads from the id of either to its position, counted from 1.
static bool fold_inner_calls(struct gt_trace *trace, const struct map *by_correlation) {
    uint32_t *latest = calloc(trace->call_count + 1, sizeof *latest); // by thread
    if (!latest) return false;
    uint32_t kept = 0;
    for (size_t i = 0; i < trace->call_count; i++) {
        const struct gt_trace_call call = trace->calls[i];
        struct gt_trace_call *outer = latest[call.thread] ? &trace->calls[latest[call.thread] - 1] : NULL;
        if (outer && call.start_ns < outer->end_ns && call.end_ns <= outer->end_ns) {
            outer->loads |= call.loads;
        } else {
            trace->calls[kept] = call;
            latest[call.thread] = ++kept;
        }
        *map_value(by_correlation, call.correlation) = latest[call.thread];
    }
    trace->call_count = kept;
    free(latest);
    return true;
}

// Marks a query that got "not ready" and was followed by another as a poll, and the one that got a yes as a wait.
static bool find_polling(struct gt_trace *trace) {
    uint32_t *latest = calloc(trace->call_count + trace->range_count + 1, sizeof *latest); // by thread
    if (!latest) return false;
    for (uint32_t i = 0; i < trace->call_count; i++) {
        struct gt_trace_call *call = &trace->calls[i];
        struct gt_trace_call *last = latest[call->thread] ? &trace->calls[latest[call->thread] - 1] : NULL;
        latest[call->thread] = i + 1;
        if (!last || call->kind != GT_CALL_QUERY || last->kind != GT_CALL_QUERY || last->result != NOT_READY) continue;
        last->kind = GT_CALL_POLL;
        if (!call->result) call->kind = GT_CALL_SYNC;
    }
    free(latest);
    return true;
}

// The correlation id of the call that made a graph's node, or the node that this one is a copy of. 0 if it is not
// known.
static uint32_t maker_of(const struct gt_trace *trace, uint64_t id) {
    for (int copies = 0; id && trace->node_count && copies < MOST_COPIES; copies++) {
        const struct gt_node_record *node =
            bsearch(&(struct gt_node_record){.node = id}, trace->nodes, trace->node_count, sizeof *node, compare_nodes);
        if (!node || !node->original) return node ? node->correlation : 0;
        id = node->original;
    }
    return 0;
}

static uint32_t multiprocessors_of(const struct gt_trace *trace, uint32_t id) {
    if (!trace->context_count) return 0;
    const struct gt_context_record *context = bsearch(&(struct gt_context_record){.id = id}, trace->contexts,
                                                      trace->context_count, sizeof *context, compare_contexts);
    return context ? context->multiprocessors : 0;
}

static void join_work_to_calls(struct gt_trace *trace, const struct map *by_correlation) {
    for (size_t i = 0; i < trace->work_count; i++) {
        struct gt_trace_work *work = &trace->work[i];
        const uint32_t position = *map_value(by_correlation, work->correlation);
        work->queued_ns = work->start_ns;
        if (!work->multiprocessors) work->multiprocessors = multiprocessors_of(trace, work->context);
        if (!position) continue;
        struct gt_trace_call *call = &trace->calls[position - 1];
        const uint32_t maker = maker_of(trace, work->node), captured = maker ? *map_value(by_correlation, maker) : 0;
        work->call = call;
        work->origin = captured ? &trace->calls[captured - 1] : call;
        work->queued_ns = call->start_ns;
        call->work_count++;
        // Whatever its name says, a copy to pageable memory returns only when it is done.
        if (call->kind == GT_CALL_COPY && work->kind == GT_WORK_DOWNLOAD && work->pageable)
            call->kind = GT_CALL_BLOCKING_COPY;
    }
}

// Call after the work is sorted, since that moves it. CUDA loads a kernel on its first launch on a GPU, so that call is
// marked as loading.
static bool join_calls_to_work(struct gt_trace *trace) {
    uint64_t *seen = calloc(trace->name_count, sizeof *seen); // a bit for each GPU
    if (!seen) return false;
    for (size_t i = 0; i < trace->work_count; i++) {
        const struct gt_trace_work *work = &trace->work[i];
        if (!work->call) continue;
        struct gt_trace_call *call = &trace->calls[work->call - trace->calls];
        if (!call->work) call->work = work;
        if (work->kind != GT_WORK_KERNEL) continue;
        const uint64_t gpu = UINT64_C(1) << work->device % 64;
        call->loads |= !(seen[work->name] & gpu);
        seen[work->name] |= gpu;
    }
    free(seen);
    return true;
}

// A kernel may start early, and wait on the GPU for the one before it in its stream. Its time begins when that ends,
// except in an imported trace, whose totals stay those of the profiler that recorded it.
static bool part_overlaps(struct gt_trace *trace) {
    struct map latest, roots = {0}; // by stream: its last kernel, and the last that did not start early
    const bool fits = map_init(&latest, trace->work_count) && map_init(&roots, trace->work_count);
    for (uint32_t i = 0; fits && i < trace->work_count; i++) {
        struct gt_trace_work *work = &trace->work[i];
        if (work->kind != GT_WORK_KERNEL || !work->start_ns) continue;
        const uint32_t stream = work->stream << 8 ^ work->device;
        uint32_t *position = map_value(&latest, stream), *root = map_value(&roots, stream);
        const int64_t free_ns = *position ? trace->work[*position - 1].end_ns : 0;
        work->started_early =
            work->start_ns < free_ns && free_ns <= work->end_ns && work->start_ns >= trace->work[*root - 1].start_ns;
        if (!work->started_early) *root = i + 1;
        if (work->started_early && !trace->is_imported) work->start_ns = free_ns;
        *position = i + 1;
    }
    free(latest.slots);
    free(roots.slots);
    return fits;
}

// An end with no start, from a range opened before CUDA started, is dropped.
static bool pair_ranges(struct gt_trace *trace) {
    struct map ends;
    if (!map_init(&ends, trace->range_count)) return false;
    struct gt_trace_range *ranges = trace->ranges;
    for (size_t i = 0; i < trace->range_count; i++)
        if (!ranges[i].start_ns) *map_value(&ends, ranges[i].id) = (uint32_t)i + 1;
    for (size_t i = 0; i < trace->range_count; i++) {
        const uint32_t end = ranges[i].start_ns ? *map_value(&ends, ranges[i].id) : 0;
        if (end && ranges[end - 1].end_ns >= ranges[i].start_ns) ranges[i].end_ns = ranges[end - 1].end_ns;
    }
    size_t kept = 0;
    for (size_t i = 0; i < trace->range_count; i++)
        if (ranges[i].start_ns) ranges[kept++] = ranges[i];
    trace->range_count = kept;
    free(ends.slots);
    return true;
}

bool gt_trace_join(struct gt_trace *trace) {
    sort(trace->calls, trace->call_count, sizeof *trace->calls, compare_calls);
    sort(trace->operators, trace->operator_count, sizeof *trace->operators, compare_operators);
    sort(trace->nodes, trace->node_count, sizeof *trace->nodes, compare_nodes);
    sort(trace->contexts, trace->context_count, sizeof *trace->contexts, compare_contexts);
    struct map by_correlation;
    if (!classify_calls(trace) || !find_communication(trace) || !pair_ranges(trace) || !number_threads(trace) ||
        !map_init(&by_correlation, trace->call_count))
        return false;
    const bool folded = fold_inner_calls(trace, &by_correlation);
    if (folded) join_work_to_calls(trace, &by_correlation);
    free(by_correlation.slots);
    sort(trace->work, trace->work_count, sizeof *trace->work, compare_work);
    sort(trace->ranges, trace->range_count, sizeof *trace->ranges, compare_ranges);
    sort(trace->migrations, trace->migration_count, sizeof *trace->migrations, compare_migrations);
    return folded && find_polling(trace) && part_overlaps(trace) && join_calls_to_work(trace) &&
           gt_trace_find_owners(trace) && gt_trace_find_usages(trace);
}
