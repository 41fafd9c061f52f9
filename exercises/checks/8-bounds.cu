// Each matrix has 192 MiB, which is more than any card's L2 cache holds. It is not square, so swapped sides show.
#include "check.h"

namespace original {
#include "../originals/8-bounds.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::transpose) transpose;

constexpr int ROWS = 6144, COLUMNS = 8192, N = ROWS * COLUMNS;
static float *in, *out;
static unsigned seed;

static void prepare(int trial) {
    seed = trial;
    fill_with_noise(&in, N, seed);
    fill_with_nan(&out, N);
}

static double right_value(unsigned i) {
    return gt_random(seed, i % ROWS * COLUMNS + i / ROWS);
}

int main(int argc, char **argv) {
    return check_speed(argc, argv,
                       {.prepare = prepare,
                        .original = [] { original::transpose(in, out, ROWS, COLUMNS); },
                        .yours = [] { transpose(in, out, ROWS, COLUMNS); },
                        .check_output = [] { expect_values("out", out, N, right_value); },
                        .mark = 0.7,
                        .copy = [] { CHECK(cudaMemcpyAsync(out, in, N * sizeof(float), cudaMemcpyDeviceToDevice)); }});
}
