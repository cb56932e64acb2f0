/* Positions are projected in double, and only then rounded to float. */
#include "warp_tile.h"

#include <stdlib.h>

#ifdef NATIVE_AVX2

/* Along one axis, two neighbours inside the image. The border rule is folded into the weights. */
typedef struct {
  __m256i index;
  __m256 first, second;
} axis_taps;

int can_plan_tiles(const image_stack *in) {
  return in->height >= 2 && in->height <= LONGEST_SIDE &&
         in->width >= 2 && in->width <= LONGEST_SIDE &&
         llabs(in->row_step) * in->height + llabs(in->column_step) * in->width <= INT32_MAX;
}

static AVX2_INLINE __m256 magnitude(__m256 values) {
  return _mm256_andnot_ps(_mm256_set1_ps(-0.0f), values);
}

/* NaN becomes 0. */
static AVX2_INLINE __m256 clamped(__m256 values, int64_t highest) {
  return _mm256_min_ps(_mm256_max_ps(values, _mm256_setzero_ps()), _mm256_set1_ps((float)highest));
}

static AVX2_INLINE __m256d modulo(__m256d values, double period) {
  __m256d periods = _mm256_floor_pd(values * (1 / period));
  return values - periods * period;
}

/* Brings positions into the image under a border that repeats it. */
static AVX2_INLINE __m128 folded(__m256d position, int64_t length, int border) {
  if (border == KG_WRAP) position = modulo(position, (double)length);
  if (border == KG_REFLECT || border == KG_REFLECT_101) {
    double margin = border == KG_REFLECT ? 0.5 : 0, period = 2 * ((double)length - 1 + 2 * margin);
    __m256d phase = modulo(position + margin, period);
    position = _mm256_min_pd(phase, period - phase) - margin;
  }
  return _mm256_cvtpd_ps(position);
}

static AVX2_INLINE axis_taps taps_at(__m256d low, __m256d high, int64_t length, int border) {
  __m256 position = _mm256_setr_m128(folded(low, length, border), folded(high, length, border));
  __m256 inside = border == KG_CONSTANT ? position : clamped(position, length - 1);
  __m256i index = _mm256_cvttps_epi32(clamped(inside, length - 2));
  __m256 distance = inside - _mm256_cvtepi32_ps(index), zero = _mm256_setzero_ps();
  axis_taps taps = {index, _mm256_max_ps(1 - magnitude(distance), zero),
                    _mm256_max_ps(_mm256_min_ps(distance, 2 - distance), zero)};
  /* The taps on either side of a wrap's seam are no neighbours. All ones is a NaN. */
  if (border == KG_WRAP)
    taps.first = _mm256_or_ps(taps.first, _mm256_cmp_ps(position, inside, _CMP_GT_OQ));
  return taps;
}

static AVX2_INLINE __m256i times(__m256i index, int64_t step) {
  return _mm256_mullo_epi32(index, _mm256_set1_epi32((int32_t)step));
}

static AVX2_INLINE void pair_up(__m256 pairs[2], __m256 left, __m256 right) {
  pairs[0] = _mm256_unpacklo_ps(left, right);
  pairs[1] = _mm256_unpackhi_ps(left, right);
}

/* The listed values of up to eight pixels in a row, each half as four doubles. */
static AVX2_INLINE void read_listing(const image_stack *listing, int64_t at, int64_t count,
                                     __m256d across[2], __m256d down[2]) {
  if (listing->dtype == KG_FLOAT32 && count == VECTOR && has_dense_rows(listing)) {
    const float *pairs = (const float *)listing->data + at;
    __m256i apart = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
      __m256 sorted = _mm256_permutevar8x32_ps(_mm256_loadu_ps(pairs + VECTOR * half), apart);
      across[half] = _mm256_cvtps_pd(_mm256_castps256_ps128(sorted));
      down[half] = _mm256_cvtps_pd(_mm256_extractf128_ps(sorted, 1));
    }
    return;
  }
  double x[VECTOR] = {0}, y[VECTOR] = {0};
  for (int64_t i = 0; i < count; i++, at += listing->column_step) {
    x[i] = load_element(listing->data, listing->dtype, at);
    y[i] = load_element(listing->data, listing->dtype, at + listing->lane_step);
  }
  for (int half = 0; half < 2; half++) {
    across[half] = _mm256_loadu_pd(x + 4 * half);
    down[half] = _mm256_loadu_pd(y + 4 * half);
  }
}

static AVX2_INLINE void plan_tile_with(int border, int is_listed, const warp_job *job, tile *area) {
  const warp_matrix m = area->matrix;
  const image_stack in = job->in, listing = job->listing;
  float border_value = (float)job->params->border_value;
  for (int64_t y = area->top; y < area->top + area->height; y++) {
    pixel_taps *next = area->taps[y - area->top];
    double start[3];
    for (int i = 0; i < 3; i++) start[i] = m.at[i][1] * (double)y + m.at[i][2];
    __m256d x = _mm256_setr_pd(0, 1, 2, 3) + (double)area->left;
    for (int64_t done = 0; done < area->width; done += VECTOR, next++) {
      __m256d across[2], down[2];
      if (is_listed) {
        int64_t at =
            area->item * listing.item_step + pixel_offset(&listing, 0, y, area->left + done);
        read_listing(&listing, at, at_most(area->width - done, VECTOR), across, down);
      }
#pragma GCC unroll 2
      for (int half = 0; half < 2; half++, x += 4) {
        if (is_listed) {
          across[half] = across[half] * job->step[0] + job->origin[0];
          down[half] = down[half] * job->step[1] + job->origin[1];
          continue;
        }
        __m256d scale = 1 / (m.at[2][0] * x + start[2]);
        across[half] = (m.at[0][0] * x + start[0]) * scale;
        down[half] = (m.at[1][0] * x + start[1]) * scale;
      }
      axis_taps columns = taps_at(across[0], across[1], in.width, border);
      axis_taps rows = taps_at(down[0], down[1], in.height, border);
      pair_up(next->top, rows.first * columns.first, rows.first * columns.second);
      pair_up(next->bottom, rows.second * columns.first, rows.second * columns.second);
      __m256 inside = (rows.first + rows.second) * (columns.first + columns.second);
      next->border = _mm256_setzero_ps();
      if (border == KG_CONSTANT) next->border = (1 - inside) * border_value;
      __m256i offset = _mm256_add_epi32(times(rows.index, in.row_step),
                                        times(columns.index, in.column_step));
      _mm256_storeu_si256((__m256i *)next->offset, offset);
    }
  }
}

static AVX2_INLINE void plan_tile_from(int is_listed, const warp_job *job, tile *area) {
  int border = job->params->border;
  if (border == KG_CONSTANT) plan_tile_with(KG_CONSTANT, is_listed, job, area);
  else if (border == KG_REPLICATE) plan_tile_with(KG_REPLICATE, is_listed, job, area);
  else plan_tile_with(border, is_listed, job, area);
}

AVX2 void plan_tile(const warp_job *job, tile *area) {
  if (job->matrix) plan_tile_from(0, job, area);
  else plan_tile_from(1, job, area);
}

#endif
