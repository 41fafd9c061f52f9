// A frame is two clicks, of heights a and b and d samples apart. Its power in bin k is a² + b² + 2ab cos(2πkd / N).
#include "check.h"

#include <cufft.h>

namespace original {
#include "../originals/2-spectrum.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::power_spectra) power_spectra;
using original::BINS, original::FRAMES, original::N;

static float samples[FRAMES * N], power[FRAMES * BINS];

static unsigned distance_in(unsigned frame) {
    return 1 + frame % (N - 1);
}

static void prepare(int trial) {
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        samples[frame * N] = 2 + gt_random(trial, 2 * frame);
        samples[frame * N + distance_in(frame)] = gt_random(trial, 2 * frame + 1);
    }
    memset(power, 0xff, sizeof power);
}

static double right_power(unsigned i) {
    const unsigned frame = i / BINS, bin = i % BINS, distance = distance_in(frame);
    const double a = samples[frame * N], b = samples[frame * N + distance];
    return a * a + b * b + 2 * a * b * cos(2 * M_PI * bin * distance / N);
}

int main(int argc, char **argv) {
    return check_speed(argc, argv,
                       {.prepare = prepare,
                        .original = [] { original::power_spectra(samples, power); },
                        .yours = [] { power_spectra(samples, power); },
                        .check_output = [] { expect_values("power", power, FRAMES * BINS, right_power); },
                        .mark = 10});
}
