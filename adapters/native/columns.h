/* The horizontal pass over rows of floats. A plan recasts the taps for vector instructions. */
#ifndef NATIVE_COLUMNS_H
#define NATIVE_COLUMNS_H

#include "batches.h"
#include "taps.h"

typedef struct {
  enum { WHOLE_PIXELS, DOT_PRODUCTS, SHUFFLES } method;
  const tap_table *taps;
  int64_t lanes, window_count, room;
  struct column_window *windows;
} column_plan;

/* Returns 0 when memory runs out. The caller frees the plan either way. */
int plan_columns(column_plan *plan, const tap_table *taps, int64_t lanes);
void free_column_plan(column_plan *plan);

/* A source needs room for at least a vector, and a target for a vector after its end. */
void filter_columns(const column_plan *plan, const float *const sources[BATCH],
                    float *const targets[BATCH], memory_span upcoming);

#endif
