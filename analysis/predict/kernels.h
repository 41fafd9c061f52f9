// Says what work a traced kernel or copy does, as far as a trace shows that.
#ifndef GT_PREDICT_KERNELS_H
#define GT_PREDICT_KERNELS_H

#include "predict/model.h"
#include "profile/profile.h"

// Consecutive kernels of one call of an operator, whose shapes give their work together; or else one kernel or copy.
struct piece {
    struct work work;
    double measured_us;
    size_t first, count; // positions in the span's work
    bool communicates;   // with other GPUs, so its time belongs to their links
};

// All of the span's work, in order. The array lies in the pool (util/pool.h). `own` pairs the traced card with itself.
struct pieces {
    struct piece *items;
    size_t count;
};
struct pieces find_pieces(const struct span *span, const struct card_pair *own);

// What a kernel's grid and the bound that its name suggests say of its work. A grid that seems sized to the card, as a
// library's is, would grow on a larger one, and so counts as not known.
struct work work_of_launch(double blocks, enum figure likely, const struct card_pair *pair);

// The same for a row of a profile's table, with the work that its counters show.
struct work work_of_method(const struct method *kernel, const struct card_pair *pair);

// The rate that a kernel's name suggests as its bound, or 0. The name may be mangled.
enum figure likely_bound_of(const char *kernel);

// The work of one call of an operator. `shapes` and `types` are as torch.profiler records them: "[[8, 64], [64, 64]]"
// and "[float, float]". `kernel` names its longest kernel. All zeros unless the shapes show the work.
struct work work_of_operator(const char *op, const char *shapes, const char *types, const char *kernel);

#endif
