// Exercise 5. An epoch is short, and the loop is slow. Make it twice as fast.
#include "../exercise.h"

// One step of gradient descent for y = weight × x, on 32 points. `rms` gets the error that the step started with.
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

// Trains from a weight of 0 until the error is below `target_rms`, and returns the number of epochs. It may go on for
// up to 100 epochs more than it needs. The pointers are to the GPU's memory.
int train(const float2 *points, float rate, float target_rms, float *weight, float *device_rms) {
    constexpr int MAX_EPOCHS = 10000;
    CHECK(cudaMemset(weight, 0, sizeof(float)));
    int epochs = 0;
    for (float rms = INFINITY; rms >= target_rms && epochs < MAX_EPOCHS;) {
        train_epoch<<<1, 32>>>(points, rate, weight, device_rms);
        epochs++;
        CHECK(cudaMemcpy(&rms, device_rms, sizeof rms, cudaMemcpyDeviceToHost));
    }
    return epochs;
}
