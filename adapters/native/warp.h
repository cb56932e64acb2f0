/* What the generic warp shares with its tuned path. */
#ifndef NATIVE_WARP_H
#define NATIVE_WARP_H

#include "image.h"

typedef struct {
  image_stack in, out;
  const kg_tensor *matrix;
  const kg_params *params;
} warp_job;

typedef struct {
  double at[3][3];
} warp_matrix;

warp_matrix matrix_of(const warp_job *job, int64_t item);

/* One output element by the generic path, from the plane that starts at the offset `origin`. */
double warp_element(const warp_job *job, const warp_matrix *m, int64_t origin, int64_t y,
                    int64_t x);

/* Returns 1 once it has filled the output, and 0 if the job is not its kind. */
int warp_linear_avx2(const warp_job *job);

#endif
