// Predicts a program: each kernel and copy gets its time on the other card, and the trace is replayed with those times
// and the same host.
#include "predict/programs.h"

#include "predict/kernels.h"
#include "profile/patterns/patterns.h"
#include "util/text.h"

#include <stdlib.h>

// The host sets the pace if the time follows the GPU's by under this share, and the measured time is most of the
// longest that is predicted. Otherwise a slower card's own work is, or may be, what counts. The test shortens the GPU's
// work only a little, since a host that keeps just ahead would hold back a much faster card, but not this one.
static const double host_bound_share = 0.4, least_measured_share = 0.8, shortening = 0.1;
static const double communication_margin = 1.5;

const struct profile *first_timed_gpu(const struct process_profile *processes, size_t count) {
    for (EACH(process, processes, count))
        for (EACH(profile, process->gpus, process->gpu_count))
            if (profile_has_budget(profile) && profile->budget.wall_us > 0) return profile;
    return NULL;
}

struct known_card *card_of_span(const char *gpu, const struct span *span) {
    if (!gpu || !*gpu) return NULL;
    struct known_card *card = new_known_card("traced", skip_prefix(gpu, "NVIDIA "));
    APPEND(card->devices, card->device_count, gpu);
    if (!span || !span->gpu) return card;
    const double values[FIGURE_COUNT] = {
        [FIGURE_CAPABILITY] = (10.0 * span->gpu->major + span->gpu->minor) / 10,
        [FIGURE_MULTIPROCESSORS] = span->gpu->multiprocessors,
        [FIGURE_MEMORY] = (double)span->trace->gpu_memory_bytes,
        [FIGURE_PCIE] = round(5 + log2((double)span->trace->link_bytes_per_s / 64e9)), // as if it had 16 lanes
    };
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        add_figure(card, figure, (struct sourced){values[figure], "the trace", ORIGIN_SHEET});
    return card;
}

// ---- The GPU's work ----

// The predictions for all pieces of a program, added up.
struct sums {
    double by_bound_us[BOUND_COUNT];
    struct estimate us;
    double measured_us, unknown_us; // on the first card
    double most_bytes;              // the most data that one piece uses
    unsigned assumptions;
    const char *lacked;  // a type that the card lacks, or NULL
    const char *failure; // why a piece cannot be predicted, or NULL
};

// Returns the factor for the piece's time. It is counted `calls` times.
static struct estimate add_piece(struct sums *sums, const struct card_pair *pair, const struct piece *piece,
                                 double calls) {
    const double was_us = piece->measured_us;
    const struct prediction kept = {.us = {was_us, was_us / communication_margin, was_us * communication_margin},
                                    .bound = BOUND_LINK};
    const struct prediction prediction = piece->communicates ? kept : predict_work(pair, piece->work, was_us);
    if (isnan(prediction.us.value) && !sums->failure) sums->failure = explain_prediction(pair, piece->work, prediction);
    if (!(was_us > 0) || sums->failure) return (struct estimate){1, 1, 1};
    sums->by_bound_us[prediction.bound] += calls * prediction.us.value;
    sums->us = (struct estimate){sums->us.value + calls * prediction.us.value, sums->us.low + calls * prediction.us.low,
                                 sums->us.high + calls * prediction.us.high};
    sums->measured_us += calls * was_us;
    sums->unknown_us += prediction.bound == BOUND_UNKNOWN ? calls * was_us : 0;
    sums->most_bytes =
        fmax(sums->most_bytes, fmax(piece->work.counted ? 0 : piece->work.bytes / 2, piece->work.link_bytes));
    sums->assumptions |= prediction.assumptions;
    if (prediction.assumptions & ASSUMED_WIDER_TYPE) sums->lacked = figure_kinds[prediction.type].title;
    return scale_estimate(prediction.us, 1 / was_us);
}

// "memory 62%, tensor 30%, unknown 8% of the GPU's time"
static const char *describe_shares(const struct sums *sums) {
    const char *text = NULL;
    bool listed[BOUND_COUNT] = {false};
    for (size_t place = 0; place < 3; place++) {
        enum bound largest = BOUND_HOST; // no piece has this one
        for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
            if (!listed[bound] && sums->by_bound_us[bound] > sums->by_bound_us[largest]) largest = bound;
        listed[largest] = true;
        const double share = sums->by_bound_us[largest] / sums->us.value;
        if (share >= 0.05) extend(&text, ", ", "%s %s", bound_names[largest], format_percent(share));
    }
    return text ? phrase("%s of the GPU's time", text) : "the GPU's work takes no time";
}

