/* RoiAlign of float32 feature maps, with average or max pooling. Each box gets a table of samples
 * for each axis, which all channels share. Samples that miss the image are never listed. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "kernelgate.h"

enum { LANES = 8 };

typedef struct {
  int64_t low, high; /* offsets of the two taps */
  double fraction;
} sample;

typedef struct {
  int64_t length, stride, bins, capacity;
  double per_bin;  /* samples in a bin, listed or not */
  int64_t *begin;  /* where each bin's samples start, and where the last one's end */
  sample *samples;
} axis;

static int reserve(axis *a, int64_t count) {
  if (count <= a->capacity) return 1;
  sample *grown = realloc(a->samples, (size_t)(2 * count) * sizeof *grown);
  if (!grown) return 0;
  a->samples = grown;
  a->capacity = 2 * count;
  return 1;
}

static int plan(axis *a, double from, double to, const kg_params *p) {
  const int aligned = p->coordinates == KG_HALF_PIXEL;
  const double start = from * p->spatial_scale - (aligned ? 0.5 : 0);
  double size = (to - from) * p->spatial_scale;
  if (!aligned) size = fmax(size, 1);
  const double bin = size / a->bins;
  a->per_bin = p->sampling_ratio > 0 ? p->sampling_ratio : fmax(ceil(bin), 0);
  if (!isfinite(start) || !isfinite(bin)) a->per_bin = 0;
  const double step = bin / fmax(a->per_bin, 1);
  int64_t used = 0;
  for (int64_t b = 0; b < a->bins; b++) {
    const double origin = start + b * bin;
    double skipped = 0, count = a->per_bin;
    if (p->sampling_ratio <= 0 && count > 32) {
      /* Of a large bin, visit only the part near the image. */
      skipped = fmax(floor((-2 - origin) / step), 0);
      count = fmin(count - skipped, ceil((a->length + 4) / step) + 1);
    }
    a->begin[b] = used;
    for (int64_t i = 0; i < count; i++) {
      double s = origin + (skipped + i + 0.5) * step;
      if (!(s >= -1 && s <= a->length)) continue;
      s = fmin(fmax(s, 0), a->length - 1);
      const int64_t low = (int64_t)s, high = low + 1 < a->length ? low + 1 : low;
      if (!reserve(a, used + 1)) return 0;
      a->samples[used++] = (sample){low * a->stride, high * a->stride, s - low};
    }
  }
  a->begin[a->bins] = used;
  return 1;
}

/* Pools one bin for up to LANES channels, which lie `step` apart. */
static inline void pool(const float *image, int64_t step, int lanes, const axis *ys, int64_t row,
                        const axis *xs, int64_t column, int largest, double *result) {
  const sample *y0 = ys->samples + ys->begin[row], *y1 = ys->samples + ys->begin[row + 1];
  const sample *x0 = xs->samples + xs->begin[column], *x1 = xs->samples + xs->begin[column + 1];
  const double listed = (double)(y1 - y0) * (x1 - x0), total = ys->per_bin * xs->per_bin;
  /* A sample that is not listed counts as 0. */
  const double initial = largest && listed > 0 && listed == total ? -INFINITY : 0;
  for (int c = 0; c < lanes; c++) result[c] = initial;
  for (const sample *y = y0; y < y1; y++)
    for (const sample *x = x0; x < x1; x++) {
      const double fy = y->fraction, fx = x->fraction;
      for (int c = 0; c < lanes; c++) {
        const float *top = image + c * step + y->low, *bottom = image + c * step + y->high;
        const double a = (1 - fy) * (1 - fx) * top[x->low], b = (1 - fy) * fx * top[x->high];
        const double d = fy * (1 - fx) * bottom[x->low], e = fy * fx * bottom[x->high];
        if (largest) result[c] = fmax(result[c], fmax(fmax(a, b), fmax(d, e)));
        else result[c] += a + b + d + e;
      }
    }
  if (!largest && listed > 0)
    for (int c = 0; c < lanes; c++) result[c] /= total;
}

int kg_roi_align(const kg_tensor *src, const kg_tensor *rois, const kg_tensor *dst,
                 const kg_params *p) {
  if (p->layout > KG_NHWC || src->dtype != KG_FLOAT32 || rois->dtype != KG_FLOAT32 ||
      p->pooling > KG_MAX || (p->coordinates != KG_HALF_PIXEL && p->coordinates != KG_ASYMMETRIC))
    return KG_UNSUPPORTED;
  const int planar = p->layout == KG_NCHW, C = planar ? 1 : 3, Y = 1 + planar, X = 2 + planar;
  const int largest = p->pooling == KG_MAX;
  const int64_t channels = src->shape[C], step = src->strides[C], *ds = dst->strides;
  axis ys = {.length = src->shape[Y], .stride = src->strides[Y], .bins = dst->shape[Y]};
  axis xs = {.length = src->shape[X], .stride = src->strides[X], .bins = dst->shape[X]};
  ys.begin = malloc((size_t)(ys.bins + 1) * sizeof *ys.begin);
  xs.begin = malloc((size_t)(xs.bins + 1) * sizeof *xs.begin);
  int ok = ys.begin && xs.begin && reserve(&ys, 64) && reserve(&xs, 64);
  float previous[5] = {NAN, NAN, NAN, NAN, NAN};
  for (int64_t k = 0; ok && k < rois->shape[0]; k++) {
    float box[5];
    for (int i = 0; i < 5; i++)
      box[i] = ((const float *)rois->data)[k * rois->strides[0] + i * rois->strides[1]];
    ok = box[0] >= 0 && box[0] < src->shape[0];
    /* Anchors come in rows and columns, so a box often shares an axis with the one before. */
    if (ok && (box[1] != previous[1] || box[3] != previous[3])) ok = plan(&xs, box[1], box[3], p);
    if (ok && (box[2] != previous[2] || box[4] != previous[4])) ok = plan(&ys, box[2], box[4], p);
    if (!ok) break;
    for (int i = 0; i < 5; i++) previous[i] = box[i];
    const float *image = (const float *)src->data + (int64_t)box[0] * src->strides[0];
    for (int64_t y = 0; y < ys.bins; y++)
      for (int64_t x = 0; x < xs.bins; x++) {
        float *out = (float *)dst->data + k * ds[0] + y * ds[Y] + x * ds[X];
        double result[LANES];
        int64_t c = 0;
        if (step == 1 && ds[C] == 1)
          for (; c + LANES <= channels; c += LANES) {
            pool(image + c, 1, LANES, &ys, y, &xs, x, largest, result);
            for (int i = 0; i < LANES; i++) out[c + i] = (float)result[i];
          }
        for (; c < channels; c += LANES) {
          const int lanes = channels - c < LANES ? (int)(channels - c) : LANES;
          pool(image + c * step, step, lanes, &ys, y, &xs, x, largest, result);
          for (int i = 0; i < lanes; i++) out[(c + i) * ds[C]] = (float)result[i];
        }
      }
  }
  free(ys.begin);
  free(xs.begin);
  free(ys.samples);
  free(xs.samples);
  return ok ? KG_OK : 1;
}
