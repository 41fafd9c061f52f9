// Fits the profile of one traced sample to its case's untraced wall time, and prints it.
#include "profile/output/case_profile.h"

#include "profile/json.h"
#include "render/numbers.h"
#include "result/json.h"
#include "statistics/timing.h"

static const double busy_share = 0.85; // a GPU that works for this share of the time is the bottleneck

// A profile estimates the tracer's overhead from a fixed cost for each call. On an H100 or H200 the true overhead was
// up to three times that. A sample that is slower still was disturbed by something else, such as traffic on the link.
static const double most_over_estimate = 4;

struct fit {
    double traced_us, untraced_us;
    double tracer_us;  // the GPU's idle time that the tracer made
    bool is_shortened; // the traced sample did only a part of the case's work
};

static double busy_us(const struct budget *budget) {
    double sum_us = 0;
    for (size_t part = 0; part < BUDGET_LOADING; part++) sum_us += fmax(budget->parts_us[part], 0);
    return sum_us;
}

static double idle_us(const struct budget *budget) {
    double sum_us = 0;
    for (size_t part = BUDGET_LAUNCHING; part < BUDGET_PARTS; part++) sum_us += fmax(budget->parts_us[part], 0);
    return sum_us;
}

static struct fit fit_to_case(const struct gt_case *entry, const struct budget *traced) {
    struct fit fit = {traced->wall_us, clock_timing(entry, GT_CLOCK_WALL).us.value, .tracer_us = 0};
    const double estimate_us = fit.traced_us - gt_json_get_number(entry->profile, "untraced_us");
    const double excess_us = fit.traced_us - fit.untraced_us;
    // A case that is traced on a part of its work gets no `device` time.
    fit.is_shortened = fit.traced_us < fit.untraced_us / 2 && !has_clock(entry, GT_CLOCK_DEVICE);
    if (fit.is_shortened)
        fit.tracer_us = estimate_us;
    else if (!(excess_us > most_over_estimate * estimate_us))
        fit.tracer_us = excess_us;
    fit.tracer_us = fmin(fmax(fit.tracer_us, 0), idle_us(traced));
    return fit;
}

static bool can_scale(struct fit fit) {
    return fit.untraced_us > 0 && fit.traced_us > fit.tracer_us;
}

static bool is_distorted(struct fit fit) {
    return fit.tracer_us > 0.01 * fit.traced_us;
}

struct budget budget_of_case(const struct gt_case *entry) {
    struct budget budget = budget_of_profile_json(entry->profile);
    const struct fit fit = fit_to_case(entry, &budget);
    if (!can_scale(fit)) return budget;
    const double idle_kept = fit.tracer_us > 0 ? 1 - fit.tracer_us / idle_us(&budget) : 1;
    const double scale = fit.untraced_us / (fit.traced_us - fit.tracer_us);
    for (size_t part = 0; part < BUDGET_PARTS; part++)
        budget.parts_us[part] *= scale * (part < BUDGET_LAUNCHING ? 1 : idle_kept);
    budget.wall_us = fit.untraced_us;
    return budget;
}

// A saving was predicted as a part of an estimated wall time. It keeps that share of the measured one.
static void scale_savings(struct profile *profile, struct fit fit) {
    const double scale = fit.untraced_us / profile->untraced_us;
    for (size_t i = 0; profile->diagnoses && i < profile->diagnosis_count; i++) {
        struct diagnosis *diagnosis = &profile->diagnoses[i];
        diagnosis->gain_us *= scale;
        diagnosis->at_stake_us *= fit.untraced_us / fit.traced_us;
    }
    profile->gain_us *= scale;
    profile->untraced_us = fit.untraced_us;
}

// The stored sentence describes the traced sample. This one describes the budget without the tracer's idle time.
static const char *describe_bottleneck(const struct gt_case *entry, const struct budget *budget) {
    const double busy = fmin(busy_us(budget) / budget->wall_us, 1);
    if (busy >= busy_share)
        return phrase("This is %s: the GPU works for %s of the time.",
                      budget->parts_us[BUDGET_KERNELS] >= budget->parts_us[BUDGET_COPIES] ? "GPU-bound"
                                                                                          : "bound by copies",
                      format_percent(busy));
    const double submit_us = clock_timing(entry, GT_CLOCK_SUBMIT).us.value;
    if (submit_us < idle_us(budget) / 10)
        return phrase("The GPU is idle for %s of the time, in the gaps between its pieces of work. The host is not the "
                      "cause: it has queued them all after %s.",
                      format_percent(1 - busy), format_time(submit_us));
    size_t most = BUDGET_LAUNCHING;
    for (size_t part = most; part < BUDGET_PARTS; part++)
        if (budget->parts_us[part] > budget->parts_us[most]) most = part;
    return phrase("The GPU is idle for %s of the time. For %s of that, %s.", format_percent(1 - busy),
                  format_percent(budget->parts_us[most] / idle_us(budget)), budget_words[most].meaning);
}

static const char *describe_fit(struct fit fit) {
    const char *traced = format_time(fit.traced_us);
    if (fit.is_shortened)
        return phrase("The trace is of a shortened run of %s. Its shares, less the tracer's estimated overhead, are "
                      "applied to the untraced wall time.",
                      traced);
    if (is_distorted(fit))
        return phrase("The wall time is the untraced one. The traced sample took %s, and the %s of idle time that the "
                      "tracer made is left out.",
                      traced, format_time(fit.tracer_us));
    return phrase("The wall time is the untraced one. The shares are those of the traced sample, which took %s.",
                  traced);
}

void print_case_profile(struct page *page, const struct gt_case *entry) {
    struct profile profile = profile_from_json(entry->profile);
    if (profile.method_count == 0) return;
    const struct fit fit = fit_to_case(entry, &profile.budget);
    print_heading(page, "Profile of %s, one traced sample", entry->id);
    print_methods(page, &profile);
    if (can_scale(fit)) print_note(page, "CPU times include the tracer's overhead.");
    print_uses(page, &profile, false);
    if (can_scale(fit)) {
        profile.budget = budget_of_case(entry);
        if (is_distorted(fit)) profile.bottleneck = describe_bottleneck(entry, &profile.budget);
        scale_savings(&profile, fit);
    }
    print_budget(page, &profile);
    if (can_scale(fit)) print_note(page, "%s", describe_fit(fit));
    print_verdict(page, &profile);
    print_remarks_and_diagnoses(page, &profile, 0);
}
