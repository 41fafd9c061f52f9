// Makes CUPTI's calls for PM sampling, and turns its samples into records.
#include "sampling.h"

#include "../output.h"
#include "metrics.h"

#define TOO_OLD "they need the CUPTI of CUDA 12.9 or later, both in gputime's build and in the program"

#if __has_include(<cupti_pmsampling.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// A program such as PyTorch may have loaded an older CUPTI, which lacks these.
#pragma weak cuptiPmSamplingEnable
#pragma weak cuptiPmSamplingDisable
#pragma weak cuptiPmSamplingSetConfig
#pragma weak cuptiPmSamplingStart
#pragma weak cuptiPmSamplingStop
#pragma weak cuptiPmSamplingDecodeData
#pragma weak cuptiPmSamplingGetCounterDataSize
#pragma weak cuptiPmSamplingGetCounterDataInfo
#pragma weak cuptiPmSamplingCounterDataImageInitialize
#pragma weak cuptiPmSamplingCounterDataGetSampleInfo
#pragma weak cuptiProfilerHostInitialize
#pragma weak cuptiProfilerHostDeinitialize
#pragma weak cuptiProfilerHostConfigAddMetrics
#pragma weak cuptiProfilerHostGetConfigImageSize
#pragma weak cuptiProfilerHostGetConfigImage
#pragma weak cuptiProfilerHostEvaluateToGpuValues

enum {
    HARDWARE_BUFFER_BYTES = 64 << 20,
    CUPTI_OF_CUDA_12_9 = 27, // those of 12.6 and 12.8 can sample, but not the memory's bytes
};

static struct sampler {
    CUpti_Profiler_Host_Object *host;
    CUpti_PmSampling_Object *gpu;
    uint32_t device;
    const char *names[GT_COUNTERS];
    enum gt_counter counters[GT_COUNTERS]; // which each name is
    size_t count;
    uint8_t *config, *image; // CUPTI's own formats, for what to count and for the decoded samples
    size_t config_bytes, image_bytes;
} sampler;

