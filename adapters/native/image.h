/* One view of a tensor for all four layouts and any strides. */
#ifndef NATIVE_IMAGE_H
#define NATIVE_IMAGE_H

#include "elements.h"
#include "kernelgate.h"

/* A tensor is a stack of images, and each pixel of an image has `lanes` channels.
 * NCHW has an image per channel, NHWC one per item, and the packed layouts one per block. */
typedef struct {
  void *data;
  int dtype;
  int64_t items, blocks, height, width, lanes;
  int64_t item_step, block_step, row_step, column_step, lane_step;
} image_stack;

static inline image_stack stack_of(const kg_tensor *tensor, int layout) {
  enum { NONE = -1 };
  static const struct {
    int block, row, column, lane;
  } axes[] = {
      [KG_NCHW] = {1, 2, 3, NONE},
      [KG_NHWC] = {NONE, 1, 2, 3},
      [KG_NCHW4] = {1, 2, 3, 4},
      [KG_NHWCD4] = {2, 1, 3, 4},
  };
  const int64_t *shape = tensor->shape, *strides = tensor->strides;
  int block = axes[layout].block, row = axes[layout].row;
  int column = axes[layout].column, lane = axes[layout].lane;
  return (image_stack){
      .data = tensor->data,
      .dtype = tensor->dtype,
      .items = shape[0],
      .blocks = block == NONE ? 1 : shape[block],
      .height = shape[row],
      .width = shape[column],
      .lanes = lane == NONE ? 1 : shape[lane],
      .item_step = strides[0],
      .block_step = block == NONE ? 0 : strides[block],
      .row_step = strides[row],
      .column_step = strides[column],
      .lane_step = lane == NONE ? 1 : strides[lane],
  };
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

static inline int64_t clamp_index(int64_t index, int64_t length) {
  return index < 0 ? 0 : index >= length ? length - 1 : index;
}

#endif