// `shortened_us` is the predicted time if the GPU's work were shorter again by `shortening`.
static struct outlook sum_up(const struct sums *sums, double measured_us, struct estimate us, double shortened_us) {
    struct outlook outlook = {.us = us, .unknown_share = sums->unknown_us / sums->measured_us};
    if (sums->failure) return (struct outlook){.us = NO_ESTIMATE, .reason = sums->failure, .unknown_share = NAN};
    for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
        if (sums->by_bound_us[bound] > sums->by_bound_us[outlook.bound]) outlook.bound = bound;
    if (shortened_us > (1 - host_bound_share * shortening) * us.value && measured_us > least_measured_share * us.high)
        outlook.bound = BOUND_HOST;
    outlook.reason = outlook.bound == BOUND_HOST ? "the host sets the pace" : describe_shares(sums);
    if (sums->lacked) extend(&outlook.reason, "; ", "it has no %s, so a wider type stands in", sums->lacked);
    if (sums->assumptions & ASSUMED_SHEET) extend(&outlook.reason, "; ", "from a data sheet");
    return outlook;
}

// ---- From a trace ----

// The most memory that the program held on this GPU, by NVML. 0 if that is not known.
static double held_bytes_of(const struct span *span) {
    double most_bytes = 0;
    for (EACH(users, span->trace->gpu_users, span->trace->gpu_users_count))
        if (span->gpu && users->key == span->gpu->key) most_bytes = fmax(most_bytes, (double)users->memory_bytes);
    return most_bytes;
}

// A framework may hold memory that it does not use, so what it held is no proof that it needs so much.
static double needed_bytes_of(const struct span *span) {
    return fmax(span->trace->framework ? 0 : held_bytes_of(span), (double)span->trace->most_allocated_bytes);
}

static struct outlook replay_on(const struct card_pair *pair, const struct span *span, struct pieces pieces,
                                double measured_us) {
    enum {
        AS_TRACED,
        MIDDLE,
        LOW,
        HIGH,
        HALVED,
        SHORTENED,
        REPLAYS
    };
    const struct span *all = span->around ? span->around : span;
    double *lengths_ns = new_array(REPLAYS * all->work_count, sizeof *lengths_ns), replayed_us[REPLAYS];
    const struct input_waits waits = list_input_waits(span);
    struct sums sums = {0};
    for (EACH(piece, pieces.items, pieces.count)) {
        const bool counts = is_chosen(&span->choice, all->work[piece->first]->queued_ns);
        const struct estimate scale = add_piece(&sums, pair, piece, counts);
        const double scales[REPLAYS] = {
            [AS_TRACED] = 1,     [MIDDLE] = scale.value,     [LOW] = scale.low,
            [HIGH] = scale.high, [HALVED] = scale.value / 2, [SHORTENED] = scale.value * (1 - shortening),
        };
        for (size_t i = piece->first; i < piece->first + piece->count; i++)
            for (size_t k = 0; k < REPLAYS; k++)
                lengths_ns[k * all->work_count + i] = scales[k] * work_ns(all->work[i]);
    }
    for (size_t k = 0; k < REPLAYS; k++)
        replayed_us[k] = replay_with_lengths(span, &waits, lengths_ns + k * all->work_count).counted_ns;
    free(lengths_ns);
    // Only the replays' ratios are used, so that the traced card is predicted to take what it took.
    for (size_t k = REPLAYS; k-- > 0;) replayed_us[k] *= measured_us / replayed_us[AS_TRACED];
    const double middle_us = replayed_us[MIDDLE], host_us = fmax(2 * replayed_us[HALVED] - middle_us, 0);
    const struct estimate us = {middle_us, fmin(replayed_us[LOW], middle_us - HOST_NOISE * host_us),
                                fmax(replayed_us[HIGH], middle_us + HOST_NOISE * host_us)};
    struct outlook outlook = sum_up(&sums, measured_us, us, replayed_us[SHORTENED]);
    check_fit(&outlook, pair->cards[TO], fmax(needed_bytes_of(span), sums.most_bytes), held_bytes_of(span));
    return outlook;
}

static double untraced_us_of(const struct profile *profile) {
    return profile->untraced_us > 0 ? profile->untraced_us : profile->budget.wall_us;
}

// ---- From the table alone ----

