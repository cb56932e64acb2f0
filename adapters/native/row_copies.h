/* The walk over the rows of a nearest resize. */
#ifndef NATIVE_ROW_COPIES_H
#define NATIVE_ROW_COPIES_H

#include "resize.h"

/* The rows of one image that are left. Steps are in bytes. */
typedef struct {
  const char *sources;
  char *targets;
  const int64_t *index;
  int64_t source_step, target_step, y, bottom;
} row_copies;

typedef struct {
  const char *source, *upcoming;
  char *target, *twin; /* the next row if that is the same, and otherwise `target` again */
} row_copy;

static inline row_copy next_copy(row_copies *rows) {
  int64_t y = rows->y, last = rows->bottom - 1;
  int64_t twin = y + (y < last && rows->index[y + 1] == rows->index[y]);
  rows->y = twin + 1;
  return (row_copy){
      .source = rows->sources + rows->index[y] * rows->source_step,
      .upcoming = rows->sources + rows->index[at_most(twin + 2, last)] * rows->source_step,
      .target = rows->targets + y * rows->target_step,
      .twin = rows->targets + twin * rows->target_step,
  };
}

static inline int64_t pixel_size(const image_stack *stack) {
  return stack->lanes * element_size(stack->dtype);
}

typedef void copy_function(const void *plan, row_copies rows);

/* Shares the rows among threads. Returns 0 when memory runs out. */
int copy_each_image(const resize_job *job, copy_function *copy, const void *plan);

#endif
