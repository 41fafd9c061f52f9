// The model. On each card, work is expected to take a fixed cost and then its bytes and its operations at that card's
// rates. The measured time is split into what was expected, a moderate excess, and a rest with no known bound, and each
// part is scaled in its own way. The constants were chosen on one half of the public matrix products.
#include "predict/model.h"

#include "render/numbers.h"

#include <stdlib.h>

// The share of L2 at whose size half of the data is served from there.
static const double cache_shares[] = {[CACHE_UNSTATED] = 0.12, [CACHE_WARM] = 1, [CACHE_FLUSHED] = 0};
static const double block_flops = 1e6;    // sets how much a small product loses to idle multiprocessors
static const double short_work_us = 15;   // at this length, half of the excess is latency and half is lost rate
static const double most_explained = 2.5; // times the expected time; the rest has no known bound
static const double most_link_latency_us = 10;
static const double tuning_share = 0.85, tuning_width = 0.6; // see kept_share()

// The time that work is expected to take on one card, without the fixed cost.
struct expected {
    double us, memory_us, arithmetic_us;
    double cached_share;
    bool small_grid;
};

static double memory_per_s(const struct card_pair *pair, enum side side, struct work work) {
    const double copied = fmin(2 * work.written_share, 1); // each written byte is half of a copy
    return 1 / (copied / pair->rates[FIGURE_COPY].per_s[side] + (1 - copied) / pair->rates[FIGURE_READ].per_s[side]);
}

static double bytes_of_type(enum figure type) {
    return type == FIGURE_FP8 || type == FIGURE_INT8 ? 1 : type == FIGURE_FP16 || type == FIGURE_BF16 ? 2 : 4;
}

// Data in an 8-bit type that the card lacks has to be stored in 16 bits. BF16 is widened only as it is used.
static double widening_on(const struct card_pair *pair, enum side side, struct work work) {
    return work.type && bytes_of_type(work.type) == 1 ? fmin(bytes_of_type(pair->rates[work.type].used[side]), 2) : 1;
}

static struct expected expect(const struct card_pair *pair, enum side side, struct work work, double cache_share) {
    struct expected expected = {0};
    const double multiprocessors = pair->multiprocessors[side], widening = widening_on(pair, side, work);
    const double busy_share = work.blocks > 0 ? fmin(work.blocks / multiprocessors, 1) : 1;
    if (work.bytes > 0) {
        const double bytes = widening * work.bytes, from_memory_per_s = memory_per_s(pair, side, work);
        const double footprint_bytes = work.footprint_bytes > 0 ? widening * work.footprint_bytes : bytes;
        const double l2_per_s = fmax(pair->l2_per_s[side], from_memory_per_s);
        const double cached = 1 / (1 + pow(footprint_bytes / (cache_share * pair->l2_bytes[side]), 3));
        const double whole_card_us = 1e6 * bytes * (cached / l2_per_s + (1 - cached) / from_memory_per_s);
        // A multiprocessor can draw no more than its share of L2's rate.
        expected.memory_us = fmax(whole_card_us, 1e6 * bytes / (busy_share * l2_per_s));
        expected.small_grid = expected.memory_us > 1.2 * whole_card_us;
        expected.cached_share = cached;
    }
    if (work.type) {
        // Multiprocessors idle at the start and the end of a product, the more so on a larger card.
        const double idle_flops = sqrt(work.flops * block_flops * multiprocessors);
        const double flops = fmax(work.flops + idle_flops, work.flops / busy_share);
        expected.arithmetic_us = 1e6 * flops / pair->rates[work.type].per_s[side];
        if (expected.arithmetic_us > expected.memory_us) expected.small_grid = busy_share < 0.8;
    }
    expected.us = hypot(expected.memory_us, expected.arithmetic_us); // the two overlap, but not wholly
    return expected;
}

// How much of a product's gain or loss against the expected time carries over. On another architecture a library picks
// another kernel, so a small one mostly does not. A large one is taken to lie in the code, and does.
static double kept_share(const struct card_pair *pair, struct work work, double log_excess) {
    if (pair->same_architecture || !work.type) return 1;
    return 1 - tuning_share * exp(-pow(log_excess / tuning_width, 2));
}

