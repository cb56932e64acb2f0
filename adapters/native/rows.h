/* Vector loops over dense rows, between float and any dtype but float64. */
#ifndef NATIVE_ROWS_H
#define NATIVE_ROWS_H

#include "taps.h"

/* The weighted sum of the rows that feed output `i`. Rows lie `step` elements apart. */
void blend_rows(float *sum, int64_t length, const void *rows, int dtype, int64_t step,
                const tap_table *taps, int64_t i);

/* Integers saturate, and their halves round away from zero. */
void store_row(void *target, int dtype, const float *values, int64_t length);

#endif
