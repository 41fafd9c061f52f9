// Prints a profile for people: its table of kernels, copies and calls, its time budget, and its diagnoses.
#include "profile/output/print.h"

#include "profile/json.h"
#include "render/html.h"
#include "statistics/timing.h"

#include <string.h>

enum {
    MOST_WORK_ROWS = 20,
    MOST_CALL_ROWS = 6,
    METHOD_BYTES = 48,
};

const struct budget_words budget_words[BUDGET_PARTS] = {
    [BUDGET_KERNELS] = {"GPU running kernels", "kernels", "a kernel runs, whether or not a copy runs beside it"},
    [BUDGET_COMMUNICATION] = {"GPU communicating", "communication",
                              "only kernels that exchange data with other GPUs run, such as NCCL's"},
    [BUDGET_COPIES] = {"GPU copying", "copies", "a copy or a memset runs, and no kernel"},
    [BUDGET_LAUNCHING] = {"GPU idle, kernel or copy on its way", "on its way",
                          "the host is in a call that queues a kernel or a copy, or waits for one that the GPU has "
                          "not started yet"},
    [BUDGET_RETURNING] = {"GPU idle, host returning from a wait", "returning",
                          "the work is done, and the host is still in a sync or a blocking copy"},
    [BUDGET_OTHER_CALLS] = {"GPU idle, host in another CUDA call", "other calls",
                            "the host is in a CUDA call that neither queues work nor waits, such as an allocation"},
    [BUDGET_HOST_CODE] = {"GPU idle, host in its own code", "host code",
                          "the host is in no CUDA call: the program's code, a library's, or polling"},
};

// Whether to print "full" in place of a low GPU fill. Such a grid already has as many blocks as the GPU can hold at
// once, and a low percentage would wrongly suggest that a larger grid could help.
static bool fills_gpu(const struct method *method) {
    return method->gpu_fill > 0.95 * method->occupancy && method->gpu_fill < 0.5;
}

static void add_method(struct table *table, const struct method *method, const char *label) {
    const double *grid = method->grid, *block = method->block;
    add_row(table);
    set_text(table, "method", label);
    set_figure(table, "calls", format_number(method->calls));
    set_figure(table, "a step", method->calls_per_step > 0 ? format_number(method->calls_per_step) : "");
    set_figure(table, "GPU time", format_time(method->gpu_us));
    set_figure(table, "CPU time", format_time(method->cpu_us));
    set_figure(table, "serialized", format_time(method->serialized_cpu_us));
    set_figure(table, "% of GPU", format_percent(method->gpu_share));
    set_figure(table, "occupancy", format_percent(method->occupancy));
    set_figure(table, "GPU fill", fills_gpu(method) ? "full" : format_percent(method->gpu_fill));
    if (method->kind == ACTIVITY_KERNEL && !isnan(grid[0]))
        set_text(table, "shape",
                 phrase("%s × %s%s", format_number(grid[0] * grid[1] * grid[2]),
                        format_number(block[0] * block[1] * block[2]), method->shape_varies ? ", varies" : ""));
    else
        set_text(table, "shape", format_size(method->size_bytes));
}

void print_methods(struct page *page, const struct profile *profile) {
    struct table table = {0};
    size_t work_rows = 0, call_rows = 0;
    bool serialized = false, sparse = false;
    const size_t scale = page->format == FORMAT_HTML ? 10 : 1;
    struct method *shown = NULL;
    size_t shown_count = 0;
    for (EACH(method, profile->methods, profile->method_count)) {
        if (method->kind == ACTIVITY_CALL ? ++call_rows <= scale * MOST_CALL_ROWS
                                          : ++work_rows <= scale * MOST_WORK_ROWS)
            APPEND(shown, shown_count, *method);
        sparse |= method->occupancy < 0.5 && method->gpu_share > 0.1 && method->gpu_fill > method->occupancy / 4;
        serialized |= was_serialized(method);
    }
    const char *const *labels = label_methods(shown, shown_count, METHOD_BYTES);
    for (size_t i = 0; i < shown_count; i++) add_method(&table, &shown[i], labels[i]);
    const size_t left_out = profile->method_count - table.row_count;
    print_table(page, table);
    print_note(page, "%sA shape is blocks × threads, or a copy's size.%s",
               profile->shared ? "" : "Times are means for one call. ",
               serialized ? " Serialized is the CPU time when each launch waits for its kernel." : "");
    if (sparse)
        print_note(page,
                   "Low occupancy or fill is no waste in itself: a tuned matrix product reaches the GPU's peak with "
                   "an eighth of its threads.");
    if (left_out) print_note(page, "Smaller rows left out: %zu.", left_out);
}

