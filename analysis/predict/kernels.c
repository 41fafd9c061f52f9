// Splits a span's work into the pieces that are predicted, and finds what each does.
#include "predict/kernels.h"

#include "profile/spans/occupancy.h"

static bool is_plain_kernel(const struct gt_trace_work *work) {
    return work->kind == GT_WORK_KERNEL && !work->communicates;
}

// The operator that launched a kernel, if its shapes are known.
static const struct gt_trace_operator *shaped_operator_of(const struct span *span, const struct gt_trace_work *work) {
    const struct gt_trace_operator *op = is_plain_kernel(work) ? gt_operator_of(span->trace, work->origin) : NULL;
    return op && op->input_shapes && op->input_types ? op : NULL;
}

// The kernels from `first` on that belong to the same call of an operator. Each launch of a graph is a new call.
static size_t count_together(const struct span *span, size_t first) {
    const struct gt_trace_work *head = span->work[first];
    const struct gt_trace_operator *op = shaped_operator_of(span, head);
    size_t end = first + 1;
    while (op && end < span->work_count && shaped_operator_of(span, span->work[end]) == op &&
           (!head->in_graph || span->work[end]->call == head->call))
        end++;
    return end - first;
}

struct work work_of_launch(double blocks, enum figure likely, const struct card_pair *pair) {
    const double multiprocessors = pair->multiprocessors[FROM];
    const bool is_product = likely >= FIGURE_FP64;
    const bool fits_card = fmod(blocks, multiprocessors) == 0 || (is_product && blocks > 0.8 * multiprocessors);
    return (struct work){.blocks = fits_card ? 0 : fmax(blocks, 0), .likely = likely};
}

// Adds what the counters show to what the launch does. The bytes are those that reached memory. The operations are as
// many as the card's best kernel would do while it kept that unit as busy. L1 and L2 run at the multiprocessors' pace,
// so their use counts as FP32's.
static struct work add_counted(struct work work, const struct use *use, double measured_us,
                               const struct card_pair *pair) {
    if (use->is_estimated || isnan(useful_share(use))) return work;
    const double other_share = fmax(use->arithmetic, use->bound == BOUND_CACHE ? fmax(use->l1, use->l2) : 0);
    const bool uses_tensor_cores = use->bound == BOUND_TENSOR || use->tensor > other_share;
    const double busy_s = measured_us / 1e6 * (uses_tensor_cores ? use->tensor : other_share) / REACHABLE_SHARE;
    work.type = uses_tensor_cores ? (work.likely == FIGURE_TF32 ? FIGURE_TF32 : FIGURE_FP16) : FIGURE_FP32;
    if (work.likely == FIGURE_FP64) work.type = FIGURE_FP64;
    work.flops = busy_s * pair->rates[work.type].per_s[FROM];
    work.bytes = fmax(use->memory_bytes, 0); // they are unknown only if they are too few to matter
    work.written_share = use->memory_bytes > 0 ? use->written_bytes / use->memory_bytes : 0;
    work.cache = CACHE_FLUSHED;
    work.l2_bytes = measured_us / 1e6 * use->l2 * pair->l2_per_s[FROM];
    work.counted = use->bound;
    return work;
}

struct work work_of_method(const struct method *kernel, const struct card_pair *pair) {
    const struct work launch = work_of_launch(kernel->grid[0] * kernel->grid[1] * kernel->grid[2],
                                              likely_bound_of(phrase("%s %s", kernel->name, kernel->symbol)), pair);
    return add_counted(launch, &kernel->use, kernel->gpu_us, pair);
}

struct finder {
    const struct span *span;
    const struct card_pair *own;
    int *likely; // for each of the trace's names: 1 more than its likely bound, or 0 until that is looked up
    const struct gt_trace_work **counted; // for each name: its longest launch with counters, or NULL
};