// Half the width of the range, as a logarithm. It grows for short work, for work that is off its expected time, for
// data near the size of L2, and for cards that are far apart.
static double half_width(const struct card_pair *pair, struct work work, double work_us, double log_excess,
                         double log_scale) {
    const double share = cache_shares[work.cache], fixed_us = pair->fixed_us[TO];
    const double cache_gap =
        log((fixed_us + expect(pair, TO, work, share / 2).us) / (fixed_us + expect(pair, TO, work, share * 2).us));
    return pair->spread * (0.06 + 0.125 * short_work_us / (short_work_us + work_us) + 0.13 * fmin(fabs(log_excess), 1) +
                           0.3 * cache_gap + 0.045 * fabs(log_scale));
}

static int by_value(const void *left, const void *right) {
    return ORDER(*(const double *)left, *(const double *)right);
}

static double slowing_of(struct paired_rate rate) {
    return rate.per_s[FROM] / rate.per_s[TO];
}

// The factor for time with no known bound. It may follow the clock, all multiprocessors' cycles, the memory or the
// arithmetic: the factor is the middle of these, and its range spans them all. A small grid can only follow the clock.
static struct estimate scale_of_unknown(const struct card_pair *pair, struct work work, bool small_grid) {
    const double clock = pair->clock_mhz[FROM] / pair->clock_mhz[TO], margin = exp(0.15 * pair->spread);
    if (small_grid) return (struct estimate){clock, clock / margin, clock * margin};
    const double blocks = work.blocks > 0 ? work.blocks : (double)INFINITY;
    const double busy = fmin(blocks, pair->multiprocessors[FROM]) / fmin(blocks, pair->multiprocessors[TO]);
    double scales[] = {clock, clock * busy, slowing_of(pair->rates[FIGURE_READ]), slowing_of(pair->rates[FIGURE_FP32])};
    for (EACH(scale, scales, GT_COUNT(scales)))
        if (isnan(*scale)) *scale = clock * busy;
    qsort(scales, GT_COUNT(scales), sizeof *scales, by_value);
    const struct paired_rate tensor = pair->rates[FIGURE_FP16];
    const double tensor_scale = work.type || tensor.used[TO] == FIGURE_FP32 ? (double)NAN : slowing_of(tensor);
    const double likely = work.likely ? slowing_of(pair->rates[work.likely]) : (double)NAN;
    // What the counters leave unexplained is waiting, which goes by the clock and by how many multiprocessors wait.
    const double middle = work.counted ? clock * busy : likely > 0 ? likely : sqrt(scales[1] * scales[2]);
    return (struct estimate){middle, fmin(fmin(scales[0], tensor_scale), middle) / margin,
                             fmax(fmax(scales[3], tensor_scale), middle) * margin};
}

// Operations of no stated type count only if their rate shows the type: above FP32's it takes the tensor cores.
static enum figure guess_type(const struct card_pair *pair, struct work work, double measured_us) {
    const double share = 1e6 * work.flops / measured_us / pair->rates[FIGURE_FP32].per_s[FROM];
    return share > 1.4 ? FIGURE_FP16 : share > 1 / most_explained ? FIGURE_FP32 : 0;
}

static bool lacks_type(const struct card_pair *pair, enum figure type) {
    const struct paired_rate rate = pair->rates[type];
    return rate.used[TO] != type && rate.used[TO] != rate.used[FROM] &&
           !(type == FIGURE_FP16 && rate.used[TO] == FIGURE_BF16);
}

static enum bound bound_of(const struct card_pair *pair, struct work work, struct expected expected) {
    if (expected.us < pair->fixed_us[TO] || work.counted == BOUND_LATENCY) return BOUND_LATENCY;
    if (expected.small_grid) return BOUND_SMALL_GRID;
    if (expected.memory_us >= expected.arithmetic_us) return expected.cached_share > 0.5 ? BOUND_CACHE : BOUND_MEMORY;
    if (work.counted == BOUND_CACHE) return BOUND_CACHE;
    const enum figure used = pair->rates[work.type].used[TO];
    const bool lacks_tensor_cores = value_of(pair->cards[TO], FIGURE_CAPABILITY) < 7;
    return used == FIGURE_FP32 || used == FIGURE_FP64 || lacks_tensor_cores ? BOUND_ARITHMETIC : BOUND_TENSOR;
}

