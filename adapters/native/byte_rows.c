#include "byte_rows.h"

#include <stdlib.h>

#include "columns.h"
#include "fixed_point.h"
#include "tap_groups.h"

#ifdef NATIVE_AVX2

enum { BLOCK = 4 * VECTOR /* bytes */ };

/* A float from 512 to 1024 has 14 fraction bits. So a sum that starts at the bits of this one is a
 * float too, and needs no conversion. */
static const float BASE = 640;

typedef struct row_pair {
  int64_t offset[2];
  int16_t weight[2];
} row_pair;

static int pair_count(const tap_table *rows, int64_t y) {
  return (int)(tap_count(rows, y) + 1) / 2;
}

byte_rows plan_byte_rows(const resize_job *job) {
  const tap_table *rows = &job->rows;
  byte_rows plan = {rows, .most = (most_taps(rows) + 1) / 2};
  if (has_avx512() || stored_dtype(job->in.dtype) != KG_UINT8 || row_length(&job->in) < BLOCK ||
      plan.most < 2 || !suits_fixed_point(job, rows))
    return plan;
  plan.pairs = malloc((size_t)(rows->outputs * plan.most) * sizeof(row_pair));
  for (int64_t y = 0; plan.pairs && y < rows->outputs; y++) {
    double sum = 0;
    int count = pair_count(rows, y);
    for (int k = 0; k < 2 * count; k++) {
      tap each = padded_tap(rows, y, k, 2 * count);
      row_pair *pair = &plan.pairs[y * plan.most + k / 2];
      pair->offset[k % 2] = each.index * job->in.row_step;
      pair->weight[k % 2] = next_weight(&sum, each.weight);
    }
  }
  return plan;
}

/* Bytes are told apart by a mask and a shift, which more units can do than a shuffle. */
static AVX2_INLINE void add_pair(__m256i even[2], __m256i odd[2], const char *rows,
                                 const row_pair *pair) {
  __m256i a = _mm256_loadu_si256((const void *)(rows + pair->offset[0]));
  __m256i b = _mm256_loadu_si256((const void *)(rows + pair->offset[1]));
  __m256i words[2] = {_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)};
  __m256i weights = _mm256_broadcastd_epi32(_mm_loadu_si32(pair->weight));
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    __m256i low = words[i] & _mm256_set1_epi16(UINT8_MAX), high = _mm256_srli_epi16(words[i], 8);
    even[i] = _mm256_add_epi32(even[i], _mm256_madd_epi16(low, weights));
    odd[i] = _mm256_add_epi32(odd[i], _mm256_madd_epi16(high, weights));
  }
}

/* The high half of each vector belongs half a block later. */
static AVX2_INLINE void store_sums(float *target, __m256i even, __m256i odd) {
  __m256 first = _mm256_castsi256_ps(_mm256_unpacklo_epi32(even, odd)) - BASE;
  __m256 second = _mm256_castsi256_ps(_mm256_unpackhi_epi32(even, odd)) - BASE;
  _mm256_storeu_ps(target, _mm256_permute2f128_ps(first, second, 0x20));
  _mm256_storeu_ps(target + BLOCK / 2, _mm256_permute2f128_ps(first, second, 0x31));
}

/* The last block overlaps the one before. */
AVX2 void blend_byte_rows(const byte_rows *plan, int64_t y, float *sum, int64_t length,
                          const char *image, int64_t upcoming_bytes) {
  const row_pair *first = plan->pairs + y * plan->most, *end = first + pair_count(plan->taps, y);
  uintptr_t next_row = (uintptr_t)(image + end[-1].offset[1]) + (uintptr_t)length;
  memory_span upcoming = {next_row, upcoming_bytes * BLOCK / length};
  __m256i base = _mm256_castps_si256(_mm256_set1_ps(BASE));
  for (int64_t next = 0; next < length; next += BLOCK) {
    int64_t at = at_most(next, length - BLOCK);
    prefetch_next(&upcoming);
    __m256i even[2] = {base, base}, odd[2] = {base, base};
    for (const row_pair *pair = first; pair < end; pair++) add_pair(even, odd, image + at, pair);
    store_sums(sum + at, even[0], odd[0]);
    store_sums(sum + at + VECTOR, even[1], odd[1]);
  }
}

#endif
