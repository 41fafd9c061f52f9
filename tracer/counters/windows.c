// CUPTI takes about 30 times as long to read a sample as the GPU takes to make one, so the counters cannot run all the
// time. They run in windows of 4 ms: one after another while the GPU has work, each soon after the last has been read.
// In a loop those fall on all kernels, in proportion to their times. So that a kernel that runs only a few times is
// seen too, its first launch waits for a window. That launch loads the kernel, and so counts as start-up anyway.
#include "windows.h"

#include "../flush.h"
#include "../output.h"
#include "base/clock.h"
#include "sampling.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WINDOW_US = 4000,
    LEAST_LEFT_US = 1500, // of a window, for a new kernel to be launched into it
    MOST_HELD_US = 2000000,
    MOST_ENDING_US = 900000,
    // After so many windows a pause comes before each, which grows. Ten minutes then have about 500 windows.
    UNPAUSED_WINDOWS = 100,
    PAUSE_GROWTH_US = 6000,
    MOST_JITTER_US = 40000, // without it the windows could keep step with a loop, and always see the same part
    MOST_FAILURES = 3, // in a row. A late stop overflows the GPU's buffer, and the counters must then be taken anew.
    KNOWN_SLOTS = 4096,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_bool is_enabled, has_work;
static _Atomic uintptr_t known[KNOWN_SLOTS]; // the addresses and the numbers of the names of kernels launched so far
static pid_t process;

static struct state {
    bool has_thread, has_failed;
    bool was_allowed; // the counters have run at least once, so a failure may pass
    bool is_at_work;  // the thread is between asking for a window and having read it
    uint32_t device;
    int waiting;                   // launches that wait for a window
    double closes_us, pause_us;    // when the open window ends, or 0; and when the next one may start
    double held_us, hold_start_us; // how long launches have waited before, and since when those that wait now
    double ends_us;                // until when the program waits for the thread to end, or 0 if it is not to end
} state;

// A thread that was cancelled in this wait would end with the lock held.
static void wait_until(double moment_us) {
    const long long ns = (long long)(1e3 * (gt_read_clock_us(CLOCK_REALTIME) + fmin(moment_us - gt_now_us(), 1e9)));
    int earlier;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &earlier);
    pthread_cond_timedwait(&changed, &lock, &(struct timespec){ns / 1000000000, ns % 1000000000});
    pthread_setcancelstate(earlier, &earlier);
}

// ---- The thread ----

// Called and left with the lock held, which it gives up for CUPTI's calls.
static const char *take_window(bool *is_open) {
    pthread_mutex_unlock(&lock);
    const char *failure = *is_open ? NULL : gt_sampling_open(state.device);
    // Exit handlers run last first, so this one stops the thread before those of the libraries that CUPTI just loaded.
    if (!*is_open) atexit(gt_windows_end);
    const double start_us = gt_now_us();
    if (!failure) failure = gt_sampling_start();
    *is_open = true;
    pthread_mutex_lock(&lock);
    if (failure) return failure;

    has_work = false;
    state.was_allowed = true;
    state.closes_us = gt_now_us() + WINDOW_US;
    pthread_cond_broadcast(&changed);
    while (is_enabled && gt_now_us() < state.closes_us) wait_until(state.closes_us);
    state.closes_us = 0;

    pthread_mutex_unlock(&lock);
    float last_busy = 0;
    failure = gt_sampling_finish((uint64_t)(1e3 * (fmin(gt_now_us() - start_us, 1.25 * WINDOW_US) + 200)), &last_busy);
    if (last_busy > 0) has_work = true;
    pthread_mutex_lock(&lock);
    return failure;
}

