/* Linear warp in float, a tile at a time. Float32 planes and dense bytes have loops of their own.
 * Other pixels of a few lanes pass through a row of floats. Interior uint8 pixels go to
 * warp_interior.c first. */
#include "warp_linear.h"

#include "rows.h"
#include "threads.h"
#include "warp_bytes.h"
#include "warp_interior.h"
#include "warp_tile.h"

#ifdef NATIVE_AVX2

/* The pixels at two offsets, each with its right neighbour, which is `step` elements on. */
static AVX2_INLINE __m128 two_pairs(const void *row, const int32_t *offset, int dtype,
                                    int64_t step) {
  if (dtype == KG_FLOAT32 && step == 1) {
    const float *first = (const float *)row + offset[0], *second = (const float *)row + offset[1];
    __m128 low = _mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)first));
    return _mm_loadh_pi(low, (const __m64 *)second);
  }
  int64_t at[] = {offset[0], offset[0] + step, offset[1], offset[1] + step};
  if (element_size(dtype) == 1)
    return _mm_cvtepi32_ps(_mm_setr_epi32(byte_at(row, at[0], dtype), byte_at(row, at[1], dtype),
                                          byte_at(row, at[2], dtype), byte_at(row, at[3], dtype)));
  const float *floats = row;
  return _mm_setr_ps(floats[at[0]], floats[at[1]], floats[at[2]], floats[at[3]]);
}

/* Plain loads are faster than a gather. */
static AVX2_INLINE __m256 four_pairs(const void *row, const int32_t *offset, int dtype,
                                     int64_t step) {
  return _mm256_setr_m128(two_pairs(row, offset, dtype, step),
                          two_pairs(row, offset + 4, dtype, step));
}

static AVX2_INLINE __m256 blend_pixels(const pixel_taps *taps, const void *top, const void *below,
                                       int dtype, int64_t step) {
  __m256 pairs[2];
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    const int32_t *offset = taps->offset + 2 * i;
    pairs[i] = _mm256_fmadd_ps(taps->top[i], four_pairs(top, offset, dtype, step),
                               taps->bottom[i] * four_pairs(below, offset, dtype, step));
  }
  return sum_of_pairs(taps, pairs);
}

/* Both blends of a row return whether any result may be NaN.
 * The processor cannot foresee these reads, so the same places of the next plane are prefetched. */
static AVX2_INLINE int blend_plane_row(float *result, int64_t width, const pixel_taps *taps,
                                       const float *plane, const image_stack *in) {
  const float *below = plane + in->row_step;
  uintptr_t next_plane = (uintptr_t)in->block_step * sizeof(float);
  __m256 any_nan = _mm256_setzero_ps();
  for (int64_t x = 0; x < width; x += VECTOR, taps++) {
    __m256 sum = blend_pixels(taps, plane, below, KG_FLOAT32, 1);
#pragma GCC unroll 4
    for (int i = 0; i < VECTOR; i += 2) {
      prefetch((uintptr_t)(plane + taps->offset[i]) + next_plane);
      prefetch((uintptr_t)(below + taps->offset[i]) + next_plane);
    }
    any_nan = _mm256_or_ps(any_nan, _mm256_cmp_ps(sum, sum, _CMP_UNORD_Q));
    if (x + VECTOR <= width) _mm256_storeu_ps(result + x, sum);
    else {
      __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
      __m256i wanted = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(width - x)), places);
      _mm256_maskstore_ps(result + x, wanted, sum);
    }
  }
  return _mm256_movemask_ps(any_nan);
}

static AVX2_INLINE int blend_pixel_row(int dtype, float *result, int64_t width,
                                       const pixel_taps *taps, const char *image,
                                       const image_stack *in) {
  int64_t size = element_size(dtype), lanes = in->lanes;
  __m256 any_nan = _mm256_setzero_ps();
  for (int64_t x = 0; x < width; x += VECTOR, taps++)
    for (int64_t lane = 0; lane < lanes; lane++) {
      const char *top = image + lane * in->lane_step * size;
      __m256 sum = blend_pixels(taps, top, top + in->row_step * size, dtype, in->column_step);
      any_nan = _mm256_or_ps(any_nan, _mm256_cmp_ps(sum, sum, _CMP_UNORD_Q));
#pragma GCC unroll 8
      for (int i = 0; i < VECTOR; i++) result[(x + i) * lanes + lane] = sum[i];
    }
  return _mm256_movemask_ps(any_nan);
}

