// There are 64 rows, so one launch on 16 threads a row can gain a factor of about 64, which is short of the mark.
#include "check.h"

namespace original {
#include "../originals/4-reduce.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::sum_rows) sum_rows;

constexpr int ROWS = 64, COLUMNS = 16384;
static float *values, *sums;
static unsigned seed;

static void prepare(int trial) {
    seed = trial;
    fill_with_noise(&values, ROWS * COLUMNS, seed);
    fill_with_nan(&sums, ROWS);
}

static double right_sum(unsigned row) {
    double sum = 0;
    for (unsigned i = 0; i < COLUMNS; i++) sum += gt_random(seed, row * COLUMNS + i);
    return sum;
}

int main(int argc, char **argv) {
    return check_speed(argc, argv,
                       {.prepare = prepare,
                        .original = [] { original::sum_rows(values, ROWS, COLUMNS, sums); },
                        .yours = [] { sum_rows(values, ROWS, COLUMNS, sums); },
                        .check_output = [] { expect_values("sums", sums, ROWS, right_sum); },
                        .mark = 100});
}