static unsigned assumptions_of(const struct card_pair *pair, struct work work, struct expected from,
                               struct expected to) {
    const bool memory_counts = to.memory_us > to.arithmetic_us / 2 && to.us > pair->fixed_us[TO] / 2;
    const bool arithmetic_counts = work.type && to.arithmetic_us > to.memory_us / 2;
    unsigned assumptions = work.type && lacks_type(pair, work.type) ? ASSUMED_WIDER_TYPE : 0;
    if ((memory_counts && pair->rates[FIGURE_READ].from_sheet) ||
        (arithmetic_counts && pair->rates[work.type].from_sheet))
        assumptions |= ASSUMED_SHEET;
    if (memory_counts && fabs(from.cached_share - to.cached_share) > 0.5)
        assumptions |= from.cached_share > to.cached_share ? ASSUMED_LEAVES_CACHE : ASSUMED_ENTERS_CACHE;
    return assumptions;
}

static struct prediction predict_kernel(const struct card_pair *pair, struct work work, double measured_us) {
    const bool is_guess = work.flops > 0 && !work.type;
    if (is_guess) work.type = guess_type(pair, work, measured_us);
    if (!(work.flops > 0)) work.type = 0;
    const struct expected from = expect(pair, FROM, work, cache_shares[work.cache]);
    const struct expected to = expect(pair, TO, work, cache_shares[work.cache]);
    struct prediction prediction = {.us = NO_ESTIMATE, .type = work.type};
    if (!isfinite(from.us) || !isfinite(to.us)) return prediction;
    prediction.assumptions = assumptions_of(pair, work, from, to) | (is_guess && work.type ? ASSUMED_TYPE : 0);

    const double from_us = pair->fixed_us[FROM] + from.us, to_us = pair->fixed_us[TO] + to.us;
    const double known_us = fmin(measured_us, from.us > 0 ? most_explained * from_us : from_us);
    const double log_excess = log(known_us / from_us), kept = kept_share(pair, work, log_excess);
    double predicted_us = to_us * exp(kept * log_excess);
    if (known_us > from_us) {
        const double rate_share = from.us / (from.us + short_work_us);
        const double latency_scale = pair->fixed_us[TO] / pair->fixed_us[FROM], rate_scale = kept * to.us / from.us;
        predicted_us = to_us + (known_us - from_us) * ((1 - rate_share) * latency_scale + rate_share * rate_scale);
    }
    const double doubt = (prediction.assumptions & ASSUMED_SHEET ? 0.1 : 0) +
                         (prediction.assumptions & (ASSUMED_TYPE | ASSUMED_WIDER_TYPE) ? 0.25 : 0);
    const double margin = exp(half_width(pair, work, from.us, log_excess, log(predicted_us / known_us)) + doubt);

    const bool small_grid =
        work.blocks > 0 && work.blocks <= fmin(pair->multiprocessors[FROM], pair->multiprocessors[TO]) / 2;
    const double rest_us = measured_us - known_us;
    const struct estimate rest = scale_of_unknown(pair, work, small_grid);
    prediction.us = (struct estimate){predicted_us + rest_us * rest.value, predicted_us / margin + rest_us * rest.low,
                                      predicted_us * margin + rest_us * rest.high};
    // Counters do not say how large the data is that L2 served, so on a card with less much may come from memory.
    if (work.l2_bytes > work.bytes && pair->l2_bytes[TO] < pair->l2_bytes[FROM] / 1.5)
        prediction.us.high = fmax(prediction.us.high, 1e6 * sqrt(work.l2_bytes * fmax(work.bytes, work.l2_bytes / 4)) /
                                                          memory_per_s(pair, TO, work));
    const bool is_explained = rest_us < measured_us / 4;
    prediction.bound = is_explained ? bound_of(pair, work, to) : small_grid ? BOUND_SMALL_GRID : work.counted;
    return prediction;
}

