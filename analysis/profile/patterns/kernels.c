// Finds the mistakes that make a kernel itself slow: too small a grid, FP32 products that could use the tensor cores,
// transposes between layouts, and managed memory that faults. For each it also estimates the kernel's length after the
// fix.
#include "profile/patterns/patterns.h"
#include "profile/spans/names.h"
#include "profile/spans/occupancy.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_KERNEL_NS = 20000,        // a few launches long; speeding up a shorter kernel would hardly show
    FULL_BLOCK_THREADS = 128,      // a warp for each of a multiprocessor's four schedulers
    SCRATCH_BYTES_PER_THREAD = 16, // a reduction needs no more shared memory than this
};

// ---- A long kernel on a small grid ----

// Whether a launch uses under a quarter of the multiprocessors, or less than a warp for each. Low occupancy alone is no
// fault: cuBLAS reaches the GPU's peak with an eighth of its threads.
static bool leaves_gpu_empty(double blocks, double threads, const struct gt_device_record *gpu) {
    return blocks < gpu->multiprocessors / 4.0 || threads < (double)gpu->multiprocessors * WARP_THREADS;
}

// Whether a kernel has few blocks by design. Only the threads of one block share memory and a cheap barrier, so a block
// that keeps its working set in shared memory could not simply be split into more. Nor could such blocks of a
// cooperative launch, which wait for each other.
static bool is_small_by_design(const struct span *span, const struct gt_trace_work *work) {
    const double threads = threads_in_block(&work->shape);
    const bool cooperates = work->call && strstr(span->trace->names[work->call->name], "LaunchCooperativeKernel");
    return (blocks_in_grid(&work->shape) == 1 || cooperates) && threads >= FULL_BLOCK_THREADS &&
           work->shape.shared_bytes > threads * SCRATCH_BYTES_PER_THREAD;
}

// A kernel that communicates is small on purpose: the link sets its pace, and other kernels can run beside it.
static bool is_long_and_small(const struct span *span, const struct gt_trace_work *work) {
    const struct gt_device_record gpu = gpu_of_work(span, work);
    const double blocks = blocks_in_grid(&work->shape);
    return work->kind == GT_WORK_KERNEL && !work->communicates && blocks > 0 && work_ns(work) >= LONG_KERNEL_NS &&
           leaves_gpu_empty(blocks, blocks * threads_in_block(&work->shape), &gpu);
}

// The start or the end of a kernel, with the change that it makes in what is running.
struct edge {
    int64_t time_ns;
    float blocks, threads;
    int small_kernels;
};

static int by_time(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    return ORDER(a->time_ns, b->time_ns);
}

// Adds up the time in which a small kernel runs and the GPU is mostly empty. Small kernels on several streams may fill
// the GPU together, and that time is not counted.
static void measure_empty_time(const struct span *span, struct pattern *found) {
    struct edge *edges = new_array(2 * span->work_count, sizeof *edges);
    size_t count = 0;
    for (EACH_WORK(work, span)) {
        if (work->kind != GT_WORK_KERNEL) continue;
        const float blocks = (float)fmin(blocks_in_grid(&work->shape), span->gpu->multiprocessors);
        const float threads = blocks * (float)threads_in_block(&work->shape);
        const int is_small = is_long_and_small(span, work) && !is_small_by_design(span, work);
        edges[count++] = (struct edge){work->start_ns, blocks, threads, is_small};
        edges[count++] = (struct edge){work->end_ns, -blocks, -threads, -is_small};
    }
    qsort(edges, count, sizeof *edges, by_time);
    double blocks = 0, threads = 0;
    int small_kernels = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        blocks += (double)edges[i].blocks;
        threads += (double)edges[i].threads;
        small_kernels += edges[i].small_kernels;
        if (small_kernels > 0 && leaves_gpu_empty(blocks, threads, span->gpu))
            found->at_stake_ns += (double)(edges[i + 1].time_ns - edges[i].time_ns);
    }
    free(edges);
}

