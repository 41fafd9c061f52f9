// Where a run spends the time that is left for further rounds. docs/method.md gives the rule and its coverage.
#include "supervisor/schedule.h"

#include <math.h>
#include <stdlib.h>

// Three rounds often agree by chance. If agreement counted for much, such cases would keep their too narrow intervals.
static const double least_spread = 0.05;

// The cases of one worker. Starting it, and what its first case loads for all, is paid once for however few of them.
struct company {
    const struct gt_chosen_case *first;
    double size, overhead_s;
    int rounds;
};

struct offer {
    struct gt_standing *standing;
    struct company *company;
    int from, to;
    double worth;
};

static int by_worth(const void *left, const void *right) {
    const double a = ((const struct offer *)left)->worth, b = ((const struct offer *)right)->worth;
    return (a < b) - (a > b);
}

static double later_round_s(const struct gt_standing *standing) {
    return (standing->spent_s - standing->first_s) / fmax(standing->rounds - 1, 1);
}

static struct company *join(struct company *companies, const struct gt_chosen_case *chosen,
                            const struct gt_standing *standing) {
    struct company *company = companies;
    while (company->first && !gt_share_a_worker(company->first, chosen)) company++;
    company->first = chosen;
    company->size++;
    company->overhead_s += later_round_s(standing) - standing->cheapest_s;
    return company;
}

static void take_the_best(struct offer *offers, size_t count, struct gt_round_rule rule) {
    for (size_t i = 0; i < count; i++) {
        struct offer *offer = &offers[i];
        const double cost_s = offer->standing->cheapest_s + offer->company->overhead_s / offer->company->size;
        offer->worth = sqrt(fmax(offer->standing->spread, least_spread)) / cost_s;
        // From 3 rounds to 5 an interval loses 1.24 standard deviations, and from 5 to 7 a quarter of that.
        offers[count + i] = (struct offer){offer->standing, offer->company, rule.usual, rule.most, offer->worth / 4};
    }
    qsort(offers, 2 * count, sizeof *offers, by_worth);
    for (const struct offer *offer = offers; offer < offers + 2 * count; offer++) {
        const double overhead_s = offer->company->rounds < offer->to ? offer->company->overhead_s : 0;
        const double cost_s = (offer->standing->cheapest_s + overhead_s) * (offer->to - offer->from);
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
        offers[count++] =
            (struct offer){standing, join(companies, &schedule->suite->cases[i], standing), rule.least, rule.usual, 0};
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
