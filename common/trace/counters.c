// Launches of one kernel with the same shape and about the same length form a group, which is taken to use the card at
// steady rates. A sample that several groups share is divided by their times in it and their rates so far, and the
// rates are then worked out again, until they settle.
#include "trace/counters.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROUNDS = 12,
    LEAST_SEEN_NS = 10000,   // two samples
    LEAST_PART_NS = 2000000, // of launches that no window held from start to end, unless they are shorter
    MOST_PIECES = 16,        // in one sample; more can only be work that overlaps
    LENGTHS_PER_DOUBLING = 3,
};

struct group {
    uint64_t key;
    double seen_ns, own_ns; // its time in samples, and in those of which it has three quarters
    double launches;        // seen in samples; a part of one counts as a fraction
    double rates[GT_COUNTERS], amounts[GT_COUNTERS];
};

// The time that one group has in one sample. Those of a sample follow one another.
struct part {
    const struct gt_counters_record *sample;
    uint32_t group;
    float length_ns, launches;
};

struct joining {
    struct gt_window *windows;
    const struct gt_trace_work **work; // the windows' lists, one after another
    struct group *groups;
    struct part *parts;
    uint32_t *slots; // a hash table of positions among the groups, counted from 1
    size_t window_count, work_count, group_count, part_count, slot_count;
};

