#ifndef THUMBNAIL_H
#define THUMBNAIL_H

#include <stddef.h>
#include <stdint.h>

/* A grey image whose rows lie `pitch` bytes apart. */
typedef struct {
  uint8_t *pixels;
  int width, height;
  ptrdiff_t pitch;
} grey_image;

/* Bilinear, with pixel centres at halves. */
void thumbnail_resize(grey_image from, grey_image to);

#endif
