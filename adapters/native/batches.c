#include "batches.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "cpu.h"
#include "rows.h"
#include "stream.h"
#include "threads.h"

#ifdef NATIVE_AVX2

typedef struct {
  const resize_job *job;
  batch_function *compute;
  const void *plan;
  int64_t scratch_length;
  atomic_int *out_of_memory;
} batch_job;

/* Room for a row and one more vector, in whole cache lines. */
static int64_t padded(int64_t length) {
  int64_t line = CACHE_LINE / sizeof(float);
  return (length + VECTOR + line - 1) / line * line;
}

/* A guess that is right where the input has no gaps, and the filter skips no rows. */
static memory_span input_after(const resize_job *job, int64_t image, int64_t y) {
  const image_stack *in = &job->in;
  const tap_table *rows = &job->rows;
  if (in->row_step != row_length(in) || tap_count(rows, y) * rows->outputs < rows->inputs)
    return (memory_span){(uintptr_t)in->data, 0};
  int64_t row_size = row_length(in) * element_size(in->dtype);
  void *last_read = row_address(in, image, rows->index[rows->start[y + 1] - 1]);
  return (memory_span){(uintptr_t)last_read + (uintptr_t)row_size,
                       BATCH * row_size * rows->inputs / rows->outputs};
}

static void run_batches(const void *shared, int64_t begin, int64_t end) {
  const batch_job *work = shared;
  const image_stack *out = &work->job->out;
  int64_t length = row_length(out), room = padded(length) + padded(work->scratch_length);
  float *memory = aligned_alloc(CACHE_LINE, (size_t)(BATCH * room) * sizeof(float));
  if (!memory) {
    *work->out_of_memory = 1;
    return;
  }
  row_batch batch;
  for (int i = 0; i < BATCH; i++) {
    batch.result[i] = memory + i * room;
    batch.scratch[i] = batch.result[i] + padded(length);
  }
  int streams = out->dtype == KG_FLOAT32 && outgrows_cache(out);
  int64_t image = begin / out->height, y = begin % out->height;
  for (int64_t first = begin; first < end; first += BATCH) {
    for (int i = 0; i < BATCH; i++) {
      batch.image[i] = image;
      batch.y[i] = y;
      if (first + i + 1 < end && ++y == out->height) y = 0, image++;
    }
    batch.upcoming = input_after(work->job, batch.image[BATCH - 1], batch.y[BATCH - 1]);
    work->compute(work->job, work->plan, &batch);
    for (int i = 0; i < BATCH && first + i < end; i++) {
      void *target = row_address(out, batch.image[i], batch.y[i]);
      if (streams) stream_bytes(target, (char *)batch.result[i], (size_t)length * sizeof(float));
      else store_row(target, out->dtype, batch.result[i], length);
    }
  }
  finish_streaming();
  free(memory);
}

int resize_in_batches(const resize_job *job, batch_function *compute, const void *plan,
                      int64_t scratch_length) {
  atomic_int out_of_memory = 0;
  batch_job work = {job, compute, plan, scratch_length, &out_of_memory};
  parallel_for(job->params->threads, image_count(&job->out) * job->out.height, run_batches, &work);
  return !out_of_memory;
}

#endif
