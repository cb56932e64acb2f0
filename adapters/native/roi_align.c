/* roi_align. This is the generic path, in double, a box at a time. */
#include <stdio.h>

#include "cpu.h"
#include "roi_bins.h"
#include "threads.h"

static inline double average(int dtype, const roi_job *job, int64_t origin, tap_span rows,
                             tap_span columns) {
  double sum = 0;
  for (const tap *row = rows.first; row < rows.end; row++) {
    double across = 0;
    for (const tap *column = columns.first; column < columns.end; column++)
      across +=
          column->weight *
          (load_element(job->in.data, dtype, origin + row->offset + column->offset) - job->zero);
    sum += row->weight * across;
  }
  return sum;
}

static double maximum(const roi_job *job, int64_t origin, tap_span rows, tap_span columns) {
  if (rows.first == rows.end || columns.first == columns.end) return 0;
  int each = job->params->pooling == KG_MAX ? 1 : 2; /* taps on each axis that make a candidate */
  double largest = -INFINITY;
  for (const tap *row = rows.first; row < rows.end; row += each)
    for (const tap *column = columns.first; column < columns.end; column += each) {
      tap_span down = {row, row + each}, across = {column, column + each};
      largest = fmax(largest, average(job->in.dtype, job, origin, down, across));
    }
  return largest;
}

/* Each caller gets its own copy, in which a constant dtype costs nothing. */
static inline __attribute__((always_inline)) void pool_box(int dtype, const roi_job *job,
                                                           int64_t box, const bin_table *rows,
                                                           const bin_table *columns) {
  const image_stack *in = &job->in, *out = &job->out;
  int64_t item = (int64_t)roi_value(job->rois, box, 0);
  for (int64_t block = 0; block < out->blocks; block++)
    for (int64_t y = 0; y < out->height; y++)
      for (int64_t x = 0; x < out->width; x++) {
        tap_span down = bin_of(rows, y), across = bin_of(columns, x);
        int64_t origin = item * in->item_step + block * in->block_step;
        int64_t at = box * out->item_step + block * out->block_step + pixel_offset(out, 0, y, x);
        for (int64_t lane = 0; lane < out->lanes; lane++) {
          int64_t from = origin + lane * in->lane_step;
          double value = job->params->pooling == KG_AVG ? average(dtype, job, from, down, across)
                                                        : maximum(job, from, down, across);
          store_element(out->data, dtype, at + lane * out->lane_step, value + job->zero,
                        job->params->rounding);
        }
      }
}

static void pool_boxes(const void *shared, int64_t begin, int64_t end) {
  const roi_job *job = shared;
  for (int64_t box = begin; box < end; box++) {
    bin_table rows = {0}, columns = {0};
    if (!plan_bins(&columns, job, box, 0, job->in.column_step) ||
        !plan_bins(&rows, job, box, 1, job->in.row_step))
      *job->out_of_memory = 1;
    else if (job->in.dtype == KG_FLOAT32) pool_box(KG_FLOAT32, job, box, &rows, &columns);
    else if (job->in.dtype == KG_UINT8) pool_box(KG_UINT8, job, box, &rows, &columns);
    else pool_box(job->in.dtype, job, box, &rows, &columns);
    free_bins(&rows);
    free_bins(&columns);
  }
}

int kg_roi_align(const kg_tensor *src, const kg_tensor *rois, const kg_tensor *dst,
                 const kg_params *params) {
  if (src->device != KG_CPU) return KG_UNSUPPORTED;
  atomic_int out_of_memory = 0;
  roi_job job = {stack_of(src, params->layout), stack_of(dst, params->layout), rois, params,
                 src->zero_point, &out_of_memory};
#ifdef NATIVE_AVX2
  if (has_avx2() && roi_align_channels_avx2(&job)) return KG_OK;
#endif
  parallel_for(params->threads, job.out.items, pool_boxes, &job);
  if (out_of_memory) snprintf(params->message, KG_MESSAGE_SIZE, "out of memory for a box's taps");
  return out_of_memory ? -1 : KG_OK;
}
