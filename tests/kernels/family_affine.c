/* Affine warp of interleaved uint8 and int16 images: nearest or linear, with a constant or
 * replicated border. The output is cut into tiles, most of which need no border handling. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernelgate.h"

enum { TILE_W = 32, TILE_H = 8 };
enum { INSIDE, OUTSIDE, MIXED };

typedef struct {
  const char *src;
  char *dst;
  int64_t src_pitch, dst_pitch; /* in bytes */
  int64_t w, h, out_w, out_h, channels;
  int item, nearest, replicate;
  double fill, m[6];
} job;

static double load(const job *j, const char *pixel, int64_t c) {
  return j->item == 1 ? ((const uint8_t *)pixel)[c] : ((const int16_t *)pixel)[c];
}

static void store(const job *j, char *pixel, int64_t c, double v) {
  if (j->item == 1) ((uint8_t *)pixel)[c] = (uint8_t)(fmin(fmax(v, 0), 255) + 0.5);
  else ((int16_t *)pixel)[c] = (int16_t)floor(fmin(fmax(v, -32768), 32767) + 0.5);
}

static const char *source(const job *j, int64_t x, int64_t y) {
  return j->src + y * j->src_pitch + x * j->channels * j->item;
}

static char *target(const job *j, int64_t x, int64_t y) {
  return j->dst + y * j->dst_pitch + x * j->channels * j->item;
}

static double tap(const job *j, int64_t x, int64_t y, int64_t c) {
  if (x < 0 || x >= j->w || y < 0 || y >= j->h) {
    if (!j->replicate) return j->fill;
    x = x < 0 ? 0 : x >= j->w ? j->w - 1 : x;
    y = y < 0 ? 0 : y >= j->h ? j->h - 1 : y;
  }
  return load(j, source(j, x, y), c);
}

static double blend(double a, double b, double c, double d, double fx, double fy) {
  const double top = a + (b - a) * fx, bottom = c + (d - c) * fx;
  return top + (bottom - top) * fy;
}

/* Any position. Nothing changes beyond two pixels outside, and a NaN lands there too. */
static void pixel_checked(const job *j, double sx, double sy, char *out) {
  sx = fmin(fmax(sx, -2), j->w + 1);
  sy = fmin(fmax(sy, -2), j->h + 1);
  if (j->nearest) sx = rint(sx), sy = rint(sy);
  const int64_t x = (int64_t)floor(sx), y = (int64_t)floor(sy);
  for (int64_t c = 0; c < j->channels; c++)
    store(j, out, c, blend(tap(j, x, y, c), tap(j, x + 1, y, c), tap(j, x, y + 1, c),
                           tap(j, x + 1, y + 1, c), sx - x, sy - y));
}

/* A position whose four taps are all in the image. */
static void pixel_inside(const job *j, double sx, double sy, char *out) {
  if (j->nearest) {
    memcpy(out, source(j, llrint(sx), llrint(sy)), (size_t)(j->channels * j->item));
    return;
  }
  const int64_t x = (int64_t)sx, y = (int64_t)sy, n = j->channels;
  const double fx = sx - x, fy = sy - y;
  const char *top = source(j, x, y), *bottom = top + j->src_pitch;
  if (j->item == 1 && n == 3) {
    const uint8_t *a = (const uint8_t *)top, *b = (const uint8_t *)bottom;
    const uint8_t rgb[4] = {(uint8_t)(blend(a[0], a[3], b[0], b[3], fx, fy) + 0.5),
                            (uint8_t)(blend(a[1], a[4], b[1], b[4], fx, fy) + 0.5),
                            (uint8_t)(blend(a[2], a[5], b[2], b[5], fx, fy) + 0.5), 0};
    memcpy(out, rgb, 3);
    return;
  }
  for (int64_t c = 0; c < n; c++)
    store(j, out, c, blend(load(j, top, c), load(j, top, c + n), load(j, bottom, c),
                           load(j, bottom, c + n), fx, fy));
}

/* A tile maps to a parallelogram, which its corners bound. */
static int classify(const job *j, int64_t x0, int64_t y0, int64_t x1, int64_t y1) {
  double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
  for (int corner = 0; corner < 4; corner++) {
    const double x = corner & 1 ? x1 - 1 : x0, y = corner & 2 ? y1 - 1 : y0;
    const double sx = j->m[0] * x + (j->m[1] * y + j->m[2]);
    const double sy = j->m[3] * x + (j->m[4] * y + j->m[5]);
    if (!isfinite(sx) || !isfinite(sy)) return MIXED;
    left = fmin(left, sx), right = fmax(right, sx);
    top = fmin(top, sy), bottom = fmax(bottom, sy);
  }
  if (left >= 0 && top >= 0 && right < j->w - 1.001 && bottom < j->h - 1.001) return INSIDE;
  if (j->replicate) return MIXED;
  return right <= -1 || bottom <= -1 || left >= j->w || top >= j->h ? OUTSIDE : MIXED;
}

