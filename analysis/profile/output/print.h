// Shows a profile: as text or Markdown, as charts, as a web page, and as a timeline for Perfetto.
#ifndef GT_PROFILE_OUTPUT_PRINT_H
#define GT_PROFILE_OUTPUT_PRINT_H

#include "profile/profile.h"
#include "render/chart.h"
#include "render/page.h"
#include "result/result.h"

// The name and meaning of each part of a time budget. All are NULL for BUDGET_LOADING, which is never shown.
extern const struct budget_words { const char *name, *short_name, *meaning; } budget_words[BUDGET_PARTS];

void print_process_profile(struct page *page, const struct process_profile *process);

// The sections of a printed profile. If `profile` is NULL, name_profile() says that the process did no GPU work.
const char *name_profile(const struct process_profile *process, const struct profile *profile);
void print_methods(struct page *page, const struct profile *profile);
bool has_uses(const struct profile *profile);
void print_uses(struct page *page, const struct profile *profile, bool is_numbered); // as on the roofline
const char *explain_use_column(const char *title); // NULL if that table has no such column
bool has_owners(const struct profile *profile);
void print_owners(struct page *page, const struct profile *profile);
void print_budget(struct page *page, const struct profile *profile);
void print_verdict(struct page *page, const struct profile *profile);
void print_diagnosis(struct page *page, const struct profile *profile, const struct diagnosis *diagnosis);
void print_remarks_and_diagnoses(struct page *page, const struct profile *profile, size_t first_diagnosis);

// Prints why the profile has no time budget, and then its table of methods.
void print_profile_without_budget(struct page *page, const struct profile *profile);

// draw_budget() fills the chart's newest row with the budget's parts. draw_bars() adds a timeline up to `end_us`, with
// a row for the host and one for the GPU.
void draw_budget(struct chart *chart, const struct budget *budget);
void draw_bars(struct chart *chart, const struct timeline *timeline, double end_us);

// Makes the chart of the kernels on the card's roofline. It has no picture if none of them has figures.
void draw_uses(struct chart *chart, const struct profile *profile);

// Where to cut a timeline off so that its bars stay wide enough to tell apart.
double choose_end_us(const struct timeline *timeline);

// The processes of one run of `gputime profile`.
struct program_profile {
    struct process_profile *processes;
    size_t count;
};

// Prints what changed in the process and GPU with the most work, and whether the earlier profile's prediction came
// true.
void print_against(struct page *page, const struct program_profile *before, const struct program_profile *after);

// Writes the web page. `earlier` is the profile for --against, or NULL.
void write_profile_page(const struct program_profile *program, const struct program_profile *earlier, FILE *out);

// Writes the traces in Chrome's trace event format. `processes` has the profile of each trace. A failed write shows in
// ferror(out).
void write_chrome_trace(const struct gt_trace_set *traces, const struct process_profile *processes,
                        const struct scope *scope, FILE *out);

#endif
