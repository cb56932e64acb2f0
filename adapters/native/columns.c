/* Gathers are slow, and so are shuffles that cross the middle of a vector. So inputs are loaded in
 * windows of four neighbours, and each half of a vector serves another row.
 * - SHUFFLES: four outputs form a group, and each takes at most one tap from each window.
 * - DOT_PRODUCTS: for long filters, a group is one output, which sums all of its windows.
 * - WHOLE_PIXELS: the lanes of one pixel fill a vector, so there is no need for windows. */
#include "columns.h"

#include <stdlib.h>
#include <string.h>

#include "cpu.h"
#include "image.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 4, LONG_FILTER = 6 };
static const int64_t NONE = INT64_MAX;

/* `pick` holds the bytes of a shuffle. A place without a tap picks zero, since a weight of zero
 * would not keep out a neighbour's NaN. */
typedef struct column_window {
  float weight[WINDOW];
  uint32_t pick[WINDOW];
  int64_t start;
  int ends_group;
} window;

/* The taps of one element of an output row that are not yet in a window. */
typedef struct {
  int64_t next, end, lane;
} pending_taps;

static int64_t next_source(const column_plan *plan, const pending_taps *taps) {
  return taps->next < taps->end ? plan->taps->index[taps->next] * plan->lanes + taps->lane : NONE;
}

/* Appends an empty window, which moves back rather than pass the end of the row. */
static window *add_window(column_plan *plan, int64_t start) {
  if (plan->window_count == plan->room) {
    plan->room = 2 * plan->room + plan->taps->outputs;
    window *larger = realloc(plan->windows, (size_t)plan->room * sizeof(window));
    if (!larger) return NULL;
    plan->windows = larger;
  }
  int64_t last = plan->taps->inputs * plan->lanes - WINDOW;
  window *added = &plan->windows[plan->window_count++];
  *added = (window){.start = start <= last ? start : last > 0 ? last : 0};
  memset(added->pick, 0xff, sizeof added->pick);
  return added;
}

static void take_tap(const column_plan *plan, pending_taps *taps, window *from, int64_t place) {
  uint32_t element = (uint32_t)(next_source(plan, taps) - from->start);
  from->pick[place] = 0x03020100 + 0x04040404 * element; /* its four bytes */
  from->weight[place] += (float)plan->taps->weight[taps->next++];
}

static int64_t lowest_source(const column_plan *plan, const pending_taps *members, int count) {
  int64_t lowest = NONE;
  for (int i = 0; i < count; i++)
    if (next_source(plan, &members[i]) < lowest) lowest = next_source(plan, &members[i]);
  return lowest;
}

/* Even a group without any taps gets a window, to end it. */
static int plan_group(column_plan *plan, pending_taps *members, int count) {
  int64_t start = lowest_source(plan, members, count);
  do {
    window *open = add_window(plan, start);
    if (!open) return 0;
    int64_t end = open->start + WINDOW;
    if (plan->method == DOT_PRODUCTS)
      for (int64_t source; (source = next_source(plan, members)) < end;)
        take_tap(plan, members, open, source - open->start);
    else
      for (int i = 0; i < count; i++)
        if (next_source(plan, &members[i]) < end) take_tap(plan, &members[i], open, i);
    start = lowest_source(plan, members, count);
    open->ends_group = start == NONE;
  } while (start != NONE);
  return 1;
}

int plan_columns(column_plan *plan, const tap_table *taps, int64_t lanes) {
  *plan = (column_plan){.method = WHOLE_PIXELS, .taps = taps, .lanes = lanes};
  if (lanes >= VECTOR) return 1;
  int is_long = taps->inputs > 2 * taps->outputs && most_taps(taps) >= LONG_FILTER;
  plan->method = lanes == 1 && is_long ? DOT_PRODUCTS : SHUFFLES;
  pending_taps members[WINDOW];
  int count = 0, group_size = plan->method == SHUFFLES ? WINDOW : 1;
  for (int64_t x = 0; x < taps->outputs; x++)
    for (int64_t lane = 0; lane < lanes; lane++) {
      members[count++] = (pending_taps){taps->start[x], taps->start[x + 1], lane};
      if (count < group_size) continue;
      if (!plan_group(plan, members, count)) return 0;
      count = 0;
    }
  return count == 0 || plan_group(plan, members, count);
}