// A profile that was read from JSON has no calls to replay, but it has its methods and the GPU's share of the time.
static struct outlook estimate_on(const struct card_pair *pair, const struct profile *profile, double measured_us) {
    struct sums sums = {0};
    for (EACH(method, profile->methods, profile->method_count)) {
        const double calls = isnan(profile->steps) ? method->calls : method->calls_per_step;
        if (method->kind >= ACTIVITY_CALL || !(method->gpu_us > 0) || !(calls > 0)) continue;
        struct piece piece = {.measured_us = method->gpu_us};
        if (method->kind == ACTIVITY_KERNEL) piece.work = work_of_method(method, pair);
        add_piece(&sums, pair, &piece, calls);
    }
    const double *parts_us = profile->budget.parts_us;
    const double busy_share = fmax(parts_us[BUDGET_KERNELS] + parts_us[BUDGET_COPIES], 0) / untraced_us_of(profile);
    const struct times was = {measured_us, fmin(busy_share, 1) * measured_us, NAN};
    const struct estimate gpu_us = sums.measured_us > 0 ? scale_estimate(sums.us, was.gpu_us / sums.measured_us)
                                                        : (struct estimate){was.gpu_us, was.gpu_us, was.gpu_us};
    return sum_up(&sums, measured_us, with_same_host(was, gpu_us),
                  with_same_host(was, scale_estimate(gpu_us, 1 - shortening)).value);
}

// ---- The forecast ----

static void note_once(struct forecast *forecast, const char *note) {
    for (size_t i = 0; i < forecast->note_count; i++)
        if (same_text(forecast->notes[i], note)) return;
    APPEND(forecast->notes, forecast->note_count, note);
}

static void add_gpu(struct forecast *forecast, const char *name, const struct profile *profile) {
    const bool has_steps = profile->steps > 0;
    const double measured_us = untraced_us_of(profile) / (has_steps ? profile->steps : 1);
    struct subject *subject = add_subject(forecast, name, has_steps ? "step" : "wall", measured_us);
    const struct span *span = profile->window.span;
    const struct card_pair own = pair_cards(forecast->from, forecast->from, BASIS_LOAD);
    const struct pieces pieces = span ? find_pieces(span->around ? span->around : span, &own) : (struct pieces){0};
    bool has_unknown_work = false, communicates = false;
    for (size_t i = 0; i < forecast->cards.count; i++) {
        const struct card_pair pair = pair_cards(forecast->from, forecast->cards.items[i], BASIS_LOAD);
        subject->outlooks[i] =
            span ? replay_on(&pair, span, pieces, measured_us) : estimate_on(&pair, profile, measured_us);
        has_unknown_work |= subject->outlooks[i].unknown_share > 0.1;
    }
    for (EACH(piece, pieces.items, pieces.count)) communicates |= piece->communicates;
    if (has_unknown_work)
        note_once(forecast,
                  "Kernels with no known bound are guessed by their names, and widen the range. The GPU's counters "
                  "would show their work, and so would a trace of torch.profiler with record_shapes=True.");
    if (span && span->trace->is_imported)
        note_once(forecast, "torch.profiler slows the host, so without it a faster card may gain more than this.");
    if (communicates) note_once(forecast, "Communication with other GPUs keeps its time, as if their links stayed.");
    if (!span) note_once(forecast, "This file has no trace to replay. `gputime profile --save` keeps one.");
    if (!span || !(fmax(needed_bytes_of(span), held_bytes_of(span)) > 0))
        note_once(forecast, "The profile does not say how much memory the program uses. Check that it fits.");
}

void forecast_processes(struct forecast *forecast, const struct process_profile *processes, size_t count) {
    const struct profile *first = first_timed_gpu(processes, count);
    size_t gpu_count = 0;
    for (EACH(process, processes, count)) gpu_count += process->gpu_count;
    for (EACH(process, processes, count)) {
        const struct span *span = process->gpu_count ? process->gpus->window.span : NULL;
        const bool is_imported = span && span->trace->is_imported; // its warnings are about the profile's tables
        for (size_t i = 0; i < process->warning_count && !is_imported; i++) note_once(forecast, process->warnings[i]);
        for (EACH(profile, process->gpus, process->gpu_count)) {
            const char *program = public_name(process->program);
            const char *name =
                gpu_count == 1 ? program
                               : phrase("%s, process %.0f, GPU %.0f", program, process->process_id, profile->device);
            if (profile_has_budget(profile) && profile->budget.wall_us > 0 && same_text(profile->gpu, first->gpu))
                add_gpu(forecast, name, profile);
            else
                note_once(forecast, phrase("Left out, since it has no time budget or is another model: %s.", name));
        }
    }
}
