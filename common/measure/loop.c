// Takes the `loop` clock: the mean time of a call among calls made back to back.
//
// On the GPU, events cut the loop into blocks of calls, and nothing waits between blocks. The time from one event to
// the next is then the pace of the host or of the GPU, whichever is slower. The loop's start and last wait stay out.
#include "measure/loop.h"

#include "base/clock.h"
#include "measure/task.h"
#include "result/doubts.h"

#include <math.h>

enum {
    MAX_BLOCKS = 256,
    LEAST_BLOCKS = 3,
    WINDOW_BLOCKS = 32,
    FIRST_BLOCK_US = 8000, // the power limit takes longer than this to lower the clock
    LONGEST_LOAD_BLOCK_US = 20000,
    VERY_LONG_RUN_US = 250000,
};

// The untimed load before the window, the timed window's length, and when an extended window must end.
struct loop_plan {
    double lead_us, window_us, end_us;
};
// An H100 lowers its clock within 0.1 s of a heavy load, and then again about once a second, by a fifth for 0.2 s.
static const struct loop_plan busy_gpu_plan = {120000, 160000, 940000}, host_plan = {15000, 50000, 270000};

struct blocks {
    size_t calls;          // in each block
    double us[MAX_BLOCKS]; // each block's mean time for one call
    size_t count;
};

bool gt_needs_preparation(const struct gt_sampler *sampler) {
    const struct gt_running *running = sampler->running;
    return running->reset || sampler->flags & GT_FLUSH_L2 || (sampler->behaviour & GT_NEEDS_WIPING && running->outputs);
}

bool gt_keeps_gpu_busy(const struct gt_sampler *sampler) {
    const double gpu_us = gt_logged_quantile(sampler->log, GT_GATED_ROW, 0.5);
    return !(sampler->flags & GT_CPU) &&
           !(gpu_us < fmax(0.6 * gt_logged_quantile(sampler->log, GT_SUBMIT_ROW, 0.5), 8));
}

// `wall` equals `loop` where calls cannot overlap: when the host's share of a call is next to nothing, or nearly all.
bool gt_wall_can_stand_in(const struct gt_sampler *sampler) {
    if (sampler->warm_up || (gt_needs_preparation(sampler) && !sampler->holds_load)) return true;
    if (sampler->run_us < (sampler->holds_load ? VERY_LONG_RUN_US : GT_LONG_RUN_US)) return false;
    const double host_share =
        gt_logged_quantile(sampler->log, GT_SUBMIT_ROW, 0.5) / gt_logged_quantile(sampler->log, GT_WALL_ROW, 0.5);
    return sampler->flags & GT_CPU || gt_needs_preparation(sampler) || host_share < 0.02 || !(host_share < 0.98);
}

// ---- Blocks ----

static void run_back_to_back(const struct gt_sampler *sampler, size_t calls) {
    if (gt_run_many(sampler->running, calls)) return;
    for (size_t i = 0; i < calls; i++) sampler->run(sampler->state);
}

static double time_calls_apart_us(const struct gt_sampler *sampler, size_t calls) {
    struct gt_sampler unlogged = *sampler;
    unlogged.log = NULL;
    double sum_us = 0;
    for (size_t i = 0; i < calls; i++) sum_us += gt_take_sample(&unlogged, 0).us[GT_WALL_ROW];
    return sum_us;
}

static double time_calls_on_host_us(const struct gt_sampler *sampler, size_t calls) {
    const struct gt_host_span span = gt_start_span();
    run_back_to_back(sampler, calls);
    return gt_own_time_us(&span);
}

static void end_block(const struct gt_sampler *sampler, size_t number) {
    const struct gt_gpu *gpu = sampler->running->gpu;
    if (sampler->behaviour & GT_LEAVES_STREAM && !(sampler->behaviour & GT_HAS_BACKGROUND)) gt_gpu_join_streams(gpu);
    gt_gpu_record_block(gpu, number);
}

static bool wants_block(size_t count, size_t least, size_t most, double end_us) {
    return count < most && (count < least || gt_now_us() < end_us);
}

// Reading each block's time waits for it, which keeps the host at most two blocks ahead of the GPU.
static void add_blocks_on_gpu(const struct gt_sampler *sampler, struct blocks *blocks, size_t least, size_t most,
                              double end_us) {
    const struct gt_gpu *gpu = sampler->running->gpu;
    const size_t before = blocks->count;
    size_t queued = 0;
    gt_prepare_sample(sampler);
    run_back_to_back(sampler, 1);
    end_block(sampler, 0);
    do {
        run_back_to_back(sampler, blocks->calls);
        end_block(sampler, ++queued);
        if (queued > 1) blocks->us[blocks->count++] = gt_gpu_block_us(gpu, queued - 1) / (double)blocks->calls;
    } while (wants_block(before + queued, least, most, end_us));
    blocks->us[blocks->count++] = gt_gpu_block_us(gpu, queued) / (double)blocks->calls;
    gt_gpu_finish(gpu);
}

