/* The horizontal pass over a batch of rows of floats. Gathers are slow, so there are two other
 * methods, and a plan takes the one that needs fewer steps. */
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

/* One of `windows` and `slots` holds the steps of all groups. */
typedef struct {
  const tap_table *taps;
  int64_t lanes, group_count, ring_size;
  column_group *groups;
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
                    float *const targets[BATCH], float *room);

/* The methods. Planning returns 0 when memory runs out, or when the steps would be too many. */
int plan_windows(column_plan *plan, int64_t most_steps);
void filter_by_windows(const column_plan *plan, const float *const sources[BATCH],
                       float *const targets[BATCH]);
int plan_transposed(column_plan *plan);
void filter_transposed(const column_plan *plan, const float *const sources[BATCH],
                       float *const targets[BATCH], float *room);

#endif
#endif
