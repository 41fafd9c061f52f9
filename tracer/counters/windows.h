// Decides when the GPU's counters are sampled, and has a thread of the tracer's own do it.
#ifndef GT_TRACER_COUNTERS_WINDOWS_H
#define GT_TRACER_COUNTERS_WINDOWS_H

#include <cupti.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Turns sampling on, with every kernel counting as new. Turning it off returns when the samples are in the trace.
void gt_windows_enable(bool on);

// Turns sampling off, and gives the counters back to the driver.
void gt_windows_end(void);

// Call as a launch enters the driver and as it leaves. `kernel` is NULL for a graph. For a new kernel this waits until
// the counters run, but for no more than 2 s in all since sampling was turned on.
void gt_windows_note_launch(const CUpti_CallbackData *call, const char *kernel);

#pragma GCC visibility pop
#endif
