// The entry points. Each turns the dtype and the mode into template arguments.
#include "launch.h"
#include "resize.h"
#include "roi_align.h"
#include "warp.h"

namespace {

// Calls `run` with a value of the tensor's element type.
template <typename Run> int for_dtype(const kg_tensor *tensor, const kg_params *p, Run run) {
  if (tensor->device != DEVICE || p->rounding != KG_EITHER_WAY) return KG_UNSUPPORTED;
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

// Calls `run` with that, and with the mode's number of taps as a type.
template <typename Run>
int for_dtype_and_mode(const kg_tensor *tensor, const kg_params *p, Run run) {
  return for_dtype(tensor, p, [&](auto element) -> int {
    switch (p->mode) {
    case KG_NEAREST: return run(element, std::integral_constant<int, 1>{});
    case KG_LINEAR: return run(element, std::integral_constant<int, 2>{});
    case KG_CUBIC: return run(element, std::integral_constant<int, 4>{});
    default: return KG_UNSUPPORTED;
    }
  });
}

template <template <typename, int> class Operator>
int resample(const kg_tensor *input, const kg_tensor *output, bool forward, const kg_params *p) {
  if (p->antialias || p->exclude_outside) return KG_UNSUPPORTED;
  return for_dtype_and_mode(input, p, [&](auto element, auto taps) {
    using T = decltype(element);
    constexpr int N = decltype(taps)::value;
    View<T> in(input, p->layout), out(output, p->layout);
    auto &source = forward ? in : out, &resized = forward ? out : in;
    Axis<N> rows(source.rows.length, resized.rows.length, p->scale_h, *p);
    Axis<N> columns(source.columns.length, resized.columns.length, p->scale_w, *p);
    return launch(Operator<T, N>{in, out, rows, columns}, p);
  });
}

template <bool IS_VOLUME, typename Positions>
int warp(const kg_tensor *src, Positions positions, const kg_tensor *dst, const kg_params *p) {
  return for_dtype_and_mode(src, p, [&](auto element, auto taps) {
    constexpr int N = decltype(taps)::value;
    using Operator = Warp<decltype(element), N, IS_VOLUME ? N : 1, Positions>;
    return launch(Operator{{src, p->layout}, {dst, p->layout}, positions, p->border,
                           float(p->border_value), float(p->cubic_a)}, p);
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
  return warp<false>(src, Projection{*matrix}, dst, params);
}

int kg_warp_affine(const kg_tensor *src, const kg_tensor *matrix, const kg_tensor *dst,
                   const kg_params *params) {
  return kg_warp_perspective(src, matrix, dst, params);
}

int kg_remap(const kg_tensor *src, const kg_tensor *map, const kg_tensor *dst,
             const kg_params *params) {
  return warp<false>(src, Listing(map), dst, params);
}

int kg_grid_sample(const kg_tensor *src, const kg_tensor *grid, const kg_tensor *dst,
                   const kg_params *params) {
  View<char> in(src, params->layout);
  auto half_of = [&](int less) -> Position {
    return {(in.columns.length - less) / 2.0f, (in.rows.length - less) / 2.0f,
            (in.slices.length - less) / 2.0f};
  };
  Listing listing(grid);
  listing.origin = half_of(1);
  listing.step = half_of(params->coordinates == KG_ALIGN_CORNERS);
  return grid->ndim == 5 ? warp<true>(src, listing, dst, params)
                         : warp<false>(src, listing, dst, params);
}

int kg_roi_align(const kg_tensor *src, const kg_tensor *rois, const kg_tensor *dst,
                 const kg_params *p) {
  return for_dtype(src, p, [&](auto element) {
    return launch(RoiAlign<decltype(element)>{{src, p->layout}, {dst, p->layout}, *rois,
                                              float(p->spatial_scale), float(src->zero_point),
                                              p->sampling_ratio, p->coordinates == KG_HALF_PIXEL,
                                              p->pooling == KG_AVG}, p);
  });
}
