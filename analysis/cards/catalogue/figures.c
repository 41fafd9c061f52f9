// The table of a card's figures, and the figures that a run gives.
#include "cards/catalogue/figures.h"

#include "render/numbers.h"
#include "result/json.h"
#include "util/text.h"

#include <stdlib.h>

static const char *format_plain(double value) {
    return isnan(value) ? "" : phrase("%.4g", value);
}

static const char *format_capability(double value) {
    return isnan(value) ? "" : phrase("%.1f", value);
}

static const char *format_watts(double watts) {
    return isnan(watts) ? "" : phrase("%.0f W", watts);
}

static const char *format_mhz(double mhz) {
    return isnan(mhz) ? "" : phrase("%s MHz", format_number(mhz));
}

static const char *format_latency(double latency_us) {
    return isnan(latency_us) ? "" : phrase("%.3g ns", 1000 * latency_us);
}

const struct figure_kind figure_kinds[] = {
    [FIGURE_YEAR] = {"year", "year", 1, format_plain},
    [FIGURE_CAPABILITY] = {"compute_capability", "compute capability", 1, format_capability},
    [FIGURE_MULTIPROCESSORS] = {"multiprocessors", "multiprocessors", 1, format_plain},
    [FIGURE_CLOCK_MHZ] = {"clock_mhz", "highest clock", 1, format_mhz},
    [FIGURE_POWER_W] = {"power_w", "power", 1, format_watts},
    [FIGURE_MEMORY] = {"memory_gib", "memory", 0x1p30, format_size},
    [FIGURE_PCIE] = {"pcie_generation", "PCIe generation", 1, format_plain},
    [FIGURE_L1] = {"l1_kib", "L1 size", 0x1p10, format_size},
    [FIGURE_L2] = {"l2_mib", "L2 size", 0x1p20, format_size},
    [FIGURE_L1_LATENCY] = {"l1_latency_ns", "L1 latency", 1e-3, format_latency},
    [FIGURE_L2_LATENCY] = {"l2_latency_ns", "L2 latency", 1e-3, format_latency},
    [FIGURE_MEMORY_LATENCY] = {"memory_latency_ns", "memory latency", 1e-3, format_latency},
    [FIGURE_L2_READ] = {"l2_read_gb_per_s", "L2 read", 1e9, format_byte_rate},
    [FIGURE_READ] = {"read_gb_per_s", "memory read", 1e9, format_byte_rate},
    [FIGURE_COPY] = {"copy_gb_per_s", "memory copy", 1e9, format_byte_rate},
    [FIGURE_FP64] = {"fp64_tflops", "FP64", 1e12, format_flop_rate},
    [FIGURE_FP32] = {"fp32_tflops", "FP32", 1e12, format_flop_rate},
    [FIGURE_TF32] = {"tf32_tflops", "TF32", 1e12, format_flop_rate},
    [FIGURE_FP16] = {"fp16_tflops", "FP16", 1e12, format_flop_rate},
    [FIGURE_BF16] = {"bf16_tflops", "BF16", 1e12, format_flop_rate},
    [FIGURE_FP8] = {"fp8_tflops", "FP8", 1e12, format_flop_rate},
    [FIGURE_INT8] = {"int8_tflops", "INT8", 1e12, format_flop_rate},
    [FIGURE_LOAD_MEMORY] = {"load_gb_per_s", "memory under load", 1e9, format_byte_rate},
    [FIGURE_LOAD_FP32] = {"load_fp32_tflops", "FP32 under load", 1e12, format_flop_rate},
    [FIGURE_LOAD_BF16] = {"load_bf16_tflops", "BF16 under load", 1e12, format_flop_rate},
    [FIGURE_UPLOAD] = {"upload_gb_per_s", "upload", 1e9, format_byte_rate},
    [FIGURE_DOWNLOAD] = {"download_gb_per_s", "download", 1e9, format_byte_rate},
    [FIGURE_LAUNCH] = {"launch_us", "launch", 1, format_time},
    [FIGURE_SHORTEST_KERNEL] = {"shortest_kernel_us", "shortest product", 1, format_time},
    [FIGURE_SPREAD] = {"spread", "spread of predictions", 1, format_plain},
};

const char *const origin_names[] = {
    [ORIGIN_GPUTIME] = "gputime",
    [ORIGIN_OTHERS] = "others",
    [ORIGIN_SHEET] = "data sheet",
};

struct known_card *new_known_card(const char *name, const char *title) {
    struct known_card *card = pooled_array(1, sizeof *card);
    card->name = name;
    card->title = title;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++)
            card->figures[figure][origin] = (struct sourced){NAN, NULL, origin};
    return card;
}

void add_figure(struct known_card *card, enum figure figure, struct sourced sourced) {
    struct sourced *place = &card->figures[figure][sourced.origin];
    if (!place->source && sourced.value > 0 && isfinite(sourced.value)) *place = sourced;
}

void add_missing_figures(struct known_card *card, const struct known_card *from) {
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        for (EACH(sourced, from->figures[figure], ORIGIN_COUNT)) add_figure(card, figure, *sourced);
}

