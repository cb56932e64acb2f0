/* The blend of a linear warp for dense 8-bit pixels. */
#ifndef NATIVE_WARP_BYTES_H
#define NATIVE_WARP_BYTES_H

#include "warp_tile.h"

#ifdef NATIVE_AVX2

/* Returns 0 if a weight was NaN, so that the row must be made another way. */
int blend_byte_row(void *target, int64_t width, const pixel_taps *taps, const void *image,
                   const image_stack *in);

#endif
#endif
