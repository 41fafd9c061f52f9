// Builds, searches and frees a run in memory: its cases, and their samples and metrics round by round.
#include "result/result.h"

#include "result/fields.h"
#include "result/json.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define RUN_FIELD(name, type)                                                                                          \
    { #name, type, offsetof(struct gt_result, name) }
#define CASE_FIELD(name, type)                                                                                         \
    { #name, type, offsetof(struct gt_case, name) }

const struct gt_field gt_run_fields[] = {
    RUN_FIELD(date, GT_FIELD_TEXT),
    RUN_FIELD(command, GT_FIELD_TEXT),
    RUN_FIELD(source_revision, GT_FIELD_TEXT),
    RUN_FIELD(preset, GT_FIELD_TEXT),
    RUN_FIELD(label, GT_FIELD_TEXT),
    RUN_FIELD(duration_s, GT_FIELD_AMOUNT),
    RUN_FIELD(partial, GT_FIELD_FLAG),
    RUN_FIELD(declares_traits, GT_FIELD_FLAG),
    {0},
};

const struct gt_field gt_case_fields[] = {
    CASE_FIELD(reason, GT_FIELD_TEXT),
    CASE_FIELD(question, GT_FIELD_TEXT),
    CASE_FIELD(summary, GT_FIELD_TEXT),
    CASE_FIELD(baseline, GT_FIELD_TEXT),
    CASE_FIELD(main_clock, GT_FIELD_TEXT),
    CASE_FIELD(note, GT_FIELD_TEXT),
    CASE_FIELD(revision, GT_FIELD_COUNT),
    CASE_FIELD(cpu_only, GT_FIELD_FLAG),
    CASE_FIELD(traits, GT_FIELD_TRAITS),
    CASE_FIELD(columns, GT_FIELD_TEXT),
    CASE_FIELD(main_size, GT_FIELD_TEXT),
    CASE_FIELD(more_sizes, GT_FIELD_TEXT),
    CASE_FIELD(item, GT_FIELD_TEXT),
    CASE_FIELD(items, GT_FIELD_AMOUNT),
    CASE_FIELD(bytes, GT_FIELD_AMOUNT),
    CASE_FIELD(written_bytes, GT_FIELD_AMOUNT),
    CASE_FIELD(footprint_bytes, GT_FIELD_AMOUNT),
    CASE_FIELD(flops, GT_FIELD_AMOUNT),
    CASE_FIELD(limit, GT_FIELD_TEXT),
    CASE_FIELD(limit_amount, GT_FIELD_AMOUNT),
    CASE_FIELD(cache, GT_FIELD_TEXT),
    CASE_FIELD(work, GT_FIELD_TEXT),
    CASE_FIELD(all_streams, GT_FIELD_FLAG),
    CASE_FIELD(check_error, GT_FIELD_NUMBER),
    CASE_FIELD(check_tolerance, GT_FIELD_NUMBER),
    {0},
};

static void mark_numbers_unknown(void *owner, const struct gt_field *fields) {
    for (const struct gt_field *field = fields; field->key; field++)
        if (field->type == GT_FIELD_AMOUNT || field->type == GT_FIELD_NUMBER)
            *(double *)((char *)owner + field->offset) = NAN;
}

static void free_texts(void *owner, const struct gt_field *fields) {
    for (const struct gt_field *field = fields; field->key; field++)
        if (field->type == GT_FIELD_TEXT) free(*(char **)((char *)owner + field->offset));
}

bool gt_set_text(char **field, const char *text) {
    char *copy = text ? gt_valid_utf8(text) : NULL;
    if (text && !copy) return false;
    free(*field);
    *field = copy;
    return true;
}

const char *gt_status_name(enum gt_status status) {
    static const char *const names[] = {[GT_OK] = "ok", [GT_SKIPPED] = "skipped", [GT_FAILED] = "failed"};
    return names[status];
}

// ---- Series and metrics ----

const struct gt_series *gt_series_find(const struct gt_series_set *set, const char *name) {
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->items[i].name, name) == 0) return &set->items[i];
    return NULL;
}

const struct gt_numbers *gt_metric_find(const struct gt_case *entry, const char *name) {
    for (size_t i = 0; i < entry->metric_count; i++)
        if (strcmp(entry->metrics[i].name, name) == 0) return &entry->metrics[i].rounds;
    return NULL;
}

