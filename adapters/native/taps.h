/* For each output index along one axis, the input pixels that feed it and their weights. */
#ifndef NATIVE_TAPS_H
#define NATIVE_TAPS_H

#include "kernelgate.h"

/* The taps of output i are start[i] up to start[i + 1]. An index may repeat, and under a
 * replicated edge they are in order. */
typedef struct {
  int64_t outputs, inputs;
  int64_t *start, *index;
  double *weight;
} tap_table;

/* Both return 0 when memory runs out. The caller frees the table either way.
 * Axes are counted from the width, which is 0. An output outside a crop's image has no taps. */
int resize_taps(tap_table *table, int64_t inputs, int64_t outputs, int axis_number,
                const kg_params *params);
int transpose_taps(tap_table *table);

void free_taps(tap_table *table);

/* The taps of the output that has the most, or 0 if any output has none. */
int64_t most_taps(const tap_table *table);

static inline int64_t tap_count(const tap_table *table, int64_t i) {
  return table->start[i + 1] - table->start[i];
}

static inline int skips_inputs(const tap_table *table) {
  return table->start[table->outputs] < table->inputs;
}

#endif
