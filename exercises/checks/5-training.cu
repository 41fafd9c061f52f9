// The points have x = ±1 and y = slope × x. Each epoch then closes RATE of the gap from the weight to the slope, and
// that gap is the error. The two trials need epochs that are too far apart for one fixed number to pass.
#include "check.h"

namespace original {
#include "../originals/5-training.cu" // NOLINT(bugprone-suspicious-include)
}
decltype(original::train) train;

constexpr int POINTS = 32, SPARE_EPOCHS = 100;
constexpr float RATE = 0.004F, TARGET_RMS = 0.25F;
static float *points, *weight, *rms, slope;
static int epochs;

static void prepare(int trial) {
    slope = trial ? 10 : 4;
    float2 on_host[POINTS];
    for (int i = 0; i < POINTS; i++) on_host[i] = i % 2 ? make_float2(1, slope) : make_float2(-1, -slope);
    fill_with_nan(&points, 2 * POINTS);
    CHECK(cudaMemcpy(points, on_host, sizeof on_host, cudaMemcpyHostToDevice));
    fill_with_nan(&weight, 1);
    fill_with_nan(&rms, 1);
}

static void check_output(void) {
    const int needed = (int)ceil(log((double)TARGET_RMS / slope) / log(1.0 - RATE));
    // The original takes one more, since an epoch reports the error that it started with.
    if (epochs < needed || epochs > needed + 1 + SPARE_EPOCHS)
        wrong_output("it trained for %d epochs where the target needs %d", epochs, needed);
    expect_values("weight", weight, 1, [](unsigned) { return slope * (1 - pow(1.0 - RATE, epochs)); });
}

int main(int argc, char **argv) {
    return check_speed(argc, argv,
                       {.prepare = prepare,
                        .original = [] { original::train((float2 *)points, RATE, TARGET_RMS, weight, rms); },
                        .yours = [] { epochs = train((float2 *)points, RATE, TARGET_RMS, weight, rms); },
                        .check_output = check_output,
                        .mark = 2});
}
