// One row for each family of chips. The metrics of a row fit into one pass, which tests/cli/test_counters.sh checks
// against CUPTI with no GPU. Only the row of GH100 has been checked on a card.
#include "metrics.h"

#include "gputime.h"

#include <fnmatch.h>

#define SHARE(metric) metric ".avg.pct_of_peak_sustained_elapsed"
#define BYTES [GT_COUNTER_READ] = "dram__bytes_read.sum", [GT_COUNTER_WRITTEN] = "dram__bytes_write.sum"
#define MEMORY BYTES, [GT_COUNTER_MEMORY] = SHARE("dram__bytes")
#define TENSOR [GT_COUNTER_TENSOR] = SHARE("sm__pipe_tensor_cycles_active_realtime")
#define MULTIPROCESSOR                                                                                                 \
    [GT_COUNTER_BUSY] = SHARE("sm__cycles_active"), [GT_COUNTER_ISSUE] = SHARE("sm__inst_executed_realtime"),          \
    [GT_COUNTER_L1] = SHARE("l1tex__data_pipe_lsu_wavefronts")
#define OTHER_UNITS                                                                                                    \
    [GT_COUNTER_INTEGER] = SHARE("sm__inst_executed_pipe_alu_realtime"), [GT_COUNTER_SPECIAL] = SHARE(                 \
                                                                             "sm__inst_executed_pipe_xu_realtime")

// Where the FP32 units take an instruction in every cycle, as from GA102 on, the share of issue shows their use too.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): SHARE joins two strings
static const struct gt_chip_metrics table[] = {
    {.chips = "GV1*", .why_none = "its counters cannot be sampled, which takes Turing or later"},
    {.chips = "G[AB][12]0B", .why_none = "it shares the host's memory, whose traffic it does not count"},
    {
        .chips = "TU1*",
        .counts_cycles = true,
        .names = {BYTES, MULTIPROCESSOR, OTHER_UNITS, [GT_COUNTER_MEMORY] = SHARE("FBPA.TriageA.dramc__throughput"),
                  [GT_COUNTER_L2] = SHARE("LTS.TriageA.lts__throughput"),
                  [GT_COUNTER_TENSOR] = SHARE("sm__pipe_shared_cycles_active_realtime"), // with FP16
                  [GT_COUNTER_FP32] = SHARE("sm__inst_executed_pipe_fma_realtime")},
    },
    {
        .chips = "GA100",
        .counts_cycles = true,
        .names = {MEMORY, MULTIPROCESSOR, TENSOR, OTHER_UNITS, [GT_COUNTER_L2] = SHARE("lts__t_sectors"),
                  [GT_COUNTER_FP32] = SHARE("sm__inst_executed_pipe_fma_realtime"),
                  [GT_COUNTER_FP64] = SHARE("sm__pipe_shared_cycles_active_realtime")}, // with the tensor cores
    },
    {
        .chips = "GA10[2-7]",
        .names = {MEMORY, MULTIPROCESSOR, TENSOR, OTHER_UNITS, [GT_COUNTER_L2] = SHARE("LTS.TriageAC.lts__throughput")},
    },
    {
        .chips = "AD10?",
        .names = {MEMORY, MULTIPROCESSOR, OTHER_UNITS, [GT_COUNTER_L2] = SHARE("LTS.TriageAC.lts__throughput"),
                  [GT_COUNTER_TENSOR] = SHARE("sm__pipe_tensor_cycles_active_realtime_v2")},
    },
    {
        .chips = "GH100",
        .names = {MEMORY, MULTIPROCESSOR, TENSOR,
                  OTHER_UNITS, [GT_COUNTER_L2] = SHARE("LTS.TriageCompute.lts__throughput"),
                  [GT_COUNTER_FP32] = SHARE("TPC.TriageCompute.sm__inst_executed_pipe_fma_realtime"),
                  [GT_COUNTER_FP64] = SHARE("TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime")},
    },
    {
        .chips = "GB10[02]",
        .names = {MEMORY, MULTIPROCESSOR, TENSOR,
                  OTHER_UNITS, [GT_COUNTER_L2] = SHARE("LTS.TriageCompute.lts__throughput"),
                  [GT_COUNTER_FP32] = SHARE("TPC.TriageCompute.sm__pipe_fma_cycles_active_realtime"),
                  [GT_COUNTER_FP64] = SHARE("TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime")},
    },
    {
        .chips = "GB110",
        .names = {MEMORY, MULTIPROCESSOR, TENSOR,
                  OTHER_UNITS, [GT_COUNTER_L2] = SHARE("LTS.TriageCompute.lts__throughput"),
                  [GT_COUNTER_FP32] = SHARE("TPC.TriageCompute.sm__pipe_fma_cycles_active_realtime")},
    },
    {
        .chips = "GB20[2-7]",
        .names =
            {MULTIPROCESSOR,
             TENSOR, [GT_COUNTER_READ] = "dram__bytes_op_read.sum", [GT_COUNTER_WRITTEN] = "dram__bytes_op_write.sum",
             [GT_COUNTER_MEMORY] = SHARE("dram__bytes"), [GT_COUNTER_L2] = SHARE("lts__t_sectors"),
             [GT_COUNTER_FP32] = SHARE("sm__pipe_fma_cycles_active_realtime")},
    },
};
// NOLINTEND(bugprone-suspicious-missing-comma)

const struct gt_chip_metrics *gt_metrics_of(const char *chip) {
    for (size_t i = 0; i < GT_COUNT(table); i++)
        if (fnmatch(table[i].chips, chip, 0) == 0) return &table[i];
    return NULL;
}
