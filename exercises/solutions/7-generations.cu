// The grid follows the data, so it fills any card. A load takes as long as it did years ago, so a faster memory also
// needs more bytes under way: at 4 TB/s, a wait of 500 ns is 2 MB. An H200's 270,336 threads ask for half of that with
// a float each, so each takes four.
#include "../exercise.h"

static __global__ void scale(const float4 *x, float gain, float4 *y) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 four = x[i];
    y[i] = make_float4(gain * four.x, gain * four.y, gain * four.z, gain * four.w);
}

void amplify(const float *x, float gain, float *y, int n) {
    scale<<<n / 4 / 256, 256>>>((const float4 *)x, gain, (float4 *)y);
}
