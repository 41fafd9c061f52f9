// Formats times, sizes, rates, ratios and their intervals for people, to about three digits.
#include "render/numbers.h"

#include <string.h>

// Formats into the pool (util/pool.h), or gives "" if `value` is not finite.
#define text_for(value, ...) (isfinite(value) ? phrase(__VA_ARGS__) : "")

static const char *with_commas(double value) {
    const char *digits = text_for(value, "%.0f", fabs(value));
    const size_t length = strlen(digits);
    char *text = pooled_array(2 * length + 2, 1), *end = text;
    if (value < 0) *end++ = '-';
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) *end++ = ',';
        *end++ = digits[i];
    }
    return text;
}

static const char *three_digits(double value) {
    const double size = fabs(value);
    if (size >= 1e15 || (size < 0.001 && size > 0)) return text_for(value, "%.1e", value);
    if (size >= 99.95) return with_commas(value);
    return text_for(value, "%.*f", 1 + (size < 9.995) + (size < 0.9995 && size > 0), value);
}

const char *format_time(double elapsed_us) {
    if (elapsed_us > 0 && elapsed_us < 0.09995) return text_for(elapsed_us, "%s ns", three_digits(1000 * elapsed_us));
    if (fabs(elapsed_us) < 0.9995) return text_for(elapsed_us, "%.*f µs", elapsed_us == 0 ? 0 : 3, elapsed_us);
    return text_for(elapsed_us, "%s", gt_format_us(elapsed_us).text);
}

const char *format_number(double value) {
    return value == trunc(value) && fabs(value) < 1e15 ? with_commas(value) : three_digits(value);
}

const char *format_error(double error) {
    return error == 0 ? format_number(0) : text_for(error, "%.1e", error);
}

// Rounds a large ratio to three digits. three_digits() alone would keep all digits before the point, as a count needs.
static const char *rounded_ratio(double ratio) {
    const double unit = ratio >= 1000 && isfinite(ratio) ? pow(10, floor(log10(ratio)) - 2) : 0;
    return three_digits(unit > 0 ? round(ratio / unit) * unit : ratio);
}

const char *format_times(double ratio) {
    if (ratio > 0 && ratio < 0.1) return text_for(1 / ratio, "1/%s", rounded_ratio(1 / ratio));
    if (ratio > 0 && ratio < 1) return text_for(ratio, "%.2fx", ratio);
    return text_for(ratio, "%sx", rounded_ratio(ratio));
}

const char *format_percent(double fraction) {
    const double percent = 100 * fraction;
    if (percent > 0 && percent < 0.05) return text_for(percent, "<0.1%%");
    return fabs(percent) < 9.95 ? text_for(percent, "%.1f%%", percent)
                                : text_for(percent, "%s%%", format_number(round(percent)));
}

const char *format_change(double ratio) {
    if (ratio >= 1.995 || ratio < 0.1) return format_times(ratio);
    return text_for(ratio, "%+.*f%%", fabs(ratio - 1) < 0.0995, 100 * (ratio - 1));
}

const char *format_size(double size_bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; size_bytes >= 1024 && unit + 1 < GT_COUNT(units); unit++) size_bytes /= 1024;
    return text_for(size_bytes, "%s %s", format_number(size_bytes), units[unit]);
}

const char *take_si_prefix(double *value) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t prefix = 0;
    for (; *value >= 999.5 && prefix + 1 < GT_COUNT(prefixes); prefix++) *value /= 1000;
    return prefixes[prefix];
}

const char *format_rate(double per_s, const char *unit) {
    const char *prefix = take_si_prefix(&per_s);
    const bool is_symbol = strcmp(unit, "B") == 0 || strcmp(unit, "FLOP") == 0;
    return text_for(per_s, "%s %s%s/s", three_digits(per_s), prefix, is_symbol ? unit : "");
}

const char *format_flop_rate(double flops_per_s) {
    return format_rate(flops_per_s, "FLOP");
}

const char *format_byte_rate(double bytes_per_s) {
    return format_rate(bytes_per_s, "B");
}

// ---- Figures with intervals ----

// How many digits of the value its interval supports, from 1 to 3: down to the first digit of the interval's half
// width.
static int supported_digits(struct estimate estimate) {
    const double half_width = (estimate.high - estimate.low) / 2;
    if (isnan(half_width)) return 2;
    return (int)fmax(1, fmin(3, 1 + floor(log10(estimate.value)) - floor(log10(half_width))));
}

