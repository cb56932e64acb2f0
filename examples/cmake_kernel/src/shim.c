#include "kernelgate.h"
#include "thumbnail.h"

/* The tensor is NHWC with one channel, as `supports` in kernelgate.yaml says. */
static grey_image item_of(const kg_tensor *tensor, int64_t n) {
  return (grey_image){(uint8_t *)tensor->data + n * tensor->strides[0], (int)tensor->shape[2],
                      (int)tensor->shape[1], tensor->strides[1]};
}

int kg_resize(const kg_tensor *src, const kg_tensor *dst, const kg_params *params) {
  (void)params;
  for (int64_t n = 0; n < src->shape[0]; n++) thumbnail_resize(item_of(src, n), item_of(dst, n));
  return KG_OK;
}
