/* For short filters. In each step, each half of a vector loads a window of four neighbours, and
 * each of its outputs takes at most one tap from there. */
#include <stdlib.h>

#include "pending_taps.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 4 };

/* `pick` holds the bytes of a shuffle. An output without a tap picks zero, since a weight of zero
 * would not keep out a neighbour's NaN. */
typedef struct window_step {
  uint32_t pick[VECTOR];
  float weight[VECTOR];
  int64_t source[2];
} step;

/* A window moves back rather than pass the end of the row. */
static void plan_half(const column_plan *plan, pending_taps *left, step *made, int half) {
  int64_t last = at_least(plan->taps->inputs * plan->lanes - WINDOW, 0);
  int64_t source = at_most(lowest_of(left->source + half * WINDOW, WINDOW), last);
  made->source[half] = source;
  for (int i = half * WINDOW; i < (half + 1) * WINDOW; i++) {
    int64_t place = left->source[i] - source;
    made->pick[i] = UINT32_MAX;
    made->weight[i] = 0;
    if (place >= WINDOW) continue;
    made->pick[i] = 0x03020100 + 0x04040404 * (uint32_t)place; /* its four bytes */
    made->weight[i] = take_tap(plan, left, i);
  }
}

int plan_windows(column_plan *plan, int64_t most_steps) {
  step *next = plan->windows = malloc((size_t)most_steps * sizeof(step));
  if (!next) return 0;
  for (column_group *each = plan->groups; each < plan->groups + plan->group_count; each++) {
    pending_taps left;
    start_taps(plan, &left, VECTOR, each->target);
    for (each->step_count = 0; lowest_of(left.source, VECTOR) != NONE; next++) {
      if (next == plan->windows + most_steps) return 0;
      plan_half(plan, &left, next, 0);
      plan_half(plan, &left, next, 1);
      each->step_count++;
    }
  }
  return 1;
}

AVX2 void filter_by_windows(const column_plan *plan, const float *const sources[BATCH],
                            float *const targets[BATCH], memory_span upcoming) {
  /* Local copies stay in registers, since no store can alias them. */
  const float *from[BATCH];
  memcpy(from, sources, sizeof from);
  const step *next = plan->windows;
  const column_group *end = plan->groups + plan->group_count;
  upcoming.size = prefetch_pace(plan, upcoming);
  for (const column_group *each = plan->groups; each < end; each++) {
    prefetch_next(&upcoming);
    __m256 sums[BATCH] = {0};
    for (const step *stop = next + each->step_count; next < stop; next++) {
      __m256i pick = _mm256_loadu_si256((const __m256i *)next->pick);
      __m256 weight = _mm256_loadu_ps(next->weight);
      int64_t low = next->source[0], high = next->source[1];
#pragma GCC unroll 8
      for (int row = 0; row < BATCH; row++) {
        __m256i taps = _mm256_shuffle_epi8(in_halves(from[row] + low, from[row] + high), pick);
        sums[row] = _mm256_fmadd_ps(weight, _mm256_castsi256_ps(taps), sums[row]);
      }
    }
    int64_t at = each->target;
#pragma GCC unroll 8
    for (int row = 0; row < BATCH; row++) _mm256_storeu_ps(targets[row] + at, sums[row]);
  }
}

#endif