/* A NaN may come from the taps, or from a neighbour without weight. The generic path decides. */
static void redo_nans(const warp_job *job, const tile *area, int64_t image, int64_t y, float *row) {
  const image_stack *in = &job->in;
  for (int64_t at = 0; at < area->width * in->lanes; at++) {
    if (!isnan(row[at])) continue;
    int64_t x = area->left + at / in->lanes,
            channel = image % in->blocks * in->lanes + at % in->lanes;
    footprint taps = footprint_of(job, &area->matrix, area->item, 0, y, x);
    row[at] = (float)blend_footprint(job, &taps, area->item, channel);
  }
}

static AVX2 void blend_tile(const warp_job *job, const tile *area, int64_t image) {
  const image_stack *in = &job->in, *out = &job->out;
  int dtype = stored_dtype(in->dtype), size = element_size(dtype);
  int is_plane = dtype == KG_FLOAT32 && in->lanes == 1 && in->column_step == 1;
  int has_dense_bytes = size == 1 && has_dense_rows(in);
  const void *source = row_address(in, image, 0);
  char *corner = (char *)row_address(out, image, area->top) + area->left * out->lanes * size;
  float floats[TILE_WIDTH * MOST_LANES];
  for (int64_t y = 0, width = area->width; y < area->height; y++) {
    void *target = corner + y * out->row_step * size;
    float *row = is_plane ? target : floats;
    const pixel_taps *taps = area->taps[y];
    if (has_dense_bytes && blend_byte_row(target, width, taps, source, in)) continue;
    int has_nan = is_plane            ? blend_plane_row(row, width, taps, source, in)
                  : dtype == KG_UINT8 ? blend_pixel_row(KG_UINT8, row, width, taps, source, in)
                  : dtype == KG_INT8  ? blend_pixel_row(KG_INT8, row, width, taps, source, in)
                                      : blend_pixel_row(KG_FLOAT32, row, width, taps, source, in);
    if (has_nan) redo_nans(job, area, image, area->top + y, row);
    if (!is_plane) store_row(target, dtype, row, width * out->lanes);
  }
}

/* Each run of pixels that the interior path leaves becomes a tile of its own. */
static void warp_around_interior(const warp_job *job, tile *area) {
  int64_t top = area->top, bottom = top + area->height, left = area->left, width = area->width;
  for (int64_t y = top; y < bottom; y++) {
    area->left = left, area->width = width;
    for (uint64_t undone = warp_interior(job, area, y); undone;) {
      int first = __builtin_ctzll(undone), end = first + __builtin_ctzll(~(undone >> first));
      undone = undone >> end << end;
      area->top = y, area->height = 1;
      area->left = left + first * VECTOR;
      area->width = at_most(end * VECTOR, width) - first * VECTOR;
      plan_tile(job, area);
      blend_tile(job, area, area->item);
    }
  }
}

static int64_t tiles_along(int64_t length, int64_t side) { return (length + side - 1) / side; }

static AVX2 void warp_tiles(const void *shared, int64_t begin, int64_t end) {
  const warp_job *job = shared;
  const image_stack *out = &job->out;
  int64_t across = tiles_along(out->width, TILE_WIDTH);
  int64_t down = tiles_along(out->height, TILE_HEIGHT);
  tile area;
  for (int64_t i = begin; i < end; i++) {
    area.item = i / across / down;
    area.top = i / across % down * TILE_HEIGHT;
    area.left = i % across * TILE_WIDTH;
    area.height = at_most(out->height - area.top, TILE_HEIGHT);
    area.width = at_most(out->width - area.left, TILE_WIDTH);
    area.matrix = matrix_of(job, area.item);
    if (has_interior_path(job)) {
      warp_around_interior(job, &area);
      continue;
    }
    plan_tile(job, &area);
    for (int64_t block = 0; block < out->blocks; block++)
      blend_tile(job, &area, area.item * out->blocks + block);
  }
}

int warp_linear_avx2(const warp_job *job) {
  const image_stack *in = &job->in, *out = &job->out;
  const kg_params *params = job->params;
  int takes_dtype = in->dtype == KG_FLOAT32 ||
                    (element_size(in->dtype) == 1 && params->rounding == KG_EITHER_WAY);
  if (params->mode != KG_LINEAR || !takes_dtype || in->lanes > MOST_LANES ||
      params->border_values || job->listing.lanes == 3 || !has_dense_rows(out) ||
      !can_plan_tiles(in))
    return 0;
  int64_t tiles = tiles_along(out->height, TILE_HEIGHT) * tiles_along(out->width, TILE_WIDTH);
  parallel_for(params->threads, out->items * tiles, warp_tiles, job);
  return 1;
}

#endif
