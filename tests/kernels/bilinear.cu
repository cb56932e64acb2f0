// Bilinear resize of dense uint8 planes, with its column taps shared by each block.
#include <cuda_runtime.h>

#include "kernelgate.h"

constexpr int WIDE = 32, TALL = 8;

struct Tap {
  int first, second;
  float weight;
};

__device__ Tap tap_at(int index, int from, int to) {
  double position = fmin(fmax((index + 0.5) * from / to - 0.5, 0.0), from - 1.0);
  int first = int(position);
  return {first, min(first + 1, from - 1), float(position - first)};
}

__device__ float across(const uint8_t *row, Tap tap) {
  return row[tap.first] * (1 - tap.weight) + row[tap.second] * tap.weight;
}

__global__ void bilinear(const uint8_t *src, uint8_t *dst, int planes, int2 from, int2 to) {
  __shared__ Tap columns[WIDE];
  int x = blockIdx.x * WIDE + threadIdx.x;
  if (threadIdx.y == TALL - 1) columns[threadIdx.x] = tap_at(x, from.x, to.x);
  __syncthreads();
  Tap column = columns[threadIdx.x];
  if (x >= to.x) return;
  for (int y = blockIdx.y * TALL + threadIdx.y; y < to.y; y += gridDim.y * TALL) {
    Tap row = tap_at(y, from.y, to.y);
    for (int64_t plane = blockIdx.z; plane < planes; plane += gridDim.z) {
      const uint8_t *image = src + plane * from.y * from.x;
      float upper = across(image + row.first * from.x, column);
      float lower = across(image + row.second * from.x, column);
      dst[(plane * to.y + y) * to.x + x] = uint8_t(upper + (lower - upper) * row.weight + 0.5f);
    }
  }
}

int kg_resize(const kg_tensor *src, const kg_tensor *dst, const kg_params *params) {
  int planes = src->shape[0] * src->shape[1];
  int2 from = make_int2(src->shape[3], src->shape[2]), to = make_int2(dst->shape[3], dst->shape[2]);
  dim3 grid((to.x + WIDE - 1) / WIDE, min((to.y + TALL - 1) / TALL, 65535), min(planes, 65535));
  bilinear<<<grid, dim3(WIDE, TALL), 0, (cudaStream_t)params->stream>>>(
      (const uint8_t *)src->data, (uint8_t *)dst->data, planes, from, to);
  return cudaGetLastError();
}