static void add_part(struct table *table, const char *name, double part_us, double wall_us, double steps) {
    if (isnan(part_us)) return;
    add_row(table);
    set_text(table, "time budget", name);
    set_figure(table, "time", format_time(part_us));
    set_figure(table, "share", format_percent(part_us / wall_us));
    set_figure(table, "a step", format_time(part_us / steps));
}

void print_budget(struct page *page, const struct profile *profile) {
    const double wall_us = profile->budget.wall_us, steps = profile->steps;
    const bool chosen = profile->scope && *profile->scope, loops = !chosen && steps > 0;
    struct table table = {0};
    for (size_t part = 0; part < BUDGET_PARTS; part++)
        if (budget_shows(&profile->budget, part))
            add_part(&table, budget_words[part].name, profile->budget.parts_us[part], wall_us, steps);
    add_part(&table, "wall time", wall_us, wall_us, steps);
    if (!chosen || profile->startup_us > 0)
        add_part(&table,
                 chosen  ? "set apart: loading code"
                 : loops ? "set apart: start-up and warm-up"
                         : "set apart: start-up",
                 profile->startup_us, NAN, NAN);
    if (!chosen)
        add_part(&table, loops ? "set apart: after the loop" : "set apart: after the last GPU work",
                 profile->afterwards_us, NAN, NAN);
    if (page->format == FORMAT_TEXT) putc('\n', page->out);
    print_table(page, table);
    if (steps > 0)
        print_note(page, "The wall time is that of a loop of %s step%s%s. A step is %s.", format_number(steps),
                   steps == 1 ? "" : "s",
                   profile->warm_up_steps > 0 ? phrase(", after %s of warm-up", format_number(profile->warm_up_steps))
                                              : "",
                   profile->step);
    if (profile->waiting_us > 0)
        print_note(page, "For %s of the idle time the host was not working, but waiting for input.",
                   format_time(profile->waiting_us));
    if (profile->untraced_us < wall_us)
        print_note(page, "This includes the tracer's overhead, estimated at %s.",
                   format_time(wall_us - profile->untraced_us));
}

static const char *describe_own_frame(const struct page *page, const struct code_line *line) {
    const char *site = page->format == FORMAT_TEXT && line->private_site ? line->private_site : line->site;
    return *line->function ? phrase("%s in %s", site, line->function) : site;
}

static bool has_library_frame(const struct code_line *line) {
    return line->library_site && *line->library_site && !same_text(line->library_site, line->site);
}

static const char *describe_line(const struct page *page, const struct code_line *line) {
    const char *own = describe_own_frame(page, line);
    return has_library_frame(line) ? phrase("%s (%s in %s)", own, line->library_site, line->library_function) : own;
}

// Source text stands on a line of its own, and is never wrapped.
static void print_source(struct page *page, const struct code_line *line) {
    const char *source = page->format == FORMAT_TEXT && line->private_source ? line->private_source : line->source;
    if (!*source) return;
    char *text = phrase("%s", source);
    gt_make_plain(text, "");
    if (page->format == FORMAT_HTML)
        put(page, "<pre>$</pre>\n", text);
    else if (page->format == FORMAT_TEXT)
        fprintf(page->out, "      %s\n", text);
}