static char *remark_on_design(const struct span *span, const struct gt_trace_work *work) {
    const double blocks = blocks_in_grid(&work->shape), threads = threads_in_block(&work->shape);
    const char *name = name_method(span->trace, work), *time = format_each(work_ns(work), 1);
    if (blocks > 1)
        return phrase("%s runs for %s as only %.0f blocks. They are launched to cooperate, and each works in %s of "
                      "shared memory, so this is taken to be its design.",
                      name, time, blocks, format_size(work->shape.shared_bytes));
    return phrase("%s runs for %s on one multiprocessor of %u. It is a single block of %.0f threads that works in %s "
                  "of shared memory, so this is taken to be its design.",
                  name, time, gpu_of_work(span, work).multiprocessors, threads, format_size(work->shape.shared_bytes));
}

void find_small_grids(const struct span *span, struct pattern *found) {
    const struct gt_trace_work *longest = NULL, *by_design = NULL;
    for (EACH_WORK(work, span)) {
        if (!span->gpu || !is_long_and_small(span, work)) continue;
        const struct gt_trace_work **example = is_small_by_design(span, work) ? &by_design : &longest;
        if (!*example || work_ns(work) > work_ns(*example)) *example = work;
        if (example == &by_design) continue;
        found->count++;
        charge_call(found, span, work->call, work_ns(work));
    }
    if (by_design) found->remark = remark_on_design(span, by_design);
    if (!longest) return;
    measure_empty_time(span, found);
    found->evidence =
        phrase("%s ran for %s as %.0f × %.0f threads, on a GPU with %u multiprocessors of %.0f threads each. "
               "Launches like it: %s.",
               name_method(span->trace, longest), format_each(work_ns(longest), 1), blocks_in_grid(&longest->shape),
               threads_in_block(&longest->shape), gpu_of_work(span, longest).multiprocessors,
               (double)span->gpu->warps * WARP_THREADS, format_count(found->count));
}

// Assumes that the work divides evenly among all multiprocessors, each with at least FULL_BLOCK_THREADS threads.
double length_on_full_grid_ns(const struct span *span, const struct gt_trace_work *work) {
    if (!span->gpu || !is_long_and_small(span, work) || is_small_by_design(span, work)) return work_ns(work);
    const double full_blocks =
        blocks_in_grid(&work->shape) * fmin(threads_in_block(&work->shape) / FULL_BLOCK_THREADS, 1);
    return fmax(work_ns(work) * fmin(full_blocks / gpu_of_work(span, work).multiprocessors, 1), SHORTEST_KERNEL_NS);
}

// ---- Matrix products that leave the tensor cores idle ----

// cuBLAS and cuDNN put the arithmetic into their kernels' names. TF32 came with compute capability 8.0.
static bool is_plain_product(const struct span *span, const struct gt_trace_work *work) {
    static const char names[] = "@(sm+([0-9])_xmma_*_f32f32_f32f32_f32_*|*cutlass_+([0-9])_simt_sgemm*|"
                                "@(ampere|volta)_@(sgemm|scudnn)_*)";
    return span->gpu && span->gpu->major >= 8 && work->kind == GT_WORK_KERNEL && work_ns(work) >= LONG_KERNEL_NS &&
           fnmatch(names, span->trace->names[work->name], FNM_EXTMATCH) == 0;
}

// By NVIDIA's peak figures, TF32 is 7 to 14 times as fast as FP32 on data-centre GPUs, and up to twice as fast on
// others. This assumes 7 and 1.5.
double length_on_tensor_cores_ns(const struct span *span, const struct gt_trace_work *work) {
    if (!is_plain_product(span, work)) return work_ns(work);
    const bool for_data_centres = span->gpu->major <= 10 && (span->gpu->major > 8 || span->gpu->minor == 0);
    return SHORTEST_KERNEL_NS + (work_ns(work) - SHORTEST_KERNEL_NS) / (for_data_centres ? 7 : 1.5);
}

// This looks only at whole programs, whose spans have lines. A benchmark's case uses FP32 on purpose.
void find_plain_products(const struct span *span, struct pattern *found) {
    const struct gt_trace_work *longest = NULL;
    for (EACH_WORK(work, span)) {
        if (!span->lines || !is_plain_product(span, work)) continue;
        if (!longest || work_ns(work) > work_ns(longest)) longest = work;
        found->count++;
        found->at_stake_ns += work_ns(work);
        charge_call(found, span, work->call, work_ns(work));
    }
    if (longest)
        found->evidence =
            phrase("FP32 GEMMs and convolutions: %s, of %s on average. The longest is %s.", format_count(found->count),
                   format_each(found->at_stake_ns, found->count), shorten_name(name_method(span->trace, longest), 80));
}

