// An operator's bytes and operations, over its kernels' time and the rates of the card's data sheet, give its shares.
#include "predict/estimates.h"

#include "cards/catalogue/catalogue.h"
#include "predict/kernels.h"
#include "predict/programs.h"

// Data that fits into L2 may not have come from memory, so it gives no share.
static struct gt_usage estimate(const struct card_pair *own, const struct piece *piece) {
    const struct work work = piece->work;
    const struct known_card *card = own->cards[FROM];
    const double per_s = 1e6 / piece->measured_us;
    struct gt_usage usage = {.is_estimated = true};
    for (size_t i = 0; i < GT_COUNTERS; i++) usage.rates[i] = NAN;
    if (work.bytes > own->l2_bytes[FROM])
        usage.rates[GT_COUNTER_MEMORY] = per_s * work.bytes / card->figures[FIGURE_READ][ORIGIN_SHEET].value;
    if (work.type && work.flops > 0)
        usage.rates[work.type >= FIGURE_TF32 ? GT_COUNTER_TENSOR : GT_COUNTER_ISSUE] =
            per_s * work.flops / card->figures[work.type][ORIGIN_SHEET].value;
    return usage;
}

static bool has_shapes(const struct gt_trace *trace) {
    for (EACH(op, trace->operators, trace->operator_count))
        if (op->input_shapes) return true;
    return false;
}

void estimate_usages(struct gt_trace *trace) {
    struct known_cards catalogue;
    struct gt_error ignored;
    if (!has_shapes(trace) || !trace->work_count || !open_card_files(&catalogue, &ignored)) return;
    const struct span span = span_between(trace, FIRST_DEVICE_USED, trace->start_ns, trace->end_ns);
    const struct known_card *traced = span.gpu ? card_of_span(trace->names[span.gpu->name], &span) : NULL;
    const struct known_card *model = traced ? find_like_model(catalogue, traced) : NULL;
    if (!model) return;
    const struct card_pair own = pair_cards(model, model, BASIS_BURST);
    const struct pieces pieces = find_pieces(&span, &own);
    trace->usages = new_array(pieces.count + 1, sizeof *trace->usages);
    uint32_t count = 0;
    for (EACH(piece, pieces.items, pieces.count)) {
        if (span.work[piece->first]->kind != GT_WORK_KERNEL || !(piece->work.bytes > 0 && piece->measured_us > 0))
            continue;
        trace->usages[count++] = estimate(&own, piece);
        for (EACH_POINTER(work, span.work + piece->first, piece->count)) trace->work[work - trace->work].usage = count;
    }
}
