// Lesson 8: four rungs of the suite's matrix product; then three kernels, each doing the same work in a way that suits
// a warp and in a way that does not.
//   nvcc -O2 -arch=native -Icommon -Ibenchmarks docs/lessons/8-bounds.cu -o /tmp/8-bounds && /tmp/8-bounds
#include "sgemm/sgemm.h"
#include "shared/device.cuh"

#include <err.h>
#include <stdio.h>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "sgemm/coalesced.cu"
#include "sgemm/naive.cu"
#include "sgemm/tiled.cu"
namespace top { // its TILE is another size
#include "sgemm/registers.cu"
}
// NOLINTEND(bugprone-suspicious-include)

#define CHECK(call) check(call, #call)
static void check(cudaError_t status, const char *call) {
    if (status != cudaSuccess) errx(1, "%s: %s", call, cudaGetErrorString(status));
}

constexpr unsigned N = 2048, SIDE = 8192, THREADS = 256, SOME_THREADS = 1 << 20, STEPS = 1024, LAUNCHES = 5;
static float *values, *results;

// Doubles a matrix. Neighbouring threads take neighbours in a row, or in a column.
template <bool BY_COLUMNS> static __global__ void double_matrix(const float *in, float *out) {
    const unsigned thread = blockIdx.x * THREADS + threadIdx.x;
    const unsigned i = BY_COLUMNS ? thread % SIDE * SIDE + thread / SIDE : thread;
    out[i] = 2 * in[i];
}

// Each thread of a warp adds up a row of its own in shared memory. The rows start WIDTH floats apart.
template <unsigned WIDTH> static __global__ void add_shared_rows(const float *in, float *out) {
    __shared__ volatile float tile[32][WIDTH]; // volatile, or the compiler would keep a row in registers
    for (unsigned i = threadIdx.x; i < 32 * 32; i += THREADS) tile[i / 32][i % 32] = in[i];
    __syncthreads();
    float sum = 0;
    for (unsigned step = 0; step < STEPS; step++) sum += tile[threadIdx.x % 32][step % 32];
    out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

// Half of the threads take each branch. They change sides after every GROUP threads.
template <unsigned GROUP> static __global__ void take_branches(const float *in, float *out) {
    const unsigned thread = blockIdx.x * THREADS + threadIdx.x;
    float x = in[thread];
    if (thread / GROUP % 2)
        for (unsigned step = 0; step < 4 * STEPS; step++) x = x * 0.5F + 2;
    else
        for (unsigned step = 0; step < 4 * STEPS; step++) x = x * x - 1;
    out[thread] = x;
}

static __global__ void fill_with_ones(float *out) {
    out[blockIdx.x * THREADS + threadIdx.x] = 1;
}

// Times a launch that writes `count` results, and checks the first and the last.
template <typename Launch> static double time_us(Launch launch, unsigned count, float first, float last) {
    cudaEvent_t start, stop;
    float elapsed_ms, ends[2];
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaMemset(results, 0xff, count * sizeof(float)));
    launch(); // warm-up
    CHECK(cudaEventRecord(start));
    for (unsigned i = 0; i < LAUNCHES; i++) launch();
    CHECK(cudaEventRecord(stop));
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(&ends[0], results, sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&ends[1], results + count - 1, sizeof(float), cudaMemcpyDeviceToHost));
    if (ends[0] != first || ends[1] != last) errx(1, "wrong result: it runs from %g to %g", ends[0], ends[1]);
    CHECK(cudaEventElapsedTime(&elapsed_ms, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return elapsed_ms * 1000 / LAUNCHES;
}

static void climb(const char *label, decltype(launch_naive) multiply) {
    const double multiply_us = time_us([=] { multiply(values, values + N * N, results, N, NULL); }, N * N, N, N);
    printf("%-10s %10.0f %9.1f\n", label, multiply_us, 2.0 * N * N * N / multiply_us / 1e6);
}

using kernel = void (*)(const float *, float *);
static void compare(const char *label, kernel right, kernel wrong, unsigned count, float first, float last) {
    const double right_us = time_us([=] { right<<<count / THREADS, THREADS>>>(values, results); }, count, first, last);
    const double wrong_us = time_us([=] { wrong<<<count / THREADS, THREADS>>>(values, results); }, count, first, last);
    printf("%-18s %21.0f %18.0f %6.1fx\n", label, right_us, wrong_us, wrong_us / right_us);
}

int main(void) {
    const cudaError_t status = cudaSetDevice(0);
    if (status) errx(1, "no usable GPU (%s). 8-bounds.md works without one.", cudaGetErrorString(status));
    CHECK(cudaMalloc(&values, sizeof(float) * SIDE * SIDE));
    CHECK(cudaMalloc(&results, sizeof(float) * SIDE * SIDE));
    fill_with_ones<<<SIDE * SIDE / THREADS, THREADS>>>(values);

    printf("rung         time, us   TFLOP/s\n");
    climb("naive", launch_naive);
    climb("coalesced", launch_coalesced);
    climb("tiled", launch_tiled);
    climb("registers", top::launch_registers);

    printf("\nmistake              without, us (right)   with, us (wrong)    cost\n");
    compare("uncoalesced access", double_matrix<false>, double_matrix<true>, SIDE * SIDE, 2, 2);
    compare("bank conflicts", add_shared_rows<33>, add_shared_rows<32>, SOME_THREADS, STEPS, STEPS);
    compare("divergence", take_branches<32>, take_branches<1>, SOME_THREADS, -1, 4);
}
