/* The horizontal pass over a batch of rows of floats. Gathers are slow, so there are three other
 * methods, and a plan takes the one that needs the fewest steps. */
#ifndef NATIVE_COLUMNS_H
#define NATIVE_COLUMNS_H

#include "batches.h"
#include "cpu.h"
#include "taps.h"

#ifdef NATIVE_AVX2

/* A vector's worth of neighbouring outputs. The last group overlaps the one before. */
typedef struct {
  int64_t target, step_count;
  int64_t needed; /* how far along the source its taps, and all earlier ones, reach */
} column_group;

/* One of `permutes`, `windows` and `slots` holds the steps of all groups. */
typedef struct {
  const tap_table *taps;
  int64_t lanes, group_count, ring_size;
  column_group *groups;
  struct permute_step *permutes;
  struct window_step *windows;
  struct slot_step *slots;
} column_plan;

/* Returns 0 when memory runs out. The caller frees the plan either way. */
int plan_columns(column_plan *plan, const tap_table *taps, int64_t lanes);
void free_column_plan(column_plan *plan);

/* How many floats of aligned room `filter_columns` needs. */
static inline int64_t column_room(const column_plan *plan) { return (plan->ring_size + 1) * BATCH; }

/* Sources and targets that are shorter than a vector need room for one. */
void filter_columns(const column_plan *plan, const float *const sources[BATCH],
                    float *const targets[BATCH], float *room, memory_span upcoming);

/* The bytes for each group. Any faster would stall on the misses that are already under way. */
static inline int64_t prefetch_pace(const column_plan *plan, memory_span upcoming) {
  return at_most(upcoming.size / plan->group_count, 8 * CACHE_LINE);
}

/* Prefetches a span, and moves it on by its size. */
static inline void prefetch_next(memory_span *span) {
  for (int64_t at = 0; at < span->size; at += CACHE_LINE) prefetch(span->start + (uintptr_t)at);
  span->start += (uintptr_t)span->size;
}

/* The methods. Planning returns 0 when memory runs out, or when the steps would be too many. */
int plan_permutes(column_plan *plan, int64_t most_steps);
void filter_by_permutes(const column_plan *plan, const float *const sources[BATCH],
                        float *const targets[BATCH], memory_span upcoming);
int plan_windows(column_plan *plan, int64_t most_steps);
void filter_by_windows(const column_plan *plan, const float *const sources[BATCH],
                       float *const targets[BATCH], memory_span upcoming);
int plan_transposed(column_plan *plan);
void filter_transposed(const column_plan *plan, const float *const sources[BATCH],
                       float *const targets[BATCH], float *room, memory_span upcoming);

#endif
#endif
