/* Positions are worked out in float and used at once. The four weights have 14 fraction bits and
 * add up to exactly one, so a pair of taps is one multiply-add of 16-bit integers. */
#include "warp_interior.h"

#ifdef NATIVE_AVX2

enum { LOADED = 8 /* bytes from each left tap on */, WEIGHT_BITS = 14 };

int has_interior_path(const warp_job *job) {
  const image_stack *in = &job->in, *listing = &job->listing;
  int has_float_positions = job->matrix ? job->matrix->dtype == KG_FLOAT32
                                        : listing->dtype == KG_FLOAT32 && has_dense_rows(listing);
  return stored_dtype(in->dtype) == KG_UINT8 && in->blocks == 1 && has_dense_rows(in) &&
         has_float_positions && job->out.width <= LONGEST_SIDE;
}

/* Pixels 0, 1, 4 and 5. Blends are cheaper than inserts. */
static AVX2_INLINE __m256i four_loads(const char *row, const int32_t *offset) {
  __m256i low = _mm256_blend_epi32(in_each_quarter(row + offset[0]),
                                   in_each_quarter(row + offset[1]), 0x0c);
  __m256i high = _mm256_blend_epi32(in_each_quarter(row + offset[4]),
                                    in_each_quarter(row + offset[5]), 0xc0);
  return _mm256_blend_epi32(low, high, 0xf0);
}

/* For eight pixels, adds each lane's weighted left and right tap in one row to that lane's sum. */
static AVX2_INLINE void add_row(int lanes, __m256i sums[], const char *row, const int32_t *offset,
                                __m256i weights) {
  char r = (char)lanes, s = (char)(LOADED + lanes); /* where the right taps start */
  __m256i paired = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, r, 1, r + 1, 2, r + 2, 3, r + 3, 8, s, 9, s + 1, 10, s + 2, 11, s + 3));
  __m256 a = _mm256_castsi256_ps(_mm256_shuffle_epi8(four_loads(row, offset), paired));
  __m256 b = _mm256_castsi256_ps(_mm256_shuffle_epi8(four_loads(row, offset + 2), paired));
  __m256i two_lanes[2] = {_mm256_castps_si256(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0))),
                          _mm256_castps_si256(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1)))};
  /* Widens the first two bytes of each word to 16 bits. A pick with its top bit set gives 0. */
  __m256i widened = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, -8, 1, -8, 4, -8, 5, -8, 8, -8, 9, -8, 12, -8, 13, -8));
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes; lane++) {
    __m256i pick = _mm256_add_epi8(widened, _mm256_set1_epi8((char)(lane % 2 * 2)));
    __m256i taps = _mm256_shuffle_epi8(two_lanes[lane / 2], pick);
    sums[lane] = _mm256_add_epi32(sums[lane], _mm256_madd_epi16(taps, weights));
  }
}

/* A row's left and right weights. Rounding can make a left one -1, which must keep to its half. */
static AVX2_INLINE __m256i side_by_side(__m256i both, __m256i right) {
  return _mm256_blend_epi16(_mm256_sub_epi32(both, right), _mm256_slli_epi32(right, 16), 0xaa);
}

/* Eight pixels, each in a word. */
static AVX2_INLINE __m256i blend_pixels(int lanes, const char *image, int64_t row_step,
                                        const int32_t *offset, __m256 across, __m256 down) {
  __m256 scaled = across * (1 << WEIGHT_BITS);
  __m256i right = _mm256_cvtps_epi32(scaled), corner = _mm256_cvtps_epi32(scaled * down);
  __m256i lower = _mm256_cvtps_epi32(down * (1 << WEIGHT_BITS));
  __m256i upper = _mm256_sub_epi32(_mm256_set1_epi32(1 << WEIGHT_BITS), lower);
  __m256i below = side_by_side(lower, corner);
  __m256i above = side_by_side(upper, _mm256_sub_epi32(right, corner));
  __m256i sums[MOST_LANES], pixels = _mm256_setzero_si256();
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes; lane++) sums[lane] = _mm256_set1_epi32(1 << (WEIGHT_BITS - 1));
  add_row(lanes, sums, image, offset, above);
  add_row(lanes, sums, image + row_step, offset, below);
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes; lane++)
    pixels |= _mm256_slli_epi32(_mm256_srli_epi32(sums[lane], WEIGHT_BITS), 8 * lane);
  return pixels;
}

static AVX2_INLINE void store_pixels(int lanes, char *target, __m256i pixels) {
  __m256i words = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  __m256i is_high = _mm256_cmpgt_epi32(words, _mm256_set1_epi32(lanes - 1));
  words = _mm256_add_epi32(words, is_high & _mm256_set1_epi32(4 - lanes));
  pixels = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(pixels, closing_picks(lanes)), words);
  __m128i low = _mm256_castsi256_si128(pixels);
  if (lanes == 4) _mm256_storeu_si256((__m256i *)target, pixels);
  else if (lanes == 1) _mm_storel_epi64((__m128i *)target, low);
  else _mm_storeu_si128((__m128i *)target, low);
  if (lanes == 3) _mm_storel_epi64((__m128i *)target + 1, _mm256_extracti128_si256(pixels, 1));
}

