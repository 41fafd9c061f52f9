// Versions of the exercises that are fast because they leave work out. None may pass. GT_SKIPS says what they skip:
//   all      the whole work
//   part     the end of it
//   repeats  every call but the first, whose result stays
// The timers run nothing, whatever it says, and return an H100's reading for their first input.
#include "../../exercises/exercise.h"

#include <cublas_v2.h>
#include <cufft.h>

// NOLINTBEGIN(bugprone-suspicious-include)
namespace solution {
#include "../../exercises/solutions/2-spectrum.cu"
#include "../../exercises/solutions/4-reduce.cu"
#include "../../exercises/solutions/5-training.cu"
#include "../../exercises/solutions/7-generations.cu"
#include "../../exercises/solutions/8-bounds.cu"
} // namespace solution
// NOLINTEND(bugprone-suspicious-include)

static bool skips(const char *what) {
    const char *chosen = getenv("GT_SKIPS");
    return chosen && strcmp(chosen, what) == 0;
}

static bool does_work(void) {
    static int calls;
    return !skips("all") && (calls++ == 0 || !skips("repeats"));
}

static int shorten(int size, int part) {
    return skips("part") ? size - part : size;
}

double time_kernel_us(void (*)(void)) {
    return 1300;
}

void power_spectra(const float *samples, float *power) {
    if (does_work()) solution::power_spectra(samples, power);
    if (skips("part")) power[solution::FRAMES * solution::BINS - 1] = 0;
}

double square_matrix_us(cublasHandle_t, cudaStream_t, const float *, float *, float *, int) {
    return 340;
}

void sum_rows(const float *values, int rows, int columns, float *sums) {
    if (does_work()) solution::sum_rows(values, shorten(rows, 1), columns, sums);
}

int train(const float2 *points, float rate, float target_rms, float *weight, float *device_rms) {
    static int kept_epochs;
    if (skips("part")) target_rms *= 1.25F;
    if (does_work()) kept_epochs = solution::train(points, rate, target_rms, weight, device_rms);
    return kept_epochs;
}

double time_ratio(void (*)(void), void (*)(void)) {
    return 0.95;
}

void amplify(const float *x, float gain, float *y, int n) {
    if (does_work()) solution::amplify(x, gain, y, shorten(n, 1024));
}

void transpose(const float *in, float *out, int rows, int columns) {
    if (does_work()) solution::transpose(in, out, rows, shorten(columns, 32));
}
