/* Windows as in columns_windowed.c, but of two wide vectors. A window stays in registers for as
 * many steps as it can serve. */
#include <stdlib.h>

#include "pending_taps.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 2 * WIDE_VECTOR };
/* What follows a step. */
enum { SAME_WINDOW, NEXT_WINDOW, NEXT_GROUP };

typedef struct permute_step {
  float weight[WIDE_VECTOR];
  uint8_t pick[WIDE_VECTOR];
  int64_t source;
  __mmask16 has_tap;
  int then;
} step;

static int64_t target_length(const column_plan *plan) { return plan->taps->outputs * plan->lanes; }

static AVX512_INLINE __mmask16 served_by(const pending_taps *left, int64_t source) {
  __m512i end = _mm512_set1_epi64(source + WINDOW);
  return _mm512_kunpackb(_mm512_cmplt_epi64_mask(_mm512_loadu_si512(left->source + 8), end),
                         _mm512_cmplt_epi64_mask(_mm512_loadu_si512(left->source), end));
}

static AVX512_INLINE void plan_step(const column_plan *plan, pending_taps *left, int64_t source,
                                    step *made) {
  *made = (step){.source = source, .has_tap = served_by(left, source)};
  for (unsigned rest = made->has_tap; rest; rest &= rest - 1) {
    int i = __builtin_ctz(rest);
    made->pick[i] = (uint8_t)(left->source[i] - source);
    made->weight[i] = take_tap(plan, left, i);
  }
}

/* The last group overlaps the one before, and no window passes the end of the row. */
AVX512 int plan_permutes(column_plan *plan, int64_t most_steps) {
  int64_t length = target_length(plan), last = plan->taps->inputs * plan->lanes - WINDOW;
  if (length < WIDE_VECTOR || last < 0) return 0;
  step *next = plan->permutes = malloc((size_t)most_steps * sizeof(step));
  if (!next) return 0;
  for (int64_t at = 0; at < length; at += WIDE_VECTOR) {
    pending_taps left;
    start_taps(plan, &left, WIDE_VECTOR, at_most(at, length - WIDE_VECTOR));
    int64_t source = at_most(lowest_of(left.source, WIDE_VECTOR), last);
    do {
      if (next == plan->permutes + most_steps) return 0;
      plan_step(plan, &left, source, next);
      int64_t lowest = lowest_of(left.source, WIDE_VECTOR), later = at_most(lowest, last);
      if (served_by(&left, later) != served_by(&left, source)) source = later;
      next->then = lowest == NONE ? NEXT_GROUP : source == next->source ? SAME_WINDOW : NEXT_WINDOW;
    } while (next++->then != NEXT_GROUP);
  }
  return 1;
}

/* Adds the steps of one window. Returns the step after them. */
static AVX512_INLINE const step *add_window(__m512 sums[BATCH], const float *const from[BATCH],
                                            const step *next) {
  __m512 low[BATCH], high[BATCH];
#pragma GCC unroll 8
  for (int row = 0; row < BATCH; row++) {
    low[row] = _mm512_loadu_ps(from[row] + next->source);
    high[row] = _mm512_loadu_ps(from[row] + next->source + WIDE_VECTOR);
  }
  do {
    __m512i pick = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)next->pick));
    __m512 weight = _mm512_loadu_ps(next->weight);
#pragma GCC unroll 8
    for (int row = 0; row < BATCH; row++) {
      __m512 taps = _mm512_permutex2var_ps(low[row], pick, high[row]);
      sums[row] = _mm512_mask3_fmadd_ps(weight, taps, sums[row], next->has_tap);
    }
  } while (next++->then == SAME_WINDOW);
  return next;
}

AVX512 void filter_by_permutes(const column_plan *plan, const float *const sources[BATCH],
                               float *const targets[BATCH], memory_span upcoming) {
  /* Local copies stay in registers, since no store can alias them. */
  const float *from[BATCH];
  memcpy(from, sources, sizeof from);
  const step *next = plan->permutes;
  upcoming.size = prefetch_pace(plan, upcoming) * (WIDE_VECTOR / VECTOR);
  for (int64_t at = 0, length = target_length(plan); at < length; at += WIDE_VECTOR) {
    prefetch_next(&upcoming);
    __m512 sums[BATCH] = {0};
    do next = add_window(sums, from, next);
    while (next[-1].then != NEXT_GROUP);
    int64_t place = at_most(at, length - WIDE_VECTOR);
#pragma GCC unroll 8
    for (int row = 0; row < BATCH; row++) _mm512_storeu_ps(targets[row] + place, sums[row]);
  }
}

#endif
