// Declares the training benchmark, which reruns the forum thread on reading back four bytes per epoch. It shows what it
// costs a training loop to ask whether it may stop, and the ways not to ask.
#include "training.h"

static long long chosen_width, chosen_interval;

static const struct gt_option options[] = {
    {"width", GT_OPTION_INTEGER, &chosen_width, "N", "time only a network with N units in its first layer", 1, 8192},
    {"every", GT_OPTION_INTEGER, &chosen_interval, "N", "time only a readback every N epochs", 1, 1 << 20},
    {0},
};

#define EXPERIMENT(name_, question_, baseline_, setup_)                                                                \
    {                                                                                                                  \
        .name = (name_), .question = (question_), .baseline = (baseline_), .state_bytes = sizeof(struct training),     \
        .setup = (setup_), .check = check_training                                                                     \
    }
static const struct gt_experiment fixed =
    EXPERIMENT("fixed", "What does reading 4 bytes back add to an epoch?", "every-epoch", set_up_fixed);
static const struct gt_experiment converge =
    EXPERIMENT("converge", "How soon does each way stop, and how far past the target?", "every-epoch", set_up_converge);
static const struct gt_experiment interval =
    EXPERIMENT("interval", "How rare must a readback be to cost nothing?", "batched/every=1", set_up_fixed);
static const struct gt_experiment network =
    EXPERIMENT("network", "At what size does the readback stop mattering?", "every-epoch", set_up_width_sweep);

// These variants make more launches than the queue holds, which cannot all wait behind a gate, so they skip `gated`.
#define LOOP(setup_, run_) .setup = GT_GPU(setup_), .run = GT_GPU(run_), .warm_up = train_briefly, .flags = GT_NO_GATE
enum {
    NO_READBACK = 1,
    EVERY_EPOCH,
    PERSISTENT = 7
};
static const struct gt_variant variants[] = {
    {"cpu", "one core", .run = train_on_cpu, .warm_up = train_briefly, .flags = GT_CPU, .detail = STOPS_EXACTLY},
    [NO_READBACK] = {"no-readback", "never ask", LOOP(set_up_on_gpu, train_without_readback), .detail = SHARES_KERNELS},
    [EVERY_EPOCH] = {"every-epoch", "copy the RMS back after each epoch",
                     LOOP(set_up_on_gpu, train_reading_every_epoch), .detail = SHARES_KERNELS | STOPS_EXACTLY},
    {"batched-256", "copy it back every 256 epochs", LOOP(set_up_on_gpu, train_reading_in_batches),
     .detail = SHARES_KERNELS},
    {"zero-copy", "look at mapped memory every 8 epochs", LOOP(set_up_zero_copy, train_polling_mapped_rms),
     .detail = SHARES_KERNELS},
    {"device-flag", "the kernels stop themselves", LOOP(set_up_device_flag, train_reading_in_batches),
     .detail = SHARES_KERNELS | STOPS_EXACTLY},
    {"graph-while", "a graph loops on the GPU", GT_GPU(set_up_graph_while), GT_GPU(train_in_graph), train_briefly,
     .detail = SHARES_KERNELS | STOPS_EXACTLY},
    [PERSISTENT] = {"persistent", "one kernel does every epoch", GT_GPU(set_up_on_gpu), GT_GPU(train_in_one_kernel),
                    train_briefly, .revision = 2, .detail = STOPS_EXACTLY},
};
static const struct gt_variant batched = {"batched", "copy the RMS back every so many epochs",
                                          LOOP(set_up_on_gpu, train_reading_in_batches), .detail = SHARES_KERNELS};

// Networks wider than the forum's get one revision more, since their first Rprop step sizes changed after revision 0.
static void declare_width(long long width) {
    static struct gt_variant wide[2];
    for (size_t i = 0; i < GT_COUNT(wide); i++) {
        wide[i] = variants[NO_READBACK + i];
        wide[i].revision++;
    }
    gt_add_sizes(&network, width > FORUM_WIDTH ? wide : &variants[NO_READBACK], 2, "width", &width, 1, NULL);
}

static void declare(void) {
    gt_show(&converge, (struct gt_view){.flags = GT_NO_RACE}); // it has no fixed amount of work
    gt_show(&interval, (struct gt_view){GT_NO_RACE, .more_sizes = "every=1 every=4 every=16 every=64 every=256"});
    gt_show(&network, (struct gt_view){GT_NO_RACE, .more_sizes = "width=30 width=480"});
    if (chosen_width) declare_width(chosen_width);
    if (chosen_interval) gt_add(&interval, &batched, 0, "every=%lld", chosen_interval);
    if (chosen_width || chosen_interval) return;

    for (size_t i = 0; i < GT_COUNT(variants); i++) {
        const bool takes_turns = variants[i].flags & GT_NO_GATE || i == PERSISTENT; // those that the claims compare
        gt_add(&fixed, &variants[i],
               (i == EVERY_EPOCH || i == PERSISTENT ? GT_PROFILE : 0) | (takes_turns ? GT_IN_TURNS : 0), NULL);
    }
    if (gt_chosen_preset() == GT_QUICK) return;
    for (size_t i = 0; i < GT_COUNT(variants); i++)
        if (i != NO_READBACK) gt_add(&converge, &variants[i], 0, NULL);
    for (int every = 1; every <= 1024; every *= 2) gt_add(&interval, &batched, 0, "every=%d", every);
    for (long long width = FORUM_WIDTH; width <= 7680; width *= 4) declare_width(width);
}

int main(int argc, char **argv) {
    static const struct gt_benchmark training = {
        .name = "training",
        .summary = "A training loop that must learn when to stop, from a readback every epoch to one kernel.",
        .options = options,
        .declare = declare,
    };
    return gt_main(argc, argv, &training);
}
