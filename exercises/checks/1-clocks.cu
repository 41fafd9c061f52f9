// Gives the timer kernels of two known lengths.
#include "check.h"

namespace original {
#include "../originals/1-clocks.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::time_kernel_us) time_kernel_us;

static double length_us;

static void launch(void) {
    launch_spin(length_us);
}

static struct true_reading prepare(int trial) {
    length_us = trial ? 2700 : 1300;
    return true_time_us(launch, cudaStreamLegacy);
}

int main(void) {
    return check_timer({.prepare = prepare,
                        .original = [] { return original::time_kernel_us(launch); },
                        .yours = [] { return time_kernel_us(launch); },
                        .tolerance = 0.05,
                        .unit = " µs"});
}
