// The verdict on an exercise: its output, its time against the original's, and a hint.
#include "check.h"

#include <cmath>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

// The runtime always has these, but not every toolkit has their header.
extern "C" cudaError_t cudaProfilerStart(void);
extern "C" cudaError_t cudaProfilerStop(void);

enum {
    REACHED = 0,
    NOT_REACHED = 1,
    NOT_CHECKED = 3
};
constexpr int TRIALS = 2, READINGS = 5, PROFILED_CALLS = 5;
constexpr double OUTPUT_TOLERANCE = 1e-4; // FP32's rounding, in any order of adding

static struct gt_stopwatch *stopwatch;

// ---- Inputs and outputs ----

static __device__ long long gpu_now_ns(void) {
    long long now_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns) : : "memory");
    return now_ns;
}

static __global__ void spin(long long length_ns) {
    const long long end_ns = gpu_now_ns() + length_ns;
    while (gpu_now_ns() < end_ns) continue;
}

void launch_spin(double length_us) {
    spin<<<1, 1>>>((long long)(1000 * length_us));
}

static __global__ void make_noise(float *values, unsigned count, unsigned seed) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] = gt_random(seed, i);
}

static void finish_work(void) {
    cudaError_t status = cudaGetLastError();
    if (!status) status = cudaDeviceSynchronize();
    if (status) wrong_output("CUDA reports \"%s\"", cudaGetErrorString(status));
}

void fill_with_nan(float **values, unsigned count) {
    if (!*values) CHECK(cudaMalloc(values, count * sizeof(float)));
    CHECK(cudaMemset(*values, 0xff, count * sizeof(float)));
    finish_work();
}

void fill_with_noise(float **values, unsigned count, unsigned seed) {
    fill_with_nan(values, count);
    make_noise<<<(count + 255) / 256, 256>>>(*values, count, seed);
    finish_work();
}

void wrong_output(const char *format, ...) { // NOLINT(cert-dcl50-cpp): the compiler checks the format
    va_list arguments;
    va_start(arguments, format);
    printf("Not yet: the output is wrong, since ");
    vprintf(format, arguments);
    printf(".\n");
    va_end(arguments);
    exit(NOT_REACHED);
}

void expect_values(const char *name, const float *values, unsigned count, double (*expected)(unsigned i)) {
    static float piece[1 << 18];
    for (unsigned i = 0; i < count; i++) {
        const unsigned place = i % GT_COUNT(piece);
        if (place == 0)
            CHECK(cudaMemcpy(piece, values + i, min(sizeof piece, (count - i) * sizeof(float)), cudaMemcpyDefault));
        const double value = piece[place], right = expected(i);
        if (std::isnan(value)) wrong_output("%s[%u] was not written, or is NaN", name, i);
        if (!(fabs(value - right) <= OUTPUT_TOLERANCE * fabs(right)))
            wrong_output("%s[%u] is %g and should be %g", name, i, value, right);
    }
}

// ---- Timing ----

static void start_gpu(void) {
    const cudaError_t status = cudaSetDevice(0);
    if (status) {
        printf("It compiles and links. Its output and its timing were not checked, since there is no usable GPU\n"
               "(%s).\n",
               cudaGetErrorString(status));
        exit(NOT_CHECKED);
    }
    stopwatch = gt_stopwatch_open(0);
    if (!stopwatch) errx(NOT_CHECKED, "out of memory");
}

static int call(void *function) {
    ((void (*)(void))function)();
    return 0;
}

static struct gt_task task_of(void (*function)(void), cudaStream_t stream) {
    return {.run = call, .state = (void *)function, .stream = stream};
}

// Ends the program if there is no time to trust, as on a GPU that another student is using.
static void require_time(enum gt_outcome outcome, double time_us) {
    if (outcome == GT_MEASURED && !std::isnan(time_us)) return;
    printf("The timing could not be checked. %s\n", gt_stopwatch_error(stopwatch));
    for (int doubt = 0; doubt < GT_DOUBT_COUNT; doubt++) {
        const char *text = gt_stopwatch_doubt(stopwatch, 1, (enum gt_doubt)doubt);
        if (!text) text = gt_stopwatch_doubt(stopwatch, 0, (enum gt_doubt)doubt);
        if (text) printf("Doubt %s\n", text);
    }
    exit(NOT_CHECKED);
}

// By `wall`, which is what a caller waits for.
static struct gt_turns time_in_turns(void (*base)(void), void (*other)(void)) {
    struct gt_task tasks[] = {task_of(base, cudaStreamLegacy), task_of(other, cudaStreamLegacy)};
    tasks[0].flags = tasks[1].flags = GT_NO_GATE;
    struct gt_turns turns = {.clock = "wall", .resolution = 0.02, .seconds = 0.5};
    const enum gt_outcome outcome = gt_stopwatch_compare(stopwatch, &tasks[0], &tasks[1], &turns);
    require_time(outcome, turns.ratio);
    return turns;
}

