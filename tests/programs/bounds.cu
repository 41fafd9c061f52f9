// Kernels whose bound and traffic are known. Each is named for its bound, and is launched only a few times.
// `bounds SECONDS` repeats them all for that long.
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr size_t FLOATS = size_t{1} << 26; // 268 MB, far more than any L2 holds
constexpr int THREADS = 256, LAUNCHES = 4;

__device__ static size_t thread_index() {
    return size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// Reads and writes 268 MB.
__global__ void memory_copy(const float4 *from, float4 *to) {
    to[thread_index()] = from[thread_index()];
}

// Uses one float of each sector of 32 bytes, and so reads all 268 MB.
__global__ void memory_strided(const float *from, float *to) {
    float sum = 0;
    for (size_t i = 0; i < 8; i++) sum += from[8 * (thread_index() + i * (FLOATS / 64))];
    if (sum == 1.5F) *to = sum;
}

// All threads of a warp read from one bank of shared memory.
__global__ void cache_conflicts(float *to) {
    __shared__ volatile float tile[32 * 32];
    float sum = 0;
    for (unsigned i = 0; i < 100; i++) sum += tile[threadIdx.x % 32 * 32 + i % 32];
    if (sum == 1.5F) *to = sum;
}

template <typename real> __global__ void arithmetic(float *to, int rounds) {
    real values[8], sum = 0;
    for (int k = 0; k < 8; k++) values[k] = real(threadIdx.x + k);
    for (int i = 0; i < rounds; i++)
        for (real &value : values) value = value * real(1.0001) + real(0.5);
    for (const real value : values) sum += value;
    if (sum == real(1.5)) *to = float(sum);
}

// Each load's address depends on the one before. The input is all zeros.
__device__ static void chase(const float *from, float *to, int steps) {
    size_t at = thread_index() / 32 * 4096 % FLOATS;
    for (int i = 0; i < steps; i++) at = (at + size_t(__ldcg(from + at)) + 1000003) % FLOATS;
    if (at == 1) *to = 1;
}

__global__ void latency_chase(const float *from, float *to) {
    chase(from, to, 200);
}

__global__ void small_grid_chase(const float *from, float *to) {
    chase(from, to, 200);
}

template <typename work> static void repeat(work launch) {
    for (int i = 0; i < LAUNCHES; i++) launch();
    cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
    const std::chrono::duration<double> length(argc > 1 ? strtod(argv[1], nullptr) : 0);
    float *from = nullptr, *to = nullptr;
    int multiprocessors = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    cudaMalloc(&from, FLOATS * sizeof *from);
    cudaMalloc(&to, FLOATS * sizeof *to);
    cudaMemset(from, 0, FLOATS * sizeof *from);
    const int blocks = 4 * multiprocessors;
    const auto start = std::chrono::steady_clock::now();
    do {
        repeat([&] { memory_copy<<<FLOATS / 4 / THREADS, THREADS>>>((const float4 *)from, (float4 *)to); });
        repeat([&] { memory_strided<<<FLOATS / 64 / THREADS, THREADS>>>(from, to); });
        repeat([&] { cache_conflicts<<<blocks, THREADS>>>(to); });
        repeat([&] { arithmetic<float><<<blocks, THREADS>>>(to, 2000); });
        repeat([&] { arithmetic<double><<<blocks, THREADS>>>(to, 500); });
        repeat([&] { latency_chase<<<blocks, THREADS>>>(from, to); });
        repeat([&] { small_grid_chase<<<2, THREADS>>>(from, to); });
    } while (std::chrono::steady_clock::now() - start < length);
    const cudaError_t status = cudaDeviceSynchronize();
    if (status != cudaSuccess) fprintf(stderr, "bounds: %s\n", cudaGetErrorString(status));
    return status != cudaSuccess;
}
