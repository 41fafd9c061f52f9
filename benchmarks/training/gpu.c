// The training benchmark's GPU variants, which differ in how the host learns that training may stop. All but the last
// launch the same five kernels an epoch.
#include "training.h"

#include "shared/gpu_toolbox.h"

enum {
    POLL_INTERVAL = 8
};

// The lowest RMS so far, so that a host which looks only now and then cannot miss a dip under the target.
static float read_rms(const struct training *t) {
    float rms = 0;
    GT_CUDA(cudaMemcpyAsync(&rms, &t->device.progress->lowest_rms, sizeof rms, cudaMemcpyDeviceToHost, t->stream));
    GT_CUDA(cudaStreamSynchronize(t->stream));
    return rms;
}

static float read_mapped_rms(const struct training *t) {
    float rms = 0;
    __atomic_load(t->device.mapped_rms, &rms, __ATOMIC_RELAXED);
    return rms;
}

// The host never learns how training is going, and so never waits.
void train_without_readback(void *state) {
    const struct training *t = state;
    for (int epoch = 0; epoch < t->max_epochs; epoch++) launch_epoch(&t->device, t->stream);
}

// The forum's loop. Each copy waits for the queue to drain, so the GPU idles while the next epoch is launched.
void train_reading_every_epoch(void *state) {
    const struct training *t = state;
    for (int epoch = 0; epoch < t->max_epochs; epoch++) {
        launch_epoch(&t->device, t->stream);
        if (read_rms(t) <= t->target_rms) break;
    }
}

// The remedy that the forum proposed. The wait is spread over many epochs, at the price of training past the target. In
// `device-flag` that price is gone too: the kernels still in the batch return at once.
void train_reading_in_batches(void *state) {
    const struct training *t = state;
    for (int epoch = 1; epoch <= t->max_epochs; epoch++) {
        launch_epoch(&t->device, t->stream);
        if (epoch % t->readback_interval == 0 && read_rms(t) <= t->target_rms) break;
    }
}

// The zero-copy readback that the forum hoped for. Reading mapped memory never waits for the GPU, though the value is
// as old as the queue is long. It is not quite free: each write by the GPU takes the word out of the CPU's cache, so
// the host looks only now and then. It goes on launching meanwhile, so it cannot hang where launches wait in a batch,
// as under WSL.
void train_polling_mapped_rms(void *state) {
    const struct training *t = state;
    for (int epoch = 1; epoch <= t->max_epochs; epoch++) {
        launch_epoch(&t->device, t->stream);
        if (epoch % POLL_INTERVAL == 0 && read_mapped_rms(t) <= t->target_rms) break;
    }
}

// The loop itself is on the GPU, so the host launches nothing more.
void train_in_graph(void *state) {
    const struct training *t = state;
    GT_CUDA(cudaGraphLaunch(t->graph, t->stream));
}

// One kernel runs every epoch, so not even the GPU launches anything between them.
void train_in_one_kernel(void *state) {
    const struct training *t = state;
    launch_persistent_training(&t->device, t->exchange, t->multiprocessors, t->stream);
}

// ---- Set-up ----

static void copy_network(const struct training *t, const struct network *to, const struct network *from) {
    const size_t weights = (size_t)weight_count(t->host.width), epochs = (size_t)t->max_epochs;
    GT_CUDA(cudaStreamSynchronize(t->stream));
    GT_CUDA(cudaMemcpy(to->weights, from->weights, weights * sizeof *to->weights, cudaMemcpyDefault));
    GT_CUDA(cudaMemcpy(to->rprop, from->rprop, weights * sizeof *to->rprop, cudaMemcpyDefault));
    GT_CUDA(cudaMemcpy(to->rms_history, from->rms_history, epochs * sizeof *to->rms_history, cudaMemcpyDefault));
    GT_CUDA(cudaMemcpy(to->progress, from->progress, sizeof *to->progress, cudaMemcpyDefault));
}

static void restart_on_device(void *state) {
    const struct training *t = state;
    restart_on_host(state);
    copy_network(t, &t->device, &t->host);
    if (t->device.mapped_rms) *t->device.mapped_rms = INFINITY;
}

static void fetch_from_device(void *state) {
    const struct training *t = state;
    copy_network(t, &t->host, &t->device);
}

static void train_with_plain_kernels(void *state) {
    struct training plain = *(const struct training *)state;
    plain.device.halts_by_itself = false;
    train_without_readback(&plain);
}

void set_up_on_gpu(void *state) {
    struct training *t = state;
    const int width = t->host.width;
    const size_t weights = (size_t)weight_count(width);
    const size_t row_bytes = (size_t)(output_unit(width) + 1) * sizeof(float[ROW]);
    t->stream = gt_stream();
    t->device = (struct network){.width = width,
                                 .weights = gt_device_memory(weights * sizeof(float)),
                                 .rprop = gt_device_memory(weights * sizeof(struct rprop)),
                                 .activations = device_copy(t->host.activations, row_bytes),
                                 .deltas = device_copy(t->host.deltas, row_bytes),
                                 .rms_history = gt_device_memory((size_t)t->max_epochs * sizeof(float)),
                                 .progress = gt_device_memory(sizeof(struct progress))};
    t->exchange = make_exchange();
    t->multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount);
    t->restart = restart_on_device;
    t->fetch = fetch_from_device;
    t->train_plainly = train_with_plain_kernels;
    gt_before_sample(t->restart);
    gt_before_check(t->fetch);
}

void set_up_zero_copy(void *state) {
    struct training *t = state;
    set_up_on_gpu(t);
    t->device.mapped_rms = gt_pinned_memory(sizeof(float));
}

void set_up_device_flag(void *state) {
    struct training *t = state;
    set_up_on_gpu(t);
    t->device.halts_by_itself = true;
}

// A graph of one WHILE node. Its body is an epoch, and a sixth kernel that says whether to go round again.
void set_up_graph_while(void *state) {
    struct training *t = state;
    int driver = 0;
    GT_CUDA(cudaDriverGetVersion(&driver));
    if (driver < 12040) gt_skip("conditional graph nodes need a driver for CUDA 12.4 or later");
    set_up_on_gpu(t);

    cudaGraph_t graph = NULL;
    cudaGraphNode_t node = NULL;
    struct cudaGraphNodeParams loop = {.type = cudaGraphNodeTypeConditional};
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    GT_CUDA(cudaGraphCreate(&graph, 0));
    GT_CUDA(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    GT_CUDA(cudaGraphAddNode(&node, graph, NULL, NULL, 0, &loop));
#else
    GT_CUDA(cudaGraphAddNode(&node, graph, NULL, 0, &loop));
#endif
    cudaGraph_t body = loop.conditional.phGraph_out[0];
    GT_CUDA(cudaStreamBeginCaptureToGraph(t->stream, body, NULL, NULL, 0, cudaStreamCaptureModeRelaxed));
    launch_epoch(&t->device, t->stream);
    launch_loop_condition(&t->device, loop.conditional.handle, t->stream);
    GT_CUDA(cudaStreamEndCapture(t->stream, &body));
    t->graph = instantiate_graph(graph);
}
