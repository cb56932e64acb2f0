/* One view of a tensor for every layout and any strides. */
#ifndef NATIVE_IMAGE_H
#define NATIVE_IMAGE_H

#include "elements.h"
#include "kernelgate.h"

/* A tensor is a stack of images, and each pixel of an image has `lanes` channels.
 * NCHW has an image per channel, NHWC one per item, and the packed layouts one per block.
 * Only a volume has a depth beyond 1, and a line has a height of 1. */
typedef struct {
  void *data;
  int dtype;
  int64_t items, blocks, depth, height, width, lanes;
  int64_t item_step, block_step, slice_step, row_step, column_step, lane_step;
} image_stack;

/* Axis 0 is always the batch, so here it stands for an axis that the layout lacks. */
static inline int64_t length_of(const kg_tensor *tensor, int axis) {
  return axis ? tensor->shape[axis] : 1;
}

static inline int64_t step_of(const kg_tensor *tensor, int axis) {
  return axis ? tensor->strides[axis] : 0;
}

static inline image_stack stack_of(const kg_tensor *tensor, int layout) {
  static const struct axes {
    int block, slice, row, column, lane;
  } layouts[] = {
      [KG_NCHW] = {1, 0, 2, 3, 0},  [KG_NHWC] = {0, 0, 1, 2, 3},
      [KG_NCHW4] = {1, 0, 2, 3, 4}, [KG_NHWCD4] = {2, 0, 1, 3, 4},
      [KG_NCW] = {1, 0, 0, 2, 0},   [KG_NWC] = {0, 0, 0, 1, 2},
      [KG_NCDHW] = {1, 2, 3, 4, 0}, [KG_NDHWC] = {0, 1, 2, 3, 4},
  };
  struct axes axes = layouts[layout];
  return (image_stack){
      .data = tensor->data,
      .dtype = tensor->dtype,
      .items = tensor->shape[0],
      .blocks = length_of(tensor, axes.block),
      .depth = length_of(tensor, axes.slice),
      .height = length_of(tensor, axes.row),
      .width = length_of(tensor, axes.column),
      .lanes = length_of(tensor, axes.lane),
      .item_step = tensor->strides[0],
      .block_step = step_of(tensor, axes.block),
      .slice_step = step_of(tensor, axes.slice),
      .row_step = step_of(tensor, axes.row),
      .column_step = step_of(tensor, axes.column),
      .lane_step = axes.lane ? tensor->strides[axes.lane] : 1,
  };
}

static inline int space_rank(int layout) {
  return layout >= KG_NCDHW ? 3 : layout >= KG_NCW ? 1 : 2;
}

static inline int64_t channel_count(const image_stack *stack) {
  return stack->blocks * stack->lanes;
}

/* The offsets, in elements, of a channel within its item, and of a pixel within its channel. */
static inline int64_t channel_start(const image_stack *stack, int64_t channel) {
  return channel / stack->lanes * stack->block_step + channel % stack->lanes * stack->lane_step;
}

static inline int64_t pixel_offset(const image_stack *stack, int64_t z, int64_t y, int64_t x) {
  return z * stack->slice_step + y * stack->row_step + x * stack->column_step;
}

static inline int64_t image_count(const image_stack *stack) { return stack->items * stack->blocks; }

/* The offset, in elements, of an image's first pixel. */
static inline int64_t image_start(const image_stack *stack, int64_t image) {
  return image / stack->blocks * stack->item_step + image % stack->blocks * stack->block_step;
}

static inline void *row_address(const image_stack *stack, int64_t image, int64_t y) {
  int64_t offset = image_start(stack, image) + y * stack->row_step;
  return (char *)stack->data + offset * element_size(stack->dtype);
}

static inline int64_t row_length(const image_stack *stack) { return stack->width * stack->lanes; }

/* Whether the elements of a row follow one another, pixel by pixel. */
static inline int has_dense_rows(const image_stack *stack) {
  return (stack->lanes == 1 || stack->lane_step == 1) &&
         (stack->width == 1 || stack->column_step == stack->lanes);
}

static inline int64_t at_most(int64_t value, int64_t limit) {
  return value < limit ? value : limit;
}

static inline int64_t at_least(int64_t value, int64_t limit) {
  return value > limit ? value : limit;
}

static inline int64_t clamp_index(int64_t index, int64_t length) {
  return index < 0 ? 0 : index >= length ? length - 1 : index;
}

#endif
