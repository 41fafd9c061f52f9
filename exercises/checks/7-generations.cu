// Each array has 192 MiB, which is more than any card's L2 cache holds.
#include "check.h"

namespace original {
#include "../originals/7-generations.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::amplify) amplify;

constexpr int N = 48 << 20;
static float *x, *y, gain;
static unsigned seed;

static void prepare(int trial) {
    seed = trial;
    gain = trial ? 0.7F : 3;
    fill_with_noise(&x, N, seed);
    fill_with_nan(&y, N);
}

static double right_value(unsigned i) {
    return gain * gt_random(seed, i);
}

int main(int argc, char **argv) {
    return check_speed(argc, argv,
                       {.prepare = prepare,
                        .original = [] { original::amplify(x, gain, y, N); },
                        .yours = [] { amplify(x, gain, y, N); },
                        .check_output = [] { expect_values("y", y, N, right_value); },
                        .mark = 0.8,
                        .copy = [] { CHECK(cudaMemcpyAsync(y, x, N * sizeof(float), cudaMemcpyDeviceToDevice)); }});
}
