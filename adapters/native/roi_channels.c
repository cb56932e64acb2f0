/* roi_align's average in float32, for many boxes. A few channels of an image are first copied side
 * by side, so that each tap of every box is then a plain load of vectors. */
#include <stdlib.h>

#include "cpu.h"
#include "roi_bins.h"
#include "threads.h"

#ifdef NATIVE_AVX2

enum { VECTORS = 2, CHANNELS = VECTORS * VECTOR };

typedef struct {
  bin_table rows, columns;
} box_plan;

typedef struct {
  const roi_job *job;
  box_plan *boxes;
  int64_t groups; /* of channels, in each image */
  atomic_int *out_of_memory;
} channel_job;

/* A short group is filled up by repeating its last channel. */
static void channel_starts(const image_stack *stack, int64_t group, int64_t starts[CHANNELS]) {
  for (int i = 0; i < CHANNELS; i++)
    starts[i] = channel_start(stack, at_most(group * CHANNELS + i, channel_count(stack) - 1));
}

static void pack(float *packed, const image_stack *in, int64_t item, int64_t group) {
  int64_t starts[CHANNELS];
  channel_starts(in, group, starts);
  const float *image = (const float *)in->data + item * in->item_step;
  for (int64_t y = 0; y < in->height; y++)
    for (int64_t x = 0; x < in->width; x++) {
      const float *pixel = image + pixel_offset(in, 0, y, x);
#pragma GCC unroll 16
      for (int i = 0; i < CHANNELS; i++) *packed++ = pixel[starts[i]];
    }
}

static AVX2_INLINE void average(float *result, const float *packed, tap_span down,
                                tap_span across) {
  __m256 sums[VECTORS] = {0};
  for (const tap *column = across.first; column < across.end; column++) {
    __m256 strips[VECTORS] = {0};
    for (const tap *row = down.first; row < down.end; row++) {
      const float *pixel = packed + row->offset + column->offset;
#pragma GCC unroll 2
      for (int i = 0; i < VECTORS; i++)
        strips[i] += (float)row->weight * _mm256_load_ps(pixel + i * VECTOR);
    }
#pragma GCC unroll 2
    for (int i = 0; i < VECTORS; i++) sums[i] += (float)column->weight * strips[i];
  }
#pragma GCC unroll 2
  for (int i = 0; i < VECTORS; i++) _mm256_storeu_ps(result + i * VECTOR, sums[i]);
}

static AVX2 void pool_box(float *target, const image_stack *out, const int64_t starts[CHANNELS],
                          const float *packed, const box_plan *box) {
  for (int64_t y = 0; y < out->height; y++)
    for (int64_t x = 0; x < out->width; x++) {
      float result[CHANNELS], *pixel = target + pixel_offset(out, 0, y, x);
      average(result, packed, bin_of(&box->rows, y), bin_of(&box->columns, x));
#pragma GCC unroll 16
      for (int i = 0; i < CHANNELS; i++) pixel[starts[i]] = result[i];
    }
}

static void pool_groups(const void *shared, int64_t begin, int64_t end) {
  const channel_job *work = shared;
  const image_stack *in = &work->job->in, *out = &work->job->out;
  size_t floats = (size_t)(in->height * in->width) * CHANNELS;
  float *packed = aligned_alloc(CACHE_LINE, floats * sizeof(float));
  if (!packed) *work->out_of_memory = 1;
  for (int64_t i = begin; packed && i < end; i++) {
    int64_t item = i / work->groups, group = i % work->groups, starts[CHANNELS];
    pack(packed, in, item, group);
    channel_starts(out, group, starts);
    for (int64_t box = 0; box < out->items; box++)
      if ((int64_t)roi_value(work->job->rois, box, 0) == item)
        pool_box((float *)out->data + box * out->item_step, out, starts, packed, &work->boxes[box]);
  }
  free(packed);
}

int roi_align_channels_avx2(const roi_job *job) {
  const image_stack *in = &job->in, *out = &job->out;
  int64_t pixels = in->items * in->height * in->width, bins = out->items * out->height * out->width;
  int repays_the_copy = channel_count(in) >= VECTOR && 16 * bins >= pixels;
  if (in->dtype != KG_FLOAT32 || job->params->pooling != KG_AVG || !repays_the_copy) return 0;
  box_plan *boxes = calloc((size_t)out->items, sizeof *boxes);
  if (!boxes) return 0;
  atomic_int out_of_memory = 0;
  for (int64_t box = 0; box < out->items && !out_of_memory; box++)
    out_of_memory = !plan_bins(&boxes[box].columns, job, box, 0, CHANNELS) ||
                    !plan_bins(&boxes[box].rows, job, box, 1, in->width * CHANNELS);
  channel_job work = {job, boxes, (channel_count(in) + CHANNELS - 1) / CHANNELS, &out_of_memory};
  if (!out_of_memory)
    parallel_for(job->params->threads, in->items * work.groups, pool_groups, &work);
  for (int64_t box = 0; box < out->items; box++) {
    free_bins(&boxes[box].rows);
    free_bins(&boxes[box].columns);
  }
  free(boxes);
  return !out_of_memory;
}

#endif
