// Declares the spectrum benchmark, which reruns the forum thread on a power spectrum taken frame by frame. Its variants
// go from four calls a frame to one kernel that runs at the memory's speed.
#include "helpers/save.h"
#include "spectrum.h"

#include <errno.h>
#include <stdio.h>

static long long chosen_size, chosen_hop;
static int chosen_window;
static const char *save_path;

static const struct gt_option options[] = {
    {"input", GT_OPTION_TEXT, &audio_path, "AUDIO", "an audio file, in place of synthetic speech", 0, 0},
    {"fft-size", GT_OPTION_INTEGER, &chosen_size, "N", "only this frame length; --save's default is 512", 2, 1 << 20},
    {"hop", GT_OPTION_INTEGER, &chosen_hop, "N", "samples from one frame to the next (the FFT size)", 1, 1 << 20},
    {"window", GT_OPTION_CHOICE, &chosen_window, "none|hann", "the window on each frame (none)", 0, 0},
    {"save", GT_OPTION_TEXT, &save_path, "POWER.npy", "write the spectrum for NumPy, and time nothing", 0, 0},
    {0},
};

static const struct gt_experiment stream = {
    .name = "stream",
    .question = "How long from samples on the host to power on the host?",
    .baseline = "per-frame",
    .state_bytes = sizeof(struct spectrum),
    .setup = set_up_host_to_host,
    .check = check_spectrum,
};
static const struct gt_variant stream_variants[] = {
    {"cpu", "GSL's FFT on one core", set_up_cpu, spectrum_on_cpu, run_briefly, .flags = GT_CPU},
    {"per-frame", "the forum's loop", GT_GPU(set_up_per_frame), GT_GPU(spectrum_per_frame), run_briefly,
     .flags = GT_NO_GATE | GT_PROFILE},
    {"per-frame-pinned", "the same calls, queued on pinned memory", GT_GPU(set_up_per_frame_pinned),
     GT_GPU(spectrum_per_frame_pinned), run_briefly, .flags = GT_NO_GATE | GT_LINK_BOUND},
    {"batched", "all frames at once, on pinned memory", GT_GPU(set_up_batched), GT_GPU(spectrum_batched),
     .flags = GT_NO_GATE},
    {"pipelined", "one kernel, overlapped pinned copies", GT_GPU(set_up_pipelined), GT_GPU(spectrum_pipelined),
     .flags = GT_NO_GATE | GT_PROFILE | GT_LINK_BOUND, .revision = 1},
};

static const struct gt_experiment resident = {
    .name = "resident",
    .question = "How long when the samples are on the GPU already?",
    .baseline = "cufft",
    .main_clock = "gated",
    .state_bytes = sizeof(struct spectrum),
    .setup = set_up_on_device,
    .check = check_spectrum,
};
static const struct gt_variant resident_variants[] = {
    {"cufft", "batched cuFFT, then a power kernel", GT_GPU(set_up_resident_cufft), GT_GPU(spectrum_resident),
     .flags = GT_FLUSH_L2},
    {"fused", "window, FFT and power in one kernel", GT_GPU(set_up_resident_fused), GT_GPU(spectrum_resident),
     .flags = GT_FLUSH_L2, .revision = 1},
};

static struct framing chosen_framing(int fft_size) {
    return (struct framing){fft_size, chosen_hop ? (int)chosen_hop : fft_size, chosen_window == 1};
}

// The forum's way and the best one take turns at the main size.
static void declare_each(const struct gt_experiment *experiment, const struct gt_variant *variants, size_t count,
                         struct framing framing) {
    char hop[32] = "";
    if (framing.hop != framing.fft_size) snprintf(hop, sizeof hop, "/hop=%d", framing.hop);
    const bool is_main_size = framing.fft_size == 512 && (framing.hop == 512 || chosen_hop);
    for (const struct gt_variant *v = variants; v < variants + count; v++) {
        const bool takes_turns = is_main_size && (experiment == &resident || v->flags & GT_PROFILE);
        // Tracing the forum's loop takes five seconds, and a part of it gives the same means for each call.
        const bool is_traced_briefly =
            v->warm_up && v->flags & GT_PROFILE && !chosen_size && gt_chosen_preset() == GT_DEFAULT;
        gt_add(experiment, v, (takes_turns ? GT_IN_TURNS : 0) | (is_traced_briefly ? GT_PROFILE_BRIEFLY : 0),
               "n=%d%s%s", framing.fft_size, hop, framing.hann ? "/window=hann" : "");
    }
}

static void declare_stream(struct framing framing) {
    declare_each(&stream, stream_variants, GT_COUNT(stream_variants), framing);
}

static void declare_resident(struct framing framing) {
    declare_each(&resident, resident_variants, GT_COUNT(resident_variants), framing);
}

static void declare(void) {
    // An FFT takes as long whatever the signal is.
    gt_show(&stream, (struct gt_view){GT_ANY_INPUT, "check-error", .main_size = "n=512", .more_sizes = "n=1024"});
    gt_show(&resident, (struct gt_view){GT_ANY_INPUT, "check-error", .main_size = "n=512"});
    if (chosen_size) {
        declare_stream(chosen_framing((int)chosen_size));
        declare_resident(chosen_framing((int)chosen_size));
        return;
    }
    declare_stream(chosen_framing(512));
    declare_stream(chosen_framing(1024));
    const bool quick = gt_chosen_preset() == GT_QUICK;
    for (int n = quick ? 512 : 64; n <= (quick ? 1024 : 4096); n *= 2) declare_resident(chosen_framing(n));
    if (quick || chosen_hop || chosen_window) return;

    // As speech is usually framed: 10 ms apart at 16 kHz. An odd hop leaves frames unaligned.
    for (int hop = 160; hop <= 161; hop++)
        for (int n = 64; n <= 4096; n *= 2)
            if (n == 512 || gt_chosen_preset() == GT_FULL) declare_resident((struct framing){n, hop, true});
}

// ---- --save ----

static void transform_chunk(void *context, const float *samples, size_t frame_count, float *power) {
    struct spectrum *s = context;
    s->samples = samples;
    s->power = power;
    s->frames = frame_count;
    void (*const on_gpu)(void *state) = GT_GPU(spectrum_pipelined_and_wait);
    (s->lanes && on_gpu ? on_gpu : spectrum_on_cpu)(s);
}

static int save(void) {
    if (!save_path) return -1;
    struct spectrum s = {.framing = chosen_framing(chosen_size ? (int)chosen_size : 512)};
    s.window = make_window(&s.framing);
    s.frames = save_chunk_frames(&s.framing);
    void (*const prepare_gpu)(struct spectrum *) = GT_GPU(prepare_pipeline);
    (prepare_gpu && gt_start_gpu() ? prepare_gpu : prepare_cpu_transform)(&s);

    struct error error;
    const int status =
        save_spectrum(audio_path, save_path, &s.framing, planned_frames(&s.framing), transform_chunk, &s, &error);
    if (status != SAVED) print_line(stderr, "%s: %s", program_invocation_short_name, error.message);
    return status;
}

int main(int argc, char **argv) {
    static const struct gt_benchmark spectrum = {
        .name = "spectrum",
        .summary = "The power spectrum of a signal, from the forum's per-frame loop to a fused, pipelined kernel.",
        .options = options,
        .declare = declare,
        .check_input = check_audio,
        .run_instead = save,
    };
    return gt_main(argc, argv, &spectrum);
}
