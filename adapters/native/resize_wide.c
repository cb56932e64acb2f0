/* Any filter on pixels of many lanes. Such a pixel is itself a short row, so both passes are sums
 * of rows, and the second writes straight to the output. */
#include <stdlib.h>

#include "cpu.h"
#include "resize.h"
#include "rows.h"

#ifdef NATIVE_AVX2

enum { FEWEST_LANES = 32 };

typedef struct {
  row_tap *rows, *columns;
} passes;

static void fill_rows(const resize_job *job, const void *shared, float *blended, int64_t begin,
                      int64_t end) {
  const passes *plan = shared;
  const image_stack *in = &job->in, *out = &job->out;
  int64_t pixel_size = out->lanes * element_size(out->dtype);
  row_run pixels = {plan->columns, job->columns.start, 0, out->width, pixel_size};
  for (int64_t row = begin; row < end; row++) {
    int64_t image = row / out->height, y = row % out->height;
    blend_to_floats(blended, row_length(in), row_address(in, image, 0), in->dtype,
                    taps_of_row(plan->rows, job->rows.start, y));
    blend_from_floats(row_address(out, image, y), out->dtype, out->lanes, blended, pixels);
  }
}

int resize_wide_avx2(const resize_job *job) {
  const image_stack *in = &job->in;
  if (in->lanes < FEWEST_LANES) return 0;
  passes plan = {plan_rows(&job->rows, in->row_step * element_size(in->dtype), -1),
                 plan_rows(&job->columns, in->lanes * (int64_t)sizeof(float), -1)};
  int done = plan.rows && plan.columns &&
             resize_with_scratch(job, fill_rows, &plan, row_length(in));
  free(plan.rows);
  free(plan.columns);
  return done;
}

#endif
