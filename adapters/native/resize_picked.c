/* Nearest shrinking of four-byte pixels. One permute picks a few of them from a vector. */
#include <stdlib.h>

#include "cpu.h"
#include "row_copies.h"

#ifdef NATIVE_AVX2

enum { PIXEL = 4 /* bytes */, STORED = 4 /* pixels */, FEWEST_PICKED = 2 };

typedef struct {
  int32_t pick[STORED];
  int64_t source;
} step;

/* Each step gives `size` pixels, and stores some excess that the next overwrites. */
typedef struct {
  const tap_table *columns;
  step *steps;
  int64_t size;
} pick_plan;

/* No window passes the end of the row. */
static int fits_windows(const pick_plan *plan) {
  const tap_table *columns = plan->columns;
  step *next = plan->steps;
  for (int64_t x = 0; x + STORED <= columns->outputs; x += plan->size, next++) {
    *next = (step){.source = at_most(columns->index[x], columns->inputs - VECTOR)};
    if (columns->index[x + plan->size - 1] - next->source >= VECTOR) return 0;
    for (int i = 0; i < plan->size; i++)
      next->pick[i] = (int32_t)(columns->index[x + i] - next->source);
  }
  return 1;
}

static AVX2 void pick_rows(const void *shared, row_copies rows) {
  const pick_plan *plan = shared;
  const int64_t *index = plan->columns->index, width = plan->columns->outputs, size = plan->size;
  while (rows.y < rows.bottom) {
    row_copy row = next_copy(&rows);
    int64_t x = 0;
#pragma GCC unroll 4
    for (const step *next = plan->steps; x + STORED <= width; x += size, next++) {
      __m256i window = _mm256_loadu_si256((const void *)(row.source + next->source * PIXEL));
      __m256i pick = _mm256_castsi128_si256(_mm_loadu_si128((const void *)next->pick));
      __m256i picked = _mm256_permutevar8x32_epi32(window, pick);
      _mm_storeu_si128((void *)(row.target + x * PIXEL), _mm256_castsi256_si128(picked));
    }
    for (; x < width; x++) memcpy(row.target + x * PIXEL, row.source + index[x] * PIXEL, PIXEL);
    if (row.twin != row.target) memcpy(row.twin, row.target, (size_t)(width * PIXEL));
  }
}

int resize_by_picking(const resize_job *job) {
  int shrinks = job->in.width >= at_least(2 * job->out.width, VECTOR);
  if (pixel_size(&job->out) != PIXEL || !shrinks) return 0;
  pick_plan plan = {&job->columns, malloc((size_t)job->out.width * sizeof(step)), STORED};
  if (!plan.steps) return 0;
  while (plan.size >= FEWEST_PICKED && !fits_windows(&plan)) plan.size--;
  int done = plan.size >= FEWEST_PICKED && copy_each_image(job, pick_rows, &plan);
  free(plan.steps);
  return done;
}

#endif
