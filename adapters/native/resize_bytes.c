/* Shrinking 8-bit data by a short filter, straight from the input rows. Unlike a vertical pass, it
 * skips the pixels that no output needs, which are most of them in a thumbnail. */
#include <stdlib.h>

#include "byte_columns.h"

#ifdef NATIVE_AVX2

typedef struct {
  byte_columns columns;
  int row_taps;
} byte_plan;

/* The rows that make one output row. */
typedef struct {
  const char *rows[MOST_TAPS];
  __m256 weights[MOST_TAPS];
} row_sources;

static AVX2_INLINE row_sources sources_of(int taps, const resize_job *job, int64_t image, int64_t y,
                                          float unit) {
  row_sources made;
#pragma GCC unroll 4
  for (int k = 0; k < taps; k++) {
    tap each = padded_tap(&job->rows, y, k, taps);
    made.rows[k] = row_address(&job->in, image, each.index);
    made.weights[k] = _mm256_set1_ps((float)each.weight * unit);
  }
  return made;
}

static AVX2_INLINE __m256 blend_groups(int pairs, int taps, const byte_step *steps,
                                       const row_sources *from) {
  __m256 sum = _mm256_setzero_ps();
#pragma GCC unroll 4
  for (int k = 0; k < taps; k++) {
    __m256 row = _mm256_cvtepi32_ps(sum_window(pairs, steps, from->rows[k]));
    sum = _mm256_fmadd_ps(from->weights[k], row, sum);
  }
  return sum;
}

/* Two output rows share each step. */
static AVX2_INLINE void compute_rows(int pairs, int taps, const resize_job *job,
                                     const byte_columns *plan, const row_batch *batch) {
  const byte_step *end = plan->end;
  int64_t size = plan->size, bytes_per_row = batch->upcoming.size / BATCH;
  int64_t pace = at_most(bytes_per_row * pairs / (end - plan->steps), CACHE_LINE);
  for (int i = 0; i < BATCH; i += 2) {
    row_sources upper = sources_of(taps, job, batch->image[i], batch->y[i], plan->unit);
    row_sources lower = sources_of(taps, job, batch->image[i + 1], batch->y[i + 1], plan->unit);
    float *targets[2] = {batch->result[i], batch->result[i + 1]};
    uintptr_t ahead = batch->upcoming.start + (uintptr_t)(i * bytes_per_row);
    int64_t at = 0;
    for (const byte_step *next = plan->steps; next < end; next += pairs, at += 2 * size) {
      prefetch(ahead);
      prefetch(ahead + (uintptr_t)bytes_per_row);
      ahead += (uintptr_t)pace;
      __m256 sums[2] = {blend_groups(pairs, taps, next, &upper),
                        blend_groups(pairs, taps, next, &lower)};
      store_groups(targets[0] + at, size, sums[0]);
      store_groups(targets[1] + at, size, sums[1]);
    }
  }
}

static AVX2 void compute_batch(const resize_job *job, const void *shared, const row_batch *batch) {
  const byte_plan *plan = shared;
  if (plan->columns.pairs == 2) compute_rows(2, MOST_TAPS, job, &plan->columns, batch);
  else if (plan->row_taps > 2) compute_rows(1, MOST_TAPS, job, &plan->columns, batch);
  else compute_rows(1, 2, job, &plan->columns, batch);
}

/* To filter each input row only once costs about one more filter for each output row. */
static int is_worth_keeping_rows(const tap_table *rows, int taps) {
  return !skips_inputs(rows) && rows->inputs < (taps - 1) * rows->outputs;
}

int resize_bytes_avx2(const resize_job *job) {
  int64_t down = most_taps(&job->rows), most = at_least(down, most_taps(&job->columns));
  byte_plan plan = {.row_taps = most > 2 ? MOST_TAPS : 2};
  if (!down || most > MOST_TAPS || is_worth_keeping_rows(&job->rows, plan.row_taps)) return 0;
  int done =
      plan_byte_columns(&plan.columns, job) && resize_in_batches(job, compute_batch, &plan, 0);
  free(plan.columns.steps);
  return done;
}

#endif
