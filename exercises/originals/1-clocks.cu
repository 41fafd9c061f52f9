// Exercise 1. This timer says that every kernel takes a few microseconds. Make it right to within 5%.
#include "../exercise.h"

// Returns the time of one kernel. `launch` queues it on the default stream, and it runs for a millisecond or more.
double time_kernel_us(void (*launch)(void)) {
    constexpr int LAUNCHES = 10;
    const double start_us = now_us();
    for (int i = 0; i < LAUNCHES; i++) launch();
    return (now_us() - start_us) / LAUNCHES;
}
