/* Linear resize of 8-bit data with few lanes, straight from the two input rows. Unlike a vertical
 * pass, it skips the pixels that no output needs, which are most of them in a thumbnail. */
#include <stdlib.h>

#include "batches.h"
#include "cpu.h"

#ifdef NATIVE_AVX2

enum { WINDOW = 16 /* bytes */, GROUP = 4 /* outputs */, WEIGHT_ONE = 1 << 14, ZERO_BYTE = -1 };

/* A group of outputs whose taps lie in one window of an input row. A shuffle by `pick` widens the
 * taps to 16 bits. A signed byte goes in the high half, to keep its sign, and so grows by 256. */
typedef struct {
  int8_t pick[GROUP][2][2]; /* output, tap, byte */
  int16_t weight[GROUP][2];
  int64_t source;
} group;

/* Every group has `size` outputs: the most that fit all along the row. */
typedef struct {
  group *groups;
  int64_t count, size;
} group_list;

/* An output with a single tap gets it twice, the second time without weight. */
typedef struct {
  int64_t index[2];
  double share; /* of the second */
} two_taps;

static inline two_taps taps_of(const tap_table *taps, int64_t i) {
  int64_t first = taps->start[i], last = taps->start[i + 1] - 1;
  return (two_taps){{taps->index[first], taps->index[last]}, last > first ? taps->weight[last] : 0};
}

static int is_signed(const resize_job *job) { return stored_dtype(job->in.dtype) == KG_INT8; }

/* Returns whether the outputs from `at` on fit in one window, as a single one always does. */
static int plan_group(const resize_job *job, int64_t at, int64_t size, group *made) {
  int64_t lanes = job->in.lanes, x = at / lanes, lane = at % lanes;
  int64_t start = taps_of(&job->columns, x).index[0] * lanes, last = row_length(&job->in) - WINDOW;
  *made = (group){.source = at_most(start, last)};
  for (int i = 0; i < size && x < job->out.width; i++) {
    two_taps taps = taps_of(&job->columns, x);
    int share = (int)(taps.share * WEIGHT_ONE + 0.5);
    for (int tap = 0; tap < 2; tap++) {
      int64_t byte = taps.index[tap] * lanes + lane - made->source;
      if (byte < 0 || byte >= WINDOW) return 0;
      made->pick[i][tap][is_signed(job)] = (int8_t)byte;
      made->pick[i][tap][!is_signed(job)] = ZERO_BYTE;
      made->weight[i][tap] = (int16_t)(tap ? share : WEIGHT_ONE - share);
    }
    if (++lane == lanes) lane = 0, x++;
  }
  return 1;
}

static int plan_groups(const resize_job *job, group_list *list) {
  list->count = 0;
  for (int64_t at = 0; at < row_length(&job->out); at += list->size)
    if (!plan_group(job, at, list->size, &list->groups[list->count++])) return 0;
  return 1;
}

/* The horizontal blend of two rows, one in each half of the vector. */
static AVX2_INLINE __m256 filter_group(const group *each, const char *const rows[2]) {
  __m256i windows = in_halves(rows[0] + each->source, rows[1] + each->source);
  __m256i taps = _mm256_shuffle_epi8(windows, in_both_halves(each->pick));
  return _mm256_cvtepi32_ps(_mm256_madd_epi16(taps, in_both_halves(each->weight)));
}

/* Two output rows. A short group stores four values too, and the next overwrites the excess. */
static AVX2_INLINE void compute_pair(const resize_job *job, const group_list *list,
                                     const row_batch *batch, int first) {
  const char *tops[2], *bottoms[2];
  __m128 shares[2];
  for (int i = 0; i < 2; i++) {
    two_taps rows = taps_of(&job->rows, batch->y[first + i]);
    tops[i] = row_address(&job->in, batch->image[first + i], rows.index[0]);
    bottoms[i] = row_address(&job->in, batch->image[first + i], rows.index[1]);
    shares[i] = _mm_set1_ps((float)rows.share);
  }
  float unit = (is_signed(job) ? 1.0f / 256 : 1.0f) / WEIGHT_ONE;
  __m256 bottom_weight = _mm256_setr_m128(shares[0], shares[1]) * unit;
  __m256 top_weight = unit - bottom_weight;
  float *low = batch->result[first], *high = batch->result[first + 1];
  int64_t size = list->size, bytes_per_row = batch->upcoming.size / BATCH;
  int64_t pace = at_most(2 * bytes_per_row / list->count, CACHE_LINE);
  uintptr_t ahead = batch->upcoming.start + (uintptr_t)(first * bytes_per_row);
  for (const group *each = list->groups, *end = each + list->count; each < end; each++) {
    prefetch(ahead);
    ahead += (uintptr_t)pace;
    __m256 sum = top_weight * filter_group(each, tops);
    sum = _mm256_fmadd_ps(bottom_weight, filter_group(each, bottoms), sum);
    _mm256_storeu2_m128(high, low, sum);
    low += size;
    high += size;
  }
}

static AVX2 void compute_batch(const resize_job *job, const void *list, const row_batch *batch) {
  for (int first = 0; first < BATCH; first += 2) compute_pair(job, list, batch, first);
}

int resize_bytes_avx2(const resize_job *job) {
  const image_stack *in = &job->in;
  const kg_params *params = job->params;
  if (element_size(in->dtype) != 1 || params->mode != KG_LINEAR || params->antialias ||
      params->exclude_outside || in->lanes > GROUP || row_length(in) < WINDOW ||
      job->out.height > in->height)
    return 0;
  size_t most_groups = (size_t)row_length(&job->out);
  group_list list = {.groups = malloc(most_groups * sizeof(group)), .size = GROUP};
  if (!list.groups) return 0;
  while (!plan_groups(job, &list)) list.size--;
  int done = resize_in_batches(job, compute_batch, &list, 0);
  free(list.groups);
  return done;
}

#endif
