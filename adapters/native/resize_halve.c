/* Halving 8-bit data with few lanes. Each output is the mean of a 2x2 square, which needs neither
 * weights nor floats. */
#include "cpu.h"
#include "resize.h"
#include "threads.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 16 /* bytes */, MOST_LANES = 4, SIGN_BIT = 0x80 };

/* `pair` puts each byte of a window beside its right neighbour's. A window gives `outputs` of them,
 * and where that is under eight, `close` joins those of two windows. */
typedef struct {
  const resize_job *job;
  int64_t outputs;
  int8_t pair[WINDOW], close[WINDOW];
} halving;

static int halves(const tap_table *taps) {
  for (int64_t i = 0; i < taps->outputs; i++) {
    int64_t tap = taps->start[i];
    if (tap_count(taps, i) != 2 || taps->index[tap] != 2 * i || taps->index[tap + 1] != 2 * i + 1 ||
        taps->weight[tap] != 0.5)
      return 0;
  }
  return 1;
}

/* Signed bytes are moved into the unsigned range and back by `flip`. */
static AVX2_INLINE __m256i means(const char *top, const char *bottom, int64_t apart, __m256i pair,
                                 __m256i flip) {
  __m256i upper = _mm256_shuffle_epi8(in_halves(top, top + apart), pair) ^ flip;
  __m256i lower = _mm256_shuffle_epi8(in_halves(bottom, bottom + apart), pair) ^ flip;
  __m256i ones = _mm256_set1_epi8(1);
  __m256i sum = _mm256_add_epi16(_mm256_maddubs_epi16(upper, ones),
                                 _mm256_maddubs_epi16(lower, ones));
  return _mm256_srli_epi16(_mm256_add_epi16(sum, _mm256_set1_epi16(2)), 2);
}

static AVX2 void halve_row(const halving *plan, char *target, const char *top, const char *bottom) {
  int64_t length = row_length(&plan->job->out), lanes = plan->job->out.lanes, n = plan->outputs;
  int dtype = stored_dtype(plan->job->in.dtype);
  __m256i pair = in_both_halves(plan->pair), close = in_both_halves(plan->close);
  __m256i flip = _mm256_set1_epi8(dtype == KG_INT8 ? (char)SIGN_BIT : 0);
  int64_t at = 0;
  for (; at + 2 * n + WINDOW <= length; at += 4 * n) {
    __m256i even = means(top + 2 * at, bottom + 2 * at, 4 * n, pair, flip);
    __m256i odd = means(top + 2 * (at + n), bottom + 2 * (at + n), 4 * n, pair, flip);
    __m256i bytes = _mm256_shuffle_epi8(_mm256_packus_epi16(even, odd), close) ^ flip;
    /* In this order, since the second store overwrites the excess of the first. */
    _mm_storeu_si128((__m128i *)(target + at), _mm256_castsi256_si128(bytes));
    _mm_storeu_si128((__m128i *)(target + at + 2 * n), _mm256_extracti128_si256(bytes, 1));
  }
  for (; at < length; at += lanes)
    for (int64_t lane = 0; lane < lanes; lane++) {
      int64_t left = 2 * at + lane, right = left + lanes;
      int sum = byte_at(top, left, dtype) + byte_at(top, right, dtype) +
                byte_at(bottom, left, dtype) + byte_at(bottom, right, dtype);
      target[at + lane] = (char)((sum + 2) >> 2);
    }
}

static void halve_rows(const void *shared, int64_t begin, int64_t end) {
  const halving *plan = shared;
  const image_stack *in = &plan->job->in, *out = &plan->job->out;
  for (int64_t row = begin; row < end; row++) {
    int64_t image = row / out->height, y = row % out->height;
    const char *top = row_address(in, image, 2 * y);
    halve_row(plan, row_address(out, image, y), top, top + in->row_step);
  }
}

int resize_halve_avx2(const resize_job *job) {
  int64_t lanes = job->in.lanes;
  if (job->is_backward || element_size(job->in.dtype) != 1 || lanes > MOST_LANES ||
      !halves(&job->rows) || !halves(&job->columns))
    return 0;
  halving plan = {.job = job, .outputs = WINDOW / (2 * lanes) * lanes};
  for (int64_t i = 0; i < plan.outputs; i++) {
    plan.pair[2 * i] = (int8_t)(2 * i - i % lanes);
    plan.pair[2 * i + 1] = (int8_t)(plan.pair[2 * i] + lanes);
    plan.close[i] = (int8_t)i;
    plan.close[plan.outputs + i] = (int8_t)(WINDOW / 2 + i);
  }
  parallel_for(job->params->threads, image_count(&job->out) * job->out.height, halve_rows, &plan);
  return 1;
}

#endif
