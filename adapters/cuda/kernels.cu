// The entry points. nvcc makes each a grid of threads, and a C++ compiler makes it a loop.
#include <stdio.h>

#include "pixels.h"

namespace {

template <typename Operator> PER_PIXEL void compute(const Operator &op, int64_t number) {
  Index at = op.out.index_of(number);
  op.out.store(at, op(at));
}

}  // namespace

#ifdef __CUDACC__
#include <cuda_fp16.h>

namespace {

using Half = __half;
constexpr int DEVICE = KG_CUDA, BLOCK = 256, MOST_BLOCKS = 1 << 16;

template <typename Operator> __global__ void each_element(Operator op) {
  int64_t stride = int64_t{gridDim.x} * BLOCK;
  for (int64_t i = int64_t{blockIdx.x} * BLOCK + threadIdx.x; i < op.out.size(); i += stride)
    compute(op, i);
}

template <typename Operator> int launch(const Operator &op) {
  int64_t needed = (op.out.size() + BLOCK - 1) / BLOCK;
  unsigned blocks = needed < MOST_BLOCKS ? static_cast<unsigned>(needed) : MOST_BLOCKS;
  each_element<<<blocks, BLOCK, 0, static_cast<cudaStream_t>(op.p.stream)>>>(op);
  cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) snprintf(op.p.message, KG_MESSAGE_SIZE, "%s", cudaGetErrorString(error));
  return error;
}

}  // namespace
#define HAS_HALF
#else
namespace {

constexpr int DEVICE = KG_CPU;

template <typename Operator> int launch(const Operator &op) {
  for (int64_t i = 0; i < op.out.size(); i++) compute(op, i);
  return KG_OK;
}

}  // namespace
#ifdef __FLT16_MAX__
using Half = _Float16;
#define HAS_HALF
#endif
#endif

namespace {

// Calls `run` with a value of the tensor's element type.
template <typename Run> int for_dtype(const kg_tensor *tensor, const kg_params *p, Run run) {
  if (tensor->device != DEVICE || p->mode > KG_CUBIC) return KG_UNSUPPORTED;
  if (p->antialias || p->exclude_outside || p->rounding != KG_EITHER_WAY) return KG_UNSUPPORTED;
  switch (tensor->dtype) {
  case KG_FLOAT32: return run(float{});
#ifdef HAS_HALF
  case KG_FLOAT16: return run(Half{});
#endif
  case KG_UINT8:
  case KG_QUINT8: return run(uint8_t{});
  case KG_INT8:
  case KG_QINT8: return run(int8_t{});
  case KG_UINT16: return run(uint16_t{});
  case KG_INT16: return run(int16_t{});
  default: return KG_UNSUPPORTED;
  }
}

template <template <typename> class Operator>
int resample(const kg_tensor *input, const kg_tensor *output, bool forward, const kg_params *p) {
  return for_dtype(input, p, [&](auto element) {
    View<decltype(element)> in(input, p->layout), out(output, p->layout);
    auto &source = forward ? in : out, &resized = forward ? out : in;
    Axis rows(source.height, resized.height, p->scale_h, p->coordinates);
    Axis columns(source.width, resized.width, p->scale_w, p->coordinates);
    return launch(Operator<decltype(element)>{in, out, rows, columns, *p});
  });
}

}  // namespace

int kg_resize(const kg_tensor *src, const kg_tensor *dst, const kg_params *params) {
  return resample<Resize>(src, dst, true, params);
}

int kg_resize_backward(const kg_tensor *grad_dst, const kg_tensor *grad_src,
                       const kg_params *params) {
  return resample<ResizeBackward>(grad_dst, grad_src, false, params);
}

int kg_warp_perspective(const kg_tensor *src, const kg_tensor *matrix, const kg_tensor *dst,
                        const kg_params *params) {
  if (matrix->dtype != KG_FLOAT32) return KG_UNSUPPORTED;
  return for_dtype(src, params, [&](auto element) {
    using T = decltype(element);
    return launch(Warp<T>{{src, params->layout}, {dst, params->layout}, *matrix, *params});
  });
}
