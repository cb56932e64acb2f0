/* For plans that hand out the taps of neighbouring outputs, a step at a time. */
#ifndef NATIVE_PENDING_TAPS_H
#define NATIVE_PENDING_TAPS_H

#include "columns.h"

#ifdef NATIVE_AVX2

static const int64_t NONE = INT64_MAX;

/* For each of some elements of an output row, the taps that are not yet in a step. */
typedef struct {
  int64_t next[WIDE_VECTOR], end[WIDE_VECTOR], lane[WIDE_VECTOR];
  int64_t source[WIDE_VECTOR]; /* that of the next tap, or NONE */
} pending_taps;

static inline void find_source(const column_plan *plan, pending_taps *left, int i) {
  left->source[i] = left->next[i] < left->end[i]
                        ? plan->taps->index[left->next[i]] * plan->lanes + left->lane[i]
                        : NONE;
}

/* All the taps of `count` elements, from `target` on. Those past the row's end have none. */
static inline void start_taps(const column_plan *plan, pending_taps *left, int count,
                              int64_t target) {
  const tap_table *taps = plan->taps;
  int64_t x = target / plan->lanes, lane = target % plan->lanes;
  for (int i = 0; i < count; i++) {
    left->next[i] = taps->start[at_most(x, taps->outputs)];
    left->end[i] = taps->start[at_most(x + 1, taps->outputs)];
    left->lane[i] = lane;
    find_source(plan, left, i);
    if (++lane == plan->lanes) lane = 0, x++;
  }
}

static inline int64_t lowest_of(const int64_t *sources, int count) {
  int64_t lowest = NONE;
  for (int i = 0; i < count; i++) lowest = at_most(lowest, sources[i]);
  return lowest;
}

/* Returns the weight of an element's next tap, and moves on. */
static inline float take_tap(const column_plan *plan, pending_taps *left, int i) {
  float weight = (float)plan->taps->weight[left->next[i]++];
  find_source(plan, left, i);
  return weight;
}

#endif
#endif