// Whether an untimed call comes before the blocks. A first call finds cold caches and, on the GPU, an empty queue.
static bool has_untimed_call(const struct gt_sampler *sampler) {
    return sampler->run_us < GT_LONG_RUN_US || !(gt_needs_preparation(sampler) || sampler->flags & GT_CPU);
}

// Adds at least one block and goes on until there are `least`. Then it stops at `most` blocks, or at the time `end_us`.
static void add_blocks(const struct gt_sampler *sampler, struct blocks *blocks, size_t least, size_t most,
                       double end_us) {
    const bool is_apart = gt_needs_preparation(sampler);
    if (!is_apart && !(sampler->flags & GT_CPU)) {
        add_blocks_on_gpu(sampler, blocks, least, most, end_us);
        return;
    }
    double (*const time_calls_us)(const struct gt_sampler *, size_t) =
        is_apart ? time_calls_apart_us : time_calls_on_host_us;
    if (has_untimed_call(sampler)) time_calls_us(sampler, 1);
    do blocks->us[blocks->count++] = time_calls_us(sampler, blocks->calls) / (double)blocks->calls;
    while (wants_block(blocks->count, least, most, end_us));
}

// The mean of the latest logged calls. Where rare calls do most of the work, it is far above the shortest call.
static double usual_call_us(const struct gt_sampler *sampler) {
    double sum_us = 0, count = 0;
    for (size_t i = sampler->log->count / 2; i < sampler->log->count; i++) {
        const double wall_us = sampler->log->calls[i].us[GT_WALL_ROW];
        if (!isnan(wall_us)) sum_us += wall_us, count++;
    }
    return fmax(sum_us / count, sampler->run_us);
}

// About as many calls as fill `length_us`. The count is random: with a fixed one, work that is slow every few calls
// could always fall on the untimed calls.
static size_t calls_for(double length_us, double call_us) {
    static uint32_t draws;
    const double calls = fmin(length_us / fmax(call_us, 0.01), 1e7) * (0.8 + 0.4 * (double)gt_random(3, draws));
    return (size_t)(fmax(calls, 0.8) + 0.2 + 1.3 * (double)gt_random(4, draws++));
}

// Keeps running calls until `end_us`, in blocks that grow, since the preparation between calls takes an unknown time.
// Returns the time of a call with its preparation. `mean_us` gets the mean without it.
static double load_until(const struct gt_sampler *sampler, double end_us, double *mean_us) {
    const double start_us = gt_now_us();
    double call_us = usual_call_us(sampler), sum_us = 0, calls = 0, untimed_calls = 0;
    double length_us = gt_needs_preparation(sampler) ? 0 : FIRST_BLOCK_US / 4;
    do {
        struct blocks blocks = {.calls = calls_for(fmin(length_us, end_us - gt_now_us()), call_us)};
        add_blocks(sampler, &blocks, 1, 1, 0);
        sum_us += blocks.us[0] * (double)blocks.calls, calls += (double)blocks.calls;
        call_us = (gt_now_us() - start_us) / (calls + (untimed_calls += has_untimed_call(sampler)));
        length_us = fmin(4 * fmax(length_us, call_us), LONGEST_LOAD_BLOCK_US);
    } while (gt_now_us() + call_us < end_us);
    *mean_us = sum_us / calls;
    return call_us;
}

// A round stores only so many samples. Neighbouring blocks are averaged, not dropped, so that the mean stays the same.
static void store_blocks(const struct gt_sampler *sampler, struct blocks *blocks) {
    const size_t group = 1 + (blocks->count - 1) / GT_MAX_STORED_SAMPLES, count = blocks->count / group;
    for (size_t i = 0; i < count; i++) blocks->us[i] = gt_mean(&blocks->us[i * group], group);
    gt_need_memory(gt_series_add_round(&gt_times_of(sampler)->clocks, GT_CLOCK_LOOP, blocks->us, count));
}

// ---- Other processes ----