// ---- Transposes around convolutions ----

// The tensor cores need the channels innermost (NHWC), so cuDNN transposes each tensor that has another layout.
bool is_transpose(const struct span *span, const struct gt_trace_work *work) {
    const char *name = span->trace->names[work->name];
    return work->kind == GT_WORK_KERNEL && (strstr(name, "nchwToNhwc") || strstr(name, "nhwcToNchw"));
}

// cuDNN's batch norm for NCHW has one block for each channel. That of a ResNet-50 took 19.4 ms a step on an H200, and
// 12.5 ms in the other layout.
double length_without_transposes_ns(const struct span *span, const struct gt_trace_work *work) {
    const char *name = span->trace->names[work->name];
    if (is_transpose(span, work)) return 0;
    return work_ns(work) * (strstr(name, "bn_fw_tr_1C11") || strstr(name, "bn_bw_1C11") ? 12.5 / 19.4 : 1);
}

void find_transposes(const struct span *span, struct pattern *found) {
    for (EACH_WORK(work, span)) {
        if (length_without_transposes_ns(span, work) < work_ns(work)) mark_call(found, span, work->call);
        if (!is_transpose(span, work)) continue;
        found->count++;
        found->at_stake_ns += work_ns(work);
        charge_call(found, span, work->call, work_ns(work));
    }
    if (found->count)
        found->evidence = phrase("cuDNN transposed a tensor between NCHW and NHWC %s times, for %s on average.",
                                 format_count(found->count), format_each(found->at_stake_ns, found->count));
}

// ---- Managed memory ----

struct faults {
    uint64_t size_bytes;
    double length_ns; // from the first page to the last
};

// The managed memory that moved to the GPU while this kernel ran.
static struct faults faults_of(const struct span *span, const struct gt_trace_work *work) {
    struct faults faults = {0};
    int64_t first_ns = 0;
    const struct gt_trace *trace = span->trace;
    for (size_t i = migrations_before(trace, work->start_ns);
         work->kind == GT_WORK_KERNEL && i < trace->migration_count; i++) {
        const struct gt_migration_record *moved = &trace->migrations[i];
        if ((int64_t)moved->start_ns >= work->end_ns) break;
        if (!moved->to_gpu || moved->device != span->device) continue;
        if (!first_ns) first_ns = (int64_t)moved->start_ns;
        faults.size_bytes += moved->size_bytes;
        faults.length_ns = (double)(earlier((int64_t)moved->end_ns, work->end_ns) - first_ns);
    }
    return faults;
}

double length_without_faults_ns(const struct span *span, const struct gt_trace_work *work) {
    const struct faults faults = faults_of(span, work);
    return work_ns(work) - faults.length_ns + span_link_ns(span, faults.size_bytes);
}

void find_migrations(const struct span *span, struct pattern *found) {
    double to_gpu_bytes = 0, to_host_bytes = 0;
    for (size_t i = 0; span->trace->migration_count && i < span->work_count; i++) {
        const struct faults faults = faults_of(span, span->work[i]);
        if (!faults.size_bytes) continue;
        found->count++;
        found->at_stake_ns += faults.length_ns;
        to_gpu_bytes += (double)faults.size_bytes;
        charge_call(found, span, span->work[i]->call, faults.length_ns);
    }
    for (size_t i = migrations_before(span->trace, span->start_ns), end = migrations_before(span->trace, span->end_ns);
         i < end; i++)
        if (!span->trace->migrations[i].to_gpu) to_host_bytes += (double)span->trace->migrations[i].size_bytes;
    if (found->at_stake_ns > 0)
        found->evidence = phrase("Kernels that waited for pages: %s. They fetched %s, at %s. The host fetched %s back, "
                                 "which counts as its own code.",
                                 format_count(found->count), format_size(to_gpu_bytes),
                                 format_rate(to_gpu_bytes / found->at_stake_ns * 1e9, "B"), format_size(to_host_bytes));
}
