// The state and functions of the training benchmark: a small network learns two spirals, and the variants differ in how
// they find out when to stop.
#ifndef TRAINING_H
#define TRAINING_H

#include "network.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TARGET_RMS 0.01F
#define NO_TARGET (-1.0F)

// A variant's `detail`.
enum {
    STOPS_EXACTLY = 1,  // at the first epoch under the target
    SHARES_KERNELS = 2, // runs the five plain kernels, so its weights must equal a plain loop's bit for bit
};

struct training {
    int max_epochs;
    float target_rms;
    int readback_interval;
    struct network host, device;
    float *first_weights;

    // `restart` goes back to the first weights. `fetch` copies all that the check reads to the host.
    void (*restart)(void *state), (*fetch)(void *state);
    void (*train_plainly)(void *state); // the loop that variants which share kernels are compared with

    struct CUstream_st *stream;
    struct CUgraphExec_st *graph;
    struct exchange *exchange;
    int multiprocessors;
};

// cpu.c
void set_up_fixed(void *state);
void set_up_converge(void *state);
void set_up_width_sweep(void *state);
void restart_on_host(void *state);
void train_on_cpu(void *state);
void train_briefly(void *state);

// check.c
void check_training(void *state);

// gpu.c
void set_up_on_gpu(void *state);
void set_up_zero_copy(void *state);
void set_up_device_flag(void *state);
void set_up_graph_while(void *state);
void train_without_readback(void *state);
void train_reading_every_epoch(void *state);
void train_reading_in_batches(void *state);
void train_polling_mapped_rms(void *state);
void train_in_graph(void *state);
void train_in_one_kernel(void *state);

// kernels.cu
void launch_epoch(const struct network *network, struct CUstream_st *stream);
void launch_loop_condition(const struct network *network, unsigned long long handle, struct CUstream_st *stream);

// persistent.cu, for FORUM_WIDTH only
struct exchange *make_exchange(void); // GPU memory through which its blocks add up their gradients
void launch_persistent_training(const struct network *network, struct exchange *exchange, int multiprocessors,
                                struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif
#endif
