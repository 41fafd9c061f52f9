// Makes a profile's table of methods: a row for each kernel, each kind of copy and each other CUDA call, with its count
// and its mean times.
#include "profile/parts.h"
#include "profile/spans/occupancy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct mean {
    double total_ns, count;
};

struct row {
    const struct gt_trace_work *longest; // its longest launch or copy; NULL in the row of a call
    const struct gt_trace_call *call;
    struct mean gpu, cpu;
    struct mean loading_cpu; // launches that loaded code, kept apart since they take far longer
    double size_bytes;
    bool shape_varies;
    double launches;
    size_t first_seen;
    struct use used;                      // sums over the launches that have figures; each share times the length
    double used_ns, bound_ns[BOUND_LINK]; // their time, and the time under each bound
};

static void add(struct mean *mean, double elapsed_ns) {
    mean->total_ns += elapsed_ns;
    mean->count++;
}

static double mean_us(struct mean mean) {
    return mean.count > 0 ? round(mean.total_ns / mean.count) / 1e3 : (double)NAN;
}

static double share(double fraction) {
    return round(fraction * 1e8) / 1e8;
}

static void count_work(struct row *row, const struct gt_trace_work *work) {
    const int64_t elapsed_ns = work->end_ns - work->start_ns;
    if (row->longest)
        row->shape_varies |= memcmp(row->longest->shape.grid, work->shape.grid, sizeof work->shape.grid) != 0 ||
                             memcmp(row->longest->shape.block, work->shape.block, sizeof work->shape.block) != 0;
    if (!row->longest || elapsed_ns > row->longest->end_ns - row->longest->start_ns) row->longest = work;
    if (work->start_ns) add(&row->gpu, (double)elapsed_ns);
    row->launches++;
    row->size_bytes += (double)work->size_bytes;
    const struct gt_trace_call *call = work->call;
    if (call && !work->in_graph)
        add(call->loads ? &row->loading_cpu : &row->cpu, (double)(call->end_ns - call->start_ns) / call->work_count);
}

static void count_use(struct row *row, const struct span *span, const struct gt_trace_work *work) {
    const struct use use = use_of(span, work);
    const double ns = work_ns(work);
    row->bound_ns[use.bound] += ns;
    if (isnan(useful_share(&use))) return;
    row->used_ns += ns;
    row->used.is_estimated = use.is_estimated;
    row->used.memory += ns * use.memory;
    row->used.l2 += ns * use.l2;
    row->used.l1 += ns * use.l1;
    row->used.tensor += ns * use.tensor;
    row->used.arithmetic += ns * use.arithmetic;
    row->used.busy += ns * use.busy;
    row->used.memory_bytes += use.memory_bytes;
    row->used.written_bytes += use.written_bytes;
}

static double rough_share(double fraction) {
    return round(fraction * 1e4) / 1e4;
}

// The launches with figures stand for the rest, if they take at least a third of the kernel's time.
static struct use mean_use(const struct row *row) {
    const struct use *sum = &row->used;
    const double ns = row->used_ns, share_of_call = row->gpu.total_ns / ns / row->gpu.count;
    struct use mean = unknown_use;
    if (ns >= row->gpu.total_ns / 3 && ns > 0)
        mean = (struct use){.memory = rough_share(sum->memory / ns),
                            .l2 = rough_share(sum->l2 / ns),
                            .l1 = rough_share(sum->l1 / ns),
                            .tensor = rough_share(sum->tensor / ns),
                            .arithmetic = rough_share(sum->arithmetic / ns),
                            .busy = rough_share(sum->busy / ns),
                            .memory_bytes = round(sum->memory_bytes * share_of_call),
                            .written_bytes = round(sum->written_bytes * share_of_call),
                            .is_estimated = sum->is_estimated};
    const double known_ns = row->gpu.total_ns - row->bound_ns[BOUND_UNKNOWN];
    for (enum bound bound = BOUND_MEMORY; bound < BOUND_LINK && known_ns >= row->gpu.total_ns / 3; bound++)
        if (row->bound_ns[bound] > (mean.bound ? row->bound_ns[mean.bound] : 0)) mean.bound = bound;
    return mean;
}

// How many rows there can be: one for each of the trace's names as a kernel, one for each as a call, and two for each
// kind of copy, pageable and pinned.
static size_t places(const struct gt_trace *trace) {
    return 2 * (trace->name_count + GT_WORK_KINDS);
}

static struct row *row_of(const struct span *span, struct row *rows, const struct gt_trace_work *work) {
    if (work->kind == GT_WORK_KERNEL) return &rows[work->name];
    return &rows[2 * (span->trace->name_count + work->kind) + work->pageable];
}

static bool has_own_row(const struct span *span, const struct gt_trace_call *call) {
    if (!span_holds(span, call)) return false;
    return !call->work || call->work->kind == GT_WORK_HOST_COPY || (span_owns(span, call) && call->work->in_graph);
}

