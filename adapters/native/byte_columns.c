#include "byte_columns.h"

#include <stdlib.h>

#include "columns.h"
#include "fixed_point.h"

#ifdef NATIVE_AVX2

/* A long filter for groups of fewer outputs would leave most of each vector idle. */
enum { WINDOW = 16 /* bytes */, ZERO_BYTE = -1, LEAST_LONG_GROUP = 3, MOST_PAIRS = 1 << 10 };

static int is_signed(const resize_job *job) { return stored_dtype(job->in.dtype) == KG_INT8; }

/* `sums` are those of each output's earlier weights. */
static AVX2_INLINE int plan_window(const resize_job *job, int64_t at, int64_t size, tap_range taps,
                                   double sums[GROUP], byte_step *steps, int half) {
  tap_group group;
  if (!gather_group(&group, job, at, size, WINDOW, taps)) return 0;
  int byte = is_signed(job);
  steps->source[half] = group.source;
  for (int i = 0; i < GROUP; i++)
#pragma GCC unroll 4
    for (int k = 0; k < taps.count; k++) {
      steps[k / 2].pick[half][i][k % 2][byte] = (int8_t)group.place[i][k];
      steps[k / 2].pick[half][i][k % 2][!byte] = ZERO_BYTE;
      steps[k / 2].weight[half][i][k % 2] = next_weight(&sums[i], group.weight[i][k]);
    }
  return 1;
}

static AVX2 int plan_group(const byte_columns *plan, const resize_job *job, int64_t at, int half) {
  double sums[GROUP] = {0};
  int all = 2 * plan->pairs, first = 0;
  byte_step *next = plan->end;
  for (; first + MOST_TAPS <= all; first += MOST_TAPS, next += 2)
    if (!plan_window(job, at, plan->size, (tap_range){first, MOST_TAPS, all}, sums, next, half))
      return 0;
  return first == all ||
         plan_window(job, at, plan->size, (tap_range){first, 2, all}, sums, next, half);
}

static int fits_windows(byte_columns *plan, const resize_job *job) {
  int64_t size = plan->size;
  plan->end = plan->steps;
  for (int64_t at = 0; at < row_length(&job->out); at += 2 * size, plan->end += plan->pairs)
    if (!plan_group(plan, job, at, 0) || !plan_group(plan, job, at + size, 1)) return 0;
  return 1;
}

int plan_byte_columns(byte_columns *plan, const resize_job *job) {
  int64_t pairs = (most_taps(&job->columns) + 1) / 2, least = pairs > 2 ? LEAST_LONG_GROUP : 1;
  *plan = (byte_columns){.unit = (is_signed(job) ? 1.0f / 256 : 1.0f) / WEIGHT_ONE};
  if (pairs > MOST_PAIRS || job->in.lanes > GROUP || row_length(&job->in) < WINDOW ||
      !suits_fixed_point(job))
    return 0;
  plan->pairs = (int)pairs;
  size_t most_steps = (size_t)((row_length(&job->out) / (2 * least) + 1) * pairs);
  if (!(plan->steps = malloc(most_steps * sizeof(byte_step)))) return 0;
  for (plan->size = GROUP; plan->size >= least; plan->size--)
    if (fits_windows(plan, job)) return 1;
  return 0;
}

static AVX2_INLINE void add_window(int pairs, __m256i sums[BATCH], const byte_step *steps,
                                   const char *const rows[BATCH]) {
#pragma GCC unroll 8
  for (int i = 0; i < BATCH; i++)
    sums[i] = _mm256_add_epi32(sums[i], sum_window(pairs, steps, rows[i]));
}

static AVX2_INLINE void filter_rows(int pairs, const byte_columns *plan,
                                    const char *const rows[BATCH], float *const targets[BATCH],
                                    memory_span upcoming) {
  /* Local copies stay in registers, since no store can alias them. */
  const char *from[BATCH];
  memcpy(from, rows, sizeof from);
  const byte_step *end = plan->end;
  int64_t at = 0, size = plan->size;
  upcoming.size = upcoming.size * pairs / (end - plan->steps);
  for (const byte_step *next = plan->steps; next < end; next += pairs, at += 2 * size) {
    prefetch_next(&upcoming);
    __m256i sums[BATCH] = {0};
    for (int done = 0; done + 2 <= pairs; done += 2) add_window(2, sums, next + done, from);
    if (pairs % 2) add_window(1, sums, next + pairs - 1, from);
#pragma GCC unroll 8
    for (int i = 0; i < BATCH; i++)
      store_groups(targets[i] + at, size, _mm256_cvtepi32_ps(sums[i]));
  }
}

AVX2 void filter_byte_rows(const byte_columns *plan, const char *const rows[BATCH],
                           float *const targets[BATCH], memory_span upcoming) {
  if (plan->pairs == 1) filter_rows(1, plan, rows, targets, upcoming);
  else if (plan->pairs == 2) filter_rows(2, plan, rows, targets, upcoming);
  else filter_rows(plan->pairs, plan, rows, targets, upcoming);
}

#endif
