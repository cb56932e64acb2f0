/* A stand-in for your kernel: bilinear resize of interleaved 8-bit pixels. */
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int first, second;
  float weight; /* of the second */
} neighbours;

static neighbours neighbours_of(int index, int from, int to) {
  double position = (index + 0.5) * from / to - 0.5;
  if (position < 0) position = 0;
  int first = (int)position;
  return (neighbours){first, first + 1 < from ? first + 1 : first, (float)(position - first)};
}

static float blend(float a, float b, float weight) { return a + (b - a) * weight; }

void example_resize(const uint8_t *src, int src_width, int src_height, ptrdiff_t src_pitch,
                    uint8_t *dst, int dst_width, int dst_height, ptrdiff_t dst_pitch, int channels) {
  for (int y = 0; y < dst_height; y++) {
    neighbours rows = neighbours_of(y, src_height, dst_height);
    const uint8_t *top = src + rows.first * src_pitch, *bottom = src + rows.second * src_pitch;
    for (int x = 0; x < dst_width; x++) {
      neighbours columns = neighbours_of(x, src_width, dst_width);
      for (int c = 0; c < channels; c++) {
        int left = columns.first * channels + c, right = columns.second * channels + c;
        float value = blend(blend(top[left], top[right], columns.weight),
                            blend(bottom[left], bottom[right], columns.weight), rows.weight);
        dst[y * dst_pitch + x * channels + c] = (uint8_t)(value + 0.5f);
      }
    }
  }
}