static void count_rows(const struct span *span, struct row *rows) {
    const struct gt_trace *trace = span->trace;
    struct row *calls = rows + trace->name_count;
    for (EACH_WORK(work, span)) {
        count_work(row_of(span, rows, work), work);
        count_use(row_of(span, rows, work), span, work);
    }
    // A fault on the GPU also loses the timestamps of work that had finished. That work is still counted.
    const bool faulted = span->untimed_count && find_fault(trace);
    for (EACH(work, trace->work, trace->work_count))
        if (faulted && !work->start_ns && work->call && span_owns(span, work->call))
            count_work(row_of(span, rows, work), work);
    for (EACH(call, span->calls, span->call_count)) {
        if (!has_own_row(span, call)) continue;
        calls[call->name].call = call;
        add(&calls[call->name].cpu, call_ns(call));
    }
}

static int by_importance(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    if (!a->longest != !b->longest) return a->longest ? -1 : 1;
    const double a_ns = a->longest ? a->gpu.total_ns : a->cpu.total_ns;
    const double b_ns = b->longest ? b->gpu.total_ns : b->cpu.total_ns;
    if (a_ns != b_ns) return a_ns > b_ns ? -1 : 1;
    return ORDER(a->first_seen, b->first_seen);
}

static void describe_kernel(struct method *method, const struct span *span, const struct gt_trace_work *longest) {
    const struct gt_device_record gpu = gpu_of_work(span, longest);
    const struct occupancy limits = occupancy_of(&longest->shape, &gpu);
    method->symbol = span->trace->names[longest->name];
    for (size_t i = 0; i < 3; i++) {
        method->grid[i] = longest->shape.grid[i];
        method->block[i] = longest->shape.block[i];
    }
    method->registers = longest->shape.registers;
    method->shared_bytes = longest->shape.shared_bytes;
    method->occupancy = share(limits.occupancy);
    method->gpu_fill = share(limits.gpu_fill);
}

static struct method describe(const struct span *span, const struct row *row, double all_gpu_ns, double steps) {
    const struct gt_trace_work *work = row->longest;
    struct method method = {
        .name = work ? name_method(span->trace, work) : span->trace->names[row->call->name],
        .symbol = "",
        .kind = work ? work_activity(work) : ACTIVITY_CALL,
        .calls = work ? row->launches : row->cpu.count,
        .calls_per_step = share((work ? row->gpu.count : row->cpu.count) / steps),
        .gpu_us = mean_us(row->gpu),
        .cpu_us = mean_us(row->cpu.count > 0 ? row->cpu : row->loading_cpu),
        .gpu_share = work ? share(row->gpu.total_ns / all_gpu_ns) : (double)NAN,
        .size_bytes = work ? round(row->size_bytes / row->launches) : (double)NAN,
        .shape_varies = row->shape_varies,
        .use = mean_use(row),
    };
    // Under the counters a first launch also waits for them, so its time says nothing of the program.
    if (work && !(row->cpu.count > 0) && span->lines && span->trace->sample_count) method.cpu_us = NAN;
    method.serialized_gpu_us = method.serialized_cpu_us = method.occupancy = method.gpu_fill = NAN;
    if (method.kind == ACTIVITY_KERNEL) describe_kernel(&method, span, work);
    return method;
}

const char *const *label_methods(const struct method *methods, size_t count, size_t most_bytes) {
    const char **names = pooled_array(2 * count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        names[i] = methods[i].name;
        names[count + i] = *methods[i].symbol ? methods[i].symbol : methods[i].name;
    }
    return tell_apart(names, names + count, count, most_bytes);
}

void tabulate_methods(struct profile *profile, const struct span *span) {
    struct row *rows = new_array(places(span->trace), sizeof *rows);
    count_rows(span, rows);
    size_t count = 0;
    double all_gpu_ns = 0;
    for (size_t i = 0; i < places(span->trace); i++) {
        if (!rows[i].longest && !rows[i].call) continue;
        all_gpu_ns += rows[i].gpu.total_ns;
        rows[count] = rows[i];
        rows[count++].first_seen = i;
    }
    qsort(rows, count, sizeof *rows, by_importance);
    profile->methods = pooled_array(count, sizeof *profile->methods);
    profile->method_count = count;
    for (size_t i = 0; i < count; i++) profile->methods[i] = describe(span, &rows[i], all_gpu_ns, profile->steps);
    free(rows);
    const char *const *labels = label_methods(profile->methods, count, LONGEST_NAME_BYTES + strlen("…"));
    for (size_t i = 0; i < count; i++) profile->methods[i].name = labels[i];
}

void add_serialized_times(struct profile *profile, const struct span *serialized) {
    struct profile other = {0};
    tabulate_methods(&other, serialized);
    for (size_t i = 0; i < profile->method_count; i++)
        for (size_t k = 0; k < other.method_count; k++) {
            struct method *method = &profile->methods[i];
            const struct method *twin = &other.methods[k];
            if (strcmp(method->name, twin->name) != 0 || strcmp(method->symbol, twin->symbol) != 0) continue;
            method->serialized_gpu_us = twin->gpu_us;
            method->serialized_cpu_us = twin->cpu_us;
            if (!isnan(twin->use.busy)) method->use = twin->use;
        }
}

bool was_serialized(const struct method *method) {
    return !isnan(method->serialized_gpu_us) || !isnan(method->serialized_cpu_us);
}
