// Which cases run when, and which share a process.
//
// In each round, the cases of one program that need the same kind of process form a batch, and share a worker process.
// In the first rounds, each timed batch is followed by one under the tracer. The run ends with a serialized batch for
// each program, which is traced with every launch waiting for its kernel. Each of its cases then runs once
// more, untimed, under the GPU's counters.
#ifndef GT_SCHEDULE_H
#define GT_SCHEDULE_H

#include "measure/turns.h"
#include "supervisor/case_list.h"
#include "supervisor/supervisor.h"

enum gt_pass {
    GT_TIMED_PASS,
    GT_TRACED_PASS,
    GT_SERIALIZED_PASS,
    GT_PASS_COUNT,
};

// How a case has fared so far.
struct gt_case_state {
    int rounds;                     // how many timed rounds it is to have
    int traced_until;               // it is traced in every round below this one, beside the usual ones
    int rounds_done[GT_PASS_COUNT]; // how many rounds of each pass it has had
    bool has_ended, untraceable;    // it was not ok, so it is not tried again: at all, or under the tracer
    bool slow;                      // a sample takes more than half a second
    unsigned behaviour;             // enum gt_behaviour, from its first round and for its later workers
    struct gt_load load;            // under `gputime ab`: how much the power limit slows it
    double latest_s;                // the time of its latest timed round, with set-up and check
    double round_us;                // the time spent on it so far in the current round
};

struct gt_schedule {
    const struct gt_case_list *case_list;
    struct gt_case_state *states; // one for each case of the case list
    struct gt_round_rule rule;
    int traced_rounds, fixed_rounds; // a round from `fixed_rounds` on is a further one, for a question
    int round, rounds;               // the current round, and the most rounds that any case is to have

    void (*ask)(void *asker); // called before each further round, and may call gt_grant_wishes; may be NULL
    void *asker;
    double first_asked_us;
};

struct gt_batch {
    enum gt_pass pass;
    int round;
    size_t *positions; // indices into the case list; needs room for every case
    size_t count;
};

// Gives each case its least rounds. The states must start as zeros.
void gt_schedule_start(struct gt_schedule *schedule);

// Fills `batch` with the next worker's cases. False once every case has had all of its rounds.
bool gt_next_batch(struct gt_schedule *schedule, struct gt_batch *batch);

// Whether the case has yet to have the batch's round.
bool gt_is_due(const struct gt_schedule *schedule, size_t position, const struct gt_batch *batch);

// Gives the coming round to each case that wishes for it, and to those that take turns with one.
void gt_grant_wishes(struct gt_schedule *schedule, const enum gt_wish *wishes);

// Whether two cases can share a worker.
bool gt_share_a_worker(const struct gt_chosen_case *one, const struct gt_chosen_case *other);

// Estimates the run's remaining time from what the cases have cost so far. NaN before the first has ended.
double gt_time_left_s(const struct gt_schedule *schedule);

#endif
