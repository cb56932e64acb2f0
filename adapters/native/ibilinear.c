/* Indirect bilinear microkernels, with XNNPACK's signature. Offsets and increments are in bytes. */
#include <stddef.h>

#include "elements.h"

enum { WEIGHT_BITS = 11, WEIGHT_ONE = 1 << WEIGHT_BITS };

typedef struct {
  const void *top_left, *top_right, *bottom_left, *bottom_right;
} corners;

/* Until its offset is added, a pointer may lie outside any object, so this adds integers. */
static inline const void *moved(const void *pointer, size_t bytes) {
  return (const void *)((uintptr_t)pointer + bytes);
}

static inline double blend_floats(corners taps, int64_t at, const void *weights, int dtype) {
  double h = load_element(weights, dtype, 0), v = load_element(weights, dtype, 1);
  double top = (1 - h) * load_element(taps.top_left, dtype, at) +
               h * load_element(taps.top_right, dtype, at);
  double bottom = (1 - h) * load_element(taps.bottom_left, dtype, at) +
                  h * load_element(taps.bottom_right, dtype, at);
  return (1 - v) * top + v * bottom;
}

/* The sum needs 8 + 2 * 11 bits and a sign. The shift is arithmetic, so halves round up. */
static inline int32_t blend_bytes(corners taps, int64_t at, const int16_t *weights, int dtype) {
  int32_t h = weights[0], v = weights[1];
  int32_t top = (WEIGHT_ONE - h) * byte_at(taps.top_left, at, dtype) +
                h * byte_at(taps.top_right, at, dtype);
  int32_t bottom = (WEIGHT_ONE - h) * byte_at(taps.bottom_left, at, dtype) +
                   h * byte_at(taps.bottom_right, at, dtype);
  return ((WEIGHT_ONE - v) * top + v * bottom + (1 << (2 * WEIGHT_BITS - 1))) >> 2 * WEIGHT_BITS;
}

static inline void channels_last(int dtype, size_t size, size_t pixels, size_t channel_bytes,
                                 const void **input, size_t offset, const void *weights,
                                 void *output, size_t increment) {
  size_t weight_size = size == 1 ? sizeof(int16_t) : size;
  for (size_t pixel = 0; pixel < pixels; pixel++, input += 4) {
    corners taps = {moved(input[0], offset), moved(input[1], offset), moved(input[2], offset),
                    moved(input[3], offset)};
    const void *pair = moved(weights, 2 * pixel * weight_size);
    void *target = (char *)output + pixel * (channel_bytes + increment);
    for (int64_t c = 0; c < (int64_t)(channel_bytes / size); c++) {
      double value =
          size == 1 ? blend_bytes(taps, c, pair, dtype) : blend_floats(taps, c, pair, dtype);
      store_element(target, dtype, c, value, KG_EITHER_WAY);
    }
  }
}

static inline void planar(int dtype, size_t size, size_t pixels, size_t channels,
                          const void **input, size_t offset, const void *weights, void *output,
                          size_t increment) {
  for (size_t c = 0; c < channels; c++, offset += increment)
    for (size_t pixel = 0; pixel < pixels; pixel++) {
      const void *top = moved(input[2 * pixel], offset);
      const void *bottom = moved(input[2 * pixel + 1], offset);
      corners taps = {top, moved(top, size), bottom, moved(bottom, size)};
      double value = blend_floats(taps, 0, moved(weights, 2 * pixel * size), dtype);
      store_element(output, dtype, (int64_t)(c * pixels + pixel), value, KG_EITHER_WAY);
    }
}

#define MICROKERNEL(name, loop, dtype, size)                                             \
  KG_API void name(size_t pixels, size_t channels, const void **input, size_t offset,    \
                   const void *weights, void *output, size_t increment) {                \
    loop(dtype, size, pixels, channels, input, offset, weights, output, increment);      \
  }

MICROKERNEL(native_f32_ibilinear, channels_last, KG_FLOAT32, 4)
MICROKERNEL(native_f16_ibilinear, channels_last, KG_FLOAT16, 2)
MICROKERNEL(native_s8_ibilinear, channels_last, KG_INT8, 1)
MICROKERNEL(native_u8_ibilinear, channels_last, KG_UINT8, 1)
MICROKERNEL(native_f32_ibilinear_chw, planar, KG_FLOAT32, 4)
MICROKERNEL(native_f16_ibilinear_chw, planar, KG_FLOAT16, 2)