static void warp_tile(const job *j, int64_t x0, int64_t y0, int64_t x1, int64_t y1) {
  const int kind = classify(j, x0, y0, x1, y1);
  double column_x[TILE_W], column_y[TILE_W];
  for (int64_t x = x0; x < x1; x++) column_x[x - x0] = j->m[0] * x, column_y[x - x0] = j->m[3] * x;
  for (int64_t y = y0; y < y1; y++) {
    const double row_x = j->m[1] * y + j->m[2], row_y = j->m[4] * y + j->m[5];
    for (int64_t x = x0; x < x1; x++) {
      const double sx = column_x[x - x0] + row_x, sy = column_y[x - x0] + row_y;
      char *out = target(j, x, y);
      if (kind == INSIDE) pixel_inside(j, sx, sy, out);
      else if (kind == MIXED) pixel_checked(j, sx, sy, out);
      else for (int64_t c = 0; c < j->channels; c++) store(j, out, c, j->fill);
    }
  }
}

static int is_whole_shift(const double *m) {
  if (m[0] != 1 || m[4] != 1) return 0;
  if (m[1] != 0 || m[3] != 0) return 0;
  return m[2] == rint(m[2]) && m[5] == rint(m[5]) && fabs(m[2]) < 1e9 && fabs(m[5]) < 1e9;
}

/* A shift by whole pixels copies the part of each row that lies in the image. */
static void warp_shift(const job *j) {
  const int64_t dx = (int64_t)j->m[2], dy = (int64_t)j->m[5];
  const int64_t first = dx < 0 ? -dx : 0, end = j->w - dx < j->out_w ? j->w - dx : j->out_w;
  for (int64_t y = 0; y < j->out_h; y++) {
    const int copied = y + dy >= 0 && y + dy < j->h && first < end;
    if (copied)
      memcpy(target(j, first, y), source(j, first + dx, y + dy),
             (size_t)((end - first) * j->channels * j->item));
    for (int64_t x = 0; x < j->out_w; x++) {
      if (copied && x == first) x = end - 1;
      else pixel_checked(j, x + dx, y + dy, target(j, x, y));
    }
  }
}

static int interleaved(const kg_tensor *t) {
  return (t->shape[3] == 1 || t->strides[3] == 1) &&
         (t->shape[2] == 1 || t->strides[2] == t->shape[3]);
}

int kg_warp_affine(const kg_tensor *src, const kg_tensor *matrix, const kg_tensor *dst,
                   const kg_params *p) {
  if (p->layout != KG_NHWC || (src->dtype != KG_UINT8 && src->dtype != KG_INT16) ||
      matrix->dtype != KG_FLOAT32 || p->mode > KG_LINEAR || p->border > KG_REPLICATE)
    return KG_UNSUPPORTED;
  if (!dst->shape[0] || !dst->shape[1] || !dst->shape[2] || !dst->shape[3]) return KG_OK;
  if (!interleaved(src) || !interleaved(dst)) return KG_UNSUPPORTED;
  job j = {.h = src->shape[1], .w = src->shape[2], .channels = src->shape[3],
           .out_h = dst->shape[1], .out_w = dst->shape[2], .fill = p->border_value,
           .item = src->dtype == KG_UINT8 ? 1 : 2, .nearest = p->mode == KG_NEAREST,
           .replicate = p->border == KG_REPLICATE};
  j.src_pitch = src->strides[1] * j.item;
  j.dst_pitch = dst->strides[1] * j.item;
  for (int64_t n = 0; n < dst->shape[0]; n++) {
    const float *m = (const float *)matrix->data + n * matrix->strides[0];
    for (int i = 0; i < 6; i++) j.m[i] = m[i / 3 * matrix->strides[1] + i % 3 * matrix->strides[2]];
    j.src = (const char *)src->data + n * src->strides[0] * j.item;
    j.dst = (char *)dst->data + n * dst->strides[0] * j.item;
    if (is_whole_shift(j.m)) {
      warp_shift(&j);
      continue;
    }
    for (int64_t y = 0; y < j.out_h; y += TILE_H)
      for (int64_t x = 0; x < j.out_w; x += TILE_W)
        warp_tile(&j, x, y, x + TILE_W < j.out_w ? x + TILE_W : j.out_w,
                  y + TILE_H < j.out_h ? y + TILE_H : j.out_h);
  }
  return KG_OK;
}