// Within one of the user's lines, only the library's frames differ, so that line is named once.
static const char *describe_stretch(const struct page *page, const struct stretch *stretch) {
    const struct code_line *after = &stretch->after, *before = &stretch->before;
    const bool one_line = same_text(after->site, before->site);
    if (one_line && same_text(after->library_site, before->library_site))
        return phrase("between the CUDA calls of %s", describe_line(page, after));
    if (!one_line || !has_library_frame(after) || !has_library_frame(before))
        return phrase("from %s to %s", describe_line(page, after), describe_line(page, before));
    return phrase("within %s, from %s to %s", describe_own_frame(page, after), after->library_site,
                  before->library_site);
}

static void print_stretches(struct page *page, const struct profile *profile) {
    if (profile->stretch_count) print_paragraph(page, "Where the GPU waits for the host's own code:");
    for (EACH(stretch, profile->stretches, profile->stretch_count)) {
        const bool one_line = same_text(stretch->after.site, stretch->before.site);
        print_note(page, "%s, %s of the wall time, %s.", format_time(stretch->idle_us),
                   format_percent(stretch->idle_us / profile->budget.wall_us), describe_stretch(page, stretch));
        if (one_line && stretch > profile->stretches && same_text(stretch[-1].before.site, stretch->after.site))
            continue; // its text was the last to be printed
        print_source(page, &stretch->after);
        if (!one_line) print_source(page, &stretch->before);
    }
}

static bool is_next_to_nothing(const struct profile *profile, double gain_us) {
    return gain_us < 0.005 * profile->untraced_us;
}

static const char *hedge(const char *amount, const char *bias) {
    return phrase("%s %s%s", same_text(bias, "high") ? "up to" : "about", amount,
                  same_text(bias, "low") ? ", and often more" : "");
}

static const char *describe_gain(const struct profile *profile, double gain_us, const char *bias) {
    if (is_next_to_nothing(profile, gain_us)) return "next to nothing while the rest stays as it is";
    return hedge(phrase("%s of %s%s", format_time(gain_us), format_time(profile->untraced_us),
                        profile->steps > 1 ? phrase(", or %s a step", format_time(gain_us / profile->steps)) : ""),
                 bias);
}

static void print_advice(struct page *page, const char *advice) {
    if (page->format == FORMAT_HTML)
        put_note_with_code(page, advice);
    else
        print_note(page, "%s", advice);
}

void print_diagnosis(struct page *page, const struct profile *profile, const struct diagnosis *diagnosis) {
    print_heading(
        page, "%s: %s.", diagnosis->title,
        isnan(diagnosis->gain_us) // files of version 0.1.0 hold no predicted gain
            ? phrase("up to %s at stake, %s of the wall time", format_time(diagnosis->at_stake_us),
                     format_percent(diagnosis->at_stake_us / profile->budget.wall_us))
            : phrase("fixing this should save %s", describe_gain(profile, diagnosis->gain_us, diagnosis->gain_bias)));
    for (EACH(costly, diagnosis->sites, diagnosis->site_count)) {
        print_note(page, "At %s: %s of the cost, in %s call%s.", describe_line(page, &costly->line),
                   format_percent(costly->share), format_number(costly->count), costly->count == 1 ? "" : "s");
        if (costly == diagnosis->sites || !same_text(costly[-1].line.site, costly->line.site))
            print_source(page, &costly->line);
    }
    print_note(page, "%s", diagnosis->evidence);
    print_advice(page, diagnosis->advice);
    if (*diagnosis->example) print_note(page, "See it measured: gputime run --filter %s", diagnosis->example);
}

void print_verdict(struct page *page, const struct profile *profile) {
    if (profile->diagnoses && profile->diagnosis_count == 0)
        print_paragraph(page, "None of the mistakes that gputime knows was found. %s", profile->bottleneck);
    else if (*profile->bottleneck)
        print_paragraph(page, "%s", profile->bottleneck);
}

