// The whole training of the small network, every epoch of it, in one launch.
//
// An epoch is 200,000 multiply-adds, which take one multiprocessor 0.8 µs, and fetching their operands from shared
// memory takes it longer still. So nine blocks each take a part of the points, with a copy of the weights:
//   1. Four warps of a block, one for each scheduler, take their own points through the network and back.
//   2. Every weight has a thread in every block. That thread adds up the warps' gradients, and then the parts'.
//   3. It updates the weight. All blocks add in the same order, so their copies keep the same bits.
// More parts shorten step 1, and lengthen step 2, in which each block reads the gradients of all.
#include "shared/device.cuh"
#include "shared/gpu_toolbox.h"
#include "training.h"

constexpr int LEARNING_WARPS = 4, WARP_POINTS = 6, PART_POINTS = LEARNING_WARPS * WARP_POINTS;
constexpr int PARTS = (POINTS + PART_POINTS - 1) / PART_POINTS;
constexpr int HALF_WARP = WARP / 2;

// Weights and gradients lie in tables with a column for each lane. The first rows feed the second layer's units.
enum {
    X_ROW = SECOND_WIDTH, // into the first layer
    Y_ROW,
    BIAS_ROW,
    OUTPUT_ROW, // a column for each unit of the second layer, and one for the bias
    ROWS,
    ERROR_COLUMN = SECOND_WIDTH + 1, // of OUTPUT_ROW's gradients: the squared error
    PADDED = WARP + 4,               // neighbouring rows start in different banks
    THREADS = ROWS * WARP,           // one for each place in a table
};

// What the lanes of a warp pass to each other. Rows are aligned, so that one load fetches four numbers.
struct __align__(16) warp_space {
    float first[WARP_POINTS][PADDED];     // the first layer's activations
    float deltas[WARP_POINTS][HALF_WARP]; // the second layer's
    float gradients[ROWS][WARP];
};

// A sigmoid from __expf and __fdividef, without their care for numbers below 1e-38, which doubles the instructions.
static __device__ __forceinline__ float fast_sigmoid(float sum) {
    float power, inverse;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(sum * -(float)M_LOG2E));
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(1 + power));
    return inverse;
}

