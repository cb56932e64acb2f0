/* The linear taps of a tile of a warp's output, worked out once to serve every channel. */
#ifndef NATIVE_WARP_TILE_H
#define NATIVE_WARP_TILE_H

#include "cpu.h"
#include "warp_generic.h"

#ifdef NATIVE_AVX2

/* The taps of a tile fit in the first-level cache. */
enum { TILE_WIDTH = 256, TILE_HEIGHT = 4 };
enum { MOST_LANES = 4 };
/* A float holds every whole position up to here. */
enum { LONGEST_SIDE = 1 << 24 };

/* Eight pixels in a row. Each blends the 2x2 square at its offset, which is always inside the
 * image, and adds its share of a constant border. Weights are pairs of left and right: first of
 * pixels 0, 1, 4 and 5, then of 2, 3, 6 and 7. They are NaN where no square holds the taps. */
typedef struct {
  __m256 top[2], bottom[2], border;
  int32_t offset[VECTOR];
} pixel_taps;

/* Finishes the eight pixels, from the weighted left and right taps of each. */
static AVX2_INLINE __m256 sum_of_pairs(const pixel_taps *taps, const __m256 pairs[2]) {
  return _mm256_shuffle_ps(pairs[0], pairs[1], _MM_SHUFFLE(2, 0, 2, 0)) +
         _mm256_shuffle_ps(pairs[0], pairs[1], _MM_SHUFFLE(3, 1, 3, 1)) + taps->border;
}

/* The shuffle that closes up four pixels of so many bytes, each in a word, in each half. */
static AVX2_INLINE __m256i closing_picks(int lanes) {
  char picks[sizeof(__m128i)] = {0};
#pragma GCC unroll 16
  for (int i = 0; i < 4 * lanes; i++) picks[i] = (char)(i / lanes * 4 + i % lanes);
  return in_both_halves(picks);
}

typedef struct {
  int64_t item, top, left, height, width;
  warp_matrix matrix;
  pixel_taps taps[TILE_HEIGHT][TILE_WIDTH / VECTOR];
} tile;

int can_plan_tiles(const image_stack *in);

/* Fills in the taps from the other fields. */
void plan_tile(const warp_job *job, tile *area);

#endif
#endif
