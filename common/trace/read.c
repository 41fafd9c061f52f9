// Reads trace files into memory. A file may be damaged, stop short, or be too long to read whole.
#include "trace/trace.h"

#include "base/files.h"
#include "result/result.h"
#include "trace/join.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The year 2116. Below it, the sum of two times fits in 64 bits.
#define LATEST_TIME_NS (UINT64_C(1) << 62)

enum {
    MOST_OPTIONAL_BYTES = 16 // of the fields that a record may end before, which then count as 0
};

union record {
    struct gt_record_head head;
    struct gt_event_record event;
    struct gt_device_record device;
    struct gt_call_record call;
    struct gt_work_record work;
    struct gt_range_record range;
    struct gt_frame_record frame;
    struct gt_migration_record migration;
    struct gt_gpu_users_record gpu_users;
    struct gt_operator_record op;
    struct gt_module_record module;
    struct gt_wait_record wait;
    struct gt_node_record node;
    struct gt_context_record context;
    struct gt_counters_record sample;
    char bytes[UINT16_MAX + MOST_OPTIONAL_BYTES];
};

enum outcome {
    TAKEN,
    DAMAGED,
    NO_MEMORY,
};

// Makes room for one more item. An array doubles when its count reaches a power of two, so it needs no capacity.
static bool make_room(void *array_pointer, size_t count, size_t item_bytes) {
    if (count & (count - 1)) return true;
    void *items = NULL;
    memcpy(&items, array_pointer, sizeof items);
    items = count <= UINT32_MAX / 4 ? reallocarray(items, count ? 2 * count : 1, item_bytes) : NULL;
    if (items) memcpy(array_pointer, &items, sizeof items);
    return items;
}

// Returns whether these timestamps are valid. If so, the trace's start and end are extended to hold them.
static bool take_times(struct gt_trace *trace, uint64_t start_ns, uint64_t end_ns) {
    if (!start_ns || end_ns < start_ns || end_ns >= LATEST_TIME_NS) return false;
    if (!trace->start_ns || (int64_t)start_ns < trace->start_ns) trace->start_ns = (int64_t)start_ns;
    if ((int64_t)end_ns > trace->end_ns) trace->end_ns = (int64_t)end_ns;
    return true;
}

static enum outcome take_name(struct gt_trace *trace, const char *text) {
    char *copy = NULL;
    if (!make_room(&trace->names, trace->name_count, sizeof *trace->names) || !gt_set_text(&copy, text))
        return NO_MEMORY;
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f) *at = ' ';
    trace->names[trace->name_count++] = copy;
    return TAKEN;
}

static enum outcome take_event(struct gt_trace *trace, const union record *record) {
    const struct gt_event_record *event = &record->event;
    take_times(trace, event->time_ns, event->time_ns);
    if (event->head.type == GT_RECORD_START) trace->program = event->name;
    if (event->head.type == GT_RECORD_PROBLEM) trace->problem = event->name;
    if (event->head.type == GT_RECORD_DROPPED)
        trace->dropped_records += event->count < UINT32_MAX ? event->count : UINT32_MAX;
    if (event->head.type == GT_RECORD_END) trace->complete = true;
    if (event->head.type == GT_RECORD_FRAMEWORK) trace->framework = event->name;
    if (event->head.type == GT_RECORD_NO_OPERATORS) trace->operators_problem = event->name;
    if (event->head.type == GT_RECORD_NO_COUNTERS) trace->counters_problem = event->name;
    if (event->head.type == GT_RECORD_RIVAL) trace->has_rival = true;
    if (event->head.type == GT_RECORD_LINK) trace->link_bytes_per_s = event->count;
    return TAKEN;
}

static enum outcome take_device(struct gt_trace *trace, const union record *record) {
    if (!make_room(&trace->devices, trace->device_count, sizeof *trace->devices)) return NO_MEMORY;
    trace->devices[trace->device_count++] = record->device;
    return TAKEN;
}

