// The spectrum's kernels and variants at awkward sizes, hops and frame counts, with every frame checked.
#include "shared/gpu_toolbox.h"
#include "spectrum/kernels.h"
#include "spectrum/spectrum.h"
#include "support/trial.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

static size_t wanted_frames;

static void set_up_frames(void *state) {
    set_up_host_to_host(state);
    ((struct spectrum *)state)->frames = wanted_frames;
}

static void check_every_frame(void *state) {
    gt_check("the power", spectrum_error(state, wanted_frames), SPECTRUM_TOLERANCE);
}

static struct verdict transform(int n, int hop, bool hann, size_t frames, struct gt_variant variant) {
    char id[64];
    snprintf(id, sizeof id, "s/frames=%zu/n=%d/hop=%d%s", frames, n, hop, hann ? "/window=hann" : "");
    wanted_frames = frames;
    return run_quick_trial(
        (struct trial){id, sizeof(struct spectrum), set_up_frames, variant, NULL, check_every_frame});
}

static void the_fused_kernel_is_right_at_every_size(void **unused) {
    (void)unused;
    const struct gt_variant fused = {.setup = set_up_resident_fused, .run = spectrum_resident};
    for (int n = 4096; n >= 64; n /= 2) {
        assert_passes(transform(n, n, false, 1, fused));
        assert_passes(transform(n, n, false, 67, fused));
        assert_passes(transform(n, 160, true, 35, fused));
        assert_passes(transform(n, 161, true, 35, fused));
        assert_passes(transform(n, 1, false, 3, fused));
    }
}

// Silence, a constant, the highest frequency and a lone click, from an address that is not a multiple of 8 bytes.
static void transform_extremes(void *unused) {
    (void)unused;
    for (int n = 64; n <= 4096; n *= 2) {
        struct spectrum s = {.framing = {n, n, false}, .frames = 4};
        float *buffer = gt_host_memory(sample_bytes(&s, 4) + sizeof(float)), *samples = buffer + 1;
        for (int i = 0; i < n; i++) {
            samples[n + i] = -1;
            samples[2 * n + i] = i % 2 ? 1 : -1;
        }
        samples[4 * n - 1] = 32768;
        const float *on_device = device_copy(buffer, sample_bytes(&s, 4) + sizeof(float));
        s.samples = samples;
        s.power = gt_pinned_memory(power_bytes(&s, 4));
        memset(s.power, 0xff, power_bytes(&s, 4));
        launch_fused_spectrum(on_device + 1, NULL, &s.framing, 4, s.power, gt_stream());
        GT_CUDA(cudaDeviceSynchronize());
        gt_check("the power", spectrum_error(&s, 4), SPECTRUM_TOLERANCE);
    }
}

static void the_fused_kernel_is_right_on_extreme_frames(void **unused) {
    (void)unused;
    assert_passes(run_on_gpu(transform_extremes));
}

static void every_variant_takes_any_size(void **unused) {
    (void)unused;
    const struct gt_variant variants[] = {{.setup = set_up_per_frame, .run = spectrum_per_frame},
                                          {.setup = set_up_per_frame_pinned, .run = spectrum_per_frame_pinned},
                                          {.setup = set_up_batched, .run = spectrum_batched},
                                          {.setup = set_up_pipelined, .run = spectrum_pipelined},
                                          {.setup = set_up_resident_cufft, .run = spectrum_resident}};
    for (size_t i = 0; i < GT_COUNT(variants); i++) {
        assert_passes(transform(512, 512, false, 5, variants[i]));
        assert_passes(transform(400, 161, true, 5, variants[i]));
        assert_passes(transform(401, 401, false, 5, variants[i]));
        assert_passes(transform(2, 7, false, 1, variants[i]));
    }
}

static void set_up_small_chunks(void *state) {
    set_up_pipelined(state);
    ((struct spectrum *)state)->chunk_frames = 64;
}

// Every lane is used twice, and the last chunk is partial.
static void the_pipeline_joins_its_chunks(void **unused) {
    (void)unused;
    const struct gt_variant pipelined = {.setup = set_up_small_chunks, .run = spectrum_pipelined};
    assert_passes(transform(512, 512, false, 9 * 64 + 5, pipelined));
    assert_passes(transform(256, 161, true, 9 * 64 + 5, pipelined));
    assert_passes(transform(400, 400, false, 9 * 64 + 5, pipelined));
    assert_passes(transform(400, 160, true, 9 * 64 + 5, pipelined));
}

static void a_kernel_that_never_ran_fails(void **unused) {
    (void)unused;
    const struct gt_variant idle = {.setup = set_up_resident_fused, .run = do_nothing};
    assert_fails_with(transform(512, 512, false, 5, idle), "nan");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fused_kernel_is_right_at_every_size),
        cmocka_unit_test(the_fused_kernel_is_right_on_extreme_frames),
        cmocka_unit_test(every_variant_takes_any_size),
        cmocka_unit_test(the_pipeline_joins_its_chunks),
        cmocka_unit_test(a_kernel_that_never_ran_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
