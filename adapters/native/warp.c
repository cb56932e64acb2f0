/* Perspective warp. The matrix maps an output pixel to a position in the input. */
#include "elements.h"
#include "filters.h"
#include "image.h"
#include "threads.h"

enum { OUTSIDE = -1, MOST_TAPS = 4 };

typedef struct {
  image_stack in, out;
  const kg_tensor *matrix;
  const kg_params *params;
} warp_job;

typedef struct {
  int count;
  int64_t index[MOST_TAPS];
  double weight[MOST_TAPS];
} warp_taps;

/* C's % keeps the sign of a negative index. */
static int64_t floor_modulo(int64_t index, int64_t period) {
  int64_t remainder = index % period;
  return remainder < 0 ? remainder + period : remainder;
}

static int64_t apply_border(int64_t index, int64_t length, int border) {
  if (index >= 0 && index < length) return index;
  if (border == KG_CONSTANT) return OUTSIDE;
  if (border == KG_REPLICATE || length == 1) return clamp_index(index, length);
  if (border == KG_WRAP) return floor_modulo(index, length);
  int repeats_edge = border == KG_REFLECT;
  int64_t period = 2 * (length - 1 + repeats_edge), phase = floor_modulo(index, period);
  return phase < length ? phase : period - repeats_edge - phase;
}

static warp_taps taps_at(double position, int64_t length, const kg_params *params) {
  /* Infinity and NaN become a position far outside, whose cast to an integer is defined. */
  position = fmax(fmin(position, 0x1p50), -0x1p50);
  if (params->mode == KG_NEAREST)
    return (warp_taps){1, {apply_border((int64_t)rint(position), length, params->border)}, {1}};
  warp_taps taps = {.count = 2 * filter_radius(params->mode)};
  int64_t first = (int64_t)floor(position) + 1 - taps.count / 2;
  for (int k = 0; k < taps.count; k++) {
    taps.index[k] = apply_border(first + k, length, params->border);
    taps.weight[k] = filter_at((double)(first + k) - position, params->mode, params->cubic_a);
  }
  return taps;
}

static double blend(const warp_job *job, int64_t origin, const warp_taps *rows, const warp_taps *columns) {
  const image_stack *in = &job->in;
  double sum = 0;
  for (int i = 0; i < rows->count; i++)
    for (int j = 0; j < columns->count; j++) {
      int64_t y = rows->index[i], x = columns->index[j];
      double tap = y == OUTSIDE || x == OUTSIDE
                       ? job->params->border_value
                       : load_element(in->data, in->dtype, origin + y * in->row_step + x * in->column_step);
      sum += rows->weight[i] * columns->weight[j] * tap;
    }
  return sum;
}

static void load_matrix(const kg_tensor *matrix, int64_t item, double m[3][3]) {
  const int64_t *step = matrix->strides;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      m[i][j] = load_element(matrix->data, matrix->dtype, item * step[0] + i * step[1] + j * step[2]);
}

/* A row's taps serve all of its channels, so the rows here are numbered through items. */
static void warp_rows(const void *shared, int64_t begin, int64_t end) {
  const warp_job *job = shared;
  const image_stack *in = &job->in, *out = &job->out;
  for (int64_t row = begin; row < end; row++) {
    int64_t item = row / out->height, y = row % out->height;
    double m[3][3], mapped[3];
    load_matrix(job->matrix, item, m);
    for (int64_t x = 0; x < out->width; x++) {
      for (int i = 0; i < 3; i++) mapped[i] = m[i][0] * (double)x + m[i][1] * (double)y + m[i][2];
      warp_taps columns = taps_at(mapped[0] / mapped[2], in->width, job->params);
      warp_taps rows = taps_at(mapped[1] / mapped[2], in->height, job->params);
      int64_t pixel = item * out->item_step + y * out->row_step + x * out->column_step;
      for (int64_t block = 0; block < out->blocks; block++)
        for (int64_t lane = 0; lane < out->lanes; lane++) {
          int64_t origin = item * in->item_step + block * in->block_step + lane * in->lane_step;
          store_element(out->data, out->dtype, pixel + block * out->block_step + lane * out->lane_step,
                        blend(job, origin, &rows, &columns), job->params->rounding);
        }
    }
  }
}

int kg_warp_perspective(const kg_tensor *src, const kg_tensor *matrix, const kg_tensor *dst,
                        const kg_params *params) {
  if (src->device != KG_CPU || params->mode > KG_CUBIC) return KG_UNSUPPORTED;
  warp_job job = {stack_of(src, params->layout), stack_of(dst, params->layout), matrix, params};
  parallel_for(params->threads, job.out.items * job.out.height, warp_rows, &job);
  return KG_OK;
}