static enum outcome take_gpu_users(struct gt_trace *trace, const union record *record) {
    if (record->gpu_users.time_ns >= LATEST_TIME_NS) return DAMAGED;
    if (!make_room(&trace->gpu_users, trace->gpu_users_count, sizeof *trace->gpu_users)) return NO_MEMORY;
    trace->gpu_users[trace->gpu_users_count++] = record->gpu_users;
    return TAKEN;
}

static enum outcome take_call(struct gt_trace *trace, const union record *record) {
    const struct gt_call_record *call = &record->call;
    if (!take_times(trace, call->start_ns, call->end_ns)) return TAKEN; // still running when the process ended
    if (!make_room(&trace->calls, trace->call_count, sizeof *trace->calls)) return NO_MEMORY;
    if (call->site > trace->site_count || call->module > trace->module_count) return DAMAGED;
    trace->calls[trace->call_count++] = (struct gt_trace_call){
        .start_ns = (int64_t)call->start_ns,
        .end_ns = (int64_t)call->end_ns,
        .name = call->name,
        .correlation = call->correlation,
        .thread = call->thread,
        .site = call->site,
        .module = call->module,
        .result = (uint16_t)call->result,
    };
    return TAKEN;
}

static enum outcome take_frame(struct gt_trace *trace, const union record *record) {
    const struct gt_frame_record *frame = &record->frame;
    if (!frame->site || frame->site - trace->site_count > 1 || frame->function >= trace->name_count) return DAMAGED;
    if (!make_room(&trace->frames, trace->frame_count, sizeof *trace->frames)) return NO_MEMORY;
    trace->frames[trace->frame_count++] = *frame;
    trace->site_count = frame->site;
    return TAKEN;
}

static enum outcome take_migration(struct gt_trace *trace, const union record *record) {
    if (!take_times(trace, record->migration.start_ns, record->migration.end_ns)) return TAKEN;
    if (!make_room(&trace->migrations, trace->migration_count, sizeof *trace->migrations)) return NO_MEMORY;
    trace->migrations[trace->migration_count++] = record->migration;
    return TAKEN;
}

static enum outcome take_work(struct gt_trace *trace, const union record *record) {
    const struct gt_work_record *work = &record->work;
    if (work->kind >= GT_WORK_KINDS) return DAMAGED;
    if (!make_room(&trace->work, trace->work_count, sizeof *trace->work)) return NO_MEMORY;
    const bool timed = take_times(trace, work->start_ns, work->end_ns);
    trace->work[trace->work_count++] = (struct gt_trace_work){
        .start_ns = timed ? (int64_t)work->start_ns : 0,
        .end_ns = timed ? (int64_t)work->end_ns : 0,
        .size_bytes = work->size_bytes,
        .name = work->name,
        .correlation = work->correlation,
        .stream = work->stream,
        .device = work->device,
        .node = work->node,
        .context = work->context,
        .kind = (enum gt_work_kind)work->kind,
        .pageable = work->flags & GT_WORK_PAGEABLE,
        .in_graph = work->flags & GT_WORK_IN_GRAPH,
        .shape = work->shape,
    };
    return TAKEN;
}

static enum outcome take_range(struct gt_trace *trace, const union record *record) {
    const struct gt_range_record *range = &record->range;
    if (range->site > trace->site_count) return DAMAGED;
    if (!take_times(trace, range->time_ns, range->time_ns)) return TAKEN;
    if (!make_room(&trace->ranges, trace->range_count, sizeof *trace->ranges)) return NO_MEMORY;
    const bool starts = range->head.type == GT_RECORD_RANGE_START;
    trace->ranges[trace->range_count++] = (struct gt_trace_range){
        .start_ns = starts ? (int64_t)range->time_ns : 0,
        .end_ns = starts ? 0 : (int64_t)range->time_ns,
        .name = range->name,
        .id = range->id,
        .thread = range->thread,
        .site = range->site,
    };
    return TAKEN;
}

