/* The pass across runs on the input's rows, into a ring, and the pass down writes straight to the
 * output. That pays when there are more rows after than before, or the first pass is in fixed
 * point. */
#include <stdlib.h>

#include "byte_columns.h"
#include "columns.h"
#include "cpu.h"
#include "rows.h"
#include "stream.h"

#ifdef NATIVE_AVX2

typedef struct {
  row_tap *rows;
  int takes_bytes;
  byte_columns bytes;
  column_plan columns;
  int64_t ring_rows, source_room, target_room; /* a room is the floats of one row */
} passes;

/* The parts of a thread's scratch, and which rows of the image are in the ring. */
typedef struct {
  float *ring, *finished, *sources, *column_room;
  int64_t first, end;
} workspace;

static void filter_as_floats(const resize_job *job, const passes *plan, const workspace *work,
                             const char *const rows[BATCH], float *const targets[BATCH],
                             memory_span upcoming) {
  const image_stack *in = &job->in;
  int64_t length = row_length(in);
  const float *sources[BATCH];
  for (int i = 0; i < BATCH; i++) {
    float *copy = work->sources + i * plan->source_room;
    sources[i] = in->dtype == KG_FLOAT32 && length >= VECTOR ? (const float *)rows[i] : copy;
    if (sources[i] == copy) load_row(copy, rows[i], in->dtype, length);
  }
  filter_columns(&plan->columns, sources, targets, work->column_room, upcoming);
}

static void filter_batch(const resize_job *job, const passes *plan, workspace *work,
                         const char *image) {
  const image_stack *in = &job->in;
  int64_t step = in->row_step * element_size(in->dtype);
  const char *rows[BATCH];
  float *targets[BATCH];
  for (int i = 0; i < BATCH; i++) {
    rows[i] = image + at_most(work->end + i, in->height - 1) * step;
    targets[i] = work->ring + ((work->end + i) & (plan->ring_rows - 1)) * plan->target_room;
  }
  int is_far = outgrows_cache(&job->out) || is_worth_prefetching(in);
  int64_t dense_size = is_far && in->row_step == row_length(in) ? BATCH * step : 0;
  memory_span upcoming = {(uintptr_t)rows[0] + (uintptr_t)(BATCH * step), dense_size};
  if (plan->takes_bytes) filter_byte_rows(&plan->bytes, rows, targets, upcoming);
  else filter_as_floats(job, plan, work, rows, targets, upcoming);
  work->end += BATCH;
  work->first = at_least(work->first, work->end - plan->ring_rows);
}

/* Whether the ring holds all the rows of an output. */
static inline int is_ready(const tap_table *rows, const workspace *work, int64_t y) {
  int64_t first = rows->start[y], last = rows->start[y + 1] - 1;
  return first > last || (rows->index[first] >= work->first && rows->index[last] < work->end);
}

static void fill_image(const resize_job *job, const passes *plan, workspace work, int64_t image,
                       int64_t y, int64_t bottom) {
  const image_stack *out = &job->out;
  const tap_table *rows = &job->rows;
  int64_t length = row_length(out), step = out->row_step * element_size(out->dtype);
  int streams = out->dtype == KG_FLOAT32 && outgrows_cache(out);
  const char *source = row_address(&job->in, image, 0);
  char *target = row_address(out, image, 0);
  while (y < bottom) {
    while (!is_ready(rows, &work, y)) {
      int64_t first = rows->index[rows->start[y]];
      if (first < work.first || first > work.end) work.first = work.end = first;
      filter_batch(job, plan, &work, source);
    }
    row_run run = {plan->rows, rows->start, y, y + 1, step};
    while (!streams && run.end < bottom && is_ready(rows, &work, run.end)) run.end++;
    void *into = streams ? (void *)work.finished : target + y * step;
    blend_from_floats(into, out->dtype, length, work.ring, run);
    if (streams) stream_bytes(target + y * step, into, (size_t)length * sizeof(float));
    y = run.end;
  }
}

static void fill_rows(const resize_job *job, const void *shared, float *scratch, int64_t begin,
                      int64_t end) {
  const passes *plan = shared;
  workspace work = {.ring = scratch, .finished = scratch + plan->ring_rows * plan->target_room};
  work.sources = work.finished + plan->target_room;
  work.column_room = work.sources + BATCH * plan->source_room;
  int64_t height = job->out.height;
  for (int64_t image = begin / height, top = begin % height; image * height < end; image++, top = 0)
    fill_image(job, plan, work, image, top, at_most(end - image * height, height));
  finish_streaming();
}

/* The ring holds the rows of any one output, and a batch more. */
static int64_t ring_rows(const tap_table *rows) {
  int64_t size = BATCH;
  for (int64_t y = 0; y < rows->outputs; y++) {
    const int64_t *index = rows->index + rows->start[y], count = tap_count(rows, y);
    while (count && size < index[count - 1] - index[0] + BATCH) size *= 2;
  }
  return size;
}

static int run_passes(const resize_job *job, passes *plan) {
  const tap_table *rows = &job->rows;
  plan->rows = plan_rows(rows, plan->target_room * (int64_t)sizeof(float), plan->ring_rows - 1);
  if (!plan->rows) return 0;
  if (plan->takes_bytes)
    for (int64_t i = 0; i < rows->start[rows->outputs]; i++)
      plan->rows[i].weight *= plan->bytes.unit;
  else if (!plan_columns(&plan->columns, &job->columns, job->in.lanes)) return 0;
  int64_t floats = (plan->ring_rows + 1) * plan->target_room + BATCH * plan->source_room;
  return resize_with_scratch(job, fill_rows, plan, floats + column_room(&plan->columns));
}

int resize_across_first_avx2(const resize_job *job) {
  const image_stack *in = &job->in, *out = &job->out;
  int only_widens = out->height <= in->height && out->width > in->width;
  if (only_widens || skips_inputs(&job->rows) || out->height < BATCH) return 0;
  passes plan = {.ring_rows = ring_rows(&job->rows),
                 .source_room = padded_length(row_length(in)),
                 .target_room = padded_length(row_length(out))};
  plan.takes_bytes = plan_byte_columns(&plan.bytes, job);
  int done = (plan.takes_bytes || out->height > in->height) && run_passes(job, &plan);
  free_column_plan(&plan.columns);
  free(plan.bytes.steps);
  free(plan.rows);
  return done;
}

#endif
