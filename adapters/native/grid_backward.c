/* The gradients of grid_sample, in double. Each thread takes whole items, and sums the gradient of
 * an item's source in a buffer of its own, so there are no atomics and every run is the same. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "borders.h"
#include "filters.h"
#include "threads.h"
#include "warp_generic.h"

typedef struct {
  warp_job forward; /* whose output is the gradient that comes in */
  image_stack grad_src, grad_grid;
  atomic_int *out_of_memory;
} gradient_job;

static int64_t pixel_count(const image_stack *stack) {
  return stack->depth * stack->height * stack->width;
}

static void scatter(double *plane, const image_stack *in, const footprint *taps, double gradient) {
  const warp_taps *columns = &taps->along[0], *rows = &taps->along[1], *slices = &taps->along[2];
  for (int k = 0; k < slices->count; k++)
    for (int i = 0; i < rows->count; i++)
      for (int j = 0; j < columns->count; j++) {
        int64_t z = slices->index[k], y = rows->index[i], x = columns->index[j];
        if (z != OUTSIDE && y != OUTSIDE && x != OUTSIDE)
          plane[(z * in->height + y) * in->width + x] +=
              gradient * slices->weight[k] * rows->weight[i] * columns->weight[j];
      }
}

/* The taps that give the image's slope along one axis, in place of its value. */
static footprint sloped(footprint taps, int axis, const kg_params *params) {
  warp_taps *own = &taps.along[axis];
  for (int k = 0; k < own->count; k++)
    own->weight[k] = params->mode == KG_NEAREST
                         ? 0
                         : filter_slope(own->distance[k], params->mode, params->cubic_a);
  return taps;
}

static void pass_back(const gradient_job *job, double *sums, int64_t item, int64_t z, int64_t y,
                      int64_t x) {
  const warp_job *forward = &job->forward;
  const image_stack *in = &forward->in, *out = &forward->out, *grid = &job->grad_grid;
  footprint taps = footprint_of(forward, NULL, item, z, y, x), slopes[3];
  double totals[3] = {0};
  for (int axis = 0; axis < grid->lanes; axis++) slopes[axis] = sloped(taps, axis, forward->params);
  int64_t pixel = item * out->item_step + pixel_offset(out, z, y, x);
  for (int64_t channel = 0; channel < channel_count(in); channel++) {
    double gradient = load_element(out->data, out->dtype, pixel + channel_start(out, channel));
    scatter(sums + channel * pixel_count(in), in, &taps, gradient);
    for (int axis = 0; axis < grid->lanes && forward->params->mode != KG_NEAREST; axis++)
      totals[axis] += gradient * blend_footprint(forward, &slopes[axis], item, channel);
  }
  int64_t at = item * grid->item_step + pixel_offset(grid, z, y, x);
  for (int axis = 0; axis < grid->lanes; axis++, at += grid->lane_step)
    store_element(grid->data, grid->dtype, at, totals[axis] * forward->step[axis], KG_EITHER_WAY);
}

static void store_sums(const image_stack *target, int64_t item, const double *sums) {
  for (int64_t channel = 0; channel < channel_count(target); channel++) {
    int64_t origin = item * target->item_step + channel_start(target, channel);
    for (int64_t z = 0; z < target->depth; z++)
      for (int64_t y = 0; y < target->height; y++)
        for (int64_t x = 0; x < target->width; x++)
          store_element(target->data, target->dtype, origin + pixel_offset(target, z, y, x),
                        *sums++, KG_EITHER_WAY);
  }
}

static void pass_items_back(const void *shared, int64_t begin, int64_t end) {
  const gradient_job *job = shared;
  const image_stack *in = &job->forward.in, *out = &job->forward.out;
  for (int64_t item = begin; item < end; item++) {
    double *sums = calloc((size_t)(channel_count(in) * pixel_count(in)), sizeof *sums);
    if (!sums) {
      *job->out_of_memory = 1;
      return;
    }
    for (int64_t z = 0; z < out->depth; z++)
      for (int64_t y = 0; y < out->height; y++)
        for (int64_t x = 0; x < out->width; x++) pass_back(job, sums, item, z, y, x);
    store_sums(&job->grad_src, item, sums);
    free(sums);
  }
}

int kg_grid_sample_backward(const kg_tensor *grad_dst, const kg_tensor *src, const kg_tensor *grid,
                            const kg_tensor *grad_src, const kg_tensor *grad_grid,
                            const kg_params *params) {
  if (src->device != KG_CPU) return KG_UNSUPPORTED;
  atomic_int out_of_memory = 0;
  gradient_job job = {grid_job(src, grid, grad_dst, params), stack_of(grad_src, params->layout),
                      stack_of(grad_grid, grid->ndim == 5 ? KG_NDHWC : KG_NHWC), &out_of_memory};
  parallel_for(params->threads, job.forward.in.items, pass_items_back, &job);
  if (out_of_memory) snprintf(params->message, KG_MESSAGE_SIZE, "out of memory for the sums");
  return out_of_memory ? -1 : KG_OK;
}
