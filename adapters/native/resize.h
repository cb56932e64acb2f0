/* What the generic resize shares with its tuned paths. */
#ifndef NATIVE_RESIZE_H
#define NATIVE_RESIZE_H

#include "image.h"
#include "taps.h"

typedef struct {
  image_stack in, out;
  tap_table slices, rows, columns;
  const kg_params *params;
} resize_job;

/* Each returns 1 once it has filled the output, and 0 if the job is not its kind or memory ran
 * out. All need dense rows. Copying is only for nearest, and only the last can run a backward. */
int resize_by_copying(const resize_job *job);
int resize_halve_avx2(const resize_job *job);
int resize_bytes_avx2(const resize_job *job);
int resize_separable_avx2(const resize_job *job);

#endif
