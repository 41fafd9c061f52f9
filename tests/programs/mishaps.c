// A benchmark on the CPU in which things go wrong on request, for the supervisor's tests.
//
// Its cases are mishaps/steps/{first,second,third}, and the mishap befalls the second.
#include "base/clock.h"
#include "gputime.h"

#include <locale.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum mishap {
    NONE,
    CRASH,
    QUIT,
    HANG,
    WRONG,
    NOT_A_NUMBER,
    NO_OUTPUT,
    SKIP,
    NEW_WORK,
    CHATTER,
    BAD_EXIT,
    DUPLICATE,
    LAZY,
    UNEVEN,
    RARELY_LONG,
    PAUSE,
    PHASES,
    PATH_IN_WORK,
    COUNT_CORES,
    RARE_WORK,
    FAIL_ONCE,
    SLOWS_UNTIL_REST,
    SLOWS_FOR_GOOD,
};

static int mishap;
static long long from_round = 1, size = 1000, more_cases;
static const char *log_path, *input, *reason = "as asked";
static bool instead, with_gpu_case, with_special_processes;

struct step {
    double sum;
    enum mishap mishap;
    int runs;
};

// Adds "variant pid" to the log, and returns how many lines it then has for this variant.
static int log_visit(const char *name) {
    FILE *log = log_path ? fopen(log_path, "a+") : NULL;
    if (!log) return 1;
    int visits = 1;
    for (char line[64]; fgets(line, sizeof line, log);) visits += strncmp(line, name, strlen(name)) == 0;
    fprintf(log, "%s %ld\n", name, (long)getpid());
    fclose(log);
    return visits;
}

static void hang_with_a_child(void) {
    if (fork() == 0) log_visit("grandchild");
    for (;;) pause();
}

static void exit_badly(void) {
    _exit(9);
}

static void set_up(void *state) {
    struct step *step = state;
    const int visit = log_visit(gt_running_variant()->name);
    if (visit >= from_round && gt_running_variant()->detail == 2) step->mishap = mishap;
    if (step->mishap == FAIL_ONCE && visit == from_round) gt_fail("%s", reason);
    if (step->mishap == CRASH) raise(SIGABRT);
    if (step->mishap == QUIT) _exit(0);
    if (step->mishap == HANG) hang_with_a_child();
    if (step->mishap == SKIP) gt_skip("%s", reason);
    if (step->mishap == CHATTER) puts("chatter from the benchmark");
    if (step->mishap == BAD_EXIT) atexit(exit_badly);
    gt_output(&step->sum, NULL, sizeof step->sum);
    gt_set_work((struct gt_work){.item = "term", .items = (double)size});
    gt_identify_work("%s", step->mishap == NEW_WORK ? "other terms" : "terms");
    if (step->mishap == PATH_IN_WORK) gt_identify_work("terms from /data/terms.txt"), gt_note("from /data/terms.txt");
    gt_report("half", 0.5);
}

static void spin(double length_us) {
    for (const double start_us = gt_now_us(); gt_now_us() - start_us < length_us;) continue;
}

// Calls take ten times as long after the first 20. As at a card's power limit, a rest may start the count again.
static void slow_down(struct step *step) {
    static double last_call_us;
    if (step->mishap == SLOWS_UNTIL_REST && gt_now_us() - last_call_us > 100000) step->runs = 0;
    spin(step->runs++ < 20 ? 20 : 200);
    last_call_us = gt_now_us();
}

static void note_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) gt_note("it may use %d cores", CPU_COUNT(&cores));
}

static void add_terms(void *state) {
    struct step *step = state;
    volatile double sum = 0;
    if (step->mishap == LAZY && !isnan(step->sum) && step->sum > 0) return;
    if (step->mishap == LAZY || (step->mishap == UNEVEN && step->runs++ % 10 == 0)) spin(300);
    if (step->mishap == RARELY_LONG && step->runs++ % 40 == 0) spin(4000);
    if (step->mishap == SLOWS_UNTIL_REST || step->mishap == SLOWS_FOR_GOOD) slow_down(step);
    if (step->mishap == COUNT_CORES) note_cores();
    if (step->mishap == PAUSE && step->runs++ % 1000000 == 100) usleep(20000);
    for (const char *name = "abcdefgh"; mishap == PHASES && *name; name++) gt_phase(name);
    for (long long term = 1; term <= size; term++) sum += (double)term;
    if (step->mishap == RARE_WORK && ++step->runs % 10 == 0) // 40% more in all
        for (long long term = 1; term <= 4 * size; term++) sum += 0;
    if (step->mishap == NO_OUTPUT && step->runs++ > 0) return; // right in the first run of the warm-up alone
    step->sum = step->mishap == NOT_A_NUMBER ? NAN : sum + (step->mishap == WRONG);
}

