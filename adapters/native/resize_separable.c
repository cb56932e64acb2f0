/* Any filter, forward or backward, as two passes in float: down the rows, then across. Only one
 * batch lies between the passes, so it stays in cache, and it is never rounded to the dtype. */
#include "batches.h"
#include "columns.h"
#include "cpu.h"
#include "rows.h"

#ifdef NATIVE_AVX2

/* The vertical pass. Where it would only copy an input row, that row is used in place. */
static const float *blended_row(const resize_job *job, int64_t image, int64_t y, float *scratch) {
  const image_stack *in = &job->in;
  const tap_table *rows = &job->rows;
  int64_t tap = rows->start[y], length = row_length(in);
  if (in->dtype == KG_FLOAT32 && length >= VECTOR && tap_count(rows, y) == 1 &&
      rows->weight[tap] == 1)
    return row_address(in, image, rows->index[tap]);
  blend_rows(scratch, length, row_address(in, image, 0), in->dtype, in->row_step, rows, y);
  return scratch;
}

static void compute_batch(const resize_job *job, const void *plan, const row_batch *batch) {
  const float *sources[BATCH];
  for (int i = 0; i < BATCH; i++)
    sources[i] = blended_row(job, batch->image[i], batch->y[i], batch->scratch[i]);
  filter_columns(plan, sources, batch->result, batch->upcoming);
}

int resize_separable_avx2(const resize_job *job) {
  if (job->in.dtype == KG_FLOAT64) return 0;
  column_plan plan;
  int done = plan_columns(&plan, &job->columns, job->in.lanes) &&
             resize_in_batches(job, compute_batch, &plan, row_length(&job->in));
  free_column_plan(&plan);
  return done;
}

#endif
