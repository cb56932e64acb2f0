/* roi_align. A box's taps are worked out once for each axis, and serve every channel. For an
 * average, the taps of a bin that read one pixel are merged, which halves them on each axis. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "image.h"
#include "threads.h"

typedef struct {
  image_stack in, out;
  const kg_tensor *rois;
  const kg_params *params;
  double zero; /* the stored value that stands for 0 */
  atomic_int *out_of_memory;
} roi_job;

typedef struct {
  int64_t offset;
  double weight;
} tap;

/* The taps of bin i are start[i] up to start[i + 1]. Unmerged, each two make a sample. */
typedef struct {
  int64_t *start;
  tap *taps;
} bin_table;

static double roi_value(const kg_tensor *rois, int64_t box, int column) {
  return load_element(rois->data, rois->dtype, box * rois->strides[0] + column * rois->strides[1]);
}

/* Samples come in order, so a pixel that is already there is among the last two. */
static tap *append(tap *first, tap *end, tap next, int merges) {
  for (tap *earlier = end - first > 2 ? end - 2 : first; merges && earlier < end; earlier++)
    if (earlier->offset == next.offset) {
      earlier->weight += next.weight;
      return end;
    }
  *end = next;
  return end + 1;
}

/* Axis 0 is across. Returns 0 when memory runs out. */
static int plan_bins(bin_table *table, const roi_job *job, int64_t box, int axis) {
  const kg_params *params = job->params;
  int64_t length = axis ? job->in.height : job->in.width,
          bins = axis ? job->out.height : job->out.width;
  int64_t step = axis ? job->in.row_step : job->in.column_step;
  int is_offset = params->coordinates == KG_HALF_PIXEL, averages = params->pooling == KG_AVG;
  double start = roi_value(job->rois, box, 1 + axis) * params->spatial_scale - 0.5 * is_offset;
  double size =
      roi_value(job->rois, box, 3 + axis) * params->spatial_scale - 0.5 * is_offset - start;
  if (!isfinite(size)) start = size = 0;
  if (!is_offset) size = fmax(size, 1);
  double count =
      params->sampling_ratio ? params->sampling_ratio : fmax(ceil(size / (double)bins), 0);
  if (count * (double)bins > 0x1p40) return 0;
  table->start = calloc((size_t)bins + 1, sizeof *table->start);
  tap *end = table->taps = malloc((2 * (size_t)count * (size_t)bins + 1) * sizeof(tap));
  if (!table->start || !table->taps) return 0;
  for (int64_t bin = 0; bin < bins; bin++) {
    tap *first = end;
    for (double i = 0; i < count; i++) {
      double position = start + ((double)bin + (i + 0.5) / count) * size / (double)bins;
      double share = (position >= -1 && position <= (double)length) / (averages ? count : 1);
      position = fmin(fmax(position, 0), (double)(length - 1));
      int64_t left = (int64_t)position, right = at_most(left + 1, length - 1);
      double beyond = position - (double)left;
      end = append(first, end, (tap){left * step, share * (1 - beyond)}, averages);
      end = append(first, end, (tap){right * step, share * beyond}, averages);
    }
    table->start[bin + 1] = end - table->taps;
  }
  return 1;
}

typedef struct {
  const tap *first, *end;
} tap_span;

static tap_span bin_of(const bin_table *table, int64_t bin) {
  return (tap_span){table->taps + table->start[bin], table->taps + table->start[bin + 1]};
}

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
    if (!plan_bins(&columns, job, box, 0) || !plan_bins(&rows, job, box, 1))
      *job->out_of_memory = 1;
    else if (job->in.dtype == KG_FLOAT32) pool_box(KG_FLOAT32, job, box, &rows, &columns);
    else if (job->in.dtype == KG_UINT8) pool_box(KG_UINT8, job, box, &rows, &columns);
    else pool_box(job->in.dtype, job, box, &rows, &columns);
    free(rows.start), free(rows.taps), free(columns.start), free(columns.taps);
  }
}

int kg_roi_align(const kg_tensor *src, const kg_tensor *rois, const kg_tensor *dst,
                 const kg_params *params) {
  if (src->device != KG_CPU) return KG_UNSUPPORTED;
  atomic_int out_of_memory = 0;
  roi_job job = {stack_of(src, params->layout), stack_of(dst, params->layout), rois, params,
                 src->zero_point, &out_of_memory};
  parallel_for(params->threads, job.out.items, pool_boxes, &job);
  if (out_of_memory) snprintf(params->message, KG_MESSAGE_SIZE, "out of memory for a box's taps");
  return out_of_memory ? -1 : KG_OK;
}
