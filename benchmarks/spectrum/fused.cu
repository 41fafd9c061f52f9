// Window, FFT and power in one kernel, so that nothing but the input and the power crosses the memory bus.
//
// A frame of 512 is 2 KB in and 1 KB out. cuFFT writes the complex spectrum and a second kernel reads it back, which
// adds 4 KB: 7 against 3, so fusing can win 2.3x. At 3 TB/s a multiprocessor of an H100 has about 260 cycles for each
// frame, which is time for 1000 warp instructions. The FFT below takes about half of those, and so hides behind the
// memory. Three ideas keep it that short:
//   1. n real samples are read as n/2 complex ones, which halves the FFT. The last step untangles the result.
//   2. Each thread keeps 16 points in registers and transforms them there. Two such passes make 256 points.
//   3. Between passes the points change threads through shared memory, in Stockham's order, which needs no final sort.
// Overlapping frames share their input, so the instructions and the path to L1 and shared memory become the limit.
#include "kernels.h"

#include "shared/device.cuh"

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

    static __device__ __forceinline__ void wait_for_team(void) {
        if (TEAM <= WARP)
            __syncwarp();
        else
            __syncthreads();
    }
};

static __device__ __forceinline__ float2 times(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static __device__ __forceinline__ float power_of(float2 z) {
    return z.x * z.x + z.y * z.y;
}

// e^(i angle) from the special function unit: two instructions and no table, good to 5e-7.
static __device__ __forceinline__ float2 on_circle(float angle) {
    return make_float2(__cosf(angle), __sinf(angle));
}

struct butterfly {
    float2 sum, difference;
};

// a ± b × turn in six multiply-adds, since the difference is 2a less the sum.
static __device__ __forceinline__ struct butterfly join(float2 a, float2 b, float2 turn) {
    const float2 sum = make_float2(a.x + b.x * turn.x - b.y * turn.y, a.y + b.x * turn.y + b.y * turn.x);
    return {sum, make_float2(fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y))};
}

// The turn is e^(-2πi k/16). The callers' loops are unrolled, so k is a constant, and the branches and the table fold
// away.
static __device__ __forceinline__ struct butterfly join_sixteenths(float2 a, float2 b, int k) {
    constexpr float cosines[] = {1, 0.92387953F, 0.70710678F, 0.38268343F, 0};
    if (k == 0) return {make_float2(a.x + b.x, a.y + b.y), make_float2(a.x - b.x, a.y - b.y)};
    if (k == 4) return {make_float2(a.x + b.y, a.y - b.x), make_float2(a.x - b.y, a.y + b.x)};
    if (k < 4) return join(a, b, make_float2(cosines[k], -cosines[4 - k]));
    return join(a, b, make_float2(-cosines[8 - k], -cosines[k - 4]));
}

// An FFT of RADIX points in registers: the even ones, the odd ones, and a butterfly for each pair.
template <int RADIX> static __device__ __forceinline__ void small_fft(float2 *z) {
    if constexpr (RADIX > 1) {
        float2 even[RADIX / 2], odd[RADIX / 2];
#pragma unroll
        for (int k = 0; k < RADIX / 2; k++) {
            even[k] = z[2 * k];
            odd[k] = z[2 * k + 1];
        }
        small_fft<RADIX / 2>(even);
        small_fft<RADIX / 2>(odd);
#pragma unroll
        for (int k = 0; k < RADIX / 2; k++) {
            const struct butterfly joined = join_sixteenths(even[k], odd[k], k * 16 / RADIX);
            z[k] = joined.sum;
            z[k + RADIX / 2] = joined.difference;
        }
    }
}

