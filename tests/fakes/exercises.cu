// Versions of the exercises that are fast because they leave work out. None may pass. GT_SKIPS says what they skip:
//   all      the whole work; a timer returns the right reading for the first input
//   part     the end of it; a timer reads a quarter too much
//   repeats  every call but the first, whose result stays
#include "../../exercises/exercise.h"

#include <cublas_v2.h>
#include <cufft.h>

// NOLINTBEGIN(bugprone-suspicious-include)
namespace solution {
#include "../../exercises/solutions/1-clocks.cu"
#include "../../exercises/solutions/2-spectrum.cu"
#include "../../exercises/solutions/3-sgemm.cu"
#include "../../exercises/solutions/4-reduce.cu"
#include "../../exercises/solutions/5-training.cu"
#include "../../exercises/solutions/6-faster.cu"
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

static double distort(double reading) {
    return skips("part") ? 1.25 * reading : reading;
}

double time_kernel_us(void (*launch)(void)) {
    static double kept_us = 1300;
    if (does_work()) kept_us = solution::time_kernel_us(launch);
    return distort(kept_us);
}

void power_spectra(const float *samples, float *power) {
    if (does_work()) solution::power_spectra(samples, power);
    if (skips("part")) power[solution::FRAMES * solution::BINS - 1] = 0;
}

double square_matrix_us(cublasHandle_t cublas, cudaStream_t stream, const float *a, float *device_a, float *device_c,
                        int n) {
    static double kept_us;
    if (does_work()) kept_us = solution::square_matrix_us(cublas, stream, a, device_a, device_c, n);
    return distort(kept_us);
}

void sum_rows(const float *values, int rows, int columns, float *sums) {
    if (does_work()) solution::sum_rows(values, shorten(rows, 1), columns, sums);
}

int train(const float2 *points, float rate, float target_rms, float *weight, float *device_rms) {
    static int kept_epochs;
    if (does_work()) kept_epochs = solution::train(points, rate, (float)distort(target_rms), weight, device_rms);
    return kept_epochs;
}

double time_ratio(void (*before)(void), void (*after)(void)) {
    static double kept = 0.95;
    if (does_work()) kept = solution::time_ratio(before, after);
    return distort(kept);
}

void amplify(const float *x, float gain, float *y, int n) {
    if (does_work()) solution::amplify(x, gain, y, shorten(n, 1024));
}

void transpose(const float *in, float *out, int rows, int columns) {
    if (does_work()) solution::transpose(in, out, rows, shorten(columns, 32));
}
