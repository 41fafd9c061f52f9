// The two take turns, and each goes first as often as the other, so a drift slows both alike.
#include "../exercise.h"

constexpr int SAMPLES = 20;

static double time_us(void (*launch)(void)) {
    const double start_us = now_us();
    launch();
    CHECK(cudaDeviceSynchronize());
    return now_us() - start_us;
}

double time_ratio(void (*before)(void), void (*after)(void)) {
    double before_us = 0, after_us = 0;
    for (int i = 0; i < SAMPLES; i++) {
        if (i % 2 == 0) before_us += time_us(before);
        after_us += time_us(after);
        if (i % 2 == 1) before_us += time_us(before);
    }
    return after_us / before_us;
}
