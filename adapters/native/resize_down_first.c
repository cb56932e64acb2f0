/* Any filter, forward or backward, as two passes in float: down the rows, then across. Only one
 * batch lies between the passes, so it stays in cache, and it is never rounded to the dtype. */
#include <stdlib.h>

#include "batches.h"
#include "byte_rows.h"
#include "columns.h"
#include "cpu.h"
#include "rows.h"

#ifdef NATIVE_AVX2

typedef struct {
  row_tap *rows;
  byte_rows bytes;
  column_plan columns;
} passes;

static void compute_batch(const resize_job *job, const void *shared, const row_batch *batch) {
  const passes *plan = shared;
  const image_stack *in = &job->in;
  int64_t length = row_length(in), room = padded_length(length);
  const float *sources[BATCH];
  memory_span upcoming = batch->upcoming;
  for (int i = 0; i < BATCH; i++) {
    const char *image = row_address(in, batch->image[i], 0);
    row_taps row = taps_of_row(plan->rows, job->rows.start, batch->y[i]);
    int is_a_copy = in->dtype == KG_FLOAT32 && row.count == 1 && row.taps->weight == 1;
    float *sum = batch->scratch + i * room;
    sources[i] = sum;
    if (is_a_copy && length >= VECTOR) sources[i] = (const float *)(image + row.taps->offset);
    else if (plan->bytes.pairs)
      blend_byte_rows(&plan->bytes, batch->y[i], sum, length, image, upcoming.size / BATCH);
    else blend_to_floats(sum, length, image, in->dtype, row);
  }
  if (plan->bytes.pairs) upcoming.size = 0;
  float *ring = batch->scratch + BATCH * room;
  filter_columns(&plan->columns, sources, batch->result, ring, upcoming);
}

int resize_down_first_avx2(const resize_job *job) {
  const image_stack *in = &job->in;
  passes plan = {.rows = plan_rows(&job->rows, in->row_step * element_size(in->dtype), -1),
                 .bytes = plan_byte_rows(job)};
  int64_t blended = BATCH * padded_length(row_length(in));
  int done = plan.rows && plan_columns(&plan.columns, &job->columns, in->lanes) &&
             resize_in_batches(job, compute_batch, &plan, blended + column_room(&plan.columns));
  free_column_plan(&plan.columns);
  free(plan.bytes.pairs);
  free(plan.rows);
  return done;
}

#endif
