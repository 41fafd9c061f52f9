// Builds trace files with known contents. Times are in microseconds from the moment at which CUDA started.
#ifndef GT_TESTS_TRACES_H
#define GT_TESTS_TRACES_H

#include "profile/spans/scope.h"

#include <jansson.h>

// The fields from `thread` on apply to what is added next, and may be changed at any time.
struct sketch {
    FILE *stream;
    char *bytes;
    size_t size_bytes;
    char *names[64];
    uint32_t name_count, correlation, range_count;

    uint32_t thread, gpu_stream;
    uint16_t device;
    uint8_t flags;
    struct gt_launch_shape shape;
};

// Starts a trace with two GPUs that have an H100's limits. The first shape fills one.
void sketch_begin(struct sketch *sketch);

void sketch_record(struct sketch *sketch, enum gt_record_type type, struct gt_record_head *record, size_t size_bytes);
void sketch_event(struct sketch *sketch, enum gt_record_type type, const char *text, double time_us, uint64_t count);
void sketch_call(struct sketch *sketch, const char *name, double start_us, double end_us);
void sketch_range(struct sketch *sketch, const char *name, double start_us, double end_us);
void sketch_wait(struct sketch *sketch, enum gt_wait_cause cause, double start_us, double end_us);

// GPU work, queued by the latest call. A negative start stands for work without timestamps.
void sketch_kernel(struct sketch *sketch, const char *name, double start_us, double end_us);
void sketch_copy(struct sketch *sketch, enum gt_work_kind kind, uint64_t size_bytes, double start_us, double end_us);

// A call of 4 µs that launches a kernel, which starts 1 µs after the call has returned. Returns the kernel's end.
double sketch_launch(struct sketch *sketch, const char *name, double call_us, double length_us);

// Work that uses the card at steady rates: bytes a nanosecond and shares, by enum gt_counter.
struct sketched_use {
    double start_us, end_us;
    const float *rates;
};

// A window of counter samples, one every 5 µs, as that work would make them. Their times are too high by `shift_us`.
void sketch_samples(struct sketch *sketch, const struct sketched_use *uses, size_t count, double start_us,
                    double end_us, double shift_us);

// Each of these ends the sketch as it stands. The caller owns the result.
void sketch_to_bytes(struct sketch *sketch);
void sketch_to_file(struct sketch *sketch, const char *path);
struct gt_trace sketch_to_trace(struct sketch *sketch);

// The process as `gputime profile --json` has it. A sketch first gets the record that ends a complete trace.
json_t *trace_to_process(const struct gt_trace *trace);
json_t *part_to_process(const struct gt_trace *trace, const struct scope *scope);
json_t *sketch_to_process(struct sketch *sketch, double end_us);

// What lies at a path such as "gpus/0/budget/wall_us": NULL, NaN or "" if there is nothing.
json_t *json_at(const json_t *json, const char *path);
double number_at(const json_t *json, const char *path);
const char *text_at(const json_t *json, const char *path);

// The ids of a profile's diagnoses, separated by spaces. The next call overwrites them.
const char *diagnosis_ids(const json_t *profile);

// cmocka's own comparison of floats lets NaN pass.
#define assert_near(value, expected, tolerance) check_near(value, expected, tolerance, #value, __FILE__, __LINE__)
#define assert_figure(json, path, expected) check_near(number_at(json, path), expected, 1e-6, path, __FILE__, __LINE__)
void check_near(double value, double expected, double tolerance, const char *what, const char *file, int line);
void assert_mentions(const char *text, const char *part);

#endif
