/* Halves planes of bytes with NEON: each output is the rounded mean of a box of 2 by 2 pixels. */
#include <arm_neon.h>

#include "kernelgate.h"

enum { LANES = 8 };
enum { BATCH, CHANNELS, HEIGHT, WIDTH };

static void halve_row(const uint8_t *top, const uint8_t *bottom, uint8_t *out, int64_t width) {
  int64_t x = 0;
  for (; x + LANES <= width; x += LANES) {
    uint16x8_t sums = vpaddlq_u8(vld1q_u8(top + 2 * x));
    sums = vpadalq_u8(sums, vld1q_u8(bottom + 2 * x));
    vst1_u8(out + x, vrshrn_n_u16(sums, 2));
  }
  for (; x < width; x++)
    out[x] = (uint8_t)((top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) / 4);
}

static uint8_t *row_of(const kg_tensor *image, int64_t n, int64_t c, int64_t y) {
  const int64_t *step = image->strides;
  return (uint8_t *)image->data + n * step[BATCH] + c * step[CHANNELS] + y * step[HEIGHT];
}

int kg_resize(const kg_tensor *src, const kg_tensor *dst, const kg_params *params) {
  (void)params;
  for (int64_t n = 0; n < dst->shape[BATCH]; n++)
    for (int64_t c = 0; c < dst->shape[CHANNELS]; c++)
      for (int64_t y = 0; y < dst->shape[HEIGHT]; y++)
        halve_row(row_of(src, n, c, 2 * y), row_of(src, n, c, 2 * y + 1), row_of(dst, n, c, y),
                  dst->shape[WIDTH]);
  return KG_OK;
}
