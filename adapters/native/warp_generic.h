/* The generic path of the warps, remap and grid_sample, in double. */
#ifndef NATIVE_WARP_GENERIC_H
#define NATIVE_WARP_GENERIC_H

#include "image.h"

/* Positions come from a matrix, or from a listing with one for each output pixel. */
typedef struct {
  image_stack in, out;
  const kg_params *params;
  const kg_tensor *matrix;
  /* Its lanes are x, y and any z. A listed value v is the position origin + v * step. */
  image_stack listing;
  double origin[3], step[3];
} warp_job;

typedef struct {
  double at[3][3];
} warp_matrix;

enum { MOST_TAPS = 8 };

typedef struct {
  int count;
  int64_t index[MOST_TAPS];
  double weight[MOST_TAPS], distance[MOST_TAPS];
} warp_taps;

/* The taps of one output pixel across, down and through the slices. */
typedef struct {
  warp_taps along[3];
} footprint;

warp_job remap_job(const kg_tensor *src, const kg_tensor *map, const kg_tensor *dst,
                   const kg_params *params);
warp_job grid_job(const kg_tensor *src, const kg_tensor *grid, const kg_tensor *dst,
                  const kg_params *params);

/* All zeros where the job has a listing. */
warp_matrix matrix_of(const warp_job *job, int64_t item);

footprint footprint_of(const warp_job *job, const warp_matrix *m, int64_t item, int64_t z,
                       int64_t y, int64_t x);

/* The weighted sum of a footprint's pixels, in one channel of one item. */
double blend_footprint(const warp_job *job, const footprint *taps, int64_t item, int64_t channel);

/* A row's taps serve all of its channels, so rows are numbered through items and slices alone. */
void warp_rows(const void *job, int64_t begin, int64_t end);

#endif
