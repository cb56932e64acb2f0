/* Runs a vector resize: a few output rows at a time are computed in float, then stored. Rows of a
 * batch share the horizontal taps, so those are read less often. */
#ifndef NATIVE_BATCHES_H
#define NATIVE_BATCHES_H

#include "resize.h"

enum { BATCH = 8 };

/* An address is an integer here, since the span may pass the end of the input. */
typedef struct {
  uintptr_t start;
  int64_t size;
} memory_span;

/* A short batch is filled up by repeating its last row.
 * A result of any dtype but float32 has room for a vector after its end. */
typedef struct {
  int64_t image[BATCH], y[BATCH];
  float *result[BATCH], *scratch;
  memory_span upcoming; /* what the next batch will read, to prefetch while this one computes */
} row_batch;

typedef void batch_function(const resize_job *job, const void *plan, const row_batch *batch);

/* `scratch_length` is in floats, for each thread. Returns 0 when memory runs out. */
int resize_in_batches(const resize_job *job, batch_function *compute, const void *plan,
                      int64_t scratch_length);

#endif
