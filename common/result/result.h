// A run in memory, and its JSON file. Needs neither CUDA nor GSL. docs/result-format.md describes the file.
//
// A result owns every string, array and JSON value in it; strings come from malloc. What is not known is NULL or NaN
// here, and null or absent in the file. Functions that return false or NULL without an error have run out of memory.
#ifndef GT_RESULT_H
#define GT_RESULT_H

#include "base/error.h"

#include <jansson.h>
#include <stdio.h>

enum {
    GT_RESULT_VERSION = 1,
    GT_MAX_STORED_SAMPLES = 64, // in one round of one clock
};

// Limits beyond which the reader refuses a file, all far above real use.
enum {
    GT_MAX_RESULT_BYTES = 64 << 20,
    GT_MAX_CASES = 20000,
    GT_MAX_ID_BYTES = 255,
    GT_MAX_NAMES = 64, // clocks, phases or metrics in one case
    GT_MAX_ROUNDS = 10000,
};
#define GT_MAX_SAMPLE_US 1e12

enum gt_status {
    GT_OK,
    GT_SKIPPED,
    GT_FAILED,
};

// One round's samples, or one value for each of several rounds. Rounds are numbered from 0 through the whole run, and a
// case may miss some, so figures are matched by that index and never by their position.
struct gt_numbers {
    double *values;
    size_t count;
    int *indices; // of each value's round, rising; NULL for samples
};

// Raw microseconds under one name: a clock such as "wall", or a phase such as "download".
struct gt_series {
    char *name;
    struct gt_numbers *rounds;
    size_t round_count;
    int *indices;
    double tick_us; // of the timer, or 0; not stored, but worked out by the analysis
};

struct gt_series_set {
    struct gt_series *items;
    size_t count;
    bool keeps_all; // samples are not thinned
};

// What the timing core stores beside the benchmark's own metrics. docs/result-format.md gives their meanings.
#define GT_METRIC_START "start_s"
#define GT_METRIC_SAMPLES "samples_taken"
#define GT_METRIC_GATE_BASELINE "gate_baseline_us"
#define GT_METRIC_SM_CLOCK "sm_clock_mhz"
#define GT_METRIC_MEMORY_CLOCK "memory_clock_mhz"
#define GT_METRIC_THROTTLE "throttle_reasons"
#define GT_METRIC_BATCH "runs_per_sample"
#define GT_METRIC_SCALE "scaled_by"
#define GT_METRIC_FURTHER "further_round"
#define GT_METRIC_MEAN "mean_us"
#define GT_METRIC_WATTS "watts"
#define GT_METRIC_JOULES "joules"

// A measurement other than a time, such as the GPU's clock rate, with one value a round.
struct gt_metric {
    char *name;
    struct gt_numbers rounds;
};

struct gt_case {
    char *id;
    enum gt_status status;
    char *reason;     // why it was skipped or failed
    char *question;   // the experiment's
    char *summary;    // the variant's
    char *baseline;   // id of the case that its speed-up is measured from, which the run may lack; may be its own
    char *main_clock; // the clock that answers the question; `wall` if NULL, or if the case lacks it
    char *note;
    int revision;
    bool cpu_only;
    bool all_streams;                       // its events were made to cover every stream, or were shown to
    char *doubts[GT_DOUBT_COUNT];           // the evidence for each doubt that it has; NULL for the others
    unsigned traits;                        // enum gt_flag; only the traits among them count, and are stored
    char *columns, *main_size, *more_sizes; // see struct gt_view

    // The work in one sample.
    char *item; // what `items` counts, in the singular
    double items, bytes, flops, written_bytes, footprint_bytes;
    char *limit; // such as "memory" or "fp32": see enum gt_limit
    double limit_amount;
    char *cache; // "warm" or "flushed"
    char *work;  // what else identifies the work, such as the input's hash; counts are in `items`

    double check_error, check_tolerance;
    struct gt_series_set clocks, phases;
    struct gt_metric *metrics;
    size_t metric_count;

    json_t *reported_us; // a figure from the forum, in place of `clocks`: an object from clock names to microseconds
    json_t *profile;     // profiler table, time budget and timeline
};