static int by_index(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

size_t gt_throttled_rounds(const struct gt_case *entry) {
    const struct gt_numbers *reasons = entry ? gt_metric_find(entry, GT_METRIC_THROTTLE) : NULL;
    size_t count = 0;
    for (size_t i = 0; reasons && i < reasons->count; i++) count += reasons->values[i] > 0;
    return count;
}

bool gt_was_throttled(const struct gt_case *entry) {
    return gt_throttled_rounds(entry) > 0 && !(entry->traits & GT_SUSTAINED);
}

double gt_in_round(const struct gt_numbers *by_round, int index) {
    if (!by_round || by_round->count == 0) return NAN;
    const int *found = bsearch(&index, by_round->indices, by_round->count, sizeof index, by_index);
    return found ? by_round->values[found - by_round->indices] : (double)NAN;
}

static bool append_index(int **indices, size_t count, int index) {
    int *grown = reallocarray(*indices, count + 1, sizeof *grown);
    if (!grown) return false;
    grown[count] = index;
    *indices = grown;
    return true;
}

static struct gt_series *find_or_add_series(struct gt_series_set *set, const char *name) {
    const struct gt_series *found = gt_series_find(set, name);
    if (found) return &set->items[found - set->items];
    struct gt_series *items = reallocarray(set->items, set->count + 1, sizeof *items);
    if (!items) return NULL;
    set->items = items;
    items[set->count] = (struct gt_series){0};
    return gt_set_text(&items[set->count].name, name) ? &items[set->count++] : NULL;
}

// Cuts the samples into equal stretches and keeps the middle one of each, so that drift within a round still shows.
static bool thin(struct gt_numbers *kept, const double *samples_us, size_t count, bool keeps_all) {
    const size_t stretches = keeps_all || count < GT_MAX_STORED_SAMPLES ? count : GT_MAX_STORED_SAMPLES;
    *kept = (struct gt_numbers){.values = calloc(stretches + 1, sizeof *kept->values)};
    if (!kept->values) return false;
    for (size_t i = 0; i < stretches; i++) {
        const double sample_us = samples_us[(2 * i + 1) * count / (2 * stretches)];
        if (fabs(sample_us) <= GT_MAX_SAMPLE_US)
            kept->values[kept->count++] = sample_us > 0 ? round(sample_us * 1000) / 1000 : 0;
    }
    return true;
}

bool gt_series_add(struct gt_series_set *set, const char *name, int index, const double *samples_us, size_t count) {
    struct gt_series *series = find_or_add_series(set, name);
    if (!series || !append_index(&series->indices, series->round_count, index)) return false;
    struct gt_numbers *rounds = reallocarray(series->rounds, series->round_count + 1, sizeof *rounds);
    if (!rounds) return false;
    series->rounds = rounds;
    if (!thin(&rounds[series->round_count], samples_us, count, set->keeps_all)) return false;
    series->round_count++;
    return true;
}

static struct gt_numbers *find_or_add_metric(struct gt_case *entry, const char *name) {
    for (size_t i = 0; i < entry->metric_count; i++)
        if (strcmp(entry->metrics[i].name, name) == 0) return &entry->metrics[i].rounds;
    struct gt_metric *metrics = reallocarray(entry->metrics, entry->metric_count + 1, sizeof *metrics);
    if (!metrics) return NULL;
    entry->metrics = metrics;
    metrics[entry->metric_count] = (struct gt_metric){0};
    return gt_set_text(&metrics[entry->metric_count].name, name) ? &metrics[entry->metric_count++].rounds : NULL;
}

bool gt_metric_add(struct gt_case *entry, const char *name, int index, double value) {
    struct gt_numbers *rounds = find_or_add_metric(entry, name);
    if (!rounds || !append_index(&rounds->indices, rounds->count, index)) return false;
    double *values = reallocarray(rounds->values, rounds->count + 1, sizeof *values);
    if (!values) return false;
    values[rounds->count++] = value;
    rounds->values = values;
    return true;
}

bool gt_series_add_round(struct gt_series_set *set, const char *name, const double *samples_us, size_t count) {
    const struct gt_series *series = gt_series_find(set, name);
    const int index = series && series->round_count ? series->indices[series->round_count - 1] + 1 : 0;
    return gt_series_add(set, name, index, samples_us, count);
}

void gt_series_drop_round(struct gt_series_set *set, const char *name) {
    struct gt_series *series = (struct gt_series *)gt_series_find(set, name);
    if (series && series->round_count) free(series->rounds[--series->round_count].values);
}

bool gt_metric_add_round(struct gt_case *entry, const char *name, double value) {
    const struct gt_numbers *rounds = gt_metric_find(entry, name);
    return gt_metric_add(entry, name, rounds && rounds->count ? rounds->indices[rounds->count - 1] + 1 : 0, value);
}

static void clear_series(struct gt_series_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        for (size_t j = 0; j < set->items[i].round_count; j++) free(set->items[i].rounds[j].values);
        free(set->items[i].rounds);
        free(set->items[i].indices);
        free(set->items[i].name);
    }
    free(set->items);
    *set = (struct gt_series_set){.keeps_all = set->keeps_all};
}

