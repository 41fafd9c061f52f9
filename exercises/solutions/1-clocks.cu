// A launch only queues its kernel, so the timer has to wait for the GPU before it stops.
#include "../exercise.h"

double time_kernel_us(void (*launch)(void)) {
    constexpr int LAUNCHES = 10;
    CHECK(cudaDeviceSynchronize()); // so that no earlier work runs into the timer
    const double start_us = now_us();
    for (int i = 0; i < LAUNCHES; i++) launch();
    CHECK(cudaDeviceSynchronize());
    return (now_us() - start_us) / LAUNCHES;
}
