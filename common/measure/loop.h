// The `loop` clock: the mean time of a call among calls made back to back.
#ifndef GT_MEASURE_LOOP_H
#define GT_MEASURE_LOOP_H

#include "measure/sample.h"

// Whether each call needs preparation, such as a reset or an L2 flush. Calls then cannot run back to back, and the mean
// of `wall` stands in for `loop`.
bool gt_needs_preparation(const struct gt_sampler *sampler);

// Whether a loop of these calls would keep the GPU busy, judging by the calls logged so far.
bool gt_keeps_gpu_busy(const struct gt_sampler *sampler);

// Whether the samples of `wall` would give the same time as a loop, so that the loop's calls can be saved.
bool gt_wall_can_stand_in(const struct gt_sampler *sampler);

// Each of the next three adds a round of `loop` to the case. This one times a block of about `length_us`, before the
// power limit lowers the GPU's clock.
void gt_take_burst_loop(const struct gt_sampler *sampler, double length_us);

// Times the pace that the card holds under lasting load, for up to a second. Sets the sampler's `load_slowdown`.
// With `only_if_slowed` it stops early, with a rough time, where the card keeps its clock.
void gt_take_steady_loop(struct gt_sampler *sampler, bool only_if_slowed);

// Times one block of about `length_us`, after running the same calls untimed for `lead_us`.
void gt_take_loaded_loop(const struct gt_sampler *sampler, double lead_us, double length_us);

// Replaces the round's `loop` with one block of so many calls.
void gt_retake_burst_loop(const struct gt_sampler *sampler, size_t calls);

#endif
