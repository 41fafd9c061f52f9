// Predicts the GPU's time for one piece of work on another card, from its time on the first. docs/predict.md states
// the model and its errors.
#ifndef GT_PREDICT_MODEL_H
#define GT_PREDICT_MODEL_H

#include "predict/pair.h"
#include "profile/spans/bounds.h"

enum cache_state {
    CACHE_UNSTATED, // other data competes for L2, as it does in a program
    CACHE_WARM,
    CACHE_FLUSHED,
};

// What is known of a case, a kernel or a copy. Start from zeros: 0 is not known.
struct work {
    double flops;
    enum figure type; // of the arithmetic, such as FIGURE_BF16; 0 if it is not stated
    double bytes, written_share, footprint_bytes;
    enum cache_state cache;
    double blocks;     // in its grid
    double link_bytes; // between the host and the card
    // The rate that its name suggests as its bound, such as FIGURE_READ, or 0. This centres a prediction whose bound is
    // not known, and narrows no range.
    enum figure likely;
    enum bound counted; // the bound that the counters found on the first card
    double l2_bytes;    // by the counters, roughly: all that passed through L2
};

// What a prediction had to assume, as bits.
enum assumption {
    ASSUMED_SHEET = 1 << 0,        // a rate is from a data sheet
    ASSUMED_TYPE = 1 << 1,         // the type of the arithmetic is not stated
    ASSUMED_WIDER_TYPE = 1 << 2,   // the card lacks the type
    ASSUMED_LEAVES_CACHE = 1 << 3, // the data fits the first card's L2, and not the other's
    ASSUMED_ENTERS_CACHE = 1 << 4,
};

struct prediction {
    struct estimate us; // the range should hold the truth 4 times in 5; NaN if the card cannot be predicted
    enum bound bound;
    enum figure type; // of the arithmetic, or 0
    unsigned assumptions;
};

struct prediction predict_work(const struct card_pair *pair, struct work work, double measured_us);

// Whether the first card could have done that work in that time. If not, the work was misjudged.
bool is_possible(const struct card_pair *pair, struct work work, double measured_us);

// Why the time is what it is, or why there is none: "memory: 1.50 TB/s against 3.00 TB/s".
const char *explain_prediction(const struct card_pair *pair, struct work work, struct prediction prediction);

#endif
