// Starts the child processes of `gputime profile`, passes signals on to them, and waits for them.
#include "profile/record/launch.h"

#include "base/clock.h"
#include "trace/environment.h"
#include "trace/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_EXECUTE = 126,
    COMMAND_NOT_FOUND = 127,
    KILLED_BY_SIGNAL = 128,
};

// While a child runs, signals are blocked and fetched with sigtimedwait. This holds what to restore afterwards.
struct waiting {
    sigset_t signals, earlier_mask;
    void (*earlier_on_child_exit)(int);
    double start_us;
};

static struct waiting start_waiting(void) {
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    struct waiting waiting = {.start_us = gt_now_us()};
    sigemptyset(&waiting.signals);
    sigaddset(&waiting.signals, SIGCHLD);
    for (size_t i = 0; i < GT_COUNT(passed_on); i++) sigaddset(&waiting.signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &waiting.signals, &waiting.earlier_mask);
    waiting.earlier_on_child_exit = signal(SIGCHLD, SIG_DFL); // were it ignored, the exit status would be lost
    return waiting;
}

static void stop_waiting(const struct waiting *waiting) {
    sigprocmask(SIG_SETMASK, &waiting->earlier_mask, NULL);
}

// Waits for the child to end, and meanwhile samples the GPUs' users, unless `users` is NULL.
static struct child_exit wait_for(pid_t child, const struct waiting *waiting, struct gpu_users *users) {
    const struct timespec period = {.tv_nsec = GT_GPU_USERS_PERIOD_MS * 1000000L};
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received;
        const int number = sigtimedwait(&waiting->signals, &received, &period);
        // The terminal sends Ctrl-C to the child as well.
        const bool from_keyboard = (number == SIGINT || number == SIGQUIT) && received.si_code == SI_KERNEL;
        if (number > 0 && number != SIGCHLD && !from_keyboard) kill(child, number);
        if (number < 0 && users) sample_gpu_users(users);
    }
    // Discard the signals that arrived as the child ended: they were meant for it, and must not end gputime.
    while (sigtimedwait(&waiting->signals, NULL, &(struct timespec){0}) > 0) continue;
    return (struct child_exit){
        .exit_status = WIFSIGNALED(status) ? KILLED_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status),
        .signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .elapsed_us = gt_now_us() - waiting->start_us,
    };
}

// Forks and starts the program. Returns 0, or the errno of the failure, which the child sends through a pipe that a
// successful exec closes.
static int start(const struct traced_program *program, const struct waiting *waiting, pid_t *child) {
    int report[2], failure = 0;
    if (pipe2(report, O_CLOEXEC) != 0) return errno;
    *child = fork();
    if (*child == 0) {
        signal(SIGCHLD, waiting->earlier_on_child_exit);
        stop_waiting(waiting);
        gt_trace_this_process(&program->tracer, &program->folder, program->serialize);
        setenv(GT_WHOLE_PROGRAM_VARIABLE, program->without_lines ? "plain" : GT_WITH_LINES, 1);
        if (program->without_counters)
            unsetenv(GT_COUNTERS_VARIABLE);
        else
            setenv(GT_COUNTERS_VARIABLE, "1", 1);
        execvp(program->argv[0], (char *const *)program->argv);
        failure = errno;
        _exit(write(report[1], &failure, sizeof failure) > 0 ? COMMAND_NOT_FOUND : CANNOT_EXECUTE);
    }
    if (*child < 0) failure = errno;
    close(report[1]);
    if (*child > 0 && read(report[0], &failure, sizeof failure) > 0) waitpid(*child, NULL, 0);
    close(report[0]);
    return failure;
}

bool run_traced(const struct traced_program *program, struct gpu_users *users, struct child_exit *ending,
                struct gt_error *error) {
    const struct waiting waiting = start_waiting();
    pid_t child = 0;
    const int failure = start(program, &waiting, &child);
    *ending = failure ? (struct child_exit){.exit_status = failure == ENOENT ? COMMAND_NOT_FOUND : CANNOT_EXECUTE}
                      : wait_for(child, &waiting, users);
    stop_sampling_gpu_users(users);
    stop_waiting(&waiting);
    return !failure || gt_error_set(error, "cannot run %s: %s", program->argv[0], strerror(failure));
}

bool run_in_child(int (*job)(void *context), void *context, struct child_exit *ending, struct gt_error *error) {
    const struct waiting waiting = start_waiting();
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        stop_waiting(&waiting);
        exit(job(context));
    }
    if (child > 0)
        *ending = wait_for(child, &waiting, NULL);
    else
        gt_error_set(error, "cannot start a process: %s", strerror(errno));
    stop_waiting(&waiting);
    return child > 0;
}
