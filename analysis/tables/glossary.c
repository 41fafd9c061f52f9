// The meaning of each column in the tables of `gputime stats` and of the report.
#include "profile/output/print.h"
#include "tables/columns.h"

#include <string.h>

// A title that ends in a space stands for all that start with it.
static const struct {
    const char *title, *meaning;
} columns[] = {
    {"case", "the variant and its parameters"},
    {"clock", "the clock that the row's time is by"},
    {"time", "for one whole sample: the median, or in a budget a part of it"},
    {"95%", "where the true value of the figure before it lies, with 95% confidence, from the variation between "
            "rounds. ±2% means within 2% of it; a wider range gives both ends, or says \"too noisy\" if they are over "
            "ten times apart"},
    {"its 95%", "the same for the figure before it, or what it rests on if it has none"},
    {"over", "the baseline that the speed-up is measured from"},
    {"mean call", "the mean wall time of a call, which uneven calls put far above the median"},
    {"doubts", "reasons not to trust the row, which therefore has no speed-up, no share of a limit, and no time if "
               "that is wrong"},
    {"spread", "the range of the middle half of a round's samples, as a share of their median"},
    {"per ", "the sample's time, divided by their count"},
    {"in ", "host time in this phase"},
    {"throughput", "the work over the time"},
    {"speed-up", "how many times as fast as the baseline named under \"over\", for each item if both count items"},
    {"of limit", "how near the work comes to the rate that bounds it: at 100% it goes as fast as that rate allows, and "
                 "at 50% it takes twice as long. The card's limits are set against the GPU's own time. From L2: the "
                 "cache served it faster than the memory could; at limit: up to 5% faster than the case that measured "
                 "the limit; above it: faster still"},
    {"loop speed-up", "the speed-up in a loop of calls, which ranks the variants otherwise"},
    {"on the GPU", "the GPU's own time, by `device` or else `gated`, shown where that ranks the variants otherwise"},
    {"GPU speed-up", "the speed-up by the GPU's own time, which ranks the variants otherwise"},
    {"joules", "the energy of one sample's work, by the card's own counter"},
    {"check error", "how far the output is from a reference computed on the CPU"},
    {"marks", "failed: no time is kept; throttled: the GPU slowed itself; drifting: the time kept rising or falling"},
    {"ratio", "the second run's time over the first's, with its 95% interval: below 1x, the second is faster"},
    {"verdict", "faster or slower: a real difference beyond the margin; same: the whole interval lies within the "
                "margin; unclear: neither; unmatched: the work differs."},
    {"margin", "the smallest change that counts; it is wider the more of the time is the host's"},
    {"speed", "how many times as fast as the first run the second is, unless it says \"as slow\""},
    {"remarks", "what would settle an unclear verdict, and what may have moved the times; host-bound: most of the time "
                "is the host's, not the card's; no GPU time: the host's share is not known"},
    {"copy", "the variant that the line was fitted to"},
    {"latency", "the fitted time of a copy of no bytes"},
    {"bandwidth", "the fitted rate of a large copy; within the GPU it counts read and write"},
    {"latency dominates below", "the size at which the fit's two terms are equal"},
    {"worst misfit", "the fit's largest error, as a share of the measured time"},

    {"method", "a kernel, a kind of copy, or a call that queued nothing"},
    {"calls", "how many the profiler saw"},
    {"GPU time", "mean, by the GPU's timestamps"},
    {"CPU time", "mean host time in the call"},
    {"serialized", "the CPU time when each launch waits for its kernel"},
    {"% of GPU", "share of all GPU time"},
    {"occupancy", "the share of one multiprocessor's warps that these blocks could hold, however few are launched"},
    {"GPU fill", "the share of the whole GPU's threads that the launch holds at once"},
    {"shape", "blocks × threads, or a copy's size"},
    {"time budget", "the part that each moment belongs to"},
    {"share", "of the wall time"},

    {"what", "a property of the card; a rate is that of a short burst"},
    {"better is", "whether a higher or a lower figure is the better one"},
    {"data sheet", "what follows from the properties that the device states"},
    {"sustained", "the rate under seconds of unbroken load"},
    {"of a burst", "that rate, as a share of the card's best in a short burst"},
    {"MHz", "the multiprocessors' clock meanwhile"},
    {"watts", "the whole card's power, from its energy counter"},
    {"work per joule", "the sustained rate over the power"},

    {"run", "whose figures the row holds"},
    {"limit", "what bounds the work: the memory, the link (upload or download), a type of arithmetic, or launching and "
              "waiting (roundtrip)"},
    {"wall time", "without the tracer; the six columns after it are shares of it"},
    {"fit", "the kind of copy that time = latency + bytes / bandwidth was fitted to"},
    {"property", "as the result file names it"},
};

const char *explain_column(const char *title) {
    const char *clock = clock_meaning(strcmp(title, "submit (no sync)") == 0 ? GT_CLOCK_SUBMIT : title);
    if (clock) return clock;
    for (EACH(column, columns, GT_COUNT(columns))) {
        const size_t length = strlen(column->title);
        if (strncmp(title, column->title, length) == 0 && (!title[length] || title[length - 1] == ' '))
            return column->meaning;
    }
    for (const struct budget_words *part = budget_words; part < budget_words + BUDGET_PARTS; part++)
        if (same_text(part->short_name, title)) return phrase("%s: %s", part->name, part->meaning);
    return explain_use_column(title);
}