static int by_device_and_time(const void *left, const void *right) {
    const struct gt_counters_record *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static int by_start(const void *left, const void *right) {
    const struct gt_trace_work *a = *(const struct gt_trace_work *const *)left;
    const struct gt_trace_work *b = *(const struct gt_trace_work *const *)right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static int64_t end_of(const struct gt_window *window) {
    return (int64_t)window->samples[window->sample_count - 1].end_ns;
}

// ---- Windows ----

static bool find_windows(struct joining *joining, const struct gt_trace *trace) {
    joining->windows = calloc(trace->sample_count, sizeof *joining->windows);
    for (size_t i = 0; joining->windows && i < trace->sample_count; i++) {
        const struct gt_counters_record *sample = &trace->samples[i];
        if (sample->device != trace->samples->device) break; // the tracer samples one GPU
        if (i && sample->start_ns < sample[-1].end_ns) return true;
        if (!i || sample->start_ns > sample[-1].end_ns) joining->windows[joining->window_count++].samples = sample;
        joining->windows[joining->window_count - 1].sample_count++;
    }
    return joining->windows;
}

// Adds each piece of work to the windows that it may fall into. Until they have room for lists, this only counts.
static void list_work(struct joining *joining, const struct gt_trace *trace) {
    const size_t most = 2 * trace->work_count + trace->sample_count; // only a damaged file comes near this
    joining->work_count = 0;
    for (const struct gt_trace_work *work = trace->work; work < trace->work + trace->work_count; work++) {
        if (!work->start_ns || work->device != trace->samples->device) continue;
        size_t low = 0, high = joining->window_count;
        while (low < high) {
            const size_t middle = (low + high) / 2;
            if (end_of(&joining->windows[middle]) + GT_MOST_SHIFT_NS <= work->start_ns)
                low = middle + 1;
            else
                high = middle;
        }
        for (; low < joining->window_count && joining->work_count < most; low++, joining->work_count++) {
            struct gt_window *window = &joining->windows[low];
            if ((int64_t)window->samples->start_ns - GT_MOST_SHIFT_NS >= work->end_ns) break;
            if (window->work) window->work[window->work_count] = work;
            window->work_count++;
        }
    }
}

static bool find_work(struct joining *joining, const struct gt_trace *trace) {
    list_work(joining, trace);
    const struct gt_trace_work **next = joining->work = calloc(joining->work_count + 1, sizeof(void *));
    if (!next) return false;
    for (size_t i = 0; i < joining->window_count; i++) {
        joining->windows[i].work = next;
        next += joining->windows[i].work_count;
        joining->windows[i].work_count = 0;
    }
    list_work(joining, trace);
    for (size_t i = 0; i < joining->window_count; i++)
        qsort(joining->windows[i].work, joining->windows[i].work_count, sizeof(void *), by_start);
    return true;
}

// ---- Groups ----

static int length_class(const struct gt_trace_work *work) {
    return (int)(LENGTHS_PER_DOUBLING * log2((double)(work->end_ns - work->start_ns) + 1));
}

// A kernel's phases can differ, so launches that a window cut short are a group apart.
static uint64_t key_of(const struct gt_trace_work *work, int length, bool is_whole) {
    const struct gt_launch_shape *shape = &work->shape;
    const uint32_t words[] = {work->name,      work->kind,      work->device,     work->multiprocessors,
                              shape->grid[0],  shape->grid[1],  shape->grid[2],   shape->block[0],
                              shape->block[1], shape->block[2], (uint32_t)length, is_whole};
    uint64_t key = 0;
    for (size_t i = 0; i < GT_COUNT(words); i++) key = ((key ^ key >> 29) + words[i] + 1) * 0x9e3779b97f4a7c15U;
    return key;
}

static uint32_t *slot_of(const struct joining *joining, uint64_t key) {
    size_t at = (key >> 20) % joining->slot_count;
    while (joining->slots[at] && joining->groups[joining->slots[at] - 1].key != key)
        at = (at + 1) % joining->slot_count;
    return &joining->slots[at];
}

static uint32_t group_of(struct joining *joining, const struct gt_trace_work *work, bool is_whole) {
    const uint64_t key = key_of(work, length_class(work), is_whole);
    uint32_t *slot = slot_of(joining, key);
    if (!*slot) {
        joining->groups[joining->group_count].key = key;
        *slot = (uint32_t)++joining->group_count;
    }
    return *slot - 1;
}

// ---- Dividing the samples ----

// A sample in which two pieces of work overlap is left out, since nothing tells their shares apart.
static void split_sample(struct joining *joining, const struct gt_window *window, size_t first, int64_t shift_ns,
                         const struct gt_counters_record *sample) {
    const int64_t start_ns = (int64_t)sample->start_ns + shift_ns, end_ns = (int64_t)sample->end_ns + shift_ns;
    struct part *parts = joining->parts + joining->part_count;
    size_t count = 0;
    int64_t free_ns = 0;
    double all_ns = 0;
    for (size_t i = first; i < window->work_count && window->work[i]->start_ns < end_ns; i++) {
        const struct gt_trace_work *work = window->work[i];
        const int64_t length_ns = gt_overlap_ns(work, start_ns, end_ns);
        if (i - first == GT_MOST_AT_ONCE) return;
        if (!length_ns) continue;
        if (work->start_ns < free_ns || count == MOST_PIECES) return;
        free_ns = work->end_ns;
        all_ns += (double)length_ns;
        const bool is_whole = work->start_ns >= (int64_t)window->samples->start_ns + shift_ns &&
                              work->end_ns <= end_of(window) + shift_ns;
        const uint32_t group = group_of(joining, work, is_whole);
        size_t at = 0;
        while (at < count && parts[at].group != group) at++;
        if (at == count) parts[count++] = (struct part){.sample = sample, .group = group};
        parts[at].length_ns += (float)length_ns;
        parts[at].launches += (float)length_ns / (float)(work->end_ns - work->start_ns);
    }
    for (size_t i = 0; i < count; i++) {
        const double length_ns = parts[i].length_ns;
        joining->groups[parts[i].group].seen_ns += length_ns;
        joining->groups[parts[i].group].launches += (double)parts[i].launches;
        if (length_ns >= 0.75 * all_ns) joining->groups[parts[i].group].own_ns += length_ns;
    }
    joining->part_count += count;
}

static void split_windows(struct joining *joining, struct gt_trace *trace) {
    int64_t shift_ns = 0;
    for (const struct gt_window *window = joining->windows; window < joining->windows + joining->window_count;
         window++) {
        if (!gt_align_window(window, &shift_ns)) {
            trace->unfit_windows++;
            continue;
        }
        for (size_t i = 0, first = 0; i < window->sample_count; i++) {
            const struct gt_counters_record *sample = &window->samples[i];
            while (first < window->work_count && window->work[first]->end_ns <= (int64_t)sample->start_ns + shift_ns)
                first++;
            split_sample(joining, window, first, shift_ns, sample);
        }
    }
    trace->window_count = joining->window_count;
}

static void divide(struct joining *joining, const struct part *parts, size_t count) {
    const struct gt_counters_record *sample = parts->sample;
    if (!(sample->values[GT_COUNTER_BUSY] > 0)) return;
    for (enum gt_counter counter = 0; counter < GT_COUNTERS; counter++) {
        const double amount = (double)sample->values[counter] *
                              (gt_counts_bytes(counter) ? 1 : (double)(sample->end_ns - sample->start_ns));
        double weights[MOST_PIECES], all = 0;
        for (size_t i = 0; i < count; i++)
            all += weights[i] = (double)parts[i].length_ns * (joining->groups[parts[i].group].rates[counter] + 1e-9);
        for (size_t i = 0; i < count; i++)
            joining->groups[parts[i].group].amounts[counter] += amount * weights[i] / all;
    }
}

static void settle_rates(struct joining *joining) {
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t first = 0, end = 0; first < joining->part_count; first = end) {
            while (end < joining->part_count && joining->parts[end].sample == joining->parts[first].sample) end++;
            divide(joining, joining->parts + first, end - first);
        }
        for (struct group *group = joining->groups; group < joining->groups + joining->group_count; group++)
            for (size_t i = 0; i < GT_COUNTERS; i++) {
                group->rates[i] = group->amounts[i] / group->seen_ns;
                group->amounts[i] = 0;
            }
    }
}

