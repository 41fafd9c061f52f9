// Looks for common mistakes in a span of a trace, predicts what fixing each would save, and gives advice. The table of
// rules is here, and patterns/ does the measuring. docs/profile-method.md states each rule.
#include "profile/parts.h"
#include "profile/patterns/patterns.h"

#include <math.h>
#include <string.h>

enum {
    REPEATS = 10, // a pattern that occurs less often than this is not taken for a loop
    MOST_SITES = 3,
    OFTEN =
        5, // a line that makes one in so many of the waits is named, whatever they cost: the fix must remove them too
};

#define LEAST_SITE_SHARE 0.05

enum framework {
    PLAIN_CUDA,
    PYTORCH,
    JAX,
    CUPY,
    FRAMEWORKS
};
static const char *const framework_names[FRAMEWORKS] = {"", "PyTorch", "JAX", "CuPy"};

struct rule {
    const char *id, *title;
    void (*find)(const struct span *span, struct pattern *found);
    size_t least_count;
    double least_share; // the least cost to report, as a share of the wall time
    enum fix fix;
    const char *gain_bias; // "low" or "high" if the gain always errs that way
    bool fills_gpu;  // the replay would let several fixed kernels run at once at full speed, and overstate the gain
    bool stays_last; // its gain is the most that any fix could save, and is that of no known fix
    const char *advice[FRAMEWORKS]; // that for plain CUDA is used where a framework has none
};

#define TF32_IF "TF32 rounds the factors to 11 bits. If that is enough, "
#define GRAPH_ASSUMED ". The saving assumes that you do. "

static const struct rule rules[] = {
    {
        .id = "input-bound",
        .title = "The GPU waits for its input",
        .find = find_input_waits,
        .least_count = 1,
        .least_share = 0.05,
        .fix = FIX_INPUT,
    },
    {
        .id = "wait-every-iteration",
        .title = "A small readback or a sync in every iteration",
        .find = find_waits,
        .least_count = REPEATS,
        // Low, because such a wait also blocks the other fixes: no CUDA graph can contain it.
        .least_share = 0.005,
        .fix = FIX_WAITS,
        .advice = {"Wait once in many iterations, or let the GPU decide when to stop.",
                   "`.item()`, `.cpu()`, printing a tensor and branching on one all wait for the GPU. Keep "
                   "the value on the GPU, as `loss.detach()` does, and read it once in many steps.",
                   "`float(x)`, `.item()`, `block_until_ready()` and printing an array all wait for the GPU. Keep the "
                   "array, and read it once in many steps.",
                   "`float(x)`, `.item()`, `.get()` and branching on an array all wait for the GPU. Keep the array, "
                   "and read it once in many steps."},
    },
    {
        .id = "small-grid",
        .title = "A long kernel on a grid that leaves most of the GPU empty",
        .find = find_small_grids,
        .least_count = 1,
        .least_share = 0.05,
        .fix = FIX_SMALL_GRIDS,
        .fills_gpu = true,
        .advice = {"Spread the work over several blocks for each multiprocessor, of 128 threads or more.",
                   "Give this operation a larger batch, or do several small ones in one call.",
                   "Give this operation a larger batch, as with `jax.vmap`.",
                   "Give this operation a larger array, or a `RawKernel` more blocks."},
    },
    {
        .id = "small-copies",
        .title = "Many small copies",
        .find = find_small_copies,
        .least_count = REPEATS,
        .least_share = 0.05,
        .fix = FIX_SMALL_COPIES,
        .advice = {"Gather the data of many iterations into one copy.",
                   "`torch.stack` the pieces and move them with one `.to()`, or make them on the GPU with `device=`.",
                   "Each NumPy array or Python number that a jitted function gets is a copy. Stack them, and "
                   "`jax.device_put` them once.",
                   "Stack the pieces, and move them with one `cupy.asarray` or `.get()`."},
    },
    {
        .id = "pageable-copies",
        .title = "Large copies of pageable memory",
        .find = find_pageable_copies,
        .least_count = 1,
        .least_share = 0.05,
        .fix = FIX_PAGEABLE,
        .advice = {"Use pinned memory (cudaMallocHost) for buffers that are copied often, or keep the data on the GPU.",
                   "Pin the host's tensors once, with `.pin_memory()` or `DataLoader(pin_memory=True)`, and copy them "
                   "with `non_blocking=True`.",
                   "A NumPy array is uploaded again in each call. Keep the data on the GPU, with one `jax.device_put` "
                   "before the loop.",
                   "Make the host's array once with `cupyx.empty_pinned`, and copy with `.set()` or `.get(out=)`."},
    },
    {
        .id = "short-kernels",
        .title = "Kernels shorter than their launch",
        .find = find_short_kernels,
        .least_count = REPEATS,
        .least_share = 0.05,
        .fix = FIX_LAUNCHES,
        .advice = {"Capture them in a CUDA graph" GRAPH_ASSUMED "Fusing them, or giving each more work, helps too.",
                   "Capture the step as a CUDA graph with `torch.cuda.graph`" GRAPH_ASSUMED
                   "`torch.compile(mode=\"reduce-overhead\")` and an optimizer with `fused=True` gain part of it.",
                   "Put the whole step under one `jax.jit`, and the loop into `jax.lax.scan`.",
                   "Capture the step as a CUDA graph with `Stream.begin_capture`" GRAPH_ASSUMED
                   "Joining the operations with `cupy.fuse` gains part of it."},
    },
    {
        .id = "allocation-in-loop",
        .title = "Allocation inside the loop",
        .find = find_allocations,
        .least_count = REPEATS,
        .least_share = 0.05,
        .fix = FIX_ALLOCATIONS,
        .advice = {"Allocate once before the loop, or from a pool with cudaMallocAsync.",
                   "Let the caching allocator keep its memory: call no `torch.cuda.empty_cache()` in the loop, and pin "
                   "the host's tensors once.",
                   "Let XLA keep its memory: leave XLA_PYTHON_CLIENT_ALLOCATOR unset.",
                   "Let the memory pool keep its blocks: leave it on, and call no `free_all_blocks()` in the loop."},
    },
    {
        .id = "fp32-products",
        .title = "Matrix products in FP32 that leave the tensor cores idle",
        .find = find_plain_products,
        .least_count = 1,
        .least_share = 0.1,
        .fix = FIX_ARITHMETIC,
        .advice = {TF32_IF "allow it with cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH).",
                   TF32_IF "allow it with `torch.set_float32_matmul_precision(\"high\")`. `torch.autocast` to bfloat16 "
                           "is faster still.",
                   TF32_IF
                   "take `precision=\"highest\"` away, or set `jax_default_matmul_precision` to \"tensorfloat32\".",
                   TF32_IF "allow it by setting CUPY_TF32=1."},
    },
    {
        .id = "layout-transposes",
        .title = "Transposes between memory layouts around convolutions",
        .find = find_transposes,
        .least_count = 1,
        .least_share = 0.03,
        .fix = FIX_LAYOUT,
        .gain_bias = "low", // the replay does not know all the kernels that gain from another layout
        .advice =
            {"Keep the tensors and the filters in the layout that the tensor cores need, CUDNN_TENSOR_NHWC.",
             "Move the model and its input to that layout once, each with `.to(memory_format=torch.channels_last)`."},
    },
    {
        .id = "managed-migration",
        .title = "Managed memory that moves when a kernel touches it",
        .find = find_migrations,
        .least_count = 1,
        .least_share = 0.05,
        .fix = FIX_MIGRATIONS,
        .advice = {"Move it ahead of the kernel with cudaMemPrefetchAsync, or keep the host's hands off it."},
    },
    {
        .id = "below-limit",
        .title = "A kernel far below the card's limits",
        .find = find_room,
        .least_count = 1,
        .least_share = 0.05,
        .fix = FIX_ROOM,
        .gain_bias = "high",
        .fills_gpu = true,
        .stays_last = true,
    },
};