const char *format_ratio(struct estimate ratio) {
    if (!(ratio.value > 1e-12 && ratio.value < 1e12)) return format_times(ratio.value);
    const bool inverted = ratio.value < 0.1;
    if (inverted) ratio = divide_by_estimate(1, ratio);
    // A ratio under 10 keeps at least two digits, since rounding 1.4 to 1 would hide the whole change.
    const int digits = ratio.value < 10 && supported_digits(ratio) < 2 ? 2 : supported_digits(ratio);
    const double place = fmax(floor(log10(ratio.value)) + 1 - digits, -2), unit = pow(10, place);
    const double rounded = round(ratio.value / unit) * unit;
    const int decimals = (int)-place - (rounded >= fmax(10, pow(10, place + digits))); // 9.998 becomes 10.0
    const char *number = decimals > 0 ? text_for(rounded, "%.*f", decimals, rounded) : with_commas(rounded);
    return text_for(rounded, inverted ? "1/%s" : "%sx", number);
}

static double longer_side(struct estimate estimate) {
    return fmax(estimate.high - estimate.value, estimate.value - estimate.low) / fabs(estimate.value);
}

bool is_wide(struct estimate estimate) {
    return longer_side(estimate) >= 0.0995;
}

bool is_too_wide(struct estimate estimate) {
    return estimate.low > 0 && estimate.high > 10 * estimate.low;
}

const char *describe_interval(number_format *format, struct estimate estimate) {
    if (is_too_wide(estimate)) {
        const bool is_ratio = format == format_times;
        if (is_ratio && estimate.low > 1) return phrase("at least %s", format(estimate.low));
        return is_ratio && estimate.high < 1 ? phrase("at most %s", format(estimate.high)) : "too noisy";
    }
    const double percent = 100 * longer_side(estimate);
    if (!is_wide(estimate)) return isnan(percent) ? "" : phrase("±%.1f%%", percent > 0 ? fmax(percent, 0.1) : 0);
    const char *low = format(estimate.low), *high = format(estimate.high), *unit = strchrnul(low, ' ');
    return phrase("%.*s to %s", (int)(strlen(low) - (gt_ends_with(high, unit) ? strlen(unit) : 0)), low, high);
}

const char *describe_estimate(number_format *format, struct estimate estimate) {
    const bool is_ratio = format == format_times && !isnan(estimate.low);
    const char *figure = is_ratio ? format_ratio(estimate) : format(estimate.value);
    const char *interval = describe_interval(format, estimate);
    return phrase(!*interval ? "%s%s" : is_wide(estimate) ? "%s (%s)" : "%s %s", figure, interval);
}

const char *describe_value(enum unit unit, struct estimate value) {
    static number_format *const formats[] = {
        [UNIT_TIME] = format_time,        [UNIT_BYTES] = format_size,          [UNIT_COUNT] = format_number,
        [UNIT_FRACTION] = format_percent, [UNIT_RATIO] = format_times,         [UNIT_NUMBER] = format_number,
        [UNIT_YEAR] = format_number,      [UNIT_BYTE_RATE] = format_byte_rate, [UNIT_FLOP_RATE] = format_flop_rate};
    return describe_estimate(formats[unit], value);
}

// ---- Figures whose name gives their unit ----

const char *format_metric(const char *name, double value) {
    if (gt_ends_with(name, "_us")) return format_time(value);
    if (gt_ends_with(name, "_bytes")) return format_size(value);
    if (gt_ends_with(name, "_bytes_per_s")) return format_rate(value, "B");
    if (gt_ends_with(name, "_flops")) return format_flop_rate(value);
    if (strcmp(name, "occupancy") == 0 || strcmp(name, "gpu_fill") == 0) return format_percent(value);
    if (strcmp(name, "converged") == 0) return text_for(value, "%s", value == 1 ? "yes" : "no");
    return format_number(value);
}

const char *format_property(const char *key, const json_t *value) {
    if (json_is_string(value)) return json_string_value(value);
    if (json_is_number(value)) return format_metric(key, json_number_value(value));
    if (json_is_boolean(value)) return json_is_true(value) ? "yes" : "no";
    return json_object_size(value) || json_array_size(value) ? pooled(json_dumps(value, 0)) : NULL;
}
