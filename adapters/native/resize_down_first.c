/* Any filter, forward or backward, as two passes in float: down the rows, then across. Only one
 * batch lies between the passes, so it stays in cache, and it is never rounded to the dtype. */
#include <stdlib.h>

#include "batches.h"
#include "columns.h"
#include "cpu.h"
#include "rows.h"

#ifdef NATIVE_AVX2

typedef struct {
  row_tap *rows;
  column_plan columns;
} passes;

static void compute_batch(const resize_job *job, const void *shared, const row_batch *batch) {
  const passes *plan = shared;
  const image_stack *in = &job->in;
  int64_t length = row_length(in), room = padded_length(length);
  const float *sources[BATCH];
  for (int i = 0; i < BATCH; i++) {
    const char *image = row_address(in, batch->image[i], 0);
    row_taps row = taps_of_row(plan->rows, job->rows.start, batch->y[i]);
    int is_a_copy = in->dtype == KG_FLOAT32 && row.count == 1 && row.taps->weight == 1;
    if (is_a_copy && length >= VECTOR) sources[i] = (const float *)(image + row.taps->offset);
    else {
      sources[i] = batch->scratch + i * room;
      blend_to_floats(batch->scratch + i * room, length, image, in->dtype, row);
    }
  }
  float *ring = batch->scratch + BATCH * room;
  filter_columns(&plan->columns, sources, batch->result, ring, batch->upcoming);
}

int resize_down_first_avx2(const resize_job *job) {
  const image_stack *in = &job->in;
  passes plan = {.rows = plan_rows(&job->rows, in->row_step * element_size(in->dtype), -1)};
  int64_t blended = BATCH * padded_length(row_length(in));
  int done = plan.rows && plan_columns(&plan.columns, &job->columns, in->lanes) &&
             resize_in_batches(job, compute_batch, &plan, blended + column_room(&plan.columns));
  free_column_plan(&plan.columns);
  free(plan.rows);
  return done;
}

#endif
