// `gputime profile --html`: writes a profile as one web page that needs no network. The answer comes first, then the
// timeline, then the tables.
#include "profile/output/print.h"
#include "profile/page/parts.h"
#include "render/html.h"

static void put_budget(struct page *page, const struct profile *profile) {
    struct chart chart = {
        .kind = CHART_SPANS, .title = "Where the time goes", .x = {"share of the wall time", .unit = UNIT_FRACTION}};
    add_chart_row(&chart, format_time(profile->budget.wall_us), NULL);
    draw_budget(&chart, &profile->budget);
    put(page, "<h3>Time budget</h3>\n");
    put_figure(page, &chart, NULL);
    print_budget(page, profile);
    put(page, "<details class=key><summary>What the parts mean</summary>");
    print_note(page, "Each moment belongs to the first part that applies, so the parts add up to the wall time.");
    for (size_t part = 0; part < BUDGET_PARTS; part++)
        if (budget_shows(&profile->budget, part))
            print_note(page, "%s: %s.", budget_words[part].name, budget_words[part].meaning);
    put(page, "</details>\n");
}

static void put_uses(struct page *page, const struct profile *profile) {
    struct chart chart;
    draw_uses(&chart, profile);
    if (has_uses(profile)) put(page, "<h3>What bounds the kernels</h3>\n");
    if (has_picture(&chart)) put_figure(page, &chart, NULL);
    print_uses(page, profile, has_picture(&chart));
}

static void put_warnings(struct page *page, const struct process_profile *process) {
    if (!process->warning_count) return;
    put(page, "<div class=notice>");
    for (size_t i = 0; i < process->warning_count; i++) put(page, "<p>$</p>\n", process->warnings[i]);
    put(page, "</div>\n");
}

static void put_profile(struct page *page, const struct process_profile *process, const struct profile *profile) {
    put(page, "<h2>$</h2>\n", name_profile(process, profile));
    if (profile->scope) print_paragraph(page, "Only %s.", profile->scope);
    if (!profile_has_budget(profile)) {
        put_warnings(page, process);
        print_profile_without_budget(page, profile);
        return;
    }
    put(page, "<div class=answer>");
    print_verdict(page, profile);
    if (profile->diagnosis_count) print_diagnosis(page, profile, profile->diagnoses);
    put(page, "</div>\n");
    put_warnings(page, process);
    put_timeline(page, profile);
    put_budget(page, profile);
    if (profile->diagnosis_count > 1 || profile->remark_count || profile->stretch_count)
        put(page, "<h3>Other findings</h3>\n");
    print_remarks_and_diagnoses(page, profile, 1);
    put_uses(page, profile);
    if (has_owners(profile)) put(page, "<h3>Whose time it is</h3>\n");
    print_owners(page, profile);
    put(page, "<h3>Kernels, copies and calls</h3>\n");
    print_methods(page, profile);
}

void write_profile_page(const struct program_profile *program, const struct program_profile *earlier, FILE *out) {
    struct page *page = &(struct page){.out = out, .format = FORMAT_HTML, .explain = explain_profile_column};
    put(page, "<!DOCTYPE html>\n");
    const char *title =
        phrase("Profile of %s", program->count ? program->processes->program : "a program without CUDA calls");
    put_profile_head(page, title);
    put(page, "<main><h1>$</h1>\n", title);
    if (earlier) print_against(page, earlier, program);
    for (EACH(process, program->processes, program->count))
        for (EACH(profile, process->gpus, process->gpu_count)) put_profile(page, process, profile);
    // A launcher starts first and does no GPU work, and should not push the answer down the page.
    for (EACH(process, program->processes, program->count)) {
        if (process->gpu_count) continue;
        put(page, "<h2>$</h2>\n", name_profile(process, NULL));
        put_warnings(page, process);
    }
    put(page, "</main>\n");
    put_profile_end(page);
}
