// Where a run spends the time that is left for further rounds. docs/method.md gives the rule and its coverage.
#include "supervisor/schedule.h"

#include <math.h>
#include <stdlib.h>

// Three rounds often agree by chance. If agreement counted for much, such cases would keep their too narrow intervals.
static const double least_spread = 0.05;

// The cases of one worker. Starting it, and what its first case loads for all, is paid once for however few of them.
struct company {
    const struct gt_chosen_case *first;
    double overhead_s;
    double value, cost_s, best_worth; // of its cases so far, and the most that any number of them gave for a second
    int rounds;
};

struct offer {
    struct gt_standing *standing;
    struct company *company;
    int from, to;
    double cost_s, worth; // for one round, and for each second of that
};

static int by_worth(const void *left, const void *right) {
    const double a = ((const struct offer *)left)->worth, b = ((const struct offer *)right)->worth;
    return (a < b) - (a > b);
}

static double later_round_s(const struct gt_standing *standing) {
    return (standing->spent_s - standing->first_s) / fmax(standing->rounds - 1, 1);
}

// A case that has never led a later round paid for no start, so all that it took is its own.
static struct offer offer_for(struct company *companies, const struct gt_chosen_case *chosen,
                              struct gt_standing *standing, struct gt_round_rule rule) {
    struct company *company = companies;
    while (company->first && !gt_share_a_worker(company->first, chosen)) company++;
    company->first = chosen;
    const double cost_s = standing->has_led ? standing->cheapest_s : later_round_s(standing);
    company->overhead_s += later_round_s(standing) - cost_s;
    return (struct offer){standing,   company, rule.least,
                          rule.usual, cost_s,  sqrt(fmax(standing->spread, least_spread)) / cost_s};
}

// No case is worth more than the best choice of its company's cases is, with their worker's start paid. So a worker is
// started for all of that choice, and not for one cheap case.
static void charge_for_workers(struct offer *offers, size_t count) {
    qsort(offers, count, sizeof *offers, by_worth);
    for (const struct offer *offer = offers; offer < offers + count; offer++) {
        struct company *company = offer->company;
        company->value += offer->worth * offer->cost_s;
        company->cost_s += offer->cost_s;
        company->best_worth = fmax(company->best_worth, company->value / (company->overhead_s + company->cost_s));
    }
    for (size_t i = 0; i < count; i++) offers[i].worth = fmin(offers[i].worth, offers[i].company->best_worth);
}

static void take_the_best(struct offer *offers, size_t count, struct gt_round_rule rule) {
    charge_for_workers(offers, count);
    for (size_t i = 0; i < count; i++) {
        const struct offer *offer = &offers[i];
        // From 3 rounds to 5 an interval loses 1.24 standard deviations, and from 5 to 7 a quarter of that.
        offers[count + i] =
            (struct offer){offer->standing, offer->company, rule.usual, rule.most, offer->cost_s, offer->worth / 4};
    }
    qsort(offers, 2 * count, sizeof *offers, by_worth);
    for (const struct offer *offer = offers; offer < offers + 2 * count; offer++) {
        const double overhead_s = offer->company->rounds < offer->to ? offer->company->overhead_s : 0;
        const double cost_s = (offer->cost_s + overhead_s) * (offer->to - offer->from);
        if (offer->standing->rounds != offer->from || cost_s > rule.allowance_s) continue;
        if (offer->company->first->process == GT_COLD_PROCESS) continue; // alone, it would pay what the others do
        rule.allowance_s -= cost_s;
        offer->standing->rounds = offer->to;
        if (offer->company->rounds < offer->to) offer->company->rounds = offer->to;
    }
}

void gt_allot_rounds(struct gt_schedule *schedule) {
    const struct gt_round_rule rule = schedule->rule;
    struct company *companies = calloc(schedule->suite->count + 1, sizeof *companies);
    struct offer *offers = calloc(2 * schedule->suite->count + 1, sizeof *offers);
    size_t count = 0;
    double round_s = 0;
    for (size_t i = 0; companies && offers && i < schedule->suite->count; i++) {
        struct gt_standing *standing = &schedule->standings[i];
        if (standing->retired || schedule->suite->cases[i].flags & GT_ONE_ROUND) continue;
        offers[count++] = offer_for(companies, &schedule->suite->cases[i], standing, rule);
        round_s += later_round_s(standing);
    }
    const bool all_fit = count == 0 || round_s * (rule.usual - rule.least) <= rule.allowance_s;
    if (!all_fit) take_the_best(offers, count, rule);
    schedule->rounds = rule.least;
    for (size_t i = 0; i < (all_fit ? count : 2 * count); i++) {
        if (all_fit) offers[i].standing->rounds = rule.usual;
        if (offers[i].standing->rounds > schedule->rounds) schedule->rounds = offers[i].standing->rounds;
    }
    free(companies);
    free(offers);
}
