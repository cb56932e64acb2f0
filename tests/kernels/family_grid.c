/* grid_sample of float32 and bfloat16 images and volumes, channels first: nearest or linear.
 * A point becomes a short list of offsets and weights, which is applied to four planes at once. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernelgate.h"

typedef struct {
  int64_t length, stride;
  double scale, shift; /* from the grid's range to pixels */
} axis;

typedef struct {
  int count;
  int64_t offset[8];
  double weight[8];
  double outside; /* the weight that falls on a constant border */
} stencil;

static float from_bfloat16(uint16_t half) {
  const uint32_t bits = (uint32_t)half << 16;
  float v;
  memcpy(&v, &bits, sizeof v);
  return v;
}

static uint16_t to_bfloat16(float v) {
  uint32_t bits;
  memcpy(&bits, &v, sizeof bits);
  return isnan(v) ? 0x7FC0 : (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static float load(const kg_tensor *t, int64_t at) {
  if (t->dtype == KG_BFLOAT16) return from_bfloat16(((const uint16_t *)t->data)[at]);
  return ((const float *)t->data)[at];
}

static void store(const kg_tensor *t, int64_t at, double v) {
  if (t->dtype == KG_BFLOAT16) ((uint16_t *)t->data)[at] = to_bfloat16((float)v);
  else ((float *)t->data)[at] = (float)v;
}

/* The pixel that a whole position reads, or -1 for the constant. */
static int64_t resolve(double i, int64_t n, int border) {
  if (i >= 0 && i < n) return (int64_t)i;
  if (border == KG_CONSTANT) return -1;
  if (border == KG_REPLICATE) return i < 0 ? 0 : n - 1;
  if (n == 1) return 0;
  const int64_t repeat = border == KG_REFLECT, period = 2 * (n - 1 + repeat);
  int64_t r = (int64_t)fmod(i, (double)period);
  if (r < 0) r += period;
  return r < n ? r : period - r - repeat;
}

/* Splits each entry of the stencil between the taps of one more axis. */
static void extend(stencil *s, const axis *a, double position, const kg_params *p) {
  if (!isfinite(position)) position = position > 0 ? a->length + 1 : -2;
  const int taps = p->mode == KG_NEAREST ? 1 : 2;
  const double first = taps == 1 ? nearbyint(position) : floor(position);
  const double fraction = taps == 1 ? 0 : position - first;
  const stencil old = *s;
  s->count = 0;
  for (int k = 0; k < taps; k++) {
    const int64_t index = resolve(first + k, a->length, p->border);
    const double weight = k ? fraction : 1 - fraction;
    for (int i = 0; i < old.count; i++) {
      if (index < 0) {
        s->outside += old.weight[i] * weight;
        continue;
      }
      s->offset[s->count] = old.offset[i] + index * a->stride;
      s->weight[s->count++] = old.weight[i] * weight;
    }
  }
}

static void locate(stencil *s, const axis *axes, int rank, const float *point, int64_t step,
                   const kg_params *p) {
  double at[3] = {0, 0, 0};
  for (int d = 0; d < rank; d++) at[d] = point[d * step] * axes[d].scale + axes[d].shift;
  if (rank == 2 && p->mode == KG_LINEAR && at[0] >= 0 && at[0] < axes[0].length - 1 &&
      at[1] >= 0 && at[1] < axes[1].length - 1) {
    /* The common case: bilinear, and clear of the border. */
    const int64_t x = (int64_t)at[0], y = (int64_t)at[1];
    const int64_t right = axes[0].stride, below = axes[1].stride, o = x * right + y * below;
    const double fx = at[0] - x, fy = at[1] - y;
    *s = (stencil){4, {o, o + right, o + below, o + below + right},
                   {(1 - fx) * (1 - fy), fx * (1 - fy), (1 - fx) * fy, fx * fy}, 0};
    return;
  }
  *s = (stencil){1, {0}, {1}, 0};
  for (int d = 0; d < rank; d++) extend(s, &axes[d], at[d], p);
}

static void apply(const stencil *s, const kg_tensor *src, int64_t in, const kg_tensor *dst,
                  int64_t out, double fill) {
  const int64_t channels = src->shape[1], in_plane = src->strides[1], out_plane = dst->strides[1];
  const double base = s->outside > 0 ? s->outside * fill : 0;
  int64_t c = 0;
  for (; c + 4 <= channels; c += 4) {
    double sum[4] = {base, base, base, base};
    for (int i = 0; i < s->count; i++)
      for (int k = 0; k < 4; k++)
        sum[k] += s->weight[i] * load(src, in + (c + k) * in_plane + s->offset[i]);
    for (int k = 0; k < 4; k++) store(dst, out + (c + k) * out_plane, sum[k]);
  }
  for (int64_t rest = c; rest < channels; rest++) {
    const int64_t plane = in + rest * in_plane;
    double sum = base;
    for (int i = 0; i < s->count; i++) sum += s->weight[i] * load(src, plane + s->offset[i]);
    store(dst, out + rest * out_plane, sum);
  }
}

int kg_grid_sample(const kg_tensor *src, const kg_tensor *grid, const kg_tensor *dst,
                   const kg_params *p) {
  if ((p->layout != KG_NCHW && p->layout != KG_NCDHW) || grid->dtype != KG_FLOAT32 ||
      (src->dtype != KG_FLOAT32 && src->dtype != KG_BFLOAT16) || p->mode > KG_LINEAR ||
      p->border == KG_WRAP || p->coordinates > KG_ALIGN_CORNERS)
    return KG_UNSUPPORTED;
  const int rank = src->ndim - 2, last = rank + 1;
  axis axes[3] = {{0}}; /* x, y and z, as in the grid */
  for (int d = 0; d < rank; d++) {
    const int64_t length = src->shape[last - d];
    const int64_t span = p->coordinates == KG_ALIGN_CORNERS ? length - 1 : length;
    axes[d] = (axis){length, src->strides[last - d], span / 2.0, (length - 1) / 2.0};
  }
  const int64_t *gs = grid->strides, *ds = dst->strides;
  const int64_t depth = rank == 3 ? dst->shape[2] : 1;
  for (int64_t n = 0; n < dst->shape[0]; n++)
    for (int64_t z = 0; z < depth; z++)
      for (int64_t y = 0; y < dst->shape[last - 1]; y++) {
        const float *row = (const float *)grid->data + n * gs[0] + z * gs[1] + y * gs[rank - 1];
        const int64_t out = n * ds[0] + z * ds[2] + y * ds[last - 1];
        for (int64_t x = 0; x < dst->shape[last]; x++) {
          stencil s;
          locate(&s, axes, rank, row + x * gs[rank], gs[last], p);
          apply(&s, src, n * src->strides[0], dst, out + x * ds[last], p->border_value);
        }
      }
  return KG_OK;
}
