/* Remap of float32 and uint8 planes, linear or cubic, with every border. The taps of a strip of
 * pixels are worked out once and serve all planes. Large outputs are shared among threads. */
#include <math.h>
#include <pthread.h>
#include <stdint.h>

#include "kernelgate.h"

enum { STRIP = 64, MAX_BANDS = 8, PIXELS_PER_THREAD = 2048 };

typedef struct {
  int64_t index[4]; /* -1 stands for the constant border */
  double weight[4];
} taps;

typedef struct {
  const kg_tensor *src, *map, *dst;
  const kg_params *p;
  int64_t first_row, end_row;
} band;

static int64_t modulo(int64_t i, int64_t period) {
  const int64_t r = i % period;
  return r < 0 ? r + period : r;
}

static int64_t period_of(int64_t n, int border) {
  return border == KG_WRAP ? n : border == KG_REFLECT ? 2 * n : n > 1 ? 2 * n - 2 : 1;
}

static int64_t border_index(int64_t i, int64_t n, int border) {
  if (i >= 0 && i < n) return i;
  if (border == KG_CONSTANT) return -1;
  if (border == KG_REPLICATE) return i < 0 ? 0 : n - 1;
  const int64_t period = period_of(n, border);
  i = modulo(i, period);
  return i < n ? i : period - i - (border == KG_REFLECT);
}

static void cubic_weights(double t, double a, double *w) {
  const double u = 1 - t;
  w[0] = a * t * u * u;
  w[1] = ((a + 2) * t - (a + 3)) * t * t + 1;
  w[2] = ((a + 2) * u - (a + 3)) * u * u + 1;
  w[3] = a * u * t * t;
}

static void find_taps(double s, int64_t n, int count, const kg_params *p, taps *t) {
  /* Bring a far position to an equivalent one that an integer can hold. */
  if (p->border <= KG_REPLICATE || !isfinite(s)) s = fmin(fmax(s, -4), n + 3);
  else if (fabs(s) > 1e9) s = fmod(s, (double)period_of(n, p->border));
  const double whole = floor(s), fraction = s - whole;
  const int64_t first = (int64_t)whole - (count / 2 - 1);
  if (count == 4) cubic_weights(fraction, p->cubic_a, t->weight);
  else t->weight[0] = 1 - fraction, t->weight[1] = fraction;
  const int inside = first >= 0 && first + count <= n;
  for (int k = 0; k < count; k++)
    t->index[k] = inside ? first + k : border_index(first + k, n, p->border);
}

static double load(const kg_tensor *t, int64_t at) {
  return t->dtype == KG_UINT8 ? ((const uint8_t *)t->data)[at] : ((const float *)t->data)[at];
}

static void store(const kg_tensor *t, int64_t at, double v) {
  if (t->dtype == KG_UINT8) ((uint8_t *)t->data)[at] = (uint8_t)lrint(fmin(fmax(v, 0), 255));
  else ((float *)t->data)[at] = (float)v;
}

static double filter(const band *b, int64_t plane, const taps *x, const taps *y, int count) {
  const double fill = b->p->border_value;
  double sum = 0;
  for (int r = 0; r < count; r++) {
    const int64_t row = plane + y->index[r] * b->src->strides[2];
    double line = 0;
    for (int k = 0; k < count; k++) {
      const int outside = y->index[r] < 0 || x->index[k] < 0;
      line += x->weight[k] * (outside ? fill : load(b->src, row + x->index[k]));
    }
    sum += y->weight[r] * line;
  }
  return sum;
}

/* Whether a strip reads consecutive whole pixels of one row, as where a flow field is at rest. */
static int is_run(const float *xs, const float *ys, int length, int64_t w, int64_t h) {
  if (length < 8 || xs[0] != floorf(xs[0]) || ys[0] != floorf(ys[0])) return 0;
  if (xs[0] < 0 || (double)xs[0] + length > w || ys[0] < 0 || ys[0] >= h) return 0;
  for (int i = 1; i < length; i++)
    if (xs[i] != (double)xs[0] + i || ys[i] != ys[0]) return 0;
  return 1;
}

static void remap_strip(const band *b, int64_t n, int64_t y, int64_t x0, int length) {
  const kg_tensor *src = b->src, *dst = b->dst;
  const int64_t *ms = b->map->strides, h = src->shape[2], w = src->shape[3];
  const float *map = (const float *)b->map->data + n * ms[0] + y * ms[1] + x0 * ms[2];
  const int count = b->p->mode == KG_CUBIC ? 4 : 2;
  float xs[STRIP] = {0}, ys[STRIP] = {0};
  taps across[STRIP], down[STRIP];
  for (int i = 0; i < length; i++) xs[i] = map[i * ms[2]], ys[i] = map[i * ms[2] + ms[3]];
  const int run = is_run(xs, ys, length, w, h);
  for (int i = 0; i < length && !run; i++) {
    find_taps(xs[i], w, count, b->p, &across[i]);
    find_taps(ys[i], h, count, b->p, &down[i]);
  }
  for (int64_t c = 0; c < src->shape[1]; c++) {
    const int64_t plane = n * src->strides[0] + c * src->strides[1];
    const int64_t out = n * dst->strides[0] + c * dst->strides[1] + y * dst->strides[2] + x0;
    if (run) {
      const int64_t from = plane + (int64_t)ys[0] * src->strides[2] + (int64_t)xs[0];
      for (int i = 0; i < length; i++) store(dst, out + i, load(src, from + i));
    } else {
      for (int i = 0; i < length; i++)
        store(dst, out + i, filter(b, plane, &across[i], &down[i], count));
    }
  }
}

static void *remap_band(void *argument) {
  const band *b = argument;
  const int64_t w = b->dst->shape[3];
  for (int64_t n = 0; n < b->dst->shape[0]; n++)
    for (int64_t y = b->first_row; y < b->end_row; y++)
      for (int64_t x = 0; x < w; x += STRIP)
        remap_strip(b, n, y, x, w - x < STRIP ? (int)(w - x) : STRIP);
  return NULL;
}

int kg_remap(const kg_tensor *src, const kg_tensor *map, const kg_tensor *dst,
             const kg_params *p) {
  if (p->layout != KG_NCHW || (src->dtype != KG_FLOAT32 && src->dtype != KG_UINT8) ||
      map->dtype != KG_FLOAT32 || (p->mode != KG_LINEAR && p->mode != KG_CUBIC))
    return KG_UNSUPPORTED;
  if (!dst->shape[0] || !dst->shape[1] || !dst->shape[2] || !dst->shape[3]) return KG_OK;
  if ((src->shape[3] > 1 && src->strides[3] != 1) || (dst->shape[3] > 1 && dst->strides[3] != 1))
    return KG_UNSUPPORTED;
  const int64_t rows = dst->shape[2], worthwhile = rows * dst->shape[3] / PIXELS_PER_THREAD;
  int count = p->threads < MAX_BANDS ? p->threads : MAX_BANDS;
  if (count > worthwhile) count = worthwhile ? (int)worthwhile : 1;
  band bands[MAX_BANDS];
  pthread_t threads[MAX_BANDS];
  int started[MAX_BANDS] = {0};
  for (int i = 0; i < count; i++) {
    bands[i] = (band){src, map, dst, p, rows * i / count, rows * (i + 1) / count};
    if (i + 1 < count) started[i] = !pthread_create(&threads[i], NULL, remap_band, &bands[i]);
    if (!started[i]) remap_band(&bands[i]);
  }
  for (int i = 0; i < count; i++)
    if (started[i]) pthread_join(threads[i], NULL);
  return KG_OK;
}