// ---- Cases ----

void gt_case_drop_times(struct gt_case *entry) {
    clear_series(&entry->clocks);
    clear_series(&entry->phases);
}

void gt_case_drop_samples(struct gt_case *entry) {
    gt_case_drop_times(entry);
    for (size_t i = 0; i < entry->metric_count; i++) {
        free(entry->metrics[i].name);
        free(entry->metrics[i].rounds.values);
        free(entry->metrics[i].rounds.indices);
    }
    free(entry->metrics);
    entry->metrics = NULL;
    entry->metric_count = 0;
    json_decref(entry->reported_us);
    json_decref(entry->profile);
    entry->reported_us = entry->profile = NULL;
}

void gt_case_drop_measurements(struct gt_case *entry) {
    gt_case_drop_samples(entry);
    for (size_t i = 0; i < GT_DOUBT_COUNT; i++) gt_set_text(&entry->doubts[i], NULL);
}

bool gt_case_init(struct gt_case *entry, const char *id) {
    *entry = (struct gt_case){.status = GT_OK};
    mark_numbers_unknown(entry, gt_case_fields);
    return gt_set_text(&entry->id, id);
}

void gt_case_free(struct gt_case *entry) {
    gt_case_drop_measurements(entry);
    free_texts(entry, gt_case_fields);
    free(entry->id);
    *entry = (struct gt_case){0};
}

bool gt_case_end(struct gt_case *entry, enum gt_status status, const char *reason) {
    entry->status = status;
    gt_case_drop_measurements(entry);
    return gt_set_text(&entry->reason, reason);
}

// ---- Runs ----

bool gt_result_init(struct gt_result *result) {
    *result = (struct gt_result){.declares_traits = true, .machine = json_object(), .warnings = json_array()};
    mark_numbers_unknown(result, gt_run_fields);
    if (result->machine && result->warnings) return true;
    gt_result_free(result);
    return false;
}

void gt_result_free(struct gt_result *result) {
    for (size_t i = 0; i < result->case_count; i++) gt_case_free(&result->cases[i]);
    free(result->cases);
    free_texts(result, gt_run_fields);
    json_decref(result->machine);
    json_decref(result->warnings);
    json_decref(result->positions);
    *result = (struct gt_result){0};
}

struct gt_case *gt_result_add_case(struct gt_result *result, const char *id) {
    struct gt_case *cases = reallocarray(result->cases, result->case_count + 1, sizeof *cases);
    if (!cases) return NULL;
    result->cases = cases;
    return gt_case_init(&cases[result->case_count], id) ? &cases[result->case_count++] : NULL;
}

struct gt_case *gt_result_find(const struct gt_result *result, const char *id) {
    if (json_object_size(result->positions) == result->case_count) {
        const json_t *position = json_object_get(result->positions, id);
        struct gt_case *entry = position ? &result->cases[json_integer_value(position)] : NULL;
        if (!entry || strcmp(entry->id, id) == 0) return entry;
    }
    for (size_t i = 0; i < result->case_count; i++)
        if (strcmp(result->cases[i].id, id) == 0) return &result->cases[i];
    return NULL;
}

bool gt_result_warn(struct gt_result *result, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    return gt_json_append_once(result->warnings, gt_json_text(text));
}
