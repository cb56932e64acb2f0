/* Backward of 2-D grid_sample in float32, linear or cubic, with a constant or replicated border.
 * Channels go in groups, whose gradients gather in an interleaved buffer of doubles. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "kernelgate.h"

enum { GROUP = 16 };

typedef struct {
  float *data;
  int64_t n, c, y, x; /* strides */
} view;

typedef struct {
  int64_t index[4]; /* -1 stands for the constant border */
  double weight[4], slope[4];
} taps;

typedef struct {
  view grad_dst, src, grad_src;
  int64_t h, w;
  int count;
  double fill, *sums;
} job;

static view view_of(const kg_tensor *t, int layout) {
  const int64_t *s = t->strides;
  if (layout == KG_NHWC) return (view){t->data, s[0], s[3], s[1], s[2]};
  return (view){t->data, s[0], s[1], s[2], s[3]};
}

static float *at(const view *v, int64_t n, int64_t c, int64_t y, int64_t x) {
  return v->data + n * v->n + c * v->c + y * v->y + x * v->x;
}

static void cubic(double t, double a, taps *out) {
  const double u = 1 - t;
  out->weight[0] = a * t * u * u;
  out->weight[1] = ((a + 2) * t - (a + 3)) * t * t + 1;
  out->weight[2] = ((a + 2) * u - (a + 3)) * u * u + 1;
  out->weight[3] = a * u * t * t;
  out->slope[0] = a * u * (u - 2 * t);
  out->slope[1] = (3 * (a + 2) * t - 2 * (a + 3)) * t;
  out->slope[2] = -(3 * (a + 2) * u - 2 * (a + 3)) * u;
  out->slope[3] = a * t * (2 * u - t);
}

/* Fills the taps of one axis, with slopes per unit of the grid. Returns whether any is a pixel. */
static int find_taps(float g, int64_t length, int count, const kg_params *p, taps *t) {
  const double scale = (p->coordinates == KG_ALIGN_CORNERS ? length - 1 : length) / 2.0;
  double s = g * scale + (length - 1) / 2.0;
  s = fmin(fmax(s, -4), length + 3);
  const double whole = floor(s), f = s - whole;
  if (count == 4) cubic(f, p->cubic_a, t);
  else *t = (taps){{0}, {1 - f, f}, {-1, 1}};
  int any = 0;
  for (int k = 0; k < count; k++) {
    int64_t i = (int64_t)whole - (count / 2 - 1) + k;
    if (i < 0 || i >= length) i = p->border == KG_CONSTANT ? -1 : i < 0 ? 0 : length - 1;
    t->index[k] = i;
    t->slope[k] *= scale;
    any |= i >= 0;
  }
  return any;
}

/* Spreads one pixel's gradients over its taps, and adds their share to the grid's gradient. */
static void scatter(const job *j, int64_t n, int64_t c0, int lanes, const float *incoming,
                    const taps *tx, const taps *ty, double *moved) {
  for (int r = 0; r < j->count; r++)
    for (int k = 0; k < j->count; k++) {
      const int64_t y = ty->index[r], x = tx->index[k];
      const double weight = ty->weight[r] * tx->weight[k];
      double dot = 0;
      if (y < 0 || x < 0) {
        for (int c = 0; c < lanes; c++) dot += incoming[c] * j->fill;
      } else {
        const float *pixel = at(&j->src, n, c0, y, x);
        double *sum = j->sums + (y * j->w + x) * lanes;
        for (int c = 0; c < lanes; c++) {
          sum[c] += weight * incoming[c];
          dot += (double)incoming[c] * pixel[c * j->src.c];
        }
      }
      moved[0] += dot * ty->weight[r] * tx->slope[k];
      moved[1] += dot * ty->slope[r] * tx->weight[k];
    }
}

/* Copies one pixel's gradients. Returns 0 if all are zero, as under a masked loss. */
static int gather(const float *from, int64_t step, int lanes, float *to) {
  int live = 0;
  if (step == 1) memcpy(to, from, (size_t)lanes * sizeof *to);
  else for (int c = 0; c < lanes; c++) to[c] = from[c * step];
  for (int c = 0; c < lanes; c++) live |= to[c] != 0;
  return live;
}

static void flush(const job *j, int64_t n, int64_t c0, int lanes) {
  double *sum = j->sums;
  for (int64_t y = 0; y < j->h; y++)
    for (int64_t x = 0; x < j->w; x++)
      for (int c = 0; c < lanes; c++, sum++) {
        *at(&j->grad_src, n, c0 + c, y, x) = (float)*sum;
        *sum = 0;
      }
}

int kg_grid_sample_backward(const kg_tensor *grad_dst, const kg_tensor *src, const kg_tensor *grid,
                            const kg_tensor *grad_src, const kg_tensor *grad_grid,
                            const kg_params *p) {
  if (p->layout > KG_NHWC || src->dtype != KG_FLOAT32 || grid->dtype != KG_FLOAT32 ||
      (p->mode != KG_LINEAR && p->mode != KG_CUBIC) || p->border > KG_REPLICATE ||
      p->coordinates > KG_ALIGN_CORNERS)
    return KG_UNSUPPORTED;
  const int planar = p->layout == KG_NCHW;
  const int64_t channels = src->shape[planar ? 1 : 3];
  const int64_t out_h = grid->shape[1], out_w = grid->shape[2];
  const view points = view_of(grid, KG_NHWC), grad_points = view_of(grad_grid, KG_NHWC);
  job j = {view_of(grad_dst, p->layout), view_of(src, p->layout), view_of(grad_src, p->layout),
           src->shape[1 + planar], src->shape[2 + planar], p->mode == KG_CUBIC ? 4 : 2,
           p->border_value, NULL};
  j.sums = calloc((size_t)(j.h * j.w * (channels < GROUP ? channels : GROUP)) + 1, sizeof(double));
  if (!j.sums) return 1;
  for (int64_t n = 0; n < src->shape[0]; n++)
    for (int64_t c0 = 0; c0 == 0 || c0 < channels; c0 += GROUP) {
      const int lanes = channels - c0 < GROUP ? (int)(channels - c0) : GROUP;
      for (int64_t y = 0; y < out_h; y++)
        for (int64_t x = 0; x < out_w; x++) {
          float incoming[GROUP];
          double moved[2] = {0, 0};
          taps tx, ty;
          const int hit = find_taps(*at(&points, n, 0, y, x), j.w, j.count, p, &tx) &&
                          find_taps(*at(&points, n, 1, y, x), j.h, j.count, p, &ty);
          if (hit && gather(at(&j.grad_dst, n, c0, y, x), j.grad_dst.c, lanes, incoming))
            scatter(&j, n, c0, lanes, incoming, &tx, &ty, moved);
          for (int d = 0; d < 2; d++) {
            float *out = at(&grad_points, n, d, y, x);
            *out = (float)(c0 ? *out + moved[d] : moved[d]);
          }
        }
      flush(&j, n, c0, lanes);
    }
  free(j.sums);
  return KG_OK;
}