// Joins transforms of DONE points into ones of DONE × RADIX, and goes on until the team holds the frame's transform.
template <int POINTS, int DONE> static __device__ __forceinline__ void fft_passes(float2 *held, float2 *shared) {
    using L = layout<POINTS>;
    constexpr int RADIX = POINTS / DONE < L::HELD ? POINTS / DONE : L::HELD, GROUPS = L::HELD / RADIX;
    constexpr bool IS_LAST = DONE * RADIX == POINTS; // its points are already with their threads
    const unsigned member = threadIdx.x % L::TEAM;
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        const unsigned index = member + group * L::TEAM, phase = index % DONE;
        float2 z[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++) {
            z[r] = held[group + r * GROUPS];
            if (DONE > 1 && r > 0) z[r] = times(z[r], on_circle((float)phase * (-2 * PI * r / (DONE * RADIX))));
        }
        small_fft<RADIX>(z);
        float2 *first = shared + L::place((index - phase) * RADIX + phase);
#pragma unroll
        for (int r = 0; r < RADIX; r++) (IS_LAST ? held[group + r * GROUPS] : first[L::place(r * DONE)]) = z[r];
    }
    if constexpr (!IS_LAST) {
        L::wait_for_team();
#pragma unroll
        for (int i = 0; i < L::HELD; i++) held[i] = shared[L::place(member + i * L::TEAM)];
        L::wait_for_team();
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
// back the transform of each, and one more butterfly joins those into two bins. A thread does that for the lower half
// of its points, and hands over the upper half as the others' mirrors.
template <int POINTS>
static __device__ __forceinline__ void write_power(const float2 *held, float2 *shared, float *row) {
    using L = layout<POINTS>;
    const unsigned member = threadIdx.x % L::TEAM;
#pragma unroll
    for (int i = L::HELD / 2; i < L::HELD; i++) shared[member + i * L::TEAM] = held[i];
    if (member == 0) {
        shared[POINTS] = held[0]; // the first point and the middle one are their own mirrors
        row[POINTS / 2] = power_of(held[L::HELD / 2]);
    }
    L::wait_for_team();
#pragma unroll
    for (int i = 0; i < L::HELD / 2; i++) {
        const unsigned k = member + i * L::TEAM;
        const float2 z = held[i], mirror = shared[POINTS - k];
        const float2 even = make_float2(z.x + mirror.x, z.y - mirror.y),
                     odd = make_float2(z.y + mirror.y, mirror.x - z.x);
        const struct butterfly bins = join(even, odd, on_circle((float)k * (-PI / POINTS)));
        row[k] = 0.25F * power_of(bins.sum);
        row[POINTS - k] = 0.25F * power_of(bins.difference);
    }
}

template <int POINTS>
static __global__ void __launch_bounds__(layout<POINTS>::BLOCK, 1)
    fused_spectrum(const float *samples, const float *window, size_t hop, bool aligned, unsigned frames, float *power) {
    using L = layout<POINTS>;
    constexpr unsigned BINS = POINTS + 1;
    __shared__ float2 shared[L::FRAMES][L::PADDED];
    // NOLINTNEXTLINE(clang-diagnostic-assume): clang takes reading threadIdx for a side effect
    __builtin_assume(threadIdx.x < L::BLOCK); // lets the compiler fold most of the index arithmetic into constants
    const unsigned first_frame = blockIdx.x * L::FRAMES, slot = threadIdx.x / L::TEAM;

    // Spare threads in the last block repeat its last frame, because they must still meet the others at each barrier.
    const size_t frame = min(first_frame + slot, frames - 1);
    float2 held[L::HELD];
    load_frame<POINTS>(samples + frame * hop, window, aligned, held);
    fft_passes<POINTS, 1>(held, shared[slot]);
    if constexpr (L::TEAM >= 16) {
        write_power<POINTS>(held, shared[slot], power + frame * BINS);
    } else {
        // A smaller team would write scattered pieces of 32 bytes or less, so the block gathers its rows first.
        __shared__ float rows[L::FRAMES * BINS];
        write_power<POINTS>(held, shared[slot], rows + slot * BINS);
        __syncthreads();
        const unsigned count = min(frames - first_frame, L::FRAMES) * BINS;
#pragma unroll
        for (unsigned first = 0; first < L::FRAMES * BINS; first += L::BLOCK)
            if (first + threadIdx.x < count)
                power[(size_t)first_frame * BINS + first + threadIdx.x] = rows[first + threadIdx.x];
    }
}

template <int POINTS>
static void launch(const float *samples, const float *window, const struct framing *framing, size_t frames,
                   float *power, cudaStream_t stream) {
    using L = layout<POINTS>;
    const bool aligned = framing->hop % 2 == 0 && (size_t)samples % sizeof(float2) == 0;
    if (framing->fft_size == 2 * POINTS)
        fused_spectrum<POINTS><<<blocks_for(frames, L::FRAMES), L::BLOCK, 0, stream>>>(
            samples, window, framing->hop, aligned, (unsigned)frames, power);
    else if constexpr (POINTS > 32)
        launch<POINTS / 2>(samples, window, framing, frames, power, stream);
}

void launch_fused_spectrum(const float *samples, const float *window, const struct framing *framing, size_t frames,
                           float *power, cudaStream_t stream) {
    launch<2048>(samples, window, framing, frames, power, stream);
}
