/* Nearest resize of any dtype: it only copies pixels, so it needs no arithmetic. */
#include <stdlib.h>

#include "resize.h"
#include "stream.h"
#include "threads.h"

enum { SMALLEST_STREAMED_PIXEL = 1024, WINDOW = 16 /* bytes */ };

/* Sixteen bytes of an output row, picked from a window of the input row. */
typedef struct {
  int64_t source, target;
  int8_t pick[WINDOW];
} shuffle;

typedef struct {
  const resize_job *job;
  int64_t pixel_size, shuffle_count;
  shuffle *shuffles; /* NULL where pixels are copied one by one */
} copy_plan;

#ifdef NATIVE_AVX2

/* Returns whether every window holds its picks, as it does when a row is widened.
 * The last shuffle overlaps the one before, and no window passes the end of the row. */
static int plan_shuffles(copy_plan *plan) {
  int64_t size = plan->pixel_size, last_source = plan->job->in.width * size - WINDOW;
  for (int64_t i = 0; i < plan->shuffle_count; i++) {
    shuffle *each = &plan->shuffles[i];
    int64_t bytes[WINDOW];
    each->target = at_most(i * WINDOW, plan->job->out.width * size - WINDOW);
    each->source = last_source;
    for (int64_t k = 0, at = each->target; k < WINDOW; k++, at++) {
      bytes[k] = plan->job->columns.index[at / size] * size + at % size;
      each->source = at_most(each->source, bytes[k]);
    }
    for (int k = 0; k < WINDOW; k++) {
      if (bytes[k] >= each->source + WINDOW) return 0;
      each->pick[k] = (int8_t)(bytes[k] - each->source);
    }
  }
  return 1;
}

static void try_shuffles(copy_plan *plan) {
  int64_t size = plan->pixel_size, from = plan->job->in.width, to = plan->job->out.width;
  if (!has_avx2() || size > WINDOW / 4 || at_most(from, to) * size < WINDOW) return;
  plan->shuffle_count = (to * size + WINDOW - 1) / WINDOW;
  plan->shuffles = malloc((size_t)plan->shuffle_count * sizeof(shuffle));
  if (plan->shuffles && plan_shuffles(plan)) return;
  free(plan->shuffles);
  plan->shuffles = NULL;
}

static AVX2 void shuffle_row(char *target, const char *source, const copy_plan *plan) {
  const shuffle *end = plan->shuffles + plan->shuffle_count;
  for (const shuffle *each = plan->shuffles; each < end; each++) {
    __m128i window = _mm_loadu_si128((const __m128i *)(source + each->source));
    __m128i picked = _mm_shuffle_epi8(window, _mm_loadu_si128((const __m128i *)each->pick));
    _mm_storeu_si128((__m128i *)(target + each->target), picked);
  }
}

#endif

static inline void copy_pixels(char *target, const char *source, const tap_table *columns,
                               int64_t size) {
  const int64_t *index = columns->index, width = columns->outputs;
#pragma GCC unroll 4
  for (int64_t x = 0; x < width; x++)
    memcpy(target + x * size, source + index[x] * size, (size_t)size);
}

/* With a constant size, a memcpy becomes one or two moves. */
static void copy_row(char *target, const char *source, const copy_plan *plan) {
  const tap_table *columns = &plan->job->columns;
  int64_t size = plan->pixel_size;
#ifdef NATIVE_AVX2
  if (plan->shuffles) {
    shuffle_row(target, source, plan);
    return;
  }
#endif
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
  const copy_plan *plan = shared;
  const resize_job *job = plan->job;
  const image_stack *in = &job->in, *out = &job->out;
  int64_t pixel_size = plan->pixel_size;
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
    else copy_row(target, source, plan);
    last_source = source;
    last_target = target;
  }
  finish_streaming();
}

int resize_by_copying(const resize_job *job) {
  copy_plan plan = {.job = job, .pixel_size = job->out.lanes * element_size(job->out.dtype)};
#ifdef NATIVE_AVX2
  try_shuffles(&plan);
#endif
  parallel_for(job->params->threads, image_count(&job->out) * job->out.height, copy_rows, &plan);
  free(plan.shuffles);
  return 1;
}
