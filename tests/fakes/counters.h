// The part of tests/fakes/cupti.c that stands in for PM sampling. Building the set of metrics needs no GPU, and is left
// to the real CUPTI. FAKE_CHIP names the chip, and without it there are no counters. FAKE_FORBIDDEN keeps them from
// this user. A kernel reads 1000 bytes a nanosecond, which is 30% of the memory's rate, and uses 5% of every other
// unit. FAKE_OPEN_MS and FAKE_READ_MS make taking the counters and the first reading of samples slow, and the first
// FAKE_FAILED_READS readings fail. FAKE_CUPTI_VERSION stands in for the real version.
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

enum {
    SAMPLE_NS = 5000,
    KEPT_KERNELS = 1024,
};

static struct { _Atomic uint64_t start_ns, end_ns; } kernels[KEPT_KERNELS];
static uint64_t sampling_start_ns, sampling_end_ns;

static void note_kernel(uint32_t number, uint64_t start_ns, uint64_t end_ns) {
    kernels[number % KEPT_KERNELS].start_ns = start_ns;
    kernels[number % KEPT_KERNELS].end_ns = end_ns;
}

static long setting(const char *name) {
    return getenv(name) ? strtol(getenv(name), NULL, 10) : 0;
}

static void sleep_ms(long length_ms) {
    nanosleep(&(struct timespec){length_ms / 1000, length_ms % 1000 * 1000000}, NULL);
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = getenv("FAKE_CUPTI_VERSION") ? (uint32_t)setting("FAKE_CUPTI_VERSION") : CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId) {
    (void)context;
    *deviceId = 0;
    return getenv("FAKE_CHIP") ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams) {
    return pParams->structSize ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *pParams) {
    pParams->pChipName = getenv("FAKE_CHIP");
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params *pParams) {
    sleep_ms(setting("FAKE_OPEN_MS"));
    pParams->pPmSamplingObject = (CUpti_PmSampling_Object *)kernels;
    return getenv("FAKE_FORBIDDEN") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params *pParams) {
    return pParams->pPmSamplingObject ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

// As on a GPU, a set that takes several passes is refused.
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params *pParams) {
    CUpti_Profiler_Host_GetNumOfPasses_Params passes = {.structSize = sizeof passes,
                                                        .configImageSize = pParams->configSize,
                                                        .pConfigImage = (uint8_t *)pParams->pConfig};
    CUptiResult (*count)(CUpti_Profiler_Host_GetNumOfPasses_Params *) = NULL;
    void *tracer = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    void *function = dlsym(tracer, "cuptiProfilerHostGetNumOfPasses");
    memcpy(&count, &function, sizeof count);
    return count(&passes) == CUPTI_SUCCESS && passes.numOfPasses == 1 ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params *pParams) {
    (void)pParams;
    return cuptiGetTimestamp(&sampling_start_ns);
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params *pParams) {
    (void)pParams;
    return cuptiGetTimestamp(&sampling_end_ns);
}

// An image has a byte for each sample.
CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params *pParams) {
    pParams->counterDataSize = pParams->maxSamples;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params *pParams) {
    memset(pParams->pCounterData, 0, pParams->counterDataSize);
    return CUPTI_SUCCESS;
}

// It is slow, as the real one is.
CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params *pParams) {
    (void)pParams;
    static long reads;
    sleep_ms(30 + (reads ? 0 : setting("FAKE_READ_MS")));
    return reads++ < setting("FAKE_FAILED_READS") ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params *pParams) {
    const size_t count = (sampling_end_ns - sampling_start_ns) / SAMPLE_NS;
    pParams->numCompletedSamples = count < pParams->counterDataImageSize ? count : pParams->counterDataImageSize;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params *pParams) {
    pParams->startTimestamp = sampling_start_ns + SAMPLE_NS * pParams->sampleIndex;
    pParams->endTimestamp = pParams->startTimestamp + SAMPLE_NS;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams) {
    const uint64_t start_ns = sampling_start_ns + SAMPLE_NS * pParams->rangeIndex, end_ns = start_ns + SAMPLE_NS;
    double busy_ns = 0;
    for (size_t i = 0; i < KEPT_KERNELS && i <= launches; i++) {
        const uint64_t from_ns = kernels[i].start_ns, to_ns = kernels[i].end_ns;
        if (from_ns < end_ns && to_ns > start_ns)
            busy_ns += (double)((to_ns < end_ns ? to_ns : end_ns) - (from_ns > start_ns ? from_ns : start_ns));
    }
    for (size_t i = 0; i < pParams->numMetrics; i++) {
        const char *name = pParams->ppMetricNames[i];
        const double percent = strstr(name, "sm__cycles_active") ? 100 : strstr(name, "dram") ? 30 : 5;
        pParams->pMetricValues[i] = strstr(name, "read.sum")    ? 1000 * busy_ns
                                    : strstr(name, "write.sum") ? 0
                                                                : percent * busy_ns / SAMPLE_NS;
    }
    return CUPTI_SUCCESS;
}
