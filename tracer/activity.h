// Asks CUPTI for activity records, and copies what matters in them to the trace file.
#ifndef GT_TRACER_ACTIVITY_H
#define GT_TRACER_ACTIVITY_H

#include <cupti.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

CUptiResult gt_activity_start(void);
void gt_activity_stop(void);

// For a tracer that was loaded after CUDA had started, and so has missed the description of the GPUs.
void gt_activity_catch_up(void);

// Adds the migrations of managed memory, where the system reports them.
void gt_activity_count_migrations(void);

// Writes down how many records CUPTI has lost since it was last asked, if any.
void gt_activity_note_dropped(void);

// False after the last flush if another profiler has put its own callbacks in place of the tracer's.
bool gt_activity_buffers_returned(void);

#pragma GCC visibility pop
#endif
