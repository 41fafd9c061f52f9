// Exercise 2. The GPU is idle for most of this loop. Make it 10 times as fast.
#include "../exercise.h"

#include <cufft.h>

constexpr int FRAMES = 512, N = 512, BINS = N / 2 + 1;

static __global__ void square(const cufftComplex *spectrum, float *power, unsigned count) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) power[i] = spectrum[i].x * spectrum[i].x + spectrum[i].y * spectrum[i].y;
}

// Turns each frame of N samples into BINS values of power. Both arrays are in the host's ordinary memory.
void power_spectra(const float *samples, float *power) {
    static cufftHandle plan;
    static float *device_samples, *device_power;
    static cufftComplex *spectrum;
    if (!spectrum) { // the first call, which is not timed
        if (cufftPlan1d(&plan, N, CUFFT_R2C, 1)) errx(1, "cufftPlan1d failed");
        CHECK(cudaMalloc(&device_samples, N * sizeof(float)));
        CHECK(cudaMalloc(&spectrum, BINS * sizeof(cufftComplex)));
        CHECK(cudaMalloc(&device_power, BINS * sizeof(float)));
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        CHECK(cudaMemcpy(device_samples, samples + frame * N, N * sizeof(float), cudaMemcpyHostToDevice));
        if (cufftExecR2C(plan, device_samples, spectrum)) errx(1, "cufftExecR2C failed");
        square<<<(BINS + 255) / 256, 256>>>(spectrum, device_power, BINS);
        CHECK(cudaMemcpy(power + frame * BINS, device_power, BINS * sizeof(float), cudaMemcpyDeviceToHost));
    }
}
