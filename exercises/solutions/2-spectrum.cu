// All frames go on one trip, so there are 4 calls in place of 2048. The kernel is the same.
#include "../exercise.h"

#include <cufft.h>

constexpr int FRAMES = 512, N = 512, BINS = N / 2 + 1;

static __global__ void square(const cufftComplex *spectrum, float *power, unsigned count) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) power[i] = spectrum[i].x * spectrum[i].x + spectrum[i].y * spectrum[i].y;
}

void power_spectra(const float *samples, float *power) {
    static cufftHandle plan;
    static float *device_samples, *device_power;
    static cufftComplex *spectrum;
    if (!spectrum) {
        if (cufftPlan1d(&plan, N, CUFFT_R2C, FRAMES)) errx(1, "cufftPlan1d failed");
        CHECK(cudaMalloc(&device_samples, FRAMES * N * sizeof(float)));
        CHECK(cudaMalloc(&spectrum, FRAMES * BINS * sizeof(cufftComplex)));
        CHECK(cudaMalloc(&device_power, FRAMES * BINS * sizeof(float)));
    }
    CHECK(cudaMemcpy(device_samples, samples, FRAMES * N * sizeof(float), cudaMemcpyHostToDevice));
    if (cufftExecR2C(plan, device_samples, spectrum)) errx(1, "cufftExecR2C failed");
    square<<<(FRAMES * BINS + 255) / 256, 256>>>(spectrum, device_power, FRAMES * BINS);
    CHECK(cudaMemcpy(power, device_power, FRAMES * BINS * sizeof(float), cudaMemcpyDeviceToHost));
}