// Drops the blocks in which another process took the GPU, which costs over 20 µs. The work's own rare long calls look
// the same. So if the mean falls by far more than the share that the probe kernel lost, the case gets a doubt.
static void drop_disturbed_blocks(const struct gt_sampler *sampler, struct blocks *blocks) {
    const double mean_us = gt_mean(blocks->us, blocks->count);
    const double limit_us = 1.02 * gt_quantile(blocks->us, blocks->count, 0.4) + 20 / (double)blocks->calls;
    size_t kept = 0;
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->us[i] <= limit_us) blocks->us[kept++] = blocks->us[i];
    blocks->count = kept;
    if (gt_mean(blocks->us, kept) < mean_us * (0.9 - 2 * sampler->sharing.share_lost))
        gt_need_memory(gt_add_doubt(sampler->running->entry, GT_SHARED_GPU,
                                    "its turns cannot be told from the work's own long calls"));
}

// ---- The loops ----

static void take_one_block(const struct gt_sampler *sampler, size_t calls) {
    struct blocks blocks = {.calls = calls};
    add_blocks(sampler, &blocks, 1, 1, 0);
    store_blocks(sampler, &blocks);
}

void gt_take_burst_loop(const struct gt_sampler *sampler, double length_us) {
    take_one_block(sampler, calls_for(length_us, usual_call_us(sampler)));
}

void gt_retake_burst_loop(const struct gt_sampler *sampler, size_t calls) {
    gt_series_drop_round(&gt_times_of(sampler)->clocks, GT_CLOCK_LOOP);
    take_one_block(sampler, calls);
}

void gt_take_loaded_loop(const struct gt_sampler *sampler, double lead_us, double length_us) {
    double ignored_us = 0;
    take_one_block(sampler, calls_for(length_us, load_until(sampler, gt_now_us() + lead_us, &ignored_us)));
}

static bool halves_agree(const struct blocks *blocks) {
    const size_t half = blocks->count / 2;
    return fabs(gt_mean(blocks->us, half) / gt_mean(blocks->us + half, blocks->count - half) - 1) < 0.02;
}

// If the card has slowed down, the timed window is extended to take in its later slow spells. If the window's halves
// disagree, as under rare long calls or while an allocator's pool still grows, it is timed again for longer.
void gt_take_steady_loop(struct gt_sampler *sampler, bool only_if_slowed) {
    const struct gt_running *running = sampler->running;
    const double start_us = gt_now_us(), gpu_us = gt_logged_quantile(sampler->log, GT_GATED_ROW, 0.5);
    const bool is_short = sampler->run_us < FIRST_BLOCK_US;
    double burst_us = sampler->run_us, call_us = sampler->run_us, ignored_us = 0;
    if (is_short) load_until(sampler, start_us + FIRST_BLOCK_US, &burst_us);
    const bool keeps_gpu_busy = gt_keeps_gpu_busy(sampler);
    const struct loop_plan plan = keeps_gpu_busy ? busy_gpu_plan : host_plan;
    if (sampler->run_us < plan.lead_us / 2) call_us = load_until(sampler, start_us + plan.lead_us, &ignored_us);

    const double block_us =
        fmin(plan.window_us / WINDOW_BLOCKS, sampler->sharing.quiet_us > 0 ? sampler->sharing.quiet_us / 6 : 1e9);
    const size_t least =
        (size_t)fmin(fmax(running->task ? (double)running->task->samples : 0, LEAST_BLOCKS), MAX_BLOCKS / 2.0);
    struct blocks blocks = {.calls = (size_t)fmax(block_us / call_us, 1)};
    add_blocks(sampler, &blocks, least, MAX_BLOCKS / 2, gt_now_us() + plan.window_us / (only_if_slowed ? 8 : 1));

    const double slowdown = gt_median(blocks.us, blocks.count) / burst_us;
    const bool has_slowed = keeps_gpu_busy && (gt_gpu_health(running->gpu).throttle_reasons > 0 ||
                                               (is_short && slowdown > 1.02 && !(gpu_us < 0.9 * burst_us)));
    const double end_us = start_us + plan.end_us - 2 * fmax(block_us, call_us);
    if ((has_slowed || !(only_if_slowed || halves_agree(&blocks))) && gt_now_us() + call_us < end_us) {
        if (!has_slowed && end_us - gt_now_us() > plan.window_us + (double)least * call_us) blocks.count = 0;
        add_blocks(sampler, &blocks, least, MAX_BLOCKS, end_us);
    }
    if (sampler->sharing.share_lost > 0) drop_disturbed_blocks(sampler, &blocks);
    sampler->load_slowdown = has_slowed ? fmax(gt_median(blocks.us, blocks.count) / burst_us, 1) : 0;
    store_blocks(sampler, &blocks);
}
