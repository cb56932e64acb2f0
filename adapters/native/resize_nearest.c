/* Nearest resize of any dtype: it only copies pixels, so it needs no arithmetic. */
#include <stdlib.h>

#include "resize.h"
#include "stream.h"
#include "threads.h"

enum { SMALLEST_STREAMED_PIXEL = 1024, WINDOW = 16 /* bytes */, MOST_WINDOWS = 4 };

/* Each half of a vector of the output picks bytes from a window of the input row. */
typedef struct {
  int8_t pick[2][WINDOW];
  int64_t source[2];
} shuffle;

typedef struct {
  const resize_job *job;
  int64_t pixel_size, row_size;
  /* So many shuffles are joined into each vector. With none, pixels are copied one by one. */
  int windows;
  shuffle *shuffles;
} copy_plan;

#ifdef NATIVE_AVX2

/* Returns whether the half's bytes fit in its windows. No window passes the end of the row. */
static int plan_half(const copy_plan *plan, shuffle *shuffles, int half, int64_t target) {
  enum { TAKEN = -1, NO_BYTE = -1 };
  int64_t size = plan->pixel_size, x = target / size, byte = target % size;
  int64_t wanted[WINDOW], left = WINDOW;
  for (int k = 0; k < WINDOW; k++) {
    wanted[k] = plan->job->columns.index[x] * size + byte;
    if (++byte == size) byte = 0, x++;
  }
  for (shuffle *each = shuffles; each < shuffles + plan->windows; each++) {
    int64_t source = plan->job->in.width * size - WINDOW;
    for (int k = 0; k < WINDOW; k++)
      if (wanted[k] != TAKEN) source = at_most(source, wanted[k]);
    each->source[half] = source;
    for (int k = 0; k < WINDOW; k++) {
      int is_here = wanted[k] != TAKEN && wanted[k] < source + WINDOW;
      each->pick[half][k] = is_here ? (int8_t)(wanted[k] - source) : NO_BYTE;
      if (is_here) wanted[k] = TAKEN, left--;
    }
  }
  return !left;
}

/* The last vector overlaps the one before. */
static int plan_shuffles(const copy_plan *plan) {
  shuffle *next = plan->shuffles;
  for (int64_t at = 0; at < plan->row_size; at += 2 * WINDOW, next += plan->windows) {
    int64_t target = at_most(at, plan->row_size - 2 * WINDOW);
    if (!plan_half(plan, next, 0, target) || !plan_half(plan, next, 1, target + WINDOW)) return 0;
  }
  return 1;
}

/* A window is worth its cost if it serves a few pixels. */
static void try_shuffles(copy_plan *plan) {
  int64_t size = plan->pixel_size, from = plan->job->in.width, to = plan->job->out.width;
  int64_t most = at_most(WINDOW / (4 * size), MOST_WINDOWS), fewest = (from + to - 1) / to;
  if (!has_avx2() || fewest > most || from * size < WINDOW || to * size < 2 * WINDOW) return;
  plan->shuffles = malloc((size_t)((plan->row_size / (2 * WINDOW) + 1) * most) * sizeof(shuffle));
  for (plan->windows = (int)fewest; plan->shuffles && plan->windows <= most; plan->windows++)
    if (plan_shuffles(plan)) return;
  plan->windows = 0;
}

static AVX2_INLINE void shuffle_with(int windows, char *target, char *twin, const char *source,
                                     const copy_plan *plan) {
  const shuffle *next = plan->shuffles;
  for (int64_t at = 0, size = plan->row_size; at < size; at += 2 * WINDOW) {
    __m256i bytes = _mm256_setzero_si256();
    for (int i = 0; i < windows; i++, next++)
      bytes |= _mm256_shuffle_epi8(in_halves(source + next->source[0], source + next->source[1]),
                                   _mm256_loadu_si256((const __m256i *)next->pick));
    int64_t place = at_most(at, size - 2 * WINDOW);
    _mm256_storeu_si256((__m256i *)(target + place), bytes);
    _mm256_storeu_si256((__m256i *)(twin + place), bytes);
  }
}

static AVX2 void shuffle_row(char *target, char *twin, const char *source, const copy_plan *plan) {
  if (plan->windows == 1) shuffle_with(1, target, twin, source, plan);
  else shuffle_with(plan->windows, target, twin, source, plan);
}

#endif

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

/* `twin` is the next row if that is the same, and otherwise `target` again. */
static void copy_row(char *target, char *twin, const char *source, const copy_plan *plan) {
  const tap_table *columns = &plan->job->columns;
  int64_t size = plan->pixel_size;
#ifdef NATIVE_AVX2
  if (plan->windows) {
    shuffle_row(target, twin, source, plan);
    return;
  }
#endif
  switch (size) {
  case 1: copy_pixels(target, source, columns, 1, 1); break;
  case 2: copy_pixels(target, source, columns, 2, 2); break;
  case 3: copy_pixels(target, source, columns, 3, 4); break;
  case 4: copy_pixels(target, source, columns, 4, 4); break;
  case 6: copy_pixels(target, source, columns, 6, 8); break;
  case 8: copy_pixels(target, source, columns, 8, 8); break;
  case 12: copy_pixels(target, source, columns, 12, 16); break;
  case 16: copy_pixels(target, source, columns, 16, 16); break;
  default: copy_pixels(target, source, columns, size, size);
  }
  if (twin != target) memcpy(twin, target, (size_t)plan->row_size);
}

static void copy_image(const copy_plan *plan, int64_t image, int64_t top, int64_t bottom) {
  const resize_job *job = plan->job;
  const int64_t *rows = job->rows.index, size = element_size(job->in.dtype);
  const char *sources = row_address(&job->in, image, 0);
  char *targets = row_address(&job->out, image, 0);
  int64_t pixel_size = plan->pixel_size, step = job->out.row_step * size;
  int streams = pixel_size >= SMALLEST_STREAMED_PIXEL && outgrows_cache(&job->out);
  for (int64_t y = top; y < bottom; y++) {
    const char *source = sources + rows[y] * job->in.row_step * size;
    char *target = targets + y * step;
    if (streams)
      for (int64_t x = 0; x < job->out.width; x++)
        stream_bytes(target + x * pixel_size, source + job->columns.index[x] * pixel_size,
                     (size_t)pixel_size);
    else {
      y += y + 1 < bottom && rows[y + 1] == rows[y];
      copy_row(target, targets + y * step, source, plan);
    }
  }
}

static void copy_rows(const void *shared, int64_t begin, int64_t end) {
  const copy_plan *plan = shared;
  int64_t height = plan->job->out.height;
  for (int64_t image = begin / height, top = begin % height; image * height < end; image++, top = 0)
    copy_image(plan, image, top, at_most(end - image * height, height));
  finish_streaming();
}

int resize_by_copying(const resize_job *job) {
  copy_plan plan = {.job = job, .pixel_size = job->out.lanes * element_size(job->out.dtype)};
  plan.row_size = job->out.width * plan.pixel_size;
#ifdef NATIVE_AVX2
  try_shuffles(&plan);
#endif
  parallel_for(job->params->threads, image_count(&job->out) * job->out.height, copy_rows, &plan);
  free(plan.shuffles);
  return 1;
}
