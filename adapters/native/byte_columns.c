#include "byte_columns.h"

#include <stdlib.h>

#include "fixed_point.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 16 /* bytes */, ZERO_BYTE = -1 };

static int is_signed(const resize_job *job) { return stored_dtype(job->in.dtype) == KG_INT8; }

static AVX2_INLINE int plan_group(const resize_job *job, int pairs, int64_t at, int64_t size,
                                  byte_step *steps, int half) {
  tap_group group;
  if (!gather_group(&group, job, at, size, WINDOW, 2 * pairs)) return 0;
  int byte = is_signed(job);
  steps->source[half] = group.source;
  for (int i = 0; i < GROUP; i++) {
    double sum = 0;
#pragma GCC unroll 4
    for (int k = 0; k < 2 * pairs; k++) {
      steps[k / 2].pick[half][i][k % 2][byte] = (int8_t)group.place[i][k];
      steps[k / 2].pick[half][i][k % 2][!byte] = ZERO_BYTE;
      steps[k / 2].weight[half][i][k % 2] = next_weight(&sum, group.weight[i][k]);
    }
  }
  return 1;
}

static AVX2_INLINE int fits_windows(int pairs, byte_columns *plan, const resize_job *job) {
  int64_t size = plan->size;
  plan->end = plan->steps;
  for (int64_t at = 0; at < row_length(&job->out); at += 2 * size, plan->end += pairs)
    for (int half = 0; half < 2; half++)
      if (!plan_group(job, pairs, at + half * size, size, plan->end, half)) return 0;
  return 1;
}

AVX2 int plan_byte_columns(byte_columns *plan, const resize_job *job) {
  int64_t taps = most_taps(&job->columns);
  *plan = (byte_columns){.pairs = taps > 2 ? 2 : 1, .unit = 1.0f / WEIGHT_ONE};
  if (is_signed(job)) plan->unit /= 256;
  if (taps > MOST_TAPS || job->in.lanes > GROUP || row_length(&job->in) < WINDOW ||
      !suits_fixed_point(job, &job->columns))
    return 0;
  size_t most_steps = (size_t)((row_length(&job->out) + 1) / 2 * plan->pairs);
  if (!(plan->steps = malloc(most_steps * sizeof(byte_step)))) return 0;
  for (plan->size = GROUP; plan->size; plan->size--)
    if (taps > 2 ? fits_windows(2, plan, job) : fits_windows(1, plan, job)) return 1;
  return 0;
}

static AVX2_INLINE void filter_rows(int pairs, int64_t size, const byte_columns *plan,
                                    const char *const rows[BATCH], float *const targets[BATCH]) {
  int64_t at = 0;
  for (const byte_step *next = plan->steps, *end = plan->end; next < end; next += pairs) {
    /* A local copy stays in registers, since no store can alias it. */
    byte_step steps[2] = {next[0], next[pairs - 1]};
#pragma GCC unroll 8
    for (int i = 0; i < BATCH; i++)
      store_groups(targets[i] + at, size, filter_groups(pairs, steps, rows[i]));
    at += 2 * size;
  }
}

AVX2 void filter_byte_rows(const byte_columns *plan, const char *const rows[BATCH],
                           float *const targets[BATCH]) {
  if (plan->pairs == 1) filter_rows(1, plan->size, plan, rows, targets);
  else filter_rows(2, plan->size, plan, rows, targets);
}

#endif
