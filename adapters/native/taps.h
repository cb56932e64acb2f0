/* For each output index along one axis, the input pixels that feed it and their weights. */
#ifndef NATIVE_TAPS_H
#define NATIVE_TAPS_H

#include "kernelgate.h"

/* The taps of output i are start[i] up to start[i + 1], in order of index, which may repeat. */
typedef struct {
  int64_t outputs, inputs;
  int64_t *start, *index;
  double *weight;
} tap_table;

/* Both return 0 when memory runs out. The caller frees the table either way. */
int resize_taps(tap_table *table, int64_t inputs, int64_t outputs, double scale,
                const kg_params *params);
int transpose_taps(tap_table *table);

void free_taps(tap_table *table);

#endif
