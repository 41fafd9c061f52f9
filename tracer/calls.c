// Times the program's CUDA calls in CUPTI's callbacks, and writes a record of each. CUPTI can record calls itself, but
// it then intercepts every call, including a framework's many trivial ones. Callbacks on only the calls that matter
// cost a PyTorch step far less.
#include "calls.h"

#include "activity.h"
#include "counters/windows.h"
#include "gputime.h"
#include "output.h"
#include "pytorch.h"
#include "sites.h"
#include "waits.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

// These calls only read or set a variable on the host. Recording one would cost more than making it.
static const char unrecorded[] =
    "@(cudaGetLastError|cudaPeekAtLastError|cudaGetDevice|cudaGetError*|cudaCreateChannelDesc|__cuda!(Launch*)|"
    "cuCtx[GS]etCurrent|cuCtxGetDevice|cuCtxP*Current|cuKernelGetName|cuGetProcAddress|cuDeviceGetAttribute|"
    "cuDevicePrimaryCtxGetState|cuPointerGetAttribute|cuKernelGetAttribute|cu*StreamIsCapturing|"
    "cu*StreamGetCaptureInfo)";
// The stack is noted only for calls that a diagnosis can be about, whose names contain one of these words.
static const char *const diagnosed[] = {"Launch", "Memcpy", "Memset", "Synchronize", "Query",
                                        "Malloc", "Alloc",  "Free",   "HostRegister"};

struct function {
    atomic_uint name; // its name's number in the trace file; 0 until its first call
    bool is_diagnosed, launches, copies, is_managed;
    bool runs_kernel, runs_graph; // only for the driver's functions
};

static struct function runtime_functions[CUPTI_RUNTIME_TRACE_CBID_SIZE], driver_functions[CUPTI_DRIVER_TRACE_CBID_SIZE];
static CUpti_SubscriberHandle subscriber;
static bool takes_lines;
static atomic_bool stopped;

static _Thread_local struct gt_call_record outer, inner; // the calls under way: to the runtime, and to the driver
static _Thread_local bool launches_or_copies;            // one of those does

struct function_name {
    char text[96];
};

// "cudaMemcpy_ptds_v7000" gives "cudaMemcpy".
static struct function_name name_function(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    struct function_name name = {"unknown call"};
    const char *full = NULL;
    if (cuptiGetCallbackName(domain, id, &full) != CUPTI_SUCCESS || !full) return name;
    const size_t underscores = strspn(full, "_");
    snprintf(name.text, sizeof name.text, "%.*s", (int)(underscores + strcspn(full + underscores, "_")), full);
    return name;
}

static void enter(struct gt_call_record *record, const struct function *function, const CUpti_CallbackData *call) {
    if (function->is_managed) gt_activity_count_migrations();
    *record = (struct gt_call_record){.correlation = call->correlationId, .thread = (uint32_t)pthread_self()};
    cuptiGetTimestamp(&record->start_ns);
    gt_waits_enter_call(function->launches || function->copies);
    if (!function->is_diagnosed) return;
    if (takes_lines && !gt_python_site(function->launches, &record->site, &record->module))
        record->site = gt_native_site();
    record->module = gt_pytorch_note_call(record->module);
}

static void leave(struct gt_call_record *record, struct function *function, CUpti_CallbackDomain domain,
                  CUpti_CallbackId id) {
    cuptiGetTimestamp(&record->end_ns);
    if (!function->name) function->name = gt_output_name(name_function(domain, id).text);
    record->name = function->name;
    const size_t size_bytes = record->module                   ? sizeof *record
                              : record->site || record->result ? offsetof(struct gt_call_record, module)
                                                               : offsetof(struct gt_call_record, site);
    gt_output_record(GT_RECORD_CALL, &record->head, size_bytes);
    record->start_ns = 0;
    if (!outer.start_ns && !inner.start_ns) gt_waits_leave_call(record->end_ns);
}

