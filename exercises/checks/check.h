// Checks a student's version of an exercise. Each file beside this one is a program for one exercise: it holds the
// original in a namespace, is linked with the student's file, and calls check_speed or check_timer.
//
// The exit status is 0 if the mark was reached, 1 if not, and 3 if that could not be checked.
#pragma once

#include "../exercise.h"

#include <gputime.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers" // a designated initializer leaves the rest zero

// Each exercise is tried on two inputs, numbered 0 and 1, so that a result which was kept or typed in cannot pass.
struct slow_program {
    void (*prepare)(int trial); // makes the input, and fills the output with NaN
    void (*original)(void), (*yours)(void);
    void (*check_output)(void);
    // Yours must be this many times as fast as the original or, if there is one, as a copy of the same bytes.
    double mark;
    void (*copy)(void);
};

// What gputime finds for the work that a timer is given.
struct true_reading {
    double value;
    char hint[512];
};

struct wrong_timer {
    struct true_reading (*prepare)(int trial);
    double (*original)(void), (*yours)(void);
    void (*check_output)(void); // optional
    double tolerance;           // a fraction of the true reading
    const char *unit;           // follows a reading in the text
};

// These return the exit status. With the flag --repeat, check_speed only runs the student's version, for a profiler.
int check_speed(int argc, char **argv, struct slow_program program);
int check_timer(struct wrong_timer timer);

// The GPU's time for what `launch` queues on `stream`, and the time of `after` over that of `before`.
struct true_reading true_time_us(void (*launch)(void), cudaStream_t stream);
struct true_reading true_ratio(void (*before)(void), void (*after)(void));

// Queues a kernel that runs for this long by the GPU's clock.
void launch_spin(double length_us);

// Allocates on the GPU at the first call for `*values`. Value i becomes gt_random(seed, i), or NaN.
void fill_with_noise(float **values, unsigned count, unsigned seed);
void fill_with_nan(float **values, unsigned count);

// These end the program, since a wrong result gets no time. `values` may be on the host or on the GPU.
void wrong_output(const char *format, ...) GT_PRINTF(1) __attribute__((noreturn));
void expect_values(const char *name, const float *values, unsigned count, double (*expected)(unsigned i));
