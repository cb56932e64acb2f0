/* For short filters. In each step, each half of a vector loads a window of four neighbours, and
 * each of its outputs takes at most one tap from there. */
#include <stdlib.h>

#include "columns.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 4 };
static const int64_t NONE = INT64_MAX;

/* `pick` holds the bytes of a shuffle. An output without a tap picks zero, since a weight of zero
 * would not keep out a neighbour's NaN. */
typedef struct window_step {
  uint32_t pick[VECTOR];
  float weight[VECTOR];
  int64_t source[2];
} step;

/* The taps of one element of an output row that are not yet in a step. */
typedef struct {
  int64_t next, end, lane;
  int64_t source; /* that of the next tap, or NONE */
} pending_taps;

static inline void find_source(const column_plan *plan, pending_taps *taps) {
  int is_left = taps->next < taps->end;
  taps->source = is_left ? plan->taps->index[taps->next] * plan->lanes + taps->lane : NONE;
}

static inline int64_t lowest_source(const pending_taps outputs[WINDOW]) {
  return at_most(at_most(outputs[0].source, outputs[1].source),
                 at_most(outputs[2].source, outputs[3].source));
}

/* A window moves back rather than pass the end of the row. */
static void plan_half(const column_plan *plan, pending_taps outputs[VECTOR], step *made, int half) {
  int64_t last = at_least(plan->taps->inputs * plan->lanes - WINDOW, 0);
  int64_t source = made->source[half] = at_most(lowest_source(outputs + half * WINDOW), last);
  for (int i = half * WINDOW; i < (half + 1) * WINDOW; i++) {
    int64_t place = outputs[i].source - source;
    made->pick[i] = UINT32_MAX;
    made->weight[i] = 0;
    if (place >= WINDOW) continue;
    made->pick[i] = 0x03020100 + 0x04040404 * (uint32_t)place; /* its four bytes */
    made->weight[i] = (float)plan->taps->weight[outputs[i].next++];
    find_source(plan, &outputs[i]);
  }
}

int plan_windows(column_plan *plan, int64_t most_steps) {
  const tap_table *taps = plan->taps;
  step *next = plan->windows = malloc((size_t)most_steps * sizeof(step));
  if (!next) return 0;
  for (column_group *each = plan->groups; each < plan->groups + plan->group_count; each++) {
    pending_taps outputs[VECTOR] = {0};
    int64_t x = each->target / plan->lanes, lane = each->target % plan->lanes;
    for (int i = 0; i < VECTOR; i++) {
      if (x < taps->outputs)
        outputs[i] = (pending_taps){taps->start[x], taps->start[x + 1], lane, 0};
      find_source(plan, &outputs[i]);
      if (++lane == plan->lanes) lane = 0, x++;
    }
    each->step_count = 0;
    for (; lowest_source(outputs) != NONE || lowest_source(outputs + WINDOW) != NONE; next++) {
      if (next == plan->windows + most_steps) return 0;
      plan_half(plan, outputs, next, 0);
      plan_half(plan, outputs, next, 1);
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
