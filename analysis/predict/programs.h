// Predicts a profiled program on other cards.
#ifndef GT_PREDICT_PROGRAMS_H
#define GT_PREDICT_PROGRAMS_H

#include "predict/forecast.h"
#include "profile/profile.h"

// The first GPU that has a time budget, or NULL.
const struct profile *first_timed_gpu(const struct process_profile *processes, size_t count);

// What a GPU's name and its span of a trace say of it. The span may be NULL. NULL if there is no name.
struct known_card *card_of_span(const char *gpu, const struct span *span);

// Adds a subject for each GPU that has a time budget and is of the first one's model: a step's time if there is a loop,
// and otherwise the wall time. Both are without the tracer's cost.
void forecast_processes(struct forecast *forecast, const struct process_profile *processes, size_t count);

#endif
