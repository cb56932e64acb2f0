#include "warp_generic.h"

#include "borders.h"
#include "elements.h"
#include "filters.h"

warp_job remap_job(const kg_tensor *src, const kg_tensor *map, const kg_tensor *dst,
                   const kg_params *params) {
  return (warp_job){.in = stack_of(src, params->layout),
                    .out = stack_of(dst, params->layout),
                    .params = params,
                    .listing = stack_of(map, map->ndim == 5 ? KG_NDHWC : KG_NHWC),
                    .step = {1, 1, 1}};
}

warp_job grid_job(const kg_tensor *src, const kg_tensor *grid, const kg_tensor *dst,
                  const kg_params *params) {
  warp_job job = remap_job(src, grid, dst, params);
  int64_t lengths[] = {job.in.width, job.in.height, job.in.depth};
  for (int axis = 0; axis < 3; axis++) {
    job.origin[axis] = (double)(lengths[axis] - 1) / 2;
    job.step[axis] = (double)(lengths[axis] - (params->coordinates == KG_ALIGN_CORNERS)) / 2;
  }
  return job;
}

warp_matrix matrix_of(const warp_job *job, int64_t item) {
  const kg_tensor *all = job->matrix;
  warp_matrix m = {{{0}}};
  if (!all) return m;
  const int64_t *step = all->strides;
  m.at[2][2] = 1; /* an affine matrix has no last row */
  for (int i = 0; i < all->shape[1]; i++)
    for (int j = 0; j < 3; j++)
      m.at[i][j] = load_element(all->data, all->dtype, item * step[0] + i * step[1] + j * step[2]);
  return m;
}

static void take_one(warp_taps *taps, int64_t index) {
  taps->count = 1;
  taps->index[0] = index;
  taps->weight[0] = 1;
}

static void place_taps(warp_taps *taps, double position, int64_t length, const kg_params *params) {
  /* Infinity and NaN become a position far outside, whose cast to an integer is defined. */
  position = fmax(fmin(position, 0x1p50), -0x1p50);
  if (params->mode == KG_NEAREST) {
    take_one(taps, apply_border((int64_t)rint(position), length, params->border));
    return;
  }
  taps->count = 2 * filter_radius(params->mode);
  int64_t first = (int64_t)floor(position) + 1 - taps->count / 2;
  double total = 0;
  for (int k = 0; k < taps->count; k++) {
    taps->index[k] = apply_border(first + k, length, params->border);
    taps->distance[k] = position - (double)(first + k);
    total += taps->weight[k] = filter_at(taps->distance[k], params->mode, params->cubic_a);
  }
  if (params->mode == KG_LANCZOS4)
    for (int k = 0; k < taps->count; k++) taps->weight[k] /= total;
}

footprint footprint_of(const warp_job *job, const warp_matrix *m, int64_t item, int64_t z,
                       int64_t y, int64_t x) {
  const image_stack *listing = &job->listing;
  double position[3];
  if (job->matrix) {
    for (int i = 0; i < 3; i++)
      position[i] = m->at[i][0] * (double)x + m->at[i][1] * (double)y + m->at[i][2];
    for (int i = 0; i < 2; i++) position[i] /= position[2];
  }
  for (int i = 0; i < listing->lanes; i++) {
    int64_t at =
        item * listing->item_step + pixel_offset(listing, z, y, x) + i * listing->lane_step;
    position[i] = job->origin[i] + job->step[i] * load_element(listing->data, listing->dtype, at);
  }
  footprint taps;
  place_taps(&taps.along[0], position[0], job->in.width, job->params);
  place_taps(&taps.along[1], position[1], job->in.height, job->params);
  if (listing->lanes == 3) place_taps(&taps.along[2], position[2], job->in.depth, job->params);
  else take_one(&taps.along[2], 0);
  return taps;
}

double blend_footprint(const warp_job *job, const footprint *taps, int64_t item, int64_t channel) {
  const image_stack *in = &job->in;
  const warp_taps *columns = &taps->along[0], *rows = &taps->along[1], *slices = &taps->along[2];
  const double *values = job->params->border_values;
  double border = values ? values[channel] : job->params->border_value, sum = 0;
  int64_t origin = item * in->item_step + channel_start(in, channel);
  for (int k = 0; k < slices->count; k++)
    for (int i = 0; i < rows->count; i++)
      for (int j = 0; j < columns->count; j++) {
        int64_t z = slices->index[k], y = rows->index[i], x = columns->index[j];
        double tap = z == OUTSIDE || y == OUTSIDE || x == OUTSIDE
                         ? border
                         : load_element(in->data, in->dtype, origin + pixel_offset(in, z, y, x));
        sum += slices->weight[k] * rows->weight[i] * columns->weight[j] * tap;
      }
  return sum;
}

void warp_rows(const void *shared, int64_t begin, int64_t end) {
  const warp_job *job = shared;
  const image_stack *out = &job->out;
  for (int64_t row = begin; row < end; row++) {
    int64_t slice = row / out->height, item = slice / out->depth;
    int64_t z = slice % out->depth, y = row % out->height;
    warp_matrix m = matrix_of(job, item);
    for (int64_t x = 0; x < out->width; x++) {
      footprint taps = footprint_of(job, &m, item, z, y, x);
      int64_t pixel = item * out->item_step + pixel_offset(out, z, y, x);
      for (int64_t channel = 0; channel < channel_count(out); channel++)
        store_element(out->data, out->dtype, pixel + channel_start(out, channel),
                      blend_footprint(job, &taps, item, channel), job->params->rounding);
    }
  }
}