// ---- From groups to launches ----

// A kernel that is shorter than a sample counts only if it often has one almost to itself: by running alone, or many
// times in a row.
static bool is_sound(const struct group *group, const struct gt_trace_work *work, bool is_whole) {
    const double least_ns = is_whole ? 0 : fmin((double)(work->end_ns - work->start_ns), LEAST_PART_NS);
    return group->seen_ns >= fmax(least_ns, LEAST_SEEN_NS) && group->own_ns >= 0.3 * group->seen_ns &&
           group->rates[GT_COUNTER_BUSY] > 0;
}

// The launch's own group, or else the nearest that differs only a little in length.
static uint32_t find_usage(const struct joining *joining, const struct gt_trace_work *work) {
    static const int changes[] = {0, -1, 1};
    const int length = length_class(work);
    for (size_t i = 0; i < 2 * GT_COUNT(changes); i++) {
        const bool is_whole = i < GT_COUNT(changes);
        const uint32_t found = *slot_of(joining, key_of(work, length + changes[i % GT_COUNT(changes)], is_whole));
        if (found && is_sound(&joining->groups[found - 1], work, is_whole)) return found;
    }
    return 0;
}

static bool assign_usages(const struct joining *joining, struct gt_trace *trace) {
    trace->usages = calloc(joining->group_count + 1, sizeof *trace->usages);
    if (!trace->usages) return false;
    for (size_t i = 0; i < joining->group_count; i++) {
        const struct group *group = &joining->groups[i];
        trace->usages[i].length_ns = group->seen_ns / group->launches;
        trace->usages[i].launches = group->launches;
        for (size_t k = 0; k < GT_COUNTERS; k++) trace->usages[i].rates[k] = group->rates[k];
    }
    for (struct gt_trace_work *work = trace->work; work < trace->work + trace->work_count; work++)
        if (work->kind == GT_WORK_KERNEL && work->start_ns) work->usage = find_usage(joining, work);
    return true;
}

bool gt_trace_find_usages(struct gt_trace *trace) {
    if (!trace->sample_count || !trace->work_count) return true;
    qsort(trace->samples, trace->sample_count, sizeof *trace->samples, by_device_and_time);
    struct joining joining = {0};
    bool fits = find_windows(&joining, trace) && find_work(&joining, trace);
    if (fits) {
        // A piece of work starts a group at most once in each of its windows. Each part begins with a sample or a
        // piece.
        joining.slot_count = 2 * joining.work_count + 1;
        joining.slots = calloc(joining.slot_count, sizeof *joining.slots);
        joining.groups = calloc(joining.work_count + 1, sizeof *joining.groups);
        joining.parts = calloc(joining.work_count + trace->sample_count + MOST_PIECES, sizeof *joining.parts);
        fits = joining.slots && joining.groups && joining.parts;
    }
    if (fits) {
        split_windows(&joining, trace);
        settle_rates(&joining);
        fits = assign_usages(&joining, trace);
    }
    free(joining.windows);
    free(joining.work);
    free(joining.slots);
    free(joining.groups);
    free(joining.parts);
    return fits;
}
