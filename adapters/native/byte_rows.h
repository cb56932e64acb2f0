/* The vertical pass over uint8 rows in fixed point, two rows at a time. With AVX-512, float is as
 * fast. */
#ifndef NATIVE_BYTE_ROWS_H
#define NATIVE_BYTE_ROWS_H

#include "batches.h"
#include "cpu.h"

#ifdef NATIVE_AVX2

/* Each output row has room for `most` pairs of taps. */
typedef struct {
  const tap_table *taps;
  struct row_pair *pairs;
  int64_t most;
} byte_rows;

/* `pairs` is NULL if the job is not its kind or memory ran out. The caller frees it. */
byte_rows plan_byte_rows(const resize_job *job);

/* It also prefetches so many bytes of the rows that follow. */
void blend_byte_rows(const byte_rows *plan, int64_t y, float *sum, int64_t length,
                     const char *image, int64_t upcoming_bytes);

#endif
#endif
