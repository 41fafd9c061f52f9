// Window, FFT and power in one kernel, so that nothing but the input and the power crosses the memory bus.
//
// A frame of 512 is 2 KB in and 1 KB out. cuFFT writes the complex spectrum and a second kernel reads it back, which
// adds 4 KB: 7 against 3, so fusing can win 2.3x. At 3 TB/s a multiprocessor of an H100 has about 260 cycles for each
// frame. Frames 160 samples apart bring only 640 new bytes each, which leaves 140 cycles. That is time for 560 warp
// instructions, or for 140 accesses of 128 bytes to shared memory and L1. Four ideas fit the work into that:
//   1. n real samples are read as n/2 complex ones, which halves the FFT. The last step untangles the result.
//   2. Each thread keeps 16 points in registers and transforms them there. Two such passes make 256 points.
//   3. Between passes the points change threads through shared memory, in Stockham's order, which needs no final sort.
//   4. A row of 257 bins seldom starts on a cache line, so a block gathers its rows and stores them as one piece.
#include "kernels.h"

#include "shared/device.cuh"
#include "shared/gpu_toolbox.h"

constexpr int THREADS = 128;
constexpr float PI = 3.14159265358979F;

// How a complex FFT of POINTS is spread over threads. Thread t of a frame holds points t, t + TEAM, t + 2 TEAM...
template <int POINTS> struct layout {
    static constexpr int HELD = POINTS < 128 ? 8 : 16, TEAM = POINTS / HELD;
    static constexpr int BLOCK = TEAM > THREADS ? TEAM : THREADS, FRAMES = BLOCK / TEAM;

    // A pass writes with a stride of HELD, which would put a whole warp in one bank. A gap after every HELD points
    // spreads it over all of them.
    static constexpr int PADDED = POINTS + TEAM;
    static __device__ __forceinline__ unsigned place(unsigned point) {
        return point + point / HELD;
    }

    static __device__ __forceinline__ void sync_team(void) {
        if (TEAM <= WARP)
            __syncwarp();
        else
            __syncthreads();
    }
};

static __device__ __forceinline__ float power_of(float2 z) {
    return z.x * z.x + z.y * z.y;
}

// e^(i angle) from the special function unit: two instructions and no table, good to 5e-7.
static __device__ __forceinline__ float2 on_circle(float angle) {
    return make_float2(__cosf(angle), __sinf(angle));
}

// a ± twiddle × b, in six multiply-adds: the difference is 2a less the sum.
static __device__ __forceinline__ void butterfly(float2 a, float2 b, float2 twiddle, float2 &sum, float2 &difference) {
    sum = make_float2(a.x + b.x * twiddle.x - b.y * twiddle.y, a.y + b.x * twiddle.y + b.y * twiddle.x);
    difference = make_float2(fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y));
}

// An FFT of RADIX points in registers: the even ones, the odd ones, and a butterfly for each pair. If TURNED, point r
// is first multiplied by e^(i r angle), which only changes the butterflies' twiddles. The loops are unrolled, so the
// branches and the table fold away.
template <int RADIX, bool TURNED> static __device__ __forceinline__ void small_fft(float2 *z, float angle) {
    if constexpr (RADIX > 1) {
        constexpr float cosines[] = {1, 0.92387953F, 0.70710678F, 0.38268343F, 0}; // of sixteenths of a turn
        float2 even[RADIX / 2], odd[RADIX / 2];
#pragma unroll
        for (int k = 0; k < RADIX / 2; k++) {
            even[k] = z[2 * k];
            odd[k] = z[2 * k + 1];
        }
        small_fft<RADIX / 2, TURNED>(even, 2 * angle);
        small_fft<RADIX / 2, TURNED>(odd, 2 * angle);
#pragma unroll
        for (int k = 0; k < RADIX / 2; k++) {
            // The twiddle is e^(-2πi k / RADIX): perhaps a quarter turn, which is free, and up to three sixteenths.
            const float2 a = even[k], b = 4 * k < RADIX ? odd[k] : make_float2(odd[k].y, -odd[k].x);
            const int sixteenths = k * 16 / RADIX % 4;
            if (TURNED) {
                butterfly(a, b, on_circle(angle - (float)sixteenths * (PI / 8)), z[k], z[k + RADIX / 2]);
            } else if (sixteenths > 0) {
                butterfly(a, b, make_float2(cosines[sixteenths], -cosines[4 - sixteenths]), z[k], z[k + RADIX / 2]);
            } else {
                z[k] = make_float2(a.x + b.x, a.y + b.y);
                z[k + RADIX / 2] = make_float2(a.x - b.x, a.y - b.y);
            }
        }
    }
}