static void *sample_in_windows(void *unused) {
    bool is_open = false;
    int windows = 0, failures = 0;
    unsigned short seed[3] = {1, 2, 3};
    pthread_mutex_lock(&lock);
    while (state.ends_us == 0 && !state.has_failed) {
        const bool is_wanted = is_enabled && (has_work || state.waiting);
        if (!is_wanted || (!state.waiting && gt_now_us() < state.pause_us)) {
            wait_until(is_wanted ? state.pause_us : (double)INFINITY);
            continue;
        }
        state.is_at_work = true;
        const char *failure = take_window(&is_open);
        failures = failure ? failures + 1 : 0;
        state.has_failed = failure && (!state.was_allowed || failures == MOST_FAILURES);
        if (state.has_failed) gt_output_event(GT_RECORD_NO_COUNTERS, failure, 0);
        if (failure) gt_sampling_close();
        is_open = !failure;
        state.pause_us =
            gt_now_us() + PAUSE_GROWTH_US * fmax(++windows - UNPAUSED_WINDOWS, 0) + MOST_JITTER_US * erand48(seed);
        state.is_at_work = false;
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    gt_sampling_close();
    pthread_mutex_lock(&lock);
    state.has_thread = false;
    has_work = false; // so that the next launch starts a thread, if sampling is on again by now
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

// ---- The program's threads ----

// Returns whether the key was absent. Once its few places are taken, a key counts as known.
static bool add_known(uintptr_t key) {
    for (size_t i = 0, start = key * 2654435761U >> 12; i < 8; i++) {
        _Atomic uintptr_t *slot = &known[(start + i) % KNOWN_SLOTS];
        uintptr_t found = *slot;
        if (!found && atomic_compare_exchange_strong(slot, &found, key)) return true;
        if (found == key) break;
    }
    return false;
}

// The counters are those of the GPU that gets the first launch.
static void wake_thread(CUcontext context) {
    has_work = true;
    if (!state.has_thread && !state.has_failed && state.ends_us == 0 &&
        cuptiGetDeviceId(context, &state.device) == CUPTI_SUCCESS) {
        process = getpid();
        state.has_thread = gt_start_thread(sample_in_windows);
    }
    pthread_cond_broadcast(&changed);
}

static void await_window(void) {
    if (!state.waiting++) state.hold_start_us = gt_now_us();
    const double limit_us = state.hold_start_us + MOST_HELD_US - state.held_us;
    while (state.has_thread && !state.has_failed && is_enabled && gt_now_us() < limit_us &&
           state.closes_us - gt_now_us() < LEAST_LEFT_US)
        wait_until(limit_us);
    if (!--state.waiting) state.held_us += gt_now_us() - state.hold_start_us;
}

// Loading a kernel can outlast a window, so the launch waits again as it leaves, for the launches that follow.
void gt_windows_note_launch(const CUpti_CallbackData *call, const char *kernel) {
    static _Thread_local bool is_new;
    if (!atomic_load_explicit(&is_enabled, memory_order_relaxed)) return;
    if (call->callbackSite == CUPTI_API_ENTER)
        is_new = kernel && add_known((uintptr_t)kernel) && add_known(gt_output_name(kernel));
    if (!is_new && atomic_load_explicit(&has_work, memory_order_relaxed)) return;
    pthread_mutex_lock(&lock);
    wake_thread(call->context);
    if (is_new) await_window();
    pthread_mutex_unlock(&lock);
}

void gt_windows_enable(bool on) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; on && i < KNOWN_SLOTS; i++) known[i] = 0;
    if (on) state.held_us = state.pause_us = state.ends_us = 0;
    if (on && !state.has_thread) state.has_failed = false;
    is_enabled = on;
    has_work = false;
    pthread_cond_broadcast(&changed);
    for (const double limit_us = gt_now_us() + MOST_ENDING_US; !on && state.is_at_work && gt_now_us() < limit_us;)
        wait_until(limit_us);
    pthread_mutex_unlock(&lock);
}

void gt_windows_end(void) {
    is_enabled = false;
    if (process != getpid()) return; // no thread was started, or this is a forked child, which has none
    pthread_mutex_lock(&lock);
    if (state.ends_us == 0) state.ends_us = gt_now_us() + MOST_ENDING_US; // several exit handlers come here
    pthread_cond_broadcast(&changed);
    while (state.has_thread && gt_now_us() < state.ends_us) wait_until(state.ends_us);
    pthread_mutex_unlock(&lock);
}
