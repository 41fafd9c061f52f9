// Exercise 7. This grid has a block for each multiprocessor of a Tesla C1060, so a larger card gains nothing. Make it
// reach 80% of the rate at which your card copies memory.
#include "../exercise.h"

static __global__ void scale(const float *x, float gain, float *y, unsigned n) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = gain * x[i];
}

// y = gain × x. Both arrays come from cudaMalloc, and n is a multiple of 4096.
void amplify(const float *x, float gain, float *y, int n) {
    scale<<<30, 128>>>(x, gain, y, n);
}
