/* The horizontal pass in fixed point, straight from a row of 8-bit data. */
#ifndef NATIVE_BYTE_COLUMNS_H
#define NATIVE_BYTE_COLUMNS_H

#include "batches.h"
#include "cpu.h"
#include "tap_groups.h"

#ifdef NATIVE_AVX2

/* Two taps for each output of two groups, one in each half of a vector. A shuffle by `pick` widens
 * the taps to 16 bits. A signed byte goes in the high half, to keep its sign. */
typedef struct {
  int8_t pick[2][GROUP][2][2]; /* group, output, tap, byte */
  int16_t weight[2][GROUP][2];
  int64_t source[2];
} byte_step;

typedef struct {
  byte_step *steps, *end;
  int pairs;    /* of taps, for each output: a step has one pair, and a window two */
  int64_t size; /* the outputs of every group: the most that fit all along the row */
  float unit;   /* what a result of 1 stands for */
} byte_columns;

/* Returns 0 if the job is not its kind or memory ran out. The caller frees `steps` either way. */
int plan_byte_columns(byte_columns *plan, const resize_job *job);

/* Each target needs room for a vector after its end. */
void filter_byte_rows(const byte_columns *plan, const char *const rows[BATCH],
                      float *const targets[BATCH], memory_span upcoming);

static AVX2_INLINE __m256i sum_window(int pairs, const byte_step *steps, const char *row) {
  __m256i windows = in_halves(row + steps->source[0], row + steps->source[1]);
  __m256i sums = _mm256_setzero_si256();
#pragma GCC unroll 2
  for (int i = 0; i < pairs; i++) {
    __m256i taps = _mm256_shuffle_epi8(windows, _mm256_loadu_si256((const void *)steps[i].pick));
    __m256i weights = _mm256_loadu_si256((const void *)steps[i].weight);
    sums = _mm256_add_epi32(sums, _mm256_madd_epi16(taps, weights));
  }
  return sums;
}

/* A short group stores four values too, and the next overwrites the excess. */
static AVX2_INLINE void store_groups(float *target, int64_t size, __m256 values) {
  if (size == GROUP) _mm256_storeu_ps(target, values);
  else {
    _mm_storeu_ps(target, _mm256_castps256_ps128(values));
    _mm_storeu_ps(target + size, _mm256_extractf128_ps(values, 1));
  }
}

#endif
#endif
