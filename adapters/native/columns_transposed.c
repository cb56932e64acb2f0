/* For long filters. The batch is transposed, so that a vector holds one element of every row and a
 * tap is one load. Transposed elements pass through a ring of slots that stays in the first-level
 * cache, and each group of outputs is transposed back. */
#include <stdlib.h>

#include "columns.h"

#ifdef NATIVE_AVX2

/* One tap for each output of a group. An output that has run out of taps reads a slot of zeros,
 * since a weight of zero would not keep out a neighbour's NaN. */
typedef struct slot_step {
  uint32_t place[VECTOR]; /* in floats from the start of the room */
  float weight[VECTOR];
} step;

static void plan_output(const column_plan *plan, step *steps, int64_t step_count, int place,
                        int64_t x, int64_t lane) {
  const tap_table *taps = plan->taps;
  int64_t count = x < taps->outputs ? tap_count(taps, x) : 0, zeros = plan->ring_size;
  for (int64_t k = 0; k < step_count; k++) {
    int64_t tap = k < count ? taps->start[x] + k : 0;
    int64_t slot = k < count ? (taps->index[tap] * plan->lanes + lane) & (zeros - 1) : zeros;
    steps[k].place[place] = (uint32_t)(slot * BATCH);
    steps[k].weight[place] = k < count ? (float)taps->weight[tap] : 0;
  }
}

int plan_transposed(column_plan *plan) {
  const column_group *end = plan->groups + plan->group_count;
  int64_t count = 1;
  for (const column_group *each = plan->groups; each < end; each++) count += each->step_count;
  step *steps = plan->slots = malloc((size_t)count * sizeof(step));
  if (!steps || column_room(plan) > UINT32_MAX) return 0;
  for (const column_group *each = plan->groups; each < end; steps += each++->step_count) {
    int64_t x = each->target / plan->lanes, lane = each->target % plan->lanes;
    for (int place = 0; place < VECTOR; place++) {
      plan_output(plan, steps, each->step_count, place, x, lane);
      if (++lane == plan->lanes) lane = 0, x++;
    }
  }
  return 1;
}

/* Transposes the 4x4 square in each half of four vectors. */
static AVX2_INLINE void transpose_halves(__m256 v[4]) {
  __m256 a = _mm256_unpacklo_ps(v[0], v[1]), b = _mm256_unpacklo_ps(v[2], v[3]);
  __m256 c = _mm256_unpackhi_ps(v[0], v[1]), d = _mm256_unpackhi_ps(v[2], v[3]);
  v[0] = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(1, 0, 1, 0));
  v[1] = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 2, 3, 2));
  v[2] = _mm256_shuffle_ps(c, d, _MM_SHUFFLE(1, 0, 1, 0));
  v[3] = _mm256_shuffle_ps(c, d, _MM_SHUFFLE(3, 2, 3, 2));
}

/* Four elements of each row, from `at` on. */
static AVX2_INLINE void load_slots(__m256 slots[4], const float *const *rows, int64_t at) {
  __m256 v[4];
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++) v[i] = _mm256_loadu2_m128(rows[i + 4] + at, rows[i] + at);
  transpose_halves(v);
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++) slots[i] = v[i];
}

/* The last four overlap those before, and so may wrap round the ring. */
static AVX2 void load_last_slots(__m256 *ring, int64_t mask, const float *const *rows, int64_t at) {
  __m256 slots[4];
  load_slots(slots, rows, at);
  for (int i = 0; i < 4; i++) ring[(at + i) & mask] = slots[i];
}

AVX2 void filter_transposed(const column_plan *plan, const float *const sources[BATCH],
                            float *const targets[BATCH], float *room, memory_span upcoming) {
  /* Local copies stay in registers, since no store can alias them. */
  const float *from[BATCH];
  memcpy(from, sources, sizeof from);
  int64_t filled = 0, mask = plan->ring_size - 1;
  int64_t last = at_least(plan->taps->inputs * plan->lanes - 4, 0);
  __m256 *ring = (__m256 *)room;
  ring[plan->ring_size] = _mm256_setzero_ps();
  const step *next = plan->slots;
  const column_group *end = plan->groups + plan->group_count;
  upcoming.size = prefetch_pace(plan, upcoming);
  for (const column_group *each = plan->groups; each < end; each++) {
    prefetch_next(&upcoming);
    for (int64_t needed = each->needed; filled < needed; filled += 4)
      if (filled <= last) load_slots(ring + (filled & mask), from, filled);
      else load_last_slots(ring, mask, sources, last);
    __m256 sums[VECTOR] = {0};
    for (const step *stop = next + each->step_count; next < stop; next++)
#pragma GCC unroll 8
      for (int i = 0; i < VECTOR; i++)
        sums[i] = _mm256_fmadd_ps(_mm256_set1_ps(next->weight[i]),
                                  _mm256_load_ps(room + next->place[i]), sums[i]);
    transpose_halves(sums);
    transpose_halves(sums + 4);
    int64_t at = each->target;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
      _mm256_storeu_ps(targets[i] + at, _mm256_permute2f128_ps(sums[i], sums[i + 4], 0x20));
      _mm256_storeu_ps(targets[i + 4] + at, _mm256_permute2f128_ps(sums[i], sums[i + 4], 0x31));
    }
  }
}

#endif
