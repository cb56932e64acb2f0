#include "batches.h"

#include "cpu.h"
#include "rows.h"
#include "stream.h"

#ifdef NATIVE_AVX2

typedef struct {
  batch_function *compute;
  const void *plan;
} batch_job;

/* A guess that is right where the input has no gaps, and the filter skips no rows. */
static memory_span input_after(const resize_job *job, int64_t image, int64_t y) {
  const image_stack *in = &job->in;
  const tap_table *rows = &job->rows;
  if (!is_worth_prefetching(in) || in->row_step != row_length(in) ||
      tap_count(rows, y) * rows->outputs < rows->inputs)
    return (memory_span){(uintptr_t)in->data, 0};
  int64_t row_size = row_length(in) * element_size(in->dtype);
  void *last_read = row_address(in, image, rows->index[rows->start[y + 1] - 1]);
  return (memory_span){(uintptr_t)last_read + (uintptr_t)row_size,
                       BATCH * row_size * rows->inputs / rows->outputs};
}

static void run_batches(const resize_job *job, const void *shared, float *scratch, int64_t begin,
                        int64_t end) {
  const batch_job *work = shared;
  const image_stack *out = &job->out;
  int64_t length = row_length(out), room = padded_length(length);
  int streams = out->dtype == KG_FLOAT32 && outgrows_cache(out);
  int is_direct = out->dtype == KG_FLOAT32 && !streams && length >= VECTOR;
  row_batch batch = {.scratch = scratch + BATCH * room};
  int64_t image = begin / out->height, y = begin % out->height;
  for (int64_t first = begin; first < end; first += BATCH) {
    void *targets[BATCH];
    for (int i = 0; i < BATCH; i++) {
      batch.image[i] = image;
      batch.y[i] = y;
      targets[i] = row_address(out, image, y);
      batch.result[i] = is_direct ? targets[i] : scratch + i * room;
      if (first + i + 1 < end && ++y == out->height) y = 0, image++;
    }
    batch.upcoming = input_after(job, batch.image[BATCH - 1], batch.y[BATCH - 1]);
    work->compute(job, work->plan, &batch);
    for (int i = 0; i < BATCH && first + i < end && !is_direct; i++)
      if (streams) stream_bytes(targets[i], batch.result[i], (size_t)length * sizeof(float));
      else store_row(targets[i], out->dtype, batch.result[i], length);
  }
  finish_streaming();
}

int resize_in_batches(const resize_job *job, batch_function *compute, const void *plan,
                      int64_t scratch_length) {
  int64_t results = BATCH * padded_length(row_length(&job->out));
  batch_job work = {compute, plan};
  return resize_with_scratch(job, run_batches, &work, results + scratch_length);
}

#endif
