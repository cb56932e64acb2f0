#include "thumbnail.h"

enum { BITS = 11, ONE = 1 << BITS };

/* An output pixel's position in the source, in fixed point and rounded. */
static int64_t position(int64_t index, int64_t from, int64_t to) {
  int64_t fixed = ((2 * index + 1) * from * ONE + to) / (2 * to) - ONE / 2;
  return fixed < 0 ? 0 : fixed > (from - 1) * ONE ? (from - 1) * ONE : fixed;
}

/* The pixel after the last is never read, because the fraction there is 0. */
static int32_t along_row(const uint8_t *row, int64_t x) {
  int32_t fraction = x % ONE;
  return row[x / ONE] * (ONE - fraction) + row[x / ONE + (fraction > 0)] * fraction;
}

void thumbnail_resize(grey_image from, grey_image to) {
  for (int row = 0; row < to.height; row++) {
    int64_t y = position(row, from.height, to.height);
    int32_t fraction = y % ONE;
    const uint8_t *upper = from.pixels + y / ONE * from.pitch;
    const uint8_t *lower = fraction ? upper + from.pitch : upper;
    for (int column = 0; column < to.width; column++) {
      int64_t x = position(column, from.width, to.width);
      int32_t sum = along_row(upper, x) * (ONE - fraction) + along_row(lower, x) * fraction;
      to.pixels[row * to.pitch + column] = (uint8_t)((sum + ONE * ONE / 2) >> 2 * BITS);
    }
  }
}