static void check_sum(void *state) {
    const struct step *step = state;
    gt_check("the sum", fabs(step->sum - (double)size * (double)(size + 1) / 2), 0.25);
}

static const struct gt_experiment steps = {
    .name = "steps", .baseline = "first", .state_bytes = sizeof(struct step), .setup = set_up, .check = check_sum};

static const struct gt_variant usual[] = {
    {.name = "first", .summary = "comes before the mishap", .run = add_terms, .flags = GT_CPU},
    {.name = "second", .summary = "has the mishap", .run = add_terms, .flags = GT_CPU, .detail = 2},
    {.name = "third", .summary = "comes after it", .run = add_terms, .flags = GT_CPU},
};
static const struct gt_variant special[] = {
    {.name = "cold-a", .run = add_terms, .flags = GT_CPU | GT_ONE_OFF, .process = GT_COLD_PROCESS},
    {.name = "cold-b", .run = add_terms, .flags = GT_CPU | GT_ONE_OFF, .process = GT_COLD_PROCESS},
    {.name = "yield", .run = add_terms, .flags = GT_CPU, .process = GT_YIELD_PROCESS},
    {.name = "once", .run = add_terms, .flags = GT_CPU | GT_ONE_ROUND},
};
static const struct gt_variant on_gpu = {.name = "gpu", .run = add_terms};

static void declare(void) {
    for (size_t i = 0; i < GT_COUNT(usual); i++) gt_add(&steps, &usual[i], 0, "%s", "");
    for (size_t i = 0; with_special_processes && i < GT_COUNT(special); i++) gt_add(&steps, &special[i], 0, "%s", "");
    for (long long i = 0; i < more_cases; i++) gt_add(&steps, &usual[2], 0, "n=%lld", i);
    if (with_gpu_case) gt_add(&steps, &on_gpu, 0, "%s", "");
    if (mishap == DUPLICATE) gt_add(&steps, &usual[0], 0, "%s", "");
    if (gt_chosen_preset() == GT_FULL) gt_add(&steps, &usual[0], 0, "n=2");
}

static void check_input(void) {
    if (!input) return;
    log_visit("input");
    if (access(input, R_OK) != 0) gt_fail("cannot read %s", input);
    gt_warn("%s is only looked at", input);
}

static int run_instead(void) {
    if (!instead) return -1;
    check_input();
    printf("instead, on the %s\n", gt_start_gpu() ? "GPU" : "CPU");
    return 0;
}

static const struct gt_option options[] = {
    {"mishap", GT_OPTION_CHOICE, &mishap,
     "none|crash|quit|hang|wrong|nan|no-output|skip|new-work|chatter|bad-exit|duplicate|lazy|uneven|rarely-long|"
     "pause|phases|path|cores|rare-work|fail-once|slows-until-rest|slows-for-good",
     .help = "what befalls the second case"},
    {"from-round", GT_OPTION_INTEGER, &from_round, "N", "when; needs --log", 1, 100},
    {"reason", GT_OPTION_TEXT, &reason, "TEXT", .help = "for the skip or the failure"},
    {"log", GT_OPTION_TEXT, &log_path, "FILE", .help = "gets a line as each case starts"},
    {"size", GT_OPTION_INTEGER, &size, "N", "terms to add", 1, 1000000},
    {"more-cases", GT_OPTION_INTEGER, &more_cases, "N", "copies of the third case", 1, 1000000},
    {"input", GT_OPTION_TEXT, &input, "FILE", .help = "must be readable"},
    {"instead", GT_OPTION_FLAG, &instead, .help = "time nothing"},
    {"gpu-case", GT_OPTION_FLAG, &with_gpu_case, .help = "add a case that needs a GPU"},
    {"special", GT_OPTION_FLAG, &with_special_processes, .help = "add cases that need a process of their own"},
    {0},
};

int main(int argc, char **argv) {
    static const struct gt_benchmark benchmark = {.name = "mishaps",
                                                  .summary = "Goes wrong on request.",
                                                  .options = options,
                                                  .declare = declare,
                                                  .check_input = check_input,
                                                  .run_instead = run_instead};
    setlocale(LC_ALL, "");
    return gt_main(argc, argv, &benchmark);
}