static enum outcome take_operator(struct gt_trace *trace, const union record *record) {
    const struct gt_operator_record *op = &record->op;
    if (!take_times(trace, op->start_ns, op->end_ns)) return TAKEN;
    if (!make_room(&trace->operators, trace->operator_count, sizeof *trace->operators)) return NO_MEMORY;
    trace->operators[trace->operator_count++] = (struct gt_trace_operator){
        .start_ns = (int64_t)op->start_ns,
        .end_ns = (int64_t)op->end_ns,
        .name = op->name,
        .thread = op->thread,
        .has_gradient = op->has_gradient,
    };
    return TAKEN;
}

static enum outcome take_module(struct gt_trace *trace, const union record *record) {
    const struct gt_module_record *module = &record->module;
    if (module->number > trace->module_count + 1 || module->parent >= module->number ||
        module->type >= trace->name_count)
        return DAMAGED;
    if (module->number > trace->module_count) {
        if (!make_room(&trace->modules, trace->module_count, sizeof *trace->modules)) return NO_MEMORY;
        trace->module_count++;
    }
    trace->modules[module->number - 1] = (struct gt_trace_module){module->name, module->type, module->parent};
    return TAKEN;
}

static enum outcome take_wait(struct gt_trace *trace, const union record *record) {
    const struct gt_wait_record *wait = &record->wait;
    if (wait->site > trace->site_count || wait->cause >= GT_WAIT_LOADER) return DAMAGED;
    if (!take_times(trace, wait->start_ns, wait->end_ns)) return TAKEN;
    if (!make_room(&trace->waits, trace->wait_count, sizeof *trace->waits)) return NO_MEMORY;
    trace->waits[trace->wait_count++] = (struct gt_trace_wait){(int64_t)wait->start_ns, (int64_t)wait->end_ns,
                                                               wait->site, (enum gt_wait_cause)wait->cause};
    return TAKEN;
}

static enum outcome take_node(struct gt_trace *trace, const union record *record) {
    if (!make_room(&trace->nodes, trace->node_count, sizeof *trace->nodes)) return NO_MEMORY;
    trace->nodes[trace->node_count++] = record->node;
    return TAKEN;
}

static enum outcome take_context(struct gt_trace *trace, const union record *record) {
    if (!make_room(&trace->contexts, trace->context_count, sizeof *trace->contexts)) return NO_MEMORY;
    trace->contexts[trace->context_count++] = record->context;
    return TAKEN;
}

// Samples do not extend the trace, since they go on while the program is idle.
static enum outcome take_sample(struct gt_trace *trace, const union record *record) {
    const struct gt_counters_record *sample = &record->sample;
    if (sample->end_ns <= sample->start_ns || sample->end_ns >= LATEST_TIME_NS) return TAKEN;
    for (size_t i = 0; i < GT_COUNTERS; i++)
        if (sample->values[i] < 0 || isinf(sample->values[i])) return TAKEN;
    if (!make_room(&trace->samples, trace->sample_count, sizeof *trace->samples)) return NO_MEMORY;
    trace->samples[trace->sample_count++] = *sample;
    return TAKEN;
}