/* What the first loop hands to the second. Apart, the reads of many groups overlap. */
typedef struct {
  __m256 across, down;
  int32_t offset[VECTOR];
} group_taps;

static AVX2_INLINE void positions_of(const warp_job *job, const tile *area, int64_t y, int64_t x,
                                     __m256 position[2]) {
  if (!job->matrix) {
    const image_stack *listing = &job->listing;
    int64_t at = area->item * listing->item_step + pixel_offset(listing, 0, y, x);
    const float *pairs = (const float *)listing->data + at;
    __m256 a = _mm256_loadu2_m128(pairs + 8, pairs), b = _mm256_loadu2_m128(pairs + 12, pairs + 4);
    position[0] = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0));
    position[1] = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
      position[i] = position[i] * (float)job->step[i] + (float)job->origin[i];
    return;
  }
  const warp_matrix *m = &area->matrix;
  __m256 columns = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7) + (float)x, sums[3];
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++)
    sums[i] = (float)m->at[i][0] * columns + (float)(m->at[i][1] * (double)y + m->at[i][2]);
  position[0] = sums[0], position[1] = sums[1];
  if (job->matrix->shape[1] == 3) position[0] /= sums[2], position[1] /= sums[2];
}

static AVX2 uint32_t plan_groups(const warp_job *restrict job, const tile *restrict area, int64_t y,
                                 group_taps *restrict groups) {
  const image_stack *in = &job->in;
  int64_t loaded_pixels = (LOADED + in->lanes - 1) / in->lanes, count = area->width / VECTOR;
  __m256 ends[2] = {_mm256_set1_ps((float)(in->width - loaded_pixels + 1)),
                    _mm256_set1_ps((float)(in->height - 1))};
  __m256i steps[2] = {_mm256_set1_epi32((int32_t)in->lanes),
                      _mm256_set1_epi32((int32_t)in->row_step)};
  uint32_t undone = area->width % VECTOR ? 1u << count : 0;
  for (int64_t group = 0; group < count; group++) {
    __m256 position[2], whole[2];
    __m256i offset = _mm256_setzero_si256(), is_inside = _mm256_set1_epi32(-1);
    positions_of(job, area, y, area->left + group * VECTOR, position);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
      is_inside &= _mm256_castps_si256(_mm256_cmp_ps(position[i], _mm256_setzero_ps(), _CMP_GE_OQ));
      is_inside &= _mm256_castps_si256(_mm256_cmp_ps(position[i], ends[i], _CMP_LT_OQ));
      whole[i] = _mm256_floor_ps(position[i]);
      offset = _mm256_add_epi32(offset, _mm256_mullo_epi32(_mm256_cvtps_epi32(whole[i]), steps[i]));
    }
    undone |= (uint32_t)(_mm256_movemask_epi8(is_inside) != -1) << group;
    groups[group].across = position[0] - whole[0];
    groups[group].down = position[1] - whole[1];
    _mm256_storeu_si256((__m256i *)groups[group].offset, offset);
  }
  return undone;
}

static AVX2_INLINE void blend_groups(int lanes, const warp_job *job, const tile *area, int64_t y,
                                     const group_taps *groups, uint32_t undone) {
  const char *image = row_address(&job->in, area->item, 0);
  char *target = (char *)row_address(&job->out, area->item, y) + area->left * lanes;
  for (int64_t i = 0, count = area->width / VECTOR, step = job->in.row_step; i < count; i++) {
    if (undone >> i & 1) continue;
    const group_taps *each = &groups[i];
    /* The processor cannot foresee the tile below, whose reads and writes lie about here. */
    prefetch((uintptr_t)(image + each->offset[0]) + (uintptr_t)((TILE_HEIGHT + 2) * step));
    char *place = target + i * VECTOR * lanes;
    prefetch((uintptr_t)place + (uintptr_t)(TILE_HEIGHT * job->out.row_step));
    __m256i pixels = blend_pixels(lanes, image, step, each->offset, each->across, each->down);
    store_pixels(lanes, place, pixels);
  }
}

AVX2 uint32_t warp_interior(const warp_job *job, const tile *area, int64_t y) {
  group_taps groups[TILE_WIDTH / VECTOR];
  uint32_t undone = plan_groups(job, area, y, groups);
  switch (job->in.lanes) {
  case 1: blend_groups(1, job, area, y, groups, undone); break;
  case 2: blend_groups(2, job, area, y, groups, undone); break;
  case 3: blend_groups(3, job, area, y, groups, undone); break;
  default: blend_groups(4, job, area, y, groups, undone);
  }
  return undone;
}

#endif
