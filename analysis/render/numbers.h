// Formats numbers for people, to about three digits. The texts lie in the pool (util/pool.h). NaN gives "", so that its
// cell in a table stays blank.
#ifndef GT_RENDER_NUMBERS_H
#define GT_RENDER_NUMBERS_H

#include "base/text.h"
#include "statistics/estimate.h"
#include "util/pool.h"

const char *format_time(double elapsed_us);              // "9.52 µs", "0.31 ns"
const char *format_number(double value);                 // "128,433", "0.333", "1.2e-07"
const char *format_error(double error);                  // "7.0e-03", "0"
const char *format_times(double ratio);                  // "1.48x", "3,120x", "1/445"
const char *format_percent(double fraction);             // "0.4%", "87%"
const char *format_change(double ratio);                 // "+5.2%", "-31%", and as format_times if large
const char *format_size(double size_bytes);              // "4 B", "256 MiB"
const char *format_rate(double per_s, const char *unit); // "3.01 TB/s"; "45.9 k/s" unless the unit is "B" or "FLOP"
const char *format_byte_rate(double bytes_per_s);
const char *format_flop_rate(double flops_per_s);

// Divides the value by 1000 until it is below that, and returns the prefix for its unit: "", "k", "M"...
const char *take_si_prefix(double *value);

// A ratio to the digits that its interval supports, and to two if it has none: "1.48x", "3,100x".
const char *format_ratio(struct estimate ratio);

// Any of the above that takes one number.
typedef const char *number_format(double value);

// An interval is wide if its longer side is 10% of the value or more. A narrow one is described by that side: "±1.3%".
// A wide one is lopsided, so both ends are given: "1.78 to 7.93 µs". With no interval the text is "".
//
// One wild round among three can put the ends a thousand times apart, far beyond anything that was measured. An
// interval whose ends are over ten times apart is too wide to print. It reads "too noisy", or "at least 3.10x" for a
// ratio that lies wholly on one side of 1.
bool is_wide(struct estimate estimate);
bool is_too_wide(struct estimate estimate);
const char *describe_interval(number_format *format, struct estimate estimate);

// A value with its interval: "9.52 µs ±1.3%" or "3.76 µs (1.78 to 7.93 µs)". A ratio is rounded as by format_ratio().
const char *describe_estimate(number_format *format, struct estimate estimate);

enum unit {
    UNIT_TIME,     // microseconds
    UNIT_BYTES,    // a logarithmic axis has its ticks at powers of two
    UNIT_COUNT,    // a logarithmic axis has its ticks at powers of two here too
    UNIT_FRACTION, // shown in percent
    UNIT_RATIO,
    UNIT_NUMBER,
    UNIT_BYTE_RATE,
    UNIT_FLOP_RATE,
    UNIT_YEAR, // its axis does not start at zero
};
const char *describe_value(enum unit unit, struct estimate value); // describe_estimate() in that unit

// Formats a metric in the unit that its name ends with, such as _us or _bytes.
const char *format_metric(const char *name, double value);

// Formats a value from a machine's description. NULL if it is null or empty.
const char *format_property(const char *key, const json_t *value);

#endif