static const struct {
    size_t size_bytes;
    enum outcome (*take)(struct gt_trace *trace, const union record *record);
} record_types[] = {
    [GT_RECORD_START] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_PROBLEM] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_DROPPED] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_END] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_DEVICE] = {offsetof(struct gt_device_record, key), take_device},
    [GT_RECORD_CALL] = {offsetof(struct gt_call_record, site), take_call},
    [GT_RECORD_WORK] = {offsetof(struct gt_work_record, node), take_work},
    [GT_RECORD_RANGE_START] = {offsetof(struct gt_range_record, site), take_range},
    [GT_RECORD_RANGE_END] = {offsetof(struct gt_range_record, site), take_range},
    [GT_RECORD_FRAME] = {sizeof(struct gt_frame_record), take_frame},
    [GT_RECORD_MIGRATION] = {sizeof(struct gt_migration_record), take_migration},
    [GT_RECORD_FRAMEWORK] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_RIVAL] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_LINK] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_GPU_USERS] = {offsetof(struct gt_gpu_users_record, memory_bytes), take_gpu_users},
    [GT_RECORD_OPERATOR] = {sizeof(struct gt_operator_record), take_operator},
    [GT_RECORD_NO_OPERATORS] = {sizeof(struct gt_event_record), take_event},
    [GT_RECORD_MODULE] = {sizeof(struct gt_module_record), take_module},
    [GT_RECORD_WAIT] = {sizeof(struct gt_wait_record), take_wait},
    [GT_RECORD_NODE] = {sizeof(struct gt_node_record), take_node},
    [GT_RECORD_CONTEXT] = {sizeof(struct gt_context_record), take_context},
    [GT_RECORD_COUNTERS] = {sizeof(struct gt_counters_record), take_sample},
    [GT_RECORD_NO_COUNTERS] = {sizeof(struct gt_event_record), take_event},
};

static enum outcome take_record(struct gt_trace *trace, union record *record) {
    const struct gt_record_head head = record->head;
    if (head.type == GT_RECORD_NAME) {
        record->bytes[head.size_bytes] = '\0';
        return take_name(trace, record->bytes + sizeof head);
    }
    if (head.type >= GT_COUNT(record_types) || !record_types[head.type].take) return TAKEN;
    // Every one of these records has its name in the same place.
    if (head.size_bytes < record_types[head.type].size_bytes || record->event.name >= trace->name_count) return DAMAGED;
    memset(record->bytes + head.size_bytes, 0, MOST_OPTIONAL_BYTES);
    return record_types[head.type].take(trace, record);
}

// ---- Reading only the start ----

// Where reading stops taking calls and work, in a file that is too long.
struct cut {
    uint64_t most_bytes;
    int64_t end_ns;       // of what was read; 0 until the cut is reached
    uint32_t correlation; // the lowest id among the work that was left out; CUPTI's ids rise
};

static bool leaves_out(struct cut *cut, struct gt_trace *trace, const union record *record) {
    const unsigned type = record->head.type;
    const bool is_numerous = type == GT_RECORD_CALL || type == GT_RECORD_WORK || type == GT_RECORD_RANGE_START ||
                             type == GT_RECORD_RANGE_END || type == GT_RECORD_MIGRATION || type == GT_RECORD_OPERATOR ||
                             type == GT_RECORD_WAIT || type == GT_RECORD_COUNTERS;
    if (trace->file_bytes < cut->most_bytes || !is_numerous) return false;
    if (!trace->read_bytes) {
        trace->read_bytes = trace->file_bytes;
        cut->end_ns = trace->end_ns;
    }
    const bool is_work = type == GT_RECORD_WORK && record->head.size_bytes >= offsetof(struct gt_work_record, node);
    if (is_work && record->work.correlation && record->work.correlation < cut->correlation)
        cut->correlation = record->work.correlation;
    return true;
}

// Ends the trace before the first call whose GPU work was left out. Work is written later than its call, and without it
// a launch would look like a call that queued nothing.
static void end_before_missing_work(struct gt_trace *trace, struct cut cut) {
    size_t calls = 0, work = 0, ranges = 0;
    for (size_t i = 0; i < trace->call_count; i++) {
        const struct gt_trace_call *call = &trace->calls[i];
        if (call->correlation < cut.correlation)
            trace->calls[calls++] = *call;
        else if (call->start_ns < cut.end_ns)
            cut.end_ns = call->start_ns;
    }
    trace->end_ns = cut.end_ns;
    for (size_t i = 0; i < trace->work_count; i++) {
        if (trace->work[i].correlation >= cut.correlation) continue;
        if (trace->work[i].end_ns > trace->end_ns) trace->end_ns = trace->work[i].end_ns;
        trace->work[work++] = trace->work[i];
    }
    for (size_t i = 0; i < trace->range_count; i++)
        if (trace->ranges[i].start_ns + trace->ranges[i].end_ns <= cut.end_ns) // one of the two is still 0
            trace->ranges[ranges++] = trace->ranges[i];
    trace->call_count = calls;
    trace->work_count = work;
    trace->range_count = ranges;
}

