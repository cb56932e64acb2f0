/* A row of a linear warp on dense 8-bit pixels. A pixel and its right neighbour come in one load,
 * which serves every lane. */
#include "warp_bytes.h"

#ifdef NATIVE_AVX2

enum { LANE_BITS = 8, HIGH_BYTE = 24 };

/* Exactly the bytes of two pixels, since a wider load could pass the end of the image. */
static AVX2_INLINE int64_t two_pixels(const char *at, int lanes) {
  uint64_t bytes = 0;
  uint32_t first, last;
  if (lanes != 3) {
    memcpy(&bytes, at, 2 * (size_t)lanes);
    return (int64_t)bytes;
  }
  memcpy(&first, at, sizeof first);
  memcpy(&last, at + 2, sizeof last);
  return (int64_t)(first | (uint64_t)last << 2 * LANE_BITS);
}

static AVX2_INLINE __m256i four_pairs(const char *row, const int32_t *offset, int lanes) {
  return _mm256_setr_epi64x(two_pixels(row + offset[0], lanes), two_pixels(row + offset[1], lanes),
                            two_pixels(row + offset[4], lanes), two_pixels(row + offset[5], lanes));
}

/* One lane of each left and right pixel. It is moved to the top of a word, to extend its sign. */
static AVX2_INLINE __m256 lane_of(__m256i pairs, int lane, int lanes, int dtype) {
  __m256i bytes = _mm256_setr_epi32(0, lanes, 8, 8 + lanes, 0, lanes, 8, 8 + lanes);
  bytes = _mm256_add_epi32(bytes, _mm256_set1_epi32(lane));
  if (dtype == KG_UINT8)
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(pairs, bytes | _mm256_set1_epi32(~0xff)));
  __m256i words = _mm256_shuffle_epi8(pairs, _mm256_slli_epi32(bytes, HIGH_BYTE));
  return _mm256_cvtepi32_ps(_mm256_srai_epi32(words, HIGH_BYTE));
}

/* Eight pixels, each in a word. */
static AVX2_INLINE __m256i blend_pixels(const pixel_taps *taps, const char *top, const char *below,
                                        int lanes, int dtype) {
  __m256i upper[2], lower[2], pixels = _mm256_setzero_si256();
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    upper[i] = four_pairs(top, taps->offset + 2 * i, lanes);
    lower[i] = four_pairs(below, taps->offset + 2 * i, lanes);
  }
  __m256 low = _mm256_set1_ps(dtype == KG_INT8 ? INT8_MIN : 0), high = low + UINT8_MAX;
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes; lane++) {
    __m256 pairs[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
      pairs[i] = _mm256_fmadd_ps(taps->top[i], lane_of(upper[i], lane, lanes, dtype),
                                 taps->bottom[i] * lane_of(lower[i], lane, lanes, dtype));
    __m256 held = _mm256_min_ps(_mm256_max_ps(sum_of_pairs(taps, pairs), low), high);
    __m256i byte = _mm256_cvtps_epi32(held) & _mm256_set1_epi32(0xff);
    pixels |= _mm256_slli_epi32(byte, LANE_BITS * lane);
  }
  return pixels;
}

static AVX2_INLINE int blend_as(int dtype, int lanes, char *target, int64_t width,
                                const pixel_taps *taps, const char *image, int64_t row_step) {
  /* Room for a store of a whole half, of which only `lanes` words count. */
  char row[TILE_WIDTH * MOST_LANES + sizeof(__m128i)];
  __m256 any_nan = _mm256_setzero_ps();
  for (int64_t x = 0; x < width; x += VECTOR, taps++) {
    __m256 weights = taps->top[0] + taps->top[1] + taps->border;
    any_nan = _mm256_or_ps(any_nan, _mm256_cmp_ps(weights, weights, _CMP_UNORD_Q));
    __m256i pixels = blend_pixels(taps, image, image + row_step, lanes, dtype);
    pixels = _mm256_shuffle_epi8(pixels, closing_picks(lanes));
    _mm_storeu_si128((__m128i *)(row + x * lanes), _mm256_castsi256_si128(pixels));
    _mm_storeu_si128((__m128i *)(row + (x + 4) * lanes), _mm256_extracti128_si256(pixels, 1));
  }
  memcpy(target, row, (size_t)(width * lanes));
  return !_mm256_movemask_ps(any_nan);
}

static AVX2_INLINE int blend_lanes(int dtype, char *target, int64_t width, const pixel_taps *taps,
                                   const char *image, const image_stack *in) {
  switch (in->lanes) {
  case 1: return blend_as(dtype, 1, target, width, taps, image, in->row_step);
  case 2: return blend_as(dtype, 2, target, width, taps, image, in->row_step);
  case 3: return blend_as(dtype, 3, target, width, taps, image, in->row_step);
  default: return blend_as(dtype, 4, target, width, taps, image, in->row_step);
  }
}

AVX2 int blend_byte_row(void *target, int64_t width, const pixel_taps *taps, const void *image,
                        const image_stack *in) {
  return stored_dtype(in->dtype) == KG_INT8 ? blend_lanes(KG_INT8, target, width, taps, image, in)
                                            : blend_lanes(KG_UINT8, target, width, taps, image, in);
}

#endif