// Each of CUPTI's functions takes one struct, which holds its own size, the inputs and the outputs. TRY declares that
// struct as `name`, makes the call, and returns from the caller if it fails.
#define PARAMETERS(type, ...)                                                                                          \
    { .structSize = type##_Params_STRUCT_SIZE, __VA_ARGS__ }
#define TRY(function, type, name, ...)                                                                                 \
    type##_Params name = PARAMETERS(type, __VA_ARGS__);                                                                \
    const CUptiResult name##_status = function(&(name));                                                               \
    if (name##_status != CUPTI_SUCCESS) return explain(name##_status, #function)

static char problem[256];

static const char *explain(CUptiResult status, const char *function) {
    if (status == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        return "the driver keeps the GPU's counters for administrators. Run as root (in a container, with "
               "CAP_SYS_ADMIN), or ask for the driver's option NVreg_RestrictProfilingToAdminUsers=0";
    const char *name = NULL;
    if (cuptiGetResultString(status, &name) != CUPTI_SUCCESS) name = "no name";
    snprintf(problem, sizeof problem,
             "%s returned %d (%s). The counters need a whole GPU, and no other user of them, such as Nsight or DCGM "
             "(`dcgmi profile --pause`)",
             function, (int)status, name);
    return problem;
}

static const char *make_config(const char *chip, const struct gt_chip_metrics *metrics) {
    for (enum gt_counter counter = 0; counter < GT_COUNTERS; counter++) {
        if (!metrics->names[counter]) continue;
        sampler.counters[sampler.count] = counter;
        sampler.names[sampler.count++] = metrics->names[counter];
    }
    TRY(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize, host,
        .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip);
    sampler.host = host.pHostObject;
    TRY(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics, add, .pHostObject = sampler.host,
        .ppMetricNames = sampler.names, .numMetrics = sampler.count);
    TRY(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize, size, .pHostObject = sampler.host);
    sampler.config = malloc(sampler.config_bytes = size.configImageSize);
    if (!sampler.config) return "memory ran out";
    TRY(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage, get, .pHostObject = sampler.host,
        .configImageSize = sampler.config_bytes, .pConfigImage = sampler.config);
    return NULL;
}

// CUPTI loads a library with RTLD_DEEPBIND, at which a sanitizer that watches dlopen ends the program.
static bool has_sanitizer(void) {
    return dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init") ||
           dlsym(RTLD_DEFAULT, "__msan_init");
}

const char *gt_sampling_open(uint32_t device) {
    if (has_sanitizer()) return "CUPTI cannot sample them under a sanitizer. Build the program without -fsanitize";
    uint32_t version = 0;
    if (!cuptiPmSamplingEnable || (cuptiGetVersion(&version) == CUPTI_SUCCESS && version < CUPTI_OF_CUDA_12_9))
        return TOO_OLD;
    sampler.device = device;
    TRY(cuptiProfilerInitialize, CUpti_Profiler_Initialize, begin, .pPriv = NULL);
    TRY(cuptiDeviceGetChipName, CUpti_Device_GetChipName, chip, .deviceIndex = device);
    const struct gt_chip_metrics *metrics = gt_metrics_of(chip.pChipName);
    if (!metrics || metrics->why_none) {
        snprintf(problem, sizeof problem, "this GPU is a %s, and %s", chip.pChipName,
                 metrics ? metrics->why_none : "gputime does not know its counters");
        return problem;
    }
    const char *failure = make_config(chip.pChipName, metrics);
    if (failure) return failure;
    TRY(cuptiPmSamplingEnable, CUpti_PmSampling_Enable, enable, .deviceIndex = device);
    sampler.gpu = enable.pPmSamplingObject;
    // The system clock runs at 1 to 1.5 GHz under load, so 1.5 cycles for each nanosecond are at least as long.
    TRY(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig, set, .pPmSamplingObject = sampler.gpu,
        .configSize = sampler.config_bytes, .pConfig = sampler.config, .hardwareBufferSize = HARDWARE_BUFFER_BYTES,
        .samplingInterval = metrics->counts_cycles ? GT_SAMPLE_NS * 3 / 2 : GT_SAMPLE_NS,
        .triggerMode = metrics->counts_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                              : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    return NULL;
}

void gt_sampling_close(void) {
    if (sampler.gpu)
        cuptiPmSamplingDisable(
            &(CUpti_PmSampling_Disable_Params)PARAMETERS(CUpti_PmSampling_Disable, .pPmSamplingObject = sampler.gpu));
    if (sampler.host)
        cuptiProfilerHostDeinitialize(&(CUpti_Profiler_Host_Deinitialize_Params)PARAMETERS(
            CUpti_Profiler_Host_Deinitialize, .pHostObject = sampler.host));
    free(sampler.config);
    free(sampler.image);
    sampler = (struct sampler){0};
}

const char *gt_sampling_start(void) {
    TRY(cuptiPmSamplingStart, CUpti_PmSampling_Start, start, .pPmSamplingObject = sampler.gpu);
    return NULL;
}

// An image holds each counter of each unit, which is tens of kilobytes a sample. What does not fit is dropped.
static const char *decode(uint32_t most_samples, size_t *count) {
    TRY(cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize, size, .pPmSamplingObject = sampler.gpu,
        .pMetricNames = sampler.names, .numMetrics = sampler.count, .maxSamples = most_samples);
    uint8_t *image =
        size.counterDataSize > sampler.image_bytes ? realloc(sampler.image, size.counterDataSize) : sampler.image;
    if (!image) return "memory ran out";
    sampler.image = image;
    sampler.image_bytes = size.counterDataSize;
    TRY(cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize, clear,
        .pPmSamplingObject = sampler.gpu, .counterDataSize = sampler.image_bytes, .pCounterData = image);
    TRY(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData, fill, .pPmSamplingObject = sampler.gpu,
        .pCounterDataImage = image, .counterDataImageSize = sampler.image_bytes);
    TRY(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo, info, .pCounterDataImage = image,
        .counterDataImageSize = sampler.image_bytes);
    *count = info.numCompletedSamples;
    return NULL;
}

// Evaluates the first `count` metrics of a sample.
static const char *evaluate(size_t index, size_t count, struct gt_counters_record *record) {
    double values[GT_COUNTERS];
    TRY(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues, metrics,
        .pHostObject = sampler.host, .pCounterDataImage = sampler.image, .counterDataImageSize = sampler.image_bytes,
        .rangeIndex = index, .ppMetricNames = sampler.names, .numMetrics = count, .pMetricValues = values);
    for (size_t i = 0; i < count; i++) {
        const enum gt_counter counter = sampler.counters[i];
        record->values[counter] = (float)(gt_counts_bytes(counter) ? values[i] : values[i] / 100);
    }
    return NULL;
}

// Evaluating is slow, so a sample in which no multiprocessor worked is not looked at further.
static const char *read_sample(size_t index, struct gt_counters_record *record) {
    TRY(cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo, info,
        .pPmSamplingObject = sampler.gpu, .pCounterDataImage = sampler.image,
        .counterDataImageSize = sampler.image_bytes, .sampleIndex = index);
    *record = (struct gt_counters_record){
        .start_ns = info.startTimestamp, .end_ns = info.endTimestamp, .device = sampler.device};
    for (size_t i = 0; i < GT_COUNTERS; i++) record->values[i] = NAN;
    _Static_assert(GT_COUNTER_BUSY == 0, "it is evaluated first");
    const char *failure = evaluate(index, 1, record);
    return failure || !(record->values[GT_COUNTER_BUSY] > 0) ? failure : evaluate(index, sampler.count, record);
}

// The first sample reaches back to before the start, and is left out. Idle samples in a row become one record.
const char *gt_sampling_finish(uint64_t most_ns, float *last_busy) {
    TRY(cuptiPmSamplingStop, CUpti_PmSampling_Stop, stop, .pPmSamplingObject = sampler.gpu);
    size_t count = 0;
    const char *failure = decode((uint32_t)(most_ns / GT_SAMPLE_NS), &count);
    struct gt_counters_record last = {0}, next;
    for (size_t i = 1; i < count && !(failure = read_sample(i, &next)); i++) {
        if (next.start_ns == last.end_ns && last.values[GT_COUNTER_BUSY] + next.values[GT_COUNTER_BUSY] == 0)
            next.start_ns = last.start_ns;
        else if (last.end_ns)
            gt_output_record(GT_RECORD_COUNTERS, &last.head, sizeof last);
        last = next;
    }
    if (last.end_ns) gt_output_record(GT_RECORD_COUNTERS, &last.head, sizeof last);
    *last_busy = last.values[GT_COUNTER_BUSY];
    return failure;
}

#else

const char *gt_sampling_open(uint32_t device) {
    (void)device;
    return TOO_OLD;
}

void gt_sampling_close(void) {}

const char *gt_sampling_start(void) {
    return TOO_OLD;
}

const char *gt_sampling_finish(uint64_t most_ns, float *last_busy) {
    (void)most_ns;
    *last_busy = 0;
    return TOO_OLD;
}

#endif
