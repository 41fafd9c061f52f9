#include "support/traces.h"

#include "profile/json.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static uint64_t clock_ns(double time_us) {
    return UINT64_C(1800000000000000000) + (uint64_t)llround(time_us * 1e3);
}

void sketch_record(struct sketch *sketch, enum gt_record_type type, struct gt_record_head *record, size_t size_bytes) {
    *record = (struct gt_record_head){.type = type, .size_bytes = size_bytes};
    fwrite(record, size_bytes, 1, sketch->stream);
}

static uint32_t number_name(struct sketch *sketch, const char *text) {
    if (!text) return 0;
    for (uint32_t i = 0; i < sketch->name_count; i++)
        if (strcmp(sketch->names[i], text) == 0) return i + 1;
    assert_true(sketch->name_count < GT_COUNT(sketch->names));
    sketch->names[sketch->name_count++] = strdup(text);
    const struct gt_record_head head = {.type = GT_RECORD_NAME, .size_bytes = sizeof head + strlen(text)};
    fwrite(&head, sizeof head, 1, sketch->stream);
    fputs(text, sketch->stream);
    return sketch->name_count;
}

void sketch_begin(struct sketch *sketch) {
    *sketch = (struct sketch){.thread = 700, .gpu_stream = 7, .shape = {{1056, 1, 1}, {256, 1, 1}, 32, 0}};
    sketch->stream = open_memstream(&sketch->bytes, &sketch->size_bytes);
    struct gt_trace_header header = {.version = GT_TRACE_VERSION, .process_id = 4242};
    memcpy(header.magic, GT_TRACE_MAGIC, sizeof header.magic);
    fwrite(&header, sizeof header, 1, sketch->stream);
    sketch_event(sketch, GT_RECORD_START, "sketched", 0, 0);
    for (uint32_t id = 0; id < 2; id++) {
        struct gt_device_record gpu = {
            .name = number_name(sketch, "Sketched GPU"),
            .id = id,
            .visible = 1,
            .major = 9,
            .multiprocessors = 132,
            .warps = 64,
            .blocks = 32,
            .registers = 65536,
            .shared_bytes = 228 * 1024,
        };
        sketch_record(sketch, GT_RECORD_DEVICE, &gpu.head, sizeof gpu);
    }
}

void sketch_event(struct sketch *sketch, enum gt_record_type type, const char *text, double time_us, uint64_t count) {
    struct gt_event_record event = {.name = number_name(sketch, text), .time_ns = clock_ns(time_us), .count = count};
    sketch_record(sketch, type, &event.head, sizeof event);
}

void sketch_call(struct sketch *sketch, const char *name, double start_us, double end_us) {
    struct gt_call_record call = {
        .name = number_name(sketch, name),
        .start_ns = clock_ns(start_us),
        .end_ns = clock_ns(end_us),
        .correlation = ++sketch->correlation,
        .thread = sketch->thread,
    };
    sketch_record(sketch, GT_RECORD_CALL, &call.head, sizeof call);
}

void sketch_range(struct sketch *sketch, const char *name, double start_us, double end_us) {
    struct gt_range_record range = {.id = ++sketch->range_count, .thread = sketch->thread};
    range.name = number_name(sketch, name);
    range.time_ns = clock_ns(start_us);
    sketch_record(sketch, GT_RECORD_RANGE_START, &range.head, sizeof range);
    range.name = 0;
    range.time_ns = clock_ns(end_us);
    sketch_record(sketch, GT_RECORD_RANGE_END, &range.head, sizeof range);
}

void sketch_wait(struct sketch *sketch, enum gt_wait_cause cause, double start_us, double end_us) {
    struct gt_wait_record wait = {.start_ns = clock_ns(start_us), .end_ns = clock_ns(end_us), .cause = cause};
    sketch_record(sketch, GT_RECORD_WAIT, &wait.head, sizeof wait);
}

void sketch_samples(struct sketch *sketch, const struct sketched_use *uses, size_t count, double start_us,
                    double end_us, double shift_us) {
    for (int number = 0; start_us + 5 * number < end_us; number++) {
        const double at_us = start_us + 5 * number;
        struct gt_counters_record sample = {.start_ns = clock_ns(start_us + shift_us) + UINT64_C(5000) * number};
        sample.end_ns = sample.start_ns + 5000;
        for (const struct sketched_use *use = uses; use < uses + count; use++) {
            const double overlap_us = fmin(use->end_us, at_us + 5) - fmax(use->start_us, at_us);
            for (enum gt_counter i = 0; overlap_us > 0 && i < GT_COUNTERS; i++)
                sample.values[i] += (float)(use->rates[i] * overlap_us * (gt_counts_bytes(i) ? 1e3 : 0.2));
        }
        sketch_record(sketch, GT_RECORD_COUNTERS, &sample.head, sizeof sample);
    }
}