// The host stays the same, so a card with an older link slows a copy. A newer link helps only if the host has one too,
// so that counts in the range alone.
static struct prediction predict_transfer(const struct card_pair *pair, struct work work, double measured_us) {
    const double link_us = fmin(1e6 * work.link_bytes / pair->link_per_s, measured_us), rest_us = measured_us - link_us;
    const double scale = exp2(pair->pcie[FROM] - pair->pcie[TO]);
    // The rest is the link's latency, unless it is so long that the work must hold more than copies.
    struct prediction prediction = {.us = {rest_us, rest_us / 1.2, rest_us * 1.2}, .bound = BOUND_LINK};
    if (rest_us > fmax(link_us, most_link_latency_us)) prediction = predict_kernel(pair, (struct work){0}, rest_us);
    prediction.us.value += link_us * fmax(scale, 1);
    prediction.us.low += link_us * scale / 1.1;
    prediction.us.high += link_us * fmax(scale, 1) * 1.1;
    return prediction;
}

struct prediction predict_work(const struct card_pair *pair, struct work work, double measured_us) {
    if (!(measured_us > 0)) return (struct prediction){.us = {0, 0, 0}, .bound = BOUND_LATENCY};
    return work.link_bytes > 0 ? predict_transfer(pair, work, measured_us) : predict_kernel(pair, work, measured_us);
}

bool is_possible(const struct card_pair *pair, struct work work, double measured_us) {
    return expect(pair, FROM, work, cache_shares[CACHE_WARM]).us < 1.4 * measured_us;
}

// ---- In words ----

static const char *describe_both(number_format *format, double to, double from) {
    return phrase("%s against %s", format(to), format(from));
}

static const char *explain_absence(const struct card_pair *pair, enum figure type) {
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const char *card = pair->cards[side]->title;
        if (type && pair->rates[type].used[side] == FIGURE_COUNT)
            return phrase("the %s has no %s", card, figure_kinds[type].title);
        if (isnan(pair->rates[FIGURE_READ].per_s[side]))
            return phrase("the memory's rate is not known for the %s", card);
    }
    const enum side side = isnan(pair->rates[type].per_s[FROM]) ? FROM : TO;
    return phrase("the %s rate is not known for the %s", figure_kinds[type].title, pair->cards[side]->title);
}

static const char *explain_bound(const struct card_pair *pair, struct work work, struct prediction prediction) {
    const struct paired_rate rate = pair->rates[prediction.type];
    switch (prediction.bound) {
    case BOUND_MEMORY:
        return describe_both(format_byte_rate, memory_per_s(pair, TO, work), memory_per_s(pair, FROM, work));
    case BOUND_CACHE: return work.counted ? "it follows the multiprocessors' pace" : "the data fits in L2";
    case BOUND_TENSOR:
    case BOUND_ARITHMETIC: return describe_both(figure_kinds[prediction.type].format, rate.per_s[TO], rate.per_s[FROM]);
    case BOUND_SMALL_GRID:
        return phrase("%s blocks for %s multiprocessors", format_number(work.blocks),
                      format_number(pair->multiprocessors[TO]));
    case BOUND_LATENCY: return work.counted == BOUND_LATENCY ? "it mostly waits" : "mostly the fixed cost of a launch";
    case BOUND_LINK:
        return pair->pcie[TO] < pair->pcie[FROM] ? phrase("PCIe %g against %g", pair->pcie[TO], pair->pcie[FROM])
                                                 : "the host's link stays the same";
    case BOUND_HOST: return "the host sets the pace";
    default:
        return work.bytes > 0 || prediction.type ? "its known work explains little of its time"
                                                 : "its work is not known";
    }
}

const char *explain_prediction(const struct card_pair *pair, struct work work, struct prediction prediction) {
    if (isnan(prediction.us.value)) return explain_absence(pair, prediction.type);
    const char *text = explain_bound(pair, work, prediction), *type = figure_kinds[prediction.type].title;
    if (prediction.assumptions & ASSUMED_WIDER_TYPE)
        extend(&text, "; ", "it has no %s, so %s stands in", type,
               figure_kinds[pair->rates[prediction.type].used[TO]].title);
    if (prediction.assumptions & ASSUMED_TYPE) extend(&text, "; ", "no type is stated, so %s is assumed", type);
    if (prediction.assumptions & ASSUMED_LEAVES_CACHE) extend(&text, "; ", "the data no longer fits in L2");
    if (prediction.assumptions & ASSUMED_ENTERS_CACHE) extend(&text, "; ", "it did not fit before");
    if (prediction.assumptions & ASSUMED_SHEET) extend(&text, "; ", "from a data sheet");
    return text;
}
