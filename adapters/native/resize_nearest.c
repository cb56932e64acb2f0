/* Nearest resize of any dtype: it only copies pixels, so it needs no arithmetic. */
#include "resize.h"
#include "stream.h"
#include "threads.h"

enum { SMALLEST_STREAMED_PIXEL = 1024 };

static inline void copy_pixels(char *target, const char *source, const tap_table *columns,
                               int64_t size) {
  const int64_t *index = columns->index, width = columns->outputs;
#pragma GCC unroll 4
  for (int64_t x = 0; x < width; x++)
    memcpy(target + x * size, source + index[x] * size, (size_t)size);
}

/* With a constant size, a memcpy becomes one or two moves. */
static void copy_row(char *target, const char *source, const tap_table *columns, int64_t size) {
  switch (size) {
  case 1: copy_pixels(target, source, columns, 1); break;
  case 2: copy_pixels(target, source, columns, 2); break;
  case 3: copy_pixels(target, source, columns, 3); break;
  case 4: copy_pixels(target, source, columns, 4); break;
  case 6: copy_pixels(target, source, columns, 6); break;
  case 8: copy_pixels(target, source, columns, 8); break;
  case 12: copy_pixels(target, source, columns, 12); break;
  case 16: copy_pixels(target, source, columns, 16); break;
  default: copy_pixels(target, source, columns, size);
  }
}

static void copy_rows(const void *shared, int64_t begin, int64_t end) {
  const resize_job *job = shared;
  const image_stack *in = &job->in, *out = &job->out;
  int64_t pixel_size = out->lanes * element_size(out->dtype);
  int streams = pixel_size >= SMALLEST_STREAMED_PIXEL && outgrows_cache(out);
  const char *last_source = NULL, *last_target = NULL;
  for (int64_t row = begin; row < end; row++) {
    int64_t image = row / out->height, y = row % out->height;
    const char *source = row_address(in, image, job->rows.index[y]);
    char *target = row_address(out, image, y);
    if (streams)
      for (int64_t x = 0; x < out->width; x++)
        stream_bytes(target + x * pixel_size, source + job->columns.index[x] * pixel_size,
                     (size_t)pixel_size);
    else if (source == last_source) memcpy(target, last_target, (size_t)(out->width * pixel_size));
    else copy_row(target, source, &job->columns, pixel_size);
    last_source = source;
    last_target = target;
  }
  finish_streaming();
}

int resize_by_copying(const resize_job *job) {
  parallel_for(job->params->threads, image_count(&job->out) * job->out.height, copy_rows, job);
  return 1;
}