static void add_work(struct sketch *sketch, struct gt_work_record work, double start_us, double end_us) {
    work.start_ns = start_us < 0 ? 0 : clock_ns(start_us);
    work.end_ns = start_us < 0 ? 0 : clock_ns(end_us);
    work.correlation = sketch->correlation;
    work.stream = sketch->gpu_stream;
    work.device = sketch->device;
    work.flags = sketch->flags;
    sketch_record(sketch, GT_RECORD_WORK, &work.head, sizeof work);
}

void sketch_kernel(struct sketch *sketch, const char *name, double start_us, double end_us) {
    add_work(sketch, (struct gt_work_record){.name = number_name(sketch, name), .shape = sketch->shape}, start_us,
             end_us);
}

void sketch_copy(struct sketch *sketch, enum gt_work_kind kind, uint64_t size_bytes, double start_us, double end_us) {
    add_work(sketch, (struct gt_work_record){.kind = kind, .size_bytes = size_bytes}, start_us, end_us);
}

double sketch_launch(struct sketch *sketch, const char *name, double call_us, double length_us) {
    sketch_call(sketch, "cudaLaunchKernel", call_us, call_us + 4);
    sketch_kernel(sketch, name, call_us + 5, call_us + 5 + length_us);
    return call_us + 5 + length_us;
}

void sketch_to_bytes(struct sketch *sketch) {
    assert_int_equal(fclose(sketch->stream), 0);
    for (uint32_t i = 0; i < sketch->name_count; i++) free(sketch->names[i]);
}

void sketch_to_file(struct sketch *sketch, const char *path) {
    sketch_to_bytes(sketch);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fwrite(sketch->bytes, 1, sketch->size_bytes, file);
    assert_int_equal(fclose(file), 0);
    free(sketch->bytes);
}

struct gt_trace sketch_to_trace(struct sketch *sketch) {
    sketch_to_bytes(sketch);
    FILE *stream = fmemopen(sketch->bytes, sketch->size_bytes, "r");
    struct gt_trace trace;
    struct gt_error error;
    if (!gt_trace_read(&trace, stream, "sketch", &error)) fail_msg("%s", error.message);
    fclose(stream);
    free(sketch->bytes);
    return trace;
}

json_t *trace_to_process(const struct gt_trace *trace) {
    return part_to_process(trace, &(struct scope){0});
}

json_t *part_to_process(const struct gt_trace *trace, const struct scope *scope) {
    struct process_profile profile = profile_process(trace, &(struct gt_trace_set){0}, load_lines(trace), scope);
    return json_incref(json_at(processes_to_json(&profile, 1), "processes/0"));
}

json_t *sketch_to_process(struct sketch *sketch, double end_us) {
    sketch_event(sketch, GT_RECORD_END, NULL, end_us, 0);
    struct gt_trace trace = sketch_to_trace(sketch);
    json_t *process = trace_to_process(&trace);
    gt_trace_free(&trace);
    return process;
}

json_t *json_at(const json_t *json, const char *path) {
    char keys[128];
    snprintf(keys, sizeof keys, "%s", path);
    json_t *found = NULL;
    for (char *rest = keys; rest; json = found) {
        const char *key = strsep(&rest, "/");
        found = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10)) : json_object_get(json, key);
    }
    return found;
}

double number_at(const json_t *json, const char *path) {
    const json_t *value = json_at(json, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_at(const json_t *json, const char *path) {
    const char *text = json_string_value(json_at(json, path));
    return text ? text : "";
}

const char *diagnosis_ids(const json_t *profile) {
    static char ids[256];
    const json_t *diagnoses = json_at(profile, "diagnoses");
    assert_true(json_is_array(diagnoses));
    int length = 0;
    ids[0] = '\0';
    for (size_t i = 0; i < json_array_size(diagnoses); i++)
        length += snprintf(ids + length, sizeof ids - length, "%s%s", i ? " " : "",
                           text_at(json_array_get(diagnoses, i), "id"));
    return ids;
}

void check_near(double value, double expected, double tolerance, const char *what, const char *file, int line) {
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%s:%d: %s is %.9g, not %.9g ± %.3g", file, line, what, value, expected, tolerance);
}

void assert_mentions(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("expected '%s' in '%s'", part, text);
}
