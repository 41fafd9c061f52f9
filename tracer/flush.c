// Flushes CUPTI's buffers to the trace file: every 100 ms from a thread of its own, at exit, and on a fatal signal.
#include "flush.h"

#include "activity.h"
#include "calls.h"
#include "counters/windows.h"
#include "gputime.h"
#include "output.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    FLUSH_PERIOD_MS = 100,
    LAST_FLUSH_LIMIT_MS = 1000,
};

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGILL,  SIGABRT,
                                    SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGTERM};

static pid_t traced_process; // a forked child inherits the handlers, but none of CUPTI's threads
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static sem_t dying;
static atomic_bool finished;

static void close_trace(bool flushed) {
    gt_activity_note_dropped();
    if (!flushed) return;
    if (!gt_activity_buffers_returned())
        gt_output_event(GT_RECORD_PROBLEM,
                        "some records never came back from CUPTI, as when the program starts a profiler of its own. "
                        "Run it without one.",
                        0);
    gt_output_event(GT_RECORD_END, NULL, 0);
}

// A plain flush delivers only buffers whose work has all finished. The last one takes the unfinished records too.
static void flush(bool last) {
    pthread_mutex_lock(&flushing);
    if (!finished) {
        if (last) {
            gt_flush_once();
        } else {
            cuptiActivityFlushAll(0);
            gt_output_flush();
        }
        finished = last;
    }
    pthread_mutex_unlock(&flushing);
}

static void flush_at_exit(void) {
    if (getpid() == traced_process) flush(true);
}

// cuptiActivityFlushPeriod would not do: it delivers only buffers that are full.
static void *flush_regularly(void *unused) {
    while (!finished) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += FLUSH_PERIOD_MS * 1000000L;
        deadline.tv_sec += deadline.tv_nsec / 1000000000L;
        deadline.tv_nsec %= 1000000000L;
        flush(sem_timedwait(&dying, &deadline) == 0);
    }
    return unused;
}

// CUPTI cannot be called from a signal handler, so this wakes the flushing thread and waits for it. The wait is
// limited, since the interrupted thread may hold a lock that the flush needs.
void gt_flush_last(void) {
    if (getpid() != traced_process) return;
    sem_post(&dying);
    for (int waited_ms = 0; !finished && waited_ms < LAST_FLUSH_LIMIT_MS; waited_ms += 5) poll(NULL, 0, 5);
}

static void flush_before_dying(int number) {
    struct sigaction current;
    // If the program has since set its own handler, that may call this one, and does not expect the process to die.
    if (sigaction(number, NULL, &current) != 0 || current.sa_handler != flush_before_dying) return;
    gt_flush_last();
    signal(number, SIG_DFL);
    raise(number);
}

// The new thread inherits a mask that keeps the program's signals away from it.
bool gt_start_thread(void *(*run)(void *unused)) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) pthread_detach(thread);
    return started;
}

void gt_flush_once(void) {
    gt_windows_end();
    gt_calls_stop();
    close_trace(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS);
    gt_output_flush();
}

void gt_flush_start(void) {
    traced_process = getpid();
    atexit(flush_at_exit);
    sem_init(&dying, 0, 0);
    if (!gt_start_thread(flush_regularly)) return;

    // Signals that the program handles or ignores stay its own.
    const struct sigaction action = {.sa_handler = flush_before_dying};
    for (size_t i = 0; i < GT_COUNT(fatal_signals); i++) {
        struct sigaction current;
        if (sigaction(fatal_signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}