// In four partial sums, since a multiply-add must wait four cycles for the result of another.
static __device__ __forceinline__ float dot_product(const float *a, const float *b) {
    float sums[4] = {};
#pragma unroll
    for (int j = 0; j < WARP; j++) sums[j % 4] += a[j] * b[j];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static __device__ __forceinline__ float half_warp_sum(float value) {
    for (int distance = HALF_WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
}

// From the first layer's activations to the output, and back to the second layer's deltas. Each half of the warp takes
// every other point, and its lane k is unit k of the second layer. Returns the lane's gradient in OUTPUT_ROW.
static __device__ __forceinline__ float later_layers(struct warp_space &mine, const float (*weights)[PADDED],
                                                     int first_point) {
    const int k = threadIdx.x % HALF_WARP, half = threadIdx.x / HALF_WARP % 2;
    const float output_weight = weights[OUTPUT_ROW][k];
    float deltas[WARP_POINTS / 2], gradient = 0;
#pragma unroll
    for (int i = 0; i < WARP_POINTS / 2; i++) {
        const int p = 2 * i + half, point = first_point + p;
        const float activation = fast_sigmoid(dot_product(weights[min(k, SECOND_WIDTH - 1)], mine.first[p]));
        const float second = k < SECOND_WIDTH ? activation : 1; // the output's bias, and then lanes whose weight is 0
        const float output = fast_sigmoid(half_warp_sum(output_weight * second));
        const float error = point < POINTS ? output - target_of(point) : 0, delta = error * output * (1 - output);
        deltas[i] = delta * (output_weight * second * (1 - second));
        gradient += k == ERROR_COLUMN ? error * error : delta * second;
    }
    // Stores come last, since the compiler cannot move a load past one.
    for (int i = 0; i < WARP_POINTS / 2; i++) mine.deltas[2 * i + half][k] = deltas[i];
    return gradient + __shfl_xor_sync(WHOLE_WARP, gradient, HALF_WARP);
}

// A lane is a unit of the first layer, and keeps that unit's activations, weights and gradients in registers.
static __device__ __forceinline__ void learn_from_points(struct warp_space &mine, const float (*weights)[PADDED],
                                                         const float2 *inputs, int first_point) {
    const float2 *input = inputs + first_point;
    const int lane = threadIdx.x % WARP;
    float w[OUTPUT_ROW], first[WARP_POINTS], gradients[ROWS] = {};
    for (int row = 0; row < OUTPUT_ROW; row++) w[row] = weights[row][lane];
    for (int p = 0; p < WARP_POINTS; p++)
        first[p] = fast_sigmoid(w[BIAS_ROW] + w[X_ROW] * input[p].x + w[Y_ROW] * input[p].y);
    for (int p = 0; p < WARP_POINTS; p++) mine.first[p][lane] = first[p];
    __syncwarp();
    gradients[OUTPUT_ROW] = later_layers(mine, weights, first_point);
    __syncwarp();
#pragma unroll
    for (int p = 0; p < WARP_POINTS; p++) {
        float back = 0;
        for (int k = 0; k < SECOND_WIDTH; k++) back += w[k] * mine.deltas[p][k];
        for (int k = 0; k < SECOND_WIDTH; k++) gradients[k] += first[p] * mine.deltas[p][k];
        const float delta = back * (first[p] - first[p] * first[p]);
        gradients[X_ROW] += delta * input[p].x;
        gradients[Y_ROW] += delta * input[p].y;
        gradients[BIAS_ROW] += delta;
    }
    for (int row = 0; row < ROWS; row++) mine.gradients[row][lane] = gradients[row];
}

// A slot is one 64-bit word, with a part's gradient and the number of its epoch. So a reader sees from the word itself
// that it has arrived, and needs neither a fence nor a barrier across the grid, each of which is another trip to L2.
// A block can be at most one epoch ahead of another, so two sets of slots are enough.
struct exchange {
    volatile unsigned long long slots[2][PARTS][THREADS];
};

static __device__ __forceinline__ void post_gradient(struct exchange *exchange, unsigned epoch, unsigned part,
                                                     float gradient) {
    exchange->slots[epoch % 2][part][threadIdx.x] = (unsigned long long)epoch << 32 | __float_as_uint(gradient);
}

static __device__ __forceinline__ float sum_over_parts(const struct exchange *exchange, unsigned epoch) {
    for (;;) {
        float sum = 0;
        bool complete = true;
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            const unsigned long long word = exchange->slots[epoch % 2][part][threadIdx.x];
            complete &= (unsigned)(word >> 32) == epoch;
            sum += __uint_as_float((unsigned)word);
        }
        if (complete) return sum;
    }
}

// Where the network keeps the weight at this place of the table, or -1 if there is none.
static __device__ int weight_at(int row, int column) {
    if (row < X_ROW) return column <= FORUM_WIDTH ? second_weights(FORUM_WIDTH, row) + column : -1;
    if (row < OUTPUT_ROW) return column < FORUM_WIDTH ? first_weights(column) + row - X_ROW : -1;
    return column <= SECOND_WIDTH ? output_weights(FORUM_WIDTH) + column : -1;
}

static __global__ void __launch_bounds__(THREADS, 1)
    train_persistently(const struct network n, struct exchange *exchange) {
    __shared__ struct warp_space warps[LEARNING_WARPS];
    __shared__ __align__(16) float weights[ROWS][PADDED];
    __shared__ __align__(16) float2 inputs[PARTS * PART_POINTS];
    __shared__ struct progress progress;
    const int warp = threadIdx.x / WARP, row = warp, column = threadIdx.x % WARP, index = weight_at(row, column);
    const int point = min(threadIdx.x, POINTS - 1);
    if (threadIdx.x < PARTS * PART_POINTS) inputs[threadIdx.x] = {n.activations[0][point], n.activations[1][point]};

    // The lane after the first layer's last unit stands for the second layer's bias: the sigmoid of 100 is 1.
    float weight = row == BIAS_ROW ? 100 : 0;
    struct rprop rprop = {};
    if (index >= 0) {
        weight = n.weights[index];
        rprop = n.rprop[index];
    }
    weights[row][column] = weight;
    const bool keeps_progress = row == OUTPUT_ROW && column == ERROR_COLUMN;
    if (keeps_progress) progress = *n.progress;
    __syncthreads();

    for (unsigned epoch = 1;; epoch++) {
        // A block has one part, unless the GPU has fewer multiprocessors than there are parts.
        unsigned part = blockIdx.x;
        do {
            if (warp < LEARNING_WARPS)
                learn_from_points(warps[warp], weights, inputs, part * PART_POINTS + warp * WARP_POINTS);
            __syncthreads();
            float sum = warps[0].gradients[row][column];
            for (int i = 1; i < LEARNING_WARPS; i++) sum += warps[i].gradients[row][column];
            post_gradient(exchange, epoch, part, sum);
            __syncthreads();
        } while ((part += gridDim.x) < PARTS);

        // Meanwhile a warp with no points has recorded the epoch before. If that was the last, this one is dropped.
        if (is_finished(&progress)) break;
        const float gradient = sum_over_parts(exchange, epoch);
        weight += rprop_change(&rprop, gradient);
        if (index >= 0) weights[row][column] = weight;
        __syncthreads();
        if (keeps_progress) record_epoch(&progress, n.rms_history, sqrtf(gradient / POINTS));
    }
    if (blockIdx.x != 0) return;
    if (keeps_progress) *n.progress = progress;
    if (index < 0) return;
    n.weights[index] = weight;
    n.rprop[index] = rprop;
}

struct exchange *make_exchange(void) {
    return (struct exchange *)gt_device_memory(sizeof(struct exchange));
}

// The blocks wait for each other, so all must run at once. A cooperative launch ensures that, or fails.
void launch_persistent_training(const struct network *n, struct exchange *exchange, int multiprocessors,
                                cudaStream_t stream) {
    void *arguments[] = {(void *)n, &exchange};
    GT_CUDA(cudaMemsetAsync(exchange, 0, sizeof *exchange, stream));
    GT_CUDA(cudaLaunchCooperativeKernel((const void *)train_persistently, min(PARTS, multiprocessors), THREADS,
                                        arguments, 0, stream));
}
