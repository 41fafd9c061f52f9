// A readback empties the queue, so the GPU idles until the next launch. One in 32 epochs costs little, and trains at
// most 31 epochs too long. A kernel that holds the whole loop would be faster still.
#include "../exercise.h"

static __global__ void train_epoch(const float2 *points, float rate, float *weight, float *rms) {
    const float2 point = points[threadIdx.x];
    const float error = *weight * point.x - point.y;
    float gradient = error * point.x, squares = error * error;
    for (int half = 16; half > 0; half /= 2) {
        gradient += __shfl_down_sync(~0U, gradient, half);
        squares += __shfl_down_sync(~0U, squares, half);
    }
    if (threadIdx.x != 0) return;
    *weight -= rate * gradient / 32;
    *rms = sqrtf(squares / 32);
}

int train(const float2 *points, float rate, float target_rms, float *weight, float *device_rms) {
    constexpr int MAX_EPOCHS = 10000;
    CHECK(cudaMemset(weight, 0, sizeof(float)));
    int epochs = 0;
    for (float rms = INFINITY; rms >= target_rms && epochs < MAX_EPOCHS;) {
        train_epoch<<<1, 32>>>(points, rate, weight, device_rms);
        if (++epochs % 32 == 0) CHECK(cudaMemcpy(&rms, device_rms, sizeof rms, cudaMemcpyDeviceToHost));
    }
    return epochs;
}