void print_remarks_and_diagnoses(struct page *page, const struct profile *profile, size_t first_diagnosis) {
    for (size_t i = 0; i < profile->remark_count; i++)
        if (*profile->remarks[i]) print_note(page, "%s", profile->remarks[i]);
    print_stretches(page, profile);
    for (size_t i = first_diagnosis; profile->diagnoses && i < profile->diagnosis_count; i++)
        print_diagnosis(page, profile, &profile->diagnoses[i]);
    if (profile->diagnosis_count < 2 || !(profile->gain_us >= 0)) return;
    const char *bias = "";
    for (EACH(diagnosis, profile->diagnoses, profile->diagnosis_count))
        if (same_text(diagnosis->gain_bias, "high")) bias = "high";
    print_paragraph(page, "All of these fixes together should save %s.",
                    describe_gain(profile, profile->gain_us, bias));
}

static const char *name_first_line(const struct diagnosis *diagnosis) {
    bool has_others = false;
    for (EACH(costly, diagnosis->sites, diagnosis->site_count))
        has_others |= !same_text(costly->line.site, diagnosis->sites->line.site);
    if (!diagnosis->site_count) return "";
    return phrase("%s%s", shorten_name(basename(diagnosis->sites->line.site), METHOD_BYTES),
                  has_others ? " and others" : "");
}

// The verdict, and a row for each diagnosis.
static void print_answer(struct page *page, const struct profile *profile) {
    const bool by_step = profile->steps > 1;
    const double steps = by_step ? profile->steps : 1;
    struct table table = {0};
    print_verdict(page, profile);
    for (EACH(diagnosis, profile->diagnoses, profile->diagnosis_count)) {
        add_row(&table);
        set_text(&table, "what to fix (details at the end)", diagnosis->title);
        set_text(&table, "line", name_first_line(diagnosis));
        set_text(&table, phrase("saves, of %s%s", format_time(profile->untraced_us / steps), by_step ? " a step" : ""),
                 is_next_to_nothing(profile, diagnosis->gain_us)
                     ? "next to nothing yet"
                     : hedge(format_time(diagnosis->gain_us / steps), diagnosis->gain_bias));
    }
    print_table(page, table);
    putc('\n', page->out);
}

static void print_profile(struct page *page, const struct profile *profile) {
    print_answer(page, profile);
    print_methods(page, profile);
    print_uses(page, profile, false);
    print_owners(page, profile);
    print_budget(page, profile);
    print_remarks_and_diagnoses(page, profile, 0);
}

void print_profile_without_budget(struct page *page, const struct profile *profile) {
    print_paragraph(page, "%s", profile->bottleneck);
    if (page->format == FORMAT_TEXT) putc('\n', page->out);
    print_methods(page, profile);
}

const char *name_profile(const struct process_profile *process, const struct profile *profile) {
    if (!profile)
        return phrase("%s, process %.0f: no kernel or copy to show. CUDA calls: %.0f.", process->program,
                      process->process_id, process->traced_calls);
    return phrase("%s, process %.0f, GPU %.0f%s%s", process->program, process->process_id, profile->device,
                  profile->gpu && *profile->gpu ? ": " : "", profile->gpu ? profile->gpu : "");
}

void print_process_profile(struct page *page, const struct process_profile *process) {
    if (process->gpu_count == 0) print_heading(page, "%s", name_profile(process, NULL));
    for (EACH(profile, process->gpus, process->gpu_count)) {
        print_heading(page, "%s", name_profile(process, profile));
        if (profile->scope) print_note(page, "Only %s.", profile->scope);
        if (profile_has_budget(profile))
            print_profile(page, profile);
        else
            print_profile_without_budget(page, profile);
    }
    for (size_t i = 0; i < process->warning_count; i++) print_paragraph(page, "Warning: %s", process->warnings[i]);
}
