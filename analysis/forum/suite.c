// Facts about the suite's benchmarks that their result files do not hold: their order, the cases to quote, what their
// metrics mean, and the library routines that the tuned kernels are held against.
#include "forum/suite.h"

#include "report/tables.h"
#include "tables/columns.h"

const char *const suite_programs[] = {"gputime-overheads",
                                      "gputime-spectrum",
                                      "gputime-sgemm",
                                      "gputime-reduce",
                                      "gputime-training",
                                      "gputime-hardware",
                                      NULL};

const struct headline suite_headlines[] = {
    {"reduce/sum/tuned/n=268435456", "a sum of 2^28 floats that are on the GPU"},
    {"spectrum/resident/fused/n=512", "512-point spectra of samples that are on the GPU"},
    {"spectrum/stream/pipelined/n=512", "the same spectra from host to host, over the link"},
    {"sgemm/multiply/cublas/n=4096", "a product of 4096 × 4096 FP32 matrices on the GPU"},
    {0},
};

// A real FFT takes 2.5 n log2 n operations, and the power of each of its n / 2 bins takes three.
double count_operations(const struct gt_case *entry) {
    if (entry->flops > 0) return entry->flops;
    if (id_is_under(entry->id, "reduce/sum") || id_is_under(entry->id, "reduce/find-max")) return entry->items;
    const double n = id_size(entry->id);
    return id_is_under(entry->id, "spectrum/resident") ? entry->items * n * (2.5 * log2(n) + 1.5) : (double)NAN;
}

const char *find_suite_example(const char *diagnosis_id) {
    static const struct {
        const char *diagnosis, *experiment;
    } examples[] = {
        {"wait-every-iteration", "training/fixed"}, {"small-grid", "reduce/sum"},
        {"small-copies", "spectrum/stream"},        {"pageable-copies", "overheads/copy"},
        {"short-kernels", "overheads/launch"},      {"allocation-in-loop", "overheads/one-off"},
        {"fp32-products", "sgemm/multiply"},
    };
    for (EACH(example, examples, GT_COUNT(examples)))
        if (same_text(example->diagnosis, diagnosis_id)) return example->experiment;
    return "";
}

bool repeats_another(struct groups experiments, const char *experiment) {
    return (same_text(experiment, "reduce/find-max") || same_text(experiment, "reduce/xy-field")) &&
           at_main_size(find_group(experiments, "reduce/sum")).count > 0;
}

// A few experiments are answered by a metric, and not by their times.
const char *answer_by_metric(const struct gt_result *result, const char *experiment) {
    if (same_text(experiment, "overheads/queue")) {
        const double depth = metric_estimate(gt_result_find(result, "overheads/queue/depth"), "queue_depth").value;
        return depth > 0 ? phrase("%s launches fit in the queue", format_number(round(depth))) : NULL;
    }
    if (!same_text(experiment, "overheads/wait")) return NULL;
    const double spin_us = metric_estimate(gt_result_find(result, "overheads/wait/spin"), "wake_up_us").value;
    const double sleep_us = metric_estimate(gt_result_find(result, "overheads/wait/blocking"), "wake_up_us").value;
    if (!(spin_us > 0 && sleep_us > 0)) return NULL;
    return phrase("a wait ends %s late if it spins, and %s if it sleeps", format_time(spin_us), format_time(sleep_us));
}

static const struct {
    const char *title, *meaning;
} columns[] = {
    {"tuned kernel", "our kernel and its size"},
    {"peer", "what NVIDIA's libraries offer for the same work"},
    {"peer's time", "by the same clock"},
    {"lead", "the peer's time over ours"},
    {"queue_depth", "launches that returned before one blocked"},
    {"launched", "kernels launched when the timer stopped"},
    {"finished_at_stop", "those of them that had finished"},
    {"wake_up_us", "wall time of a launch and its wait, beyond the kernel's length"},
    {"threads", "the CPU's threads that shared the work"},
    {"gpu_fill", "the share of the whole GPU's threads that the launch holds at once"},
    {"epochs_run", "epochs before the loop stopped"},
    {"epochs_past_target", "those of them that came after the error was low enough"},
    {"final_rms", "the network's error at the end"},
    {"gpu_time_percent", "share of all GPU time, as the forum's profiler gave it"},
    {"speed_up_before_reboot", "the poster's speed-up after the profiler had crashed"},
    {"speed_up_after_reboot", "the same after a reboot"},
    {"converged", "whether the error reached its target"},
};

const char *explain_suite_column(const char *title) {
    if (explain_column(title)) return explain_column(title);
    for (EACH(column, columns, GT_COUNT(columns)))
        if (same_text(column->title, title)) return column->meaning;
    return NULL;
}

// ---- The tuned kernels against NVIDIA's libraries ----

static const struct library_peer {
    const char *experiment, *ours, *peer, *sizes[5];
} library_peers[] = {
    {"spectrum/resident", "fused", "cufft", {"n=512", "n=1024", "n=512/hop=160/window=hann"}},
    {"spectrum/stream", "pipelined", "batched", {"n=512"}},
    {"sgemm/multiply", "registers", "cublas", {"n=2048"}},
    {"sgemm/multiply", "split-portable", "cublas", {"n=4096"}},
    {"sgemm/multiply", "split", "cublas", {"n=4096", "n=8192"}},
    {"reduce/sum", "tuned", "cub", {"n=4096", "n=1048576", "n=16777216", "n=268435456"}},
    {"reduce/find-max", "tuned", "cub", {"n=4096", "n=1048576", "n=16777216", "n=268435456"}},
};

static void add_peer_row(struct table *table, const struct report *report, size_t run, const struct library_peer *entry,
                         const char *size) {
    const struct gt_case *ours = measured_case(report, run, phrase("%s/%s/%s", entry->experiment, entry->ours, size));
    const struct gt_case *peer = measured_case(report, run, phrase("%s/%s/%s", entry->experiment, entry->peer, size));
    const char *clock = main_clock(ours);
    if (!ours || !has_clock(peer, clock) || !is_undoubted(ours) || !is_undoubted(peer)) return;
    const char *share = describe_share(&report->rates[run], ours);
    add_row(table);
    set_text(table, "tuned kernel", ours->id);
    set_text(table, "run", run_in_table(report, run));
    set_text(table, "clock", clock);
    set_figure(table, "time", describe_value(UNIT_TIME, clock_timing(ours, clock).us));
    set_text(table, "peer", entry->peer);
    set_figure(table, "peer's time", format_time(clock_timing(peer, clock).us.value));
    set_figure(table, "lead", describe_value(UNIT_RATIO, speed_up_by(peer, ours, clock).times));
    set_figure(table, "of limit", share);
    set_text(table, "limit", *share ? ours->limit : NULL);
}

struct table tabulate_peers(const struct report *report) {
    struct table table = {0};
    for (const struct library_peer *entry = library_peers; entry < library_peers + GT_COUNT(library_peers); entry++)
        for (const char *const *size = entry->sizes; *size; size++)
            for (size_t run = 0; run < report->count; run++) add_peer_row(&table, report, run, entry, *size);
    return table;
}
