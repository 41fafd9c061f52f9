// The matrix is u × vᵀ for two random vectors, so its square is the matrix itself times u · v.
#include "check.h"

#include <cublas_v2.h>

namespace original {
#include "../originals/3-sgemm.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::square_matrix_us) square_matrix_us;

// Small enough that the upload is a large part of the multiply's time on any card.
constexpr int SIZES[] = {2048, 2560}, MAX_VALUES = SIZES[1] * SIZES[1];
static cublasHandle_t cublas;
static cudaStream_t stream;
static float *a, *device_a, *device_c;
static int n;
static double trace; // the sum of the diagonal, which is u · v

static void multiply(void) {
    const float one = 1, zero = 0;
    if (cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, device_a, n, device_a, n, &zero, device_c, n))
        errx(1, "cublasSgemm failed");
}

static struct true_reading prepare(int trial) {
    if (trial == 0) {
        CHECK(cudaMallocHost(&a, MAX_VALUES * sizeof(float)));
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        if (cublasCreate(&cublas) || cublasSetStream(cublas, stream)) errx(1, "cublasCreate failed");
    }
    n = SIZES[trial];
    for (int i = 0; i < n * n; i++) a[i] = gt_random(1, i % n) * gt_random(2, i / n);
    trace = 0;
    for (int i = 0; i < n; i++) trace += a[i * n + i];
    fill_with_noise(&device_a, MAX_VALUES, trial); // not `a`, which is for the student's version to upload
    fill_with_nan(&device_c, MAX_VALUES);
    const struct true_reading truth = true_time_us(multiply, stream);
    fill_with_nan(&device_c, MAX_VALUES);
    return truth;
}

static void check_output(void) {
    expect_values("device_c", device_c, n * n, [](unsigned i) { return trace * a[i]; });
}

int main(void) {
    return check_timer({.prepare = prepare,
                        .original = [] { return original::square_matrix_us(cublas, stream, a, device_a, device_c, n); },
                        .yours = [] { return square_matrix_us(cublas, stream, a, device_a, device_c, n); },
                        .check_output = check_output,
                        .tolerance = 0.15,
                        .unit = " µs"});
}