// A kernel's record names its node in the executable graph. That node is a copy of one that a captured call made.
static void note_node(CUpti_CallbackId id, const CUpti_GraphData *graph) {
    struct gt_node_record record = {.correlation = outer.start_ns ? outer.correlation : inner.correlation};
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
        if (cuptiGetGraphNodeId(graph->originalNode, &record.original) != CUPTI_SUCCESS) return;
    } else if (!launches_or_copies) {
        return;
    }
    if (cuptiGetGraphNodeId(graph->node, &record.node) == CUPTI_SUCCESS)
        gt_output_record(GT_RECORD_NODE, &record.head, sizeof record);
}

static void CUPTIAPI watch_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)user;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        if (!stopped) note_node(id, ((const CUpti_ResourceData *)data)->resourceDescriptor);
        return;
    }
    const CUpti_CallbackData *call = data;
    const bool runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    struct gt_call_record *record = runtime ? &outer : &inner;
    struct function *function = runtime ? &runtime_functions[id] : &driver_functions[id];
    const bool repeats_outer =
        !runtime && function->is_diagnosed && outer.start_ns && outer.correlation == call->correlationId;
    if (stopped) return;
    const bool enters = call->callbackSite == CUPTI_API_ENTER;
    if (!repeats_outer && (function->launches || function->copies)) launches_or_copies = enters;
    if (!repeats_outer && enters) {
        // A reset destroys the device memory in which the latest timestamps lie.
        if (runtime && id == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020) cuptiActivityFlushAll(0);
        enter(record, function, call);
    }
    if (function->runs_kernel || function->runs_graph)
        gt_windows_note_launch(call, function->runs_kernel ? call->symbolName : NULL);
    if (!repeats_outer && !enters && record->start_ns) {
        record->result = *(const uint32_t *)call->functionReturnValue;
        leave(record, function, domain, id);
    }
}

CUptiResult gt_calls_subscribe(void) {
    return cuptiSubscribe(&subscriber, watch_call, NULL);
}

// Enables the callbacks of one API. A launch through the runtime raises the driver's callback too. A framework's step
// is mostly launches, and the runtime's callback would add only its name, so for a framework only the driver's is used.
static void watch(CUpti_CallbackDomain domain, struct function *functions, CUpti_CallbackId count,
                  struct gt_watching watching) {
    for (CUpti_CallbackId id = 1; id < count; id++) {
        const struct function_name name = name_function(domain, id);
        functions[id] = (struct function){.copies = strstr(name.text, "Memcpy"),
                                          .launches = strstr(name.text, "Launch") || strstr(name.text, "Memset"),
                                          .runs_kernel = fnmatch("cuLaunch*Kernel*", name.text, 0) == 0,
                                          .runs_graph = strcmp(name.text, "cuGraphLaunch") == 0,
                                          .is_managed = watching.whole_program && strstr(name.text, "llocManaged")};
        for (size_t i = 0; i < GT_COUNT(diagnosed); i++)
            if (strstr(name.text, diagnosed[i])) functions[id].is_diagnosed = true;
        if (watching.framework && strstr(name.text, "cudaLaunchKernel")) continue;
        if (fnmatch(unrecorded, name.text, FNM_EXTMATCH) != 0) cuptiEnableCallback(1, subscriber, domain, id);
    }
}

void gt_calls_start(struct gt_watching watching) {
    takes_lines = watching.lines;
    stopped = false;
    pthread_atfork(NULL, NULL, gt_calls_stop); // the child may have inherited the output's lock, held
    if (takes_lines) gt_python_start();
    watch(CUPTI_CB_DOMAIN_RUNTIME_API, runtime_functions, CUPTI_RUNTIME_TRACE_CBID_SIZE, watching);
    watch(CUPTI_CB_DOMAIN_DRIVER_API, driver_functions, CUPTI_DRIVER_TRACE_CBID_SIZE, watching);
    if (!watching.whole_program) return;
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
}

void gt_calls_unsubscribe(void) {
    cuptiUnsubscribe(subscriber);
}

bool gt_calls_stopped(void) {
    return atomic_load_explicit(&stopped, memory_order_relaxed);
}

void gt_calls_stop(void) {
    stopped = true;
}