struct gt_result {
    char *date; // UTC, as in 2026-01-31T12:00:00Z
    char *command, *source_revision, *preset, *label;
    double duration_s;
    bool partial;
    bool declares_traits; // false only in a file of version 0.1.0, until the reader has given it its traits
    json_t *machine;      // always an object
    json_t *warnings;     // always an array of strings
    struct gt_case *cases;
    size_t case_count;
    json_t *positions; // the reader's index from id to position, which gt_result_find uses until a case is added
};

// ---- Building and reading a result in memory ----

bool gt_result_init(struct gt_result *result);
void gt_result_free(struct gt_result *result);

// Initializes a case with the status GT_OK and nothing else known.
bool gt_case_init(struct gt_case *entry, const char *id);
void gt_case_free(struct gt_case *entry);

// Appends a new case. That invalidates pointers to the earlier ones.
struct gt_case *gt_result_add_case(struct gt_result *result, const char *id);

// These return NULL if there is no such thing.
struct gt_case *gt_result_find(const struct gt_result *result, const char *id);
const struct gt_series *gt_series_find(const struct gt_series_set *set, const char *name);
const struct gt_numbers *gt_metric_find(const struct gt_case *entry, const char *name);

// How many rounds NVML saw the GPU slow itself down in; and whether that earns the case a mark. A sustained load gets
// none, since it is meant to reach the power limit. `entry` may be NULL.
size_t gt_throttled_rounds(const struct gt_case *entry);
bool gt_was_throttled(const struct gt_case *entry);

// The value in round `index`. NaN if there is none, or if `by_round` is NULL.
double gt_in_round(const struct gt_numbers *by_round, int index);

// These append a round to a series or a metric, which is created if it is new. `index` must be above the earlier ones.
// Samples are thinned evenly to GT_MAX_STORED_SAMPLES and rounded to 1 ns. So that the file can be read back, a
// negative one is stored as 0, and NaN or an infinity is left out. A metric's value may be NaN.
bool gt_series_add(struct gt_series_set *set, const char *name, int index, const double *samples_us, size_t count);
bool gt_metric_add(struct gt_case *entry, const char *name, int index, double value);

// Like gt_series_add and gt_metric_add, with the index after the last.
bool gt_series_add_round(struct gt_series_set *set, const char *name, const double *samples_us, size_t count);
bool gt_metric_add_round(struct gt_case *entry, const char *name, double value);

// Takes back a series' last round, so that another can be added in its place.
void gt_series_drop_round(struct gt_series_set *set, const char *name);

// drop_times frees a case's clocks and phases. drop_samples also frees its metrics and profile, and drop_measurements
// its doubts too.
void gt_case_drop_times(struct gt_case *entry);
void gt_case_drop_samples(struct gt_case *entry);
void gt_case_drop_measurements(struct gt_case *entry);

// Marks a case skipped or failed and drops its measurements, so that it shows no time.
bool gt_case_end(struct gt_case *entry, enum gt_status status, const char *reason);

// Adds a warning, unless the result has it already.
bool gt_result_warn(struct gt_result *result, const char *format, ...) GT_PRINTF(2);

// Replaces `*field` with a copy of `text`, which may be NULL. Bytes that are not UTF-8 become U+FFFD.
bool gt_set_text(char **field, const char *text);

const char *gt_status_name(enum gt_status status);

// ---- JSON ----

// One case as it stands in the file. The caller owns what is returned or filled in.
json_t *gt_case_to_json(const struct gt_case *entry);
bool gt_case_from_json(struct gt_case *entry, const json_t *json, struct gt_error *error);

// These initialize `result`, and leave nothing to free on failure. Errors name the file and the place in it.
bool gt_result_read(struct gt_result *result, const char *path, struct gt_error *error);
bool gt_result_parse(struct gt_result *result, const char *text, size_t size_bytes, const char *name,
                     struct gt_error *error);

// Writes the whole file, one case to a line. False if it could not.
bool gt_result_write(const struct gt_result *result, FILE *stream);

#endif