static const char *usual_advice(const struct rule *rule, const struct gt_trace *trace) {
    for (size_t i = PYTORCH; trace->framework && i < FRAMEWORKS; i++)
        if (rule->advice[i] && strcmp(trace->names[trace->framework], framework_names[i]) == 0) return rule->advice[i];
    return rule->advice[PLAIN_CUDA];
}

// Each line that is named gets the advice that fits it. If that differs among them, each piece says which it is for.
static const char *advise_on_sites(const struct rule *rule, const struct span *span,
                                   const struct diagnosis *diagnosis) {
    const char *usual = usual_advice(rule, span->trace), *first = usual, *all = NULL;
    size_t given = 0;
    for (EACH(site, diagnosis->sites, diagnosis->site_count)) {
        const char *own = advise_on_line(rule->fix, site->line), *fitting = own ? own : usual;
        if (all && strstr(all, fitting)) continue;
        if (!given++) first = fitting;
        extend(&all, " ", "For %s: %s", basename(own ? site->line.library_site : site->line.site), fitting);
    }
    return given > 1 ? all : first;
}

static void list_costly_sites(struct diagnosis *diagnosis, const struct span *span, struct pattern *found) {
    struct tally *lines = &found->lines;
    double all_ns = 0;
    tally_rank(lines);
    for (size_t i = 0; i < lines->used; i++) all_ns += lines->entries[i].total_ns;
    for (size_t i = 0; i < lines->used && diagnosis->site_count < MOST_SITES; i++) {
        const struct tally_entry *entry = &lines->entries[i];
        const double share = entry->total_ns / all_ns;
        const bool waits_often = found->fix == FIX_WAITS && OFTEN * entry->count >= found->count;
        if (!entry->key || (diagnosis->site_count && !(share >= LEAST_SITE_SHARE) && !waits_often)) continue;
        APPEND(diagnosis->sites, diagnosis->site_count,
               (struct costly_site){span->lines[entry->key], (double)entry->count, round(share * 1e4) / 1e4});
    }
}