// Joins transforms of DONE points into ones of DONE × RADIX, and goes on until `held` is the frame's transform.
template <int POINTS, int DONE> static __device__ __forceinline__ void fft_passes(float2 *held, float2 *shared) {
    using L = layout<POINTS>;
    constexpr int RADIX = POINTS / DONE < L::HELD ? POINTS / DONE : L::HELD, GROUPS = L::HELD / RADIX;
    const unsigned member = threadIdx.x % L::TEAM;
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        const unsigned phase = (member + group * L::TEAM) % DONE;
        float2 z[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++) z[r] = held[group + r * GROUPS];
        small_fft<RADIX, (DONE > 1)>(z, (float)phase * (-2 * PI / (DONE * RADIX)));
#pragma unroll
        for (int r = 0; r < RADIX; r++) held[group + r * GROUPS] = z[r];
    }
    if constexpr (DONE * RADIX < POINTS) { // only the last pass can have several groups
        float2 *first = shared + L::place(member / DONE * DONE * RADIX + member % DONE);
#pragma unroll
        for (int r = 0; r < RADIX; r++) first[L::place(r * DONE)] = held[r];
        L::sync_team();
#pragma unroll
        for (int i = 0; i < L::HELD; i++) held[i] = shared[L::place(member) + L::place(i * L::TEAM)];
        L::sync_team();
        fft_passes<POINTS, DONE * RADIX>(held, shared);
    }
}

// Every load is issued before any is used. An odd hop leaves every other frame unaligned for 8-byte loads.
template <int POINTS>
static __device__ __forceinline__ void load_frame(const float *frame, const float *window, bool aligned, float2 *held) {
    using L = layout<POINTS>;
    const unsigned member = threadIdx.x % L::TEAM;
    const float *mine = frame + 2 * member;
    if (aligned) {
#pragma unroll
        for (int i = 0; i < L::HELD; i++) held[i] = __ldg((const float2 *)mine + i * L::TEAM);
    } else {
#pragma unroll
        for (int i = 0; i < L::HELD; i++)
            held[i] = make_float2(__ldg(mine + 2 * i * L::TEAM), __ldg(mine + 2 * i * L::TEAM + 1));
    }
    if (!window) return;
#pragma unroll
    for (int i = 0; i < L::HELD; i++) {
        const float2 weight = __ldg((const float2 *)window + member + i * L::TEAM);
        held[i] = make_float2(held[i].x * weight.x, held[i].y * weight.y);
    }
}

// The even samples went in as real parts and the odd ones as imaginary parts. Point k and its mirror, POINTS - k, give
// back the transform of each, and one more butterfly joins those into bins k and POINTS - k. A thread takes the lower
// half of its points, and passes the upper half to those whose mirrors they are.
template <int POINTS>
static __device__ __forceinline__ void write_power(const float2 *held, float2 *shared, float *row) {
    using L = layout<POINTS>;
    const int member = threadIdx.x % L::TEAM;
#pragma unroll
    for (int i = L::HELD / 2; i < L::HELD; i++) shared[member + i * L::TEAM] = held[i];
    if (member == 0) shared[POINTS] = held[0];
    L::sync_team();
    float2 mirrors[L::HELD / 2];
#pragma unroll
    for (int i = 0; i < L::HELD / 2; i++) mirrors[i] = shared[POINTS - member - i * L::TEAM];
    __syncthreads(); // the row may lie where another frame's points did
#pragma unroll
    for (int i = 0; i < L::HELD / 2; i++) {
        const float2 z = held[i], mirror = mirrors[i];
        const float2 even = make_float2(z.x + mirror.x, z.y - mirror.y);
        const float2 odd = make_float2(z.y + mirror.y, mirror.x - z.x);
        float2 low, high;
        butterfly(even, odd, on_circle((float)member * (-PI / POINTS) - (float)i * (PI / L::HELD)), low, high);
        const int k = member + i * L::TEAM;
        row[k] = 0.25F * power_of(low);
        row[POINTS - k] = 0.25F * power_of(high);
    }
    if (member == 0) row[POINTS / 2] = power_of(held[L::HELD / 2]); // the middle bin is its own mirror
}