static enum figure likely_bound(const struct finder *finder, uint32_t name) {
    if (!finder->likely[name]) finder->likely[name] = 1 + (int)likely_bound_of(finder->span->trace->names[name]);
    return (enum figure)(finder->likely[name] - 1);
}

// All that the model knows of traced work comes from here. The first source that can tell counts: a copy's size, the
// counters, the operator's shapes. `work` is the longest of a piece that takes `measured_us`.
static struct work work_of_kernel(const struct finder *finder, const struct gt_trace_work *work, double measured_us) {
    const double size_bytes = (double)work->size_bytes;
    if (crosses_link(work)) return (struct work){.link_bytes = size_bytes};
    if (work->kind == GT_WORK_MEMSET) return (struct work){.bytes = size_bytes, .written_share = 1};
    if (work->kind == GT_WORK_DEVICE_COPY) return (struct work){.bytes = 2 * size_bytes, .written_share = 0.5};
    if (!is_plain_kernel(work)) return (struct work){0};

    const struct work launch =
        work_of_launch(blocks_in_grid(&work->shape), likely_bound(finder, work->name), finder->own);
    // A launch that no window saw is taken to use the card as another of its kernel does, if that is about as long.
    const struct gt_trace_work *counted = work->usage ? work : finder->counted[work->name];
    if (counted && work_ns(counted) < 4 * work_ns(work)) {
        struct gt_trace_work alike = *work;
        alike.usage = counted->usage;
        const struct use use = use_of(finder->span, &alike);
        if (!use.is_estimated) return add_counted(launch, &use, measured_us, finder->own);
    }

    char *const *names = finder->span->trace->names;
    const struct gt_trace_operator *op = shaped_operator_of(finder->span, work);
    struct work found = {0};
    if (op)
        found = work_of_operator(names[op->name], names[op->input_shapes], names[op->input_types], names[work->name]);
    // A view that repeats its data has shapes far larger than its bytes.
    if (!is_possible(finder->own, found, measured_us)) found = (struct work){0};
    found.blocks = launch.blocks;
    found.likely = launch.likely;
    return found;
}

static struct piece make_piece(const struct finder *finder, size_t first, size_t count) {
    const struct gt_trace_work *longest = finder->span->work[first];
    struct piece piece = {.first = first, .count = count};
    for (EACH_POINTER(work, finder->span->work + first, count)) {
        piece.measured_us += work_ns(work) / 1e3;
        if (work_ns(work) > work_ns(longest)) longest = work;
    }
    const size_t level = pool_level();
    piece.work = work_of_kernel(finder, longest, piece.measured_us);
    drain_pool(level);
    piece.communicates =
        longest->communicates || longest->kind == GT_WORK_PEER_COPY || longest->kind == GT_WORK_HOST_COPY;
    return piece;
}

struct pieces find_pieces(const struct span *span, const struct card_pair *own) {
    const struct finder finder = {span, own, pooled_array(span->trace->name_count, sizeof(int)),
                                  pooled_array(span->trace->name_count, sizeof(void *))};
    for (EACH(work, span->trace->work, span->trace->work_count)) {
        const struct gt_trace_work **longest = &finder.counted[work->name];
        if (work->usage && (!*longest || work_ns(work) > work_ns(*longest))) *longest = work;
    }
    struct pieces pieces = {pooled_array(span->work_count, sizeof *pieces.items), 0};
    for (size_t first = 0, count = 0; first < span->work_count; first += count) {
        count = count_together(span, first);
        const struct piece together = make_piece(&finder, first, count);
        if (count == 1 || together.work.bytes > 0) {
            pieces.items[pieces.count++] = together;
            continue;
        }
        // The shapes did not show the work, so each kernel stands alone with its own grid and name.
        for (size_t i = first; i < first + count; i++) {
            struct piece *alone = &pieces.items[pieces.count++];
            *alone = make_piece(&finder, i, 1);
            alone->work = (struct work){.blocks = alone->work.blocks, .likely = alone->work.likely};
        }
    }
    return pieces;
}
