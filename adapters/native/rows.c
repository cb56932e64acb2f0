#include "rows.h"

#include <string.h>

#include "cpu.h"
#include "elements.h"

#ifdef NATIVE_AVX2

static AVX2_INLINE __m256 load_vector(const void *data, int dtype, int64_t at) {
  const void *from = (const char *)data + at * element_size(dtype);
  switch (dtype) {
  case KG_FLOAT32: return _mm256_loadu_ps(from);
  case KG_FLOAT16: return _mm256_cvtph_ps(_mm_loadu_si128(from));
  case KG_BFLOAT16:
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)), 16));
  case KG_UINT16: return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)));
  case KG_INT16: return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(from)));
  case KG_UINT8: return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(from)));
  default: return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(from)));
  }
}

static AVX2_INLINE void add_row(float *sum, int64_t length, const void *row, int dtype,
                                float weight, int is_first) {
  int64_t at = 0;
#pragma GCC unroll 4
  for (; at + VECTOR <= length; at += VECTOR) {
    __m256 term = weight * load_vector(row, dtype, at);
    if (!is_first) term += _mm256_loadu_ps(sum + at);
    _mm256_storeu_ps(sum + at, term);
  }
  for (; at < length; at++)
    sum[at] = weight * (float)load_element(row, dtype, at) + (is_first ? 0 : sum[at]);
}

/* One row after another, since reading short rows in step defeats the processor's prefetching. */
static AVX2_INLINE void blend_as(int dtype, float *sum, int64_t length, const char *rows,
                                 int64_t step, const tap_table *taps, int64_t i) {
  int64_t first = taps->start[i], end = taps->start[i + 1];
  if (first == end) memset(sum, 0, (size_t)length * sizeof(float));
  for (int64_t tap = first; tap < end; tap++) {
    const char *row = rows + taps->index[tap] * step * element_size(dtype);
    if (tap == first) add_row(sum, length, row, dtype, (float)taps->weight[tap], 1);
    else add_row(sum, length, row, dtype, (float)taps->weight[tap], 0);
  }
}

AVX2 void blend_rows(float *sum, int64_t length, const void *rows, int dtype, int64_t step,
                     const tap_table *taps, int64_t i) {
  switch (stored_dtype(dtype)) {
  case KG_FLOAT32: blend_as(KG_FLOAT32, sum, length, rows, step, taps, i); break;
  case KG_FLOAT16: blend_as(KG_FLOAT16, sum, length, rows, step, taps, i); break;
  case KG_BFLOAT16: blend_as(KG_BFLOAT16, sum, length, rows, step, taps, i); break;
  case KG_UINT16: blend_as(KG_UINT16, sum, length, rows, step, taps, i); break;
  case KG_INT16: blend_as(KG_INT16, sum, length, rows, step, taps, i); break;
  case KG_UINT8: blend_as(KG_UINT8, sum, length, rows, step, taps, i); break;
  default: blend_as(KG_INT8, sum, length, rows, step, taps, i);
  }
}

/* The conversion takes halves to even, so each value first grows by its last bit. It also makes
 * a huge value negative, so those are capped. */
static AVX2_INLINE __m256i to_integers(const float *values) {
  __m256 grown = _mm256_mul_ps(_mm256_loadu_ps(values), _mm256_set1_ps(1 + 0x1p-23f));
  return _mm256_cvtps_epi32(_mm256_min_ps(grown, _mm256_set1_ps(UINT16_MAX)));
}

/* Halves go to even. A NaN that came from bfloat16 has no low bits that could carry. */
static AVX2_INLINE __m256i to_bfloat16(const float *values) {
  __m256i bits = _mm256_castps_si256(_mm256_loadu_ps(values));
  __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
  __m256i half = _mm256_add_epi32(odd, _mm256_set1_epi32(0x7fff));
  return _mm256_srli_epi32(_mm256_add_epi32(bits, half), 16);
}

/* Two vectors as 16-bit elements. Packing interleaves their halves, which the permute undoes. */
static AVX2_INLINE __m256i to_shorts(const float *values, int dtype) {
  const float *more = values + VECTOR;
  if (dtype == KG_FLOAT16)
    return _mm256_setr_m128i(_mm256_cvtps_ph(_mm256_loadu_ps(values), _MM_FROUND_TO_NEAREST_INT),
                             _mm256_cvtps_ph(_mm256_loadu_ps(more), _MM_FROUND_TO_NEAREST_INT));
  __m256i packed =
      dtype == KG_BFLOAT16 ? _mm256_packus_epi32(to_bfloat16(values), to_bfloat16(more))
      : dtype == KG_UINT16 ? _mm256_packus_epi32(to_integers(values), to_integers(more))
                           : _mm256_packs_epi32(to_integers(values), to_integers(more));
  return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

/* Four vectors as bytes. */
static AVX2_INLINE __m256i to_bytes(const float *values, int dtype) {
  const float *more = values + 2 * VECTOR;
  __m256i low = _mm256_packs_epi32(to_integers(values), to_integers(values + VECTOR));
  __m256i high = _mm256_packs_epi32(to_integers(more), to_integers(more + VECTOR));
  __m256i packed =
      dtype == KG_UINT8 ? _mm256_packus_epi16(low, high) : _mm256_packs_epi16(low, high);
  return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

static AVX2_INLINE void store_as(int dtype, char *target, const float *values, int64_t length) {
  int64_t size = element_size(dtype), at_once = (int64_t)sizeof(__m256i) / size;
  if (length < at_once) {
    for (int64_t at = 0; at < length; at++)
      store_element(target, dtype, at, values[at], KG_EITHER_WAY);
    return;
  }
  for (int64_t next = 0; next < length; next += at_once) {
    int64_t at = next + at_once > length ? length - at_once : next; /* the last one overlaps */
    _mm256_storeu_si256((__m256i *)(target + at * size),
                        size == 1 ? to_bytes(values + at, dtype) : to_shorts(values + at, dtype));
  }
}

AVX2 void store_row(void *target, int dtype, const float *values, int64_t length) {
  switch (stored_dtype(dtype)) {
  case KG_FLOAT32: memcpy(target, values, (size_t)length * sizeof(float)); break;
  case KG_FLOAT16: store_as(KG_FLOAT16, target, values, length); break;
  case KG_BFLOAT16: store_as(KG_BFLOAT16, target, values, length); break;
  case KG_UINT16: store_as(KG_UINT16, target, values, length); break;
  case KG_INT16: store_as(KG_INT16, target, values, length); break;
  case KG_UINT8: store_as(KG_UINT8, target, values, length); break;
  default: store_as(KG_INT8, target, values, length);
  }
}

#endif