// Copies what the block has just written to shared memory. From Hopper on, the tensor memory accelerator (TMA) does
// that for the threads. It takes aligned groups of 16 bytes, so `to` and `from` must be equal modulo 16.
static __device__ __forceinline__ void store_from_shared(float *to, const float *from, unsigned count) {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); // so that the TMA sees this thread's writes
    __syncthreads();
    if (threadIdx.x >= 4) return;
    const unsigned head = -(size_t)to / sizeof(float) % 4, body = (count - head) / 4 * 4;
    const unsigned tail = head + body + threadIdx.x;
    if (threadIdx.x < head) to[threadIdx.x] = from[threadIdx.x];
    if (tail < count) to[tail] = from[tail];
    if (threadIdx.x == 0) // it waits, since the shared memory must last until the TMA has read it
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                     "cp.async.bulk.commit_group;"
                     "cp.async.bulk.wait_group.read 0;" ::"l"(to + head),
                     "r"((unsigned)__cvta_generic_to_shared(from + head)), "r"(body * 4)
                     : "memory");
#else
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];
#endif
}

// Asks L2 for the samples from `first` to `end`, a line of 128 bytes to a thread, and does not wait for them.
static __device__ __forceinline__ void prefetch(const float *samples, size_t first, size_t end) {
    const size_t mine = first + threadIdx.x * (128 / sizeof(float));
    if (mine < end) asm volatile("prefetch.global.L2 [%0];" ::"l"(samples + mine));
}

template <int POINTS>
static __global__ void __launch_bounds__(layout<POINTS>::BLOCK, 1)
    fused_spectrum(const float *samples, const float *window, size_t hop, bool aligned, unsigned frames,
                   unsigned frames_ahead, float *power) {
    using L = layout<POINTS>;
    constexpr unsigned BINS = POINTS + 1;
    __shared__ __align__(16) float2 shared[L::FRAMES][L::PADDED];
    // NOLINTNEXTLINE(clang-diagnostic-assume): clang takes reading threadIdx for a side effect
    __builtin_assume(threadIdx.x < L::BLOCK); // lets the compiler fold most of the index arithmetic into constants
    const unsigned first_frame = blockIdx.x * L::FRAMES, slot = threadIdx.x / L::TEAM;
    const unsigned later_frame = first_frame + frames_ahead;
    if (frames_ahead) prefetch(samples, later_frame * hop, min(later_frame + L::FRAMES, frames) * hop);

    // Spare threads in the last block repeat its last frame, because they must still meet the others at each barrier.
    float2 held[L::HELD];
    load_frame<POINTS>(samples + min(first_frame + slot, frames - 1) * hop, window, aligned, held);
    fft_passes<POINTS, 1>(held, shared[slot]);

    float *rows = power + (size_t)first_frame * BINS;
    float *shared_rows = (float *)shared + (size_t)rows / sizeof(float) % 4;
    write_power<POINTS>(held, shared[slot], shared_rows + slot * BINS);
    store_from_shared(rows, shared_rows, min(frames - first_frame, (unsigned)L::FRAMES) * BINS);
}

// Overlapping frames mostly load the same samples, which leaves too few bytes in flight to keep the memory busy. So
// each block prefetches for a later one. The frames between them pass through L2 meanwhile, and may fill 15% of it: on
// an H100, a quarter was enough to push the prefetched samples out again.
static unsigned frames_to_look_ahead(const struct framing *framing) {
    if (framing->hop >= framing->fft_size) return 0;
    const size_t frame_bytes = (framing->hop + bin_count(framing)) * sizeof(float);
    return (unsigned)((size_t)device_attribute(cudaDevAttrL2CacheSize) * 15 / 100 / frame_bytes);
}

template <int POINTS>
static void launch(const float *samples, const float *window, const struct framing *framing, size_t frames,
                   float *power, cudaStream_t stream) {
    using L = layout<POINTS>;
    const bool aligned = framing->hop % 2 == 0 && (size_t)samples % sizeof(float2) == 0;
    if (framing->fft_size == 2 * POINTS)
        fused_spectrum<POINTS><<<blocks_for(frames, L::FRAMES), L::BLOCK, 0, stream>>>(
            samples, window, framing->hop, aligned, (unsigned)frames, frames_to_look_ahead(framing), power);
    else if constexpr (POINTS > 32)
        launch<POINTS / 2>(samples, window, framing, frames, power, stream);
}

void launch_fused_spectrum(const float *samples, const float *window, const struct framing *framing, size_t frames,
                           float *power, cudaStream_t stream) {
    launch<2048>(samples, window, framing, frames, power, stream);
}
