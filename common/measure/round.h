// One round of one case: the warm-up, the audits, and the samples of every clock that applies.
#ifndef GT_ROUND_H
#define GT_ROUND_H

#include "measure/sample.h"

struct gt_stopping_rule gt_rule_for(enum gt_preset preset);

// Adds one round to the running case. What a first round finds out goes into the sampler's `behaviour`.
void gt_take_round(struct gt_sampler *sampler, struct gt_stopping_rule rule);

// Takes a round under the tracer, which times the GPU's work itself, so no events or gates are queued.
void gt_take_traced_round(struct gt_sampler *sampler);

// After a traced round: runs the work again, untimed, while the tracer samples the GPU's counters.
void gt_run_under_counters(const struct gt_sampler *sampler);

// The three parts of gt_take_round, for cases that take turns. Each gt_take_samples adds a round to every clock.
void gt_begin_round(struct gt_sampler *sampler);
void gt_take_samples(struct gt_sampler *sampler, struct gt_stopping_rule rule);
void gt_end_round(struct gt_sampler *sampler);

#endif
