// Declares the sgemm benchmark, which reruns the forum thread on an SGEMM that seemed to take 0.09 ms. It shows where a
// timer without a sync puts the time, and what the multiply really costs.
#include "sgemm.h"

static long long chosen_n;

static const struct gt_option options[] = {
    {"n", GT_OPTION_INTEGER, &chosen_n, "N", "time only matrices of N × N", 1, 32768},
    {0},
};

static const struct gt_experiment multiply = {
    .name = "multiply",
    .question = "How long does the multiply itself take?",
    .baseline = "cpu-naive",
    .main_clock = "gated",
    .state_bytes = sizeof(struct sgemm),
    .setup = set_up_sgemm,
    .check = check_product,
};
static const struct gt_variant cpu_variants[] = {
    {"cpu-naive", "the forum's triple loop", set_up_host_matrices, multiply_naively, multiply_one_column,
     .flags = GT_CPU | GT_ONE_ROUND},
    {"cpu-gsl", "GSL's BLAS on one core", set_up_host_matrices, multiply_with_gsl, multiply_one_column,
     .flags = GT_CPU},
};
static const struct gt_variant cpu_blas = {"cpu-blas", "OpenBLAS, with vectors and threads", set_up_openblas,
                                           multiply_with_openblas, .flags = GT_CPU};
// At their largest sizes the slow ones take a tenth of a second or more on an H100, and seconds on a small card.
static const struct gt_variant rungs[] = {
    {"naive", "a thread for each entry", GT_GPU(make_device_matrices), GT_GPU(multiply_one_entry_each),
     .max_size = 4096},
    {"coalesced", "a warp loads adjacent floats", GT_GPU(make_device_matrices), GT_GPU(multiply_coalesced),
     .max_size = 8192},
    {"tiled", "tiles in shared memory", GT_GPU(make_device_matrices), GT_GPU(multiply_in_tiles), .max_size = 8192},
    {"registers", "many entries in each thread's registers", GT_GPU(make_device_matrices),
     GT_GPU(multiply_in_registers), .detail = FP32},
};
static const struct gt_variant cublas = {"cublas", "cuBLAS in true FP32", GT_GPU(set_up_device_matrices),
                                         GT_GPU(multiply_with_cublas), .detail = FP32};
static const struct gt_variant split_portable = {"split-portable", "FP32 from FP16 products, from Ampere on",
                                                 GT_GPU(set_up_split_portable), GT_GPU(multiply_split_portably),
                                                 .detail = FP32};
static const struct gt_variant tensor_variants[] = {
    {"split", "FP32 from FP16 products, for Hopper", GT_GPU(set_up_split), GT_GPU(multiply_split_inputs), .revision = 1,
     .detail = FP32},
    {"cublas-tf32", "tensor cores, inputs cut to TF32", GT_GPU(set_up_device_matrices), GT_GPU(multiply_with_cublas),
     .flags = GT_NO_RACE, .detail = TF32},
    {"cublas-bf16", "tensor cores, 16-bit BF16 inputs", GT_GPU(set_up_device_matrices), GT_GPU(multiply_with_cublas),
     .flags = GT_NO_RACE, .detail = BF16},
};

static const struct gt_experiment end_to_end = {
    .name = "end-to-end",
    .question = "Where does the time go when the timer stops without a sync?",
    .baseline = "cublas",
    .state_bytes = sizeof(struct sgemm),
    .setup = set_up_sgemm,
    .check = check_product,
};
static const struct gt_variant end_to_end_variants[] = {
    {"cublas", "the forum's program, with no sync", GT_GPU(set_up_end_to_end), GT_GPU(multiply_end_to_end),
     .flags = GT_NO_GATE | GT_PROFILE},
    {"cublas-synced", "a sync before each timer stops", GT_GPU(set_up_end_to_end),
     GT_GPU(multiply_end_to_end_with_sync), .flags = GT_NO_GATE},
};

// The naive loop takes seconds at 1024, and a minute at 2048.
static long long largest_on_cpu(void) {
    static const long long by_preset[] = {[GT_QUICK] = 512, [GT_DEFAULT] = 1024, [GT_FULL] = 2048};
    return by_preset[gt_chosen_preset()];
}

// Even GSL takes over half a second at 1024, and seconds at 2048. Only `full` has the time to repeat the first.
static unsigned cpu_flags(const struct gt_variant *variant, long long n) {
    (void)variant;
    return n > 1024 || (n == 1024 && gt_chosen_preset() != GT_FULL) ? GT_ONE_ROUND : 0;
}

// The rungs are profiled at the first size that gives each of them enough blocks to fill a large card.
static unsigned rung_flags(const struct gt_variant *variant, long long n) {
    (void)variant;
    return n == 2048 ? GT_PROFILE : 0;
}

static unsigned gpu_flags(const struct gt_variant *variant, long long n) {
    return (n == 4096 && variant->detail == FP32 ? GT_PROFILE : 0) | (n >= 1024 ? GT_ARITHMETIC_COST : 0);
}

// To keep a run short, some variants have few sizes unless --n asks for another.
static bool has_size(long long n, long long smallest, long long largest) {
    return chosen_n || (n >= smallest && n <= largest);
}

static void declare_multiply(long long n) {
    if (n <= largest_on_cpu()) gt_add_sizes(&multiply, cpu_variants, GT_COUNT(cpu_variants), "n", &n, 1, cpu_flags);
    if (n <= 2 * largest_on_cpu()) gt_add_sizes(&multiply, &cpu_blas, 1, "n", &n, 1, NULL);
    if (has_size(n, 1024, 2048)) gt_add_sizes(&multiply, rungs, GT_COUNT(rungs), "n", &n, 1, rung_flags);
    gt_add_sizes(&multiply, &cublas, 1, "n", &n, 1, gpu_flags);
    if (has_size(n, 1024, 4096)) gt_add_sizes(&multiply, &split_portable, 1, "n", &n, 1, gpu_flags);
    gt_add_sizes(&multiply, tensor_variants, GT_COUNT(tensor_variants), "n", &n, 1, gpu_flags);
}

static void declare_end_to_end(long long n, unsigned flags) {
    for (size_t i = 0; i < GT_COUNT(end_to_end_variants); i++)
        gt_add(&end_to_end, &end_to_end_variants[i], flags, "n=%lld", n);
}

static void declare(void) {
    gt_show(&multiply,
            (struct gt_view){.columns = "submit check-error", .main_size = "n=1024", .more_sizes = "n=2048 n=4096"});
    gt_show(&end_to_end, (struct gt_view){GT_NO_RACE, .main_size = "n=2048"});
    if (chosen_n) {
        declare_multiply(chosen_n);
        declare_end_to_end(chosen_n, GT_IN_TURNS);
        return;
    }
    const bool quick = gt_chosen_preset() == GT_QUICK;
    for (long long n = quick ? 512 : 128; n <= (quick ? 2048 : 8192); n *= 2) declare_multiply(n);
    declare_end_to_end(1024, 0);
    declare_end_to_end(2048, GT_IN_TURNS);
}

int main(int argc, char **argv) {
    static const struct gt_benchmark sgemm = {
        .name = "sgemm",
        .summary = "A matrix multiply, timed with and without a sync, from a triple loop to the tensor cores.",
        .options = options,
        .declare = declare,
    };
    return gt_main(argc, argv, &sgemm);
}
