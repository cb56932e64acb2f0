/* Weights of 14 fraction bits, with which one instruction applies two taps to 8-bit data. */
#ifndef NATIVE_FIXED_POINT_H
#define NATIVE_FIXED_POINT_H

#include <math.h>

#include "cpu.h"
#include "resize.h"

#ifdef NATIVE_AVX2

enum { WEIGHT_ONE = 1 << 14 };

/* Rounding an output's running sum, and not each weight, keeps their total at one. */
static inline int16_t next_weight(double *sum, double weight) {
  int before = _mm_cvtsd_si32(_mm_set_sd(*sum * WEIGHT_ONE));
  *sum += weight;
  return (int16_t)(_mm_cvtsd_si32(_mm_set_sd(*sum * WEIGHT_ONE)) - before);
}

/* Whether such weights across the rows err no more than positions in float32 would. Each tap after
 * the first costs up to 2^-15 of the data's spread, and those positions 2^-22 of it for each row
 * and column of the input. Plain linear needs only 11 bits at any size. */
static inline int suits_fixed_point(const resize_job *job) {
  const tap_table *table = &job->columns;
  int64_t taps = most_taps(table);
  if (job->is_backward || element_size(job->in.dtype) != 1 || !taps) return 0;
  if (job->params->mode == KG_LINEAR && taps <= 2) return 1;
  for (int64_t i = 0; i < table->outputs; i++) {
    double gain = 0;
    for (int64_t k = table->start[i]; k < table->start[i + 1]; k++) gain += fabs(table->weight[k]);
    if (!(gain < 1.9)) return 0; /* or a weight or a sum could overflow */
  }
  return (taps - 1) << 7 <= job->in.height + job->in.width;
}

#endif
#endif