// ---- Files ----

static enum outcome take_records(struct gt_trace *trace, FILE *stream, uint64_t most_bytes) {
    union record record;
    struct cut cut = {.most_bytes = most_bytes, .correlation = UINT32_MAX};
    enum outcome outcome = take_name(trace, "unnamed");
    while (outcome == TAKEN && fread(&record.head, sizeof record.head, 1, stream) == 1) {
        if (record.head.size_bytes < sizeof record.head) return DAMAGED;
        const size_t rest = record.head.size_bytes - sizeof record.head;
        if (fread(record.bytes + sizeof record.head, 1, rest, stream) != rest) break;
        if (!leaves_out(&cut, trace, &record)) outcome = take_record(trace, &record);
        if (outcome == TAKEN) trace->file_bytes += record.head.size_bytes;
    }
    if (trace->read_bytes)
        end_before_missing_work(trace, cut);
    else
        trace->read_bytes = trace->file_bytes;
    return outcome;
}

bool gt_trace_read_start(struct gt_trace *trace, FILE *stream, const char *name, uint64_t most_bytes,
                         struct gt_error *error) {
    *trace = (struct gt_trace){0};
    struct gt_trace_header header;
    errno = 0;
    if (fread(&header, sizeof header, 1, stream) != 1 || memcmp(header.magic, GT_TRACE_MAGIC, sizeof header.magic) != 0)
        return gt_error_set(error,
                            "%s is not a gputime trace. `gputime profile --save FOLDER` writes those. A trace of "
                            "torch.profiler's is read from a file, and not from a pipe.",
                            name);
    if (header.version != GT_TRACE_VERSION)
        return gt_error_set(error,
                            "%s is a trace of version %u, and this gputime reads version %d. Use the gputime that "
                            "recorded it.",
                            name, header.version, GT_TRACE_VERSION);
    trace->process_id = header.process_id;
    trace->file_bytes = sizeof header;
    const enum outcome outcome = take_records(trace, stream, most_bytes);
    if (ferror(stream))
        gt_error_set(error, "cannot read %s: %s", name, strerror(errno));
    else if (outcome == DAMAGED)
        gt_error_set(error, "%s is damaged at byte %" PRIu64 ". Record it again.", name, trace->file_bytes);
    else if (outcome == NO_MEMORY || !gt_trace_join(trace))
        gt_error_set(error, "%s does not fit in memory", name);
    else
        return true;
    gt_trace_free(trace);
    errno = ferror(stream) || outcome == DAMAGED ? EIO : ENOMEM;
    return false;
}

bool gt_trace_read(struct gt_trace *trace, FILE *stream, const char *name, struct gt_error *error) {
    return gt_trace_read_start(trace, stream, name, UINT64_MAX, error);
}

void gt_trace_free(struct gt_trace *trace) {
    for (size_t i = 0; i < trace->name_count; i++) free(trace->names[i]);
    free(trace->names);
    free(trace->devices);
    free(trace->calls);
    free(trace->work);
    free(trace->ranges);
    free(trace->frames);
    free(trace->migrations);
    free(trace->operators);
    free(trace->modules);
    free(trace->waits);
    free(trace->nodes);
    free(trace->contexts);
    free(trace->gpu_users);
    free(trace->samples);
    free(trace->usages);
    free(trace->caveats);
    free(trace->path);
    *trace = (struct gt_trace){0};
}

// CUPTI also describes the GPUs that CUDA_VISIBLE_DEVICES hides.
const struct gt_device_record *gt_trace_device(const struct gt_trace *trace, uint32_t id) {
    const struct gt_device_record *found = NULL;
    for (size_t i = 0; i < trace->device_count; i++)
        if (trace->devices[i].id == id && (!found || !found->visible)) found = &trace->devices[i];
    return found;
}
