// Gives the comparison one change for the better and one for the worse. A real card's drift cannot be ordered, so the
// kernels are made to grow: by a tenth of the logarithm of their count, which is about 10% from the first half of a
// test to the second, however long the test is. gputime's own reading is taken without that.
#include "check.h"

namespace original {
#include "../originals/6-faster.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::time_ratio) time_ratio;

constexpr double LENGTH_US = 500;
static double change, growth;
static int launches;

static void before(void) {
    launch_spin(LENGTH_US * (1 + growth * log(++launches)));
}

static void after(void) {
    launch_spin(change * LENGTH_US * (1 + growth * log(++launches)));
}

static struct true_reading prepare(int trial) {
    change = trial ? 1.04 : 0.95;
    growth = 0;
    const struct true_reading truth = true_ratio(before, after);
    growth = 0.1;
    return truth;
}

static double compare_from_cold(decltype(time_ratio) comparison) {
    launches = 0;
    return comparison(before, after);
}

int main(void) {
    return check_timer({.prepare = prepare,
                        .original = [] { return compare_from_cold(original::time_ratio); },
                        .yours = [] { return compare_from_cold(time_ratio); },
                        .tolerance = 0.02,
                        .unit = ""});
}
