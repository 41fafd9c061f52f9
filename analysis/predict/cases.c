// Predicts a case: its GPU time from the work that it states, and from that its main clock, on the same host.
#include "predict/cases.h"

#include "predict/kernels.h"
#include "profile/json.h"
#include "util/text.h"

static struct work stated_work(const struct gt_case *entry) {
    const enum gt_machine_part part = gt_limit_of(entry)->part;
    const double amount = entry->limit_amount;
    if (part == GT_LINK_PART) return (struct work){.link_bytes = amount > 0 ? amount : entry->bytes};
    return (struct work){
        .flops = part == GT_ARITHMETIC_PART && amount > 0 ? amount : entry->flops,
        .type = part == GT_ARITHMETIC_PART ? figure_of_resource(resource_of(entry)) : 0,
        .bytes = part == GT_MEMORY_PART && amount > 0 ? amount : entry->bytes,
        .written_share = written_share(entry),
        .footprint_bytes = entry->footprint_bytes,
        .cache = same_text(entry->cache, "warm")      ? CACHE_WARM
                 : same_text(entry->cache, "flushed") ? CACHE_FLUSHED
                                                      : CACHE_UNSTATED,
    };
}

// The first row of the case's profile, or NULL.
static const struct method *longest_work_of(const struct gt_case *entry) {
    const struct profile profile = entry->profile ? profile_from_json(entry->profile) : (struct profile){0};
    return profile.method_count ? profile.methods : NULL;
}

// All that the model knows of a case comes from here. A case that is one kernel with counters does the work that they
// show, unless L2 served its data: only the stated size says whether that fits on another card.
static struct work work_of_case(struct work stated, const struct method *kernel, const struct card_pair *pair,
                                double gpu_us) {
    if (!kernel || !(kernel->use.memory_bytes >= stated.bytes / 2) || stated.link_bytes > 0 ||
        !(fabs(log(kernel->gpu_us / gpu_us)) < 0.1))
        return stated;
    struct work counted = work_of_method(kernel, pair);
    if (stated.type >= FIGURE_TF32 && counted.type == FIGURE_FP16) {
        counted.flops *= pair->rates[stated.type].per_s[FROM] / pair->rates[counted.type].per_s[FROM];
        counted.type = stated.type;
    }
    return counted;
}

// Bytes beyond the first card's memory cannot have been there at once, so they give no size. Nor do those of a copy
// over the link, which may stream through a small buffer.
static double memory_needed(const struct known_card *from, struct work work) {
    const double size_bytes = work.footprint_bytes > 0 ? work.footprint_bytes : work.bytes;
    return size_bytes > value_of(from, FIGURE_MEMORY) ? (double)NAN : size_bytes;
}

static struct times times_of(const struct gt_case *entry) {
    const char *clock = main_clock(entry), *gpu_clock = clock;
    const bool never_waits = has_clock(entry, GT_CLOCK_GATED);
    if (!same_text(clock, GT_CLOCK_DEVICE) && (never_waits || has_clock(entry, GT_CLOCK_DEVICE)))
        gpu_clock = never_waits ? GT_CLOCK_GATED : GT_CLOCK_DEVICE;
    return (struct times){clock_timing(entry, clock).us.value, clock_timing(entry, gpu_clock).us.value,
                          never_waits ? clock_timing(entry, GT_CLOCK_SUBMIT).us.value : (double)NAN};
}

static struct outlook predict_case(const struct card_pair *pair, const struct gt_case *entry,
                                   const struct method *kernel, struct times was) {
    const struct work stated = stated_work(entry), work = work_of_case(stated, kernel, pair, was.gpu_us);
    if (entry->cpu_only || entry->traits & GT_HOST_BOUND) {
        // The host's own time, as for a copy from pageable memory, changes only if the link or the GPU takes longer.
        was.gpu_us = entry->cpu_only       ? 0
                     : work.link_bytes > 0 ? fmin(1e6 * work.link_bytes / pair->link_per_s, was.gpu_us)
                                           : was.gpu_us;
    }
    struct prediction gpu = predict_work(pair, work, was.gpu_us);
    struct outlook outlook = {.us = with_same_host(was, gpu.us), .unknown_share = NAN};
    if (gpu.us.value < outlook.us.value / 2) gpu.bound = BOUND_HOST;
    outlook.bound = gpu.bound;
    outlook.reason = explain_prediction(pair, work, gpu);
    if (!entry->cpu_only) check_fit(&outlook, pair->cards[TO], memory_needed(pair->cards[FROM], stated), 0);
    return outlook;
}

void forecast_cases(struct forecast *forecast, struct selection cases, bool run_measured_its_card) {
    struct card_pair *pairs = pooled_array(2 * forecast->cards.count, sizeof *pairs);
    struct card_pair *loaded_pairs = pairs + forecast->cards.count;
    for (size_t i = 0; i < forecast->cards.count; i++) {
        const struct known_card *to = forecast->cards.items[i];
        pairs[i] = pair_cards(forecast->from, to, run_measured_its_card ? BASIS_BURST : BASIS_PUBLISHED);
        loaded_pairs[i] = pair_cards(forecast->from, to, BASIS_LOAD);
    }
    for (EACH_CASE(entry, cases)) {
        if (!main_clock(entry) || !is_undoubted(entry)) continue;
        const struct times was = times_of(entry);
        if (!(was.whole_us > 0) || isnan(was.gpu_us)) continue;
        struct subject *subject = add_subject(forecast, entry->id, main_clock(entry), was.whole_us);
        subject->uses_gpu = !entry->cpu_only;
        const struct method *kernel = longest_work_of(entry);
        for (size_t i = 0; i < forecast->cards.count; i++)
            subject->outlooks[i] =
                predict_case(entry->traits & GT_SUSTAINED ? &loaded_pairs[i] : &pairs[i], entry, kernel, was);
    }
    if (cases.count > forecast->subject_count)
        APPEND(forecast->notes, forecast->note_count,
               phrase("Left out, as skipped, failed or doubtful: %s.",
                      count_of(cases.count - forecast->subject_count, "case")));
}