// Says what else must hold for the saving to come true. `earlier_fixes` are those that have been diagnosed so far.
static void add_conditions(struct diagnosis *diagnosis, const struct pattern *found, double untraced_us,
                           unsigned earlier_fixes) {
    const double speed_up = untraced_us / (untraced_us - diagnosis->gain_us);
    if (found->is_paced && speed_up >= 1 && speed_up < 1000)
        extend(&diagnosis->advice, " ", "The saving needs input at least %.1f times as fast.",
               ceil(10 * speed_up) / 10);
    if (found->fix == FIX_LAUNCHES && earlier_fixes & FIX_WAITS && !found->advice)
        extend_with(&diagnosis->advice, " ", "A graph cannot hold a wait for the GPU, so remove those first.");
}

// The replay does not know what torch.profiler costs the host, or what tracing adds to the time that a framework's
// threads take to wake each other.
static const char *name_bias(const struct rule *rule, const struct span *span, const struct pattern *found) {
    if (rule->gain_bias) return rule->gain_bias;
    const bool saves_host_time = found->fix & (FIX_WAITS | FIX_SMALL_COPIES | FIX_LAUNCHES);
    return saves_host_time && (span->trace->is_imported || found->has_handovers) ? "high" : "";
}

static void insert_by_gain(struct profile *profile, struct diagnosis diagnosis, bool stays_last) {
    struct diagnosis *place = &profile->diagnoses[profile->diagnosis_count++];
    for (; !stays_last && place > profile->diagnoses && place[-1].gain_us < diagnosis.gain_us; place--)
        *place = place[-1];
    *place = diagnosis;
}

static double predict_gain_us(const struct span *span, const struct call_fixes *marks, const struct input_waits *waits,
                              unsigned fixes, struct replayed as_it_is) {
    const double gain_ns = fixes ? as_it_is.total_ns - replay(span, marks, waits, fixes).total_ns : 0;
    return round(fmax(fmin(gain_ns, as_it_is.counted_ns), 0)) / 1e3;
}

void diagnose(struct profile *profile, const struct span *span) {
    struct call_fixes *marks = pooled_array(span->call_count, sizeof *marks);
    const struct input_waits waits = list_input_waits(span);
    struct replayed as_it_is = replay(span, marks, &waits, 0);
    const double wall_us = profile->budget.wall_us;
    unsigned all_fixes = 0;
    as_it_is.counted_ns = 1e3 * fmin(fmax(as_it_is.counted_ns / 1e3, budget_busy_us(&profile->budget)), wall_us);
    profile->untraced_us = round(as_it_is.counted_ns) / 1e3;
    profile->waiting_us = 0;
    profile->diagnoses = pooled_array(GT_COUNT(rules), sizeof *profile->diagnoses);
    for (const struct rule *rule = rules; rule < rules + GT_COUNT(rules); rule++) {
        struct pattern found = {.fix = (uint16_t)rule->fix, .marks = marks};
        rule->find(span, &found);

        if (found.remark) APPEND(profile->remarks, profile->remark_count, found.remark);
        if (found.count < rule->least_count || !found.evidence) continue;
        struct diagnosis diagnosis = {.id = rule->id,
                                      .title = rule->title,
                                      .evidence = found.evidence,
                                      .example = "",
                                      .gain_bias = name_bias(rule, span, &found),
                                      .count = (double)found.count,
                                      .at_stake_us = fmin(round(found.at_stake_ns) / 1e3, wall_us),
                                      .gain_us = predict_gain_us(span, marks, &waits, rule->fix, as_it_is)};
        if (rule->fills_gpu) diagnosis.gain_us = fmin(diagnosis.gain_us, diagnosis.at_stake_us);
        if (!(fmax(diagnosis.at_stake_us, diagnosis.gain_us) > rule->least_share * wall_us)) continue;
        list_costly_sites(&diagnosis, span, &found);
        diagnosis.advice = found.advice ? found.advice : advise_on_sites(rule, span, &diagnosis);
        add_conditions(&diagnosis, &found, profile->untraced_us, all_fixes);
        if (rule->fix == FIX_INPUT) profile->waiting_us = diagnosis.at_stake_us;
        insert_by_gain(profile, diagnosis, rule->stays_last);
        all_fixes |= rule->fix;
    }
    profile->gain_us = predict_gain_us(span, marks, &waits, all_fixes, as_it_is);
}

void add_examples(struct profile *profile, example_finder *find_example) {
    for (EACH(diagnosis, profile->diagnoses, profile->diagnosis_count))
        diagnosis->example = find_example(diagnosis->id);
}