struct true_reading true_time_us(void (*launch)(void), cudaStream_t stream) {
    const struct gt_task task = task_of(launch, stream);
    const enum gt_outcome outcome = gt_stopwatch_measure(stopwatch, &task);
    struct gt_timing timing;
    gt_stopwatch_timing(stopwatch, 0, &timing);
    require_time(outcome, timing.gated_us);
    struct true_reading truth = {.value = timing.gated_us};
    snprintf(truth.hint, sizeof truth.hint,
             "the launch alone takes %.1f µs (`submit`), and the launch and the wait take %.0f µs (`wall`).\n"
             "A reading near the first stops before the work has ended. One above the second takes in other work.",
             timing.submit_us, timing.wall_us);
    return truth;
}

struct true_reading true_ratio(void (*before)(void), void (*after)(void)) {
    const struct gt_turns turns = time_in_turns(before, after);
    struct true_reading truth = {.value = turns.ratio};
    snprintf(truth.hint, sizeof truth.hint,
             "`after` is %s.\nIf the GPU slows down as a test goes on, whichever runs later looks slower.",
             turns.answer);
    return truth;
}

// ---- The verdicts ----

static void try_on_input(const struct slow_program *program, int trial) {
    program->prepare(trial);
    program->yours();
    finish_work();
    program->check_output();
}

// Replaces this process, which would otherwise count as another user of the GPU. The report's tables are indented, and
// are left out.
static void hint_from_profile(const char *program) {
    printf("\nHint, from `gputime profile -- %s --repeat`, which also has the tables:\n", program);
    fflush(stdout);
    execlp("sh", "sh", "-c",
           "gputime profile -- \"$0\" --repeat 2>&1 | awk -v RS= 'NR > 1 && /^[^ ]/ || /^gputime/ { print \"\\n\" $0 "
           "}'; exit 1",
           program, NULL);
}

int check_speed(int argc, char **argv, struct slow_program program) {
    start_gpu();
    if (argc == 2 && strcmp(argv[1], "--repeat") == 0) {
        program.prepare(0);
        program.yours();
        finish_work();
        CHECK(cudaProfilerStart());
        for (int i = 0; i < PROFILED_CALLS; i++) program.yours();
        finish_work();
        CHECK(cudaProfilerStop());
        return 0;
    }
    try_on_input(&program, 0);
    const struct gt_turns turns = time_in_turns(program.original, program.yours);
    const struct gt_turns judged = program.copy ? time_in_turns(program.copy, program.yours) : turns;
    try_on_input(&program, 1);

    const double speed = 1 / judged.ratio;
    const bool has_reached = speed >= program.mark;
    printf("%s: ", has_reached ? "Reached the mark" : "Not yet");
    if (program.copy)
        printf("yours runs at %.0f%% of a copy's rate, and the mark is %.0f%%.\n", floor(100 * speed),
               100 * program.mark);
    else
        printf("yours is %.1f times as fast as the original, and the mark is %g.\n",
               speed < 1 ? speed : floor(10 * speed) / 10, program.mark);
    printf("The output is right. In turns, yours takes %.0f µs and the original %.0f µs: %s.\n", turns.other_us,
           turns.base_us, turns.answer);
    if (!has_reached) hint_from_profile(argv[0]);
    return has_reached ? REACHED : NOT_REACHED;
}

int check_timer(struct wrong_timer timer) {
    start_gpu();
    struct true_reading truths[TRIALS];
    double originals[TRIALS][READINGS], yours[TRIALS][READINGS];
    bool has_reached = true;
    for (int trial = 0; trial < TRIALS; trial++) {
        truths[trial] = timer.prepare(trial);
        for (int i = 0; i < READINGS; i++) {
            yours[trial][i] = timer.yours();
            finish_work();
            if (i == 0 && timer.check_output) timer.check_output(); // before the original has written it
            originals[trial][i] = timer.original();
            finish_work();
        }
        has_reached &= fabs(gt_quantile(yours[trial], READINGS, 0.5) / truths[trial].value - 1) <= timer.tolerance;
    }
    printf("%s: your timer is %s %.0f%% of gputime's.\n", has_reached ? "Reached the mark" : "Not yet",
           has_reached ? "within" : "not within", 100 * timer.tolerance);
    for (int trial = 0; trial < TRIALS; trial++)
        printf("Where gputime reads %.4g%s, yours reads %.4g and the original %.4g.\n", truths[trial].value, timer.unit,
               gt_quantile(yours[trial], READINGS, 0.5), gt_quantile(originals[trial], READINGS, 0.5));
    if (!has_reached) printf("\nHint, from gputime's clocks: in the first, %s\n", truths[0].hint);
    return has_reached ? REACHED : NOT_REACHED;
}
