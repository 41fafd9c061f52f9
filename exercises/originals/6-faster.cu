// Exercise 6. This comparison calls a change slower when it is faster. Make it right to within 2%.
#include "../exercise.h"

constexpr int SAMPLES = 20;

static double time_us(void (*launch)(void)) {
    const double start_us = now_us();
    launch();
    CHECK(cudaDeviceSynchronize());
    return now_us() - start_us;
}

// Returns the time of `after` over that of `before`. Each queues one kernel. Like a card that is warming up, the
// kernels get slower as the test goes on.
double time_ratio(void (*before)(void), void (*after)(void)) {
    double before_us = 0, after_us = 0;
    for (int i = 0; i < SAMPLES; i++) before_us += time_us(before);
    for (int i = 0; i < SAMPLES; i++) after_us += time_us(after);
    return after_us / before_us;
}
