// The maximum and its index, as something that threads can combine in any order.
#ifndef REDUCE_MAXIMUM_CUH
#define REDUCE_MAXIMUM_CUH

#include "kernels.h"

#include <math.h>

// The starting value, which loses to any number above minus infinity. Failing one, element 0 is the maximum.
static __device__ __forceinline__ struct maximum no_maximum(void) {
    return {-INFINITY, 0};
}

// The larger of two, or of equals the earlier. It has no branches, which would keep a loop from overlapping its loads.
static __device__ __forceinline__ struct maximum larger(struct maximum a, struct maximum b) {
    const bool b_wins = (b.value > a.value) | ((b.value == a.value) & (b.index < a.index));
    return {b_wins ? b.value : a.value, b_wins ? b.index : a.index};
}

// The same for a thread that reads in rising order of index. Of equals the first stays, with no indices to compare.
static __device__ __forceinline__ struct maximum larger_in_order(struct maximum earlier, struct maximum later) {
    return later.value > earlier.value ? later : earlier;
}

#endif
