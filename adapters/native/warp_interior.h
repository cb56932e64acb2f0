/* The quickest path of a linear warp: dense uint8 pixels whose taps are all inside the image. */
#ifndef NATIVE_WARP_INTERIOR_H
#define NATIVE_WARP_INTERIOR_H

#include "warp_tile.h"

#ifdef NATIVE_AVX2

int has_interior_path(const warp_job *job);

/* Fills what it can of one row of a tile. Returns a bit for each group of eight pixels that it has
 * left undone. */
uint32_t warp_interior(const warp_job *job, const tile *area, int64_t y);

#endif
#endif