void free_column_plan(column_plan *plan) { free(plan->windows); }

/* Every group stores four values. Any excess is overwritten by the next, or lands after the row. */
static AVX2_INLINE void filter_by(int method, const column_plan *plan, const float *const *sources,
                                  float *const *targets, memory_span upcoming) {
  /* Local copies stay in registers, since no store can alias them. */
  const float *from[BATCH];
  float *to[BATCH];
  memcpy(from, sources, sizeof from);
  memcpy(to, targets, sizeof to);
  /* Prefetching any faster would stall on the misses that are already under way. */
  int64_t pace = at_most(upcoming.size / plan->window_count, CACHE_LINE / 2);
  const window *next = plan->windows, *end = next + plan->window_count;
  for (int64_t at = 0; next < end; at += method == SHUFFLES ? WINDOW : 1) {
    __m256 sums[BATCH / 2] = {0};
    do {
      prefetch(upcoming.start);
      upcoming.start += (uintptr_t)pace;
      __m256i pick = in_both_halves(next->pick);
      __m256 weight = _mm256_castsi256_ps(in_both_halves(next->weight));
#pragma GCC unroll 4
      for (int row = 0; row < BATCH; row += 2) {
        __m256i windows = in_halves(from[row] + next->start, from[row + 1] + next->start);
        __m256 taps = _mm256_castsi256_ps(_mm256_shuffle_epi8(windows, pick));
        sums[row / 2] = _mm256_fmadd_ps(weight, taps, sums[row / 2]);
      }
    } while (!(next++)->ends_group);
#pragma GCC unroll 4
    for (int row = 0; row < BATCH; row += 2) {
      __m256 sum = sums[row / 2];
      if (method == DOT_PRODUCTS) {
        sum += _mm256_permute_ps(sum, _MM_SHUFFLE(1, 0, 3, 2));
        sum += _mm256_movehdup_ps(sum);
      }
      _mm256_storeu2_m128(to[row + 1] + at, to[row] + at, sum);
    }
  }
}

static AVX2 void filter_whole_pixels(const column_plan *plan, const float *const *sources,
                                     float *const *targets) {
  const tap_table taps = *plan->taps;
  int64_t lanes = plan->lanes;
  for (int64_t x = 0; x < taps.outputs; x++)
    for (int64_t next = 0; next < lanes; next += VECTOR) {
      int64_t lane = at_most(next, lanes - VECTOR); /* the last vector overlaps */
      __m256 sums[BATCH] = {0};
      for (int64_t tap = taps.start[x]; tap < taps.start[x + 1]; tap++) {
        __m256 weight = _mm256_set1_ps((float)taps.weight[tap]);
        int64_t at = taps.index[tap] * lanes + lane;
#pragma GCC unroll 4
        for (int row = 0; row < BATCH; row++)
          sums[row] = _mm256_fmadd_ps(weight, _mm256_loadu_ps(sources[row] + at), sums[row]);
      }
#pragma GCC unroll 4
      for (int row = 0; row < BATCH; row++)
        _mm256_storeu_ps(targets[row] + x * lanes + lane, sums[row]);
    }
}

AVX2 void filter_columns(const column_plan *plan, const float *const sources[BATCH],
                         float *const targets[BATCH], memory_span upcoming) {
  switch (plan->method) {
  case SHUFFLES: filter_by(SHUFFLES, plan, sources, targets, upcoming); break;
  case DOT_PRODUCTS: filter_by(DOT_PRODUCTS, plan, sources, targets, upcoming); break;
  case WHOLE_PIXELS: filter_whole_pixels(plan, sources, targets); break;
  }
}

#endif