struct sourced best_figure(const struct known_card *card, enum figure figure) {
    enum origin origin = 0;
    while (origin < ORIGIN_SHEET && !card->figures[figure][origin].source) origin++;
    return card->figures[figure][origin];
}

double value_of(const struct known_card *card, enum figure figure) {
    return best_figure(card, figure).value;
}

enum figure under_load(enum figure burst) {
    if (burst == FIGURE_READ || burst == FIGURE_COPY) return FIGURE_LOAD_MEMORY;
    return burst == FIGURE_FP32 ? FIGURE_LOAD_FP32 : burst == FIGURE_BF16 ? FIGURE_LOAD_BF16 : FIGURE_COUNT;
}

struct sourced best_rate(const struct known_card *card, enum figure burst) {
    const struct sourced best = best_figure(card, burst);
    const enum figure load = under_load(burst);
    return best.origin == ORIGIN_SHEET && load < FIGURE_COUNT && value_of(card, load) > 0 ? best_figure(card, load)
                                                                                          : best;
}

enum figure figure_of_resource(enum resource resource) {
    static const enum figure figures[RESOURCE_COUNT + 1] = {
        [RESOURCE_READ] = FIGURE_READ,         [RESOURCE_COPY] = FIGURE_COPY,        [RESOURCE_FP64] = FIGURE_FP64,
        [RESOURCE_FP32] = FIGURE_FP32,         [RESOURCE_TF32] = FIGURE_TF32,        [RESOURCE_BF16] = FIGURE_BF16,
        [RESOURCE_FP8] = FIGURE_FP8,           [RESOURCE_INT8] = FIGURE_INT8,        [RESOURCE_UPLOAD] = FIGURE_UPLOAD,
        [RESOURCE_DOWNLOAD] = FIGURE_DOWNLOAD, [RESOURCE_ROUNDTRIP] = FIGURE_LAUNCH, [RESOURCE_COUNT] = FIGURE_COUNT,
    };
    return figures[resource];
}

// ---- From a run ----

static void add_properties(struct known_card *card, const struct run *run) {
    static const char *const keys[FIGURE_COUNT] = {
        [FIGURE_MULTIPROCESSORS] = "multiprocessors",
        [FIGURE_CLOCK_MHZ] = "sm_clock_max_mhz",
        [FIGURE_POWER_W] = "power_limit_w",
        [FIGURE_MEMORY] = "memory_bytes",
        [FIGURE_PCIE] = "link_generation",
        [FIGURE_L2] = "l2_bytes",
        [FIGURE_READ] = "peak_memory_bytes_per_s",
        [FIGURE_FP32] = "peak_fp32_flops",
    };
    const char *source = phrase("the device's properties in the run %s", run->name);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (!keys[figure]) continue;
        const double value = gt_json_get_number(run->result.machine, keys[figure]);
        add_figure(card, figure, (struct sourced){value, source, ORIGIN_SHEET});
    }
    const char *capability = machine_text(&run->result, "compute_capability");
    if (capability)
        add_figure(card, FIGURE_CAPABILITY, (struct sourced){strtod(capability, NULL), source, ORIGIN_SHEET});
}

static void add_measurements(struct known_card *card, const struct run *run) {
    const struct card measured = card_of(&run->result);
    double values[FIGURE_COUNT + 1] = {[FIGURE_MEMORY_LATENCY] = measured.memory_latency_us};
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        values[figure_of_resource(resource)] = measured.capacities[resource].per_s;
    values[FIGURE_LAUNCH] = 1e6 / values[FIGURE_LAUNCH];
    for (EACH(cache, measured.caches, measured.cache_count)) {
        if (same_text(cache->name, "L1")) {
            values[FIGURE_L1_LATENCY] = cache->latency_us;
        } else if (values[FIGURE_L2_LATENCY] == 0) { // where L2 is split, its near half comes first
            values[FIGURE_L2_LATENCY] = cache->latency_us;
            values[FIGURE_L2_READ] = cache->bytes_per_s;
        }
    }
    // The slowest load of a resource counts, since inputs such as zeros draw less power than real ones.
    for (EACH(load, measured.loads, measured.load_count)) {
        double *value = &values[under_load(figure_of_resource(resource_of(load->entry)))];
        if (*value == 0 || load->per_s < *value) *value = load->per_s;
    }
    const char *source = phrase("the run %s: %s", run->name, describe_run(&run->result));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        add_figure(card, figure, (struct sourced){values[figure], source, ORIGIN_GPUTIME});
}

struct known_card *card_from_run(const struct run *run) {
    const char *gpu = machine_text(&run->result, "gpu");
    if (!gpu) return NULL;
    struct known_card *card = new_known_card(run->name, skip_prefix(gpu, "NVIDIA "));
    APPEND(card->devices, card->device_count, gpu);
    add_properties(card, run);
    add_measurements(card, run);
    return card;
}

bool has_own_measurements(const struct known_card *card) {
    for (enum figure figure = FIGURE_L1_LATENCY; figure <= FIGURE_LOAD_BF16; figure++)
        if (card->figures[figure][ORIGIN_GPUTIME].source) return true;
    return false;
}
