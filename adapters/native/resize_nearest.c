/* Nearest resize of any dtype: it only copies pixels, so it needs no arithmetic. */
#include "row_copies.h"
#include "stream.h"

enum { SMALLEST_STREAMED = 1024 /* bytes */ };

typedef struct {
  copy_function *copy;
  const void *plan;
  int64_t streamed; /* the size of a row, if each goes through the scratch, or else 0 */
} copy_job;

static void stream_through(char *scratch, const copy_job *work, row_copies rows) {
  static const int64_t first[] = {0};
  while (rows.y < rows.bottom) {
    row_copy row = next_copy(&rows);
    work->copy(work->plan, (row_copies){row.source, scratch, first, .bottom = 1});
    stream_bytes(row.target, scratch, (size_t)work->streamed);
    if (row.twin != row.target) stream_bytes(row.twin, scratch, (size_t)work->streamed);
  }
}

static void copy_range(const resize_job *job, const void *shared, float *scratch, int64_t begin,
                       int64_t end) {
  const copy_job *work = shared;
  const image_stack *in = &job->in, *out = &job->out;
  int64_t height = out->height, size = element_size(out->dtype);
  row_copies rows = {.index = job->rows.index,
                     .source_step = in->row_step * size,
                     .target_step = out->row_step * size,
                     .y = begin % height};
  for (int64_t image = begin / height; image * height < end; image++, rows.y = 0) {
    rows.sources = row_address(in, image, 0);
    rows.targets = row_address(out, image, 0);
    rows.bottom = at_most(end - image * height, height);
    if (work->streamed) stream_through((char *)scratch, work, rows);
    else work->copy(work->plan, rows);
  }
  finish_streaming();
}

int copy_each_image(const resize_job *job, copy_function *copy, const void *plan) {
  int64_t pixel = pixel_size(&job->out), row = job->out.width * pixel;
  int streams = outgrows_cache(&job->out) && pixel < SMALLEST_STREAMED && row >= SMALLEST_STREAMED;
  copy_job work = {copy, plan, streams ? row : 0};
  return resize_with_scratch(job, copy_range, &work, work.streamed / (int64_t)sizeof(float) + 1);
}

/* With constant sizes, a memcpy is one move. A pixel of an odd size is moved with some excess,
 * which the next overwrites, except where that would pass the end of a row. */
static inline void copy_pixels(char *target, const char *source, const tap_table *columns,
                               int64_t size, int64_t moved) {
  const int64_t *index = columns->index, width = columns->outputs;
  int64_t x = 0, roomy = moved > size ? width - 1 : width;
  while (moved > size && roomy > 0 && index[roomy - 1] == columns->inputs - 1) roomy--;
#pragma GCC unroll 8
  for (; x < roomy; x++) memcpy(target + x * size, source + index[x] * size, (size_t)moved);
  for (; x < width; x++) memcpy(target + x * size, source + index[x] * size, (size_t)size);
}

static void copy_rows(const void *plan, row_copies rows) {
  const resize_job *job = plan;
  const tap_table *columns = &job->columns;
  for (int64_t size = pixel_size(&job->out); rows.y < rows.bottom;) {
    row_copy row = next_copy(&rows);
    switch (size) {
    case 1: copy_pixels(row.target, row.source, columns, 1, 1); break;
    case 2: copy_pixels(row.target, row.source, columns, 2, 2); break;
    case 3: copy_pixels(row.target, row.source, columns, 3, 4); break;
    case 4: copy_pixels(row.target, row.source, columns, 4, 4); break;
    case 6: copy_pixels(row.target, row.source, columns, 6, 8); break;
    case 8: copy_pixels(row.target, row.source, columns, 8, 8); break;
    case 12: copy_pixels(row.target, row.source, columns, 12, 16); break;
    case 16: copy_pixels(row.target, row.source, columns, 16, 16); break;
    default: copy_pixels(row.target, row.source, columns, size, size);
    }
    if (row.twin != row.target) memcpy(row.twin, row.target, (size_t)(columns->outputs * size));
  }
}

static void stream_pixels(const void *plan, row_copies rows) {
  const resize_job *job = plan;
  for (int64_t size = pixel_size(&job->out); rows.y < rows.bottom; rows.y++) {
    const char *source = rows.sources + rows.index[rows.y] * rows.source_step;
    char *target = rows.targets + rows.y * rows.target_step;
    for (int64_t x = 0; x < job->out.width; x++)
      stream_bytes(target + x * size, source + job->columns.index[x] * size, (size_t)size);
  }
}

int resize_by_copying(const resize_job *job) {
#ifdef NATIVE_AVX2
  if (has_avx2() && (resize_by_picking(job) || resize_by_shuffling(job))) return 1;
#endif
  int streams = pixel_size(&job->out) >= SMALLEST_STREAMED && outgrows_cache(&job->out);
  return copy_each_image(job, streams ? stream_pixels : copy_rows, job);
}
