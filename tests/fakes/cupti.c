// Stands in for CUPTI and the driver, so that the real tracer can run without a GPU. Link or preload it.
// fake_launch() starts the tracer as the driver would, and reports one launch of a kernel to it.
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void fake_launch(void);
void fake_kernel_of(uint64_t length_ns);

enum {
    LAUNCH = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
    DRIVER_LAUNCH = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc watch_call;
static CUpti_BuffersCallbackRequestFunc ask_for_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static uint8_t *records;
static size_t room_bytes, record_count;
static _Atomic uint32_t launches;
static uint32_t runtime_is_watched, driver_is_watched;
_Thread_local const char *fake_name = "fake_kernel"; // of the kernels that this thread launches

#if __has_include(<cupti_pmsampling.h>)
#include "counters.h"
#else
#define note_kernel(number, start_ns, end_ns)
#endif

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *userdata) {
    (void)subscriber, (void)userdata;
    watch_call = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    (void)subscriber;
    runtime_is_watched = driver_is_watched = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    (void)kind;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid) {
    (void)subscriber;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && cbid == LAUNCH) runtime_is_watched = enable;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid == DRIVER_LAUNCH) driver_is_watched = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    ask_for_buffer = funcBufferRequested;
    return_buffer = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

// FAKE_UUID may hold the 16 bytes of another GPU.
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (kind != CUPTI_ACTIVITY_KIND_DEVICE) return CUPTI_SUCCESS;
    CUpti_ActivityDevice4 device = {.kind = kind, .name = "Fake GPU", .isCudaVisible = 1};
    const char *uuid = getenv("FAKE_UUID");
    memcpy(device.uuid.bytes, uuid ? uuid : "0123456789abcdef", sizeof device.uuid.bytes);
    uint8_t *buffer = NULL;
    size_t size_bytes = 0, most_records = 0;
    ask_for_buffer(&buffer, &size_bytes, &most_records);
    memcpy(buffer, &device, sizeof device);
    return_buffer(NULL, 0, buffer, size_bytes, 1); // one record, whatever its size
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    *name = domain == CUPTI_CB_DOMAIN_RUNTIME_API && cbid == LAUNCH ? "cudaLaunchKernel_v7000" : NULL;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid == DRIVER_LAUNCH) *name = "cuLaunchKernel";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *timestamp = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

static void deliver(void) {
    if (records) return_buffer(NULL, 0, records, room_bytes, record_count * sizeof(CUpti_ActivityKernel9));
    records = NULL;
    record_count = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    (void)flag;
    pthread_mutex_lock(&lock);
    deliver();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

static void add_record(CUpti_ActivityKernel9 record) {
    size_t most_records = 0;
    pthread_mutex_lock(&lock);
    if (!records) ask_for_buffer(&records, &room_bytes, &most_records);
    memcpy(records + record_count++ * sizeof record, &record, sizeof record);
    if ((record_count + 1) * sizeof record > room_bytes) deliver();
    pthread_mutex_unlock(&lock);
}

static void start_tracer(void) {
    int (*start)(void) = NULL;
    void *function = dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    memcpy(&start, &function, sizeof start);
    start();
}

// The call takes 2 µs, and the kernel starts at its end.
static void launch(uint64_t length_ns) {
    if (!watch_call) start_tracer();
    cudaError_t status = cudaSuccess;
    CUpti_CallbackData call = {.callbackSite = CUPTI_API_ENTER,
                               .functionReturnValue = &status,
                               .symbolName = fake_name,
                               .correlationId = ++launches};
    if (runtime_is_watched) watch_call(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH, &call);
    if (driver_is_watched) watch_call(NULL, CUPTI_CB_DOMAIN_DRIVER_API, DRIVER_LAUNCH, &call);
    uint64_t start_ns = 0, end_ns = 0;
    cuptiGetTimestamp(&start_ns);
    while (end_ns < start_ns + 2000) cuptiGetTimestamp(&end_ns);
    note_kernel(call.correlationId, end_ns - 1, end_ns - 1 + length_ns);
    call.callbackSite = CUPTI_API_EXIT;
    if (driver_is_watched) watch_call(NULL, CUPTI_CB_DOMAIN_DRIVER_API, DRIVER_LAUNCH, &call);
    if (runtime_is_watched) watch_call(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, LAUNCH, &call);
    add_record((CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                       .name = fake_name,
                                       .start = end_ns - 1,
                                       .end = end_ns - 1 + length_ns,
                                       .correlationId = call.correlationId});
}

void fake_launch(void) {
    launch(1);
}

// Returns when the kernel has ended.
void fake_kernel_of(uint64_t length_ns) {
    launch(length_ns);
    nanosleep(&(struct timespec){.tv_nsec = (long)length_ns}, NULL);
}
