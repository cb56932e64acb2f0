/* Adapts a kernel with its own signature to kernelgate.h. It only translates: `supports` in
 * kernelgate.yaml decides which cases arrive here. */
#include <stddef.h>

#include "kernelgate.h"

/* Replace this declaration and the call below with those of your kernel. */
void example_resize(const uint8_t *src, int src_width, int src_height, ptrdiff_t src_pitch,
                    uint8_t *dst, int dst_width, int dst_height, ptrdiff_t dst_pitch, int channels);

/* The axes of NHWC. Strides count elements, which for uint8 are bytes. */
enum { BATCH, HEIGHT, WIDTH, CHANNELS };

int kg_resize(const kg_tensor *src, const kg_tensor *dst, const kg_params *params) {
  (void)params;
  for (int64_t n = 0; n < src->shape[BATCH]; n++)
    example_resize((const uint8_t *)src->data + n * src->strides[BATCH], (int)src->shape[WIDTH],
                   (int)src->shape[HEIGHT], src->strides[HEIGHT],
                   (uint8_t *)dst->data + n * dst->strides[BATCH], (int)dst->shape[WIDTH],
                   (int)dst->shape[HEIGHT], dst->strides[HEIGHT], (int)src->shape[CHANNELS]);
  return KG_OK;
}
