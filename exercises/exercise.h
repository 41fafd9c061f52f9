// What every exercise may use.
#pragma once

#include <err.h>
#include <time.h>

#define CHECK(call) check_cuda(call, #call)
static inline void check_cuda(cudaError_t status, const char *call) {
    if (status != cudaSuccess) errx(1, "%s: %s", call, cudaGetErrorString(status));
}

static inline double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}
